//! Decodes a primitive that is compressed by `KHR_draco_mesh_compression`.
//!
//! Start at [`DracoMesh::decode`].

use super::accessor::{Accessor, full_scale_of};
use super::buffers::Buffers;
use super::integer::{Integer, item};
use super::json::Draco;
use crate::error::Cause;
use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

/// The triangles and vertices that a primitive's Draco data holds.
pub struct DracoMesh<'a> {
    extension: &'a Draco,
    mesh: Mesh,
}

impl<'a> DracoMesh<'a> {
    /// Decodes the data of a primitive for which the file claims `corner_count` corners.
    ///
    /// Fails if the data is damaged, or far larger than is claimed.
    pub fn decode(
        buffers: &Buffers,
        extension: &'a Draco,
        corner_count: usize,
    ) -> Result<Self, Cause> {
        // A mesh has no more vertices than corners. The slack is for writers whose accessors do not
        // tell of the vertices that Draco splits, or that give no indices.
        let max_count = 4 * corner_count as u64 + 1024;
        let limits = DecodeLimits::default()
            .with_max_points(max_count)
            .with_max_faces(max_count);

        let view = extension.buffer_view;
        let mut packed = DecoderBuffer::new(buffers.view(view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut packed, &mut mesh)
            .map_err(|error| format!("the Draco data of buffer view {view} is damaged: {error}"))?;
        Ok(Self { extension, mesh })
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let faces = self.mesh.faces().iter();
        faces.map(|&[a, b, c]| [a.0, b.0, c.0]).collect()
    }

    /// The attribute `name`, which the file declares in the accessor with `accessor_index`.
    pub fn attribute<'b, const N: usize>(
        &self,
        buffers: &'b Buffers,
        name: &str,
        accessor_index: Integer,
    ) -> Result<Accessor<'b, N>, Cause> {
        let declared = item(&buffers.root.accessors, accessor_index, "accessor")?;
        let attribute = match self.extension.attributes.get(name) {
            Some(&Integer(id)) => self.mesh.attribute_by_unique_id(id.try_into()?),
            // A primitive may have plain attributes besides the compressed ones.
            None if declared.buffer_view.is_some() => {
                return Accessor::open(buffers, accessor_index);
            }
            None => None,
        };
        let attribute = match attribute {
            Some(attribute) if usize::from(attribute.num_components()) == N => attribute,
            _ => return Err(format!("a primitive's Draco data holds no {name}").into()),
        };

        let full_scale = if attribute.data_type().is_integral() {
            full_scale_of(declared)?
        } else {
            None
        };
        let numbers = attribute.read_f32s(self.mesh.num_points(), N);
        Ok(Accessor::from_decoded(accessor_index, &numbers, full_scale))
    }
}
