//! Tests of `RayGridPlugin`, which casts rays at meshes.

mod animation;
mod baking;
mod buffers;
mod building;
mod casts;
pub mod characters;
mod filters;
pub mod fixtures;
mod holes;
mod levels;
mod materials;
mod meshes;
mod picking;
mod poses;
mod shapes;
mod triangle_buffers;
