//! The `.raygrid` reader against mutated files, and meshes that must not be baked as they are.

use glam::{Affine3A, Vec3};
use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_core::{TriangleMesh, random::Stream};
use gridworks_formats::File;
use gridworks_gpu::testing::devices;
use gridworks_raygrid::*;
use std::sync::Arc;

const HEADER_WORDS: usize = 20;
/// The limits of floats, and of the fields that share a word.
const EDGE_WORDS: [u32; 14] = [
    0,
    1,
    3,
    16,
    0xffff,
    0x1_0000,
    0x0080_0000,
    0x1e00_0000,
    0x5400_0000,
    0x7f7f_ffff,
    0x7f80_0000,
    0x7fff_ffff,
    1 << 31,
    u32::MAX,
];

fn somewhere(stream: Stream, index: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| stream.unit(3 * index + axis) as f32 - 0.5))
}

/// Most triangles are in one clump, so that the voxel map has several levels.
fn sound_file(count: u32) -> Vec<u32> {
    let corner = |i: u32| somewhere(Stream(1), i) * if i < 9 { 1.0 } else { 0.05 };
    let triangles: Vec<_> = (0..count).map(|i| [0, 1, 2].map(|k| corner(3 * i + k))).collect();
    let settings = GridSettings { leaf_density: 12.0, ..Default::default() };
    let grid = RayGrid::build(TriangleMesh::from_triangles(&triangles).unwrap(), &settings).unwrap();
    bytemuck::pod_collect_to_vec(&raygrid::to_bytes(&grid))
}

/// Up to three changes, a third of them in the header, under a checksum that is right.
fn mutated(sound: &[u32], stream: Stream) -> File {
    let mut words = sound[..sound.len() - 1].to_vec();
    for change in 0..=stream.bits(0) % 3 {
        let pick = |what: u32, count: usize| stream.bits(8 * change + what) as usize % count;
        let at = pick(1, if pick(2, 3) == 0 { HEADER_WORDS } else { words.len() });
        match pick(3, 6) {
            0 => words[at] ^= 1 << pick(4, 32),
            1 => words[at] = EDGE_WORDS[pick(4, EDGE_WORDS.len())],
            2 => words[at] = words[pick(4, words.len())],
            3 => words[at] = words[at].wrapping_add([1, 4, u32::MAX, u32::MAX - 3][pick(4, 4)]),
            4 => words[at] = stream.bits(8 * change + 4),
            // Moves a word from one section's count to the other's, which keeps the length right.
            _ => (words[5], words[7]) = (words[5].wrapping_add(1), words[7].wrapping_sub(1)),
        }
    }
    words.push(crc32fast::hash(bytemuck::cast_slice(&words)));
    File::new("a.raygrid", bytemuck::cast_slice(&words).to_vec())
}

#[test]
fn a_mutated_file_is_refused_or_safe_for_rays() {
    let ray = |i: u32| {
        let origin = somewhere(Stream(2), i) * [0.05, 1.0, 1e3, 1e11][i as usize % 4];
        Ray::new(origin, if i.is_multiple_of(5) { Vec3::X } else { 0.05 * somewhere(Stream(3), i) - origin })
    };
    let rays: Vec<_> = (0..60).map(ray).collect();
    let (mut accepted, mut causes) = (Vec::new(), std::collections::BTreeSet::new());
    for (sound, seed) in [0, 1, 12, 90].map(sound_file).iter().cycle().zip(0..12_000) {
        match raygrid::read(&mutated(sound, Stream(seed))) {
            Ok(grid) => accepted
                .push(Instance { layers: 1 << (seed % 32), ..Instance::new(Arc::new(grid), Affine3A::IDENTITY) }),
            Err(error) => {
                causes.extend(error.to_string().split_once("the grid is damaged").map(|(_, cause)| cause.to_owned()))
            }
        }
    }
    assert!(accepted.len() > 500 && causes.len() >= 10, "{} accepted, and {causes:?}", accepted.len());

    for instance in &accepted {
        let scene = Scene::new(vec![instance.clone()]).unwrap();
        for (ray, outcome) in rays.iter().zip(scene.cast_batch(&rays, Query::Nearest, ALL_LAYERS)) {
            assert!(outcome.hit().is_ok() && scene.cast_all(ray, ALL_LAYERS, |_| true).is_ok());
        }
    }
    let scene = Scene::new(accepted).unwrap();
    for device in devices() {
        let (mut job, mut resident) = (GpuCaster::new(device).unwrap(), GpuScene::new(device).unwrap());
        resident.update(&scene).unwrap();
        for layer in 0..32 {
            for hit in job
                .cast(&resident, &rays, Query::Nearest, 1 << layer)
                .unwrap()
                .iter()
                .filter_map(|outcome| outcome.hit().unwrap())
            {
                assert!((hit.triangle as usize) < scene.instances()[hit.instance as usize].grid.mesh().indices().len());
            }
        }
    }
}

/// One triangle, with the given additions to its node and to the file.
fn gltf(node: &str, root: &str) -> File {
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0, 1]}}], "nodes": [{{"mesh": 0 {node}}}, {{}}] {root},
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 36}}],
        "buffers": [{{"byteLength": 36, "uri": "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}}]}}"#
    );
    File::new("a.gltf", text.into())
}

fn baked(file: &File) -> Result<TriangleMesh, String> {
    file.mesh(&[]).and_then(|read| RayGridRecipe::default().triangles(file, read)).map_err(|error| error.to_string())
}

#[test]
fn a_skinned_gltf_is_refused_with_the_way_out() {
    assert_eq!(baked(&gltf("", "")).unwrap().indices().len(), 1);
    let sample = |folder| File::open(format!("{folder}/meshes/Fox.glb")).ok();
    let fox = std::env::var("GRIDWORKS_SAMPLES").ok().and_then(sample);
    for file in [gltf(r#", "skin": 0"#, r#", "skins": [{"joints": [1]}]"#)].into_iter().chain(fox) {
        let message = baked(&file).unwrap_err();
        assert!(message.contains("has a skin") && message.contains("rest_pose: true"), "{message}");
    }
}

#[test]
fn a_vertex_that_is_not_finite_and_an_index_out_of_range_are_named() {
    let obj = |text: &str| baked(&File::new("a.obj", format!("v 0 0 0\nv 1 0 0\n{text}").into())).unwrap_err();
    assert_eq!(obj("v 0 nan 0\nf 1 2 3"), "a.obj: vertex 2 is not finite");
    assert_eq!(obj("v 0 1 0\nf 1 2 4"), "a.obj: a face names a vertex that is not there");
    let stretched = gltf(r#", "scale": [3e38, 1, 1], "translation": [3e38, 0, 0]"#, "");
    assert_eq!(baked(&stretched).unwrap_err(), "a.gltf: vertex 1 is not finite");
}
