//! Draws bodies straight from a GPU buffer, through a material whose vertex shader reads it.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::{MeshTag, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::storage::ShaderBuffer;

/// How many bodies one entity draws. All entities share a mesh, so Bevy draws them as instances.
const BODIES_PER_ENTITY: u32 = 8192;

/// A buffer of zeros, which shaders can read and write.
pub fn zeroed_buffer(count: u32, item_bytes: u32) -> ShaderBuffer {
    let bytes = count as usize * item_bytes as usize;
    ShaderBuffer::with_size(bytes, RenderAssetUsages::default())
}

/// Spawns entities that draw `count` bodies, or a few more, of `corner_count` vertices each.
///
/// A vertex has no place of its own. Its y is the number of its corner, and its x plus the entity's
/// tag is the index of its body.
pub fn spawn_bodies(
    commands: &mut Commands,
    meshes: &mut Assets<Mesh>,
    material: Handle<impl Material>,
    count: u32,
    corner_count: u32,
) {
    let mut vertices = Vec::new();
    for body in 0..BODIES_PER_ENTITY {
        for corner in 0..corner_count {
            vertices.push([body as f32, corner as f32, 0.0]);
        }
    }
    let mesh = Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::default(),
    );
    let mesh = meshes.add(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vertices));

    for first_body in (0..count).step_by(BODIES_PER_ENTITY as usize) {
        commands.spawn((
            Mesh3d(mesh.clone()),
            MeshMaterial3d(material.clone()),
            MeshTag(first_body),
            NoFrustumCulling,
        ));
    }
}
