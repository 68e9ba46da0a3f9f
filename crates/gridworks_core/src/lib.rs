//! The plain data that Gridworks' readers produce and its jobs consume. Nothing here needs a GPU.
//!
//! | Data | Type | Where it lies |
//! |---|---|---|
//! | Points | [`PointCloud`] | f64 positions in metres, with an [`UpAxis`] |
//! | A raster of heights or labels | [`Map`] | [`MapPlacement`] and [`Units`] |
//! | Triangles | [`TriangleMesh`] | [`MeshPlacement`] |
//!
//! [`Bounds`] is the box around any of them. [`placing`] tells map coordinates from a model's, and
//! [`strays`] finds the lone points far from a scan. [`random`] and [`checked`] are small helpers
//! that several crates share. A [`MeshSurface`], an [`AlphaMask`] and [`MeshDetails`] say how a
//! mesh looks.
//!
//! ```
//! use glam::DVec3;
//! use gridworks_core::PointCloud;
//!
//! let mut cloud = PointCloud::from(vec![DVec3::ZERO, DVec3::ONE, DVec3::splat(50.0)]);
//! cloud.retain(|position| position.y < 10.0);
//!
//! let bounds = cloud.bounds().expect("two points are left");
//! assert_eq!(bounds.size(), DVec3::ONE);
//! ```

mod alpha_mask;
mod bounds;
pub mod checked;
mod map;
mod mesh;
mod mesh_details;
pub mod placing;
mod points;
pub mod random;
pub mod strays;
mod surface;
mod units;
mod up_axis;

pub use alpha_mask::{AlphaImage, AlphaMask, AlphaTexture, MAX_IMAGE_SIDE, Wrap};
pub use bounds::Bounds;
pub use map::{MAX_MAP_SAMPLES, Map, MapPlacement};
pub use mesh::{MeshError, MeshPlacement, TriangleMesh};
pub use mesh_details::{MeshDetails, MeshMaterial, MeshNode, MeshPart};
pub use points::{LeftOut, PointCloud, retain_marked};
pub use surface::{MeshSurface, UvSet, VertexAttributes};
pub use units::Units;
pub use up_axis::UpAxis;
