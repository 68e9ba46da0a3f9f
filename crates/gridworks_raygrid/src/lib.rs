//! Casts rays against triangles through an irregular grid.
//!
//! The method is that of Pérard-Gayot, Kalojanov and Slusallek, "GPU Ray Tracing using Irregular Grids"
//! (2017): a grid of octrees whose cells are merged, then expanded over space that holds nothing new, so
//! that a ray leaves each cell late and needs no stack. The triangle test is that of Woop, Benthin and
//! Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! Start at [`RayGrid::build`], and place grids in a [`Scene`], which casts on the CPU. For a GPU, put that in a
//! [`GpuScene`], then record batches with a [`GpuCaster`] or cast from a shader with [`traversal_wgsl`].
//! A [`Caster`] does all that within one step, wherever it is fastest.
//!
//! ```
//! use glam::{Affine3A, Vec3};
//! use gridworks_core::TriangleMesh;
//! use gridworks_raygrid::{ALL_LAYERS, GridSettings, Instance, Query, Ray, RayGrid, Scene};
//! use std::sync::Arc;
//!
//! let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
//! let grid = Arc::new(RayGrid::build(mesh, &GridSettings::default())?);
//! let at_height = |y| Instance::new(grid.clone(), Affine3A::from_translation(Vec3::Y * y));
//! let scene = Scene::new(vec![at_height(0.0), at_height(1.0)])?;
//! let hit = scene.cast(&Ray::new(Vec3::new(0.25, 3.0, 0.25), Vec3::NEG_Y), Query::Nearest, ALL_LAYERS)?.unwrap();
//! assert_eq!((hit.instance, hit.distance, hit.normal), (1, 2.0, Vec3::Y));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod cast;
mod caster;
mod error;
mod grid;
mod passes;
mod ray;
mod resident;
mod scene;
mod settings;
mod shader;
mod tiling;
mod tree;
mod validate;
mod walk;
mod waves;

pub use build::{MAX_TRIANGLES, expand::GpuExpander};
pub use caster::{CastOrder, Caster};
pub use error::RayGridError;
pub use grid::{Cell, GridParts, Layout, RayGrid};
pub use passes::{Batch, GpuCaster, RayOrder};
pub use ray::{Hit, MAX_COORDINATE, Outcome, Query, Ray};
pub use resident::{GpuScene, SCENE_BUFFER_COUNT};
pub use scene::{ALL_LAYERS, Instance, MAX_INSTANCES, Scene};
pub use settings::{ExpansionRule, GridSettings, MAX_ROUNDS};
pub use shader::traversal_wgsl;
