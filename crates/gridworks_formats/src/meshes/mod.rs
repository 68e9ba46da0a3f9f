//! Reads mesh files as triangles. Start at [`read`].
//!
//! Each format's reader gives a surface in f64, which is rounded to f32 only once the mesh has its
//! anchor. So map coordinates keep their millimetres.

#[cfg(any(feature = "obj", feature = "ply", feature = "stl"))]
mod faces;
mod formats;
#[cfg(feature = "gltf")]
mod gltf;
mod measures;
#[cfg(feature = "obj")]
mod obj;
mod placement;
#[cfg(feature = "ply")]
mod ply;
#[cfg(any(feature = "obj", feature = "ply", feature = "stl"))]
mod polygon;
#[cfg(feature = "stl")]
mod stl;
mod surface;
#[cfg(any(feature = "obj", feature = "stl"))]
mod text;

pub(crate) use formats::{EXTENSIONS, companions, mask_images, read};
pub use measures::MeshMeasures;
pub use placement::{MeshFile, MeshOptions};
#[cfg(feature = "ply")]
pub use ply::is_ply_with_faces;
