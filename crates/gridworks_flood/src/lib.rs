//! Finds the nearest site for each texel of a 2D field, and from it the Voronoi label and the distance.
//!
//! Jump flooding (Rong and Tan 2006, with the extra steps of their 2007 variants): one pass for each
//! halving of the longest side, whatever the number of sites. Distances are compared as integers and
//! ties go to the site that comes first in the grid, so every back end gives the same field.
//! Start at [`flood`] or [`GpuFlood`].
//!
//! ```
//! use gridworks_flood::{FloodMode, Site, Sites, flood};
//!
//! let sites = Sites::from_points([64, 48], vec![Site { texel: [0, 0], label: 7 }])?;
//! let nearest = flood(&sites, FloodMode::Jump).nearest([3, 4]).unwrap();
//! assert_eq!((nearest.label, nearest.distance()), (7, 5.0));
//! # Ok::<(), gridworks_flood::FloodError>(())
//! ```

mod cpu;
mod error;
mod field;
mod images;
mod mode;
mod passes;
mod sites;

pub use cpu::flood;
pub use error::FloodError;
pub use field::{Field, Nearest};
pub use images::{FieldImages, ImageWriter};
pub use mode::FloodMode;
pub use passes::GpuFlood;
pub use sites::{MAX_LABEL, MAX_SIDE, Site, Sites};
