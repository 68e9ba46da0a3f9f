//! The workloads `voxelize-N` and `solidify-N`: turn a boulder of a million triangles into the
//! bricks of a grid of N x N x N voxels, as a surface or filled.
//!
//! Start at [`measure`].

use crate::checksum::checksum;
use crate::measure::Workload;
use crate::meshes::boulder;
use crate::salt::Salt;
use crate::timer::{Measurement, Timer};
use glam::{Quat, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_gpu::Device;
use gridworks_volume::{Brick, GpuVoxelizer, MeshGrid, Voxelization};
use serde_json::{Value, json};

pub(crate) const MIN_GRID_SIDE: u32 = 2;

/// A boulder with this many rings has a million triangles.
const RING_COUNT: u32 = 500;
const TURN_STREAMS: [u64; 3] = [80, 81, 82];

struct Boulder<'a>(MeshGrid<'a>);

/// The bricks of a grid, and the words of their masks.
struct Voxels {
    bricks: Vec<Brick>,
    words: Vec<u32>,
}

/// Measures the voxelizing of a boulder that just fills a grid of `side` voxels each way.
pub(crate) fn measure(
    side: u32,
    is_filled: bool,
    salt: Salt,
    device: Option<&impl Device>,
    runs: u32,
) -> Result<Measurement, Cause> {
    let mesh = boulder_in_grid(side, salt)?;
    let options = Voxelization {
        is_filled,
        ..Default::default()
    };
    Boulder(MeshGrid::new(&mesh, options)?).measure(device, runs)
}

/// A boulder that is turned at random, and stretched to a quarter of a voxel from the grid's sides.
fn boulder_in_grid(side: u32, salt: Salt) -> Result<TriangleMesh, Cause> {
    let mesh = boulder(RING_COUNT)?;
    let turn = Quat::from_scaled_axis(salt.point_in_unit_cube(TURN_STREAMS, 0).as_vec3());
    let mut positions: Vec<Vec3> = mesh.positions().iter().map(|&point| turn * point).collect();

    let low = positions.iter().copied().fold(Vec3::MAX, Vec3::min);
    let high = positions.iter().copied().fold(Vec3::MIN, Vec3::max);
    for position in &mut positions {
        *position = (*position - low) / (high - low) * (side as f32 - 0.5) + 0.25;
    }
    Ok(TriangleMesh::new(positions, mesh.indices().to_vec())?)
}

impl Workload for Boulder<'_> {
    type Output = Voxels;

    fn on_cpu(&self) -> Result<Voxels, Cause> {
        let voxels = self.0.voxelize();
        Ok(Voxels {
            bricks: voxels.bricks().to_vec(),
            words: voxels.words().to_vec(),
        })
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Voxels, Cause> {
        let mut job = GpuVoxelizer::new(device)?;
        if job.upload(&self.0)? > 1 {
            return Err("the grid does not fit one buffer of this device".into());
        }

        // A first run, which is not timed, counts the bricks to make room for.
        device.run(|recorder| job.record_slab(recorder, 0))?;
        let needed = job.read_counts()?;
        job.reserve_bricks(needed)?;

        timer.on_gpu(device, |recorder| {
            job.record_slab(recorder, 0)?;
            job.record_bricks(recorder);
            Ok(())
        })?;

        let counts = job.read_counts()?;
        let masks = job.masks().read(counts.mask_count as usize)?;
        Ok(Voxels {
            bricks: job.bricks().read(counts.brick_count as usize)?,
            words: masks.into_flattened(),
        })
    }

    fn answer(&self, voxels: &Voxels) -> Value {
        let is_full = |brick: &&Brick| brick.mask_start == Brick::FULL;
        let mut voxel_count = 512 * voxels.bricks.iter().filter(is_full).count() as u64;
        for word in &voxels.words {
            voxel_count += u64::from(word.count_ones());
        }
        json!({
            "voxels": voxel_count,
            "bricks": voxels.bricks.len(),
            "checksum": checksum(&voxels.bricks) ^ checksum(&voxels.words),
        })
    }
}
