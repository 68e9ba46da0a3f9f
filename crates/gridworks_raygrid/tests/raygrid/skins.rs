//! Skins for the tests, and their poses by brute force.

use crate::shapes::{Choices, Triangle, ball, grid_of, random_point, random_transform};
use glam::{Affine3A, DVec3, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_raygrid::{Instance, MorphTarget, MovingMesh, PosableMesh, Scene, VertexJoints};
use std::sync::Arc;

const JOINT_COUNT: u32 = 5;
const MORPH_WEIGHTS: [f32; 3] = [0.7, 0.0, -0.4];

/// A mesh whose joints and morphs depend only on its vertices' positions, so it stays closed.
pub struct Skin {
    mesh: TriangleMesh,
    joints: Vec<VertexJoints>,
    morph_targets: Vec<MorphTarget>,
    pub posable: Arc<PosableMesh>,
}

/// The joints of one pose, and the weights of its morph targets.
#[derive(Clone)]
pub struct Pose {
    pub joints: Vec<Affine3A>,
    pub morph_weights: Vec<f32>,
}

impl Pose {
    /// Joints that each turn and shift a little, and then go to `place` together.
    pub fn random(seed: u32, place: Affine3A) -> Self {
        let joint = |index| {
            let point = random_point(Stream(40), JOINT_COUNT * seed + index);
            let turn = Affine3A::from_axis_angle(point.normalize(), 0.4);
            place * Affine3A::from_translation(0.3 * point) * turn
        };
        Self {
            joints: (0..JOINT_COUNT).map(joint).collect(),
            morph_weights: MORPH_WEIGHTS.to_vec(),
        }
    }
}

impl Skin {
    pub fn new(mesh: TriangleMesh) -> Self {
        let positions = mesh.positions();
        let joints: Vec<_> = positions.iter().copied().map(joints_at).collect();
        let morph_target = |axis: Vec3| MorphTarget {
            positions: positions.iter().map(|p| 0.3 * p.dot(axis) * *p).collect(),
            normals: positions.iter().map(|p| 0.5 * p.cross(axis)).collect(),
        };
        let morph_targets = Vec3::AXES.map(morph_target).to_vec();
        let posable = PosableMesh::new(mesh.clone(), joints.clone(), morph_targets.clone());
        Self {
            mesh,
            joints,
            morph_targets,
            posable: Arc::new(posable.unwrap()),
        }
    }

    /// A ball whose triangles share their vertices.
    pub fn ball(split_count: usize) -> Self {
        let mut positions: Vec<Vec3> = Vec::new();
        let mut index_of = |corner: Vec3| {
            let known = positions.iter().position(|&other| other == corner);
            known.unwrap_or_else(|| {
                positions.push(corner);
                positions.len() - 1
            }) as u32
        };
        let triangles = ball(split_count).into_iter();
        let indices = triangles
            .map(|corners| corners.map(&mut index_of))
            .collect();
        Self::new(TriangleMesh::new(positions, indices).unwrap())
    }

    pub fn moving(&self, pose: &Pose) -> MovingMesh {
        let joints = pose.joints.clone();
        MovingMesh::posed(self.posable.clone(), joints, &pose.morph_weights).unwrap()
    }

    /// The triangles of a pose, worked out in f64.
    pub fn triangles(&self, pose: &Pose) -> Vec<Triangle> {
        let indices = self.mesh.indices().iter();
        let posed = |vertex: u32| self.vertex(pose, vertex as usize).as_vec3();
        indices.map(|corners| corners.map(posed)).collect()
    }

    /// A rigid instance with the triangles of a pose.
    pub fn frozen(&self, pose: &Pose) -> Instance {
        // Mirroring there and back again gives its normals the side that a mirrored pose's have.
        let mirror = Vec3::new(pose.joints[0].matrix3.determinant().signum(), 1.0, 1.0);
        let triangles = self.triangles(pose).into_iter();
        let mirrored: Vec<_> = triangles.map(|all| all.map(|one| one * mirror)).collect();
        Instance::new(grid_of(&mirrored), Affine3A::from_scale(mirror))
    }

    fn vertex(&self, pose: &Pose, vertex: usize) -> DVec3 {
        let mut morphed = self.mesh.positions()[vertex].as_dvec3();
        for (target, &weight) in self.morph_targets.iter().zip(&pose.morph_weights) {
            morphed += f64::from(weight) * target.positions[vertex].as_dvec3();
        }

        let VertexJoints { joints, weights } = self.joints[vertex];
        let mut posed = DVec3::ZERO;
        for (joint, weight) in joints.into_iter().zip(weights) {
            if weight != 0.0 {
                let joint = pose.joints[usize::from(joint)].as_daffine3();
                posed += f64::from(weight) * joint.transform_point3(morphed);
            }
        }
        posed
    }
}

/// Blends up to four joints by the height. The joint without a weight does not exist.
fn joints_at(position: Vec3) -> VertexJoints {
    let height = (position.y + 1.0).clamp(0.0, 1.999);
    let lowest = height as u16;
    let share = height.fract();
    if position.x < 0.0 {
        return VertexJoints {
            joints: [lowest, 999, lowest + 1, 0],
            weights: [1.0 - share, 0.0, share, 0.0],
        };
    }
    let side = position.x.min(1.0) / 4.0;
    VertexJoints {
        joints: [lowest, lowest + 1, 3, 4],
        weights: [
            (1.0 - share) * (1.0 - 2.0 * side),
            share * (1.0 - 2.0 * side),
            side,
            side,
        ],
    }
}

/// A scene in which most instances move, and the same scene with all of them rigid.
pub struct MovingCrowd {
    pub moving: Scene,
    pub frozen: Scene,
}

impl MovingCrowd {
    /// Turns a third of the instances of `scene` into skins, and a third into loose triangles.
    /// They keep their places, layers, owners, surfaces and sections.
    pub fn new(scene: &Scene, build: impl Fn(Vec<Instance>) -> Scene) -> Self {
        let mut moving = scene.instances().to_vec();
        let mut frozen = moving.clone();
        for (item, (moving, frozen)) in (0..).zip(moving.iter_mut().zip(&mut frozen)) {
            let stream = Stream(41);
            let mesh = moving.grid.mesh().clone();
            let place = moving.world_from_local;
            match (Choices { stream, item }).index(0, 3) {
                0 => {
                    let skin = Skin::new(mesh);
                    let pose = Pose::random(item, place);
                    moving.moving = Some(skin.moving(&pose));
                    let rigid = skin.frozen(&pose);
                    frozen.grid = rigid.grid;
                    frozen.world_from_local = rigid.world_from_local;
                }
                1 => {
                    let triangles = mesh.triangles().collect();
                    moving.moving = Some(MovingMesh::from_triangles(triangles, place).unwrap());
                }
                _ => {}
            }
        }
        Self {
            moving: build(moving),
            frozen: build(frozen),
        }
    }
}

/// A place for the character with this index, which may be mirrored, stretched and sheared.
pub fn random_place(index: u32) -> Affine3A {
    random_transform(Stream(42), index, 3.0)
}
