//! Faces as Bevy meshes, coloured at their vertices.

use super::VolumeInput;
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use gridworks_volume::{CHUNK_SIDE, Face, Volume};
use rayon::prelude::*;

/// A mesh for each chunk that shows anything, and where it goes in the volume.
pub(super) fn chunk_meshes(volume: &Volume, input: &VolumeInput) -> Vec<(Transform, Mesh)> {
    let [across, down] = volume.chunk_counts();
    let chunk_mesh = |index: u32| {
        let [x, z] = [index % across, index / across];
        let (faces, corner) = (volume.faces([x, z]), (UVec3::new(x, 0, z) * CHUNK_SIDE).as_ivec3());
        let transform =
            Transform::from_translation(corner.as_vec3() * input.voxel_size).with_scale(Vec3::splat(input.voxel_size));
        (!faces.is_empty()).then(|| (transform, mesh_of(&faces, corner, input)))
    };
    (0..across * down).into_par_iter().filter_map(chunk_mesh).collect()
}

fn mesh_of(faces: &[Face], origin: IVec3, input: &VolumeInput) -> Mesh {
    let corners = || faces.iter().flat_map(|face| face.corners().map(|corner| (face, corner)));
    let positions: Vec<_> = corners().map(|(_, corner)| (corner - origin).as_vec3()).collect();
    let normals: Vec<_> = corners().map(|(face, _)| face.normal.as_vec3()).collect();
    // A voxel's top lies one above its height.
    let color = |(face, corner): (&Face, IVec3)| Srgba::from_vec3(input.palette.color(face.id, corner.y - 1));
    let colors: Vec<_> = corners().map(|corner| LinearRgba::from(color(corner)).to_f32_array()).collect();
    let indices = (0..faces.len() as u32).flat_map(|face| [0, 1, 2, 2, 3, 0].map(|corner| 4 * face + corner));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
        .with_inserted_indices(Indices::U32(indices.collect()))
}
