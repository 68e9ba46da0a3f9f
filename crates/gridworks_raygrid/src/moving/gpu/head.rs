//! The rows of the moving meshes that the CPU writes for each scene: the top level, a record for
//! each mesh, and their poses.
//!
//! `kernels/moving/meshes.wgsl` and `poses.wgsl` say what each word is.

use super::layout::{MeshPlace, MovingLayout};
use super::rows::{INSTANCE_BIT, MESH_ROWS, NODE_ROWS, Row, rows_of};
use crate::box_tree::node::Child;
use crate::moving::mesh::Source;
use crate::moving::scene::{MovingMember, MovingScene};
use glam::Affine3A;

/// The row of the record of one of a scene's members.
pub(super) fn record_row(scene: &MovingScene, member: usize) -> u32 {
    (NODE_ROWS * scene.top_level().nodes.len()) as u32 + MESH_ROWS * member as u32
}

/// The head of a scene that has members, whose placements start at `first_leaf`.
pub(super) fn head_rows(scene: &MovingScene, layout: &MovingLayout, first_leaf: u32) -> Vec<Row> {
    let mut rows = top_level_rows(scene);
    let mut poses = PoseRows {
        first_row: record_row(scene, scene.members.len()),
        rows: Vec::new(),
    };
    for (leaf, (member, place)) in (first_leaf..).zip(scene.members.iter().zip(&layout.places)) {
        let is_mirrored = u32::from(member.mesh.is_mirrored());
        let rest = place.rest.unwrap_or_default();
        let slot_count = member.mesh.triangle_count() as u32;
        let [first_morph, first_joint] = poses.push(member, place);
        rows.extend([
            [place.root, member.layers, leaf, is_mirrored],
            [
                place.first_vertex,
                rest.first_record as u32,
                member.instance,
                slot_count,
            ],
            [
                rest.first_vertex as u32,
                rest.first_children as u32,
                first_morph,
                first_joint,
            ],
        ]);
    }
    rows.extend(poses.rows);
    rows
}

fn top_level_rows(scene: &MovingScene) -> Vec<Row> {
    let top_level = scene.top_level();
    let mesh_child = |member| Child(INSTANCE_BIT | record_row(scene, member));
    let mut nodes = top_level.nodes.clone();
    for child in nodes.iter_mut().flat_map(|node| &mut node.children) {
        if child.is_leaf() && *child != Child::UNUSED {
            *child = mesh_child(top_level.members[child.slots().start] as usize);
        }
    }

    // The box of a lone mesh is not worth a test.
    let count = scene.members.len();
    let start = if count == 1 {
        mesh_child(0)
    } else {
        Child::ROOT
    };
    nodes[0].padding = [record_row(scene, 0), count as u32, start.0, 0];
    bytemuck::cast_slice(&nodes).to_vec()
}

/// The morphs and joints of the members so far.
struct PoseRows {
    first_row: u32,
    rows: Vec<Row>,
}

impl PoseRows {
    /// Adds a member's, and gives the rows of its first morph and its first joint.
    fn push(&mut self, member: &MovingMember, place: &MeshPlace) -> [u32; 2] {
        let first_morph = self.next_row();
        let joints: &[Affine3A] = match &member.mesh.data.source {
            Source::Pose(pose) => {
                let first_target = place.rest.unwrap_or_default().first_morph;
                for morph in &pose.morphs {
                    let first_offset = (first_target + morph.target * pose.mesh.skin.len()) as u32;
                    self.rows.push([first_offset, morph.weight.to_bits(), 0, 0]);
                }
                &pose.joints
            }
            Source::Loose(loose) => std::slice::from_ref(&loose.world_from_local),
        };

        let first_joint = self.next_row();
        for joint in joints {
            let rows: [Row; 3] = bytemuck::cast(rows_of(joint));
            self.rows.extend(rows);
        }
        [first_morph, first_joint]
    }

    fn next_row(&self) -> u32 {
        self.first_row + self.rows.len() as u32
    }
}
