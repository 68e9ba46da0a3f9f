//! The bake's workload: from LAS tiles on disk to a `.vlod` on disk.

use crate::Salt;
use crate::measure::Measured;
use crate::terrain::ground;
use gridworks_bake::cloud::Bake;
use gridworks_formats::Cause;
use gridworks_gpu::Device;
use gridworks_lod::{GpuLod, Octree, Point};
use rayon::prelude::*;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A tile has this many points each way.
const TILE_SIDE: u32 = 1000;
const SPACING: f64 = 0.25;
const MEMORY_BYTES: u64 = 2 << 30;

fn write_tile(folder: &Path, tile: u32, tiles_across: u32, salt: Salt) -> las::Result<PathBuf> {
    let (path, mut header) = (folder.join(format!("tile{tile}.las")), las::Builder::from((1, 2)));
    header.point_format.has_color = true;
    let mut writer = las::Writer::from_path(&path, header.into_header()?)?;
    for index in 0..TILE_SIDE * TILE_SIDE {
        let noise = |stream| salt.stream(stream).unit(tile * TILE_SIDE * TILE_SIDE + index);
        let along = |tile: u32, step: u32, stream| (f64::from(tile * TILE_SIDE + step) + noise(stream)) * SPACING;
        let at = ground(
            along(tile % tiles_across, index % TILE_SIDE, 50),
            along(tile / tiles_across, index / TILE_SIDE, 51),
        );
        let [red, green, blue] = [1.6 * at.y, 70.0 + at.y, 60.0].map(|level| (level + 24.0 * noise(52)) as u16);
        writer.write_point(las::Point {
            x: at.x,
            y: at.z,
            z: at.y,
            color: Some(las::Color { red, green, blue }),
            ..Default::default()
        })?;
    }
    writer.close().map(|()| path)
}

/// Writes a tile for each million points, and times one bake of them within 2 GiB.
/// The tiles are removed; the result stays, as `survey.vlod`, if there is a folder to `keep` it in.
pub fn measure(
    tile_count: u32,
    salt: Salt,
    device: Option<&impl Device>,
    keep: Option<&Path>,
) -> Result<Measured, Cause> {
    let folder = keep.map_or_else(tempfile::tempdir, tempfile::tempdir_in)?;
    let tiles_across = f64::from(tile_count).sqrt().ceil() as u32;
    let tiles: Vec<_> = (0..tile_count)
        .into_par_iter()
        .map(|tile| write_tile(folder.path(), tile, tiles_across, salt))
        .collect::<Result<_, _>>()?;

    let mut gpu = device.map(GpuLod::new).transpose()?;
    let build = &mut |points: Vec<Point>, settings| match &mut gpu {
        Some(gpu) => gpu.build(&points, settings),
        None => Octree::build(points, settings),
    };
    let (options, settings, progress) = (Default::default(), Default::default(), &|_, _, _| {});
    let bake = Bake { tiles: &tiles, options, settings, memory_bytes: MEMORY_BYTES, scratch: None, build, progress };
    let output = keep.unwrap_or(folder.path()).join("survey.vlod");
    crate::heap::take_peak_bytes();
    let start = Instant::now();
    let header = bake.run(&output)?;
    let ms = start.elapsed().as_secs_f64() * 1e3;

    // The root's entry holds a checksum of its children's entries, and so of the whole file.
    let checksum = crate::measure::checksum(&[header.root]);
    let answer = json!({"points": header.root.point_count, "nodes": header.node_count, "file_bytes": output.metadata()?.len(), "checksum": checksum});
    Ok(Measured { ms, wall_ms: ms, bytes: crate::heap::take_peak_bytes() as u64, answer, kernels: Default::default() })
}
