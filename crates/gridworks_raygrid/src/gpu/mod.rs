//! Casting on a GPU, through wgpu or CUDA.
//!
//! `scene`, `tables`, `grid_pool` and `word_blocks` hold a scene in buffers, `sources` lists the
//! kernels, `passes` launches them for a `batch`, `summary` says what that has left out, and
//! `traversal` gives their WGSL to a user's shader.

pub(crate) mod batch;
pub(crate) mod grid_pool;
pub(crate) mod passes;
mod placement;
pub(crate) mod scene;
pub(crate) mod sources;
pub(crate) mod summary;
mod tables;
pub(crate) mod traversal;
mod word_blocks;
