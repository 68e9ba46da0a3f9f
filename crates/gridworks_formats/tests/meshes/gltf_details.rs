//! The nodes, materials and vertex attributes of a glTF.

use crate::gltf_scene::Scene;
use glam::{Vec2, Vec3};
use gridworks_core::{MeshDetails, UvSet, Wrap};
use serde_json::json;
use std::f32::consts::FRAC_PI_2;

#[test]
fn normals_follow_their_node_and_attributes_that_some_primitives_lack_are_filled_up() {
    let mut scene = Scene::new();
    let normals = scene.add_floats("VEC3", &[[0.6, 0.0, 0.8]; 3]);
    let uvs = scene.add_floats("VEC2", &[[0.0, 0.0], [2.0, 0.0], [0.0, 4.0]]);
    let colors = scene.add_floats("VEC4", &[[1.0, 1.0, 1.0, 0.25]; 3]);
    let attributes =
        json!({"POSITION": 0, "NORMAL": normals, "TEXCOORD_1": uvs, "COLOR_0": colors});
    let bare = scene.primitive().clone();
    scene.json["meshes"][0]["primitives"] = json!([bare, {"attributes": attributes}, bare]);
    scene.json["nodes"][0]["scale"] = json!([-3.0, 1.0, 4.0]);

    let details = scene.read_details();
    let surface = details.surface.unwrap();
    let expected_normal = Vec3::new(-1.0, 0.0, 1.0).normalize();
    assert!(surface.corner_normals(1).unwrap()[0].abs_diff_eq(expected_normal, 1e-6));
    assert_eq!(surface.corner_normals(2), Some([Vec3::ZERO; 3]));

    // The mirror has swapped the second and the third corner.
    assert_eq!(
        surface.uv(UvSet::Second, 1, [0.5, 0.0]),
        Some(2.0 * Vec2::Y)
    );
    assert_eq!(surface.uv(UvSet::First, 1, [0.5, 0.0]), None);
    let alphas = [0, 1, 2].map(|triangle| surface.alpha(triangle, [0.0; 2]).unwrap());
    assert_eq!(alphas, [1.0, 0.25, 1.0]);

    let has_uvs: Vec<_> = details.parts.iter().map(|part| part.has_uv_set).collect();
    assert_eq!(has_uvs, [[false; 2], [false, true], [false; 2]]);
}

/// The details of a scene whose one material is masked by `image`.
fn masked_by(image: &[u8]) -> MeshDetails {
    let mut scene = Scene::new();
    let transform =
        json!({"offset": [0.5, 0], "rotation": FRAC_PI_2, "scale": [2, 1], "texCoord": 1});
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    scene.json["materials"] = json!([{
        "alphaMode": "MASK",
        "alphaCutoff": 0.25,
        "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.75], "baseColorTexture": texture},
    }]);
    scene.json["textures"] = json!([{"source": 0, "sampler": 0}]);
    scene.json["samplers"] = json!([{"wrapT": 33648}]);
    scene.json["images"] = json!([{"bufferView": scene.add_view(image)}]);
    scene.read_details()
}

#[test]
fn a_mask_has_the_alphas_of_a_palette_and_its_textures_transform() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 3, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(vec![0; 6]);
    encoder.set_trns(vec![7]);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[1, 0, 1]).unwrap();
    writer.finish().unwrap();

    let mask = masked_by(&image).materials[0].mask.clone().unwrap();
    assert_eq!([mask.cutoff, mask.factor], [0.25, 0.75]);
    let texture = mask.texture.unwrap();
    assert_eq!(texture.image.alphas(), [255, 7, 255]);
    assert_eq!(texture.uv_set, UvSet::Second);
    assert_eq!(texture.wrap, [Wrap::Repeat, Wrap::Mirror]);
    let moved = texture.uv_transform.transform_point2(Vec2::X);
    assert!(moved.abs_diff_eq(Vec2::new(0.5, -2.0), 1e-6), "{moved}");
}

#[test]
fn a_jpeg_has_no_holes_and_an_image_of_another_format_is_noted() {
    let with_jpeg = &masked_by(b"\xff\xd8\xff\xe0").materials[0];
    assert_eq!(with_jpeg.mask.as_ref().unwrap().texture, None);
    assert_eq!(with_jpeg.texture_fault, None);

    let fault = masked_by(b"RIFF").materials[0].texture_fault.clone();
    assert_eq!(fault.unwrap(), "image 0: it is neither a PNG nor a JPEG");
}
