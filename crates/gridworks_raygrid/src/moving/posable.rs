//! A mesh with a skin or morph targets, and the tree that all of its poses share: [`PosableMesh`].

use super::joint_boxes::JointBoxes;
use crate::box_tree::node::{BoxNode, Child, Topology};
use crate::box_tree::triangles::link_triangles;
use crate::error::RayGridError;
use crate::grid::ray_grid::{Triangle, check_mesh};
use crate::limits::{MAX_COORDINATE, MAX_MORPH_TARGETS};
use glam::{Vec3, Vec3A};
use gridworks_core::TriangleMesh;

/// The subtrees this many levels below the root each get [`JointBoxes`] of their own.
const PART_DEPTH: u32 = 3;

/// The joints that move one vertex of a skin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VertexJoints {
    /// The indices of the joints. One whose weight is 0 need not exist.
    pub joints: [u16; 4],
    /// The weight of each joint. They are used as they are, even if their sum is not 1.
    pub weights: [f32; 4],
}

impl VertexJoints {
    /// A vertex that moves with one joint alone.
    pub fn only(joint: u16) -> Self {
        Self {
            joints: [joint; 4],
            weights: [1.0, 0.0, 0.0, 0.0],
        }
    }
}

/// How one morph target changes a mesh when its weight is 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// What is added to the position of each vertex.
    pub positions: Vec<Vec3>,
    /// What is added to the normal of each vertex. It may be empty.
    pub normals: Vec<Vec3>,
}

/// A mesh that joints and morph targets can pose. Any number of
/// [`MovingMesh`](crate::MovingMesh)es can share one.
///
/// Its tree is built once, for the rest pose, and each pose only refits the boxes.
#[derive(Debug)]
pub struct PosableMesh {
    pub(super) mesh: TriangleMesh,
    /// The joints of each vertex. Those without a weight are joint 0.
    pub(super) skin: Vec<VertexJoints>,
    pub(super) morph_targets: Vec<MorphTarget>,
    /// How far each morph target moves any vertex along each axis.
    pub(super) morph_reaches: Vec<Vec3A>,
    /// The joint that has the most weight. It decides whether a pose is mirrored.
    pub(super) main_joint: usize,
    joint_count: usize,
    pub(super) topology: Topology,
    /// The vertices of the triangle in each slot of the tree.
    pub(super) slot_vertices: Vec<[u32; 3]>,
    pub(super) whole: JointBoxes,
    pub(super) parts: Vec<JointBoxes>,
}

impl PosableMesh {
    /// Checks a mesh and builds its tree.
    ///
    /// `skin` has an item for each vertex. If it is empty, all vertices move with joint 0, which is
    /// then simply the mesh's transform.
    ///
    /// # Errors
    /// If the mesh is beyond the limits of a [`RayGrid`](crate::RayGrid), or has more than
    /// [`MAX_MORPH_TARGETS`]. If the skin or a morph target has the wrong length, or a number that
    /// is not finite.
    pub fn new(
        mesh: TriangleMesh,
        mut skin: Vec<VertexJoints>,
        morph_targets: Vec<MorphTarget>,
    ) -> Result<Self, RayGridError> {
        check_mesh(&mesh)?;
        let vertex_count = mesh.positions().len();
        if skin.is_empty() {
            skin = vec![VertexJoints::only(0); vertex_count];
        }
        check_length("the skin", skin.len(), vertex_count)?;
        let joint_weights = tidy_skin(&mut skin)?;
        let morph_reaches = measure_morph_targets(&morph_targets, vertex_count)?;

        let triangles: Vec<Triangle> = mesh
            .triangles()
            .map(|corners| corners.map(|corner| corner.extend(0.0)))
            .collect();
        let topology = link_triangles(&triangles);
        let slots = topology.items.iter();
        let slot_vertices = slots.map(|&item| mesh.indices()[item as usize]).collect();

        let joints = 0..joint_weights.len();
        let main_joint = joints.max_by(|&a, &b| joint_weights[a].total_cmp(&joint_weights[b]));
        let mut posable = Self {
            mesh,
            skin,
            morph_targets,
            morph_reaches,
            main_joint: main_joint.unwrap_or(0),
            joint_count: joint_weights.len(),
            topology,
            slot_vertices,
            whole: JointBoxes::new(),
            parts: Vec::new(),
        };
        posable.whole = posable.boxes_under(Child::ROOT);
        for part in subtrees(&posable.topology.nodes) {
            posable.parts.push(posable.boxes_under(part));
        }
        Ok(posable)
    }

    /// The mesh in its rest pose.
    pub fn mesh(&self) -> &TriangleMesh {
        &self.mesh
    }

    /// How many joints a pose must have, which is at least 1.
    pub fn joint_count(&self) -> usize {
        self.joint_count
    }

    /// The joints' boxes around the triangles of a subtree.
    fn boxes_under(&self, root: Child) -> JointBoxes {
        let mut boxes = JointBoxes::new();
        let mut pending = vec![root];
        while let Some(child) = pending.pop() {
            if !child.is_leaf() {
                pending.extend(self.topology.nodes[child.node_index()].children);
                continue;
            }
            for &vertex in self.slot_vertices[child.slots()].as_flattened() {
                let position = self.mesh.positions()[vertex as usize];
                let VertexJoints { joints, weights } = self.skin[vertex as usize];
                boxes.add_vertex(position.into(), joints, weights);
            }
        }
        boxes
    }
}

/// The subtrees at [`PART_DEPTH`], and the leaves above that.
fn subtrees(nodes: &[BoxNode]) -> Vec<Child> {
    let mut level = vec![Child::ROOT];
    for _ in 0..PART_DEPTH {
        for child in std::mem::take(&mut level) {
            if child.is_leaf() {
                level.push(child);
            } else {
                level.extend(nodes[child.node_index()].children);
            }
        }
    }
    level.retain(|&child| child != Child::UNUSED);
    level
}

fn check_length(what: &'static str, count: usize, vertex_count: usize) -> Result<(), RayGridError> {
    if count != vertex_count {
        return Err(RayGridError::WrongVertexCount {
            what,
            count,
            vertex_count,
        });
    }
    Ok(())
}

/// Checks a skin's weights, and makes each joint without one joint 0. It returns the total weight
/// of each joint up to the last that has any, and of joint 0 at least.
fn tidy_skin(skin: &mut [VertexJoints]) -> Result<Vec<f32>, RayGridError> {
    let mut totals = vec![0.0];
    for (index, vertex) in skin.iter_mut().enumerate() {
        for (joint, weight) in vertex.joints.iter_mut().zip(vertex.weights) {
            if weight.is_nan() || weight.abs() > MAX_COORDINATE {
                let what = "the skin";
                return Err(RayGridError::BadVertex { what, index });
            }
            if weight == 0.0 {
                *joint = 0;
            }

            let joint = usize::from(*joint);
            totals.resize(totals.len().max(joint + 1), 0.0);
            totals[joint] += weight;
        }
    }
    Ok(totals)
}

/// Checks morph targets, and returns how far each moves any vertex along each axis.
fn measure_morph_targets(
    targets: &[MorphTarget],
    vertex_count: usize,
) -> Result<Vec<Vec3A>, RayGridError> {
    let count = targets.len();
    if count > MAX_MORPH_TARGETS {
        return Err(RayGridError::TooManyMorphTargets { count });
    }

    let what = "a morph target";
    let mut reaches = Vec::with_capacity(count);
    for target in targets {
        check_length(what, target.positions.len(), vertex_count)?;
        if !target.normals.is_empty() {
            check_length(what, target.normals.len(), vertex_count)?;
        }

        let mut reach = Vec3::ZERO;
        for (index, offset) in target.positions.iter().enumerate() {
            if !offset.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
                return Err(RayGridError::BadVertex { what, index });
            }
            reach = reach.max(offset.abs());
        }
        reaches.push(reach.into());
    }
    Ok(reaches)
}
