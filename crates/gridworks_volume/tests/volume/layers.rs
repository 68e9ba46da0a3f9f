//! Joining maps into a layer, and the errors for bad maps and rules.

use crate::backends::{agreed_voxels, scaled_rules};
use gridworks_core::Map;
use gridworks_volume::{
    LayerMaps, Numbering, Numbers, Rules, Shell, Texel, VolumeError, VolumeMaps,
};

#[test]
fn consecutive_labels_leave_room_for_roofs() {
    let top = Map::from_fn(3, 1, |_, _| 1.0);
    let labels = Map::from_fn(3, 1, |x, _| x as f32);
    let layer = LayerMaps {
        ids: Numbers::Map(&labels),
        numbering: Numbering::Consecutive { ground: 1 },
        ..LayerMaps::new(&top)
    };
    let rules = Rules::default();
    let maps = layer.join(&rules, &[]).unwrap();

    let voxels = agreed_voxels(&maps, &rules);
    let ids: Vec<u16> = voxels.iter().map(|voxel| voxel.id).collect();
    assert_eq!(ids, [1, 1, 10, 11, 12, 13]);
}

#[test]
fn a_measured_height_is_that_of_a_top_face_at_any_scale() {
    let top = Map::from_fn(4, 4, |_, _| 4.0);
    // At a scale of 3, the top faces of blocks lie at 2, 5, 8 and so on.
    for (scale, heights) in [(1, -1..=3), (3, -1..=4)] {
        let rules = scaled_rules(Shell::Solid, [scale; 3]);
        let maps = LayerMaps::new(&top).join(&rules, &[]).unwrap();
        let mut voxels = agreed_voxels(&maps, &rules);
        voxels.retain(|voxel| voxel.x == 0 && voxel.z == 0);
        assert!(voxels.iter().map(|voxel| voxel.y).eq(heights), "{voxels:?}");
    }
}

#[test]
fn a_map_of_another_size_is_named() {
    let top = Map::from_fn(2, 2, |_, _| 3.0);
    let ids = Map::from_fn(3, 2, |_, _| 1.0);
    let layer = LayerMaps {
        ids: Numbers::Map(&ids),
        ..LayerMaps::new(&top)
    };

    let error = layer.join(&Rules::default(), &[]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the `ids` map is 3 x 2, but the first map is 2 x 2"
    );
}

#[test]
fn bad_rules_are_named() {
    let maps = VolumeMaps::from_fn([1, 1], |_, _| Texel::new(u16::MAX, 0, 0)).unwrap();

    let zero_scale = scaled_rules(Shell::Solid, [1, 0, 1]);
    let bad_scale = VolumeError::BadScale { class: 2, scale: 0 };
    assert_eq!(zero_scale.check(&maps), Err(bad_scale));

    let roof_overflows = VolumeError::RoofOverflows {
        id: u16::MAX,
        roof_offset: 1,
    };
    assert_eq!(Rules::default().check(&maps), Err(roof_overflows));
}
