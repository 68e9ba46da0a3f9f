//! Reads where `EXT_mesh_gpu_instancing` puts the copies of a node's mesh.
//!
//! A node without the extension has one instance, which stays where the node is. Start at
//! [`Instances::open`].

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::integer::{Integer, item};
use super::json::{Node, Root};
use super::nodes::compose;
use crate::error::Cause;
use glam::DMat4;

/// How many copies of its mesh a node shows. Fails if the attributes disagree about that.
pub fn instance_count(root: &Root, node: &Node) -> Result<usize, Cause> {
    let mut instance_count = None;
    for &index in node.extensions.instancing.attributes.values() {
        let Integer(element_count) = item(&root.accessors, index, "accessor")?.count;
        if let Some(earlier_count) = instance_count
            && earlier_count != element_count
        {
            return Err("the attributes of its instances differ in their counts".into());
        }
        instance_count = Some(element_count);
    }
    Ok(instance_count.unwrap_or(1))
}

/// The transforms of the copies of a node's mesh.
pub struct Instances<'a> {
    pub count: usize,
    translations: Option<Accessor<'a, 3>>,
    rotations: Option<Accessor<'a, 4>>,
    scales: Option<Accessor<'a, 3>>,
}

impl<'a> Instances<'a> {
    pub fn open(buffers: &'a Buffers, node: &Node) -> Result<Self, Cause> {
        Ok(Self {
            count: instance_count(buffers.root, node)?,
            translations: open_attribute(buffers, node, "TRANSLATION")?,
            rotations: open_attribute(buffers, node, "ROTATION")?,
            scales: open_attribute(buffers, node, "SCALE")?,
        })
    }

    /// The transform of one copy into the node's space.
    pub fn node_from_instance(&self, instance: usize) -> DMat4 {
        let translation = attribute_value(self.translations.as_ref(), instance);
        let rotation = attribute_value(self.rotations.as_ref(), instance);
        let scale = attribute_value(self.scales.as_ref(), instance);
        compose(translation, rotation, scale)
    }
}

/// The accessor of the instances' attribute `name`, or `None` if they have no such attribute.
fn open_attribute<'a, const N: usize>(
    buffers: &'a Buffers,
    node: &Node,
    name: &str,
) -> Result<Option<Accessor<'a, N>>, Cause> {
    let Some(&index) = node.extensions.instancing.attributes.get(name) else {
        return Ok(None);
    };
    let accessor = Accessor::open(buffers, index)?;
    accessor.check_is_stored()?;
    Ok(Some(accessor))
}

fn attribute_value<const N: usize>(
    attribute: Option<&Accessor<N>>,
    instance: usize,
) -> Option<[f64; N]> {
    Some(attribute?.get(instance))
}
