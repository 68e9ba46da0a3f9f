//! The ray grid's workloads that come before any cast: `bakegrid-N`, `loadgrid-N` and `place-N`.
//!
//! All three are timed by the clock, also where a device does part of the work.

use crate::checksum::checksum;
use crate::meshes::boulder_field;
use crate::salt::Salt;
use crate::timer::{Measurement, Timer};
use gridworks_bake::{raygrid, write_whole};
use gridworks_core::{MeshPlacement, TriangleMesh};
use gridworks_formats::{Cause, File};
use gridworks_gpu::Device;
use gridworks_raygrid::{GpuGridBuilder, GpuScene, GridSettings, RayGrid, Scene};
use serde_json::json;
use std::io::Write;
use std::path::Path;

const FILE_NAME: &str = "bench.raygrid";

/// Times the way from a mesh in memory to a `.raygrid` on the disk. A device builds the grid.
pub(crate) fn measure_baking(
    mesh: TriangleMesh,
    settings: &GridSettings,
    device: Option<&impl Device>,
    runs: u32,
) -> Result<Measurement, Cause> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(FILE_NAME);
    let mut builder = device.map(GpuGridBuilder::new).transpose()?;

    let mut timer = Timer::new(runs);
    let grid = timer.on_cpu(|| bake(mesh.clone(), settings, builder.as_mut(), &path))?;
    file_measurement(&timer, &grid, &path)
}

/// Bakes a mesh once, and times the reading and checking of its `.raygrid`.
pub(crate) fn measure_loading(
    mesh: TriangleMesh,
    settings: &GridSettings,
    device: Option<&impl Device>,
    runs: u32,
) -> Result<Measurement, Cause> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(FILE_NAME);
    let mut builder = device.map(GpuGridBuilder::new).transpose()?;
    bake(mesh, settings, builder.as_mut(), &path)?;

    let mut timer = Timer::new(runs);
    let grid = timer.on_cpu(|| load(&path))?;
    file_measurement(&timer, &grid, &path)
}

/// Times a frame in which every instance has moved: a new scene, and its upload to any `device`.
pub(crate) fn measure_placing(
    boulder_count: u32,
    salt: Salt,
    device: Option<&impl Device>,
    runs: u32,
) -> Result<Measurement, Cause> {
    let instances = boulder_field(boulder_count, salt, &GridSettings::default())?;
    let device = device.map(Device::for_job);
    let mut gpu_scene = device.as_ref().map(GpuScene::new).transpose()?;

    let mut timer = Timer::new(runs);
    let scene = timer.on_cpu(|| {
        let scene = Scene::new(instances.clone())?;
        if let Some(gpu_scene) = &mut gpu_scene {
            gpu_scene.update(&scene)?;
        }
        Ok(scene)
    })?;

    let gpu_bytes = match &device {
        Some(device) => device.memory().held_bytes(),
        None => 0,
    };
    let answer = json!({
        "instances": scene.instances().len(),
        "skipped": scene.skipped().len(),
    });
    Ok(timer.measurement(gpu_bytes, answer))
}

/// Builds the grid of `mesh` and writes it to `path`.
fn bake<D: Device>(
    mesh: TriangleMesh,
    settings: &GridSettings,
    builder: Option<&mut GpuGridBuilder<D>>,
    path: &Path,
) -> Result<RayGrid, Cause> {
    let grid = match builder {
        Some(builder) => builder.build(mesh, settings)?,
        None => RayGrid::build(mesh, settings)?,
    };

    write_whole(path, |file| {
        let bytes = raygrid::to_bytes(&grid, &MeshPlacement::default());
        Ok(file.write_all(&bytes)?)
    })?;
    Ok(grid)
}

fn load(path: &Path) -> Result<RayGrid, Cause> {
    let baked = raygrid::read(&File::open(path)?)?;
    Ok(baked.grid)
}

/// The figures of a baked or a loaded `grid`. Their `bytes` are the size of the file at `path`.
fn file_measurement(timer: &Timer, grid: &RayGrid, path: &Path) -> Result<Measurement, Cause> {
    let file_bytes = path.metadata()?.len();
    let mut cells = Vec::new();
    for parts in grid.subgrids() {
        cells.extend_from_slice(&parts.cells);
    }
    let answer = json!({
        "triangles": grid.mesh().indices().len(),
        "cells": cells.len(),
        "checksum": checksum(&cells),
    });
    Ok(timer.measurement(file_bytes, answer))
}
