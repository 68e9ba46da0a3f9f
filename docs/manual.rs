//! The README and the manual as doc tests, so that their code compiles.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("back-ends.md")]
mod back_ends {}

#[doc = include_str!("body-queries.md")]
mod body_queries {}

#[doc = include_str!("broad-phase.md")]
mod broad_phase {}

#[doc = include_str!("coordinates.md")]
mod coordinates {}

#[doc = include_str!("distance-fields.md")]
mod distance_fields {}

#[doc = include_str!("gpu-data.md")]
mod gpu_data {}

#[doc = include_str!("inspector.md")]
mod inspector {}

#[doc = include_str!("moving-geometry.md")]
mod moving_geometry {}

#[doc = include_str!("neighbours.md")]
mod neighbours {}

#[doc = include_str!("plugins.md")]
mod plugins {}

#[doc = include_str!("point-clouds.md")]
mod point_clouds {}

#[doc = include_str!("ray-batches.md")]
mod ray_batches {}

#[doc = include_str!("ray-grids.md")]
mod ray_grids {}

#[doc = include_str!("ray-levels.md")]
mod ray_levels {}

#[doc = include_str!("ray-shaders.md")]
mod ray_shaders {}

#[doc = include_str!("ray-surfaces.md")]
mod ray_surfaces {}

#[doc = include_str!("saved-edits.md")]
mod saved_edits {}

#[doc = include_str!("shape-casts.md")]
mod shape_casts {}

#[doc = include_str!("volumes.md")]
mod volumes {}

#[doc = include_str!("voxel-content.md")]
mod voxel_content {}

#[doc = include_str!("concepts.md")]
mod concepts {}

#[doc = include_str!("outlines.md")]
mod outlines {}

#[doc = include_str!("tutorial.md")]
mod tutorial {}
