//! The leaves and nodes of the CPU's tree, laid out so that four distances are taken at once.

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
    first_index: u32,
    layers: u32,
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

    /// The squared distance of each point, and a bit for each that is at most `limit`.
    #[inline]
    pub fn distances(&self, from: &SplatPosition, limit: f32) -> ([f32; LEAF_SIZE], u32) {
        let mut distances = [0.0; LEAF_SIZE];
        let mut near_bits = 0;
        for first in (0..LEAF_SIZE).step_by(LANES) {
            let offset = |axis: usize| lanes_of(&self.coordinates[axis], first) - from[axis];
            let squares = squared_lengths([offset(0), offset(1), offset(2)]);
            squares.write_to_slice(&mut distances[first..]);
            near_bits |= squares.cmple(Vec4::splat(limit)).bitmask() << first;
        }
        (distances, near_bits)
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

    /// The extent of all children together.
    pub fn extent(&self) -> Extent {
        let mut extent = Extent::EMPTY;
        for child in 0..FANOUT {
            extent.add(Extent {
                min: self.min.map(|values| values[child]).into(),
                max: self.max.map(|values| values[child]).into(),
                first_index: self.first_indices[child],
                layers: self.layers[child],
            });
        }
        extent
    }

    /// The squared distance of each child's box, and a bit for each that is at most `limit`.
    ///
    /// Rounding keeps the order of numbers, so no point in a box gets a smaller distance.
    #[inline]
    pub fn distances(&self, from: &SplatPosition, limit: f32) -> ([f32; FANOUT], u32) {
        let mut distances = [0.0; FANOUT];
        let mut near_bits = 0;
        for first in (0..FANOUT).step_by(LANES) {
            let gap = |axis: usize| {
                let min = lanes_of(&self.min[axis], first);
                let max = lanes_of(&self.max[axis], first);
                from[axis].max(min).min(max) - from[axis]
            };
            let squares = squared_lengths([gap(0), gap(1), gap(2)]);
            squares.write_to_slice(&mut distances[first..]);
            near_bits |= squares.cmple(Vec4::splat(limit)).bitmask() << first;
        }
        (distances, near_bits)
    }
}
