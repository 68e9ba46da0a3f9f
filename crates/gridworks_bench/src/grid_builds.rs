//! The workloads `buildgrid-N`, `buildgrid:FILE` and `meshgrid-N`: every stage of an irregular grid.
//!
//! For [`measure`], the triangles are on the device already, and the grid stays there. The time is
//! by the clock, so it includes the round trip after each step. [`measure_from_mesh`] times what a
//! game waits for.

use crate::rays::Rays;
use crate::salt::Salt;
use crate::timer::{Measurement, Timer, timing_since};
use crate::{checksum, heap};
use glam::Vec3;
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, BufferSlice, Choice, Device, Place, Timing};
use gridworks_raygrid::{GpuGridBuilder, GridBuilder, GridSettings, RayGrid, RayGridError};
use serde_json::{Value, json};
use std::time::Instant;

/// The answer is that of this many rays, cast through the grid.
const RAY_COUNT: u32 = 1 << 20;

/// How a grid is to be built and timed.
pub(crate) struct GridBuild<'a> {
    pub(crate) settings: &'a GridSettings,
    pub(crate) salt: Salt,
    pub(crate) runs: u32,
    /// Whether the device times each kernel, for which each step must be waited for once more.
    pub(crate) is_profiled: bool,
}

/// Times the build of the grid of `mesh` on `device`, or else on the CPU.
pub(crate) fn measure(
    mesh: TriangleMesh,
    build: &GridBuild,
    device: Option<&impl Device>,
) -> Result<Measurement, Cause> {
    let mut timer = Timer::new(build.runs);
    let grid;
    let peak_bytes;
    if let Some(device) = device {
        let device = device.for_job();
        grid = build_on_gpu(mesh, build, &device, &mut timer)?;
        peak_bytes = device.memory().peak_bytes();
    } else {
        heap::reset_peak();
        grid = timer.on_cpu(|| Ok(RayGrid::build(mesh.clone(), build.settings)?))?;
        peak_bytes = heap::take_peak_bytes();
    }
    Ok(timer.measurement(peak_bytes, answer(grid, build.salt)?))
}

/// Times the way from a mesh in main memory to a checked grid there. That includes the allocation
/// of the device's buffers, which are freed after each build.
pub(crate) fn measure_from_mesh(
    mesh: TriangleMesh,
    build: &GridBuild,
    choice: Choice,
) -> Result<Measurement, Cause> {
    let builder = GridBuilder::default();
    builder.choose(choice, Place::Gpu);
    builder.open()?;

    let mut timer = Timer::new(build.runs);
    let grid = timer.on_cpu(|| Ok(builder.build(mesh.clone(), build.settings)?))?;
    if let Some(cause) = builder.take_fallback().cause {
        return Err(cause.into());
    }
    Ok(timer.measurement(grid.bytes() as u64, answer(grid, build.salt)?))
}

fn build_on_gpu<D: Device>(
    mesh: TriangleMesh,
    build: &GridBuild,
    device: &D,
    timer: &mut Timer,
) -> Result<RayGrid, Cause> {
    let corners: Vec<[Vec3; 3]> = mesh.triangles().collect();
    let buffer = Buffer::from_slice(device, "bench.triangles", &corners)?;
    let triangles = BufferSlice::new(&*buffer, corners.len() as u32);

    let mut builder = GpuGridBuilder::new(device)?;
    timer.repeat_on_gpu(|| time_steps(&mut builder, triangles, build))?;

    let words = device.read_all(&builder.wanted_ranges())?;
    let parts = builder.take_grid(words)?;
    Ok(RayGrid::from_subgrids(mesh, vec![parts])?)
}

/// Takes all steps of a build, and waits for the last.
fn time_steps<D: Device>(
    builder: &mut GpuGridBuilder<D>,
    triangles: BufferSlice<D>,
    build: &GridBuild,
) -> Result<Timing, Cause> {
    let device = builder.device().clone();
    let start = Instant::now();
    let mut launches = Vec::new();
    let mut last_words: Option<Vec<Vec<u32>>> = None;
    loop {
        let record = |recorder: &mut D::Recorder<'_>| -> Result<(), RayGridError> {
            match &last_words {
                Some(words) => builder.record_step(recorder, words),
                None => builder.record_start(recorder, triangles, build.settings),
            }
        };
        if build.is_profiled {
            launches.extend(device.run(record)?.launches);
        } else {
            device.submit(record)?;
        }

        let mut ranges = builder.wanted_ranges();
        if builder.is_finished() {
            // One word is enough to wait for the grid.
            ranges.truncate(1);
            ranges[0].1 = 0..size_of::<u32>() as u64;
        }
        last_words = Some(device.read_all(&ranges)?);
        if builder.is_finished() {
            return Ok(Timing {
                launches,
                ..timing_since(start)
            });
        }
    }
}

/// What rays hit in the grid, its size, and a checksum of all its arrays.
fn answer(grid: RayGrid, salt: Salt) -> Result<Value, Cause> {
    let mut words: Vec<u32> = Vec::new();
    for parts in grid.subgrids() {
        words.extend(&parts.entries);
        words.extend(bytemuck::cast_slice::<_, u32>(&parts.cells));
        words.extend(&parts.references);
    }
    let grid_bytes = grid.bytes();

    let mut answer = Rays::answer_through(grid, RAY_COUNT, salt)?;
    answer["grid_bytes"] = json!(grid_bytes);
    answer["checksum"] = json!(checksum::checksum(&words));
    Ok(answer)
}
