//! Copies the skin and the morph targets out of one of Bevy's meshes, so that another thread can
//! build their tree.

use crate::raygrid::error::RayCastError;
use crate::raygrid::triangles::Triangles;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::morph::MorphAttributes;
use bevy::prelude::*;
use gridworks_core::MeshSurface;
use gridworks_raygrid::{MorphTarget, PosableMesh, VertexJoints};
use std::sync::Arc;

/// All that the entities with one mesh share.
#[derive(Debug)]
pub(in crate::raygrid) struct Posable {
    pub mesh: Arc<PosableMesh>,
    pub surface: Option<Arc<MeshSurface>>,
    /// Without one, a `SkinnedMesh` does not move the mesh.
    pub has_skin: bool,
}

/// Whether a mesh has a skin or morph targets.
pub(in crate::raygrid) fn is_posable(mesh: &Mesh) -> bool {
    skin_of(mesh).is_some() || mesh.try_has_morph_targets().unwrap_or(false)
}

/// A mesh's skin and morph targets, which are not checked yet.
pub(in crate::raygrid) struct Deformers {
    skin: Vec<VertexJoints>,
    /// Each target has an item for each vertex.
    morphs: Vec<MorphAttributes>,
}

impl Deformers {
    pub fn of(mesh: &Mesh) -> Self {
        Self {
            skin: skin_of(mesh).into_iter().flatten().collect(),
            morphs: mesh.try_morph_targets().cloned().unwrap_or_default(),
        }
    }

    /// Joins them with the triangles of the same mesh.
    pub fn build(self, triangles: Triangles) -> Result<Posable, RayCastError> {
        let (mesh, surface) = triangles.check()?;
        let has_skin = !self.skin.is_empty();
        let targets = self.morphs.chunks(mesh.positions().len().max(1));
        let posable = PosableMesh::new(mesh, self.skin, targets.map(morph_target).collect());
        Ok(Posable {
            mesh: Arc::new(posable.map_err(RayCastError::GridNotBuilt)?),
            surface: surface.map(Arc::new),
            has_skin,
        })
    }
}

/// The joints of each vertex, if the mesh has both attributes that Bevy skins by.
fn skin_of(mesh: &Mesh) -> Option<impl Iterator<Item = VertexJoints>> {
    let joints = mesh.try_attribute_option(Mesh::ATTRIBUTE_JOINT_INDEX);
    let weights = mesh.try_attribute_option(Mesh::ATTRIBUTE_JOINT_WEIGHT);
    let Ok(Some(VertexAttributeValues::Uint16x4(joints))) = joints else {
        return None;
    };
    let Ok(Some(VertexAttributeValues::Float32x4(weights))) = weights else {
        return None;
    };
    let vertices = joints.iter().zip(weights);
    Some(vertices.map(|(&joints, &weights)| VertexJoints { joints, weights }))
}

fn morph_target(vertices: &[MorphAttributes]) -> MorphTarget {
    MorphTarget {
        positions: vertices.iter().map(|vertex| vertex.position).collect(),
        normals: vertices.iter().map(|vertex| vertex.normal).collect(),
    }
}
