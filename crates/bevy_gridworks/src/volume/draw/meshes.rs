//! Turns a chunk into Bevy meshes, on another thread. Start at [`MeshTask`].
//!
//! Normals and colours are packed, so that a vertex takes 20 bytes in place of 40. Shaders read
//! them as floats all the same.

use super::materials::ChunkMaterials;
use crate::core::tasks;
use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::math::I64Vec2;
use bevy::mesh::{
    Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues, VertexFormat,
};
use bevy::platform::cell::SyncCell;
use bevy::prelude::*;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use gridworks_volume::draw::{Built, MeshPart};
use gridworks_volume::{ChunkKey, Volume};
use std::sync::{Arc, mpsc};

const PACKED_NORMAL: MeshVertexAttribute = MeshVertexAttribute {
    format: VertexFormat::Snorm8x4,
    ..Mesh::ATTRIBUTE_NORMAL
};

/// The corners of a quad's two triangles.
const QUAD_INDICES: [u32; 6] = [0, 1, 2, 2, 3, 0];

/// The mesh of one material in a chunk.
pub(super) struct MeshedPart {
    /// The class that has it to itself, or `None` for the part that all others share.
    pub class: Option<u16>,
    /// Which of the class's materials it has.
    pub side: usize,
    pub mesh: Mesh,
}

/// All that is drawn of a chunk, in voxels from its corner.
pub(super) struct MeshedChunk {
    pub parts: Vec<MeshedPart>,
    pub bounds: Aabb,
    pub built: Built,
    pub mesh_bytes: u64,
}

/// The meshing of one chunk.
pub(super) enum MeshTask {
    Background(Task<MeshedChunk>),
    Urgent(SyncCell<mpsc::Receiver<MeshedChunk>>),
}

impl MeshTask {
    /// Meshes a chunk on the threads that no frame waits for.
    pub fn in_background(volume: Volume, key: ChunkKey, materials: Arc<ChunkMaterials>) -> Self {
        Self::Background(tasks::spawn(move || mesh_chunk(&volume, key, &materials)))
    }

    /// Meshes a chunk on rayon's threads, where it is not queued behind background work.
    pub fn urgent(volume: Volume, key: ChunkKey, materials: Arc<ChunkMaterials>) -> Self {
        let (sender, receiver) = mpsc::channel();
        rayon::spawn(move || {
            let meshed = mesh_chunk(&volume, key, &materials);
            // The receiver is gone if the chunk is no longer wanted.
            sender.send(meshed).ok();
        });
        Self::Urgent(SyncCell::new(receiver))
    }

    /// Takes the meshes if they are ready. An urgent task is waited for.
    pub fn take_result(&mut self) -> Option<MeshedChunk> {
        match self {
            Self::Background(task) => check_ready(task),
            Self::Urgent(receiver) => receiver.get().recv().ok(),
        }
    }
}

fn mesh_chunk(volume: &Volume, key: ChunkKey, materials: &ChunkMaterials) -> MeshedChunk {
    let chunk = volume.mesh(key, &|class| materials.is_separate(class));
    let built = Built {
        triangle_count: chunk.triangle_count(),
        heights: chunk.heights,
    };

    let columns = (key.end(volume.size()) - key.corner()).as_vec2();
    let [bottom, top] = chunk.heights.unwrap_or_default();
    let min = Vec3::Y * bottom as f32;
    let max = Vec3::new(columns.x, top as f32, columns.y);

    let mut parts = Vec::with_capacity(chunk.parts.len());
    let mut mesh_bytes = 0;
    let corner = key.columns(volume.columns()).min;
    for (side, part) in split_by_side(chunk.parts, materials) {
        let class = part.class;
        let mesh = mesh_of(part, materials.uv_period(class), corner);
        let index_bytes = mesh.get_index_buffer_bytes().unwrap_or_default().len();
        mesh_bytes += (mesh.get_vertex_buffer_size() + index_bytes) as u64;
        parts.push(MeshedPart { class, side, mesh });
    }
    MeshedChunk {
        parts,
        bounds: Aabb::from_min_max(min, max),
        built,
        mesh_bytes,
    }
}

/// Splits the parts whose class has several textures. Each comes with the side of its material.
fn split_by_side(parts: Vec<MeshPart>, materials: &ChunkMaterials) -> Vec<(usize, MeshPart)> {
    let mut sides = Vec::with_capacity(parts.len());
    for part in parts {
        if materials.has_several_sides(part.class) {
            sides.extend(part.split_by(|normal| materials.side_of(part.class, normal)));
        } else {
            sides.push((0, part));
        }
    }
    sides
}

/// A mesh that keeps no data in the main world. It has UVs if there is a `uv_period`.
fn mesh_of(part: MeshPart, uv_period: Option<u32>, chunk_corner: IVec2) -> Mesh {
    let mut mesh = Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::RENDER_WORLD,
    );
    if let Some(period) = uv_period {
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs_of(&part, period, chunk_corner));
    }
    mesh.insert_indices(indices_of_quads(part.positions.len()));
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, part.positions);
    mesh.insert_attribute(PACKED_NORMAL, VertexAttributeValues::Snorm8x4(part.normals));

    let colors = pack_colors(part.colors);
    let color_attribute = MeshVertexAttribute {
        format: VertexFormat::from(&colors),
        ..Mesh::ATTRIBUTE_COLOR
    };
    mesh.insert_attribute(color_attribute, colors);
    mesh
}

/// The UVs of a texture that repeats every `period` voxels, and goes on across chunks.
fn uvs_of(part: &MeshPart, period: u32, chunk_corner: IVec2) -> Vec<[f32; 2]> {
    let start = chunk_corner
        .as_i64vec2()
        .rem_euclid(I64Vec2::splat(period.into()))
        .as_vec2();
    let mut uvs = Vec::with_capacity(part.positions.len());
    for (&[x, y, z], &normal) in part.positions.iter().zip(&part.normals) {
        let position = Vec3::new(x + start.x, y, z + start.y);
        let uv = project_on_face(position, normal) / period as f32;
        uvs.push(uv.to_array());
    }
    uvs
}

/// Lays a texture so that it is upright on every wall, and never mirrored.
fn project_on_face(position: Vec3, normal: [i8; 4]) -> Vec2 {
    match normal.map(i8::signum) {
        [0, 0, facing, _] => Vec2::new(position.x * f32::from(facing), -position.y),
        [0, facing, ..] => Vec2::new(position.x, position.z * f32::from(facing)),
        [facing, ..] => Vec2::new(-position.z * f32::from(facing), -position.y),
    }
}

/// Two triangles for every four vertices, in 16 bits if those are enough.
fn indices_of_quads(vertex_count: usize) -> Indices {
    let quads = (0..vertex_count as u32 / 4).map(indices_of_quad);
    if vertex_count < usize::from(u16::MAX) {
        let narrow: Vec<_> = quads.map(|quad| quad.map(|index| index as u16)).collect();
        Indices::U16(narrow.into_flattened())
    } else {
        let wide: Vec<_> = quads.collect();
        Indices::U32(wide.into_flattened())
    }
}

fn indices_of_quad(quad: u32) -> [u32; 6] {
    QUAD_INDICES.map(|corner| 4 * quad + corner)
}

/// Colours take 4 bytes each if all are opaque, and otherwise 8.
fn pack_colors(colors: Vec<[u16; 4]>) -> VertexAttributeValues {
    let is_opaque = colors.iter().all(|&[.., alpha]| alpha == u16::MAX);
    if is_opaque {
        VertexAttributeValues::Unorm10_10_10_2(colors.iter().map(pack_opaque).collect())
    } else {
        VertexAttributeValues::Unorm16x4(colors)
    }
}

/// Keeps ten bits of each channel, with red in the lowest, under two bits of alpha.
fn pack_opaque(color: &[u16; 4]) -> u32 {
    const OPAQUE: u32 = 0b11 << 30;
    let [red, green, blue, _] = color.map(|channel| u32::from(channel >> 6));
    OPAQUE | (blue << 20) | (green << 10) | red
}
