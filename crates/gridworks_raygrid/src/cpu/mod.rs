//! Casting on the CPU.
//!
//! From the bottom up: `triangle` tests one triangle, `walk` steps through one grid, `grid_cast`
//! runs a walk to its end, `scene_cast` goes from instance to instance, and `wavefront` interleaves
//! the steps of many rays.

mod grid_cast;
mod scene_cast;
pub(crate) mod triangle;
pub(crate) mod walk;
mod wavefront;
