//! The layout of a tree of boxes: [`BoxNode`] and [`Child`]. Node 0 is the root.
//!
//! A tree puts its items in an order, in which each leaf has a run of *slots*.
//! `kernels/box_tree.wgsl` is the GPU's twin.

use crate::grid::aabb::Aabb;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};
use std::ops::Range;

/// No path from the root of a tree of triangles to a leaf has more nodes than this.
pub(crate) const MAX_DEPTH: u32 = 28;

/// This is set in a [`Child`] that is a leaf.
pub(crate) const LEAF_BIT: u32 = 1 << 31;

/// The low bits of a leaf, which count its slots.
pub(crate) const COUNT_BITS: u32 = 3;

/// This is beyond every coordinate, and no ray's time to it overflows.
pub(crate) const BEYOND: f32 = 1e19;

/// A box that is inside out, so that nothing meets it and a union ignores it.
pub(crate) const EMPTY_BOX: Aabb = Aabb {
    low: Vec3A::splat(BEYOND),
    high: Vec3A::splat(-BEYOND),
};

/// A leaf's box is wider by this share of its size, 2^-19, which covers the rounding of a hit's
/// depth on a large triangle.
pub(crate) const SIZE_PADDING: f32 = 1.0 / (1 << 19) as f32;

/// The index of a node, or else a leaf's run of slots.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub(crate) struct Child(pub u32);

impl Child {
    pub const ROOT: Self = Self(0);

    /// A leaf without slots, whose box is [`EMPTY_BOX`].
    pub const UNUSED: Self = Self(LEAF_BIT);

    pub fn node(index: usize) -> Self {
        Self(index as u32)
    }

    /// A leaf of up to 7 slots.
    pub fn leaf(slots: Range<usize>) -> Self {
        Self(LEAF_BIT | (slots.start as u32) << COUNT_BITS | slots.len() as u32)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 >= LEAF_BIT
    }

    /// The index of a child that is no leaf.
    #[inline(always)]
    pub fn node_index(self) -> usize {
        self.0 as usize
    }

    /// The slots of a leaf.
    #[inline(always)]
    pub fn slots(self) -> Range<usize> {
        let first = ((self.0 & !LEAF_BIT) >> COUNT_BITS) as usize;
        let count = (self.0 % (1 << COUNT_BITS)) as usize;
        first..first + count
    }
}

/// Four children and their boxes. Each vector has one number for each child.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct BoxNode {
    /// The low sides along x, y and z.
    pub low: [Vec4; 3],
    /// The high sides along x, y and z.
    pub high: [Vec4; 3],
    pub children: [Child; 4],
    pub padding: [u32; 4],
}

impl BoxNode {
    pub const EMPTY: Self = Self {
        low: [Vec4::splat(BEYOND); 3],
        high: [Vec4::splat(-BEYOND); 3],
        children: [Child::UNUSED; 4],
        padding: [0; 4],
    };

    /// The box around all children.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        Aabb {
            low: self.low.map(Vec4::min_element).into(),
            high: self.high.map(Vec4::max_element).into(),
        }
    }

    #[inline]
    fn set_boxes(&mut self, boxes: [Aabb; 4]) {
        for axis in 0..3 {
            self.low[axis] = boxes.map(|child| child.low[axis]).into();
            self.high[axis] = boxes.map(|child| child.high[axis]).into();
        }
    }
}

/// Widens a leaf's box to cover the rounding of the triangle test. Each side moves by at least one
/// step of an f32, so a ray that runs along it is inside.
#[inline]
pub(crate) fn padded(bounds: Aabb) -> Aabb {
    let size = (bounds.high - bounds.low).max_element();
    let reach = bounds.low.abs().max(bounds.high.abs());
    let padding = size * SIZE_PADDING + reach * f32::EPSILON;
    Aabb {
        low: bounds.low - padding,
        high: bounds.high + padding,
    }
}

/// Works out every box of a tree in which children come after their parents. `leaf_box` gives the
/// box of a run of slots, which is never empty.
pub(crate) fn fit_boxes(nodes: &mut [BoxNode], leaf_box: impl Fn(Range<usize>) -> Aabb) {
    for index in (0..nodes.len()).rev() {
        let mut boxes = [EMPTY_BOX; 4];
        for (bounds, child) in boxes.iter_mut().zip(nodes[index].children) {
            if !child.is_leaf() {
                *bounds = nodes[child.node_index()].bounds();
            } else if child != Child::UNUSED {
                *bounds = leaf_box(child.slots());
            }
        }
        nodes[index].set_boxes(boxes);
    }
}

/// The links of a tree, whose boxes [`fit_boxes`] has yet to work out.
#[derive(Clone, Debug)]
pub(crate) struct Topology {
    /// The nodes, level by level from the root.
    pub nodes: Vec<BoxNode>,
    /// The index of the item in each slot.
    pub items: Vec<u32>,
}
