//! Where a scene's moving meshes lie on a GPU: [`MovingLayout`].
//!
//! They take the first rows of the scene's buffer of cells, so a shader needs no further binding.
//! The *head* comes first: the top level, a record for each mesh, and the poses. Each mesh's nodes
//! and vertices follow. It all makes one tree, which `kernels/moving/meshes.wgsl` reads.

use super::input::BufferTriangles;
use super::rest::RestPlace;
use super::rows::{MESH_ROWS, NODE_ROWS, bytes_of};
use crate::box_tree::morton::node_count;
use crate::error::RayGridError;
use crate::moving::mesh::Source;
use crate::moving::scene::MovingMember;
use crate::scene::snapshot::SceneData;
use gridworks_gpu::{Device, GpuError};
use std::collections::HashMap;
use std::sync::Arc;

/// An entry of the stack in `kernels/box_tree.wgsl` has 25 bits for a node.
const MAX_ROWS: usize = NODE_ROWS << 25;

/// The buffers that take the place of some instances' triangles, each with its instance's index.
pub(crate) type InstanceTriangles<'a, D> = [(u32, BufferTriangles<'a, D>)];

/// Where one moving mesh lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MeshPlace {
    /// The index of its first node.
    pub root: u32,
    /// The row of its first vertex in the world. Without a rest pose, each slot has three vertices.
    pub first_vertex: u32,
    pub rest: Option<RestPlace>,
    /// Which of the caller's buffers has its triangles.
    pub buffer: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MovingLayout {
    /// There is one for each of the scene's members.
    pub(super) places: Vec<MeshPlace>,
    pub row_count: usize,
}

impl MovingLayout {
    /// It fails if a buffer fails its check or names the wrong kind of instance, or if the meshes
    /// are too large for any device.
    pub fn new<D: Device>(
        device: &D,
        scene: &SceneData,
        buffers: &InstanceTriangles<D>,
    ) -> Result<Self, RayGridError> {
        let mut buffer_indices = HashMap::new();
        for (index, (instance, triangles)) in buffers.iter().enumerate() {
            triangles.check(device)?;
            if !takes_buffer(scene, *instance) {
                return Err(RayGridError::MisplacedBuffer { index: *instance });
            }
            buffer_indices.insert(*instance, index);
        }
        let scene = &scene.moving;

        let mut layout = Self {
            places: Vec::with_capacity(scene.members.len()),
            row_count: scene.members.iter().map(most_head_rows).sum(),
        };
        let mut rests = HashMap::new();
        for member in &scene.members {
            let place = match &member.mesh.data.source {
                Source::Pose(pose) => {
                    let mesh = &pose.mesh;
                    let rest = rests.entry(Arc::as_ptr(mesh));
                    let rest = *rest.or_insert_with(|| RestPlace::new(mesh, layout.row_count));
                    layout.row_count = layout.row_count.max(rest.end);
                    MeshPlace {
                        rest: Some(rest),
                        ..layout.add_tree(mesh.topology.nodes.len(), mesh.skin.len())
                    }
                }
                Source::Loose(loose) => {
                    let buffer = buffer_indices.get(&member.instance).copied();
                    let capacity = match buffer {
                        Some(index) => buffers[index].1.capacity(),
                        None => loose.triangles.len() as u32,
                    };
                    MeshPlace {
                        buffer,
                        ..layout.add_tree(node_count(capacity) as usize, 3 * capacity as usize)
                    }
                }
            };
            layout.places.push(place);
        }

        if layout.row_count > MAX_ROWS {
            return Err(RayGridError::Gpu(GpuError::TooLarge {
                label: "the moving meshes",
                bytes: bytes_of(layout.row_count),
                limit: bytes_of(MAX_ROWS),
            }));
        }
        Ok(layout)
    }

    fn add_tree(&mut self, node_count: usize, vertex_count: usize) -> MeshPlace {
        let root = self.row_count.div_ceil(NODE_ROWS);
        let first_vertex = (root + node_count) * NODE_ROWS;
        self.row_count = first_vertex + vertex_count;
        MeshPlace {
            root: root as u32,
            first_vertex: first_vertex as u32,
            rest: None,
            buffer: None,
        }
    }
}

fn takes_buffer(scene: &SceneData, instance: u32) -> bool {
    let instance = scene.instances.get(instance as usize);
    let mesh = instance.and_then(|instance| instance.moving.as_ref());
    mesh.is_some_and(|mesh| !mesh.is_posed())
}

/// The most rows that a member adds to the head, in any pose. So no mesh moves for another's pose.
fn most_head_rows(member: &MovingMember) -> usize {
    let pose_rows = match &member.mesh.data.source {
        Source::Pose(pose) => pose.mesh.morph_targets.len() + 3 * pose.joints.len(),
        Source::Loose(_) => 3,
    };
    NODE_ROWS + MESH_ROWS as usize + pose_rows
}
