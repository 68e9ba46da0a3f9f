//! Meshes that must not be baked as they are.

use gridworks_bake::raygrid::RayGridRecipe;
use gridworks_core::TriangleMesh;
use gridworks_formats::File;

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
