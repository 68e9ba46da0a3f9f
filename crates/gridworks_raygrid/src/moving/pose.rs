//! One pose of a [`PosableMesh`]: [`Pose`].
//!
//! A vertex is morphed first, and then blended among its joints, as glTF and Bevy do it.
//! `kernels/moving/pose_vertices.wgsl` is the GPU's twin.

use super::posable::{PosableMesh, VertexJoints};
use crate::box_tree::triangles::TriangleTree;
use crate::error::RayGridError;
use crate::grid::aabb::Aabb;
use crate::limits::MAX_COORDINATE;
use glam::{Affine3A, Mat3A, Vec3, Vec3A, Vec4};
use std::sync::Arc;

/// A morph target whose weight is not 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Morph {
    pub target: usize,
    pub weight: f32,
}

/// A mesh with its joints in the world and the weights of its morph targets, all checked.
#[derive(Debug)]
pub(super) struct Pose {
    pub mesh: Arc<PosableMesh>,
    pub joints: Vec<Affine3A>,
    pub morphs: Vec<Morph>,
    /// How far the morphs move any vertex along each axis.
    morph_reach: Vec3A,
    /// A box around all posed triangles.
    pub bounds: Aabb,
}

impl Pose {
    pub fn new(
        mesh: Arc<PosableMesh>,
        mut joints: Vec<Affine3A>,
        morph_weights: &[f32],
    ) -> Result<Self, RayGridError> {
        let needed = mesh.joint_count();
        let count = joints.len();
        if count < needed {
            return Err(RayGridError::TooFewJoints { count, needed });
        }
        joints.truncate(needed);
        if let Some(index) = joints.iter().position(|joint| !is_in_range(joint)) {
            return Err(RayGridError::BadJoint { index });
        }

        let mut morphs = Vec::new();
        let mut morph_reach = Vec3A::ZERO;
        for (target, (&weight, &reach)) in morph_weights.iter().zip(&mesh.morph_reaches).enumerate()
        {
            morph_reach += weight.abs() * reach;
            if !is_within_limit(morph_reach) {
                return Err(RayGridError::BadMorphWeight { index: target });
            }
            if weight != 0.0 {
                morphs.push(Morph { target, weight });
            }
        }

        let bounds = mesh.whole.posed(&joints, morph_reach);
        let is_near = is_within_limit(bounds.low) && is_within_limit(bounds.high);
        if !is_near && !mesh.slot_vertices.is_empty() {
            return Err(RayGridError::PoseTooFar);
        }
        Ok(Self {
            mesh,
            joints,
            morphs,
            morph_reach,
            bounds,
        })
    }

    pub fn is_mirrored(&self) -> bool {
        self.joints[self.mesh.main_joint].matrix3.determinant() < 0.0
    }

    /// Boxes that together hold all posed triangles.
    pub fn part_boxes(&self) -> Vec<Aabb> {
        let parts = self.mesh.parts.iter();
        parts
            .map(|part| part.posed(&self.joints, self.morph_reach))
            .collect()
    }

    /// Skins every vertex, and refits the mesh's tree.
    pub fn tree(&self) -> TriangleTree {
        let mesh = &*self.mesh;
        let mut positions = mesh.mesh.positions().to_vec();
        for morph in &self.morphs {
            let offsets = &mesh.morph_targets[morph.target].positions;
            for (position, &offset) in positions.iter_mut().zip(offsets) {
                *position += morph.weight * offset;
            }
        }

        let vertices = positions.iter().zip(&mesh.skin);
        let posed: Vec<Vec4> = vertices
            .map(|(&position, vertex)| self.blend(vertex).transform_point3a(position.into()))
            .map(|position| position.extend(0.0))
            .collect();
        let slots = mesh.slot_vertices.iter();
        let corners = slots.map(|vertices| vertices.map(|vertex| posed[vertex as usize]));
        TriangleTree::fit(mesh.topology.clone(), corners.collect())
    }

    /// The morphed normals at a triangle's corners, each with the matrix that poses its corner.
    pub fn corner_frames(&self, triangle: u32, rest_normals: [Vec3; 3]) -> [(Vec3, Mat3A); 3] {
        let mesh = &*self.mesh;
        let vertices = mesh.mesh.indices()[triangle as usize];
        [0, 1, 2].map(|corner| {
            let vertex = vertices[corner] as usize;
            let mut normal = rest_normals[corner];
            for morph in &self.morphs {
                if let Some(&offset) = mesh.morph_targets[morph.target].normals.get(vertex) {
                    normal += morph.weight * offset;
                }
            }
            (normal, self.blend(&mesh.skin[vertex]).matrix3)
        })
    }

    /// The weighted sum of a vertex's joints.
    #[inline]
    fn blend(&self, vertex: &VertexJoints) -> Affine3A {
        let mut sum = Affine3A::ZERO;
        for (joint, weight) in vertex.joints.into_iter().zip(vertex.weights) {
            let joint = &self.joints[usize::from(joint)];
            sum.matrix3 += joint.matrix3 * weight;
            sum.translation += joint.translation * weight;
        }
        sum
    }
}

/// Whether every number of a transform is finite and within [`MAX_COORDINATE`].
pub(super) fn is_in_range(transform: &Affine3A) -> bool {
    let matrix = transform.matrix3;
    let columns = [
        matrix.x_axis,
        matrix.y_axis,
        matrix.z_axis,
        transform.translation,
    ];
    columns.into_iter().all(is_within_limit)
}

/// Whether a vector is finite and within [`MAX_COORDINATE`].
#[inline]
pub(super) fn is_within_limit(vector: Vec3A) -> bool {
    vector.abs().cmple(Vec3A::splat(MAX_COORDINATE)).all()
}
