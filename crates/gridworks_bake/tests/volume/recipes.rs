//! The settings of a volume's recipe, its errors, and the export of its world.

use crate::worlds::{make_world, placed, raw_file, refusal_of, row_of, run, runs_at, stored_world};
use glam::{DVec2, IVec2};
use gridworks_bake::cloud::{Bake, Tiles};
use gridworks_bake::read_recipe;
use gridworks_bake::volume::{VolumeRecipe, VoxelTiles};
use gridworks_core::Map;
use gridworks_formats::File;
use std::path::Path;

#[test]
fn a_recipe_of_version_1_gives_its_world() {
    let volume = stored_world(10).volume;
    assert_eq!(volume.size(), [8, 2]);

    let with_house = [run(-8, 96, 1), run(97, 99, 47), run(100, 100, 49)];
    assert_eq!(runs_at(&volume, 0, 0), [run(-8, -4, 1), run(-3, 0, 4)]);
    assert_eq!(runs_at(&volume, 2, 0), [run(-8, 46, 1)]);
    assert_eq!(runs_at(&volume, 4, 0), with_house);
    assert_eq!(runs_at(&volume, 7, 0), [run(-8, 196, 1)]);

    assert_eq!(volume.look(1).unwrap().color(99), [128; 3]);
    assert_eq!(volume.look(47).unwrap().color(0), [255, 0, 0]);
    assert_eq!(volume.look(49).unwrap().color(0), [0, 0, 255]);
    assert_eq!(volume.look(4).unwrap().color(0), [255; 3]);
    assert!(!volume.is_solid(4));
}

#[test]
fn the_highest_raw_sample_is_the_highest_height() {
    let text = r#"(layers: [(top: "a.raw", height_range: (0, 1000))], voxel_size: 0.05)"#;
    let file = File::new("a.volume.ron", text.into());
    let recipe: VolumeRecipe = read_recipe(&file).unwrap();
    let map = raw_file("a.raw", [0, 1, 32_768, 65_535]);
    let volume = recipe.with_files(&file, [map]).unwrap().volume;

    assert_eq!(volume.top(IVec2::new(0, 0)), Some(-1));
    assert_eq!(volume.top(IVec2::new(0, 1)), Some(9_999));
    assert_eq!(volume.top(IVec2::new(1, 1)), Some(19_999));
}

#[test]
fn layers_stack_from_the_lowest_height_to_the_highest() {
    let recipe = r#"(layers: [
        (top: "a"),
        (top: "b", bottom: 2, ids: 5, relative: true),
        (top: 1, ids: 3),
    ])"#;
    let ground = row_of(&[f32::NAN, -32_767.0, 32_761.0]);
    let volume = make_world(recipe, [("a", ground), ("b", row_of(&[7.0; 3]))]).volume;

    let on_lowest_ground = [
        run(-32_767, -32_767, 1),
        run(-32_765, -32_760, 5),
        run(-32_759, 1, 3),
    ];
    let on_highest_ground = [run(-32_767, 32_761, 1), run(32_763, 32_768, 5)];
    assert_eq!(runs_at(&volume, 0, 0), [run(-32_767, 1, 3)]);
    assert_eq!(runs_at(&volume, 1, 0), on_lowest_ground);
    assert_eq!(runs_at(&volume, 2, 0), on_highest_ground);
}

/// The surface of each column in the first row of the world of `recipe` over `heights`, or -1.
fn tops_of(recipe: &str, heights: &[f32]) -> Vec<i32> {
    let volume = make_world(recipe, [("a", row_of(heights))]).volume;
    let mut tops = Vec::new();
    for x in 0..volume.size()[0] as i32 {
        tops.push(volume.top(IVec2::new(x, 0)).map_or(-1, |top| top + 1));
    }
    tops
}

#[test]
fn gaps_spikes_and_steps_are_repaired() {
    let faulty = [10.0, 12.0, 900.0, 16.0, 18.0, 0.0, 0.0, 24.0];

    let clearing = r#"(layers: [(top: "a", no_data: 0, max_spike: 50)])"#;
    assert_eq!(tops_of(clearing, &faulty), [10, 12, -1, 16, 18, -1, -1, 24]);

    let filling = r#"(layers: [(top: "a", no_data: 0, max_spike: 50, fill_gaps: true)])"#;
    assert_eq!(tops_of(filling, &faulty), [10, 12, 14, 16, 18, 18, 24, 24]);

    let resampling = r#"(layers: [(top: "a")], texel_size: 2, voxel_size: 1)"#;
    assert_eq!(tops_of(resampling, &[0.0, 8.0]), [0, 2, 6, 8]);
}

#[test]
fn the_heights_of_columns_that_are_left_out_play_no_part() {
    for field in ["mask", "ids"] {
        let recipe = format!(r#"(layers: [(top: "a", {field}: "b")])"#);
        let heights = row_of(&[5.0, -2.0, -9999.0, f32::MIN]);
        let kept = row_of(&[1.0, 1.0, 0.0, 0.0]);
        let volume = make_world(&recipe, [("a", heights), ("b", kept)]).volume;

        assert_eq!(runs_at(&volume, 0, 0), [run(-2, 5, 1)]);
        assert_eq!(runs_at(&volume, 1, 0), [run(-2, -2, 1)]);
        assert_eq!(runs_at(&volume, 2, 0), []);
        assert_eq!(runs_at(&volume, 3, 0), []);
    }
}

/// Checks the error of a recipe of one layer over two texels, with these settings added.
#[track_caller]
fn assert_refused(layer_settings: &str, recipe_settings: &str, expected: &str) {
    let recipe = format!("(layers: [\n(top: \"a\",{layer_settings})], {recipe_settings})");
    let heights = row_of(&[4.0, 1.0]);
    let ids = row_of(&[10.0, 11.0]);
    let message = refusal_of(&recipe, [("a", heights), ("b", ids)]);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_bad_layer_is_refused_with_its_fault_and_the_place() {
    for (layer_settings, expected) in [
        (
            "hieght_scale: 2",
            "a.volume.ron: line 2, column 11: Unexpected field named `hieght_scale`",
        ),
        (
            "bottom: [1]",
            "expected the name of a map in quotes, or a number",
        ),
        (
            "bottom: 2",
            "layer 1, top a: at [1, 0] the bottom, 2, is above the top, 1",
        ),
        ("ids: \"b\"", "id 11, which is also the roof of id 10"),
        ("ids: 1.5", "holds 1.5 at [0, 0]"),
        ("mask: \"c\"", "there is no map \"c\""),
        ("relative: true", "nothing to be `relative` to"),
        (
            "height_scale: 1e5",
            "from 100000.0 at [1, 0] in layer 1, top a, to 400000.0 at [0, 0] in layer 1",
        ),
        ("height_scale: 0", "layer 1, top a: `height_scale` is 0"),
        ("height_scale: NaN", "`height_scale` is NaN"),
    ] {
        assert_refused(layer_settings, "", expected);
    }

    let without_class = "layer 1, top a, ids b: id 10 at [0, 0] is of class 2";
    assert_refused("ids: \"b\"", "classes: {1: ()}", without_class);
}

#[test]
fn a_bad_class_or_size_is_refused_with_its_fault() {
    for (recipe_settings, expected) in [
        (
            "classes: {1: (colors: [\"red\"])}",
            "\"red\" is not a colour",
        ),
        ("classes: {1: (scale: 0)}", "class 1 has a scale of 0"),
        (
            "classes: {1: (opacity: 60)}",
            "class 1 has an `opacity` of 60",
        ),
        (
            "classes: {1: (), 0: ()}",
            "an entry for 0, which is the id of air",
        ),
        ("classes: {1: (emission: -1)}", "an `emission` of -1"),
        ("voxel_height: 0", "`voxel_height` is 0"),
        ("voxel_size: 0", "`voxel_size` is 0"),
        (
            "voxel_size: 1e-9, texel_size: 1",
            "the limit is 1073741824 samples",
        ),
    ] {
        assert_refused("", recipe_settings, expected);
    }
}

#[test]
fn a_recipe_without_maps_or_with_maps_of_two_sizes_is_refused() {
    let two_layers = r#"(layers: [(top: "a"), (top: "b")])"#;
    let maps = [("a", row_of(&[4.0, 1.0])), ("b", row_of(&[1.0]))];
    assert_eq!(refusal_of(two_layers, maps), "b is 1 x 1, but a is 2 x 1");

    assert!(refusal_of("()", []).starts_with("the recipe needs a map"));
    assert_eq!(refusal_of("\r\n", []), "a.volume.ron: the file is empty");
}

/// A map of 600 x 3 texels of 2 m from `east`, whose heights rise from 0 to 12 again and again.
fn sawtooth(east: f64) -> Map {
    let map = Map::from_fn(600, 3, |x, _| (x % 7) as f32 * 2.0);
    placed(map, DVec2::new(east, 90.0), 2.0, "EPSG:2154")
}

#[test]
fn a_placed_world_exports_each_kept_voxel_where_it_lies() {
    let recipe = r#"(layers: [(top: "a", mask: "b")], shell: Solid)"#;
    let message = refusal_of(recipe, [("a", sawtooth(500.0)), ("b", sawtooth(1700.0))]);
    assert!(message.contains("another area"), "{message}");

    let world = make_world(recipe, [("a", sawtooth(500.0)), ("b", sawtooth(500.0))]);
    let tiles = VoxelTiles::new(&world, Path::new("a"));
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("a.vlod");
    let header = Bake::new(&tiles).run(&output).unwrap();

    let mut voxels_per_row = 0;
    for x in 0..600 {
        // The mask leaves out the columns whose top is 0.
        let top = x % 7;
        if top > 0 {
            voxels_per_row += top + 1;
        }
    }
    assert_eq!(header.root.point_count, 3 * voxels_per_row);

    let bounds = header.facts.bounds.unwrap();
    assert_eq!(bounds.min.to_array(), [503.0, 85.0, -1.0]);
    assert_eq!(bounds.max.to_array(), [1699.0, 89.0, 11.0]);
    assert_eq!(tiles.count(), 2);
    assert_eq!(header.facts.crs.as_deref(), Some("EPSG:2154"));
    assert!(header.facts.has_color);
}
