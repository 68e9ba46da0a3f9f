//! Endless worlds from a function of the voxel, against that function.

use crate::common::SIDES;
use crate::landscape::{GLASS, ROCK, paints, shape_holds};
use glam::{DVec3, IVec2, IVec3, UVec3, Vec3, Vec3Swizzles};
use gridworks_core::random::{Stream, split_mix};
use gridworks_volume::{
    Brush, ChunkArea, ChunkKey, Generator, Rules, Texel, Volume, VolumeError, VoxelShape,
};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

const HEIGHTS: Range<i32> = -12..12;

/// Random lumps of 3 x 3 x 3 voxels, with caves and overhangs between them.
fn lumps(voxel: IVec3) -> u16 {
    if !HEIGHTS.contains(&voxel.y) {
        return 0;
    }
    let mut hash = 0;
    for coordinate in voxel.div_euclid(IVec3::splat(3)).to_array() {
        hash = split_mix(hash ^ coordinate as u64);
    }
    [0, 0, 0, 0, 0, ROCK, ROCK, GLASS][hash as usize % 8]
}

fn world_of(id_at: impl Fn(IVec3) -> u16 + Send + Sync + 'static) -> Volume {
    Volume::from_generator(Generator::new(HEIGHTS, 0, id_at), &paints()).unwrap()
}

/// The chunk of `level` that holds `column`.
fn chunk_at(volume: &Volume, column: IVec2, level: u32) -> ChunkKey {
    let index = ChunkKey::holding((column - volume.columns().min).as_uvec2().into()).index;
    let index = index.map(|index| index >> level);
    ChunkKey { level, index }
}

#[test]
fn queries_edits_and_undo_work_on_both_sides_of_the_origin_and_far_from_it() {
    for middle in [IVec3::ZERO, IVec3::new(-5_000_000, 0, 70_000)] {
        let unedited = world_of(lumps);
        let pit = VoxelShape::Sphere(middle.as_vec3(), 5.0);
        let beam = VoxelShape::Box(middle - IVec3::new(9, -3, 1), middle + IVec3::new(9, 14, 1));
        let mut volume = unedited.clone();
        volume.edit(Brush::Clear, pit).unwrap();
        volume.edit(Brush::Set(ROCK), beam).unwrap();
        let mut restored = unedited.clone();
        let patches: Vec<_> = volume.patches().collect();
        restored.set_patches(&patches).unwrap();

        let min = middle - 16;
        let ids: Vec<u16> = restored.region(min, UVec3::splat(32)).unwrap().ids();
        for (id, index) in ids.into_iter().zip(0..) {
            let voxel = min + IVec3::new(index % 32, index / 32 % 32, index / 1024);
            let expected = match (shape_holds(beam, voxel), shape_holds(pit, voxel)) {
                (true, _) => ROCK,
                (false, true) => 0,
                (false, false) => lumps(voxel),
            };
            assert_eq!(id, expected, "{voxel}");
            assert_eq!(volume.id_at(voxel).unwrap_or(0), expected, "{voxel}");
            assert_eq!(unedited.id_at(voxel).unwrap_or(0), lumps(voxel), "{voxel}");
        }
        assert_eq!(volume.top(middle.xz() - 1), Some(14));

        let changes = volume.differing_columns(&unedited).unwrap();
        assert!(changes.iter().any(|rect| rect.contains(middle.xz() - 1)));
    }
}

#[test]
fn rays_meet_what_they_meet_in_a_copy_of_the_world() {
    let endless = world_of(lumps);
    let copy = endless.bricks(IVec3::splat(-40), UVec3::splat(80)).unwrap();
    let copy = Volume::from_model(copy, &paints()).unwrap();

    let random = |stream: u64, index| {
        DVec3::from([0, 1, 2].map(|axis| Stream(stream + axis).unit(index))) * 40.0 - 20.0
    };
    let mut hit_count = 0;
    for index in 0..300 {
        let origin = random(0, index);
        let direction = random(3, index);
        let hit = endless.cast_ray(origin, direction, 1.0, |id| id == GLASS);
        assert_eq!(hit, copy.cast_ray(origin, direction, 1.0, |id| id == GLASS));

        // No point before the hit is in such a voxel.
        let distance = hit.map_or(1.0, |hit| hit.distance);
        for step in 1..50 {
            let point = origin + direction * distance * f64::from(step) / 50.0;
            assert!(distance == 0.0 || lumps(point.floor().as_ivec3()) != GLASS);
        }
        if let Some(hit) = hit {
            assert_eq!(lumps(hit.voxel), GLASS);
            hit_count += 1;
        }
    }
    assert!(hit_count > 50, "{hit_count}");

    let empty = world_of(|_| 0);
    let without_end = empty.cast_ray(DVec3::ZERO, DVec3::NEG_X, f64::INFINITY, |_| true);
    assert_eq!(without_end, None);
}

#[test]
fn a_near_chunk_has_every_open_face_and_a_far_one_its_true_strata() {
    let rock_or_air = |voxel| u16::from(lumps(voxel) == ROCK);
    let volume = world_of(rock_or_air);
    let key = chunk_at(&volume, IVec2::new(-1, -100), 0);

    let mut open_count = 0;
    for column in key.columns(volume.columns()).columns() {
        for y in HEIGHTS {
            let voxel = IVec3::new(column.x, y, column.y);
            if rock_or_air(voxel) == ROCK {
                let open_sides = SIDES.iter().filter(|&side| rock_or_air(voxel + side) == 0);
                open_count += open_sides.count() as i32;
            }
        }
    }
    let mut area = 0;
    for face in volume.faces(key).iter().filter(|face| !face.is_skirt) {
        area += (face.max - face.min).max(IVec3::ONE).element_product();
    }
    assert_eq!(area, open_count);

    let strata = Generator::by_column(-200..200, 0, |_| {
        |y| match y {
            ..30 => ROCK,
            30..33 => GLASS,
            _ => 0,
        }
    });
    let volume = Volume::from_generator(strata, &paints()).unwrap();
    let far_faces = volume.faces(chunk_at(&volume, IVec2::ZERO, 5));
    let glass_top = far_faces.iter().find(|face| face.id == GLASS).unwrap();
    assert_eq!(glass_top.min.y, 33);
    assert_eq!(volume.faces(ChunkKey::root(volume.size())), []);
}

#[test]
fn a_generator_that_panics_is_reported_and_soon_left_alone_there() {
    let panic_count = Arc::new(AtomicU32::new(0));
    let counted = panic_count.clone();
    let mut volume = world_of(move |voxel| {
        if voxel.x >= 64 {
            counted.fetch_add(1, Ordering::Relaxed);
            panic!("no land at {}", voxel.x);
        }
        ROCK
    });
    assert_eq!(volume.top(IVec2::new(63, 0)), Some(11));
    assert_eq!(volume.fault(), None);

    assert_eq!(volume.top(IVec2::new(70, 5)), None);
    let fault = volume.fault().unwrap().to_string();
    assert!(fault.ends_with("[70, 5]: no land at 70"), "{fault}");

    volume.faces(chunk_at(&volume, IVec2::new(100, 0), 0));
    volume.faces(chunk_at(&volume, IVec2::new(9000, 0), 6));
    let across_the_edge = VoxelShape::Sphere(Vec3::new(64.0, 0.0, 30.0), 9.0);
    assert!(volume.edit(Brush::Clear, across_the_edge).is_ok());
    assert!(panic_count.load(Ordering::Relaxed) < 50);
    assert_eq!(volume.top(IVec2::new(63, 0)), Some(11));
}

#[test]
fn a_function_of_layers_that_panics_is_reported_too() {
    let function = |area: ChunkArea| {
        assert!(area.key.level > 0 || area.key.index[0] == 0, "too far");
        vec![area.layer(|_, _| Texel::new(ROCK, 0, 0))]
    };
    let volume = Volume::from_function([128; 2], 0, function, Rules::default(), &paints()).unwrap();
    assert_eq!(volume.top(IVec2::new(100, 0)), None);
    assert_eq!(volume.top(IVec2::ZERO), Some(0));
    assert!(volume.fault().unwrap().to_string().ends_with("too far"));
}

#[test]
fn bad_heights_and_ids_without_a_class_are_named() {
    for heights in [5..5, -40_000..0, 0..32_769] {
        let refusal = Volume::from_generator(Generator::new(heights, 0, |_| 0), &paints());
        assert!(refusal.unwrap_err().to_string().contains("-32768..32768"));
    }

    let mut volume = world_of(|_| 200);
    assert_eq!(volume.id_at(IVec3::NEG_ONE), None);
    let fault = VolumeError::VoxelWithoutClass {
        id: 200,
        voxel: [-1; 3],
    };
    assert_eq!(volume.fault(), Some(&fault));
    let refusal = volume.edit(Brush::Set(200), VoxelShape::Voxel(IVec3::ZERO));
    assert_eq!(refusal, Err(VolumeError::EditWithoutClass { id: 200 }));
}
