//! Builds small glTF files for tests. Start at [`Scene::new`], and change its JSON.

use crate::reading::Triangle;
use gridworks_core::MeshDetails;
use gridworks_formats::{File, MeshFile};
use serde_json::{Value, json};

/// The triangle that a new scene shows.
pub const TRIANGLE: Triangle = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

// The component types of accessors.
pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const F32: u32 = 5126;

/// The JSON of a glTF, and the bytes of its only buffer.
pub struct Scene {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Scene {
    /// A scene whose node 0 shows [`TRIANGLE`] from accessor 0.
    pub fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut scene = Self {
            json,
            buffer: Vec::new(),
        };
        scene.add_floats("VEC3", &TRIANGLE);
        scene
    }

    /// Adds `item` to the top-level list with the name `list`, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.json[list].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Adds a buffer view of `bytes`, and returns its index.
    pub fn add_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        self.push("bufferViews", view)
    }

    /// Adds an accessor with a new buffer view of `bytes`, and returns its index.
    pub fn add_accessor(
        &mut self,
        shape: &str,
        component_type: u32,
        count: usize,
        bytes: &[u8],
    ) -> usize {
        let view = self.add_view(bytes);
        let accessor = json!({
            "bufferView": view,
            "componentType": component_type,
            "count": count,
            "type": shape,
        });
        self.push("accessors", accessor)
    }

    /// Adds an accessor that holds `elements` as f32, and returns its index.
    pub fn add_floats<const N: usize>(&mut self, shape: &str, elements: &[[f64; N]]) -> usize {
        let mut bytes = Vec::new();
        for &number in elements.as_flattened() {
            bytes.extend((number as f32).to_le_bytes());
        }
        self.add_accessor(shape, F32, elements.len(), &bytes)
    }

    /// The JSON of the first primitive of the first mesh.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Gives the primitive other vertices.
    pub fn set_positions(&mut self, positions: &[[f64; 3]]) {
        let accessor = self.add_floats("VEC3", positions);
        self.primitive()["attributes"]["POSITION"] = json!(accessor);
    }

    /// Gives the primitive indices of one byte each.
    pub fn set_indices(&mut self, indices: &[u8]) {
        let accessor = self.add_accessor("SCALAR", U8, indices.len(), indices);
        self.primitive()["indices"] = json!(accessor);
    }

    /// The scene as a GLB, with a chunk of an unknown type at its end.
    fn glb(&self) -> File {
        const HEADER_BYTES: u32 = 12;
        const VERSION: u32 = 2;

        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let mut chunks = Vec::new();
        push_chunk(&mut chunks, b"JSON", &text);
        push_chunk(&mut chunks, b"BIN\0", &self.buffer);
        push_chunk(&mut chunks, b"XTRA", &[7; 4]);

        let mut bytes = b"glTF".to_vec();
        bytes.extend(VERSION.to_le_bytes());
        bytes.extend((HEADER_BYTES + chunks.len() as u32).to_le_bytes());
        bytes.extend(chunks);
        File::new("a.glb", bytes)
    }

    /// Reads the scene back from a GLB.
    pub fn read(&self) -> MeshFile {
        self.glb().mesh(&[]).unwrap()
    }

    /// Reads the scene's details back from a GLB.
    pub fn read_details(&self) -> MeshDetails {
        let read = self
            .glb()
            .mesh_with_details(&[], &Default::default(), &Default::default());
        read.unwrap().details
    }

    /// The message with which the scene's GLB is refused.
    pub fn error(&self) -> String {
        self.glb().mesh(&[]).unwrap_err().to_string()
    }
}

fn push_chunk(chunks: &mut Vec<u8>, chunk_type: &[u8; 4], content: &[u8]) {
    chunks.extend((content.len() as u32).to_le_bytes());
    chunks.extend(chunk_type);
    chunks.extend(content);
}
