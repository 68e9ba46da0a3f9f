//! `gridworks info` on MagicaVoxel files.

use crate::harness::{Folder, assert_has_facts};
use serde_json::json;

const SCENE: &[u8] = include_bytes!("../../../gridworks_bake/tests/stored/scene.vox");

#[test]
fn each_instance_of_a_vox_file_is_counted_and_a_damaged_file_is_named() {
    let folder = Folder::temporary();
    folder.write("scene.vox", SCENE);
    let expected = json!({
        "kind": "voxels",
        "count": 12,
        "min": [-14.0, -1.0, 0.0],
        "max": [12.0, 12.0, 6.0],
        "instances": 3,
        "hidden": 4,
    });
    assert_has_facts(&folder.info("scene.vox"), &expected);

    folder.write("cut.vox", &SCENE[..100]);
    let error = folder.run_to_failure(&["info", "cut.vox"]);
    assert!(error.contains("cut.vox: the file is cut off"), "{error}");
}
