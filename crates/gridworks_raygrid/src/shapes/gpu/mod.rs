//! Shape queries on a GPU, through wgpu or CUDA.
//!
//! `tree_pool` holds the rigid meshes' trees, `sources` lists the kernels, `passes` launches them
//! for a batch, and `summary` says what that has left out.

pub(crate) mod passes;
pub(crate) mod sources;
pub(crate) mod summary;
mod tree_pool;
