//! MagicaVoxel files: their scene graphs, their palettes, and the faults that they can have.

use crate::worlds::{exported_positions, stored};
use glam::IVec3;
use gridworks_bake::volume::VolumeRecipe;
use gridworks_formats::File;
use std::fs;

/// `scene.vox` has a model of 3 x 2 x 1 three times: shifted, turned a quarter about z, and
/// mirrored along x by its group. A hidden layer and a hidden node have another of two voxels.
///
/// These are its voxels in the file's axes, each with its colour index.
const SCENE: [([i32; 3], u16); 12] = [
    ([9, -1, 0], 1),
    ([10, -1, 0], 1),
    ([11, -1, 0], 2),
    ([9, 0, 0], 3),
    ([0, 9, 5], 1),
    ([0, 10, 5], 1),
    ([0, 11, 5], 2),
    ([-1, 9, 5], 3),
    ([-12, -1, 1], 1),
    ([-13, -1, 1], 1),
    ([-14, -1, 1], 2),
    ([-12, 0, 1], 3),
];

#[test]
fn a_scene_graph_places_turns_mirrors_and_hides_its_models() {
    let file = stored("scene.vox");
    let scene = file.voxels().unwrap();
    assert_eq!(scene.voxel_count(), 12);
    assert_eq!(scene.hidden_count(), 4);

    let world = VolumeRecipe::default().with_vox(&file).unwrap();
    for ([x, y, z], index) in SCENE {
        let id = world.volume.id_at(IVec3::new(x, z, -1 - y));
        assert_eq!(id, Some(index), "at {x} {y} {z}");
    }
    let exported = exported_positions(&world);
    assert_eq!(exported.len(), SCENE.len());
    for (voxel, _) in SCENE {
        assert!(exported.contains(&(IVec3::from(voxel).as_dvec3() + 0.5)));
    }

    let [red, glowing, glass] = [1, 2, 3].map(|id| world.volume.look(id).unwrap());
    assert_eq!(red.color(0), [255, 0, 0]);
    assert_eq!(glowing.emission, 2.0);
    assert_eq!(glass.opacity, 0.25);
}

#[test]
fn a_recipe_names_a_model_and_overrides_its_palette() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.vox"), stored("scene.vox").bytes()).unwrap();
    let open = |text: &str| {
        VolumeRecipe::open(&File::new(folder.path().join("a.volume.ron"), text.into()))
    };

    let world = open(r#"(model: "a.vox", voxel_size: 0.1, classes: {1: (solid: false)})"#).unwrap();
    assert_eq!(world.voxel_size, 0.1);
    assert!(!world.volume.is_solid(1) && world.volume.is_solid(2));

    let error = open(r#"(model: "a.vox", layers: [(top: 1)])"#).unwrap_err();
    assert!(error.to_string().contains("either `layers` or a `model`"));
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn chunk(name: &str, content: &[u8], children: &[u8]) -> Vec<u8> {
    let sizes = bytes_of(&[content.len() as u32, children.len() as u32]);
    [name.as_bytes(), &sizes, content, children].concat()
}

fn group(id: u32, children: &[u32]) -> Vec<u8> {
    let words = [&[id, 0, children.len() as u32], children].concat();
    chunk("nGRP", &bytes_of(&words), &[])
}

fn shape(id: u32, model: u32) -> Vec<u8> {
    chunk("nSHP", &bytes_of(&[id, 0, 1, model, 0]), &[])
}

/// A transform whose one frame has one attribute.
fn transform(id: u32, child: u32, key: &str, value: &str) -> Vec<u8> {
    let mut content = bytes_of(&[id, 0, child, u32::MAX, 0, 1, 1]);
    for text in [key, value] {
        content.extend(bytes_of(&[text.len() as u32]));
        content.extend(text.bytes());
    }
    chunk("nTRN", &content, &[])
}

/// A file whose model of 3 x 3 x 3 has its first voxel `count` times, and then `chunks`.
fn file_with(count: u32, chunks: &[Vec<u8>]) -> File {
    let size = chunk("SIZE", &bytes_of(&[3, 3, 3]), &[]);
    let voxels = [bytes_of(&[count]), [0, 0, 0, 1].repeat(count as usize)].concat();
    let children = [size, chunk("XYZI", &voxels, &[]), chunks.concat()].concat();
    let main = chunk("MAIN", &[], &children);
    File::new("a.vox", [b"VOX ", &bytes_of(&[150])[..], &main].concat())
}

#[test]
fn a_model_without_a_graph_stands_on_the_origin_in_the_stock_palette() {
    let world = VolumeRecipe::default()
        .with_vox(&file_with(1, &[]))
        .unwrap();
    assert_eq!(world.volume.id_at(IVec3::new(-1, 0, 0)), Some(1));
    assert_eq!(world.volume.look(1).unwrap().color(0), [255; 3]);
}

/// Groups that each hold the next `width` times, down to a shape.
fn nested_groups(depth: u32, width: usize) -> Vec<Vec<u8>> {
    let groups = (0..depth).map(|id| group(id, &vec![id + 1; width]));
    groups.chain([shape(depth, 0)]).collect()
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_its_fault() {
    let far_apart = vec![
        group(0, &[1, 2]),
        shape(1, 0),
        transform(2, 1, "_t", "70000 0 0"),
    ];
    let nested_chunks = chunk("MAIN", &[], &chunk("MAIN", &[], &[]));
    for (chunks, fault) in [
        (vec![group(0, &[1]), group(1, &[0])], "cycle through node 0"),
        (vec![transform(0, 0, "_t", "0 0 0")], "cycle through node 0"),
        (vec![group(0, &[9])], "node 9, which is missing"),
        (vec![shape(0, 0), shape(0, 0)], "two nodes have the id 0"),
        (vec![shape(0, 1)], "names model 1"),
        (vec![transform(0, 1, "_r", "3")], "not a rotation"),
        (vec![transform(0, 1, "_t", "1 2")], "not a translation"),
        (
            vec![chunk("nGRP", &bytes_of(&[0, 0, 999]), &[])],
            "0 of its 1 nodes",
        ),
        (vec![nested_chunks], "has chunks within it"),
        (nested_groups(300, 1), "more than 256 nodes deep"),
        (nested_groups(60, 2), "unfolds to more than 262144 nodes"),
        (nested_groups(16, 2), "the limit is 268435456"),
        (far_apart, "a side is at most 65536"),
    ] {
        let error = VolumeRecipe::default().with_vox(&file_with(5000, &chunks));
        let message = error.unwrap_err().to_string();
        assert!(message.starts_with("a.vox: "), "{message}");
        assert!(message.contains(fault), "{message}");
    }
}
