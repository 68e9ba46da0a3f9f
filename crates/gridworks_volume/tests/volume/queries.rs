//! A world's queries and regions against a plain table of its voxels, through edits.

use crate::backends::cpu_voxels;
use crate::common::fixed_cases;
use crate::landscape::{FACADE_CLASS, HEIGHTS, Landscape, Layer, ROCK, VoxelTable, WATER, paints};
use glam::{IVec2, IVec3, UVec3, Vec3, Vec3Swizzles};
use gridworks_volume::{
    Brush, Patch, Rules, Shell, Texel, Volume, VolumeError, VolumeMaps, Voxel, VoxelShape,
};
use proptest::prelude::*;
use std::collections::BTreeMap;

fn is_solid(table: &VoxelTable, voxel: IVec3) -> bool {
    table.get(&voxel).is_some_and(|&id| id != WATER)
}

/// The height of the highest solid voxel at or below `voxel`.
fn highest_solid(table: &VoxelTable, voxel: IVec3) -> Option<i32> {
    (HEIGHTS.start..=voxel.y).rfind(|&y| is_solid(table, voxel.with_y(y)))
}

/// The top of the ground that `voxel` is in or above.
fn expected_top_below(table: &VoxelTable, voxel: IVec3) -> Option<i32> {
    let mut top = highest_solid(table, voxel)?;
    while is_solid(table, voxel.with_y(top + 1)) {
        top += 1;
    }
    Some(top)
}

fn assert_region_matches(volume: &Volume, table: &VoxelTable, places: &[IVec3]) {
    let [width, depth] = volume.size();
    let min = IVec3::new(0, HEIGHTS.start, 0);
    let size = UVec3::new(width, HEIGHTS.len() as u32, depth);
    let ids: Vec<u16> = volume.region(min, size).unwrap().ids();

    assert_eq!(ids.len(), places.len());
    for (voxel, id) in places.iter().zip(ids) {
        assert_eq!(id, table.get(voxel).copied().unwrap_or(0), "{voxel}");
    }
}

fn assert_queries_match(volume: &Volume, table: &VoxelTable, places: &[IVec3]) {
    for voxel in table.keys() {
        assert!(volume.heights().contains(&voxel.y), "{voxel}");
    }
    for &voxel in places.iter().step_by(7) {
        let sky = voxel.with_y(HEIGHTS.end - 1);
        assert_eq!(volume.id_at(voxel), table.get(&voxel).copied());
        assert_eq!(volume.top(voxel.xz()), highest_solid(table, sky));
        assert_eq!(volume.top_below(voxel), expected_top_below(table, voxel));
    }
}

proptest! {
    #![proptest_config(fixed_cases(8))]

    #[test]
    fn queries_and_regions_follow_edits(size in [1..90u32, 1..90u32], seed in 0..999u64) {
        let landscape = Landscape { size, seed };
        let places = landscape.places();
        for make_volume in [
            Landscape::volume_from_maps,
            Landscape::volume_from_function,
            Landscape::volume_from_model,
        ] {
            let mut volume = make_volume(landscape);
            let table = landscape.edit_randomly(&mut volume);
            assert_region_matches(&volume, &table, &places);
            assert_queries_match(&volume, &table, &places);

            // The patches alone bring a new world to the same state.
            let patches: Vec<Patch> = volume.patches().collect();
            let mut restored = make_volume(landscape);
            restored.set_patches(&patches).unwrap();
            for &voxel in places.iter().step_by(3) {
                prop_assert_eq!(restored.id_at(voxel), table.get(&voxel).copied());
            }
        }
    }
}

#[test]
fn a_world_has_the_voxels_that_solid_lists_at_any_scale() {
    let landscape = Landscape {
        size: [40, 30],
        seed: 4,
    };
    let maps = VolumeMaps::from_fn(landscape.size, |x, z| {
        let layer = if x < 20 { Layer::Ground } else { Layer::Houses };
        landscape.texel(layer, [x, z])
    });
    let maps = maps.unwrap();
    let rules = Rules {
        shell: Shell::Solid,
        scales: [(ROCK, 2), (FACADE_CLASS, 3)].into(),
        ..Default::default()
    };
    let listed = cpu_voxels(&maps, &rules);

    let volume = Volume::from_maps(vec![maps], rules, &paints()).unwrap();
    let region = volume.region(IVec3::NEG_Y * 20, UVec3::splat(60)).unwrap();
    let in_world = region.voxels().map(|(at, id)| Voxel {
        x: at.x as u16,
        y: at.y as i16 - 20,
        z: at.z as u16,
        id,
    });
    assert!(in_world.eq(listed));
}

#[test]
fn columns_outside_the_maps_are_empty_and_take_no_edit() {
    let maps = VolumeMaps::from_fn([3, 2], |_, _| Texel::new(1, i16::MIN, i16::MAX)).unwrap();
    let mut volume = Volume::from_maps(vec![maps], Rules::default(), &BTreeMap::new()).unwrap();
    let everything = VoxelShape::Box(IVec3::MIN, IVec3::MAX);

    let edited = volume.edit(Brush::Set(5), everything).unwrap();
    assert_eq!(edited.voxel_count, 6 * 65_536);
    assert_eq!(volume.top(IVec2::new(2, 1)), Some(32_767));
    assert_eq!(volume.id_at(IVec3::new(2, -32_768, 1)), Some(5));

    let outside_columns = [
        [3, 0],
        [0, 2],
        [-1, 1],
        [1, -1],
        [64, 0],
        [65_536, 0],
        [i32::MIN, i32::MAX],
    ];
    for column in outside_columns {
        assert_eq!(volume.column(column.into()), []);
    }

    // Going back to the id of the maps leaves no patch, inside them or outside.
    volume.edit(Brush::Set(1), everything).unwrap();
    assert_eq!(volume.patches().count(), 0);
}

fn huge_volume() -> Volume {
    let landscape = Landscape {
        size: [60_000; 2],
        seed: 1,
    };
    landscape.volume_from_function()
}

#[test]
fn bad_edits_are_refused_and_change_nothing() {
    let mut volume = huge_volume();

    let voxel = VoxelShape::Voxel(IVec3::ONE);
    let result = volume.edit(Brush::Set(7), voxel);
    assert_eq!(result, Err(VolumeError::EditWithoutClass { id: 7 }));
    let result = volume.edit(Brush::Paint(0), voxel);
    assert_eq!(result, Err(VolumeError::EditWithoutClass { id: 0 }));

    let result = volume.edit(Brush::Clear, VoxelShape::Sphere(Vec3::NAN, 1.0));
    assert_eq!(result, Err(VolumeError::BadSphere));

    let result = volume.edit(Brush::Clear, VoxelShape::Sphere(Vec3::ZERO, 1e30));
    let count = 60_000 * 60_000;
    assert_eq!(result, Err(VolumeError::EditTooLarge { count }));

    let lower = Patch {
        x: 1,
        z: 1,
        bottom: 0,
        top: 4,
        id: 0,
    };
    let overlapping = Patch {
        bottom: 4,
        top: 6,
        ..lower
    };
    let result = volume.set_patches(&[lower, overlapping]);
    assert_eq!(result, Err(VolumeError::BadPatch { index: 1 }));

    assert_eq!(volume.patches().count(), 0);
}

#[test]
fn regions_that_are_empty_or_too_large_are_refused() {
    let volume = huge_volume();
    assert!(volume.region(IVec3::ZERO, UVec3::MAX).is_err());
    assert!(volume.region(IVec3::ZERO, UVec3::X).is_err());
}
