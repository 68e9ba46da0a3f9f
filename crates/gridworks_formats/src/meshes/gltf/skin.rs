//! Moves the vertices of a skinned mesh to where its joints are, by linear blend skinning.
//!
//! [`joint_transforms`] reads a skin, and [`skinned_position`] applies it to one vertex.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::integer::{Integer, item};
use crate::error::Cause;
use glam::{DMat4, DVec3};

/// Four joints for each vertex, and how much each of them moves it.
pub struct Influences<'a> {
    pub joints: Accessor<'a, 4>,
    pub weights: Accessor<'a, 4>,
}

/// For each joint of a skin, the transform from the mesh into the world.
pub fn joint_transforms(
    buffers: &Buffers,
    skin_index: Integer,
    world_transforms: &[DMat4],
) -> Result<Vec<DMat4>, Cause> {
    let skin = item(&buffers.root.skins, skin_index, "skin")?;
    let mut transforms = Vec::new();
    for &joint in &skin.joints {
        transforms.push(*item(world_transforms, joint, "node")?);
    }

    if let Some(index) = skin.inverse_bind_matrices {
        let matrices = Accessor::<16>::open(buffers, index)?;
        matrices.check_count_is_at_least(transforms.len())?;
        for (joint, transform) in transforms.iter_mut().enumerate() {
            *transform *= DMat4::from_cols_array(&matrices.get(joint));
        }
    }
    Ok(transforms)
}

/// Where the joints put the vertex with the index `vertex`, which the mesh has at `position`.
///
/// A vertex that no joint moves stays there. Fails if the vertex names a joint that is missing.
pub fn skinned_position(
    position: DVec3,
    vertex: usize,
    influences: &[Influences],
    joint_transforms: &[DMat4],
) -> Result<DVec3, Cause> {
    let mut weighted_sum = DVec3::ZERO;
    let mut total_weight = 0.0;
    for set in influences {
        let joints = set.joints.get(vertex);
        let weights = set.weights.get(vertex);
        for (joint, weight) in joints.into_iter().zip(weights) {
            if weight != 0.0 {
                let transform = item(joint_transforms, Integer(joint as usize), "joint")?;
                weighted_sum += weight * transform.transform_point3(position);
                total_weight += weight;
            }
        }
    }

    if total_weight == 0.0 {
        return Ok(position);
    }
    // Stored weights add up to 1 only roughly, which would move a mesh that is far from zero.
    Ok(weighted_sum / total_weight)
}
