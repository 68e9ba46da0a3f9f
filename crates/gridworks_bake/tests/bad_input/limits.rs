//! Just past a limit comes an error that names it, before the memory is taken.

use crate::heap::{MIB, with_peak_bytes};
use glam::{IVec3, UVec3};
use gridworks_bake::cloud::vlod::Header;
use gridworks_bake::cloud::{Bake, PointFiles};
use gridworks_bake::volume::{Layer, VolumeRecipe};
use gridworks_core::Map;
use gridworks_formats::{File, FileError};
use gridworks_volume::{Brush, Numbering, Texel, VolumeMaps, VoxelShape};
use std::fmt::Display;
use std::fs;
use std::path::Path;

/// Asserts that `attempt` fails with a message that names `limit`, and takes little memory.
#[track_caller]
fn assert_refused<T, E: Display>(limit: &str, attempt: impl FnOnce() -> Result<T, E>) {
    let (message, peak_bytes) = with_peak_bytes(|| attempt().err().expect("a refusal").to_string());
    assert!(message.contains(limit), "{message}");
    assert!(peak_bytes < 4 * MIB, "after {peak_bytes} bytes: {message}");
}

/// Asserts that `recipe` is refused for `limit` when `map` is its map "a".
#[track_caller]
fn assert_world_refused(limit: &str, recipe: &VolumeRecipe, map: Map) {
    assert_refused(limit, || recipe.with_maps([("a", map)]));
}

fn level_map(width: u32, height: u32, sample: f32) -> Map {
    Map::from_fn(width, height, |_, _| sample)
}

fn recipe_of(layer: Layer) -> VolumeRecipe {
    VolumeRecipe {
        layers: vec![layer],
        ..Default::default()
    }
}

/// A recipe that makes `columns_per_texel` each way of the map "a".
fn magnifying(columns_per_texel: f64) -> VolumeRecipe {
    VolumeRecipe {
        texel_size: Some(columns_per_texel),
        voxel_size: Some(1.0),
        ..recipe_of(Layer::new("a"))
    }
}

/// A recipe of a level layer whose ids are the map "a".
fn labelled(numbering: Numbering) -> VolumeRecipe {
    recipe_of(Layer {
        ids: "a".into(),
        numbering,
        ..Layer::new(1.0)
    })
}

#[test]
fn a_world_that_is_too_wide_too_tall_or_too_large_is_refused() {
    assert_refused("65536", || {
        VolumeMaps::from_fn([65_537, 65_536], |_, _| Texel::default())
    });
    assert_world_refused("65536", &magnifying(1000.0), level_map(66, 1, 0.0));
    assert_world_refused("1073741824", &magnifying(32_769.0), level_map(1, 1, 0.0));

    let from_zero = recipe_of(Layer {
        bottom: Some(0.0.into()),
        ..Layer::new("a")
    });
    assert_world_refused("65536 voxels tall", &from_zero, level_map(1, 1, 65_536.0));

    let in_two_gigabytes = VolumeRecipe {
        memory_limit: Some(2 << 30),
        ..magnifying(1000.0)
    };
    let limit = "MB of memory, and the limit is 2048 MB";
    assert_world_refused(limit, &in_two_gigabytes, level_map(32, 32, 0.0));
}

#[test]
fn an_id_or_a_scale_past_its_limit_is_refused() {
    let with_ids = labelled(Numbering::Ids);
    assert_world_refused("65535", &with_ids, level_map(1, 1, 65_535.0));

    let consecutive = labelled(Numbering::Consecutive { ground: 0 });
    let last_label = level_map(1, 1, 32_763.0);
    let world = consecutive.with_maps([("a", last_label)]).unwrap();
    assert_eq!(world.volume.id_at(IVec3::ZERO), Some(65_535));
    assert_world_refused("32763", &consecutive, level_map(1, 1, 32_764.0));

    let mut coarse = recipe_of(Layer::new("a"));
    coarse.classes.entry(1).or_default().scale = 33;
    assert_world_refused("1 to 32", &coarse, level_map(1, 1, 0.0));
}

#[test]
fn an_edit_or_a_region_that_is_too_large_is_refused() {
    let empty_world = VolumeRecipe::default().with_function([65_536; 2], 0, |_| Vec::new());
    let mut volume = empty_world.unwrap().volume;

    let too_many_columns = VoxelShape::Box(IVec3::ZERO, IVec3::new(2048, 0, 2047));
    assert_refused("4194304", || volume.edit(Brush::Clear, too_many_columns));

    let too_many_voxels = UVec3::new(1024, 257, 1024);
    assert_refused("268435456", || volume.region(IVec3::ZERO, too_many_voxels));
}

/// A PNG file that claims a size and has no samples.
fn empty_png(width: u32, height: u32) -> File {
    let mut bytes = Vec::new();
    let encoder = png::Encoder::new(&mut bytes, width, height);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
    drop(writer);
    File::new("a.png", bytes)
}

#[test]
fn a_map_that_is_or_claims_to_be_too_large_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let raw_path = folder.path().join("a.RAW");
    let raw_file = fs::File::create(&raw_path).unwrap();
    raw_file.set_len((1 << 31) + 2).unwrap();
    drop(raw_file);
    assert_refused("1073741824", || File::open(&raw_path));

    assert_refused("1073741824", || empty_png(32_768, 32_769).map());
    assert_refused("cut off", || empty_png(32_768, 32_768).map());

    // Its one tag, the width, claims five million values.
    let tiff = b"II*\0\x08\0\0\0\x01\0\0\x01\x04\0\x40\x4b\x4c\0\0\0\0\0\0\0\0\0";
    assert_refused("not a whole TIFF", || File::new("a.tif", tiff.into()).map());
}

#[test]
fn a_mesh_that_claims_too_many_vertices_is_refused() {
    let gltf = r#"{
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{
            "bufferView": 0, "componentType": 5126, "count": 268435457, "type": "VEC3",
            "min": [0, 0, 0], "max": [0, 0, 0]
        }],
        "bufferViews": [{"buffer": 0, "byteLength": 3}],
        "buffers": [{"byteLength": 3, "uri": "data:;base64,AAAA"}]
    }"#;
    assert_refused("536870912", || File::new("a.gltf", gltf.into()).mesh(&[]));
}

/// Counts the points of a text file of one line, which spaces fill up to `line_bytes`.
fn read_long_line(line_bytes: usize) -> Result<usize, FileError> {
    let point = "1 2 3";
    let padding = " ".repeat(line_bytes - point.len());
    let file = File::new("a.xyz", format!("{point}{padding}\n").into());
    let cloud = file.points(&Default::default())?;
    Ok(cloud.positions.len())
}

#[test]
fn a_line_of_points_that_is_too_long_is_refused() {
    assert_eq!(read_long_line(65_536).unwrap(), 1);
    assert_refused("65536", || read_long_line(65_537));
}

/// Bakes `tile` into a file beside it, with a coordinate system whose text is `crs_bytes` long.
fn bake(tile: &Path, crs_bytes: usize, max_leaf_points: u32) -> Result<Header, FileError> {
    let mut files = PointFiles::new([tile.to_owned()]);
    files.options.crs = Some("a".repeat(crs_bytes));

    let mut bake = Bake::new(&files);
    bake.settings.max_leaf_points = max_leaf_points;
    bake.run(&tile.with_extension("vlod"))
}

#[test]
fn a_bake_with_too_long_a_system_or_too_small_leaves_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let tile = folder.path().join("a.xyz");
    fs::write(&tile, "1.5 2 3").unwrap();

    assert_refused("60000", || bake(&tile, 60_001, 256));
    assert_refused("at least 256", || bake(&tile, 60_000, 255));
    assert_eq!(bake(&tile, 60_000, 256).unwrap().root.point_count, 1);
}
