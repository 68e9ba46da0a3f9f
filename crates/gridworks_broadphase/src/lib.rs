//! Lists every pair of bodies that overlap or touch, once each, lower index first.
//!
//! The method is sort and sweep (Baraff 1992), within columns. A grid over two axes puts each box
//! in the column of its low corner; boxes are sorted along the third axis, and each sweeps the few
//! columns that can reach it. Large boxes go to coarser grids, where the small ones look them up,
//! so a floor under everything costs little. Columns outside the crowd are hashed, so a box far
//! from the rest costs nothing.
//!
//! Where boxes crowd a column, tables of layers let a box pass over all that its mask excludes. The
//! CPU searches such a crowd through a tree. A GPU compares its boxes one by one up to a fixed
//! amount of work, and leaves any more to the CPU.
//!
//! A body is a box with a radius around it, or has a [`Shape`]: a turned box, a capsule, or either
//! of those in motion. Shapes are tested on the CPU, whichever back end has compared their boxes.
//! Long, thin bodies get columns along their own axis on a GPU. The CPU cuts them into pieces, in
//! whatever direction they lie.
//!
//! | To | Start at |
//! |---|---|
//! | Search once, on the CPU | [`find_pairs`] |
//! | Search in every step, on the CPU or a GPU | [`Searcher`] |
//! | Record a search among other GPU passes | [`GpuBroadphase`] |
//! | Ask what lies in a box or a sphere, or along a ray | [`BodyTree`] |
//! | Learn when and where a pair first touches | [`Bodies::first_contact`] |
//! | Compare one step's pairs with the next | [`PairSet`] |
//! | Find the points within a radius, or the nearest | [`neighbours`] |
//!
//! ```
//! use gridworks_broadphase::{Aabb, Bodies, DEFAULT_MAX_PAIRS, find_pairs};
//!
//! fn cube_at(x: f32) -> Aabb {
//!     Aabb { min: [x, 0.0, 0.0], max: [x + 1.0, 1.0, 1.0] }
//! }
//!
//! let bodies = Bodies::from(vec![cube_at(0.0), cube_at(5.0), cube_at(1.0)]);
//! let found = find_pairs(&bodies, DEFAULT_MAX_PAIRS)?;
//! assert_eq!(found.pairs, [[0, 2]]);
//! # Ok::<(), gridworks_broadphase::BroadphaseError>(())
//! ```

mod aabb;
mod bodies;
mod body_tree;
mod changes;
mod cpu;
mod error;
mod gpu_bodies;
mod gpu_grid;
mod gpu_input;
mod grid;
mod kernels;
mod limits;
pub mod neighbours;
mod pairs;
mod passes;
mod readback;
mod results;
mod searcher;
mod shapes;
mod status;

pub use aabb::Aabb;
pub use bodies::{Bodies, Body, BodyFilter};
pub use body_tree::BodyTree;
pub use changes::{Changes, Dirty};
pub use cpu::index::Index;
pub use cpu::search::find_pairs;
pub use error::BroadphaseError;
pub use gpu_bodies::GpuBodies;
pub use gpu_input::{BodySlices, GpuInput};
pub use kernels::kernel_texts;
pub use limits::{DEFAULT_MAX_PAIRS, MAX_BOXES, MAX_RADIUS};
pub use pairs::pair::Pair;
pub use pairs::partners::Partners;
pub use pairs::set::{Differences, PairSet};
pub use passes::{GpuBroadphase, GpuOutput};
pub use results::{Found, InvalidBoxes, Listing};
pub use searcher::Searcher;
pub use shapes::shape::{Shape, Sweep};
pub use shapes::solid::Contact;
pub use status::{PairSummary, Status};
