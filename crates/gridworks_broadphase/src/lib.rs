//! Lists every pair of boxes that overlap or touch, once each, lower index first.
//!
//! Sort and sweep (Baraff 1992), within columns. A grid over two axes puts each box in the column of its
//! low corner; boxes are sorted along the third axis, and each sweeps the few columns that can reach it.
//! Large boxes go to coarser grids, where the small ones look them up, so a floor under everything costs
//! little. Columns are hashed, so a box far from the rest costs nothing. A dense clump is the slow case.
//! Start at [`find_pairs`] or [`GpuBroadphase`].
//!
//! ```
//! use gridworks_broadphase::{Aabb, DEFAULT_MAX_PAIRS, find_pairs};
//!
//! let cube = |x: f32| Aabb { min: [x, 0.0, 0.0], max: [x + 1.0, 1.0, 1.0] };
//! let found = find_pairs(&[cube(0.0), cube(5.0), cube(1.0)], DEFAULT_MAX_PAIRS)?;
//! assert_eq!(found.pairs, [[0, 2]]);
//! # Ok::<(), gridworks_broadphase::BroadphaseError>(())
//! ```

mod cpu;
mod error;
mod grid;
mod passes;
mod types;

pub use cpu::find_pairs;
pub use error::BroadphaseError;
pub use passes::{GpuBroadphase, Status};
pub use types::{Aabb, DEFAULT_MAX_PAIRS, Found, InvalidBoxes, MAX_BOXES, Pair};
