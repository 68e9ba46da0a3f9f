//! Worlds from models and from maps that lie anywhere, the memory that they take, and their
//! saved edits.

use crate::fuzzing::{fuzz, fuzz_one_in};
use crate::heap::{MIB, with_peak_bytes};
use crate::mutations::fix_checksum;
use glam::{DAffine2, DVec2, DVec3, IVec2, IVec3, Vec3};
use gridworks_bake::volume::{Layer, VolumeInput, VolumeRecipe, edits};
use gridworks_core::{Map, MapPlacement};
use gridworks_formats::{Cause, File, FileError};
use gridworks_volume::{Brush, ChunkKey, Stamp, VoxelShape};

const SCENE: &[u8] = include_bytes!("../stored/scene.vox");

/// A slope of 8 x 8 texels of 1 m from `corner`.
fn tile_at(corner: DVec2) -> Map {
    let mut map = Map::from_fn(8, 8, |x, y| (x + y) as f32);
    map.placement = Some(MapPlacement::north_up(corner, DVec2::ONE, None));
    map
}

/// A layer of the map "a", with its gaps filled.
fn filled_ground() -> Layer {
    Layer {
        fill_gaps: true,
        ..Layer::new("a")
    }
}

#[test]
fn the_gap_between_far_tiles_takes_next_to_no_memory() {
    let recipe = VolumeRecipe {
        layers: vec![filled_ground()],
        ..Default::default()
    };
    let tiles = [
        ("a", tile_at(DVec2::ZERO)),
        ("a", tile_at(DVec2::new(12_000.0, -12_000.0))),
    ];

    let (world, peak_bytes) = with_peak_bytes(|| recipe.with_maps(tiles).unwrap());
    assert!(peak_bytes < 8 * MIB, "{peak_bytes}");
    assert_eq!(world.volume.top(IVec2::splat(1)), Some(1));
    assert_eq!(world.volume.top(IVec2::splat(6000)), None);
    assert_eq!(world.volume.top(IVec2::splat(12_002)), Some(3));
}

/// Resamples one tile to 128 columns a texel, within `memory_limit`.
fn resample_finely(memory_limit: usize) -> Result<VolumeInput, Cause> {
    let recipe = VolumeRecipe {
        layers: vec![Layer::new("a")],
        voxel_size: Some(1.0 / 128.0),
        memory_limit: Some(memory_limit as u64),
        ..Default::default()
    };
    recipe.with_maps([("a", tile_at(DVec2::ZERO))])
}

#[test]
fn resampling_takes_no_more_memory_than_it_asks_for() {
    let (world, peak_bytes) = with_peak_bytes(|| resample_finely(5 * MIB).unwrap());
    assert_eq!(world.volume.size(), [1024, 1024]);
    assert!(peak_bytes < 4 * MIB, "{peak_bytes}");
    assert!(resample_finely(peak_bytes).is_err());
}

/// A tile in `crs`, whose `transform` from texels is given column by column.
fn tile_in(crs: &str, transform: &[f64; 6]) -> Map {
    let mut map = tile_at(DVec2::ZERO);
    map.placement = Some(MapPlacement {
        crs_from_texel: DAffine2::from_cols_array(transform),
        crs: Some(crs.into()),
    });
    map
}

/// Makes a world of two tiles in degrees and a layer in UTM, whose three transforms are `bytes`.
fn world_from_transforms(bytes: Vec<u8>) -> Result<(), Cause> {
    let Ok(transforms) = bytemuck::try_pod_read_unaligned::<[[f64; 6]; 3]>(&bytes) else {
        return Err("another length".into());
    };
    let maps = [
        ("a", tile_in("EPSG:4326", &transforms[0])),
        ("a", tile_in("EPSG:4326", &transforms[1])),
        ("b", tile_in("EPSG:32632", &transforms[2])),
    ];
    let on_the_ground = Layer {
        relative: true,
        ..Layer::new("b")
    };
    let recipe = VolumeRecipe {
        layers: vec![filled_ground(), on_the_ground],
        memory_limit: Some(MIB as u64),
        ..Default::default()
    };

    let world = recipe.with_maps(maps)?;
    assert!(world.corner.is_none_or(DVec2::is_finite));
    assert!(world.voxel_size.is_normal());
    Ok(())
}

#[test]
fn maps_with_any_coordinates_make_a_world_or_an_error() {
    let in_degrees = [0.001, 0.0, 0.0, -0.001, 9.0, 48.0];
    let beside_it = [0.001, 0.0, 0.0, -0.001, 9.008, 48.0];
    let in_utm = [50.0, 5.0, 5.0, -50.0, 500_100.0, 5_316_200.0];
    let transforms: [[f64; 6]; 3] = [in_degrees, beside_it, in_utm];

    let valid = bytemuck::bytes_of(&transforms);
    fuzz_one_in(16, valid, 32 * MIB, world_from_transforms);
}

/// A world of 70 x 3 columns, which reaches into a second chunk.
fn narrow_world() -> VolumeInput {
    let mut map = Map::from_fn(70, 3, |x, _| (x % 5) as f32);
    map.placement = Some(MapPlacement::north_up(
        DVec2::new(700_000.0, 5_400_000.0),
        DVec2::ONE,
        Some("EPSG:25832".into()),
    ));
    let recipe = VolumeRecipe {
        layers: vec![Layer::new("a")],
        ..Default::default()
    };
    recipe.with_maps([("a", map)]).unwrap()
}

/// Loads edits into `world`, and checks that it can then be saved, meshed, hit and edited.
fn load_and_use_edits(mut bytes: Vec<u8>, world: &VolumeInput) -> Result<(), FileError> {
    let column = IVec2::new(64, 1);
    fix_checksum(&mut bytes);
    let mut volume = world.volume.clone();
    edits::load(&mut volume, world, &File::new("a.edits", bytes))?;

    let saved = File::new("b.edits", edits::to_bytes(&volume, world));
    let mut reloaded = world.volume.clone();
    let loaded = edits::load(&mut reloaded, world, &saved).unwrap();
    assert!(!loaded.maps_differ);
    assert!(reloaded.column(column) == volume.column(column));

    volume.mesh(ChunkKey::root(volume.size()), &|_| false);

    let above_column = DVec3::new(64.5, 4e4, 1.5);
    let hit = volume.cast_ray(above_column, DVec3::NEG_Y, 1e5, |_| true);
    let highest = volume.column(column).pop();
    assert_eq!(hit.map(|hit| hit.voxel.y + 1), highest.map(|run| run.end));

    let eastern_end = VoxelShape::Box(IVec3::new(60, i32::MIN, 0), IVec3::MAX);
    volume.edit(Brush::Clear, eastern_end).unwrap();
    assert_eq!(volume.top(column), None);
    Ok(())
}

#[test]
fn saved_edits_of_each_version_are_refused_or_make_a_usable_world() {
    let world = narrow_world();
    let pit = VoxelShape::Sphere(Vec3::new(64.0, 3.0, 1.0), 2.0);
    let tower = VoxelShape::Box(IVec3::new(60, 1, 0), IVec3::new(61, 9, 1));
    let mut edited = world.volume.clone();
    edited.edit(Brush::Clear, pit).unwrap();
    edited.edit(Brush::Building(10), tower).unwrap();
    let model = VolumeRecipe::default().with_vox(&File::new("a.vox", SCENE.into()));
    let stamp = Stamp::at(IVec3::new(20, 5, 1));
    edited.stamp(&model.unwrap().volume, &stamp).unwrap();

    let current_version = edits::to_bytes(&edited, &world);
    let version_1 = include_bytes!("../stored/version1.edits");
    let version_2 = include_bytes!("../stored/version2.edits");
    for valid in [&current_version[..], version_1, version_2] {
        let world = world.clone();
        fuzz(valid, 4 * MIB, move |bytes| {
            load_and_use_edits(bytes, &world)
        });
    }
}

#[test]
fn a_vox_file_is_refused_or_makes_a_world_that_can_be_drawn() {
    fuzz(SCENE, 4 * MIB, |bytes| {
        let file = File::new("a.vox", bytes);
        let volume = VolumeRecipe::default().with_vox(&file)?.volume;
        for (voxel, _) in file.voxels()?.voxels() {
            assert!(volume.id_at(voxel).is_some());
        }
        volume.mesh(ChunkKey::root(volume.size()), &|_| false);
        Ok::<(), FileError>(())
    });
}
