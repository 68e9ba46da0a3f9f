//! A [`PosableMesh`] as a GPU holds it: its vertices at rest, its tree's links and its morphs.

use super::rows::{NORMAL_BITS, NORMAL_STEPS, REST_VERTEX_ROWS, Row};
use crate::box_tree::node::BoxNode;
use crate::moving::posable::PosableMesh;
use glam::Vec3;
use std::ops::Range;

/// Where the parts of a mesh at rest lie among a scene's cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct RestPlace {
    /// Each vertex has a row for its position, one for its joints and one for their weights.
    pub first_vertex: usize,
    /// Each node has a row for its children.
    pub first_children: usize,
    /// Each slot has a *record*: its three vertices, and the index of its triangle.
    pub first_record: usize,
    /// Each morph target has a row for each vertex, with the packed offset of its normal last.
    pub first_morph: usize,
    pub end: usize,
}

impl RestPlace {
    pub fn new(mesh: &PosableMesh, first_vertex: usize) -> Self {
        let vertex_count = mesh.skin.len();
        let first_children = first_vertex + REST_VERTEX_ROWS as usize * vertex_count;
        let first_record = first_children + mesh.topology.nodes.len();
        let first_morph = first_record + mesh.slot_vertices.len();
        Self {
            first_vertex,
            first_children,
            first_record,
            first_morph,
            end: first_morph + mesh.morph_targets.len() * vertex_count,
        }
    }
}

/// The rows that a [`RestPlace`] describes.
pub(super) fn rest_rows(mesh: &PosableMesh) -> Vec<Row> {
    let mut rows = Vec::with_capacity(RestPlace::new(mesh, 0).end);
    for (position, vertex) in mesh.mesh.positions().iter().zip(&mesh.skin) {
        rows.push(row_of(position));
        rows.push(vertex.joints.map(u32::from));
        rows.push(vertex.weights.map(f32::to_bits));
    }
    for node in &mesh.topology.nodes {
        rows.push(bytemuck::cast(node.children));
    }
    for (&[a, b, c], &triangle) in mesh.slot_vertices.iter().zip(&mesh.topology.items) {
        rows.push([a, b, c, triangle]);
    }
    for target in &mesh.morph_targets {
        for (vertex, offset) in target.positions.iter().enumerate() {
            let [x, y, z, _] = row_of(offset);
            let normal = target.normals.get(vertex).copied().unwrap_or_default();
            rows.push([x, y, z, pack_normal(normal)]);
        }
    }
    rows
}

fn row_of(vector: &Vec3) -> Row {
    [vector.x, vector.y, vector.z, 0.0].map(f32::to_bits)
}

/// Packs the difference of two unit vectors. `kernels/moving/normals.wgsl` unpacks it.
fn pack_normal(offset: Vec3) -> u32 {
    let above_least = offset.clamp(Vec3::splat(-2.0), Vec3::splat(2.0)) + 2.0;
    let steps = (above_least * NORMAL_STEPS as f32).round().as_uvec3();
    steps.x | steps.y << NORMAL_BITS | steps.z << (2 * NORMAL_BITS)
}

/// The nodes of each level, from the root down, of a tree that lists them in that order.
pub(super) fn levels_of(nodes: &[BoxNode]) -> Vec<Range<usize>> {
    let mut levels = Vec::new();
    let mut level = 0..1;
    while !level.is_empty() {
        let children = nodes[level.clone()].iter().flat_map(|node| node.children);
        let next_count = children.filter(|child| !child.is_leaf()).count();
        levels.push(level.clone());
        level = level.end..level.end + next_count;
    }
    levels
}
