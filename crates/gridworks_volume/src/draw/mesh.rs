//! Turns the faces of a chunk into vertices, with a part for each material. Start at
//! [`Volume::mesh`].
//!
//! The corners of a face are numbered from 0 to 3, as in [`Face::occlusion`].

use super::face::Face;
use crate::paint::Look;
use crate::world::chunks::ChunkKey;
use crate::world::volume::Volume;
use glam::{IVec3, Vec3};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// How much light is left at each degree of occlusion.
const LIGHT_AT_OCCLUSION: [f32; 4] = [1.0, 0.72, 0.54, 0.4];

/// How far a face reaches past its edges, in cells. Joined faces meet at T-junctions, where a
/// rasterizer leaves pinholes unless they overlap.
const OVERLAP: f32 = 0.002;

/// This bit is set in the number of a corner at the far end of a face's first axis.
const FAR_ALONG_U: usize = 1;
/// This bit is set in the number of a corner at the far end of a face's second axis.
const FAR_ALONG_V: usize = 2;

/// The value that stands for 1 in a normalized colour channel.
const CHANNEL_MAX: f32 = u16::MAX as f32;
/// The value that stands for 1 in a normalized component of a normal.
const NORMAL_MAX: i32 = i8::MAX as i32;

/// The linear light of each sRGB value, up to [`CHANNEL_MAX`].
static LINEAR_OF_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|value| srgb_to_linear(value as f32 / 255.0) * CHANNEL_MAX)
});

/// The sRGB transfer function of IEC 61966-2-1, for values from 0 to 1.
fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 {
        value / 12.92
    } else {
        ((value + 0.055) / 1.055).powf(2.4)
    }
}

/// The quads of one material.
///
/// Each quad has four vertices, anticlockwise, and is split from its first to its third.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshPart {
    /// The class that has this part to itself, or `None` for the part that the others share.
    pub class: Option<u16>,
    /// The position of each vertex, in voxels. X and Z count from the chunk's corner.
    pub positions: Vec<[f32; 3]>,
    /// The normal of each vertex, signed and normalized.
    pub normals: Vec<[i8; 4]>,
    /// The colour of each vertex, linear and normalized. It includes ambient occlusion, and has
    /// the class's opacity as alpha.
    pub colors: Vec<[u16; 4]>,
}

/// All that is drawn of a chunk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChunkMesh {
    /// A part for each material that the chunk uses.
    pub parts: Vec<MeshPart>,
    /// The lowest and the highest Y of any vertex, or `None` if there is no vertex.
    pub heights: Option<[i32; 2]>,
}

impl Volume {
    /// Builds the mesh of a chunk.
    ///
    /// A class gets a part to itself if it can be seen through, or if `has_separate_material` says
    /// so. The top of a liquid has a second quad, which is seen from below.
    pub fn mesh(&self, key: ChunkKey, has_separate_material: &dyn Fn(u16) -> bool) -> ChunkMesh {
        let faces = self.faces(key);
        let grid = CellGrid::new(key, self.size());
        let mut parts = BTreeMap::new();

        for same_id in faces.chunk_by(|first, second| first.id == second.id) {
            // Layers and edits were checked, so every id has a look.
            let Some(look) = self.look(same_id[0].id) else {
                continue;
            };
            let is_separate = look.is_translucent() || has_separate_material(look.class);
            let class = if is_separate { Some(look.class) } else { None };

            let part = parts.entry(class).or_insert_with(|| MeshPart::of(class));
            part.reserve(4 * same_id.len());
            for face in same_id {
                part.push_quad(face, look, grid);
                if look.is_liquid && face.normal == IVec3::Y {
                    let normal = IVec3::NEG_Y;
                    part.push_quad(&Face { normal, ..*face }, look, grid);
                }
            }
        }
        ChunkMesh {
            parts: parts.into_values().collect(),
            heights: heights_of(&faces),
        }
    }
}

impl ChunkMesh {
    /// How many triangles there are in all parts.
    pub fn triangle_count(&self) -> u32 {
        // Four vertices make two triangles.
        self.parts
            .iter()
            .map(|part| part.positions.len() as u32 / 2)
            .sum()
    }
}

impl MeshPart {
    fn of(class: Option<u16>) -> Self {
        Self {
            class,
            ..Default::default()
        }
    }

    /// Sorts the quads into groups by their normals, as a class with a texture for each face needs.
    pub fn split_by<Key: Ord>(&self, group_of: impl Fn(IVec3) -> Key) -> BTreeMap<Key, Self> {
        let mut groups = BTreeMap::new();
        for first in (0..self.positions.len()).step_by(4) {
            let [x, y, z, _] = self.normals[first].map(i32::from);
            let key = group_of(IVec3::new(x, y, z).signum());
            let group = groups.entry(key).or_insert_with(|| Self::of(self.class));

            let quad = first..first + 4;
            group.positions.extend(&self.positions[quad.clone()]);
            group.normals.extend(&self.normals[quad.clone()]);
            group.colors.extend(&self.colors[quad]);
        }
        groups
    }

    fn reserve(&mut self, vertex_count: usize) {
        self.positions.reserve(vertex_count);
        self.normals.reserve(vertex_count);
        self.colors.reserve(vertex_count);
    }

    #[inline]
    fn push_quad(&mut self, face: &Face, look: &Look, grid: CellGrid) {
        let corners = corner_order(face);
        let positions = quad_positions(face, look, grid, corners);
        let colors = quad_colors(face, look, corners);
        let normal = (face.normal * NORMAL_MAX).as_i8vec3().extend(0).to_array();

        self.positions.extend(positions);
        self.colors.extend(colors);
        self.normals.extend([normal; 4]);
    }
}

/// Where the cells of a chunk lie, in voxels from its corner.
#[derive(Clone, Copy)]
struct CellGrid {
    cell_width: f32,
    /// The end of the chunk, or of the world where that cuts the last cells short.
    end: Vec3,
}

impl CellGrid {
    fn new(key: ChunkKey, world_size: [u32; 2]) -> Self {
        let column_counts = key.end(world_size).saturating_sub(key.corner()).as_vec2();
        Self {
            cell_width: key.step() as f32,
            end: Vec3::new(column_counts.x, f32::MAX, column_counts.y),
        }
    }

    #[inline]
    fn position(self, corner: IVec3) -> Vec3 {
        let scale = Vec3::new(self.cell_width, 1.0, self.cell_width);
        (corner.as_vec3() * scale).min(self.end)
    }
}

/// The corners of `face` in the order of the vertices of its quad.
#[inline]
fn corner_order(face: &Face) -> [usize; 4] {
    let [u, v] = face.axes();
    let is_right_handed = IVec3::AXES[u].cross(IVec3::AXES[v]) == face.normal;
    let mut corners = if is_right_handed {
        [0, 1, 3, 2]
    } else {
        [0, 2, 3, 1]
    };

    // Splitting between the lighter corners keeps a dark one from streaking across the quad.
    let diagonal_occlusion = face.occlusion[0] + face.occlusion[3];
    let other_diagonal_occlusion = face.occlusion[1] + face.occlusion[2];
    if diagonal_occlusion > other_diagonal_occlusion {
        corners.rotate_left(1);
    }
    corners
}

#[inline]
fn quad_positions(face: &Face, look: &Look, grid: CellGrid, corners: [usize; 4]) -> [[f32; 3]; 4] {
    // Where a face can be seen through, an overlap would show as a darker line.
    let overlap_width = if look.is_translucent() {
        0.0
    } else {
        OVERLAP * grid.cell_width
    };
    let in_plane = (1 - face.normal.abs()).as_vec3();
    let overlap = in_plane * overlap_width;
    let min = grid.position(face.min) - overlap;
    // A wall stays below the top that it carries.
    let max = grid.position(face.max) + overlap.with_y(0.0);

    let [u, v] = face.axes();
    corners.map(|corner| {
        let is_far_along_u = corner & FAR_ALONG_U != 0;
        let is_far_along_v = corner & FAR_ALONG_V != 0;
        let mut position = min;
        position[u] = if is_far_along_u { max[u] } else { min[u] };
        position[v] = if is_far_along_v { max[v] } else { min[v] };
        position.to_array()
    })
}

#[inline]
fn quad_colors(face: &Face, look: &Look, corners: [usize; 4]) -> [[u16; 4]; 4] {
    let upper = linear_color(look, face.max.y);
    let lower = if face.min.y == face.max.y {
        upper
    } else {
        linear_color(look, face.min.y)
    };
    let alpha = (look.opacity * CHANNEL_MAX) as u16;

    corners.map(|corner| {
        let is_upper = corner & FAR_ALONG_V != 0;
        let unshaded = if is_upper { upper } else { lower };
        let color = unshaded * LIGHT_AT_OCCLUSION[usize::from(face.occlusion[corner])];
        [color.x as u16, color.y as u16, color.z as u16, alpha]
    })
}

/// The colour of a vertex at `y`, in linear light.
#[inline]
fn linear_color(look: &Look, y: i32) -> Vec3 {
    // A voxel's top lies one above its height.
    let srgb = look.color(y - 1);
    Vec3::from(srgb.map(|value| LINEAR_OF_SRGB[usize::from(value)]))
}

/// The lowest and the highest Y of `faces`, if there are any.
fn heights_of(faces: &[Face]) -> Option<[i32; 2]> {
    let first = faces.first()?;
    let mut lowest = first.min.y;
    let mut highest = first.max.y;
    for face in faces {
        lowest = lowest.min(face.min.y);
        highest = highest.max(face.max.y);
    }
    Some([lowest, highest])
}
