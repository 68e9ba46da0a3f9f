//! Walks a scene graph, and lists each place at which a model stands. Start at [`find_instances`].

use super::chunks::Contents;
use super::placement::Placement;
use crate::error::Cause;
use dot_vox::{Dict, DotVoxData, SceneNode};
use glam::IVec3;
use std::collections::{HashMap, HashSet};

/// The most nodes within each other.
const MAX_DEPTH: usize = 256;
/// The most nodes in a scene, each counted as often as it is used. A small file can ask for far
/// more, by using each group twice in the one above.
const MAX_VISITS: usize = 1 << 18;

/// A visit searches a node's frames, so this many of them count as one more node.
const FRAMES_PER_VISIT: usize = 256;

/// A model at one place of the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Instance {
    pub model: usize,
    /// The placement of the model's pivot, which is the corner of its voxel at half its size.
    pub placement: Placement,
    pub is_hidden: bool,
}

/// Lists the instances of `data` in the order of its graph. An animation gives its first frame.
pub(super) fn find_instances(
    data: &DotVoxData,
    contents: &Contents,
) -> Result<Vec<Instance>, Cause> {
    let Some(&root) = contents.node_ids.first() else {
        return Ok(instances_without_graph(data, contents));
    };

    let mut walk = Walk {
        nodes: HashMap::new(),
        hidden_layers: HashSet::new(),
        model_count: data.models.len(),
        path: Vec::new(),
        visit_count: 0,
        instances: Vec::new(),
    };
    for (&id, node) in contents.node_ids.iter().zip(&data.scenes) {
        if walk.nodes.insert(id, node).is_some() {
            return Err(format!("two nodes have the id {id}").into());
        }
    }
    for (&id, layer) in contents.layer_ids.iter().zip(&data.layers) {
        if layer.hidden() {
            walk.hidden_layers.insert(id);
        }
    }

    let root = if walk.nodes.contains_key(&0) { 0 } else { root };
    walk.visit(root, Placement::IDENTITY, false)?;
    Ok(walk.instances)
}

/// Without a graph, each model stands on the origin.
fn instances_without_graph(data: &DotVoxData, contents: &Contents) -> Vec<Instance> {
    let mut instances = Vec::new();
    for (index, model) in data.models.iter().enumerate() {
        instances.push(Instance {
            model: index,
            placement: Placement::shifting(IVec3::Z * (model.size.z / 2) as i32),
            is_hidden: false,
        });
    }
    if contents.is_animation {
        instances.truncate(1);
    }
    instances
}

struct Walk<'a> {
    nodes: HashMap<u32, &'a SceneNode>,
    hidden_layers: HashSet<u32>,
    model_count: usize,
    /// The ids of the nodes above the one that is being visited.
    path: Vec<u32>,
    visit_count: usize,
    instances: Vec<Instance>,
}

impl Walk<'_> {
    /// Adds the instances at and below the node `id`, whose parent has `placement`.
    fn visit(&mut self, id: u32, placement: Placement, is_hidden: bool) -> Result<(), Cause> {
        let Some(&node) = self.nodes.get(&id) else {
            return Err(format!("the scene graph names node {id}, which is missing").into());
        };
        self.enter(id)?;

        match node {
            SceneNode::Transform {
                attributes,
                frames,
                child,
                layer_id,
            } => {
                let own = match frames.iter().min_by_key(|frame| frame.frame_index()) {
                    Some(frame) => Placement::of_frame(frame)?,
                    None => Placement::IDENTITY,
                };
                let hides = says_hidden(attributes) || self.hidden_layers.contains(layer_id);
                self.visit(*child, placement.nesting(own)?, is_hidden || hides)?;
            }
            SceneNode::Group {
                attributes,
                children,
            } => {
                for &child in children {
                    self.visit(child, placement, is_hidden || says_hidden(attributes))?;
                }
            }
            SceneNode::Shape { attributes, models } => {
                if let Some(first) = models.iter().min_by_key(|model| model.frame_index()) {
                    self.add(Instance {
                        model: first.model_id as usize,
                        placement,
                        is_hidden: is_hidden || says_hidden(attributes),
                    })?;
                }
            }
        }
        self.path.pop();
        Ok(())
    }

    /// Puts the node `id` on the path, unless that would make a cycle or pass a limit.
    fn enter(&mut self, id: u32) -> Result<(), Cause> {
        if self.path.contains(&id) {
            return Err(format!("the scene graph has a cycle through node {id}").into());
        }
        if self.path.len() == MAX_DEPTH {
            return Err(format!("the scene graph is more than {MAX_DEPTH} nodes deep").into());
        }
        self.visit_count += match self.nodes[&id] {
            SceneNode::Transform { frames, .. } => frames.len().div_ceil(FRAMES_PER_VISIT).max(1),
            SceneNode::Shape { models, .. } => models.len().div_ceil(FRAMES_PER_VISIT).max(1),
            SceneNode::Group { .. } => 1,
        };
        if self.visit_count > MAX_VISITS {
            return Err(format!("the scene graph unfolds to more than {MAX_VISITS} nodes").into());
        }
        self.path.push(id);
        Ok(())
    }

    fn add(&mut self, instance: Instance) -> Result<(), Cause> {
        let model = instance.model;
        let count = self.model_count;
        if model >= count {
            return Err(format!("a shape names model {model}, and there are {count}").into());
        }
        self.instances.push(instance);
        Ok(())
    }
}

fn says_hidden(attributes: &Dict) -> bool {
    attributes.get("_hidden").is_some_and(|value| value == "1")
}
