//! Builds a tree by sorting along a Morton curve (Lauterbach, Garland, Sengupta, Luebke and
//! Manocha, "Fast BVH Construction on GPUs", 2009).
//!
//! A node is two levels of the binary radix tree over its leaves' keys. Start at
//! [`link_along_curve`]. The kernels in `kernels/moving` build the same tree on a GPU.

use super::node::{BoxNode, Child, EMPTY_BOX, Topology};
use crate::grid::aabb::Aabb;
use glam::{UVec3, Vec3A};
use rayon::prelude::*;
use std::ops::Range;

/// One leaf starts in each window of this many slots, where the keys differ most. So the number of
/// leaves is known beforehand, and yet few leaves lie across a jump of the curve.
pub(crate) const LEAF_WINDOW: u32 = 4;

/// The longest side of the centres' box is cut into up to 2^this steps.
pub(crate) const STEP_BITS: u32 = 24;

/// The key of an item that is left out, which no other has.
pub(crate) const LEFT_OUT: u32 = u32::MAX;

/// How many leaves a tree of `item_count` items has.
pub(crate) fn leaf_count(item_count: u32) -> u32 {
    match item_count.checked_sub(1) {
        Some(last) => last.div_ceil(LEAF_WINDOW) + 1,
        None => 0,
    }
}

/// How many nodes a GPU writes for a tree of `item_count` items. About a third of them are reached.
pub(crate) fn node_count(item_count: u32) -> u32 {
    leaf_count(item_count).max(2) - 1
}

/// Links a tree over the items that have a box.
pub(crate) fn link_along_curve(boxes: &[Option<Aabb>]) -> Topology {
    let centres = boxes.par_iter().flatten().map(|bounds| {
        let centre = bounds.low + bounds.high;
        Aabb {
            low: centre,
            high: centre,
        }
    });
    let curve = Curve::new(centres.reduce(|| EMPTY_BOX, Aabb::union));

    let mut sorted: Vec<u64> = boxes
        .par_iter()
        .enumerate()
        .filter_map(|(index, bounds)| Some(with_index(curve.key((*bounds)?), index)))
        .collect();
    sorted.par_sort_unstable();

    let keys: Vec<u32> = sorted.iter().map(|entry| (entry >> 32) as u32).collect();
    Topology {
        nodes: Leaves::new(&keys).link(),
        items: sorted.iter().map(|&entry| entry as u32).collect(),
    }
}

/// A key that its index makes unique.
fn with_index(key: u32, index: usize) -> u64 {
    u64::from(key) << 32 | index as u64
}

/// The curve through the box of the items' doubled centres.
struct Curve {
    start: Vec3A,
    /// A power of two, so that every back end finds the same steps.
    steps_per_unit: f32,
    last_step: UVec3,
}

impl Curve {
    fn new(centres: Aabb) -> Self {
        let size = (centres.high - centres.low).max(Vec3A::ZERO);
        let exponent = (size.max_element().to_bits() >> 23).max(STEP_BITS);
        let steps_per_unit = f32::from_bits((253 + STEP_BITS - exponent) << 23);
        Self {
            start: centres.low,
            steps_per_unit,
            last_step: (size * steps_per_unit).as_uvec3(),
        }
    }

    /// Interleaves the bits of a centre's steps. A short axis joins in only once the cells are as
    /// small as it is, so a flat mesh wastes no bits.
    fn key(&self, bounds: Aabb) -> u32 {
        let step = ((bounds.low + bounds.high - self.start) * self.steps_per_unit).as_uvec3();
        let mut key = 0;
        let mut bit_count = 0;
        let mut level = STEP_BITS;
        while level > 0 && bit_count < u32::BITS {
            level -= 1;
            for axis in 0..3 {
                if self.last_step[axis] >> level != 0 && bit_count < u32::BITS {
                    key = 2 * key + (step[axis] >> level) % 2;
                    bit_count += 1;
                }
            }
        }
        key.min(LEFT_OUT - 1)
    }
}

struct Leaves {
    /// The first slot of each leaf, and then the number of slots.
    starts: Vec<usize>,
    /// The key of each leaf's first item, with the leaf's index.
    keys: Vec<u64>,
}

impl Leaves {
    fn new(item_keys: &[u32]) -> Self {
        let mut starts = Vec::new();
        let mut keys = Vec::new();
        for leaf in 0..leaf_count(item_keys.len() as u32) as usize {
            let start = leaf_start(item_keys, leaf);
            starts.push(start);
            keys.push(with_index(item_keys[start], leaf));
        }
        starts.push(item_keys.len());
        Self { starts, keys }
    }

    fn link(&self) -> Vec<BoxNode> {
        let mut nodes = Vec::new();
        let mut spans = Vec::new();
        spans.push(0..self.keys.len());
        while let Some(span) = spans.get(nodes.len()).cloned() {
            let mut node = BoxNode::EMPTY;
            let quarters = self.halves(span).map(|half| self.halves(half));
            for (child, quarter) in node.children.iter_mut().zip(quarters.as_flattened()) {
                if quarter.len() == 1 {
                    *child = Child::leaf(self.starts[quarter.start]..self.starts[quarter.end]);
                } else if !quarter.is_empty() {
                    *child = Child::node(spans.len());
                    spans.push(quarter.clone());
                }
            }
            nodes.push(node);
        }
        nodes
    }

    /// Splits leaves at the highest bit in which their keys differ. One leaf is its own first half.
    fn halves(&self, span: Range<usize>) -> [Range<usize>; 2] {
        let keys = &self.keys[span.clone()];
        let middle = match keys {
            [first, .., last] => {
                let bit = 1 << (first ^ last).ilog2();
                span.start + keys.partition_point(|key| key & bit == 0)
            }
            _ => span.end,
        };
        [span.start..middle, middle..span.end]
    }
}

/// The slot in a leaf's window whose key differs most from the one before, or the last of several.
fn leaf_start(keys: &[u32], leaf: usize) -> usize {
    let Some(window) = leaf.checked_sub(1) else {
        return 0;
    };
    let first = window * LEAF_WINDOW as usize + 1;
    let end = (first + LEAF_WINDOW as usize).min(keys.len());
    let start = (first..end).max_by_key(|&slot| keys[slot - 1] ^ keys[slot]);
    start.unwrap_or(first)
}
