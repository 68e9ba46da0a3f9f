//! Water that fills what is dug, against a flood from voxel to voxel.

use crate::common::SIDES;
use crate::landscape::{ROCK, WATER, paints, shape_holds};
use glam::{IVec2, IVec3, UVec3, Vec3};
use gridworks_core::random::Stream;
use gridworks_volume::{Brush, ChunkKey, Generator, Volume, VoxelShape};
use std::collections::{HashMap, HashSet};

const REACH: i32 = 16;

/// Ground up to a height of 4, with a lake from -4 to 0 west of the origin, and a dry cave.
fn shore(voxel: IVec3) -> u16 {
    let is_cave = voxel.distance_squared(IVec3::new(6, -8, 0)) < 9;
    match voxel.y {
        -4..0 if voxel.x < 0 => WATER,
        0.. if voxel.x < 0 => 0,
        ..4 if !is_cave => ROCK,
        _ => 0,
    }
}

fn shore_world() -> Volume {
    let mut paints = paints();
    paints.entry(WATER).or_default().is_liquid = true;
    Volume::from_generator(Generator::new(-40..40, 0, shore), &paints).unwrap()
}

fn table_of(volume: &Volume) -> HashMap<IVec3, u16> {
    let region = volume.region(IVec3::splat(-REACH), UVec3::splat(2 * REACH as u32));
    let region = region.unwrap();
    region.voxels().map(|(at, id)| (at - REACH, id)).collect()
}

/// Clears `shape` in `table`, and lets the water in a voxel at a time.
fn dig(table: &mut HashMap<IVec3, u16>, shape: VoxelShape) {
    let cleared = table.extract_if(|&voxel, _| shape_holds(shape, voxel));
    let cleared: HashSet<IVec3> = cleared.map(|(voxel, _)| voxel).collect();
    if cleared.is_empty() {
        return;
    }

    let mut inlets = Vec::new();
    for (&voxel, _) in table.iter().filter(|&(_, &id)| id == WATER) {
        let mut level = voxel.y;
        while table.get(&voxel.with_y(level)) == Some(&WATER) {
            level += 1;
        }
        for side in SIDES {
            if side != IVec3::Y && shape_holds(shape, voxel + side) {
                inlets.push((level, voxel + side));
            }
        }
    }

    // The last comes off first, so the highest water goes first.
    inlets.sort_by_key(|&(level, _)| level);
    while let Some((level, voxel)) = inlets.pop() {
        let is_dug = shore(voxel) != 0 || cleared.contains(&voxel);
        if is_dug && voxel.y < level && !table.contains_key(&voxel) {
            table.insert(voxel, WATER);
            inlets.extend(SIDES.map(|side| (level, voxel + side)));
        }
    }
}

#[test]
fn random_digging_floods_as_it_does_voxel_by_voxel() {
    for seed in 0..4 {
        let mut volume = shore_world();
        let mut table = table_of(&volume);
        let water_count = table.values().filter(|&&id| id == WATER).count();
        for index in 0..10 {
            let random = [0, 1, 2, 3].map(|axis| Stream(4 * seed + axis).unit(index) as f32);
            let center = Vec3::from_slice(&random) * 12.0 - Vec3::new(3.0, 9.0, 6.0);
            let shape = VoxelShape::Sphere(center, 1.0 + 3.0 * random[3]);

            let before = table.clone();
            dig(&mut table, shape);
            let edited = volume.edit(Brush::Clear, shape).unwrap();
            assert!(table_of(&volume) == table, "{seed} {index}");

            let all: HashSet<&IVec3> = before.keys().chain(table.keys()).collect();
            let changed = all.iter().filter(|&&at| before.get(at) != table.get(at));
            assert_eq!(edited.voxel_count, changed.count() as u64);
        }
        assert!(table.values().filter(|&&id| id == WATER).count() > water_count);
    }
}

#[test]
fn a_hole_in_the_bed_fills_and_a_tunnel_floods_once_it_is_breached() {
    let mut volume = shore_world();
    let in_bed = IVec3::new(-5, -5, 0);
    volume
        .edit(Brush::Clear, VoxelShape::Voxel(in_bed))
        .unwrap();
    assert_eq!(volume.id_at(in_bed), Some(WATER));

    let in_lake = VoxelShape::Voxel(IVec3::new(-5, -1, 0));
    assert_eq!(volume.edit(Brush::Clear, in_lake).unwrap().columns, None);

    let tunnel = VoxelShape::Box(IVec3::new(1, -2, 9), IVec3::new(200, 1, 9));
    volume.edit(Brush::Clear, tunnel).unwrap();
    assert_eq!(volume.id_at(IVec3::new(200, -1, 9)), None);

    let dam = VoxelShape::Voxel(IVec3::new(0, -2, 9));
    let edited = volume.edit(Brush::Clear, dam).unwrap();
    assert_eq!(edited.voxel_count, 1 + 2 * 200);
    assert!(edited.columns.unwrap().contains(IVec2::new(200, 9)));
    assert_eq!(volume.id_at(IVec3::new(200, -1, 9)), Some(WATER));
    assert_eq!(volume.id_at(IVec3::new(200, 0, 9)), None);
}

#[test]
fn a_lake_has_a_surface_from_below() {
    let volume = shore_world();
    let over_lake = (IVec2::new(-100, 0) - volume.columns().min).as_uvec2();
    let mesh = volume.mesh(ChunkKey::holding(over_lake.into()), &|_| false);

    let water = mesh.parts.iter().find(|part| part.class == Some(WATER));
    let sides = water.unwrap().split_by(|normal| normal.y);
    assert!(sides.keys().eq(&[-1, 1]));
    assert!(sides[&-1].positions.iter().all(|[_, y, _]| *y == 0.0));
}
