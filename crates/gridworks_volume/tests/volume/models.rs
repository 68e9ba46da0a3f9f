//! Bricks against the voxels that went in, and stamps against a turn of each voxel.

use crate::landscape::{ROCK, paints};
use glam::{IVec3, Quat, UVec3};
use gridworks_core::random::Stream;
use gridworks_volume::{
    Brick, Bricks, Brush, Generator, Paint, Rgb, Stamp, Volume, VolumeError, VoxelShape,
};
use std::collections::{BTreeMap, HashMap};

const MIN: IVec3 = IVec3::new(-7, -3, 2);
const SIZE: UVec3 = UVec3::new(19, 10, 9);

fn random_voxels(count: u32, id_count: u32) -> Vec<(IVec3, u16)> {
    let mut voxels = Vec::new();
    for index in 0..count {
        let within = UVec3::from([0, 1, 2].map(|axis| Stream(axis).bits(index))) % SIZE;
        let id = 1 + Stream(3).bits(index) % id_count;
        voxels.push((MIN + within.as_ivec3(), id as u16));
    }
    voxels
}

/// A paint for each id up to `id_count`, whose colour is `first_color` plus that id.
fn colors(id_count: u16, first_color: u32) -> BTreeMap<u16, Paint> {
    let paint_of = |id: u16| Paint {
        colors: vec![Rgb(first_color + u32::from(id))],
        ..Default::default()
    };
    (1..=id_count).map(|id| (id, paint_of(id))).collect()
}

fn model_in(first_color: u32) -> Volume {
    let bricks = Bricks::from_voxels(MIN, SIZE, random_voxels(300, 3)).unwrap();
    Volume::from_model(bricks, &colors(3, first_color)).unwrap()
}

fn plain() -> Volume {
    Volume::from_generator(Generator::new(-9..0, 0, |_| ROCK), &paints()).unwrap()
}

#[test]
fn bricks_hold_the_last_id_of_each_voxel_with_any_number_of_ids() {
    for (id_count, index_bits) in [(1, 0), (2, 1), (3, 2), (9, 4), (200, 8), (3000, 16)] {
        let voxels = random_voxels(4000, id_count);
        let expected: HashMap<IVec3, u16> = voxels.iter().copied().collect();
        let bricks = Bricks::from_voxels(MIN, SIZE, voxels).unwrap();
        assert_eq!(bricks.bricks()[0].index_bits, index_bits);
        assert_eq!(bricks.voxel_count(), expected.len() as u64);
        assert!(bricks.voxels().collect::<HashMap<_, _>>() == expected);

        let volume = Volume::from_model(bricks.clone(), &colors(3000, 0)).unwrap();
        for (&voxel, &id) in &expected {
            assert_eq!(volume.id_at(voxel), Some(id));
        }
        assert_eq!(volume.bricks(MIN, SIZE).unwrap(), bricks);
    }
}

#[test]
fn air_takes_no_brick_and_a_uniform_brick_no_word() {
    let bricks = plain().bricks(IVec3::splat(-8), UVec3::splat(16)).unwrap();
    assert_eq!(bricks.bricks().len(), 4);
    assert_eq!(bricks.bricks()[3].mask_start, Brick::FULL);
    assert_eq!(bricks.words().len(), 0);
}

#[test]
fn a_bad_box_a_voxel_outside_it_and_an_id_without_a_class_are_refused() {
    for (min, size) in [(0, 0), (0, 70_000), (32_767, 2), (i32::MIN, 1)] {
        let refusal = Bricks::from_voxels(IVec3::splat(min), UVec3::splat(size), []);
        assert!(refusal.unwrap_err().to_string().contains("out of range"));
    }
    let refusal = Bricks::from_voxels(MIN, SIZE, [(IVec3::MIN, 1)]);
    assert!(refusal.unwrap_err().to_string().contains("outside"));

    let bricks = Bricks::from_voxels(MIN, SIZE, [(MIN, 1), (MIN + 1, 77)]).unwrap();
    let fault = VolumeError::VoxelWithoutClass {
        id: 77,
        voxel: (MIN + 1).into(),
    };
    assert_eq!(Volume::from_model(bricks, &paints()).unwrap_err(), fault);
}

#[test]
fn a_stamp_turns_as_a_transform_would_and_keeps_its_colours() {
    let model = model_in(0x804000);
    let voxels: HashMap<IVec3, u16> = random_voxels(300, 3).into_iter().collect();
    for quarter_turns in 0..5 {
        let mut world = plain();
        let stamp = Stamp {
            quarter_turns,
            ..Stamp::at(IVec3::new(-62, 1, 3))
        };
        let edited = world.stamp(&model, &stamp).unwrap();
        assert_eq!(edited.voxel_count, voxels.len() as u64);

        let turn = Quat::from_rotation_y((90.0 * quarter_turns as f32).to_radians());
        for (voxel, &id) in &voxels {
            let placed = (turn * (voxel.as_vec3() + 0.5)).floor().as_ivec3() + stamp.origin;
            let look = world.look(world.id_at(placed).unwrap()).unwrap();
            assert_eq!(look.color(0), [0x80, 0x40, id as u8]);
        }

        assert_eq!(world.stamp(&model, &stamp).unwrap().voxel_count, 0);
        assert_eq!(world.swatches().count(), 3);
        let (swatch_id, _) = world.swatches().next().unwrap();
        let copy = world.edit(Brush::Set(swatch_id), VoxelShape::Voxel(IVec3::Y * 50));
        assert!(copy.is_ok());
    }
}

#[test]
fn a_stamp_can_keep_map_or_carve_ids_and_a_bad_one_changes_nothing() {
    let model = model_in(0);
    let mut world = plain();
    let mut stamp = Stamp {
        keeps_ids: true,
        ids: [(1, 0), (2, 77)].into(),
        ..Stamp::at(IVec3::NEG_Y * 6)
    };
    let refusal = VolumeError::EditWithoutClass { id: 77 };
    assert_eq!(world.stamp(&model, &stamp), Err(refusal));
    assert_eq!(world.patches().count(), 0);

    stamp.ids.insert(2, 4);
    world.stamp(&model, &stamp).unwrap();
    for (voxel, _) in random_voxels(300, 3) {
        let expected = [None, Some(4), Some(3)][usize::from(model.id_at(voxel).unwrap()) - 1];
        assert_eq!(world.id_at(voxel + stamp.origin), expected);
    }
    assert_eq!(world.swatches().count(), 0);
    assert!(world.stamp(&plain(), &stamp).is_err());
}

#[test]
fn one_shape_in_other_colours_counts_as_a_change() {
    let unedited = plain();
    let [red, blue] = [0xff0000, 0x0000f0].map(|color| {
        let mut world = unedited.clone();
        world.stamp(&model_in(color), &Stamp::default()).unwrap();
        world
    });
    assert!(red.differing_columns(&unedited).is_some());
    assert_eq!(red.differing_columns(&blue), None);
}
