//! The parts of a glTF's JSON that shape its triangles, with every number in f64.
//!
//! Types and fields have the names that the glTF 2.0 specification and its extensions give them.
//! All else in a file is passed over. Start at [`Root::parse`].

use super::integer::Integer;
use super::json_materials::{Image, Material, Sampler, Texture};
use crate::error::Cause;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// An accessor for each attribute's name, such as `POSITION`.
pub type Attributes = BTreeMap<String, Integer>;

/// The top level of a glTF, with the lists that all indices point into.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Root {
    asset: Asset,
    #[serde(default)]
    pub extensions_required: Vec<String>,
    #[serde(default)]
    pub extensions: RootExtensions,
    /// The index of the default scene.
    pub scene: Option<Integer>,
    #[serde(default)]
    pub scenes: Vec<Scene>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub meshes: Vec<Mesh>,
    #[serde(default)]
    pub skins: Vec<Skin>,
    #[serde(default)]
    pub accessors: Vec<Accessor>,
    #[serde(default)]
    pub buffer_views: Vec<BufferView>,
    #[serde(default)]
    pub buffers: Vec<Buffer>,
    #[serde(default)]
    pub materials: Vec<Material>,
    #[serde(default)]
    pub textures: Vec<Texture>,
    #[serde(default)]
    pub images: Vec<Image>,
    #[serde(default)]
    pub samplers: Vec<Sampler>,
}

impl Root {
    /// Parses a file's JSON, or fails if it is malformed or of another version of glTF.
    pub fn parse(text: &str) -> Result<Self, Cause> {
        let root: Self = match serde_json::from_str(text) {
            Ok(root) => root,
            Err(error) => Self::parse_through_tree(text, error)?,
        };
        root.asset.check_version()?;
        Ok(root)
    }

    /// Tries again after parsing straight into the structs has failed with `direct_error`.
    ///
    /// A tree of values is slower, but takes what the structs do not: a key that is given twice,
    /// which the specification allows, and the layout of another version.
    fn parse_through_tree(text: &str, direct_error: serde_json::Error) -> Result<Self, Cause> {
        let tree: Value = serde_json::from_str(text).map_err(not_whole)?;
        if let Ok(asset) = Asset::deserialize(&tree["asset"]) {
            asset.check_version()?;
        }
        // Only the first error has a line and a column.
        Self::deserialize(&tree).map_err(|_| not_whole(direct_error))
    }
}

fn not_whole(error: serde_json::Error) -> Cause {
    format!("not a whole glTF file: {error}").into()
}

/// Which version of glTF a file is written in, and which it needs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

impl Asset {
    fn check_version(&self) -> Result<(), Cause> {
        let version = self.min_version.as_ref().unwrap_or(&self.version);
        let is_read = match self.min_version {
            Some(_) => version == "2.0",
            None => version.split('.').next() == Some("2"),
        };
        if !is_read {
            return Err(format!("the file needs glTF {version}, and only 2.0 is read").into());
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
pub struct RootExtensions {
    #[serde(rename = "CESIUM_RTC")]
    pub relative_to_center: Option<RelativeToCenter>,
    #[serde(rename = "AGI_articulations", default)]
    pub articulations: Articulations,
}

/// `CESIUM_RTC`: an offset that is added to the whole scene.
#[derive(Deserialize)]
pub struct RelativeToCenter {
    pub center: [f64; 3],
}

/// `AGI_articulations`: the movable parts of a model.
#[derive(Default, Deserialize)]
pub struct Articulations {
    #[serde(default)]
    pub articulations: Vec<Articulation>,
}

/// One movable part, as the motions that are applied to its nodes in order.
#[derive(Deserialize)]
pub struct Articulation {
    pub name: String,
    pub stages: Vec<Stage>,
}

/// One motion of an articulation, with its value at rest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    #[serde(rename = "type")]
    pub motion: Motion,
    pub initial_value: f64,
}

/// What the value of a stage does. Angles are in degrees.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Motion {
    XTranslate,
    YTranslate,
    ZTranslate,
    XRotate,
    YRotate,
    ZRotate,
    XScale,
    YScale,
    ZScale,
    UniformScale,
}

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Integer>,
}

/// A node of a scene's tree. It has either a `matrix` or the three parts of a transform.
#[derive(Deserialize)]
pub struct Node {
    pub name: Option<String>,
    #[serde(default)]
    pub children: Vec<Integer>,
    pub matrix: Option<Box<[f64; 16]>>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub mesh: Option<Integer>,
    pub skin: Option<Integer>,
    /// The weights of the mesh's morph targets, in place of those that the mesh has.
    pub weights: Option<Vec<f64>>,
    #[serde(default)]
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing", default)]
    pub instancing: Instancing,
    #[serde(rename = "KHR_node_visibility", default)]
    pub visibility: Visibility,
    #[serde(rename = "AGI_articulations", default)]
    pub articulation: NodeArticulation,
}

/// `EXT_mesh_gpu_instancing`: the transforms of the copies of a node's mesh.
#[derive(Default, Deserialize)]
pub struct Instancing {
    #[serde(default)]
    pub attributes: Attributes,
}

/// `KHR_node_visibility`: whether a node and all below it are shown.
#[derive(Default, Deserialize)]
pub struct Visibility {
    pub visible: Option<bool>,
}

/// `AGI_articulations`: the articulation that moves a node.
#[derive(Default, Deserialize)]
pub struct NodeArticulation {
    #[serde(rename = "articulationName")]
    pub name: Option<String>,
}

/// The nodes that move the vertices of a skinned mesh.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<Integer>,
    pub inverse_bind_matrices: Option<Integer>,
}

#[derive(Deserialize)]
pub struct Mesh {
    #[serde(default)]
    pub primitives: Vec<Primitive>,
    /// The weight of each morph target.
    #[serde(default)]
    pub weights: Vec<f64>,
}

/// A part of a mesh, with its vertices and the indices that join them.
#[derive(Deserialize)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Integer>,
    pub material: Option<Integer>,
    #[serde(default)]
    pub mode: Mode,
    /// The morph targets, each with its displacements of some attributes.
    #[serde(default)]
    pub targets: Vec<Attributes>,
    #[serde(default)]
    pub extensions: PrimitiveExtensions,
}

/// How the corners of a primitive are grouped.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Integer")]
pub enum Mode {
    PointsOrLines,
    #[default]
    Triangles,
    Strip,
    Fan,
}

impl TryFrom<Integer> for Mode {
    type Error = String;

    fn try_from(code: Integer) -> Result<Self, String> {
        match code.get() {
            0..=3 => Ok(Self::PointsOrLines),
            4 => Ok(Self::Triangles),
            5 => Ok(Self::Strip),
            6 => Ok(Self::Fan),
            _ => Err(format!("{code} is no mode of a primitive")),
        }
    }
}

#[derive(Default, Deserialize)]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

/// `KHR_draco_mesh_compression`: where a primitive's data lies compressed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Integer,
    /// The id that each attribute has within the compressed data.
    pub attributes: BTreeMap<String, Integer>,
}

/// A typed array within a buffer view. Without a view, its elements are zeros.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Integer>,
    #[serde(default)]
    pub byte_offset: Integer,
    pub component_type: Integer,
    #[serde(default)]
    pub normalized: bool,
    pub count: Integer,
    /// What an element is, such as `VEC3`.
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

/// The elements of an accessor that differ from those in its buffer view.
#[derive(Deserialize)]
pub struct Sparse {
    pub count: Integer,
    pub indices: SparseIndices,
    pub values: SparseValues,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseIndices {
    pub buffer_view: Integer,
    #[serde(default)]
    pub byte_offset: Integer,
    pub component_type: Integer,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseValues {
    pub buffer_view: Integer,
    #[serde(default)]
    pub byte_offset: Integer,
}

/// A range of a buffer's bytes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: Integer,
    #[serde(default)]
    pub byte_offset: Integer,
    pub byte_length: Integer,
    /// The bytes from one element to the next, or 0 if they follow each other without a gap.
    #[serde(default)]
    pub byte_stride: Integer,
    #[serde(default)]
    extensions: BufferViewExtensions,
}

impl BufferView {
    /// Where the view's bytes lie compressed, if they do.
    ///
    /// The view's `buffer` is then a fallback, which need not exist.
    pub fn meshopt(&self) -> Option<&Meshopt> {
        let khronos = self.extensions.khronos_meshopt.as_ref();
        khronos.or(self.extensions.meshopt.as_ref())
    }
}

#[derive(Default, Deserialize)]
struct BufferViewExtensions {
    #[serde(rename = "EXT_meshopt_compression")]
    meshopt: Option<Meshopt>,
    #[serde(rename = "KHR_meshopt_compression")]
    khronos_meshopt: Option<Meshopt>,
}

/// `EXT_meshopt_compression` and its `KHR` successor: where a view's bytes lie compressed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: Integer,
    #[serde(default)]
    pub byte_offset: Integer,
    pub byte_length: Integer,
    pub byte_stride: Integer,
    pub count: Integer,
    pub mode: MeshoptMode,
    #[serde(default)]
    pub filter: MeshoptFilter,
}

/// Which of meshopt's codecs has packed a view.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

/// The encoding of a view's numbers that is undone after they are unpacked.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

/// Binary data. Without a `uri`, it is the binary chunk of a GLB.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Integer,
}
