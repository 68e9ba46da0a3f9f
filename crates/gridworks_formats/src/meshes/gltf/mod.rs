//! Reads glTF 2.0 and GLB: the triangles of the default scene, in world space. Start at [`read`].
//!
//! The JSON goes into structs that are defined here, since the `gltf` crate rounds transforms to
//! f32 and refuses valid files.

mod accessor;
mod alpha_image;
mod attributes;
mod buffers;
mod container;
mod draco;
mod extensions;
mod instances;
mod integer;
mod json;
mod json_materials;
mod materials;
mod meshopt;
mod nodes;
mod primitive;
mod scene;
mod skin;

pub(super) use buffers::companions;
pub(super) use materials::mask_images;
pub(super) use scene::read;
