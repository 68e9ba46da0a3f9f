//! Recipes with many classes, and endless worlds with their saved edits.

use crate::site::have_same_edits;
use crate::worlds::{make_world, row_of, run, runs_at, stored};
use glam::{IVec3, Vec3};
use gridworks_bake::volume::edits::{self, LoadedEdits};
use gridworks_bake::volume::{VolumeInput, VolumeRecipe};
use gridworks_formats::File;
use gridworks_volume::{Brush, Generator, Stamp, VoxelShape};

#[test]
fn a_class_of_any_id_has_a_texture_for_each_face() {
    let recipe = r#"(
        layers: [(top: "a", ids: 200), (top: 5, ids: 4000)],
        classes: {
            200: (texture: "dirt", faces: (top: "grass", sides: "edge", north: "moss")),
            201: (faces: (east: "leaves"), cutout: true, emission: 2),
            4000: (opacity: 0.5, solid: false),
            4001: (opacity: 0.5, solid: false, liquid: false),
        },
    )"#;
    let world = make_world(recipe, [("a", row_of(&[3.0]))]);
    assert_eq!(
        runs_at(&world.volume, 0, 0),
        [run(0, 3, 200), run(4, 5, 4000)]
    );

    let names = world.classes[&200].texture_names();
    assert!(names.eq(["edge", "edge", "grass", "dirt", "edge", "moss"]));
    assert_eq!(world.classes[&201].texture_of(IVec3::X), Some("leaves"));
    assert_eq!(world.classes[&201].texture_of(IVec3::NEG_X), None);

    let look_of = |id| world.volume.look(id).unwrap();
    assert!(look_of(201).is_cutout && look_of(201).emission == 2.0);
    assert!(look_of(4000).is_liquid && !look_of(4001).is_liquid);
}

/// Endless level ground, whose voxels are half as high as they are wide.
fn plain(seed: u64) -> VolumeInput {
    let recipe = VolumeRecipe {
        voxel_height: Some(0.5),
        ..Default::default()
    };
    let generator = Generator::new(-20..0, seed, |_| 1);
    recipe.with_generator(generator).unwrap()
}

#[test]
fn edits_and_stamps_of_an_endless_world_come_back_from_a_file() {
    let world = plain(1);
    let model = VolumeRecipe::default()
        .with_vox(&stored("scene.vox"))
        .unwrap();
    let mut edited = world.volume.clone();
    let pit = VoxelShape::Sphere(Vec3::new(-70_000.0, 0.0, 0.0), 4.0);
    edited.edit(Brush::Clear, pit).unwrap();
    let far_away = Stamp::at(IVec3::new(300_000_000, 0, -300_000_000));
    edited.stamp(&model.volume, &far_away).unwrap();
    let file = File::new("a", edits::to_bytes(&edited, &world));

    let mut volume = plain(1).volume;
    let loaded = edits::load(&mut volume, &world, &file).unwrap();
    assert_eq!(loaded, LoadedEdits::default());
    assert!(have_same_edits(&volume, &edited));
    assert!(volume.swatches().eq(edited.swatches()));
    assert_eq!(volume.swatches().count(), 3);

    let (carried, loaded) = edits::carry(&edited, &world, &plain(2)).unwrap();
    assert!(loaded.maps_differ);
    assert!(have_same_edits(&carried, &edited));
}

#[test]
fn edits_of_version_3_open_whole() {
    let world = plain(0);
    let mut volume = world.volume.clone();
    let loaded = edits::load(&mut volume, &world, &stored("version3.edits")).unwrap();
    assert!(!loaded.was_moved);

    assert_eq!(volume.top([-100_000, -3].into()), Some(-3));
    assert_eq!(volume.top([5, 70_000].into()), Some(2));
    let look = volume.look(volume.id_at(IVec3::new(5, 2, 70_000)).unwrap());
    assert_eq!(look.unwrap().color(0), [0x10, 0x20, 0x30]);
    assert_eq!(look.unwrap().emission, 2.0);
}
