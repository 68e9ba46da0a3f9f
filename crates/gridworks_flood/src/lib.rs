//! Finds the nearest site for each texel of a 2D or 3D field, and from it the Voronoi label and the
//! distance.
//!
//! The exact transform takes one pass for each axis. Jump flooding (Rong and Tan 2006, with the
//! extra steps of their 2007 variants) takes one for each halving of the longest side. Distances
//! are compared as integers and ties go to the site that comes first in the grid, so every back end
//! gives the same field.
//!
//! - [`flood`] makes a [`Field`] on the CPU.
//! - [`Flooder`] makes fields on the CPU or on a GPU, whichever is faster.
//! - [`GpuFlood`] records the passes on the caller's device, and can leave the result in images.
//!   It also takes sites that lie in the caller's buffers, as [`GpuSites`] or as a [`GpuMask`].
//!
//! ```
//! use gridworks_flood::{FloodRule, Site, Sites, flood};
//!
//! let site = Site { texel: [0, 0, 0], label: 7 };
//! let sites = Sites::from_points([64, 48, 1], [site])?;
//! let field = flood(&sites, FloodRule::default(), false);
//!
//! let nearest = field.nearest([3, 4, 0]).unwrap();
//! assert_eq!(nearest.label, 7);
//! assert_eq!(nearest.distance(), 5.0);
//! # Ok::<(), gridworks_flood::FloodError>(())
//! ```

mod cpu;
mod error;
mod field;
mod flooder;
mod gpu;
mod images;
mod kernels;
mod limits;
mod output;
mod params;
mod passes;
mod rule;
mod shape;
mod sites;
mod slices;

pub use cpu::flood;
pub use error::FloodError;
pub use field::{Field, Nearest};
pub use flooder::{FloodRequest, Flooder};
pub use gpu::{GpuField, GpuFlood};
pub use images::{FieldReadback, Outputs};
pub use kernels::{compile_kernels, kernel_texts};
pub use limits::{MAX_LABEL, MAX_SIDE, MAX_TEXELS};
pub use output::Output;
pub use rule::{FloodMode, FloodRule};
pub use shape::Shape;
pub use sites::{Side, Site, Sites};
pub use slices::{GpuMask, GpuSites, PositionFormat, SiteSummary};
