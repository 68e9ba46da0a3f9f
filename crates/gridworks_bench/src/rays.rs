//! The ray grid's workloads: the casting alone.

use crate::Salt;
use crate::measure::{Timer, Workload};
use crate::terrain::{EXTENT, ground};
use glam::{Affine3A, DVec3};
use gridworks_core::TriangleMesh;
use gridworks_formats::{Cause, File};
use gridworks_gpu::{Buffer, Device};
use gridworks_raygrid::{GpuCaster, GridSettings, Hit, Instance, Query, Ray, RayGrid, ResidentGrid};
use rayon::prelude::*;
use serde_json::{Value, json};

const RAY_COUNT: u32 = 1 << 22;

/// Incoherent rays: their origins fill the mesh's bounds, and their directions the sphere.
pub struct Rays {
    grid: RayGrid,
    rays: Vec<Ray>,
}

impl Rays {
    pub fn at_hills(side: u32, salt: Salt) -> Result<Self, Cause> {
        let (row, along) = (side + 1, |step: u32| f64::from(step) * EXTENT / f64::from(side));
        let positions = (0..row * row).map(|index| ground(along(index % row), along(index / row)).as_vec3());
        let corners = (0..side * side).map(|quad| quad / side * row + quad % side);
        let indices = corners.flat_map(|a| [[a, a + row, a + row + 1], [a, a + row + 1, a + 1]]);
        Self::new(TriangleMesh::new(positions.collect(), indices.collect())?, salt)
    }

    pub fn at_file(path: &str, salt: Salt) -> Result<Self, Cause> {
        Self::new(File::open(path)?.mesh_from_disk()?.mesh, salt)
    }

    fn new(mesh: TriangleMesh, salt: Salt) -> Result<Self, Cause> {
        let bounds = mesh.bounds().ok_or("the mesh is empty")?;
        let ray = |index| {
            let unit = |stream| salt.stream(stream).unit(index);
            let (y, turn) = (2.0 * unit(43) - 1.0, std::f64::consts::TAU * unit(44));
            let (origin, ring) =
                (bounds.min + bounds.size() * DVec3::from([40, 41, 42].map(unit)), (1.0 - y * y).sqrt());
            Ray::new(origin.as_vec3(), DVec3::new(ring * turn.cos(), y, ring * turn.sin()).as_vec3())
        };
        Ok(Self {
            rays: (0..RAY_COUNT).into_par_iter().map(ray).collect(),
            grid: RayGrid::build(mesh, &GridSettings::default())?,
        })
    }
}

impl Workload for Rays {
    type Output = Vec<Option<Hit>>;

    fn on_cpu(&self) -> Result<Self::Output, Cause> {
        let mut hits = vec![None; self.rays.len()];
        self.rays
            .par_iter()
            .zip(&mut hits)
            .try_for_each(|(ray, hit)| self.grid.cast(ray, Query::Nearest).map(|found| *hit = found))?;
        Ok(hits)
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Self::Output, Cause> {
        let (mut job, rays) = (GpuCaster::new(device)?, Buffer::from_slice(device, "bench.rays", &self.rays)?);
        let scene =
            [Instance { grid: &ResidentGrid::upload(device, &self.grid)?, local_from_world: Affine3A::IDENTITY }];
        timer.on_gpu(device, |recorder| Ok(job.record(recorder, &scene, &rays, self.rays.len(), Query::Nearest)?))?;
        Ok(job.outcomes().read(self.rays.len())?.iter().map(|outcome| outcome.hit()).collect::<Result<_, _>>()?)
    }

    fn answer(&self, hits: &Self::Output) -> Value {
        let distances = || hits.iter().flatten().map(|hit| f64::from(hit.distance));
        json!({"hits": distances().count(), "distance_sum": distances().sum::<f64>()})
    }

    fn bytes(&self, _: u64) -> u64 {
        self.grid.parts().bytes() as u64
    }
}
