//! The numbers by which the host and the kernels agree on the rows of the moving meshes.

use crate::box_tree::node::{BoxNode, MAX_DEPTH};
use crate::moving::scene::TOP_DEPTH;
use glam::{Affine3A, Vec4};

/// Four words, which a kernel loads at once.
pub(super) type Row = [u32; 4];

pub(super) const NODE_ROWS: usize = size_of::<BoxNode>() / size_of::<Row>();

/// The rows of a mesh's record.
pub(crate) const MESH_ROWS: u32 = 3;

/// The rows of a vertex at rest: its position, its joints and their weights.
pub(crate) const REST_VERTEX_ROWS: u32 = 3;

/// This is set in a child of the top level that is a mesh. The other bits are its record's row.
pub(crate) const INSTANCE_BIT: u32 = 1 << 30;

/// A search goes through the top level and one mesh's tree with one stack.
pub(crate) const STACK_DEPTH: u32 = TOP_DEPTH + MAX_DEPTH;

/// What a morph target adds to a normal has this many bits for each axis. They count from -2, in
/// [`NORMAL_STEPS`] for each unit.
pub(crate) const NORMAL_BITS: u32 = 10;
pub(crate) const NORMAL_STEPS: u32 = 255;

pub(super) fn bytes_of(row_count: usize) -> u64 {
    row_count as u64 * size_of::<Row>() as u64
}

/// The rows of a transform's matrix, each with that axis of its translation.
pub(super) fn rows_of(transform: &Affine3A) -> [Vec4; 3] {
    let matrix = transform.matrix3;
    [0, 1, 2].map(|axis| matrix.row(axis).extend(transform.translation[axis]))
}
