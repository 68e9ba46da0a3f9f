//! Edits that are carried to a world that has changed: none is lost, and each stays where it was.

use crate::site::{
    GROUND, MEADOW, MEADOW_HEIGHT, Site, WALL, dig_and_build, have_same_edits, voxel_at,
};
use crate::worlds::{CORNER, run, runs_at};
use glam::{DVec2, DVec3, IVec2, IVec3};
use gridworks_bake::volume::VolumeInput;
use gridworks_bake::volume::edits::{self, LoadedEdits};
use gridworks_formats::File;
use gridworks_volume::{Brush, Volume, VoxelShape};
use std::fs;

/// Carries the edits of `volume` from `old` to `new` through a file, and checks that this gives
/// what a reload gives.
fn carry(volume: &Volume, old: &VolumeInput, new: &VolumeInput) -> (Volume, LoadedEdits) {
    let file = File::new("a", edits::to_bytes(volume, old));
    let mut from_file = new.volume.clone();
    let loaded = edits::load(&mut from_file, new, &file).unwrap();

    let (reloaded, reported) = edits::carry(volume, old, new).unwrap();
    assert!(have_same_edits(&from_file, &reloaded));
    assert_eq!(loaded, reported);
    (from_file, loaded)
}

/// The voxels of one column whose top faces lie from `bottom` to `top` inclusive.
fn pillar(x: i32, z: i32, bottom: i32, top: i32) -> VoxelShape {
    VoxelShape::Box(IVec3::new(x, bottom - 1, z), IVec3::new(x, top - 1, z))
}

#[test]
fn edits_come_back_as_they_were_on_the_same_maps() {
    let world = MEADOW.world();
    let edited = dig_and_build(&world, MEADOW_HEIGHT);

    let (volume, loaded) = carry(&edited, &world, &MEADOW.world());
    assert!(have_same_edits(&volume, &edited));
    assert_eq!(loaded, LoadedEdits::default());
}

#[test]
fn a_pit_stays_open_and_a_wall_standing_when_the_ground_rises_or_sinks() {
    let world = MEADOW.world();
    let mut edited = dig_and_build(&world, MEADOW_HEIGHT);
    let cave = pillar(2, 2, 10, 12);
    let floating = VoxelShape::Voxel(IVec3::new(3, 29, 3));
    edited.edit(Brush::Clear, cave).unwrap();
    edited.edit(Brush::Set(WALL), floating).unwrap();

    let higher_world = MEADOW.with_height(|_, _| 23.0).world();
    let (raised, loaded) = carry(&edited, &world, &higher_world);
    assert!(loaded.maps_differ);
    assert!(!loaded.was_moved);
    assert_eq!(runs_at(&raised, 9, 9), [run(0, 16, GROUND)]);
    assert_eq!(
        runs_at(&raised, 20, 9),
        [run(0, 20, GROUND), run(21, 26, WALL)]
    );
    assert_eq!(
        runs_at(&raised, 2, 2),
        [run(0, 9, GROUND), run(13, 23, GROUND)],
        "a cave stays closed"
    );

    let lower_world = MEADOW.with_height(|_, _| 18.0).world();
    let (sunk, _) = carry(&edited, &world, &lower_world);
    assert_eq!(runs_at(&sunk, 9, 9), [run(0, 16, GROUND)]);
    assert_eq!(
        runs_at(&sunk, 20, 9),
        [run(0, 18, GROUND), run(19, 26, WALL)]
    );
    assert_eq!(
        runs_at(&sunk, 3, 3),
        [run(0, 18, GROUND), run(30, 30, WALL)],
        "what floated gets no pillar"
    );
}

#[test]
fn edits_stay_in_place_at_another_voxel_size_corner_extent_or_base_height() {
    const ALTITUDE: f64 = 8000.0;
    let plateau = MEADOW.with_height(|_, _| ALTITUDE as f32);
    let wider = plateau.with_extent(CORNER + DVec2::new(-70.0, 6.0), 100);
    let narrower = plateau.with_extent(CORNER + DVec2::new(4.0, -2.0), 20);
    let sites = [
        plateau,
        plateau.with_voxel_size(2.0),
        plateau.with_voxel_size(0.125),
        Site {
            voxel_height: Some(0.25),
            ..plateau.with_voxel_size(2.0)
        },
        wider,
        narrower.with_voxel_size(0.2),
    ];

    for (old_index, old_site) in sites.iter().enumerate() {
        let old = old_site.world();
        let edited = dig_and_build(&old, ALTITUDE);
        for (new_index, new_site) in sites.iter().enumerate() {
            let new = new_site.world();
            let expected = dig_and_build(&new, ALTITUDE);

            let (volume, loaded) = carry(&edited, &old, &new);
            assert!(
                have_same_edits(&volume, &expected),
                "{old_index} to {new_index}"
            );
            assert_eq!(loaded.was_moved, old_index != new_index);
            assert_eq!(loaded.outside_voxel_count, 0);
        }
    }
}

#[test]
fn finer_voxels_leave_no_lid_on_a_slope_and_coarser_ones_keep_a_thin_wall() {
    let slope = MEADOW.with_height(|x, _| 10.3 + 0.7 * x as f32);
    let world = slope.world();
    let mut edited = world.volume.clone();
    for x in 0..32 {
        let top = edited.top(IVec2::new(x, 5)).unwrap() + 1;
        let trench = pillar(x, 5, top - 2, top);
        let wall = pillar(x, 8, top + 1, top + 3);
        edited.edit(Brush::Clear, trench).unwrap();
        edited.edit(Brush::Set(WALL), wall).unwrap();
    }

    let (fine, _) = carry(&edited, &world, &slope.with_voxel_size(0.25).world());
    for x in 0..128 {
        let trench_floor = 4 * (edited.top(IVec2::new(x / 4, 5)).unwrap() + 1);
        assert_eq!(runs_at(&fine, x, 21), [run(0, trench_floor, GROUND)]);

        let [ground, wall] = runs_at(&fine, x, 33)[..] else {
            panic!("no wall at {x}")
        };
        let wall_top = 4 * (edited.top(IVec2::new(x / 4, 8)).unwrap() + 1);
        assert_eq!(wall, run(ground.top + 1, wall_top, WALL));
    }

    let (coarse, _) = carry(&edited, &world, &slope.with_voxel_size(4.0).world());
    for x in 0..8 {
        assert_eq!(runs_at(&coarse, x, 2).last().unwrap().id, WALL);
    }
}

#[test]
fn edits_stay_in_place_when_the_maps_are_warped_to_another_system() {
    let old = MEADOW.with_extent(CORNER, 200).with_voxel_size(2.0).world();
    let mut edited = old.volume.clone();
    for voxel in [IVec3::new(31, 14, 33), IVec3::new(70, 14, 17)] {
        let shape = VoxelShape::Voxel(voxel);
        edited.edit(Brush::Set(WALL), shape).unwrap();
    }

    let in_zone_33 = Site {
        corner: DVec2::new(258_700.0, 5_401_650.0),
        crs: "EPSG:25833",
        side: 200,
        ..MEADOW
    };
    let new = in_zone_33.world();
    let (volume, _) = carry(&edited, &old, &new);

    // From pyproj: the middles of the two voxels lie here in zone 33.
    for position in [
        DVec3::new(258_782.330, 5_401_553.866, 29.0),
        DVec3::new(258_862.623, 5_401_579.638, 29.0),
    ] {
        let beside = position + DVec3::X * 2.0;
        assert_eq!(volume.id_at(voxel_at(&new, position)), Some(WALL));
        assert_eq!(volume.id_at(voxel_at(&new, beside)), None);
    }
}

#[test]
fn edits_beside_maps_that_have_shrunk_are_counted_and_return_when_they_grow() {
    const WALL_VOXEL_COUNT: u64 = 2 * 12 * 6;
    let world = MEADOW.world();
    let edited = dig_and_build(&world, MEADOW_HEIGHT);

    let cut_down = MEADOW.with_extent(CORNER, 16).world();
    let (volume, loaded) = carry(&edited, &world, &cut_down);
    assert_eq!(loaded.outside_voxel_count, WALL_VOXEL_COUNT);
    assert_eq!(loaded.dropped_voxel_count, 0);

    let (restored, _) = carry(&volume, &cut_down, &world);
    assert!(have_same_edits(&restored, &edited));
}

#[test]
fn edits_that_a_moved_world_drops_are_counted_and_a_save_does_not_lose_them() {
    const PIT_VOXEL_COUNT: u64 = 4 * 4 * 4;
    let world = MEADOW.world();
    let edited = dig_and_build(&world, MEADOW_HEIGHT);

    let moved_east = MEADOW.with_extent(CORNER + DVec2::X * 16.0, 32).world();
    let (volume, loaded) = carry(&edited, &world, &moved_east);
    assert_eq!(loaded.outside_voxel_count, PIT_VOXEL_COUNT);
    assert_eq!(loaded.dropped_voxel_count, PIT_VOXEL_COUNT);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.edits");
    edits::save(&edited, &world, &path).unwrap();

    let saved = edits::save(&volume, &moved_east, &path).unwrap();
    let kept_bytes = fs::read(saved.set_aside.unwrap()).unwrap();
    assert_eq!(kept_bytes, edits::to_bytes(&edited, &world));

    let saved_again = edits::save(&volume, &moved_east, &path).unwrap();
    assert_eq!(saved_again.set_aside, None);
}
