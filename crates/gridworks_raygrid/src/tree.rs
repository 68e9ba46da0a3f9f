//! The top level of a scene: a balanced tree of boxes. `kernels/tree.wgsl` is the GPU's twin.
//!
//! Node 1 is the root, the children of node `n` are `2n` and `2n + 1`, and the last half of the nodes are the leaves.
//! So it needs no links, and a search keeps a bit for each level instead of a stack (Laine, "Restart Trail for
//! Stackless BVH Traversal", 2010).

use crate::Ray;
use crate::cast::Heading;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

/// Halves of more leaves than this are built side by side.
const LEAVES_PER_TASK: usize = 2048;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Node {
    pub low: Vec3,
    /// Of all instances below it.
    pub layers: u32,
    pub high: Vec3,
    /// In a leaf its instance, and otherwise the axis along which its first child comes first.
    pub detail: u32,
}

/// It takes the place of node 0 on a GPU.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct TreeHeader {
    pub leaf_count: u32,
    pub slack: f32,
    pub padding: [u32; 6],
}

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// There is always a leaf, if only one in no layer.
    nodes: Vec<Node>,
    /// A box counts as wider by this share of its distance, which covers the rounding of a ray's transform.
    slack: f32,
}

impl Tree {
    pub fn new(mut leaves: Vec<Node>, slack: f32) -> Self {
        leaves.resize(leaves.len().max(1), Node::zeroed());
        let mut axes = vec![0; leaves.len()];
        split(&mut leaves, &mut axes);
        let mut tree = Self { nodes: vec![Node::zeroed(); 2 * leaves.len()], slack };
        tree.place(1, &leaves, &axes);
        tree
    }

    fn place(&mut self, node: usize, leaves: &[Node], axes: &[u8]) -> Node {
        self.nodes[node] = if let [leaf] = leaves {
            *leaf
        } else {
            let middle = first_half(leaves.len());
            let a = self.place(2 * node, &leaves[..middle], &axes[..middle]);
            let b = self.place(2 * node + 1, &leaves[middle..], &axes[middle..]);
            let (low, high) = (a.low.min(b.low), a.high.max(b.high));
            Node { low, layers: a.layers | b.layers, high, detail: axes[middle].into() }
        };
        self.nodes[node]
    }

    pub fn leaves(&self) -> &[Node] {
        &self.nodes[self.nodes.len() / 2..]
    }

    /// As a GPU holds it.
    pub fn with_header(&self) -> Vec<Node> {
        let header = TreeHeader { leaf_count: self.leaves().len() as u32, slack: self.slack, padding: [0; 6] };
        [&[bytemuck::cast(header)], &self.nodes[1..]].concat()
    }

    /// Gives `visit` each instance in `layers` that a checked ray may hit, roughly nearest first.
    /// It answers with the end of the range from then on, or with `None` to stop.
    #[inline]
    pub fn search(&self, ray: &Ray, layers: u32, mut visit: impl FnMut(u32) -> Option<f32>) {
        let (origin, heading) = (Vec3A::from(ray.origin), Heading::new(ray.direction.into()));
        let falling = heading.inverse.cmplt(Vec3A::ZERO).bitmask();
        let (start, mut end) = (ray.start * heading.length, ray.end * heading.length);
        // The trail has a bit for each level at which the sibling is still to come.
        let (mut index, mut trail) = (1, 0u32);
        loop {
            let node = &self.nodes[index];
            let (low, high) = (Vec3A::from(node.low) - origin, Vec3A::from(node.high) - origin);
            let padding = self.slack * (-low).max(high).max_element();
            let (enter, leave) = heading.clip(low - padding, high + padding);
            if (enter.max(start) <= leave.min(end)) & (node.layers & layers != 0) {
                if 2 * index < self.nodes.len() {
                    (index, trail) = (2 * index + (falling >> node.detail & 1) as usize, 2 * trail + 1);
                    continue;
                }
                let Some(distance) = visit(node.detail) else { return };
                end = distance * heading.length;
            }
            if trail == 0 {
                return;
            }
            let levels = trail.trailing_zeros();
            (index, trail) = ((index >> levels) ^ 1, (trail >> levels) ^ 1);
        }
    }
}

/// How many of `count` leaves lie under the first child, when the deepest level fills from the left.
fn first_half(count: usize) -> usize {
    let full = 1 << count.ilog2();
    (count - full / 2).min(full)
}

/// Orders the leaves as the tree holds them. A split's axis is left at the start of its second half.
fn split(leaves: &mut [Node], axes: &mut [u8]) {
    if leaves.len() < 2 {
        return;
    }
    let centres = leaves.iter().map(|leaf| Vec3A::from(leaf.low) + Vec3A::from(leaf.high));
    let (low, high) = centres.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), centre| (low.min(centre), high.max(centre)));
    let (axis, middle) = ((high - low).max_position(), first_half(leaves.len()));
    let centre = |leaf: &Node| leaf.low[axis] + leaf.high[axis];
    leaves.select_nth_unstable_by(middle, |a, b| centre(a).total_cmp(&centre(b)));
    axes[middle] = axis as u8;
    let ((first, second), (first_axes, second_axes)) = (leaves.split_at_mut(middle), axes.split_at_mut(middle));
    if middle > LEAVES_PER_TASK {
        rayon::join(|| split(first, first_axes), || split(second, second_axes));
    } else {
        split(first, first_axes);
        split(second, second_axes);
    }
}
