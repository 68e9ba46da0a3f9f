//! Copies the triangles out of one of Bevy's meshes, so that another thread can build their grid.

use super::asset::RayGridAsset;
use super::error::RayCastError;
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use gridworks_core::{MeshSurface, TriangleMesh, VertexAttributes};
use gridworks_raygrid::{GridBuilder, GridSettings};

/// The vertices and triangles of a mesh, which are not checked yet.
pub(super) struct Triangles {
    positions: Vec<Vec3>,
    indices: Vec<[u32; 3]>,
    attributes: VertexAttributes,
}

impl Triangles {
    pub fn of(mesh: &Mesh) -> Result<Self, RayCastError> {
        let positions = match mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION) {
            Ok(Some(VertexAttributeValues::Float32x3(positions))) => positions,
            Ok(_) => return Err(RayCastError::MeshWithoutPositions),
            Err(_) => return Err(RayCastError::MeshNotInMainWorld),
        };
        let Ok(mesh_indices) = mesh.try_indices_option() else {
            return Err(RayCastError::MeshNotInMainWorld);
        };
        let corners: Vec<u32> = match mesh_indices {
            Some(indices) => indices.iter().map(|index| index as u32).collect(),
            None => (0..positions.len() as u32).collect(),
        };

        let indices = match mesh.primitive_topology() {
            PrimitiveTopology::TriangleList => corners.as_chunks().0.to_vec(),
            PrimitiveTopology::TriangleStrip => {
                triangles_of_strips(&corners, restart_index(mesh_indices))
            }
            topology => return Err(RayCastError::MeshWithoutTriangles { topology }),
        };
        Ok(Self {
            positions: bytemuck::cast_slice(positions).to_vec(),
            indices,
            attributes: attributes_of(mesh, positions.len()),
        })
    }

    /// The checked mesh, and its surface if it has any attributes.
    pub fn check(self) -> Result<(TriangleMesh, Option<MeshSurface>), RayCastError> {
        let surface = surface_of(&self.indices, self.attributes);
        let checked = TriangleMesh::new(self.positions, self.indices);
        Ok((checked.map_err(RayCastError::InvalidMesh)?, surface))
    }

    pub fn build_grid(self, builder: &GridBuilder) -> Result<RayGridAsset, RayCastError> {
        let (mesh, surface) = self.check()?;
        let built = builder.build(mesh, &GridSettings::default());
        let grid = built.map_err(RayCastError::GridNotBuilt)?;
        Ok(RayGridAsset::of_mesh(grid, surface))
    }
}

/// The attributes that a mesh has, in the formats that Bevy draws, for all of its vertices.
fn attributes_of(mesh: &Mesh, vertex_count: usize) -> VertexAttributes {
    let values_of = |attribute: MeshVertexAttribute| {
        let values = mesh.try_attribute_option(attribute).ok()??;
        (values.len() >= vertex_count).then_some(values)
    };

    let mut attributes = VertexAttributes::default();
    if let Some(VertexAttributeValues::Float32x3(normals)) = values_of(Mesh::ATTRIBUTE_NORMAL) {
        attributes.normals = bytemuck::cast_slice(&normals[..vertex_count]).to_vec();
    }
    let uv_attributes = [Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1];
    for (copy, attribute) in attributes.uvs.iter_mut().zip(uv_attributes) {
        if let Some(VertexAttributeValues::Float32x2(uvs)) = values_of(attribute) {
            *copy = bytemuck::cast_slice(&uvs[..vertex_count]).to_vec();
        }
    }
    if let Some(VertexAttributeValues::Float32x4(colors)) = values_of(Mesh::ATTRIBUTE_COLOR) {
        let colors = colors[..vertex_count].iter();
        attributes.alphas = colors.map(|&[.., alpha]| alpha).collect();
    }
    attributes
}

/// Gives `None` without attributes, and if an index names no vertex.
fn surface_of(indices: &[[u32; 3]], attributes: VertexAttributes) -> Option<MeshSurface> {
    if attributes.vertex_count() == 0 {
        return None;
    }
    MeshSurface::new(indices.to_vec(), attributes).ok()
}

/// The index that ends one strip and starts the next.
fn restart_index(indices: Option<&Indices>) -> u32 {
    match indices {
        Some(Indices::U16(_)) => u16::MAX.into(),
        Some(Indices::U32(_)) | None => u32::MAX,
    }
}

fn triangles_of_strips(corners: &[u32], restart_index: u32) -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for strip in corners.split(|&index| index == restart_index) {
        for (number, window) in strip.windows(3).enumerate() {
            // Every second triangle of a strip is wound the other way.
            if number.is_multiple_of(2) {
                triangles.push([window[0], window[1], window[2]]);
            } else {
                triangles.push([window[1], window[0], window[2]]);
            }
        }
    }
    triangles
}
