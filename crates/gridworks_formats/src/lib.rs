//! Reads point clouds, maps, meshes and voxel models. A file's extension, in any letter case, says
//! what it is.
//!
//! | Kind | Formats | Cargo feature |
//! |---|---|---|
//! | Points | LAS, LAZ and COPC | `las` |
//! | Points | PLY; E57; PCD | `ply`; `e57`; `pcd` |
//! | Points | XYZ, PTS, CSV and PTX | `text` |
//! | Maps | PNG; TIFF and GeoTIFF | `png`; `tiff` |
//! | Maps | ESRI ASCII grids, SRTM tiles and 16-bit RAW | always |
//! | Meshes | glTF and GLB; OBJ; STL; PLY | `gltf`; `obj`; `stl`; `ply` |
//! | Voxels | MagicaVoxel | `vox` |
//!
//! Start at [`File::open`], or at [`File::new`] for bytes from elsewhere. Then call
//! [`File::points`], [`File::map`] or [`File::mesh`]. A damaged file gives a [`FileError`] that
//! names it. [`points`] reads clouds that are too large for memory, and [`crs`] has the coordinate
//! systems.
//!
//! ```
//! use gridworks_formats::File;
//!
//! let text = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4";
//! let file = File::new("quad.obj", text.into());
//! assert_eq!(file.mesh(&[])?.mesh.indices().len(), 2);
//! # Ok::<(), gridworks_formats::FileError>(())
//! ```

pub mod crs;
mod detect;
mod disk;
mod error;
mod file;
mod maps;
mod meshes;
#[cfg(feature = "ply")]
mod ply;
#[cfg_attr(
    not(all(feature = "las", feature = "ply", feature = "e57", feature = "text")),
    allow(unused)
)]
pub mod points;
mod readers;
#[cfg(any(feature = "gltf", feature = "ply", feature = "pcd"))]
mod scalar;
#[cfg(feature = "vox")]
pub mod vox;
#[cfg(any(feature = "ply", feature = "pcd", feature = "text"))]
mod words;

pub use error::{Cause, FileError};
pub use file::{File, Kind};
pub use maps::raw::RawLayout;
#[cfg(feature = "ply")]
pub use meshes::is_ply_with_faces;
pub use meshes::{MeshFile, MeshMeasures, MeshOptions};
