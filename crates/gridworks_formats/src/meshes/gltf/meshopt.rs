//! Unpacks a buffer view that is compressed by `EXT_meshopt_compression` or its `KHR` successor.

use super::integer::Integer;
use super::json::{Meshopt, MeshoptFilter, MeshoptMode};
use meshoptimizer_rs::codec::{
    decode_filter_color, decode_filter_exp, decode_filter_oct, decode_filter_quat,
    decode_index_buffer, decode_index_sequence, decode_vertex_buffer,
};
use meshoptimizer_rs::{Error, Limits, Workspace};

/// Unpacks `packed` as `meshopt` describes it, or fails if the data is damaged.
pub fn unpack(meshopt: &Meshopt, packed: &[u8]) -> Result<Vec<u8>, Error> {
    let Integer(count) = meshopt.count;
    let Integer(stride) = meshopt.byte_stride;
    // No limits are needed: the library holds `count` to the length of `packed` before it
    // allocates.
    let workspace = &mut Workspace::new(Limits {
        max_bytes: usize::MAX,
        max_work: u64::MAX,
    });

    let mut bytes = match meshopt.mode {
        MeshoptMode::Attributes => decode_vertex_buffer(count, stride, packed, workspace)?,
        MeshoptMode::Triangles => decode_index_buffer(count, stride, packed, workspace)?,
        MeshoptMode::Indices => decode_index_sequence(count, stride, packed, workspace)?,
    };
    match meshopt.filter {
        MeshoptFilter::None => {}
        MeshoptFilter::Octahedral => decode_filter_oct(&mut bytes, count, stride, workspace)?,
        MeshoptFilter::Quaternion => decode_filter_quat(&mut bytes, count, stride, workspace)?,
        MeshoptFilter::Exponential => decode_filter_exp(&mut bytes, count, stride, workspace)?,
        MeshoptFilter::Color => decode_filter_color(&mut bytes, count, stride, workspace)?,
    }
    Ok(bytes)
}
