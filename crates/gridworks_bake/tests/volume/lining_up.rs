//! How the maps of a recipe line up by their coordinates, in any resolution, rotation and system.

use crate::worlds::{
    CORNER, ONE_LAYER, UTM, exported_positions, level_map, make_world, placed, refusal_of, row_of,
    surface_at,
};
use glam::{DAffine2, DVec2, IVec2};
use gridworks_core::{Map, MapPlacement};

const METRES_PER_DEGREE: f64 = 111_195.0;

#[test]
fn a_layer_of_another_extent_and_resolution_lines_up_by_its_coordinates() {
    let ground = placed(level_map(5, 10.0), CORNER, 2.0, UTM);
    let houses = Map::from_fn(20, 4, |x, y| (1 + x + 20 * y) as f32);
    let houses = placed(houses, CORNER + DVec2::new(3.0, -4.0), 1.0, UTM);
    let maps = [("a", ground), ("b", houses)];
    let layers = r#"layers: [(top: "a"), (top: "b", relative: true, ids: 3)]"#;

    let fine = make_world(&format!("({layers}, voxel_size: 1)"), maps.clone());
    assert_eq!(fine.volume.size(), [10, 10]);
    assert_eq!(fine.corner, Some(CORNER));
    for x in 0..10 {
        for z in 0..10 {
            let mut height = 10;
            if x >= 3 && (4..8).contains(&z) {
                height += 1 + (x - 3) + 20 * (z - 4);
            }
            assert_eq!(surface_at(&fine, x, z), Some(f64::from(height)), "{x} {z}");
        }
    }

    let by_default = make_world(&format!("({layers})"), maps);
    assert_eq!(by_default.voxel_size, 2.0);
}

/// Gives `map` coordinates in [`UTM`], in any orientation.
fn oriented(mut map: Map, crs_from_texel: DAffine2) -> Map {
    map.placement = Some(MapPlacement {
        crs_from_texel,
        crs: Some(UTM.into()),
    });
    map
}

/// A different height for each texel of a map that is three wide.
fn numbered_height(x: u32, y: u32) -> f32 {
    (2 * (1 + x + 3 * y)) as f32
}

#[test]
fn a_turned_or_south_up_map_gives_the_world_of_an_upright_one() {
    let upright = placed(Map::from_fn(3, 2, numbered_height), CORNER, 2.0, UTM);
    let expected = exported_positions(&make_world(ONE_LAYER, [("a", upright)]));

    let turned = oriented(
        Map::from_fn(2, 3, |x, y| numbered_height(2 - y, x)),
        DAffine2::from_cols_array(&[0.0, -2.0, -2.0, 0.0, CORNER.x + 6.0, CORNER.y]),
    );
    let south_up = oriented(
        Map::from_fn(3, 2, |x, y| numbered_height(x, 1 - y)),
        DAffine2::from_cols_array(&[2.0, 0.0, 0.0, 2.0, CORNER.x, CORNER.y - 4.0]),
    );
    for map in [turned, south_up] {
        let world = make_world(ONE_LAYER, [("a", map)]);
        assert_eq!(exported_positions(&world), expected);
    }
}

#[test]
fn a_slanted_map_is_resampled_with_north_up() {
    let angle = 0.5;
    let ramp = oriented(
        Map::from_fn(100, 100, |x, _| x as f32),
        DAffine2::from_scale_angle_translation(DVec2::new(1.0, -1.0), angle, CORNER),
    );
    let recipe = r#"(layers: [(top: "a", height_scale: 100)])"#;
    let world = make_world(recipe, [("a", ramp)]);
    assert_eq!(world.volume.size(), [136, 136]);
    assert_eq!(surface_at(&world, 0, 0), None);

    let column_middle = world.corner.unwrap() + DVec2::new(70.5, -60.5);
    let along_ramp = (column_middle - CORNER).dot(DVec2::from_angle(angle)) - 0.5;
    let height = surface_at(&world, 70, 60).unwrap();
    assert!((height - 100.0 * along_ramp).abs() < 0.51);
}

/// The positions in `map_crs` of five columns of a world of 2 m voxels at [`CORNER`] in
/// `world_crs`.
///
/// They are read off two ramps in `map_crs`, one along each axis, whose texels have `texel_size`
/// and start at `map_corner`.
fn column_positions(
    world_crs: &str,
    map_crs: &str,
    map_corner: DVec2,
    texel_size: f64,
) -> Vec<DVec2> {
    const RISE_PER_TEXEL: f64 = 3000.0;
    let recipe = format!(
        r#"(layers: [(top: "a"), (top: "b", smooth: true, height_scale: {RISE_PER_TEXEL})])"#
    );
    let ground = placed(level_map(100, 0.0), CORNER, 2.0, world_crs);

    let east_ramp = Map::from_fn(40, 40, |x, _| x as f32 + 0.5);
    let east_ramp = placed(east_ramp, map_corner, texel_size, map_crs);
    let rising_east = make_world(&recipe, [("a", ground.clone()), ("b", east_ramp)]);

    let south_ramp = Map::from_fn(40, 40, |_, y| y as f32 + 0.5);
    let south_ramp = placed(south_ramp, map_corner, texel_size, map_crs);
    let rising_south = make_world(&recipe, [("a", ground), ("b", south_ramp)]);

    let mut positions = Vec::new();
    for [x, z] in [[0, 0], [31, 33], [63, 63], [70, 17], [99, 95]] {
        let east = surface_at(&rising_east, x, z).unwrap();
        let south = surface_at(&rising_south, x, z).unwrap();
        let texels = DVec2::new(east, -south) / RISE_PER_TEXEL;
        positions.push(map_corner + texels * texel_size);
    }
    positions
}

/// The right positions are from pyproj.
#[test]
fn a_layer_in_another_system_is_reprojected_within_a_centimetre() {
    let in_degrees = [
        [11.719_371_591_3, 48.720_905_562_3],
        [11.720_181_596_8, 48.720_292_603_0],
        [11.721_021_653_8, 48.719_732_911_8],
        [11.721_256_408_0, 48.720_555_121_1],
        [11.721_968_393_9, 48.719_134_702_8],
    ];
    let positions = column_positions("EPSG:32632", "EPSG:4326", DVec2::new(11.719, 48.722), 1e-4);
    for (found, expected) in positions.into_iter().zip(in_degrees) {
        let error_metres = found.distance(expected.into()) * METRES_PER_DEGREE;
        assert!(error_metres < 0.01, "{found}");
    }

    let in_zone_33 = [
        [258_725.700_2, 5_401_624.553_7],
        [258_782.330_0, 5_401_553.866_2],
        [258_841.426_1, 5_401_489.004_2],
        [258_862.623_0, 5_401_579.638_3],
        [258_908.184_5, 5_401_419.524_4],
    ];
    let positions = column_positions(UTM, "EPSG:25833", DVec2::new(258_700.0, 5_401_650.0), 7.0);
    for (found, expected) in positions.into_iter().zip(in_zone_33) {
        assert!(found.distance(expected.into()) < 0.01, "{found}");
    }
}

#[test]
fn a_first_map_in_degrees_lies_in_its_utm_zone_unless_its_texels_are_given_a_size() {
    let corner = DVec2::new(9.5, 48.01);
    let map = placed(level_map(100, 300.0), corner, 1e-4, "EPSG:4326");

    let in_utm = make_world(ONE_LAYER, [("a", map.clone())]);
    // From pyproj: the west of the map's north-west corner, and the north of its north-east one.
    let expected_corner = DVec2::new(537_290.494, 5_317_537.508);
    assert!(in_utm.corner.unwrap().abs_diff_eq(expected_corner, 0.01));
    assert_eq!(in_utm.crs.as_deref(), Some("EPSG:32632"));
    assert_eq!(in_utm.voxel_size, 7.459);
    assert_eq!(in_utm.volume.size(), [101, 150]);
    assert_eq!(in_utm.volume.top(IVec2::new(50, 75)), Some(39));

    let as_given = make_world(r#"(layers: [(top: "a")], texel_size: 10)"#, [("a", map)]);
    assert_eq!(as_given.volume.size(), [100, 100]);
    assert_eq!(as_given.corner, None);
}

#[test]
fn maps_in_degrees_may_cross_the_date_line_or_cover_the_earth() {
    for (corner, texel_size) in [
        (DVec2::new(179.99, -17.0), 0.001),
        (DVec2::new(-180.0, 90.0), 18.0),
        (DVec2::new(0.0, 90.0), 18.0),
    ] {
        // A voxel is about as wide as a texel, so each texel is some ten voxels above the one to
        // its west.
        let ramp = Map::from_fn(20, 10, |x, _| (f64::from(x) * texel_size * 1.1e6) as f32);
        let ramp = placed(ramp, corner, texel_size, "EPSG:4326");
        let volume = make_world(ONE_LAYER, [("a", ramp)]).volume;

        let width = volume.size()[0];
        assert!((20..=21).contains(&width), "{corner}: {width}");
        for x in 1..20 {
            let top = volume.top(IVec2::new(x, 5)).unwrap();
            let top_to_the_west = volume.top(IVec2::new(x - 1, 5)).unwrap();
            let rise = top - top_to_the_west;
            assert!((8..=11).contains(&rise), "{corner}: {rise} at {x}");
        }
    }
}

#[test]
fn a_layer_that_cannot_be_lined_up_is_refused_with_both_systems() {
    let recipe = r#"(layers: [(top: "a"), (top: "b", relative: true)])"#;
    let ground = placed(row_of(&[1.0, 2.0]), CORNER, 1.0, UTM);

    for (crs, corner) in [
        ("EPSG:25833", CORNER),
        ("Site grid 7", CORNER),
        (UTM, CORNER + DVec2::X * 2.0),
    ] {
        let elsewhere = placed(row_of(&[1.0, 2.0]), corner, 1.0, crs);
        let message = refusal_of(recipe, [("a", ground.clone()), ("b", elsewhere)]);
        for part in ["layer 2, top b", "coordinate system", UTM, crs] {
            assert!(message.contains(part), "{message}");
        }
    }

    assert_eq!(
        refusal_of(recipe, [("a", ground), ("b", row_of(&[1.0]))]),
        "b is 1 x 1, but a is 2 x 1, and b has no coordinates to line it up by"
    );
}
