//! The leaves and nodes of the CPU's tree, laid out so that four distances are taken at once.

use super::collectors::{Collector, Rank};
use glam::{Vec3, Vec3A, Vec4};

/// How many points a leaf holds.
pub(super) const LEAF_SIZE: usize = 16;
/// How many children a node has.
pub(super) const FANOUT: usize = 8;
/// How many numbers a `Vec4` holds.
const LANES: usize = 4;

/// A point on its way into a leaf.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub position: [f32; 3],
    pub index: u32,
}

/// A position with each coordinate in all lanes.
pub(super) type SplatPosition = [Vec4; 3];

#[inline]
pub(super) fn splat(position: Vec3) -> SplatPosition {
    position.to_array().map(Vec4::splat)
}

/// The squared lengths of four vectors. Every back end rounds each step, and adds in this order.
#[inline]
fn squared_lengths([x, y, z]: [Vec4; 3]) -> Vec4 {
    (x * x + y * y) + z * z
}

#[inline]
fn lanes_of(values: &[f32], first: usize) -> Vec4 {
    Vec4::from_slice(&values[first..])
}

/// What a parent knows of all points in one of its children.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    min: Vec3A,
    max: Vec3A,
    pub first_index: u32,
    pub layers: u32,
}

impl Extent {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
        first_index: u32::MAX,
        layers: 0,
    };

    #[inline]
    fn add(&mut self, other: Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.first_index = self.first_index.min(other.first_index);
        self.layers |= other.layers;
    }
}

/// Up to [`LEAF_SIZE`] points. A spare place is infinitely far away.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Leaf {
    pub coordinates: [[f32; LEAF_SIZE]; 3],
    pub indices: [u32; LEAF_SIZE],
    pub layers: [u32; LEAF_SIZE],
}

impl Leaf {
    pub const EMPTY: Self = Self {
        coordinates: [[f32::INFINITY; LEAF_SIZE]; 3],
        indices: [u32::MAX; LEAF_SIZE],
        layers: [0; LEAF_SIZE],
    };

    /// Replaces the points by `entries`, and returns their extent.
    pub fn fill(&mut self, entries: &[Entry], layers_of: impl Fn(u32) -> u32) -> Extent {
        *self = Self::EMPTY;
        let mut extent = Extent::EMPTY;
        for (place, entry) in entries.iter().enumerate() {
            for axis in 0..3 {
                self.coordinates[axis][place] = entry.position[axis];
            }
            self.indices[place] = entry.index;
            self.layers[place] = layers_of(entry.index);
            extent.add(Extent {
                min: entry.position.into(),
                max: entry.position.into(),
                first_index: entry.index,
                layers: self.layers[place],
            });
        }
        extent
    }

    #[inline]
    pub fn position(&self, place: usize) -> Vec3 {
        let [x, y, z] = &self.coordinates;
        Vec3::new(x[place], y[place], z[place])
    }

    /// Gives `collector` each point within its limit that is in a layer of `mask`, and whose index
    /// `accept` takes.
    #[inline]
    pub fn search(
        &self,
        from: &SplatPosition,
        mask: u32,
        mut accept: impl FnMut(u32) -> bool,
        collector: &mut impl Collector,
    ) {
        let limit = Vec4::splat(collector.limit());
        let mut distances = [0.0; LEAF_SIZE];
        let mut near_bits = 0;
        for first in (0..LEAF_SIZE).step_by(LANES) {
            let offset = |axis: usize| lanes_of(&self.coordinates[axis], first) - from[axis];
            let squares = squared_lengths([offset(0), offset(1), offset(2)]);
            squares.write_to_slice(&mut distances[first..]);
            near_bits |= squares.cmple(limit).bitmask() << first;
        }

        while near_bits != 0 {
            let place = near_bits.trailing_zeros() as usize % LEAF_SIZE;
            near_bits &= near_bits - 1;
            let index = self.indices[place];
            if self.layers[place] & mask != 0 && accept(index) {
                collector.take(Rank::new(distances[place], index));
            }
        }
    }

    /// The squared distance of each point from a box, a bit for each that is below its limit, and a
    /// bit for each that is exactly at it.
    #[inline]
    pub fn distances_to_box(
        &self,
        extent: &Extent,
        limits: &[f32; LEAF_SIZE],
    ) -> ([f32; LEAF_SIZE], u32, u32) {
        let min = splat(extent.min.into());
        let max = splat(extent.max.into());
        let mut distances = [0.0; LEAF_SIZE];
        let mut below_bits = 0;
        let mut tied_bits = 0;
        for first in (0..LEAF_SIZE).step_by(LANES) {
            let gap = |axis: usize| {
                let from = lanes_of(&self.coordinates[axis], first);
                from.max(min[axis]).min(max[axis]) - from
            };
            let squares = squared_lengths([gap(0), gap(1), gap(2)]);
            squares.write_to_slice(&mut distances[first..]);
            below_bits |= squares.cmplt(lanes_of(limits, first)).bitmask() << first;
            tied_bits |= squares.cmpeq(lanes_of(limits, first)).bitmask() << first;
        }
        (distances, below_bits, tied_bits)
    }
}

/// The extents of up to [`FANOUT`] nodes or leaves. A spare child is infinitely far away.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Node {
    min: [[f32; FANOUT]; 3],
    max: [[f32; FANOUT]; 3],
    /// The lowest index in each child. It ends a search among points that are equally far away.
    pub first_indices: [u32; FANOUT],
    /// All layers that occur in each child.
    pub layers: [u32; FANOUT],
}

impl Node {
    pub const EMPTY: Self = Self {
        min: [[f32::INFINITY; FANOUT]; 3],
        max: [[f32::NEG_INFINITY; FANOUT]; 3],
        first_indices: [u32::MAX; FANOUT],
        layers: [0; FANOUT],
    };

    pub fn set_child(&mut self, child: usize, extent: Extent) {
        for axis in 0..3 {
            self.min[axis][child] = extent.min[axis];
            self.max[axis][child] = extent.max[axis];
        }
        self.first_indices[child] = extent.first_index;
        self.layers[child] = extent.layers;
    }

    #[inline]
    pub fn child(&self, child: usize) -> Extent {
        let corner = |[x, y, z]: &[[f32; FANOUT]; 3]| Vec3A::new(x[child], y[child], z[child]);
        Extent {
            min: corner(&self.min),
            max: corner(&self.max),
            first_index: self.first_indices[child],
            layers: self.layers[child],
        }
    }

    /// The extent of all children together.
    pub fn extent(&self) -> Extent {
        let mut extent = Extent::EMPTY;
        for child in 0..FANOUT {
            extent.add(self.child(child));
        }
        extent
    }

    /// The squared distance of each child's box from a position.
    ///
    /// Rounding keeps the order of numbers, so no point in a box gets a smaller distance.
    #[inline]
    pub fn distances(&self, from: &SplatPosition) -> [f32; FANOUT] {
        self.distances_between(from, from)
    }

    /// The squared distance of each child's box from another box.
    #[inline]
    pub fn distances_from_box(&self, extent: &Extent) -> [f32; FANOUT] {
        self.distances_between(&splat(extent.min.into()), &splat(extent.max.into()))
    }

    #[inline]
    fn distances_between(&self, min: &SplatPosition, max: &SplatPosition) -> [f32; FANOUT] {
        let mut distances = [0.0; FANOUT];
        for first in (0..FANOUT).step_by(LANES) {
            let gap = |axis: usize| {
                let above = lanes_of(&self.min[axis], first) - max[axis];
                let below = min[axis] - lanes_of(&self.max[axis], first);
                above.max(below).max(Vec4::ZERO)
            };
            squared_lengths([gap(0), gap(1), gap(2)]).write_to_slice(&mut distances[first..]);
        }
        distances
    }
}

/// The children of a node that are within a limit, nearest first.
pub(super) struct NearestFirst {
    /// Four bits for each child that is left, the next in the lowest.
    order: u32,
    count: u32,
}

impl NearestFirst {
    /// It ranks each child by counting the nearer ones, which takes no branch.
    #[inline]
    pub fn new(distances: &[f32; FANOUT], limit: f32) -> Self {
        // A child's number replaces the last bits of its distance, so that no two are equal.
        let mut keys = [0; FANOUT];
        let mut count = 0;
        for child in 0..FANOUT {
            let is_near = distances[child] <= limit;
            let distance = if is_near {
                distances[child]
            } else {
                f32::INFINITY
            };
            keys[child] = (distance.to_bits() & !(FANOUT as u32 - 1) | child as u32) as i32;
            count += u32::from(is_near);
        }

        let mut ranks = [0u32; FANOUT];
        for other in keys {
            for child in 0..FANOUT {
                ranks[child] += u32::from(other < keys[child]);
            }
        }
        let mut order = 0;
        for (child, rank) in (0..).zip(ranks) {
            order |= child << (4 * rank);
        }
        Self { order, count }
    }
}

impl Iterator for NearestFirst {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.count = self.count.checked_sub(1)?;
        let child = self.order as usize % FANOUT;
        self.order >>= 4;
        Some(child)
    }
}
