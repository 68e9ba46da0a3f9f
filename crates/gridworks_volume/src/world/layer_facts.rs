//! What a world works out from its layers when it is made: its heights and its fingerprint.

use super::chunks::{ChunkArea, ChunkLayer};
use crate::layer_stats::LayerStats;
use crate::maps::VolumeMaps;
use gridworks_core::random::split_mix;
use std::ops::Range;

/// Heights that hold every voxel of `layers`, even once those are rounded to blocks of a scale.
pub(super) fn height_bounds(
    layers: &[VolumeMaps],
    stats: &[LayerStats],
    largest_scale: u32,
) -> Range<i32> {
    let tops = stats.iter().filter_map(LayerStats::highest_top);
    let top = tops.max().unwrap_or(0);
    let mut bottom = top;
    for layer in layers {
        bottom = bottom.min(layer.lowest_bottom());
    }

    let rounding = largest_scale as i32 - 1;
    i32::from(bottom) - rounding..i32::from(top) + 1 + rounding
}

/// The facts of the texels that a function has made for `area`.
pub(super) fn stats_of_chunk_layer(area: ChunkArea, layer: ChunkLayer) -> LayerStats {
    let cells = area.columns().zip(layer.texels);
    let in_world = cells.filter_map(|(column, texel)| Some((column?, texel)));
    let mut stats = LayerStats::default();
    stats.add_texels(in_world, 0);
    stats
}

/// A hash of a world's texels. Saved edits hold it, so its formula can never change.
pub(super) fn fingerprint(size: [u32; 2], seed: u64, layers: &[LayerStats]) -> u64 {
    let mut hash = seed;
    for side in size {
        hash = split_mix(hash ^ u64::from(side));
    }
    for layer in layers {
        hash = split_mix(hash ^ layer.checksum);
    }
    hash
}
