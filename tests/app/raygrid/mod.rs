//! Tests of `RayGridPlugin`, which casts rays at meshes.

mod baking;
mod buffers;
mod building;
mod casts;
pub mod fixtures;
mod materials;
mod meshes;
mod picking;
