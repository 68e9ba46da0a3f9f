//! Joins the vertex attributes of a glTF's primitives into those of one mesh: [`append`].

use glam::{DMat3, DMat4, Vec2, Vec3};
use gridworks_core::VertexAttributes;

/// Adds the attributes of a primitive whose vertices start at the index `first`.
///
/// An attribute stays empty until a primitive has it, and [`fill_up`] completes it.
pub fn append(
    all: &mut VertexAttributes,
    first: usize,
    primitive: &VertexAttributes,
    world_from_primitive: DMat4,
) {
    if !primitive.normals.is_empty() {
        let normal_matrix = DMat3::from_mat4(world_from_primitive).inverse().transpose();
        all.normals.resize(first, Vec3::ZERO);
        for normal in &primitive.normals {
            let world_normal = normal_matrix * normal.as_dvec3();
            all.normals.push(world_normal.normalize_or_zero().as_vec3());
        }
    }
    for (all_uvs, uvs) in all.uvs.iter_mut().zip(&primitive.uvs) {
        if !uvs.is_empty() {
            all_uvs.resize(first, Vec2::ZERO);
            all_uvs.extend(uvs);
        }
    }
    if !primitive.alphas.is_empty() {
        all.alphas.resize(first, 1.0);
        all.alphas.extend(&primitive.alphas);
    }
}

/// Gives each attribute that any primitive has a value for all `vertex_count` vertices.
pub fn fill_up(all: &mut VertexAttributes, vertex_count: usize) {
    resize_unless_empty(&mut all.normals, vertex_count, Vec3::ZERO);
    for uvs in &mut all.uvs {
        resize_unless_empty(uvs, vertex_count, Vec2::ZERO);
    }
    resize_unless_empty(&mut all.alphas, vertex_count, 1.0);
}

fn resize_unless_empty<T: Clone>(values: &mut Vec<T>, count: usize, filler: T) {
    if !values.is_empty() {
        values.resize(count, filler);
    }
}
