//! Hands a mesh file to the reader of its format, and places the triangles that it gives.

use super::placement::{MeshFile, MeshOptions, place};
use super::surface::Surface;
use crate::error::Cause;
use crate::file::File;
use std::collections::BTreeMap;

/// The extensions of mesh files, in lower case.
///
/// PLY is not among them, since it counts as points even where it has faces.
pub(crate) const EXTENSIONS: &[&str] = &["gltf", "glb", "obj", "stl"];

/// The names of the other files that [`read`] needs, relative to the folder of `file`.
pub(crate) fn companions(file: &File) -> Result<Vec<String>, Cause> {
    match file.extension().as_str() {
        #[cfg(feature = "gltf")]
        "gltf" | "glb" => super::gltf::companions(file),
        _ => Ok(Vec::new()),
    }
}

/// The names of the other files that hold the textures of alpha-masked materials.
pub(crate) fn mask_images(file: &File) -> Result<Vec<String>, Cause> {
    match file.extension().as_str() {
        #[cfg(feature = "gltf")]
        "gltf" | "glb" => super::gltf::mask_images(file),
        _ => Ok(Vec::new()),
    }
}

/// Reads all triangles of `file`, given the files that [`companions()`] names, in that order. With
/// `mask_images`, even none, it also reads the details.
pub(crate) fn read(
    file: &File,
    companions: &[File],
    mask_images: Option<&BTreeMap<String, File>>,
    options: &MeshOptions,
) -> Result<MeshFile, Cause> {
    let mut options = options.clone();
    if options.crs.is_none() {
        options.crs = file.sidecar_crs();
    }
    let surface = read_surface(file, companions, mask_images)?;
    place(surface, &options)
}

#[cfg_attr(not(feature = "gltf"), expect(unused_variables))]
fn read_surface(
    file: &File,
    companions: &[File],
    mask_images: Option<&BTreeMap<String, File>>,
) -> Result<Surface, Cause> {
    match file.extension().as_str() {
        #[cfg(feature = "gltf")]
        "gltf" | "glb" => super::gltf::read(file, companions, mask_images),
        #[cfg(feature = "obj")]
        "obj" => super::obj::read(&file.text()),
        #[cfg(feature = "ply")]
        "ply" => super::ply::read(file.bytes()),
        #[cfg(feature = "stl")]
        "stl" => super::stl::read(file),
        _ => {
            let extensions = EXTENSIONS.join(", .");
            Err(format!("unknown format; the name must end in .{extensions}, .ply").into())
        }
    }
}
