//! What a glTF scene says of its triangles besides where they are: [`MeshDetails`].

use crate::alpha_mask::AlphaMask;
use crate::surface::MeshSurface;
use glam::DAffine3;
use std::sync::Arc;

/// The nodes, materials and vertex attributes of a mesh that holds a whole scene. For a mesh of any
/// other format than glTF, it is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshDetails {
    /// The name of the scene's file, without its folder.
    pub file_name: String,
    /// The vertices' attributes, unless they have none.
    pub surface: Option<Arc<MeshSurface>>,
    /// The runs of triangles, in their order. Together they are all triangles.
    pub parts: Vec<MeshPart>,
    /// The nodes that the scene shows, depth first.
    pub nodes: Vec<MeshNode>,
    /// All materials of the file, in its order.
    pub materials: Vec<MeshMaterial>,
}

impl MeshDetails {
    /// The part that has a triangle, or `None` if there are no parts.
    pub fn part_of(&self, triangle: u32) -> Option<&MeshPart> {
        let parts = &self.parts;
        let next = parts.partition_point(|part| part.first_triangle <= triangle);
        parts.get(next.checked_sub(1)?)
    }
}

/// The triangles of one primitive of one node. They end where those of the next part start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeshPart {
    /// The index of the part's first triangle in the whole mesh.
    pub first_triangle: u32,
    /// The place of the part's node in [`MeshDetails::nodes`].
    pub node: u32,
    /// The index of the primitive among those of the node's mesh.
    pub primitive: u32,
    /// The index of the material, unless the primitive has the default one.
    pub material: Option<u32>,
    /// Whether the primitive has each set of texture coordinates.
    pub has_uv_set: [bool; 2],
}

/// One node of a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshNode {
    /// The index of the node in its file.
    pub index: u32,
    /// The node's name, if it has one.
    pub name: Option<String>,
    /// The place of the node's parent in [`MeshDetails::nodes`], which is before its own.
    pub parent: Option<u32>,
    /// The transform that the file gives the node.
    pub parent_from_node: DAffine3,
}

/// What a ray needs to know of a material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshMaterial {
    /// The material's name, if it has one.
    pub name: Option<String>,
    /// Whether the backs of triangles are drawn too.
    pub is_double_sided: bool,
    /// Where the material has holes, if it is alpha-masked.
    pub mask: Option<AlphaMask>,
    /// Why the mask lacks its texture, if that could not be read.
    pub texture_fault: Option<String>,
}
