//! Makes the skinned mesh of a figure, and spawns one with its joints. Start at [`Model::new`].
//!
//! In its bind pose a figure stands on the origin, faces along -Z, and lets its arms hang.

use crate::rules::FIGURES;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use std::sync::Arc;

pub const HIPS: usize = 0;
pub const CHEST: usize = 1;
pub const HEAD: usize = 2;
// Each of these has the left joint, and then the right one.
pub const SHOULDERS: [usize; 2] = [3, 4];
pub const ELBOWS: [usize; 2] = [5, 6];
pub const THIGHS: [usize; 2] = [7, 8];
pub const KNEES: [usize; 2] = [9, 10];

pub const HIP_HEIGHT: f32 = 0.92;
/// The middle of the head, in the space of its joint.
pub const HEAD_CENTRE: Vec3 = Vec3::new(0.0, 0.15, 0.0);
/// The end of the gun, in the space of the right elbow.
pub const MUZZLE: Vec3 = Vec3::new(0.0, -0.78, -0.08);

/// The parent and the place of each joint in the bind pose.
const JOINTS: [(Option<usize>, Vec3); 11] = [
    (None, Vec3::new(0.0, HIP_HEIGHT, 0.0)),
    (Some(HIPS), Vec3::new(0.0, 1.08, 0.0)),
    (Some(CHEST), Vec3::new(0.0, 1.48, 0.0)),
    (Some(CHEST), Vec3::new(-0.27, 1.38, 0.0)),
    (Some(CHEST), Vec3::new(0.27, 1.38, 0.0)),
    (Some(SHOULDERS[0]), Vec3::new(-0.27, 1.1, 0.0)),
    (Some(SHOULDERS[1]), Vec3::new(0.27, 1.1, 0.0)),
    (Some(HIPS), Vec3::new(-0.11, 0.88, 0.0)),
    (Some(HIPS), Vec3::new(0.11, 0.88, 0.0)),
    (Some(THIGHS[0]), Vec3::new(-0.11, 0.48, 0.0)),
    (Some(THIGHS[1]), Vec3::new(0.11, 0.48, 0.0)),
];

/// A limb bends over this length, around its joint.
const BEND_LENGTH: f32 = 0.16;

const DARK: Color = Color::srgb(0.09, 0.1, 0.13);
const CLOTH: Color = Color::srgb(0.22, 0.24, 0.3);
const PALE: Color = Color::srgb(0.93, 0.92, 0.88);

/// The root of a figure.
#[derive(Component)]
pub struct Skeleton {
    pub joints: Vec<Entity>,
    /// The joint that moves each triangle most. A hit's triangle thus names a part of the body.
    pub joint_of_triangle: Arc<[usize]>,
}

#[derive(SystemParam)]
pub struct ModelAssets<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    bind_poses: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
}

/// What the figures of one team share.
pub struct Model {
    mesh: Handle<Mesh>,
    material: Handle<StandardMaterial>,
    bind_poses: Handle<SkinnedMeshInverseBindposes>,
    joint_of_triangle: Arc<[usize]>,
}

impl Model {
    pub fn new(team_color: Color, assets: &mut ModelAssets) -> Self {
        let mut parts = Parts::default();
        parts.add_trunk(team_color);
        for side in 0..2 {
            parts.add_limbs(side, team_color);
        }
        parts.add_gun(team_color);

        let bind_poses = JOINTS.map(|(_, place)| Mat4::from_translation(-place));
        let material = StandardMaterial {
            perceptual_roughness: 0.45,
            ..default()
        };
        Self {
            mesh: assets.meshes.add(parts.mesh.expect("parts")),
            material: assets.materials.add(material),
            bind_poses: assets.bind_poses.add(bind_poses.to_vec()),
            joint_of_triangle: parts.joint_of_triangle.into(),
        }
    }

    /// Spawns a figure whose root has `bundle`.
    pub fn spawn(&self, commands: &mut Commands, bundle: impl Bundle) {
        let root = commands.spawn((bundle, Visibility::default())).id();
        let mut joints: Vec<Entity> = Vec::new();
        for (parent, place) in JOINTS {
            let joint = match parent {
                Some(parent) => (ChildOf(joints[parent]), place - JOINTS[parent].1),
                None => (ChildOf(root), place),
            };
            let transform = Transform::from_translation(joint.1);
            let entity = commands.spawn((joint.0, transform, Visibility::default()));
            joints.push(entity.id());
        }

        // Only the skin is a target, and not the splats that will hang on the joints.
        commands.spawn((
            ChildOf(root),
            MeshRayTarget::default(),
            FIGURES,
            Mesh3d(self.mesh.clone()),
            MeshMaterial3d(self.material.clone()),
            SkinnedMesh {
                inverse_bindposes: self.bind_poses.clone(),
                joints: joints.clone(),
            },
            NoFrustumCulling,
        ));
        commands.entity(root).insert(Skeleton {
            joints,
            joint_of_triangle: self.joint_of_triangle.clone(),
        });
    }
}

/// The joints that a part follows.
#[derive(Clone, Copy)]
enum Skin {
    Rigid(usize),
    /// It follows the first above the height of `at`, and the second below.
    Bending {
        joints: [usize; 2],
        at: usize,
    },
}

impl Skin {
    fn joints(self) -> [usize; 2] {
        match self {
            Self::Rigid(joint) => [joint; 2],
            Self::Bending { joints, .. } => joints,
        }
    }

    /// The weight of the first joint.
    fn weight_at(self, height: f32) -> f32 {
        match self {
            Self::Rigid(_) => 1.0,
            Self::Bending { at, .. } => {
                (0.5 + (height - JOINTS[at].1.y) / BEND_LENGTH).clamp(0.0, 1.0)
            }
        }
    }
}

/// The parts so far, as one mesh.
#[derive(Default)]
struct Parts {
    mesh: Option<Mesh>,
    joint_of_triangle: Vec<usize>,
}

impl Parts {
    fn add_trunk(&mut self, team_color: Color) {
        let waist = Skin::Bending {
            joints: [CHEST, HIPS],
            at: CHEST,
        };
        let chest = Skin::Rigid(CHEST);
        let head = Skin::Rigid(HEAD);
        let belly = limb(0.15, 0.36).scaled_by(Vec3::new(1.3, 1.0, 0.9));
        self.add(belly, [0.0, 1.13, 0.0], CLOTH, waist);
        self.add(
            ball([0.24, 0.22, 0.18]),
            [0.0, 1.27, 0.0],
            team_color,
            chest,
        );
        self.add(ball([0.21, 0.06, 0.16]), [0.0, 0.98, 0.0], DARK, waist);
        for x in [-0.08, 0.08] {
            self.add(limb(0.07, 0.22), [x, 1.25, 0.2], PALE, chest);
        }
        self.add(ball([0.17, 0.175, 0.18]), [0.0, 1.63, 0.0], PALE, head);
        self.add(ball([0.145, 0.075, 0.12]), [0.0, 1.64, -0.08], DARK, head);
        self.add(
            ball([0.045, 0.17, 0.19]),
            [0.0, 1.66, 0.02],
            team_color,
            head,
        );
    }

    fn add_limbs(&mut self, side: usize, team_color: Color) {
        let shoulder = Skin::Rigid(SHOULDERS[side]);
        let forearm = Skin::Rigid(ELBOWS[side]);
        let arm = Skin::Bending {
            joints: [SHOULDERS[side], ELBOWS[side]],
            at: ELBOWS[side],
        };
        let x = JOINTS[SHOULDERS[side]].1.x;
        self.add(ball([0.1; 3]), [x, 1.38, 0.0], team_color, shoulder);
        self.add(limb(0.06, 0.5), [x, 1.12, 0.0], CLOTH, arm);
        self.add(ball([0.075; 3]), [x, 0.84, 0.0], PALE, forearm);

        let shin = Skin::Rigid(KNEES[side]);
        let leg = Skin::Bending {
            joints: [THIGHS[side], KNEES[side]],
            at: KNEES[side],
        };
        let x = JOINTS[THIGHS[side]].1.x;
        self.add(limb(0.085, 0.72), [x, 0.52, 0.0], CLOTH, leg);
        self.add(ball([0.095, 0.17, 0.1]), [x, 0.32, -0.01], team_color, shin);
        self.add(ball([0.095, 0.075, 0.17]), [x, 0.07, -0.05], PALE, shin);
    }

    fn add_gun(&mut self, team_color: Color) {
        let hand = Skin::Rigid(ELBOWS[1]);
        let stock = Cuboid::new(0.07, 0.34, 0.11).into();
        self.add(stock, [0.27, 0.74, -0.08], DARK, hand);
        self.add(limb(0.025, 0.3), [0.27, 0.48, -0.08], DARK, hand);
        self.add(
            ball([0.06, 0.1, 0.06]),
            [0.27, 0.74, -0.18],
            team_color,
            hand,
        );
    }

    fn add(&mut self, part: Mesh, centre: [f32; 3], color: Color, skin: Skin) {
        let mut part = part.translated_by(centre.into());
        let positions = part.attribute(Mesh::ATTRIBUTE_POSITION);
        let positions = positions.and_then(VertexAttributeValues::as_float3);
        let mut weights = Vec::new();
        for position in positions.expect("positions") {
            let weight = skin.weight_at(position[1]);
            weights.push([weight, 1.0 - weight, 0.0, 0.0]);
        }

        let [first, second] = skin.joints();
        for vertex in part.indices().expect("indices").iter().step_by(3) {
            let is_on_first = weights[vertex][0] >= 0.5;
            let joint = if is_on_first { first } else { second };
            self.joint_of_triangle.push(joint);
        }

        let joints = vec![[first as u16, second as u16, 0, 0]; weights.len()];
        let joints = VertexAttributeValues::Uint16x4(joints);
        let colors = vec![color.to_linear().to_f32_array(); weights.len()];
        part.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
        part.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
        part.insert_attribute(Mesh::ATTRIBUTE_COLOR, colors);
        match &mut self.mesh {
            Some(mesh) => mesh.merge(&part).expect("parts with the same attributes"),
            None => self.mesh = Some(part),
        }
    }
}

fn ball(radii: [f32; 3]) -> Mesh {
    Sphere::new(1.0).mesh().uv(16, 10).scaled_by(radii.into())
}

/// An upright capsule with enough rings to bend.
fn limb(radius: f32, length: f32) -> Mesh {
    let builder = Capsule3d::new(radius, length).mesh();
    builder.rings(8).longitudes(12).latitudes(6).build()
}
