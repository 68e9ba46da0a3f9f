//! A voxel world to query, edit and draw. Start at [`Volume`](volume::Volume).
//!
//! A world is a [`base`], which reads columns from maps, a function or a model, and the [`patches`]
//! that edits have laid over that. A column is handed around as a list of [`runs`], and columns are
//! grouped in [`chunks`].

mod base;
mod blocks;
mod chunk_cache;
pub(crate) mod chunks;
pub(crate) mod column_rect;
pub(crate) mod dense;
mod dense_bricks;
pub(crate) mod dense_gpu;
mod differences;
pub(crate) mod edits;
pub(crate) mod footing;
pub(crate) mod generator;
mod id_set;
mod layer_facts;
mod liquids;
pub(crate) mod packed_columns;
mod panics;
pub(crate) mod patches;
pub(crate) mod rays;
pub(crate) mod relocation;
pub(crate) mod runs;
pub(crate) mod shapes;
pub(crate) mod stamps;
mod strokes;
mod swatches;
pub(crate) mod volume;
