//! Joins the jobs to other crates' plugins, and to each other. Each job's module re-exports what
//! belongs to it.

#[cfg(feature = "avian2d")]
pub mod avian2d;
#[cfg(feature = "avian3d")]
pub mod avian3d;
#[cfg(feature = "picking")]
pub(crate) mod picking;
#[cfg(all(feature = "avian3d", feature = "volume"))]
pub(crate) mod volume_colliders;
#[cfg(any(feature = "broadphase", feature = "raygrid", feature = "volume"))]
pub(crate) mod world_cast;
