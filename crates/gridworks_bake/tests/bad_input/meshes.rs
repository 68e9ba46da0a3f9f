//! The readers of meshes on mutations of a valid file.

use crate::fuzzing::fuzz;
use crate::heap::MIB;
use gridworks_formats::{File, FileError, MeshOptions};
use std::collections::BTreeMap;

fn fuzz_mesh(name: &'static str, valid: &[u8], max_bytes: usize) {
    fuzz(valid, max_bytes, move |bytes| read_mesh(name, bytes));
}

/// Reads a mesh, and checks that its anchor and its area are finite.
fn read_mesh(name: &str, bytes: Vec<u8>) -> Result<(), FileError> {
    let mesh_file = File::new(name, bytes).mesh(&[])?;
    assert!(mesh_file.placement.anchor.is_finite());
    assert!(mesh_file.measures.area.is_finite());
    Ok(())
}

/// Reads one of the compressed glTF files that the tests of the readers keep.
fn packed_gltf(name: &str) -> Vec<u8> {
    let crate_folder = env!("CARGO_MANIFEST_DIR");
    let path = format!("{crate_folder}/../gridworks_formats/tests/meshes/packed/{name}");
    std::fs::read(path).unwrap()
}

#[test]
fn damaged_obj_meshes_are_read_or_refused() {
    let valid = include_bytes!("../stored/version1.obj");
    fuzz(valid, MIB, |bytes| File::new("a.obj", bytes).mesh(&[]));
}

#[test]
fn damaged_obj_meshes_with_concave_faces_are_read_or_refused() {
    let text = "v 10 0 2\nv 2 0 2\nv 2 1 10\nv 0 0 10\nv 0 0 0\nv 10 0 0\n\
                f 6 1 2 3 4 5\nf 1/1 -2/1 \\\n 4 2 6 3 5\n";
    fuzz_mesh("a.obj", text.as_bytes(), MIB);
}

#[test]
fn damaged_stl_meshes_are_read_or_refused() {
    let facet = "facet normal 0 0 1\nouter loop\n\
                 vertex 0 0 0\nvertex 1.5 0 0\nvertex 0 1 0\n\
                 endloop\nendfacet\n";
    let text = format!("solid a\n{facet}{facet}endsolid a\n");
    fuzz_mesh("a.stl", text.as_bytes(), MIB);

    // A binary file is a title, a count of triangles, and 50 bytes for each.
    let mut binary = vec![b' '; 80];
    binary.extend(2_u32.to_le_bytes());
    binary.extend([0x3f; 100]);
    fuzz_mesh("a.stl", &binary, MIB);
}

/// The header of a PLY file in `format`, of four vertices, a face and a strip.
fn ply_header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\n\
         element vertex 4\nproperty uchar x\nproperty uchar y\nproperty uchar z\n\
         element face 1\nproperty list uchar uchar vertex_index\n\
         element tristrips 1\nproperty list uchar char vertex_indices\nend_header\n"
    )
}

#[test]
fn damaged_ply_meshes_are_read_or_refused() {
    let text = ply_header("ascii") + "0 0 0\n4 2 0\n0 4 0\n1 2 0\n4 0 1 2 3\n5 0 1 2 3 -1\n";
    fuzz_mesh("a.ply", text.as_bytes(), MIB);

    let vertices = [0, 0, 0, 4, 2, 0, 0, 4, 0, 1, 2, 0];
    let face = [4, 0, 1, 2, 3];
    let strip = [5, 0, 1, 2, 3, 255];
    let header = ply_header("binary_big_endian");
    let binary = [header.as_bytes(), &vertices, &face, &strip].concat();
    fuzz_mesh("a.ply", &binary, MIB);
}

#[test]
fn damaged_gltf_meshes_are_read_or_refused() {
    let text = concat!(
        r#"{"accessors":[{"bufferView":0,"componentType":5121,"count":3,"type":"VEC3","#,
        r#""sparse":{"count":1,
        "indices":{"bufferView":1,"componentType":5121},"values":{"bufferView":0,"byteOffset":4}}},
        {"bufferView":1,"componentType":5121,"count":3,"type":"SCALAR"}],
        "bufferViews":[{"buffer":0,"byteLength":12,"byteStride":4},"#,
        r#"{"buffer":0,"byteOffset":12,"byteLength":3}],
        "meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"mode":5,"#,
        r#""targets":[{"POSITION":0}]}]}],
        "nodes":[{"children":[1]},{"mesh":0,"weights":[1],"rotation":[0,1,0,0]}],"#,
        r#""scenes":[{"nodes":[0]}],
        "buffers":[{"byteLength":15,"uri":"data:;base64,AAAAAAEAAAAAAQAAAAEC"}],"#,
        r#""asset":{"version":"2.0"}}"#,
    );
    fuzz_mesh("a.gltf", text.as_bytes(), 8 * MIB);
}

/// Where the data of a GLB file's binary chunk starts.
fn binary_chunk_offset(glb: &[u8]) -> usize {
    const FILE_HEADER_BYTES: usize = 12;
    const CHUNK_HEADER_BYTES: usize = 8;
    // The JSON chunk comes first, and its header starts with its length.
    let json_length = glb[FILE_HEADER_BYTES..].first_chunk().unwrap();
    let json_bytes = u32::from_le_bytes(*json_length) as usize;
    FILE_HEADER_BYTES + CHUNK_HEADER_BYTES + json_bytes + CHUNK_HEADER_BYTES
}

#[test]
fn damaged_compressed_gltf_meshes_are_read_or_refused() {
    for name in [
        "boxes-ext-meshopt.glb",
        "boxes-khr-meshopt.glb",
        "boxes-draco.glb",
        "boxes-draco-sequential.glb",
        "posed-meshopt.glb",
        "posed-draco.glb",
    ] {
        let valid = packed_gltf(name);
        fuzz_mesh(name, &valid, 16 * MIB);

        // Most changes to the whole file break its JSON, so the decoders get trials of their own.
        let (start, binary_chunk) = valid.split_at(binary_chunk_offset(&valid));
        let start = start.to_vec();
        let chunk_bytes = binary_chunk.len();
        fuzz(binary_chunk, 16 * MIB, move |mut changed_chunk| {
            changed_chunk.resize(chunk_bytes, 0);
            read_mesh(name, [&start[..], &changed_chunk].concat())
        });
    }
}

#[test]
fn damaged_details_and_textures_of_a_gltf_are_read_or_refused() {
    const SCENE: &[u8] = include_bytes!("../stored/version3.gltf");
    const IMAGE: &[u8] = include_bytes!("../stored/version3.png");
    fn read(scene: Vec<u8>, image: Vec<u8>) -> Result<(), FileError> {
        let images = BTreeMap::from([("version3.png".into(), File::new("a.png", image))]);
        let file = File::new("a.gltf", scene);
        let mesh_file = file.mesh_with_details(&[], &images, &MeshOptions::default())?;
        let mut materials = mesh_file.details.materials.into_iter();
        match materials.find_map(|material| material.texture_fault) {
            Some(fault) => Err(file.error(fault)),
            None => Ok(()),
        }
    }

    fuzz(SCENE, 16 * MIB, |scene| read(scene, IMAGE.into()));
    fuzz(IMAGE, 16 * MIB, |image| read(SCENE.into(), image));
}
