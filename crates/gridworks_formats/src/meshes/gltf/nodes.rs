//! Finds where a glTF's nodes are, and which of them its default scene shows.
//!
//! Neither [`world_transforms`] nor [`shown_nodes`] recurses, so a tree may be of any depth.

use super::integer::{Integer, item};
use super::json::{Articulation, Motion, Node, Root};
use crate::error::Cause;
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gridworks_core::MeshNode;
use std::collections::HashMap;

/// The transform of every node into the world.
///
/// Fails if a node has several parents, or names a child or an articulation that is not there.
pub fn world_transforms(root: &Root) -> Result<Vec<DMat4>, Cause> {
    let mut pending = parentless_nodes(root)?;
    let mut articulations = HashMap::new();
    for articulation in &root.extensions.articulations.articulations {
        articulations.insert(&articulation.name, initial_transform(articulation));
    }

    // While a node is pending, its entry holds its parent's transform.
    let mut transforms = vec![DMat4::IDENTITY; root.nodes.len()];
    while let Some(index) = pending.pop() {
        let node = &root.nodes[index];
        transforms[index] *= parent_from_node(node);

        if let Some(name) = &node.extensions.articulation.name {
            let Some(&articulation) = articulations.get(name) else {
                let message =
                    format!("node {index} names the articulation {name:?}, which is not there");
                return Err(message.into());
            };
            transforms[index] *= articulation;
        }

        for &Integer(child) in &node.children {
            transforms[child] = transforms[index];
            pending.push(child);
        }
    }
    Ok(transforms)
}

/// The nodes that are no node's child. Fails if any child is missing or has several parents.
fn parentless_nodes(root: &Root) -> Result<Vec<usize>, Cause> {
    let mut has_parent = vec![false; root.nodes.len()];
    for node in &root.nodes {
        for &child in &node.children {
            if *item(&has_parent, child, "node")? {
                return Err(several_parents(child));
            }
            has_parent[child.get()] = true;
        }
    }
    let indices = 0..root.nodes.len();
    Ok(indices.filter(|&index| !has_parent[index]).collect())
}

/// The visible nodes of the default scene, depth first. A file without a scene shows none.
pub fn shown_nodes(root: &Root) -> Result<Vec<MeshNode>, Cause> {
    if root.scenes.is_empty() {
        return Ok(Vec::new());
    }
    let scene = item(&root.scenes, root.scene.unwrap_or_default(), "scene")?;

    // Each node waits with the place of its parent among those that are shown.
    let roots = scene.nodes.iter().rev();
    let mut pending: Vec<(Integer, Option<u32>)> = roots.map(|&index| (index, None)).collect();
    let mut is_visited = vec![false; root.nodes.len()];
    let mut shown = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        if is_visited[index.get()] {
            return Err(several_parents(index));
        }
        is_visited[index.get()] = true;

        let is_visible = node.extensions.visibility.visible.unwrap_or(true);
        if is_visible {
            let place = Some(shown.len() as u32);
            pending.extend(node.children.iter().rev().map(|&child| (child, place)));
            shown.push(MeshNode {
                index: index.get() as u32,
                name: node.name.clone(),
                parent,
                parent_from_node: DAffine3::from_mat4(parent_from_node(node)),
            });
        }
    }
    Ok(shown)
}

fn several_parents(node: Integer) -> Cause {
    format!("node {node} has more than one parent").into()
}

fn parent_from_node(node: &Node) -> DMat4 {
    match &node.matrix {
        Some(matrix) => DMat4::from_cols_array(matrix),
        None => compose(node.translation, node.rotation, node.scale),
    }
}

/// The transform that scales, then rotates, then translates. A part that is `None` does nothing.
pub fn compose(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DMat4 {
    let translation = DVec3::from(translation.unwrap_or([0.0; 3]));
    let scale = DVec3::from(scale.unwrap_or([1.0; 3]));
    let rotation = rotation.and_then(unit_quaternion);
    DMat4::from_scale_rotation_translation(scale, rotation.unwrap_or(DQuat::IDENTITY), translation)
}

/// Normalises a quaternion, unless it has no length.
///
/// One that was rounded to f32 or to 16 bits would otherwise stretch map coordinates by metres.
fn unit_quaternion(components: [f64; 4]) -> Option<DQuat> {
    let normalized = DVec4::from(components).try_normalize()?;
    Some(DQuat::from_vec4(normalized))
}

/// What `AGI_articulations` does to a node before any program moves it.
fn initial_transform(articulation: &Articulation) -> DMat4 {
    let mut transform = DMat4::IDENTITY;
    for stage in &articulation.stages {
        let value = stage.initial_value;
        transform *= match stage.motion {
            Motion::XTranslate => DMat4::from_translation(value * DVec3::X),
            Motion::YTranslate => DMat4::from_translation(value * DVec3::Y),
            Motion::ZTranslate => DMat4::from_translation(value * DVec3::Z),
            Motion::XRotate => DMat4::from_rotation_x(value.to_radians()),
            Motion::YRotate => DMat4::from_rotation_y(value.to_radians()),
            Motion::ZRotate => DMat4::from_rotation_z(value.to_radians()),
            Motion::XScale => DMat4::from_scale(DVec3::ONE.with_x(value)),
            Motion::YScale => DMat4::from_scale(DVec3::ONE.with_y(value)),
            Motion::ZScale => DMat4::from_scale(DVec3::ONE.with_z(value)),
            Motion::UniformScale => DMat4::from_scale(DVec3::splat(value)),
        };
    }
    transform
}
