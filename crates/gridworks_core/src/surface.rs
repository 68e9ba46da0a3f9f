//! What a mesh has at its vertices besides their positions: [`MeshSurface`].

use crate::mesh::{MeshError, check_indices};
use glam::{Vec2, Vec3};

/// Which of a mesh's two sets of texture coordinates is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UvSet {
    /// glTF's `TEXCOORD_0`.
    #[default]
    First = 0,
    /// glTF's `TEXCOORD_1`.
    Second = 1,
}

/// The attributes of a mesh's vertices. Each list is empty, or has an item for each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VertexAttributes {
    /// The normals. A vertex that has none has zero.
    pub normals: Vec<Vec3>,
    /// The texture coordinates of each [`UvSet`].
    pub uvs: [Vec<Vec2>; 2],
    /// The alphas of the vertices' colours.
    pub alphas: Vec<f32>,
}

impl VertexAttributes {
    /// The length of the longest list.
    pub fn vertex_count(&self) -> usize {
        self.counts().into_iter().fold(0, usize::max)
    }

    fn counts(&self) -> [usize; 4] {
        [
            self.normals.len(),
            self.uvs[0].len(),
            self.uvs[1].len(),
            self.alphas.len(),
        ]
    }

    /// Exporters leave NaNs at triangles without an area, which is no reason to refuse a mesh.
    fn zero_what_is_not_finite(&mut self) {
        for normal in &mut self.normals {
            if !normal.is_finite() {
                *normal = Vec3::ZERO;
            }
        }
        for uv in self.uvs.iter_mut().flatten() {
            if !uv.is_finite() {
                *uv = Vec2::ZERO;
            }
        }
        for alpha in &mut self.alphas {
            if !alpha.is_finite() {
                *alpha = 0.0;
            }
        }
    }
}

/// The attributes of a mesh's vertices, with the triangles over which they are interpolated.
///
/// A point is named by its triangle, which must exist, and by its *barycentrics*: the weights of
/// the triangle's second and third corner.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshSurface {
    indices: Vec<[u32; 3]>,
    attributes: VertexAttributes,
}

impl MeshSurface {
    /// Joins the three indices of each triangle and the attributes. An attribute that is not finite
    /// becomes zero.
    ///
    /// # Errors
    /// If the attributes differ in their counts, or an index names no vertex.
    pub fn new(
        indices: Vec<[u32; 3]>,
        mut attributes: VertexAttributes,
    ) -> Result<Self, MeshError> {
        let vertex_count = attributes.vertex_count();
        for count in attributes.counts() {
            if count != 0 && count != vertex_count {
                return Err(MeshError::UnevenAttributes {
                    count,
                    vertex_count,
                });
            }
        }
        if vertex_count > 0 {
            check_indices(&indices, vertex_count)?;
        }

        attributes.zero_what_is_not_finite();
        Ok(Self {
            indices,
            attributes,
        })
    }

    /// Three vertex indices for each triangle.
    pub fn indices(&self) -> &[[u32; 3]] {
        &self.indices
    }

    /// The attributes of the vertices.
    pub fn attributes(&self) -> &VertexAttributes {
        &self.attributes
    }

    /// How many triangles there are.
    pub fn triangle_count(&self) -> usize {
        self.indices.len()
    }

    /// The indices of a triangle's vertices.
    pub fn corners(&self, triangle: u32) -> [u32; 3] {
        self.indices[triangle as usize]
    }

    /// The normals at a triangle's corners, if the mesh has normals.
    pub fn corner_normals(&self, triangle: u32) -> Option<[Vec3; 3]> {
        self.at_corners(&self.attributes.normals, triangle)
    }

    /// The texture coordinates of a point, if the mesh has that set.
    pub fn uv(&self, set: UvSet, triangle: u32, barycentrics: [f32; 2]) -> Option<Vec2> {
        let [a, b, c] = self.at_corners(&self.attributes.uvs[set as usize], triangle)?;
        Some(a + (b - a) * barycentrics[0] + (c - a) * barycentrics[1])
    }

    /// The alpha of the vertex colours at a point, if the mesh has those.
    pub fn alpha(&self, triangle: u32, barycentrics: [f32; 2]) -> Option<f32> {
        let [a, b, c] = self.at_corners(&self.attributes.alphas, triangle)?;
        Some(a + (b - a) * barycentrics[0] + (c - a) * barycentrics[1])
    }

    fn at_corners<T: Copy>(&self, values: &[T], triangle: u32) -> Option<[T; 3]> {
        if values.is_empty() {
            return None;
        }
        Some(self.corners(triangle).map(|index| values[index as usize]))
    }
}
