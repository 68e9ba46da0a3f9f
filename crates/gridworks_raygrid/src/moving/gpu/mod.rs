//! Moving meshes on a GPU, through wgpu or CUDA.
//!
//! `layout` finds room for them in a scene's buffer of cells, and `state` fills that: with the
//! `head`, by `posing` each mesh at `rest`, and by a `build` for the triangles of `input`. `cast`
//! has the kernels for batches, `copy` brings a buffer's triangles to the CPU, and `sources`,
//! `params` and `rows` have what the host shares with the kernels.

mod build;
pub(crate) mod cast;
pub(crate) mod copy;
mod head;
pub(crate) mod input;
pub(crate) mod layout;
mod params;
mod posing;
mod rest;
pub(crate) mod rows;
pub(crate) mod sources;
pub(crate) mod state;
#[cfg(test)]
mod tests;
