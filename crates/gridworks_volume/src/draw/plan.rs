//! Plans the cut through the quadtree of chunks that a frame draws. Start at [`Plan::new`].
//!
//! From the root down, the chunk whose cells look largest is split next, until the cells are small
//! enough or the triangles run out. A chunk stands in for its children until all of them are built,
//! so there is never a hole.

use super::tree::{ChunkTree, Node, Role};
use super::viewer::Viewer;
use crate::world::chunks::ChunkKey;
use std::collections::BinaryHeap;

/// All around the viewers there may be this many times the triangles that one may see. In most
/// views it is this limit that ends the splitting, so turning changes nothing.
const ALL_AROUND_FACTOR: f64 = 2.5;

/// Against the limit all around, a chunk counts as at least this many triangles, for its entities
/// and its draws.
const MIN_CHUNK_TRIANGLES: u32 = 4096;

/// A placeholder has neither entities nor draws, and counts as this many triangles.
const PLACEHOLDER_TRIANGLES: i64 = 256;

/// The cells of a placeholder count as this many pixels wide at a distance of 1, so that those are
/// split before any other chunk, and the nearest first.
const PLACEHOLDER_PIXELS: f32 = 1e30;

/// A chunk that is split stays so until it looks this much smaller, so that none flickers.
const HYSTERESIS: f32 = 1.15;

/// Of the chunks that there are no triangles to split, this many keep their children, for when
/// there are again.
const MAX_SPARE_CHUNKS: u32 = 8;

/// How fine a world is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// A chunk whose cells look wider than this is split, while there are triangles left.
    pub cell_pixels: f32,
    /// The most triangles in the view of any one viewer.
    pub max_triangles: u32,
    /// An endless world is drawn at least this many columns around each viewer.
    pub view_distance: f32,
}

/// The cut that the viewers want.
pub(super) struct Plan {
    /// The role of the node in each slot. A node without a role is of no use.
    pub roles: Vec<Option<Role>>,
    /// The chunks to build, the most needed first.
    pub missing: Vec<ChunkKey>,
    /// The most triangles that any viewer has in view.
    pub triangles_in_view: u64,
}

impl Plan {
    pub fn new(tree: &ChunkTree, viewers: &[Viewer], detail: Detail) -> Self {
        let mut planner = Planner::new(tree, viewers, detail);
        match tree.root {
            Some(root) => planner.refine_from(root),
            None => planner.missing.push(ChunkKey::root(tree.size)),
        }

        let most_in_view = planner.shown.in_view.into_iter().max().unwrap_or(0);
        Self {
            roles: planner.roles,
            missing: planner.missing,
            triangles_in_view: most_in_view as u64,
        }
    }
}

/// The triangles of a cut.
struct TriangleCounts {
    /// The triangles that each viewer has in view.
    in_view: Vec<i64>,
    /// The sum of [`all_around_cost`] over all chunks, in view or not.
    all_around: i64,
}

impl TriangleCounts {
    fn new(viewer_count: usize) -> Self {
        Self {
            in_view: vec![0; viewer_count],
            all_around: 0,
        }
    }

    /// Takes the counts of `other`, without allocating.
    fn copy_from(&mut self, other: &Self) {
        self.in_view.copy_from_slice(&other.in_view);
        self.all_around = other.all_around;
    }

    fn add(&mut self, node: &Node, viewers: &[Viewer]) {
        self.add_times(1, node, viewers);
    }

    fn remove(&mut self, node: &Node, viewers: &[Viewer]) {
        self.add_times(-1, node, viewers);
    }

    fn add_times(&mut self, factor: i64, node: &Node, viewers: &[Viewer]) {
        for (count, viewer) in self.in_view.iter_mut().zip(viewers) {
            if viewer.sees(node.bounds) {
                *count += factor * i64::from(node.triangle_count);
            }
        }
        self.all_around += factor * all_around_cost(node);
    }
}

/// The triangles that a chunk counts as against the limit all around.
fn all_around_cost(node: &Node) -> i64 {
    if node.is_placeholder {
        return PLACEHOLDER_TRIANGLES;
    }
    node.triangle_count.max(MIN_CHUNK_TRIANGLES).into()
}

/// A shown chunk whose cells look too large. The fields are compared from first to last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CoarseChunk {
    /// How wide its cells look. The bits of a float that is not negative sort as the float does.
    cell_pixel_bits: u32,
    /// The key breaks ties, since slots depend on the order of building.
    key: ChunkKey,
    slot: u32,
}

/// The state of a [`Plan`] in the making.
struct Planner<'a> {
    tree: &'a ChunkTree,
    viewers: &'a [Viewer],
    detail: Detail,
    all_around_limit: i64,

    roles: Vec<Option<Role>>,
    missing: Vec<ChunkKey>,
    /// The chunks that are yet to be looked at, the coarsest on top.
    coarse_chunks: BinaryHeap<CoarseChunk>,

    /// The triangles of the cut so far.
    shown: TriangleCounts,
    /// The triangles that the cut would have after the split that is being tried.
    after_split: TriangleCounts,
    /// The triangles that the missing chunks are expected to add. Without them, far more would be
    /// built than can be shown.
    expected_triangles: i64,
    /// Whether a split has gone over a limit. No other is tried after that.
    is_full: bool,
    /// How many chunks keep children that there are no triangles for.
    spare_count: u32,
}

impl<'a> Planner<'a> {
    fn new(tree: &'a ChunkTree, viewers: &'a [Viewer], detail: Detail) -> Self {
        Self {
            tree,
            viewers,
            detail,
            all_around_limit: (f64::from(detail.max_triangles) * ALL_AROUND_FACTOR) as i64,
            roles: vec![None; tree.nodes.capacity()],
            missing: Vec::new(),
            coarse_chunks: BinaryHeap::new(),
            shown: TriangleCounts::new(viewers.len()),
            after_split: TriangleCounts::new(viewers.len()),
            expected_triangles: 0,
            is_full: false,
            spare_count: 0,
        }
    }

    /// Shows the chunk in slot `root`, and splits it as far as is wanted and possible.
    fn refine_from(&mut self, root: u32) {
        self.shown.add(self.tree.node(root), self.viewers);
        self.show(root);

        while let Some(coarsest) = self.coarse_chunks.pop() {
            if self.is_full && self.spare_count >= MAX_SPARE_CHUNKS {
                break;
            }
            self.refine(coarsest.slot);
        }
    }

    /// Puts a chunk into the cut, and queues it if its cells look too large.
    fn show(&mut self, slot: u32) {
        self.roles[slot as usize] = Some(Role::Shown);

        let node = self.tree.node(slot);
        if node.key.level == 0 {
            return;
        }
        let cell_pixels = if node.is_placeholder {
            self.placeholder_pixels(node)
        } else {
            self.cell_pixels(node)
        };
        if cell_pixels > self.detail.cell_pixels {
            self.coarse_chunks.push(CoarseChunk {
                cell_pixel_bits: cell_pixels.to_bits(),
                key: node.key,
                slot,
            });
        }
    }

    /// How many pixels wide the cells of a chunk look, to the viewer that sees them largest.
    fn cell_pixels(&self, node: &Node) -> f32 {
        let mut pixels_per_voxel: f32 = 0.0;
        for viewer in self.viewers {
            pixels_per_voxel = pixels_per_voxel.max(viewer.pixels_per_voxel(node.bounds));
        }

        let cell_pixels = pixels_per_voxel * node.key.step() as f32;
        if node.role == Role::Split {
            cell_pixels * HYSTERESIS
        } else {
            cell_pixels
        }
    }

    /// How wide the cells of a placeholder count as. Beyond the view distance, that is 0.
    fn placeholder_pixels(&self, node: &Node) -> f32 {
        let mut reach = self.detail.view_distance;
        if node.role == Role::Split {
            reach *= HYSTERESIS;
        }
        let mut pixels: f32 = 0.0;
        for viewer in self.viewers {
            let distance = viewer.level_distance_to(node.bounds);
            if distance <= reach {
                pixels = pixels.max(PLACEHOLDER_PIXELS / distance.max(1.0));
            }
        }
        pixels
    }

    /// Splits a coarse chunk if its children are built and fit the limits, or else puts that off.
    fn refine(&mut self, slot: u32) {
        let node = self.tree.node(slot);
        if self.is_full || node.unbuilt_children(self.tree.size).next().is_some() {
            self.put_off_split(node);
            return;
        }

        self.after_split.copy_from(&self.shown);
        self.after_split.remove(node, self.viewers);
        for child in node.built_children() {
            self.after_split.add(self.tree.node(child), self.viewers);
        }
        if self.exceeds_a_limit(&self.after_split) {
            self.is_full = true;
            self.put_off_split(node);
            return;
        }

        std::mem::swap(&mut self.shown, &mut self.after_split);
        self.roles[slot as usize] = Some(Role::Split);
        for child in node.built_children() {
            self.show(child);
        }
    }

    fn exceeds_a_limit(&self, counts: &TriangleCounts) -> bool {
        let in_view_limit = i64::from(self.detail.max_triangles);
        counts.in_view.iter().any(|&count| count > in_view_limit)
            || counts.all_around > self.all_around_limit
    }

    /// Keeps the built children of a chunk that cannot be split yet, and asks for the others if
    /// there will be triangles for them.
    fn put_off_split(&mut self, node: &Node) {
        let planned_triangles = self.shown.all_around + self.expected_triangles;
        if !self.is_full && planned_triangles <= self.all_around_limit {
            self.missing.extend(node.unbuilt_children(self.tree.size));
            // Four children of about its cost will take the chunk's place.
            self.expected_triangles += 3 * all_around_cost(node);
        } else if node.built_children().next().is_some() {
            self.spare_count += 1;
        }

        for child in node.built_children() {
            self.roles[child as usize] = Some(Role::Waiting);
        }
    }
}
