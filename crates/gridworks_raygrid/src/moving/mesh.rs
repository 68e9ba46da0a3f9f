//! A mesh in the shape that it has at one moment: [`MovingMesh`].

use super::lazy::get_or_make;
use super::loose::LooseTriangles;
use super::posable::PosableMesh;
use super::pose::Pose;
use crate::box_tree::triangles::TriangleTree;
use crate::error::RayGridError;
use crate::grid::aabb::Aabb;
use crate::limits::MAX_COORDINATE;
use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// The bounds of triangles that only a GPU may know.
const EVERYWHERE: Aabb = Aabb {
    low: Vec3A::splat(-2.0 * MAX_COORDINATE),
    high: Vec3A::splat(2.0 * MAX_COORDINATE),
};

/// A mesh that changes its shape, as it lies in the world at one moment. Put it in a scene with
/// [`Instance::moving`](crate::Instance::moving), and make another when it has changed.
///
/// Making one is cheap. Its triangles and their tree are worked out when a cast first needs them,
/// and clones share that work.
///
/// ```
/// use glam::{Affine3A, Vec3};
/// use gridworks_core::TriangleMesh;
/// use gridworks_raygrid::{
///     ALL_LAYERS, HitQuery, Instance, MovingMesh, PosableMesh, Ray, Scene, VertexJoints,
/// };
/// use std::sync::Arc;
///
/// let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
/// let skin = [0, 0, 1].map(VertexJoints::only).to_vec();
/// let posable = Arc::new(PosableMesh::new(mesh, skin, Vec::new())?);
///
/// // The second joint lifts the third corner.
/// let joints = vec![Affine3A::IDENTITY, Affine3A::from_translation(Vec3::Y)];
/// let scene = Scene::new(vec![Instance::moving(MovingMesh::posed(posable, joints, &[])?)])?;
///
/// let ray = Ray::new(Vec3::new(0.5, 3.0, 0.25), Vec3::NEG_Y);
/// let hit = scene.cast(&ray, HitQuery::Nearest, ALL_LAYERS)?.unwrap();
/// assert_eq!(hit.distance, 2.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct MovingMesh {
    pub(super) data: Arc<MeshData>,
}

/// What the clones of a [`MovingMesh`] share.
#[derive(Debug)]
pub(super) struct MeshData {
    pub source: Source,
    /// Boxes that together hold all triangles.
    part_boxes: OnceLock<Vec<Aabb>>,
    tree: OnceLock<TriangleTree>,
    was_read: AtomicBool,
}

/// Where a mesh's triangles come from.
#[derive(Debug)]
pub(super) enum Source {
    Pose(Pose),
    Loose(LooseTriangles),
}

impl MovingMesh {
    /// A pose of a mesh with a skin or morph targets.
    ///
    /// Each of `joints` leads from the rest pose to the world: it is the joint's transform times
    /// its inverse bind pose. A morph target without a weight in `morph_weights` has the weight 0.
    ///
    /// # Errors
    /// If there are fewer joints than [`PosableMesh::joint_count`], a joint or a weight is not
    /// finite, or the pose may reach beyond [`MAX_COORDINATE`].
    pub fn posed(
        mesh: Arc<PosableMesh>,
        joints: Vec<Affine3A>,
        morph_weights: &[f32],
    ) -> Result<Self, RayGridError> {
        let pose = Pose::new(mesh, joints, morph_weights)?;
        Ok(Self::new(Source::Pose(pose)))
    }

    /// Any triangles, whose tree is built from nothing. One that is not finite, or lies beyond
    /// [`MAX_COORDINATE`], is never hit, and [`Self::check`] tells of it. Nor is one whose corners
    /// are one point.
    ///
    /// On a GPU, [a buffer](crate::GpuScene::record_update) can take the place of `triangles`,
    /// which then serve only the CPU's casts and may be empty.
    ///
    /// # Errors
    /// If there are more than [`MAX_TRIANGLES`](crate::MAX_TRIANGLES), or the transform is not
    /// finite or goes beyond [`MAX_COORDINATE`].
    pub fn from_triangles(
        triangles: Arc<[[Vec3; 3]]>,
        world_from_local: Affine3A,
    ) -> Result<Self, RayGridError> {
        let loose = LooseTriangles::new(triangles, world_from_local)?;
        Ok(Self::new(Source::Loose(loose)))
    }

    fn new(source: Source) -> Self {
        let data = MeshData {
            source,
            part_boxes: OnceLock::new(),
            tree: OnceLock::new(),
            was_read: AtomicBool::new(false),
        };
        Self {
            data: Arc::new(data),
        }
    }

    /// Checks that every triangle can be hit. For [`Self::from_triangles`], it reads them all.
    ///
    /// # Errors
    /// If a triangle is not finite, or lies beyond [`MAX_COORDINATE`].
    pub fn check(&self) -> Result<(), RayGridError> {
        let bad_count = match &self.data.source {
            Source::Pose(_) => 0,
            Source::Loose(loose) => loose.bad_count() as u32,
        };
        if bad_count > 0 {
            return Err(RayGridError::BadTriangles { bad_count });
        }
        Ok(())
    }

    /// Whether it comes from [`Self::posed`], and so takes no buffer of triangles.
    pub fn is_posed(&self) -> bool {
        matches!(self.data.source, Source::Pose(_))
    }

    /// How many triangles the CPU has of the mesh.
    pub fn triangle_count(&self) -> usize {
        match &self.data.source {
            Source::Pose(pose) => pose.mesh.slot_vertices.len(),
            Source::Loose(loose) => loose.triangles.len(),
        }
    }

    /// Whether a cast on the CPU or [`GpuScene::update`](crate::GpuScene::update) has asked for the
    /// mesh since the last call. It tells whether a GPU's triangles are worth reading back.
    pub fn take_was_read(&self) -> bool {
        self.data.was_read.swap(false, Ordering::Relaxed)
    }

    /// Whether the CPU has worked out the mesh's triangles and their tree.
    pub fn has_tree(&self) -> bool {
        self.data.tree.get().is_some()
    }

    pub(super) fn note_read(&self) {
        // Threads that only load the flag keep sharing its cache line.
        if !self.data.was_read.load(Ordering::Relaxed) {
            self.data.was_read.store(true, Ordering::Relaxed);
        }
    }

    /// A box around all triangles, which costs nothing to find.
    pub(super) fn bounds(&self) -> Aabb {
        match &self.data.source {
            Source::Pose(pose) => pose.bounds,
            Source::Loose(_) => EVERYWHERE,
        }
    }

    /// Whether the triangles' corners run the other way round in the world than in the mesh.
    pub(crate) fn is_mirrored(&self) -> bool {
        match &self.data.source {
            Source::Pose(pose) => pose.is_mirrored(),
            Source::Loose(loose) => loose.world_from_local.matrix3.determinant() < 0.0,
        }
    }

    /// Whether a query is worth the mesh's [tree](Self::tree), given which boxes it `meets`.
    pub(crate) fn may_meet(&self, meets: impl FnMut(&Aabb) -> bool) -> bool {
        self.note_read();
        if self.has_tree() {
            return true;
        }
        let boxes = get_or_make(&self.data.part_boxes, || match &self.data.source {
            Source::Pose(pose) => pose.part_boxes(),
            Source::Loose(loose) => vec![loose.bounds()],
        });
        let mut filled_boxes = boxes.iter().filter(|bounds| bounds.low.x <= bounds.high.x);
        filled_boxes.any(meets)
    }

    /// The triangles in the world, under their tree.
    pub(crate) fn tree(&self) -> &TriangleTree {
        self.note_read();
        let tree = &self.data.tree;
        match &self.data.source {
            Source::Pose(pose) => tree.get_or_init(|| pose.tree()),
            Source::Loose(loose) => get_or_make(tree, || loose.tree()),
        }
    }

    /// Takes the normals at a triangle's corners from the rest pose to the world, at any length.
    pub(crate) fn corner_normals(&self, triangle: u32, rest_normals: [Vec3; 3]) -> [Vec3A; 3] {
        let frames = match &self.data.source {
            Source::Pose(pose) => pose.corner_frames(triangle, rest_normals),
            Source::Loose(loose) => {
                rest_normals.map(|normal| (normal, loose.world_from_local.matrix3))
            }
        };
        frames.map(|(normal, matrix)| transform_normal(matrix, normal))
    }
}

/// The result is not finite if the matrix has no inverse.
fn transform_normal(matrix: Mat3A, normal: Vec3) -> Vec3A {
    let inverse = Mat3A::from(matrix.as_dmat3().inverse().as_mat3());
    inverse.transpose() * Vec3A::from(normal)
}
