//! Casts of spheres, capsules and boxes, overlap tests, and closest points.
//!
//! A grid's cells overlap and repeat triangles, so these queries search trees of boxes instead.
//! The boxes are tested in a mesh's own space and the triangles in the world's, where a sphere is
//! still a sphere under any scale.
//!
//! `face`, `capsule` and `cuboid` test one triangle, `reach` tests boxes, and `probe` keeps a
//! query's best hit. `search` runs a query on the CPU, and `gpu` a batch on a GPU.

mod capsule;
pub(crate) mod caster;
mod contact;
mod cuboid;
mod face;
pub(crate) mod gpu;
pub(crate) mod hit;
mod probe;
pub(crate) mod query;
mod reach;
pub(crate) mod search;
mod solid;
