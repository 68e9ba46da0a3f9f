//! Many classes beside buildings: which ids an edit may use, and how their faces are drawn.

use crate::backends::agreed_voxels;
use crate::landscape::{HOUSE, Landscape, ROCK, ROOF};
use glam::{IVec2, IVec3};
use gridworks_core::Map;
use gridworks_volume::{
    Brush, ChunkArea, ChunkKey, LayerMaps, Numbering, Numbers, Paint, Rules, Texel, Volume,
    VolumeError, VolumeMaps, VoxelShape,
};
use std::collections::BTreeMap;

const HIGH_UP: VoxelShape = VoxelShape::Voxel(IVec3::new(0, 99, 0));

fn plain_paints(ids: impl IntoIterator<Item = u16>) -> BTreeMap<u16, Paint> {
    ids.into_iter().map(|id| (id, Paint::default())).collect()
}

#[test]
fn an_unknown_id_becomes_a_building_only_when_that_is_asked_for() {
    let town = Landscape {
        size: [40, 40],
        seed: 3,
    };
    for mut volume in [town.volume_from_maps(), town.volume_from_function()] {
        for brush in [Brush::Set(200), Brush::Paint(200)] {
            let refusal = VolumeError::EditWithUnknownBuilding { id: 200 };
            assert_eq!(volume.edit(brush, HIGH_UP), Err(refusal));
        }
        for brush in [Brush::Set(HOUSE), Brush::Set(ROOF), Brush::Building(200)] {
            assert_eq!(volume.edit(brush, HIGH_UP).unwrap().voxel_count, 1);
        }
        assert!(volume.edit(Brush::Set(200), HIGH_UP).is_ok());
    }
}

#[test]
fn a_building_that_a_function_brings_up_later_can_be_copied() {
    let function = |area: ChunkArea| {
        let id_at = |x| if x == 1 { 500 } else { ROCK };
        vec![area.layer(|x, _| Texel::new(id_at(x), 0, 3))]
    };
    let paints = BTreeMap::new();
    let volume = Volume::from_function([4096; 2], 0, function, Rules::default(), &paints);
    let mut volume = volume.unwrap();
    let id = volume.id_at(IVec3::X).unwrap();
    assert_eq!(volume.edit(Brush::Set(id), HIGH_UP).unwrap().voxel_count, 1);
}

#[test]
fn thousands_of_classes_stand_beside_buildings_on_every_back_end() {
    const BUILDING: u16 = 5000;
    let id_at = |x, z| {
        if x == 0 {
            BUILDING
        } else {
            (10 + x + 64 * z) as u16
        }
    };
    let maps = VolumeMaps::from_fn([64; 2], |x, z| Texel::new(id_at(x, z), 0, 1)).unwrap();
    let paints = plain_paints((1..4200).chain([60_000]));
    let mut volume = Volume::from_maps(vec![maps.clone()], Rules::default(), &paints).unwrap();

    for voxel in agreed_voxels(&maps, volume.rules()) {
        let id = id_at(voxel.x.into(), voxel.z.into());
        let is_roof = id == BUILDING && voxel.y == 1;
        assert_eq!(voxel.id, id + u16::from(is_roof));
    }
    assert_eq!(volume.column(IVec2::new(62, 2)).len(), 1);
    assert_eq!(volume.look(200).unwrap().class, 200);
    assert_eq!(volume.look(BUILDING).unwrap().class, 2);
    assert!(volume.edit(Brush::Set(60_000), HIGH_UP).is_ok());
}

#[test]
fn a_building_never_passes_for_a_class() {
    let maps = VolumeMaps::from_fn([1, 1], |_, _| Texel::new(20, 0, 1)).unwrap();
    let refusal = Volume::from_maps(vec![maps], Rules::default(), &plain_paints([2, 21]));
    let roof_taken = VolumeError::ClassIdTaken { id: 20, class: 21 };
    assert_eq!(refusal.unwrap_err(), roof_taken);

    let ones = Map::from_fn(1, 1, |_, _| 1.0);
    let layer = LayerMaps {
        ids: Numbers::Map(&ones),
        numbering: Numbering::Consecutive { ground: 0 },
        ..LayerMaps::new(&ones)
    };
    let mut rules = Rules::default();
    rules.add_classes([10]);
    let id_taken = VolumeError::ClassIdTaken { id: 10, class: 10 };
    assert_eq!(layer.join(&rules, &[]).unwrap_err(), id_taken);
}

#[test]
fn a_cutout_hides_no_face_and_a_part_splits_by_its_normals() {
    const LEAVES: u16 = 30;
    let mut paints = plain_paints([ROCK, LEAVES]);
    paints.entry(LEAVES).or_default().is_cutout = true;
    let maps = VolumeMaps::from_fn([2, 1], |x, _| Texel::new([ROCK, LEAVES][x as usize], 0, 0));
    let volume = Volume::from_maps(vec![maps.unwrap()], Rules::default(), &paints).unwrap();

    let mesh = volume.mesh(ChunkKey::root(volume.size()), &|class| class == LEAVES);
    let [rock, leaves] = &mesh.parts[..] else {
        panic!("{mesh:?}")
    };
    assert_eq!(rock.positions.len(), 6 * 4);
    assert_eq!(leaves.positions.len(), 5 * 4);

    let by_height = rock.split_by(|normal| normal.y);
    let vertex_counts = by_height.values().map(|part| part.positions.len());
    assert!(vertex_counts.eq([4, 16, 4]));
    assert!(by_height[&1].positions.iter().all(|[_, y, _]| *y == 1.0));
}
