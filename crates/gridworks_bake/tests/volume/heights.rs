//! What the samples of a height map stand for: scales, offsets, units and altitude.

use crate::worlds::{
    CORNER, ONE_LAYER, UTM, exported_positions, make_world, placed, row_of, surface_at,
};
use glam::{DVec2, DVec3, IVec2};
use gridworks_bake::volume::{Layer, VolumeInput};
use gridworks_core::Units;
use std::ops::Range;

/// New York Long Island, in US survey feet.
const IN_FEET: &str = "EPSG:2263";

#[test]
fn a_files_scale_offset_and_unit_apply_unless_the_recipe_overrides_them() {
    let mut map = placed(row_of(&[1000.0]), CORNER, 0.1, UTM).of_integers(16, false);
    map.scale = 0.5;
    map.offset = 500.0;
    map.units.vertical = Some(Units::FOOT);

    for (setting, height) in [
        ("", 304.8),
        ("height_scale: 0.3048", 304.8),
        ("height_scale: 0.1", 100.0),
        ("height_scale: 1", 1000.0),
        ("height_scale: 0.1, height_offset: 50", 150.0),
        ("height_offset: 10", 162.4),
        ("height_offset: 0", 152.4),
        ("height_range: (0, 6553.5)", 100.0),
    ] {
        let recipe = format!(r#"(layers: [(top: "a", {setting})])"#);
        let world = make_world(&recipe, [("a", map.clone())]);
        assert_eq!(surface_at(&world, 0, 0), Some(height), "{setting}");
    }
}

#[test]
fn a_recipe_that_is_written_and_read_overrides_what_it_did() {
    for text in [
        r#"Layer(top: Some("a"))"#,
        "(height_scale: 1.0)",
        "(height_offset: 0.0)",
        "(height_scale: 0.5)",
    ] {
        let layer: Layer = ron::from_str(text).unwrap();
        assert_eq!(layer.forces_scale_of_one, text.contains("scale: 1"));

        let written = ron::to_string(&layer).unwrap();
        let read_back: Layer = ron::from_str(&written).unwrap();
        assert_eq!(read_back, layer);
    }
}

#[test]
fn a_map_in_feet_makes_a_world_in_metres_and_is_exported_in_feet() {
    let corner = DVec2::new(1_000_000.0, 200_000.0);
    let map = placed(row_of(&[300.0, 330.0]), corner, 3.0, IN_FEET);

    let world = make_world(ONE_LAYER, [("a", map.clone())]);
    let corner_in_metres = corner * Units::US_SURVEY_FOOT;
    assert!((world.voxel_size - 3.0 * Units::US_SURVEY_FOOT).abs() < 1e-9);
    assert!(world.corner.unwrap().abs_diff_eq(corner_in_metres, 1e-6));
    assert_eq!(surface_at(&world, 0, 0), Some(91.44));
    assert_eq!(surface_at(&world, 1, 0), Some(100.584));

    let mut highest = DVec3::MIN;
    for position in exported_positions(&world) {
        highest = highest.max(position);
    }
    let expected = DVec3::new(1_000_004.5, 199_998.5, 328.5);
    assert!(highest.abs_diff_eq(expected, 1e-6), "{highest}");

    let as_given = make_world(r#"(layers: [(top: "a")], texel_size: 3)"#, [("a", map)]);
    assert_eq!(as_given.voxel_size, 3.0);
    assert_eq!(surface_at(&as_given, 1, 0), Some(330.0));
}

/// Three columns of 5 cm voxels at `altitude`: under water, on a slope, and under a low house.
fn shore_at(altitude: f64, bottom_setting: &str) -> VolumeInput {
    let water_height = altitude + 1.0;
    let lightest_height = altitude + 4.0;
    let recipe = format!(
        r##"(
            layers: [
                (top: "a", {bottom_setting}),
                (top: {water_height}, ids: 3),
                (top: 0.5, ids: 4, mask: "b", relative: true),
            ],
            classes: {{
                1: (colors: ["#000000", "#c8c8c8"], heights: ({altitude}, {lightest_height})),
                3: (),
                4: (),
            }},
        )"##
    );

    let heights = [0.0, 2.05, 3.0].map(|height| (altitude + height) as f32);
    let ground = placed(row_of(&heights), CORNER, 0.05, UTM);
    let houses = row_of(&[0.0, 0.0, 1.0]);
    make_world(&recipe, [("a", ground), ("b", houses)])
}

/// The lowest and the highest exported point of `world`, above `altitude`.
fn exported_heights(world: &VolumeInput, altitude: f64) -> Range<f64> {
    let mut lowest = f64::MAX;
    let mut highest = f64::MIN;
    for position in exported_positions(world) {
        lowest = lowest.min(position.z - altitude);
        highest = highest.max(position.z - altitude);
    }
    lowest..highest
}

#[test]
fn fine_voxels_work_at_any_altitude() {
    for altitude in [1700.0, 8000.0, -430.0, -10_900.0] {
        for bottom_setting in [String::new(), format!("bottom: {}", altitude - 1.0)] {
            let world = shore_at(altitude, &bottom_setting);
            for (x, expected) in [(0, 1.0), (1, 2.05), (2, 3.5)] {
                let height = surface_at(&world, x, 0).unwrap() - altitude;
                let error = (height - expected).abs();
                assert!(error < 1e-6, "{altitude} {bottom_setting}");
            }

            let ground = world.volume.column(IVec2::new(2, 0))[0];
            let ground_color = world.volume.look(1).unwrap().color(ground.end - 1);
            assert_eq!(ground_color, [150; 3]);

            let heights = exported_heights(&world, altitude);
            assert!((heights.end - 3.475).abs() < 1e-6);
            if bottom_setting.is_empty() {
                assert!((-26.0..0.0).contains(&heights.start));
            } else {
                assert!((heights.start + 1.025).abs() < 1e-6);
            }
        }
    }
}

#[test]
fn the_base_height_is_0_for_a_world_that_fits_and_lets_one_be_65536_voxels_tall() {
    let fitting = make_world(ONE_LAYER, [("a", row_of(&[-32_767.0, 32_768.0]))]);
    assert_eq!(fitting.base_height, 0.0);

    let all_16_bits = make_world(ONE_LAYER, [("a", row_of(&[-32_768.0, 32_767.0]))]);
    assert_eq!(surface_at(&all_16_bits, 0, 0), Some(-32_768.0));
    assert_eq!(surface_at(&all_16_bits, 1, 0), Some(32_767.0));

    let tall = make_world(ONE_LAYER, [("a", row_of(&[1000.0, 66_535.0]))]);
    assert_eq!(surface_at(&tall, 0, 0), Some(1000.0));
    assert_eq!(surface_at(&tall, 1, 0), Some(66_535.0));

    let with_sea = r#"(layers: [(top: "a"), (top: 0, ids: 3)])"#;
    let over_a_hidden_sea = make_world(with_sea, [("a", row_of(&[160_000.0]))]);
    assert_eq!(surface_at(&over_a_hidden_sea, 0, 0), Some(160_000.0));
}

#[test]
fn a_coarse_map_takes_a_vertical_step_of_its_own() {
    let map = placed(row_of(&[412.2, 423.9]), CORNER, 30.0, UTM);
    let cubes = make_world(ONE_LAYER, [("a", map.clone())]);
    assert_eq!(surface_at(&cubes, 0, 0), surface_at(&cubes, 1, 0));

    let recipe = r#"(layers: [(top: "a"), (top: 415, ids: 3)], voxel_height: 0.5)"#;
    let world = make_world(recipe, [("a", map)]);
    assert_eq!(world.voxel_size, 30.0);
    assert_eq!(surface_at(&world, 0, 0), Some(415.0));
    assert_eq!(surface_at(&world, 1, 0), Some(424.0));
    assert_eq!(exported_heights(&world, 0.0).end, 423.75);
}
