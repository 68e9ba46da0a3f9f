//! Builds a grid from a mesh, in the stages of the paper that the crate's overview names.
//!
//! `plan` first gives any detail that is too fine for the mesh's voxels a subgrid of its own. Each
//! subgrid then takes these stages, which `stages` runs on the CPU and `gpu` on a device:
//!
//! 1. `bin` sorts the triangles into a uniform level of top cells.
//! 2. `split` builds an octree in each of those.
//! 3. `merge` joins neighbouring cells where that costs a ray nothing.
//! 4. `flatten` fuses levels of the voxel map.
//! 5. `draft` compresses the lists of triangles.
//! 6. `expand` grows each cell over space that holds nothing new.
//!
//! Only the `blueprint` is worked out in floats, and always on the CPU. The stages decide in
//! integers, so the same mesh and settings give the same bytes on every back end.

mod bin;
mod blueprint;
pub(crate) mod builder;
#[cfg(test)]
mod detail_tests;
mod details;
mod draft;
mod expand;
mod flatten;
mod footprint;
pub(crate) mod gpu;
mod lattice;
mod merge;
pub(crate) mod plan;
mod seams;
mod split;
mod stages;
#[cfg(test)]
mod tests;
mod top_level;
