use crate::Point;
use std::num::NonZeroU32;
use std::ops::Range;

/// A node at this level is a leaf, however many points it has. The root is at level 0.
pub const MAX_DEPTH: u32 = 20;
/// An inner node's grid has 2^7 = 128 cells each way.
pub const GRID_LEVELS: u32 = 7;

/// One cube of an octree. An octant's number has x in bit 0, y in bit 1 and z in bit 2.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// How often the root was halved to make it.
    pub level: u32,
    /// Its lowest corner, as a [`Point::position`].
    pub corner: [u32; 3],
    /// The node in each octant that holds points.
    pub children: [Option<NonZeroU32>; 8],
    /// All the points inside it.
    pub points: Range<u32>,
    /// The voxels of its parent that lie inside it, and are drawn when it is not. The root has none.
    pub stand_ins: Range<u32>,
}

impl Node {
    /// Whether its content is points, not voxels.
    pub fn is_leaf(&self) -> bool {
        self.children == [None; 8]
    }

    /// The indices of its children.
    pub fn child_indices(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        self.children.into_iter().flatten().map(|index| index.get() as usize)
    }

    /// Its own voxels: the stand-ins of its children among `nodes`.
    pub fn voxels(&self, nodes: &[Node]) -> Range<u32> {
        let ends = self.child_indices().next().zip(self.child_indices().next_back());
        ends.map_or(0..0, |(first, last)| nodes[first].stand_ins.start..nodes[last].stand_ins.end)
    }

    /// The cube in one of its octants, with nothing in it.
    pub(crate) fn child(&self, octant: usize) -> Self {
        let corner = [0, 1, 2].map(|axis| self.corner[axis] | ((octant as u32 >> axis & 1) << (31 - self.level)));
        Self { level: self.level + 1, corner, ..Default::default() }
    }

    /// The length of a side, in steps of [`Point::position`].
    pub fn side(&self) -> f64 {
        (1u64 << (32 - self.level)) as f64
    }
}

/// A finished build. Everything in it is in Morton order; nodes and voxels level by level, from the root down.
#[derive(Clone, Debug, PartialEq)]
pub struct Octree {
    /// The root is first. A cloud without points still has one.
    pub nodes: Vec<Node>,
    /// Every point that went in.
    pub points: Vec<Point>,
    /// The voxels of all inner nodes.
    pub voxels: Vec<Point>,
}

/// What a back end says about one node while the list is laid out.
pub(crate) struct Found<T> {
    pub points: Range<u32>,
    pub stand_ins: Range<u32>,
    pub handle: T,
}

/// Lists nodes in the order of [`Octree::nodes`]. `child` takes a node, its handle and an octant.
pub(crate) fn lay_out<T: Copy>(root: Found<T>, child: impl Fn(&Node, T, usize) -> Option<Found<T>>) -> Vec<Node> {
    let (mut nodes, mut handles) = (vec![Node { points: root.points, ..Default::default() }], vec![root.handle]);
    let mut index = 0;
    while let Some(node) = nodes.get(index).filter(|node| node.level < MAX_DEPTH).cloned() {
        for octant in 0..8 {
            if let Some(Found { points, stand_ins, handle }) = child(&node, handles[index], octant) {
                nodes[index].children[octant] = NonZeroU32::new(nodes.len() as u32);
                nodes.push(Node { points, stand_ins, ..node.child(octant) });
                handles.push(handle);
            }
        }
        index += 1;
    }
    nodes
}

pub(crate) fn slice<'a>(samples: &'a [Point], range: &Range<u32>) -> &'a [Point] {
    &samples[range.start as usize..range.end as usize]
}
