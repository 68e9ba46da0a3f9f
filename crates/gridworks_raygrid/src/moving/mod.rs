//! Meshes that change their shape, under trees of boxes in world space.
//!
//! `posable` is a mesh with a skin or morph targets, whose tree is built once, and `pose` refits
//! that. `joint_boxes` bounds a pose without skinning it. `loose` is triangles that change freely,
//! whose tree is built anew. `mesh` is either kind, `scene` puts all of a scene's under one tree,
//! and `cast` casts rays at that. `gpu` does the same on a GPU.

pub(crate) mod cast;
pub(crate) mod gpu;
mod joint_boxes;
mod lazy;
mod loose;
pub(crate) mod mesh;
pub(crate) mod posable;
mod pose;
pub(crate) mod scene;
