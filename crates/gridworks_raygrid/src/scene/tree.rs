//! The top level of a scene: a balanced tree of boxes, with an instance in each leaf.
//!
//! Node 1 is the root, the children of node `n` are `2n` and `2n + 1`, and the last half of the
//! nodes are the leaves. So the tree needs no links, and a search keeps a bit for each level
//! instead of a stack (Laine, "Restart Trail for Stackless BVH Traversal", 2010).
//!
//! Start at [`Tree::new`] and [`Tree::next_instance`]. `kernels/tree.wgsl` is the GPU's twin.

use crate::heading::{Heading, greater, lesser};
use crate::ray::CheckedRay;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4, Vec4Swizzles};

/// Subtrees of more leaves than this are built in parallel.
const LEAVES_PER_TASK: usize = 2048;

/// The box around one instance, or around all the instances below the node.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct TreeNode {
    pub low: Vec3,
    /// The layers of all the instances in the box.
    pub layers: u32,
    pub high: Vec3,
    /// A leaf holds its index among the scene's members. Any other node holds the axis along which
    /// its first child comes before its second.
    pub instance_or_axis: u32,
}

/// A balanced binary tree over the boxes of a scene's instances.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// There is always a leaf, if only one that is in no layer.
    nodes: Vec<TreeNode>,
    /// A box counts as wider by this share of its distance, which covers the rounding of a ray's
    /// transform.
    slack: f32,
}

impl Tree {
    pub fn new(mut leaves: Vec<TreeNode>, slack: f32) -> Self {
        if leaves.is_empty() {
            leaves.push(TreeNode::zeroed());
        }
        let mut split_axes = vec![0; leaves.len()];
        order_leaves(&mut leaves, &mut split_axes);

        let mut tree = Self {
            nodes: vec![TreeNode::zeroed(); 2 * leaves.len()],
            slack,
        };
        tree.fill_subtree(1, &leaves, &split_axes);
        tree
    }

    /// Writes node `index` and all nodes below it from their ordered `leaves`, and returns it.
    fn fill_subtree(&mut self, index: usize, leaves: &[TreeNode], split_axes: &[u8]) -> TreeNode {
        if let [leaf] = leaves {
            self.nodes[index] = *leaf;
            return *leaf;
        }

        let middle = first_child_leaf_count(leaves.len());
        let first = self.fill_subtree(2 * index, &leaves[..middle], &split_axes[..middle]);
        let second = self.fill_subtree(2 * index + 1, &leaves[middle..], &split_axes[middle..]);
        let node = TreeNode {
            low: first.low.min(second.low),
            layers: first.layers | second.layers,
            high: first.high.max(second.high),
            instance_or_axis: split_axes[middle].into(),
        };
        self.nodes[index] = node;
        node
    }

    pub fn leaves(&self) -> &[TreeNode] {
        &self.nodes[self.nodes.len() / 2..]
    }

    /// All nodes, the first of which is node 1.
    pub fn nodes_from_root(&self) -> &[TreeNode] {
        &self.nodes[1..]
    }

    pub fn slack(&self) -> f32 {
        self.slack
    }

    /// Finds the next instance in `layers` that the ray may hit. They come roughly nearest first.
    #[inline(always)]
    pub fn next_instance(&self, search: &mut Search, ray: &CheckedRay, layers: u32) -> Option<u32> {
        if search.is_done() {
            return None;
        }
        if let [_, only_leaf] = &self.nodes[..] {
            // The box is not tested, since the instance's walk starts with the same test.
            *search = Search::DONE;
            if only_leaf.layers & layers == 0 {
                return None;
            }
            return Some(only_leaf.instance_or_axis);
        }

        let heading = Heading::new(ray.direction);
        let falling_axes = heading.inverse.cmplt(Vec3A::ZERO).bitmask();
        let mut current = *search;
        let mut found = None;
        while !current.is_done() && found.is_none() {
            let node = &self.nodes[current.node as usize];
            let is_in_layers = node.layers & layers != 0;
            if self.is_in_range(node, ray, &heading) & is_in_layers {
                let has_children = 2 * (current.node as usize) < self.nodes.len();
                if has_children {
                    let nearer_child = (falling_axes >> node.instance_or_axis) & 1;
                    current = current.descend(nearer_child);
                    continue;
                }
                found = Some(node.instance_or_axis);
            }
            current = current.skip_subtree();
        }
        *search = current;
        found
    }

    /// Whether the ray passes through the node's box within its range.
    #[inline(always)]
    fn is_in_range(&self, node: &TreeNode, ray: &CheckedRay, heading: &Heading) -> bool {
        // The fourth lanes hold integers, which as floats would slow the arithmetic.
        let halves: [Vec4; 2] = bytemuck::cast(*node);
        let low = Vec3A::from_vec4(halves[0].xyzz()) - ray.origin;
        let high = Vec3A::from_vec4(halves[1].xyzz()) - ray.origin;

        let padding = self.slack * (-low).max(high).max_element();
        let inside = heading.clip(low - padding, high + padding);
        let first_time = greater(inside.enter, ray.start * heading.time_per_distance);
        let last_time = lesser(inside.leave, ray.end * heading.time_per_distance);
        first_time <= last_time
    }
}

/// How far one ray's search of a [`Tree`] has come.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    /// The next node to test, or 0 at the end.
    node: u32,
    /// A bit for each level at which the sibling is still to come, the deepest level lowest.
    trail: u32,
}

impl Search {
    pub const FROM_ROOT: Self = Self { node: 1, trail: 0 };
    pub const DONE: Self = Self { node: 0, trail: 0 };

    #[inline(always)]
    fn is_done(self) -> bool {
        self.node == 0
    }

    /// Goes down to child 0 or 1 of the node, and leaves the other for later.
    #[inline(always)]
    fn descend(self, child: u32) -> Self {
        Self {
            node: 2 * self.node + child,
            trail: 2 * self.trail + 1,
        }
    }

    /// Goes on to the deepest sibling that was left for later.
    #[inline(always)]
    fn skip_subtree(self) -> Self {
        if self.trail == 0 {
            return Self::DONE;
        }
        let levels = self.trail.trailing_zeros();
        Self {
            node: (self.node >> levels) ^ 1,
            trail: (self.trail >> levels) ^ 1,
        }
    }
}

/// How many of a node's leaves lie under its first child, when the deepest level fills from the
/// left.
fn first_child_leaf_count(leaf_count: usize) -> usize {
    let full_level_count = 1 << leaf_count.ilog2();
    (leaf_count - full_level_count / 2).min(full_level_count)
}

/// Orders the leaves as the tree holds them, by splitting them again and again along the axis on
/// which they spread most. A split's axis goes into `split_axes`, where its second part starts.
fn order_leaves(leaves: &mut [TreeNode], split_axes: &mut [u8]) {
    if leaves.len() < 2 {
        return;
    }

    let axis = widest_axis(leaves);
    let middle = first_child_leaf_count(leaves.len());
    leaves.select_nth_unstable_by(middle, |a, b| {
        doubled_centre(a, axis).total_cmp(&doubled_centre(b, axis))
    });
    split_axes[middle] = axis as u8;

    let (first_leaves, second_leaves) = leaves.split_at_mut(middle);
    let (first_axes, second_axes) = split_axes.split_at_mut(middle);
    if middle > LEAVES_PER_TASK {
        rayon::join(
            || order_leaves(first_leaves, first_axes),
            || order_leaves(second_leaves, second_axes),
        );
    } else {
        order_leaves(first_leaves, first_axes);
        order_leaves(second_leaves, second_axes);
    }
}

/// The axis along which the centres of the leaves spread most.
fn widest_axis(leaves: &[TreeNode]) -> usize {
    let mut low = Vec3A::MAX;
    let mut high = Vec3A::MIN;
    for leaf in leaves {
        let doubled_centre = Vec3A::from(leaf.low) + Vec3A::from(leaf.high);
        low = low.min(doubled_centre);
        high = high.max(doubled_centre);
    }
    (high - low).max_position()
}

#[inline]
fn doubled_centre(leaf: &TreeNode, axis: usize) -> f32 {
    leaf.low[axis] + leaf.high[axis]
}
