//! The ray grid's casting workloads: `hills-N`, `boulders-N` and `mesh:FILE`.
//!
//! Only the search for each ray's nearest hit is timed. Make [`Rays`], and call
//! [`Rays::measure_casts`].

use crate::measure::Workload;
use crate::meshes::{BOULDER_GROUND_SIDE, boulder_field, hills, instance_at_origin};
use crate::salt::Salt;
use crate::timer::{Measurement, Timer};
use glam::{Affine3A, DVec3};
use gridworks_core::{Bounds, TriangleMesh};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Device};
use gridworks_raygrid::{
    ALL_LAYERS, Batch, GpuCaster, GpuScene, GridSettings, HitQuery, Instance, Outcome, Ray,
    RayGrid, Scene,
};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::f64::consts::TAU;
use std::sync::Arc;

pub(crate) const RAY_COUNT: u32 = 1 << 22;

const ORIGIN_STREAMS: [u64; 3] = [40, 41, 42];
const DIRECTION_Y_STREAM: u64 = 43;
const AZIMUTH_STREAM: u64 = 44;

/// A scene and incoherent rays: their origins fill the bounds of a mesh, and their directions the
/// sphere.
pub(crate) struct Rays {
    pub(crate) scene: Scene,
    pub(crate) rays: Vec<Ray>,
}

impl Rays {
    /// Aims rays at one mesh. Fails if the mesh is empty or its grid cannot be built.
    pub(crate) fn at_mesh(
        mesh: TriangleMesh,
        salt: Salt,
        settings: &GridSettings,
    ) -> Result<Self, Cause> {
        let bounds = mesh.bounds();
        let instance = instance_at_origin(mesh, settings)?;
        Self::new(vec![instance], bounds, salt)
    }

    /// Aims rays at hills with `count` boulders on them. Fails if a grid cannot be built.
    pub(crate) fn at_boulders(
        count: u32,
        salt: Salt,
        settings: &GridSettings,
    ) -> Result<Self, Cause> {
        let instances = boulder_field(count, salt, settings)?;
        let bounds = hills(BOULDER_GROUND_SIDE)?.bounds();
        Self::new(instances, bounds, salt)
    }

    fn new(instances: Vec<Instance>, bounds: Option<Bounds>, salt: Salt) -> Result<Self, Cause> {
        let bounds = bounds.ok_or("the mesh is empty")?;
        let scene = Scene::new(instances)?;
        let rays = (0..RAY_COUNT)
            .into_par_iter()
            .map(|index| random_ray(index, bounds, salt))
            .collect();
        Ok(Self { scene, rays })
    }

    /// The answer of the first `ray_count` rays at a grid, which the CPU casts.
    pub(crate) fn answer_through(
        grid: RayGrid,
        ray_count: u32,
        salt: Salt,
    ) -> Result<Value, Cause> {
        let bounds = grid.mesh().bounds().ok_or("the mesh is empty")?;
        let instance = Instance::new(Arc::new(grid), Affine3A::IDENTITY);
        let rays = (0..ray_count).map(|index| random_ray(index, bounds, salt));
        let workload = Self {
            scene: Scene::new(vec![instance])?,
            rays: rays.collect(),
        };
        Ok(workload.answer(&workload.on_cpu()?))
    }

    /// Replaces the rays by as many of a square picture, row by row. The camera looks at the middle
    /// of the box of the rays' origins from above one corner, and sees 60 degrees each way.
    pub(crate) fn aim_as_camera(&mut self) {
        let origins = self.rays.iter().map(|ray| ray.origin.as_dvec3());
        let bounds = Bounds::around(origins).unwrap_or_default();
        let size = bounds.size();
        let eye = bounds.center() + DVec3::new(size.x / 2.0, size.length() / 3.0, size.z / 2.0);
        let forward = (bounds.center() - eye).normalize_or(DVec3::NEG_Y);
        let right = forward.cross(DVec3::Y).normalize_or(DVec3::X);
        let down = forward.cross(right);

        let side = (self.rays.len() as f64).sqrt().ceil() as usize;
        let half_width = 30_f64.to_radians().tan();
        let slope = |pixel: usize| half_width * ((2 * pixel + 1) as f64 / side as f64 - 1.0);
        for (index, ray) in self.rays.iter_mut().enumerate() {
            let direction = forward + right * slope(index % side) + down * slope(index / side);
            *ray = Ray::new(eye.as_vec3(), direction.normalize().as_vec3());
        }
    }

    /// Times the casts on `device`, or else on the CPU.
    ///
    /// On the CPU as on a GPU, the outcomes go to memory that is already there.
    /// [`Workload::measure`] would also time the CPU's allocation of it.
    pub(crate) fn measure_casts(
        &self,
        device: Option<&impl Device>,
        runs: u32,
    ) -> Result<Measurement, Cause> {
        if device.is_some() {
            return self.measure(device, runs);
        }

        let Self { scene, rays } = self;
        let mut timer = Timer::new(runs);
        let mut outcomes = Vec::new();
        timer.on_cpu(|| {
            scene.cast_batch_into(rays, HitQuery::Nearest, ALL_LAYERS, &mut outcomes);
            Ok(())
        })?;
        Ok(timer.measurement(self.grid_bytes(), self.answer(&outcomes)))
    }

    /// The size of the scene's grids without their triangles. A shared grid counts once.
    fn grid_bytes(&self) -> u64 {
        let instances = self.scene.instances();
        let mut grids: Vec<_> = instances.iter().map(|instance| &instance.grid).collect();
        grids.sort_by_key(|grid| Arc::as_ptr(grid));
        grids.dedup_by_key(|grid| Arc::as_ptr(grid));

        grids.iter().map(|grid| grid.bytes() as u64).sum()
    }
}

impl Workload for Rays {
    type Output = Vec<Outcome>;

    fn on_cpu(&self) -> Result<Vec<Outcome>, Cause> {
        let Self { scene, rays } = self;
        Ok(scene.cast_batch(rays, HitQuery::Nearest, ALL_LAYERS))
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Vec<Outcome>, Cause> {
        let mut job = GpuCaster::new(device)?;
        let mut scene = GpuScene::new(device)?;
        scene.update(&self.scene)?;

        let ray_count = self.rays.len();
        let ray_buffer = Buffer::from_slice(device, "bench.rays", &self.rays)?;
        let outcome_buffer =
            Buffer::<D, Outcome>::with_capacity(device, "bench.outcomes", ray_count)?;
        let batch = Batch::new(&*ray_buffer, &*outcome_buffer, ray_count);

        timer.on_gpu(device, |recorder| Ok(job.record(recorder, &scene, &batch)?))?;

        let outcomes = outcome_buffer.read(ray_count)?;
        // A ray that the GPU refused or left unfinished must not pass for a miss.
        for outcome in &outcomes {
            outcome.hit()?;
        }
        Ok(outcomes)
    }

    fn answer(&self, outcomes: &Vec<Outcome>) -> Value {
        hits_answer(outcomes.iter().filter_map(hit_distance))
    }

    fn reported_bytes(&self, _peak_bytes: u64) -> u64 {
        self.grid_bytes()
    }
}

/// The answer of a casting workload, from the distance of each ray that hit.
pub(crate) fn hits_answer(distances: impl Iterator<Item = f32>) -> Value {
    let mut hit_count = 0;
    let mut distance_sum = 0.0;
    for distance in distances {
        hit_count += 1;
        distance_sum += f64::from(distance);
    }
    json!({"hits": hit_count, "distance_sum": distance_sum})
}

pub(crate) fn hit_distance(outcome: &Outcome) -> Option<f32> {
    match outcome.hit() {
        Ok(Some(hit)) => Some(hit.distance),
        Ok(None) | Err(_) => None,
    }
}

pub(crate) fn random_ray(index: u32, bounds: Bounds, salt: Salt) -> Ray {
    let origin = bounds.min + bounds.size() * salt.point_in_unit_cube(ORIGIN_STREAMS, index);

    // A uniform height and a uniform azimuth give a uniform point on the sphere.
    let y = 2.0 * salt.stream(DIRECTION_Y_STREAM).unit(index) - 1.0;
    let azimuth = TAU * salt.stream(AZIMUTH_STREAM).unit(index);
    let radius = (1.0 - y * y).sqrt();
    let direction = DVec3::new(radius * azimuth.cos(), y, radius * azimuth.sin());

    Ray::new(origin.as_vec3(), direction.as_vec3())
}
