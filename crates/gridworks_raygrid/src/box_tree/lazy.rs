//! The tree of a rigid mesh, which is built when a query first needs it: [`LazyTree`].

use super::node::{BoxNode, Child, EMPTY_BOX, fit_boxes, padded};
use super::triangles::{Triangle, TriangleTree};
use crate::grid::aabb::Aabb;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// The triangles in a leaf of a stand-in.
const RUN_LENGTH: usize = 7;

/// A tree and its triangles, whoever owns them.
#[derive(Clone, Copy)]
pub(crate) struct TreeView<'a> {
    pub nodes: &'a [BoxNode],
    /// The corners of the triangle in each slot.
    pub corners: &'a [Triangle],
    /// The index in its mesh of the triangle in each slot, unless that is the slot itself.
    pub triangles: Option<&'a [u32]>,
}

impl TreeView<'_> {
    /// The index in its mesh of the triangle in `slot`.
    #[inline]
    pub fn triangle_in(&self, slot: usize) -> u32 {
        match self.triangles {
            Some(triangles) => triangles[slot],
            None => slot as u32,
        }
    }
}

impl<'a> From<&'a TriangleTree> for TreeView<'a> {
    fn from(tree: &'a TriangleTree) -> Self {
        Self {
            nodes: &tree.nodes,
            corners: &tree.corners,
            triangles: Some(&tree.triangles),
        }
    }
}

/// A mesh's tree once it is built, and a stand-in for the time until then.
///
/// The stand-in leaves the triangles in the mesh's order, so it takes only one pass over them. It
/// gives the same hits, and is slow only where neighbours in that order lie far apart. No query
/// waits for the build, which under rayon could deadlock.
#[derive(Debug, Default)]
pub(crate) struct LazyTree {
    built: OnceLock<TriangleTree>,
    is_claimed: AtomicBool,
    /// How often [`Self::claim_after`] was called before the tree was claimed.
    call_count: AtomicUsize,
    stand_in: OnceLock<Vec<BoxNode>>,
}

impl LazyTree {
    /// The tree, if it has been built.
    #[inline]
    pub fn built(&self) -> Option<&TriangleTree> {
        self.built.get()
    }

    /// This is true for one caller only, who must then call [`Self::build`].
    pub fn claim(&self) -> bool {
        !self.is_claimed.swap(true, Ordering::Relaxed)
    }

    /// Does what [`Self::claim`] does, but is false in the first `call_count` calls.
    pub fn claim_after(&self, call_count: usize) -> bool {
        !self.is_claimed.load(Ordering::Relaxed)
            && self.call_count.fetch_add(1, Ordering::Relaxed) >= call_count
            && self.claim()
    }

    pub fn build(&self, triangles: &[Triangle]) {
        self.built.get_or_init(|| TriangleTree::build(triangles));
    }

    /// The tree over `triangles` if it has been built, and otherwise its stand-in.
    pub fn view<'a>(&'a self, triangles: &'a [Triangle]) -> TreeView<'a> {
        if let Some(tree) = self.built() {
            return tree.into();
        }
        TreeView {
            nodes: self.stand_in.get_or_init(|| tree_over_runs(triangles)),
            corners: triangles,
            triangles: None,
        }
    }
}

/// A copy builds a tree of its own.
impl Clone for LazyTree {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The tree follows from the mesh, so it tells no two meshes apart.
impl PartialEq for LazyTree {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

/// A balanced tree whose leaves are runs of `triangles` as they stand.
fn tree_over_runs(triangles: &[Triangle]) -> Vec<BoxNode> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    spans.push(0..triangles.len());
    let mut nodes = Vec::new();
    while let Some(span) = spans.get(nodes.len()).cloned() {
        let mut step = RUN_LENGTH;
        while 4 * step < span.len() {
            step *= 4;
        }

        let mut node = BoxNode::EMPTY;
        for (child, start) in node.children.iter_mut().zip(span.clone().step_by(step)) {
            let part = start..span.end.min(start + step);
            if part.len() <= RUN_LENGTH {
                *child = Child::leaf(part);
            } else {
                *child = Child::node(spans.len());
                spans.push(part);
            }
        }
        nodes.push(node);
    }

    fit_boxes(&mut nodes, |slots| {
        let boxes = triangles[slots].iter().map(Aabb::around);
        padded(boxes.fold(EMPTY_BOX, Aabb::union))
    });
    nodes
}
