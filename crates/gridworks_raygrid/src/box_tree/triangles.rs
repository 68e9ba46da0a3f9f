//! Triangles under a tree of their boxes: [`TriangleTree`].
//!
//! `rays` adds the methods that cast at one.

use super::morton::link_along_curve;
use super::node::{BoxNode, EMPTY_BOX, MAX_DEPTH, Topology, fit_boxes, padded};
use super::sah::{TreeLimits, link_boxes};
use crate::grid::aabb::Aabb;
use crate::limits::MAX_COORDINATE;
use glam::Vec4;
use rayon::prelude::*;

/// The corners of a triangle, as a grid holds them.
pub(super) type Triangle = [Vec4; 3];

const LIMITS: TreeLimits = TreeLimits {
    leaf_size: 4,
    depth: MAX_DEPTH,
};

/// Triangles in the order of a tree's leaves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TriangleTree {
    /// There is always a root, and children come after their parents.
    pub nodes: Vec<BoxNode>,
    /// The corners of the triangle in each slot.
    pub corners: Vec<Triangle>,
    /// The index in its mesh of the triangle in each slot.
    pub triangles: Vec<u32>,
}

impl TriangleTree {
    /// Builds a good tree over triangles that lie within [`MAX_COORDINATE`].
    pub fn build(triangles: &[Triangle]) -> Self {
        Self::gather(link_triangles(triangles), triangles)
    }

    /// Builds a fair tree, several times sooner than [`Self::build`]. It leaves out each triangle
    /// that is not finite or lies beyond [`MAX_COORDINATE`].
    ///
    /// It also leaves out each whose corners are one point. Buffers hold their unused room that way,
    /// and it would otherwise crowd one spot or stretch the curve.
    pub fn build_quickly(triangles: &[Triangle]) -> Self {
        let box_if_kept = |corners| box_if_in_range(corners).filter(|it| it.low != it.high);
        let boxes: Vec<Option<Aabb>> = triangles.par_iter().map(box_if_kept).collect();
        Self::gather(link_along_curve(&boxes), triangles)
    }

    fn gather(topology: Topology, triangles: &[Triangle]) -> Self {
        let slots = topology.items.iter();
        let corners = slots.map(|&index| triangles[index as usize]).collect();
        Self::fit(topology, corners)
    }

    /// Fits a tree's boxes to the `corners` in each of its slots.
    pub fn fit(topology: Topology, corners: Vec<Triangle>) -> Self {
        let mut nodes = topology.nodes;
        fit_boxes(&mut nodes, |slots| {
            let boxes = corners[slots].iter().map(Aabb::around);
            padded(boxes.fold(EMPTY_BOX, Aabb::union))
        });
        Self {
            nodes,
            corners,
            triangles: topology.items,
        }
    }
}

/// Links the tree of [`TriangleTree::build`].
pub(crate) fn link_triangles(triangles: &[Triangle]) -> Topology {
    link_boxes(triangles.par_iter().map(Aabb::around), LIMITS)
}

/// The box around a triangle, unless that is not finite or lies beyond [`MAX_COORDINATE`].
#[inline]
pub(crate) fn box_if_in_range(triangle: &Triangle) -> Option<Aabb> {
    let limit = Vec4::splat(MAX_COORDINATE);
    for corner in triangle {
        if !corner.abs().cmple(limit).all() {
            return None;
        }
    }
    Some(Aabb::around(triangle))
}
