//! Copies the triangles out of one of Bevy's meshes, so that another thread can build their grid.

use super::error::RayCastError;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use gridworks_core::TriangleMesh;
use gridworks_raygrid::{GridBuilder, GridSettings, RayGrid};

/// The vertices and triangles of a mesh, which are not checked yet.
pub(super) struct Triangles {
    positions: Vec<Vec3>,
    indices: Vec<[u32; 3]>,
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
        })
    }

    pub fn build_grid(self, builder: &GridBuilder) -> Result<RayGrid, RayCastError> {
        let checked = TriangleMesh::new(self.positions, self.indices);
        let mesh = checked.map_err(RayCastError::InvalidMesh)?;
        let built = builder.build(mesh, &GridSettings::default());
        built.map_err(RayCastError::GridNotBuilt)
    }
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
