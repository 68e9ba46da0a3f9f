//! Casting on the CPU.
//!
//! From the bottom up: `triangle` tests one triangle, `walk` steps through one grid, `grid_cast`
//! runs a walk to its end, `scene_cast` goes from instance to instance, and `wavefront` interleaves
//! the steps of many rays. `large_meshes` says when a single ray takes a tree instead.

mod grid_cast;
mod large_meshes;
pub(crate) mod prefetch;
mod scene_cast;
pub(crate) mod triangle;
pub(crate) mod walk;
mod wavefront;
