//! Tests the readers of meshes, on files that are written here and on small ones from other tools.

mod faces;
mod gltf;
mod gltf_details;
mod gltf_scene;
mod obj_stl_ply;
mod placement;
mod reading;
