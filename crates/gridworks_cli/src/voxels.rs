//! The facts that `gridworks info` gives for a MagicaVoxel file. Start at [`describe`].

use crate::facts::Facts;
use glam::{DVec3, IVec3};
use gridworks_core::Bounds;
use gridworks_formats::{Cause, File};
use serde_json::json;

/// Describes the scene of a `.vox` file, along the file's axes. Fails if the file is damaged.
pub(crate) fn describe(file: &File) -> Result<Facts, Cause> {
    let scene = file.voxels()?;
    let bounds = scene
        .corners()
        .and_then(|[low, high]| Bounds::around([low, high + 1].map(in_file_axes)));

    let mut facts = Facts::with_extent("voxels", scene.voxel_count(), bounds);
    facts.push("size", json!(bounds.map(|bounds| bounds.size().to_array())));
    facts.push("instances", json!(scene.instance_count()));
    facts.push("hidden", json!(scene.hidden_count()));
    Ok(facts)
}

/// A corner of a voxel with z up, from one with y up.
fn in_file_axes(corner: IVec3) -> DVec3 {
    IVec3::new(corner.x, -corner.z, corner.y).as_dvec3()
}
