//! The workloads of moving geometry: `deform-N` and `crowd-N`.
//!
//! Both time all that a frame takes: building or refitting the trees, and casting.

use crate::measure::Workload;
use crate::meshes::{hills, lattice};
use crate::rays::{hit_distance, hits_answer, random_ray};
use crate::salt::Salt;
use crate::timer::Timer;
use glam::{Affine3A, DVec3, Quat, Vec3};
use gridworks_core::Bounds;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, BufferSlice, Device};
use gridworks_raygrid::{
    ALL_LAYERS, Batch, BufferTriangles, GpuCaster, GpuScene, HitQuery, Instance, MovingMesh,
    Outcome, PosableMesh, Ray, Scene, VertexJoints,
};
use rayon::prelude::*;
use serde_json::Value;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

const DEFORM_RAY_COUNT: u32 = 1 << 20;
const CROWD_RAY_COUNT: u32 = 100_000;

/// A character has this many rings of this many quads, which makes 20,000 triangles.
const RING_COUNT: u32 = 100;
const JOINT_COUNT: u32 = 64;
const CHARACTER_HEIGHT: f64 = 1.8;

/// The characters stand in a square, this far apart.
const SPACING: f64 = 2.0;

const BEND_STREAMS: [u64; 3] = [80, 81, 82];

/// The triangles of `hills-N`, with three vertices each, and incoherent rays within their bounds.
pub(crate) struct Deform {
    triangles: Arc<[[Vec3; 3]]>,
    rays: Vec<Ray>,
}

impl Deform {
    pub(crate) fn new(side: u32, salt: Salt) -> Result<Self, Cause> {
        let mesh = hills(side)?;
        let bounds = mesh.bounds().ok_or("the mesh is empty")?;
        Ok(Self {
            triangles: mesh.triangles().collect(),
            rays: random_rays(DEFORM_RAY_COUNT, bounds, salt),
        })
    }
}

impl Workload for Deform {
    type Output = Vec<Outcome>;

    fn on_cpu(&self) -> Result<Vec<Outcome>, Cause> {
        let scene = scene_of_triangles(self.triangles.clone())?;
        Ok(scene.cast_batch(&self.rays, HitQuery::Nearest, ALL_LAYERS))
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Vec<Outcome>, Cause> {
        let corners = self.triangles.as_flattened();
        let buffer = Buffer::from_slice(device, "bench.corners", corners)?;
        let triangles = BufferTriangles::new(BufferSlice::new(&*buffer, corners.len() as u32));
        let scene = scene_of_triangles([].into())?;
        let buffers = [(0, triangles)];
        time_frames(device, timer, &self.rays, &buffers, || Ok(scene.clone()))
    }

    fn answer(&self, outcomes: &Vec<Outcome>) -> Value {
        hits_answer(outcomes.iter().filter_map(hit_distance))
    }
}

fn scene_of_triangles(triangles: Arc<[[Vec3; 3]]>) -> Result<Scene, Cause> {
    let mesh = MovingMesh::from_triangles(triangles, Affine3A::IDENTITY)?;
    Ok(Scene::new(vec![Instance::moving(mesh)])?)
}

/// Skinned characters that share a mesh, each in a pose of its own, and incoherent rays among them.
pub(crate) struct Crowd {
    mesh: Arc<PosableMesh>,
    poses: Vec<Vec<Affine3A>>,
    rays: Vec<Ray>,
}

impl Crowd {
    pub(crate) fn new(count: u32, salt: Salt) -> Result<Self, Cause> {
        let row_length = f64::from(count).sqrt().ceil() as u32;
        let side = SPACING * f64::from(row_length);
        let bounds = Bounds {
            min: DVec3::ZERO,
            max: DVec3::new(side, CHARACTER_HEIGHT, side),
        };
        let poses = (0..count).map(|index| pose(index, row_length, salt));
        Ok(Self {
            mesh: Arc::new(character()?),
            poses: poses.collect(),
            rays: random_rays(CROWD_RAY_COUNT, bounds, salt),
        })
    }

    /// Every mesh in it is new, so all are skinned and refitted again.
    fn scene(&self) -> Result<Scene, Cause> {
        let mut instances = Vec::with_capacity(self.poses.len());
        for joints in &self.poses {
            let mesh = MovingMesh::posed(self.mesh.clone(), joints.clone(), &[])?;
            instances.push(Instance::moving(mesh));
        }
        Ok(Scene::new(instances)?)
    }
}

impl Workload for Crowd {
    type Output = Vec<Outcome>;

    fn on_cpu(&self) -> Result<Vec<Outcome>, Cause> {
        let scene = self.scene()?;
        Ok(scene.cast_batch(&self.rays, HitQuery::Nearest, ALL_LAYERS))
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Vec<Outcome>, Cause> {
        time_frames(device, timer, &self.rays, &[], || self.scene())
    }

    fn answer(&self, outcomes: &Vec<Outcome>) -> Value {
        hits_answer(outcomes.iter().filter_map(hit_distance))
    }
}

/// Times frames that each bring the GPU up to date with `next_scene` and `buffers`, and then cast.
fn time_frames<D: Device>(
    device: &D,
    timer: &mut Timer,
    rays: &[Ray],
    buffers: &[(u32, BufferTriangles<D>)],
    next_scene: impl Fn() -> Result<Scene, Cause>,
) -> Result<Vec<Outcome>, Cause> {
    let mut caster = GpuCaster::new(device)?;
    let mut scene = GpuScene::new(device)?;
    let ray_buffer = Buffer::from_slice(device, "bench.rays", rays)?;
    let outcome_buffer = Buffer::<D, Outcome>::with_capacity(device, "bench.outcomes", rays.len())?;
    let batch = Batch::new(&*ray_buffer, &*outcome_buffer, rays.len());

    timer.on_gpu(device, |recorder| {
        scene.record_update(recorder, &next_scene()?, buffers)?;
        Ok(caster.record(recorder, &scene, &batch)?)
    })?;

    let outcomes = outcome_buffer.read(rays.len())?;
    // A ray that the GPU refused or left unfinished must not pass for a miss.
    for outcome in &outcomes {
        outcome.hit()?;
    }
    Ok(outcomes)
}

fn random_rays(count: u32, bounds: Bounds, salt: Salt) -> Vec<Ray> {
    let indices = (0..count).into_par_iter();
    indices
        .map(|index| random_ray(index, bounds, salt))
        .collect()
}

/// A closed, lumpy body that stands on the origin, with a chain of joints from its foot to its top.
fn character() -> Result<PosableMesh, Cause> {
    let mesh = lattice(RING_COUNT, RING_COUNT, |ring, step| {
        let height = f64::from(ring) / f64::from(RING_COUNT);
        let azimuth = TAU * f64::from(step % RING_COUNT) / f64::from(RING_COUNT);
        let lumps = 1.0 + 0.3 * (14.0 * height).sin() * (2.0 * azimuth).cos();
        let radius = 0.3 * lumps * (PI * height).sin().abs().sqrt();
        let y = CHARACTER_HEIGHT * height;
        DVec3::new(radius * azimuth.cos(), y, radius * azimuth.sin())
    })?;
    let skin = mesh.positions().iter().map(joints_at).collect();
    Ok(PosableMesh::new(mesh, skin, Vec::new())?)
}

/// Blends the four joints that are nearest in height.
fn joints_at(position: &Vec3) -> VertexJoints {
    let place = position.y / CHARACTER_HEIGHT as f32 * (JOINT_COUNT - 4) as f32;
    let share = place.fract();
    VertexJoints {
        joints: [0, 1, 2, 3].map(|offset| place as u16 + offset),
        weights: [1.0 - share, 2.0 - share, 1.0 + share, share].map(|weight| weight / 4.0),
    }
}

/// The joints of one character, each of which bends at random against the one below.
fn pose(character: u32, row_length: u32, salt: Salt) -> Vec<Affine3A> {
    let column = f64::from(character % row_length);
    let row = f64::from(character / row_length);
    let foot = SPACING * DVec3::new(column + 0.5, 0.0, row + 0.5);

    let mut joints = Vec::new();
    let mut joint = Affine3A::from_translation(foot.as_vec3());
    for index in 0..JOINT_COUNT {
        // Eight joints in a row bend alike, as a limb would.
        let limb = (character * JOINT_COUNT + index) / 8;
        let bend = 0.1 * (salt.point_in_unit_cube(BEND_STREAMS, limb) - 0.5);
        let rotation = Quat::from_scaled_axis(bend.as_vec3());
        let pivot = Vec3::Y * CHARACTER_HEIGHT as f32 * index as f32 / JOINT_COUNT as f32;
        joint *= Affine3A::from_rotation_translation(rotation, pivot - rotation * pivot);
        joints.push(joint);
    }
    joints
}
