//! Stage 2: builds an octree in each cell of the top level, a level at a time.
//!
//! A top cell plans its depth from the triangles that touch it, as if they were evenly spread. The
//! paper stops there, which leaves a small, detailed thing in a few cells with long lists. Here a
//! node that is *crowded* with triangles no larger than itself plans again. Start at
//! [`build_octrees`].

use super::bin::Overlap;
use super::blueprint::Blueprint;
use super::draft::{Draft, DraftCell};
use super::footprint::Footprint;
use crate::grid::voxel_map::{Entry, child_position};
use glam::UVec3;
use rayon::prelude::*;

/// A node with this many small triangles is crowded.
pub(super) const MIN_CROWD: u32 = 64;

/// A crowded node plans as a top cell would for this many times fewer triangles, since those of
/// its descendants that are still crowded plan again.
pub(super) const CROWD_DIVISOR: u32 = 20;

/// The deeper a node is, the fewer rays meet it. So from the second level down, each level lets a
/// node with one more triangle stay a leaf, up to this many.
pub(super) const MAX_SHORT_LIST: u32 = 4;

/// A batch is full with this many nodes and references.
const BATCH_ITEMS: usize = 1 << 14;

/// A node of the level that is being split.
#[derive(Clone, Copy)]
struct OctreeNode {
    /// Where the node is among the boxes of its level.
    position: UVec3,
    /// How many levels are planned below the node. Once it has planned, 0 makes it a leaf.
    planned_depth: u32,
    reference_count: u32,
    /// How many of the node's triangles are no larger than it is.
    small_count: u32,
}

/// Consecutive nodes of one level, for one task.
#[derive(Default)]
struct Batch {
    nodes: Vec<OctreeNode>,
    /// The nodes' lists, one after another.
    references: Vec<u32>,
    /// For each reference of a node that is to be split, the children that its triangle touches.
    octants: Vec<u8>,
}

impl Batch {
    /// Each node, with its list.
    fn lists(&self) -> impl Iterator<Item = (&OctreeNode, &[u32])> {
        let mut remaining = &self.references[..];
        self.nodes.iter().map(move |node| {
            let (list, rest) = remaining.split_at(node.reference_count as usize);
            remaining = rest;
            (node, list)
        })
    }
}

/// The last of `batches`, or a new one if that is full.
fn batch_with_room(batches: &mut Vec<Batch>) -> &mut Batch {
    let is_full = |batch: &Batch| batch.nodes.len() + batch.references.len() >= BATCH_ITEMS;
    if batches.last().is_none_or(is_full) {
        batches.push(Batch::default());
    }
    batches.last_mut().expect("there is a batch by now")
}

/// Splits the top cells as deep as they ask, or as the budget allows. `overlaps` are their
/// triangles, in order.
///
/// The entries and the cells of the result go level by level, and in the order of their parents.
pub(super) fn build_octrees(
    footprints: &[Footprint],
    blueprint: &Blueprint,
    overlaps: &[Overlap],
) -> Draft {
    // The depth is not known yet, so the cells are measured in the smallest possible voxels.
    let mut draft = Draft {
        layout: blueprint.layout(blueprint.lattice.max_depth),
        entries: Vec::new(),
        cells: Vec::new(),
        references: Vec::new(),
    };
    let mut level = Level {
        footprints,
        blueprint,
        depth: 0,
    };
    let mut batches = top_batches(blueprint, overlaps);
    loop {
        let sizes = batches.par_iter_mut().map(|batch| level.plan(batch));
        let sizes = sizes.reduce(LevelSizes::default, LevelSizes::add);
        let first_child = draft.entries.len() as u64 + sizes.node_count;
        let node_count = first_child + 8 * sizes.split_count;
        let reference_count = draft.references.len() as u64 + sizes.next_reference_count;
        if sizes.split_count == 0 || !blueprint.allows(node_count, reference_count) {
            level.add_to_draft(&batches, None, &mut draft);
            break;
        }

        let add_level = || level.add_to_draft(&batches, Some(first_child as usize), &mut draft);
        let children = batches.par_iter().flat_map_iter(|batch| level.split(batch));
        batches = rayon::join(add_level, || children.collect()).1;
        level.depth += 1;
    }

    let unused_levels = draft.layout.shift - level.depth;
    draft.layout = blueprint.layout(level.depth);
    draft.cells.par_iter_mut().for_each(|cell| {
        for side in cell.spans.as_flattened_mut() {
            *side >>= unused_levels;
        }
    });
    draft
}

fn top_batches(blueprint: &Blueprint, mut overlaps: &[Overlap]) -> Vec<Batch> {
    let mut batches = Vec::new();
    for top_index in 0..blueprint.top_layout.top_count() {
        let batch = batch_with_room(&mut batches);
        let mut reference_count = 0;
        while let Some((overlap, rest)) = overlaps.split_first()
            && overlap.top_index() == top_index
        {
            batch.references.push(overlap.triangle());
            reference_count += 1;
            overlaps = rest;
        }
        batch.nodes.push(OctreeNode {
            position: blueprint.top_layout.top_cell(top_index),
            planned_depth: blueprint.depth_for(reference_count),
            reference_count,
            small_count: 0,
        });
    }
    batches
}

/// What splitting some nodes of a level would come to.
#[derive(Default)]
struct LevelSizes {
    node_count: u64,
    split_count: u64,
    /// The references of the nodes that stay leaves, and of the children of the others.
    next_reference_count: u64,
}

impl LevelSizes {
    fn add(self, other: Self) -> Self {
        Self {
            node_count: self.node_count + other.node_count,
            split_count: self.split_count + other.split_count,
            next_reference_count: self.next_reference_count + other.next_reference_count,
        }
    }
}

/// The work on the nodes that lie `depth` levels below the top cells.
struct Level<'a> {
    footprints: &'a [Footprint],
    blueprint: &'a Blueprint,
    depth: u32,
}

impl Level<'_> {
    /// A child of this level's nodes has 2 to this power of units each way.
    fn child_shift(&self) -> u32 {
        self.blueprint.lattice.top_shift - self.depth - 1
    }

    /// Decides which nodes are to be split, and finds the children that their triangles touch.
    fn plan(&self, batch: &mut Batch) -> LevelSizes {
        for node in &mut batch.nodes {
            node.planned_depth = self.planned_depth(node);
        }

        let lattice = &self.blueprint.lattice;
        let mut sizes = LevelSizes::default();
        let mut all_octants = Vec::new();
        for (node, list) in batch.lists() {
            sizes.node_count += 1;
            if node.planned_depth == 0 {
                sizes.next_reference_count += list.len() as u64;
                continue;
            }

            sizes.split_count += 1;
            for &triangle in list {
                let footprint = &self.footprints[triangle as usize];
                let octants =
                    footprint.touched_octants(lattice, 2 * node.position, self.child_shift());
                sizes.next_reference_count += u64::from(octants.count_ones());
                all_octants.push(octants);
            }
        }
        batch.octants = all_octants;
        sizes
    }

    fn planned_depth(&self, node: &OctreeNode) -> u32 {
        let short_list = self.depth.saturating_sub(1).min(MAX_SHORT_LIST);
        if node.reference_count <= short_list || self.depth == self.blueprint.lattice.max_depth {
            return 0;
        }
        if node.small_count < MIN_CROWD {
            return node.planned_depth;
        }
        let crowd_depth = self.blueprint.depth_for(node.small_count / CROWD_DIVISOR);
        node.planned_depth.max(crowd_depth)
    }

    /// The children of those nodes of a batch that are to be split.
    fn split(&self, batch: &Batch) -> Vec<Batch> {
        let mut children = Vec::new();
        let mut remaining_octants = &batch.octants[..];
        let mut small_octants = Vec::new();
        for (node, list) in batch.lists() {
            if node.planned_depth == 0 {
                continue;
            }
            let (octants, rest) = remaining_octants.split_at(list.len());
            remaining_octants = rest;

            small_octants.clear();
            for (&triangle, &touched) in list.iter().zip(octants) {
                if self.footprints[triangle as usize].fits(self.child_shift()) {
                    small_octants.push(touched);
                }
            }

            let target = batch_with_room(&mut children);
            for octant in 0..8 {
                let reference_count = add_list(list, octants, octant, &mut target.references);
                let is_small = small_octants.iter().map(|touched| (touched >> octant) & 1);
                target.nodes.push(OctreeNode {
                    position: 2 * node.position + child_position(octant, 1),
                    planned_depth: node.planned_depth - 1,
                    reference_count,
                    small_count: is_small.map(u32::from).sum(),
                });
            }
        }
        children
    }

    /// Gives each node an entry, and each leaf a cell. Without the index of the next level's first
    /// entry, all nodes become leaves.
    fn add_to_draft(&self, batches: &[Batch], mut next_child: Option<usize>, draft: &mut Draft) {
        let shift = draft.layout.shift - self.depth;
        for (node, list) in batches.iter().flat_map(Batch::lists) {
            if let Some(child) = &mut next_child
                && node.planned_depth > 0
            {
                draft.entries.push(Entry::new(*child, 1).0);
                *child += 8;
                continue;
            }

            let first = (node.position << shift).as_u16vec3();
            let end = ((node.position + 1) << shift).as_u16vec3();
            draft.entries.push(Entry::leaf(draft.cells.len()).0);
            draft.cells.push(DraftCell {
                spans: [[first.x, end.x], [first.y, end.y], [first.z, end.z]],
                first_reference: draft.references.len() as u32,
                reference_count: node.reference_count,
            });
            draft.references.extend_from_slice(list);
        }
    }
}

/// Appends those triangles of `list` whose `octants` include `octant`, and counts them.
#[inline]
fn add_list(list: &[u32], octants: &[u8], octant: usize, references: &mut Vec<u32>) -> u32 {
    let start = references.len();
    references.extend_from_slice(list);

    // Each triangle is written whether it stays or not, which spares an unforeseeable branch.
    let mut end = start;
    for (&triangle, touched) in list.iter().zip(octants) {
        references[end] = triangle;
        end += usize::from((touched >> octant) & 1);
    }
    references.truncate(end);
    (end - start) as u32
}
