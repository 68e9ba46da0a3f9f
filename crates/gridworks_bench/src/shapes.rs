//! The workloads of shape queries at `hills-N`: `closest-N`, `capsules-N`, `cuboids-N` and
//! `steps-N`.
//!
//! The build of the hills' tree is not timed. Start at [`ShapeQueries::new`].

use crate::ground::ground;
use crate::measure::{PeerMeasurement, Workload};
use crate::meshes::{hills, instance_at_origin};
use crate::rays::{hits_answer, random_ray};
use crate::salt::Salt;
use crate::timer::Timer;
use glam::Vec3;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Device};
use gridworks_raygrid::{
    GpuScene, GpuShapeCaster, GridSettings, Ray, Scene, Shape, ShapeBatch, ShapeOutcome, ShapeQuery,
};
use parry3d::math::Pose;
use parry3d::query::{PointQuery, ShapeCastOptions, cast_shapes};
use parry3d::shape::{Capsule, Cuboid, TriMesh};
use rayon::prelude::*;
use serde_json::Value;

const POINT_COUNT: u32 = 1 << 20;
const CAST_COUNT: u32 = 1 << 18;

const RADIUS: f32 = 0.4;
const HALF_LENGTH: f32 = 0.5;
const HALF_SIZE: Vec3 = Vec3::new(RADIUS, RADIUS + HALF_LENGTH, RADIUS);

/// A step starts with the capsule's centre this high above the ground.
const STEP_HEIGHT: f32 = 1.4;
const STEP_LENGTH: f32 = 1.0;

/// What is asked about each of the workload's incoherent rays.
#[derive(Clone, Copy)]
pub(crate) enum QueryKind {
    /// The closest point to its origin.
    Closest,
    /// Where a capsule that moves along it stops.
    Capsules,
    /// Where a box does.
    Cuboids,
    /// Where a capsule stops that starts near the ground, and takes one step along it.
    Steps,
}

impl QueryKind {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "closest" => Some(Self::Closest),
            "capsules" => Some(Self::Capsules),
            "cuboids" => Some(Self::Cuboids),
            "steps" => Some(Self::Steps),
            _ => None,
        }
    }

    fn query(self, ray: Ray) -> ShapeQuery {
        let capsule = Shape::capsule(RADIUS, HALF_LENGTH);
        match self {
            Self::Closest => ShapeQuery::closest_point(ray.origin),
            Self::Capsules => ShapeQuery::cast(capsule, ray.origin, ray.direction),
            Self::Cuboids => ShapeQuery::cast(Shape::cuboid(HALF_SIZE), ray.origin, ray.direction),
            Self::Steps => {
                let foot = ground(ray.origin.x.into(), ray.origin.z.into()).as_vec3();
                let centre = foot + STEP_HEIGHT * Vec3::Y;
                ShapeQuery::cast(capsule, centre, ray.direction).within(STEP_LENGTH)
            }
        }
    }
}

/// Hills, and queries of one kind among them.
pub(crate) struct ShapeQueries {
    kind: QueryKind,
    scene: Scene,
    queries: Vec<ShapeQuery>,
}

impl ShapeQueries {
    /// Fails if the hills' grid cannot be built.
    pub(crate) fn new(kind: QueryKind, side: u32, salt: Salt) -> Result<Self, Cause> {
        let mesh = hills(side)?;
        let bounds = mesh.bounds().ok_or("the mesh is empty")?;
        let scene = Scene::new(vec![instance_at_origin(mesh, &GridSettings::default())?])?;
        scene.shapes().build_trees();

        let count = match kind {
            QueryKind::Closest => POINT_COUNT,
            _ => CAST_COUNT,
        };
        let queries = (0..count)
            .into_par_iter()
            .map(|index| kind.query(random_ray(index, bounds, salt)))
            .collect();
        Ok(Self {
            kind,
            scene,
            queries,
        })
    }

    /// Times parry3d on the same queries and threads. Its memory is not measured, and is given as
    /// 0.
    pub(crate) fn measure_peers(&self, runs: u32) -> Result<Vec<PeerMeasurement>, Cause> {
        let mesh = self.scene.instances()[0].grid.mesh();
        let mesh = TriMesh::new(mesh.positions().to_vec(), mesh.indices().to_vec())?;

        let mut timer = Timer::new(runs);
        let distances: Vec<Option<f32>> = timer.on_cpu(|| {
            let queries = self.queries.par_iter();
            Ok(queries.map(|query| self.ask_parry(&mesh, query)).collect())
        })?;
        let answer = hits_answer(distances.into_iter().flatten());
        let measurement = timer.measurement(0, answer);
        Ok(vec![PeerMeasurement::new("parry3d", measurement)])
    }

    /// The distance of a query's hit.
    fn ask_parry(&self, mesh: &TriMesh, query: &ShapeQuery) -> Option<f32> {
        const IS_SOLID: bool = false;

        let shape: &dyn parry3d::shape::Shape = match self.kind {
            QueryKind::Closest => {
                return Some(mesh.distance_to_local_point(query.position, IS_SOLID));
            }
            QueryKind::Capsules | QueryKind::Steps => &Capsule::new_y(HALF_LENGTH, RADIUS),
            QueryKind::Cuboids => &Cuboid::new(HALF_SIZE),
        };
        // Like ours, its cast may then leave a triangle that it starts in.
        let options = ShapeCastOptions {
            max_time_of_impact: query.max_distance.min(f32::MAX),
            stop_at_penetration: false,
            ..Default::default()
        };
        let pose = Pose::from_translation(query.position);
        let velocity = query.direction;
        let hit = cast_shapes(
            &Pose::IDENTITY,
            Vec3::ZERO,
            mesh,
            &pose,
            velocity,
            shape,
            options,
        );
        Some(hit.ok()??.time_of_impact)
    }
}

impl Workload for ShapeQueries {
    type Output = Vec<ShapeOutcome>;

    fn on_cpu(&self) -> Result<Vec<ShapeOutcome>, Cause> {
        Ok(self.scene.shapes().find_batch(&self.queries))
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Self::Output, Cause> {
        let mut job = GpuShapeCaster::new(device)?;
        let mut scene = GpuScene::new(device)?;
        scene.update(&self.scene)?;

        let count = self.queries.len();
        let queries = Buffer::from_slice(device, "bench.queries", &self.queries)?;
        let outcomes = Buffer::<D, ShapeOutcome>::with_capacity(device, "bench.outcomes", count)?;
        let batch = ShapeBatch::new(&*queries, &*outcomes, count);
        let shapes = self.scene.shapes();
        timer.on_gpu(device, |recorder| {
            Ok(job.record(recorder, &scene, shapes, &batch)?)
        })?;

        // A query that the GPU refused or left unfinished must not pass for a miss.
        job.summary().read(1)?[0].check()?;
        Ok(outcomes.read(count)?)
    }

    fn answer(&self, outcomes: &Vec<ShapeOutcome>) -> Value {
        let hits = outcomes.iter().filter_map(|outcome| outcome.hit().ok()?);
        hits_answer(hits.map(|hit| hit.distance))
    }
}
