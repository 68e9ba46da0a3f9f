//! Single rays at large meshes, which go through a tree once that is built.
//!
//! A lone ray in a large grid waits for memory several times in each cell, and a tree's upper
//! levels stay in the cache. Both give the same hits. A batch hides those waits, so it keeps to the
//! grid. Start at [`tree_for_single_rays`].

use crate::box_tree::triangles::TriangleTree;
use crate::grid::ray_grid::RayGrid;
use std::sync::Arc;

/// The grid of a smaller mesh is as fast as its tree.
const MIN_TREE_TRIANGLES: usize = 1 << 15;

/// A mesh gets its tree after one single ray for so many triangles, so that a few rays a frame cost
/// no memory.
const TRIANGLES_PER_RAY: usize = 16;

impl RayGrid {
    /// Builds now the tree that single rays take at a large mesh, and that would otherwise be built
    /// in the background once many of them have come. For a small mesh, it does nothing.
    pub fn prepare_for_single_rays(&self) {
        if self.has_use_for_tree() && self.tree.claim() {
            self.tree.build(&self.triangles);
        }
    }

    /// Each subgrid rounds a ray in its own way, which one tree could not follow.
    #[inline]
    fn has_use_for_tree(&self) -> bool {
        self.triangles.len() >= MIN_TREE_TRIANGLES && self.subgrids.len() == 1
    }
}

/// The tree that a single ray should take at a mesh, if any. It never waits for a build.
#[inline]
pub(super) fn tree_for_single_rays(grid: &Arc<RayGrid>) -> Option<&TriangleTree> {
    if !grid.has_use_for_tree() {
        return None;
    }
    let tree = grid.tree.built();
    if tree.is_none() {
        build_when_worth_it(grid);
    }
    tree
}

#[cold]
fn build_when_worth_it(grid: &Arc<RayGrid>) {
    if grid
        .tree
        .claim_after(grid.triangles.len() / TRIANGLES_PER_RAY)
    {
        // A mesh that is dropped while its task waits needs no tree.
        let grid = Arc::downgrade(grid);
        rayon::spawn(move || {
            if let Some(grid) = grid.upgrade() {
                grid.tree.build(&grid.triangles);
            }
        });
    }
}
