//! Finds the nearest site for each texel of a 2D or 3D field, and from it the Voronoi label and the distance.
//!
//! Exactly, with one pass for each axis, or by jump flooding (Rong and Tan 2006, with the extra steps of their 2007
//! variants), with one for each halving of the longest side. Distances are compared as integers and ties go to the
//! site that comes first in the grid, so every back end gives the same field. Start at [`flood`], [`Flooder`] or [`GpuFlood`].
//!
//! ```
//! use gridworks_flood::{FloodRule, Site, Sites, flood};
//!
//! let sites = Sites::from_points([64, 48, 1], [Site { texel: [0, 0, 0], label: 7 }])?;
//! let nearest = flood(&sites, FloodRule::default(), false).nearest([3, 4, 0]).unwrap();
//! assert_eq!((nearest.label, nearest.distance()), (7, 5.0));
//! # Ok::<(), gridworks_flood::FloodError>(())
//! ```

mod cpu;
mod error;
mod field;
mod flooder;
mod images;
mod kernels;
mod passes;
mod rule;
mod shape;
mod sites;

pub use cpu::flood;
pub use error::FloodError;
pub use field::{Field, Nearest};
pub use flooder::{FloodOrder, Flooder};
pub use images::{Output, Outputs};
pub use passes::{GpuField, GpuFlood};
pub use rule::{FloodMode, FloodRule};
pub use shape::{MAX_SIDE, MAX_TEXELS, Shape};
pub use sites::{MAX_LABEL, Side, Site, Sites};
