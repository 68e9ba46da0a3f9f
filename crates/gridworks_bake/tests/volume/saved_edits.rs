//! Files of saved edits: every version opens, damage is refused, and a save loses no file.

use crate::site::{
    GROUND, MEADOW, MEADOW_HEIGHT, WALL, dig_and_build, from_corner, have_same_edits, voxel_at,
};
use crate::worlds::{run, runs_at, stored, stored_world};
use glam::{IVec3, Vec3};
use gridworks_bake::volume::{VolumeRecipe, edits};
use gridworks_formats::File;
use gridworks_volume::{Brush, Texel, VolumeMaps, VoxelShape};
use std::fs;

#[test]
fn edits_of_version_1_open_whole_on_their_maps_and_on_patched_ones() {
    for (house, maps_differ) in [(10, false), (15, true)] {
        let world = stored_world(house);
        let pit = VoxelShape::Sphere(Vec3::new(2.5, 45.0, 0.5), 1.6);
        let tower = VoxelShape::Box(IVec3::new(0, -3, 0), IVec3::new(0, 2, 1));
        let mut expected = world.volume.clone();
        expected.edit(Brush::Clear, pit).unwrap();
        expected.edit(Brush::Building(20), tower).unwrap();

        let mut volume = world.volume.clone();
        let loaded = edits::load(&mut volume, &world, &stored("version1.edits")).unwrap();
        assert_eq!(loaded.maps_differ, maps_differ);
        assert!(!loaded.was_moved);
        assert!(have_same_edits(&volume, &expected));

        let with_tower = [run(-8, -4, 1), run(-3, -3, 4), run(-2, 3, 20)];
        assert_eq!(runs_at(&volume, 0, 0), with_tower);
        assert_eq!(runs_at(&volume, 2, 0), [run(-8, 43, 1)]);
    }
}

#[test]
fn edits_of_version_1_keep_their_heights_in_a_world_with_a_base_height() {
    let cliff = MEADOW.with_height(|x, _| if x < 8 { 300.0 } else { 33_000.0 });
    let world = cliff.world();
    assert_ne!(world.base_height, 0.0);

    let mut volume = world.volume.clone();
    edits::load(&mut volume, &world, &stored("version1.edits")).unwrap();
    for (height, id) in [(-3.5, None), (-2.5, Some(20)), (2.5, Some(20)), (3.5, None)] {
        let voxel = voxel_at(&world, from_corner(0.5, 0.5, height));
        assert_eq!(volume.id_at(voxel), id, "at {height}");
    }
}

/// Texels from code have always counted in voxels, so they and their edits keep their numbers.
#[test]
fn edits_of_version_1_stay_on_the_texels_of_a_world_from_code() {
    let maps = VolumeMaps::from_fn([8, 2], |_, _| Texel::new(GROUND, -8, 46)).unwrap();
    let world = VolumeRecipe::default().with_texels([maps]).unwrap();

    let mut volume = world.volume.clone();
    edits::load(&mut volume, &world, &stored("version1.edits")).unwrap();
    assert_eq!(volume.top([2, 0].into()), Some(43));
    assert_eq!(volume.id_at(IVec3::Y * 3), Some(20));
    assert_eq!(volume.id_at(IVec3::Y * 4), Some(GROUND));
}

/// The file has voxels of 0.5 m from 1 m east and south of the corner, and a base height of
/// 1792 m. Its pit is at column 2 and row 3 from height 9 to 10, and its wall at column 5 and
/// row 1 from 11 to 13.
#[test]
fn edits_of_version_2_open_whole() {
    let plateau = MEADOW.with_height(|_, _| 1797.0);
    let world = plateau.with_voxel_size(0.5).world();

    let mut volume = world.volume.clone();
    let loaded = edits::load(&mut volume, &world, &stored("version2.edits")).unwrap();
    assert!(loaded.maps_differ);
    assert!(loaded.was_moved);

    let with_wall = [run(0, 3594, GROUND), run(3595, 3597, WALL)];
    assert_eq!(runs_at(&volume, 4, 5), [run(0, 3592, GROUND)]);
    assert_eq!(runs_at(&volume, 7, 3), with_wall);
    assert_eq!(volume.patches().count(), 2);
}

#[test]
fn a_save_replaces_an_empty_file_and_valid_edits_of_any_maps() {
    let world = MEADOW.world();
    let edited = dig_and_build(&world, MEADOW_HEIGHT);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.edits");

    let version_1 = stored("version1.edits");
    let version_2 = stored("version2.edits");
    for old_bytes in [&[][..], version_1.bytes(), version_2.bytes()] {
        fs::write(&path, old_bytes).unwrap();
        let saved = edits::save(&edited, &world, &path).unwrap();
        assert_eq!(saved.set_aside, None);
        assert_eq!(fs::read(&path).unwrap(), edits::to_bytes(&edited, &world));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

fn with_flipped_bit(bytes: &[u8], index: usize, bit: usize) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    changed[index] ^= 1 << bit;
    changed
}

/// A valid file of edits that uses id 7, for which the stored world has no class.
fn edits_with_unknown_class() -> Vec<u8> {
    let meadow = MEADOW.world();
    let mut volume = meadow.volume.clone();
    let voxel = VoxelShape::Voxel(IVec3::ZERO);
    volume.edit(Brush::Set(7), voxel).unwrap();
    edits::to_bytes(&volume, &meadow)
}

#[test]
fn a_save_keeps_each_file_that_cannot_be_loaded_under_a_new_name() {
    const VERSION_OFFSET: usize = 8;
    let world = stored_world(10);
    let mut edited = world.volume.clone();
    let voxel = VoxelShape::Voxel(IVec3::new(2, 45, 0));
    edited.edit(Brush::Clear, voxel).unwrap();

    let valid = edits::to_bytes(&edited, &world);
    let unloadable = [
        (with_flipped_bit(&valid, valid.len() - 8, 0), "checksum"),
        (with_flipped_bit(&valid, VERSION_OFFSET, 2), "version 7"),
        (valid[..40].to_vec(), "cut off"),
        (b"Dig here".to_vec(), "not a file of saved edits"),
        (edits_with_unknown_class(), "id 7"),
    ];

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.edits");
    let mut kept_paths = Vec::new();
    for (bytes, cause) in &unloadable {
        fs::write(&path, bytes).unwrap();
        let file = File::open(&path).unwrap();
        let error = edits::load(&mut edited, &world, &file).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");

        let saved = edits::save(&edited, &world, &path).unwrap();
        kept_paths.push(saved.set_aside.unwrap());
        assert_eq!(fs::read(&path).unwrap(), valid);
    }

    assert_eq!(kept_paths[1], folder.path().join("a.edits.kept-2"));
    for (kept_path, (bytes, _)) in kept_paths.iter().zip(&unloadable) {
        assert_eq!(&fs::read(kept_path).unwrap(), bytes);
    }
}

#[cfg(unix)]
#[test]
fn a_save_through_a_link_keeps_the_damaged_file_that_it_names() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link.edits");
    let target = folder.path().join("a.edits");
    fs::write(&target, "damaged").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();

    let world = MEADOW.world();
    let saved = edits::save(&world.volume, &world, &link).unwrap();
    assert_eq!(fs::read(saved.set_aside.unwrap()).unwrap(), b"damaged");

    let expected = edits::to_bytes(&world.volume, &world);
    assert_eq!(fs::read(target).unwrap(), expected);
}

#[test]
fn edits_that_are_cut_or_changed_anywhere_are_refused_and_change_nothing() {
    let world = stored_world(10);
    let mut volume = world.volume.clone();
    let voxel = VoxelShape::Voxel(IVec3::NEG_Y * 6);
    volume.edit(Brush::Clear, voxel).unwrap();
    let patches_before: Vec<_> = volume.patches().collect();

    for name in ["version1.edits", "version2.edits", "version3.edits"] {
        let file = stored(name);
        let bytes = file.bytes();
        for index in 0..bytes.len() {
            let changed = with_flipped_bit(bytes, index, index % 8);
            let cut = bytes[..index].to_vec();
            for damaged in [changed, cut] {
                let loaded = edits::load(&mut volume, &world, &File::new("a", damaged));
                assert!(loaded.is_err());
                assert!(volume.patches().eq(patches_before.iter().copied()));
            }
        }
    }
}
