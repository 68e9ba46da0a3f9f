//! Casts rays against triangles through an irregular grid.
//!
//! The method is that of Pérard-Gayot, Kalojanov and Slusallek, "GPU Ray Tracing using Irregular
//! Grids" (2017): a grid of octrees whose cells are merged, then expanded over space that holds
//! nothing new, so that a ray leaves each cell late and needs no stack. The triangle test is that
//! of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! A mesh that changes its shape gets a tree of boxes instead: see [`MovingMesh`].
//!
//! Start at [`RayGrid::build`], and place grids in a [`Scene`], which casts on the CPU. For a GPU,
//! put that in a [`GpuScene`], then record batches with a [`GpuCaster`] or cast from a shader with
//! [`traversal_wgsl`]. A [`Caster`] does all that within one step, wherever it is fastest. In the
//! same way, a [`GpuGridBuilder`] builds grids on a GPU, and a [`GridBuilder`] chooses.
//!
//! ```
//! use glam::{Affine3A, Vec3};
//! use gridworks_core::TriangleMesh;
//! use gridworks_raygrid::{ALL_LAYERS, GridSettings, Instance, HitQuery, Ray, RayGrid, Scene};
//! use std::sync::Arc;
//!
//! let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
//! let grid = Arc::new(RayGrid::build(mesh, &GridSettings::default())?);
//!
//! let lower = Instance::new(grid.clone(), Affine3A::IDENTITY);
//! let upper = Instance::new(grid, Affine3A::from_translation(Vec3::Y));
//! let scene = Scene::new(vec![lower, upper])?;
//!
//! let ray = Ray::new(Vec3::new(0.25, 3.0, 0.25), Vec3::NEG_Y);
//! let hit = scene.cast(&ray, HitQuery::Nearest, ALL_LAYERS)?.unwrap();
//! assert_eq!(hit.instance, 1);
//! assert_eq!(hit.distance, 2.0);
//! assert_eq!(hit.normal, Vec3::Y);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod box_tree;
mod build;
mod caster;
mod cpu;
mod cuda_kernels;
mod error;
mod gpu;
mod grid;
mod heading;
mod limits;
mod moving;
mod ray;
mod ray_filter;
mod scene;
mod settings;
mod shapes;

pub use build::builder::GridBuilder;
pub use build::gpu::steps::GpuGridBuilder;
pub use build::plan::GridPlan;
pub use caster::Caster;
pub use cuda_kernels::kernel_texts;
pub use error::RayGridError;
pub use gpu::batch::{Batch, BatchBuffers};
pub use gpu::passes::{GpuCaster, RayOrder};
pub use gpu::scene::{GpuScene, SCENE_BUFFER_COUNT};
pub use gpu::summary::CastSummary;
pub use gpu::traversal::traversal_wgsl;
pub use grid::layout::Layout;
pub use grid::parts::{Cell, GridParts};
pub use grid::ray_grid::RayGrid;
pub use limits::{MAX_COORDINATE, MAX_EXPANSION_ROUNDS, MAX_INSTANCES, MAX_TRIANGLES};
pub use limits::{MAX_MORPH_TARGETS, MAX_MOVING_INSTANCES};
pub use moving::gpu::copy::{TriangleCopier, TriangleCopy};
pub use moving::gpu::input::{BufferTriangles, TriangleSummary};
pub use moving::mesh::MovingMesh;
pub use moving::posable::{MorphTarget, PosableMesh, VertexJoints};
pub use ray::{Hit, HitQuery, Outcome, Ray};
pub use ray_filter::{ALL_LAYERS, BackFaces, CastFilter, CastRequest, NO_OWNER, RayFilter};
pub use scene::hierarchy::{Hierarchy, ParentLink};
pub use scene::instance::Instance;
pub use scene::sections::{NO_MATERIAL, Section, Sections, Sides};
pub use scene::snapshot::Scene;
pub use scene::surface::SurfacePoint;
pub use settings::{ExpansionRule, GridSettings};
pub use shapes::caster::ShapeCaster;
pub use shapes::gpu::passes::{GpuShapeCaster, ShapeBatch};
pub use shapes::gpu::summary::ShapeSummary;
pub use shapes::hit::{ShapeHit, ShapeOutcome};
pub use shapes::query::{Shape, ShapeQuery};
pub use shapes::search::{SceneShapes, SpawnBuild};
