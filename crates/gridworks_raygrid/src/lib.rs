//! Casts rays against triangles through an irregular grid.
//!
//! The method is that of Pérard-Gayot, Kalojanov and Slusallek, "GPU Ray Tracing using Irregular Grids"
//! (2017): a grid of octrees whose cells are merged, then expanded over space that holds nothing new, so
//! that a ray leaves each cell late and needs no stack. The triangle test is that of Woop, Benthin and
//! Wald, "Watertight Ray/Triangle Intersection" (2013). Start at [`RayGrid::build`], then [`RayGrid::cast`]
//! or [`GpuCaster`].
//!
//! ```
//! use glam::Vec3;
//! use gridworks_core::TriangleMesh;
//! use gridworks_raygrid::{GridSettings, Query, Ray, RayGrid};
//!
//! let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
//! let grid = RayGrid::build(mesh, &GridSettings::default())?;
//! let hit = grid.cast(&Ray::new(Vec3::new(0.25, 3.0, 0.25), Vec3::NEG_Y), Query::Nearest)?.unwrap();
//! assert_eq!((hit.distance, hit.normal), (3.0, Vec3::Y));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod cast;
mod error;
mod grid;
mod passes;
mod ray;
mod settings;
mod validate;

pub use build::{MAX_TRIANGLES, expand::GpuExpander};
pub use cast::{Instance, cast};
pub use error::RayGridError;
pub use grid::{Cell, GridParts, Layout, RayGrid};
pub use passes::{GpuCaster, ResidentGrid};
pub use ray::{Hit, MAX_COORDINATE, Outcome, Query, Ray};
pub use settings::{ExpansionRule, GridSettings, MAX_ROUNDS};
