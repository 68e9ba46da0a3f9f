//! Reads which part of which glTF file an asset is from the path that Bevy has given it.

use bevy::prelude::*;

/// A primitive of a mesh of a glTF file.
pub(super) struct GltfPrimitive<'a> {
    /// The name of the file, without its folder.
    pub file_name: &'a str,
    /// The index of the primitive among those of its mesh.
    pub index: u32,
}

/// Gives `None` unless the mesh has a label such as `Mesh3/Primitive1`.
pub(super) fn primitive_of(mesh: &Handle<Mesh>) -> Option<GltfPrimitive<'_>> {
    let path = mesh.path()?;
    let (_, index) = path.label()?.split_once("/Primitive")?;
    Some(GltfPrimitive {
        file_name: path.path().file_name()?.to_str()?,
        index: index.parse().ok()?,
    })
}

/// The index of a material that has a label such as `Material2/std`.
pub(super) fn material_index_of(material: &Handle<StandardMaterial>) -> Option<u32> {
    let rest = material.path()?.label()?.strip_prefix("Material")?;
    let digits = rest.split(|sign: char| !sign.is_ascii_digit()).next()?;
    digits.parse().ok()
}
