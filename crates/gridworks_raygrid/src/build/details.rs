//! Finds the detail of a mesh that needs a subgrid of its own.
//!
//! A grid has at most 65,535 voxels each way, and lists a triangle in every cell within a margin
//! that grows with the grid. So no depth of octrees can tell apart the triangles of a ball on a
//! plane that is thousands of times as wide, and long before that, each lookup takes many levels.
//! Such triangles are *crowded*. Each cluster of them is cut out, with the small triangles among
//! them, and is then searched for finer detail in turn.
//!
//! Every ray pays for a further subgrid, whether it comes near it or not. So detail that deep
//! octrees can cope with is cut out only if it is most of the mesh, or a mere dot in it. Start at
//! [`cut_out_details`].

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use std::collections::VecDeque;

/// A grid whose octrees are as deep as they may be has at least this many voxels along its side.
const FINEST_BOX_COUNT: f32 = (1 << 15) as f32;

/// Triangles are crowded if one of those voxels holds the middles of this many.
const MIN_IN_FINEST_BOX: usize = 4;

/// With this many, they are packed more tightly than octrees can cope with.
const PACKED_IN_FINEST_BOX: usize = 96;

/// Most of a mesh counts as detail in boxes that are this many times smaller than its triangles
/// would be, if they were spread over one side of its bounds.
const BULK_FINENESS: f32 = 16.0;

/// Those triangles are crowded if such a box holds the middles of this many.
const MIN_IN_BULK_BOX: usize = 3;

/// A triangle that spans more boxes than this is not helped by finer boxes.
const MAX_CROWDED_SPAN: f32 = 2.0;

/// Fewer crowded triangles than this cost a ray less than another subgrid does.
const MIN_CLUSTER_TRIANGLES: usize = 48;

/// A cluster is this many times smaller than the set that it is cut from, or more.
const MIN_SHRINKAGE: f32 = 32.0;

/// A cluster that is this many times smaller is a dot, down to which every lookup would be long.
const DOT_SHRINKAGE: f32 = 1024.0;

/// A dot with fewer crowded triangles is not worth a subgrid, unless they are packed.
const MIN_DOT_TRIANGLES: usize = 384;

/// A cluster that is too wide is halved at the emptiest of this many slabs.
const SLAB_COUNT: usize = 32;

/// A triangle, by the middle and the longest side of its bounds.
#[derive(Clone, Copy)]
struct Speck {
    middle: Vec3,
    size: f32,
    triangle: u32,
    density: Density,
}

/// How close a triangle lies to others.
#[derive(Clone, Copy, PartialEq)]
enum Density {
    Loose,
    /// It is cut out if its cluster is a dot, or is packed in part.
    Crowded,
    Packed,
}

impl Speck {
    fn new(triangle: u32, &[a, b, c]: &[Vec3; 3]) -> Self {
        let low = a.min(b).min(c);
        let high = a.max(b).max(c);
        Self {
            middle: low.midpoint(high),
            size: (high - low).max_element(),
            triangle,
            density: Density::Loose,
        }
    }

    fn is_crowded(&self) -> bool {
        self.density != Density::Loose
    }
}

/// A box, which is inside out while it holds nothing.
#[derive(Clone, Copy)]
struct Extent {
    low: Vec3A,
    high: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self {
        low: Vec3A::MAX,
        high: Vec3A::MIN,
    };

    fn at(point: Vec3) -> Self {
        Self {
            low: point.into(),
            high: point.into(),
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn side(self) -> f32 {
        (self.high - self.low).max_element()
    }

    fn distance_to(self, point: Vec3) -> f32 {
        let point = Vec3A::from(point);
        (self.low - point).max(point - self.high).max_element()
    }
}

/// What counts as a crowd.
#[derive(Clone, Copy)]
struct Crowding {
    /// This many boxes span a set's longest side.
    box_count: f32,
    /// The triangles of a box are crowded if it holds the middles of this many.
    min_in_box: usize,
    /// They are packed if it holds this many.
    packed_in_box: usize,
    /// Nothing is cut out of a set with fewer crowded triangles.
    min_in_set: usize,
}

impl Crowding {
    const BEYOND_VOXELS: Self = Self {
        box_count: FINEST_BOX_COUNT,
        min_in_box: MIN_IN_FINEST_BOX,
        packed_in_box: PACKED_IN_FINEST_BOX,
        min_in_set: MIN_CLUSTER_TRIANGLES,
    };

    /// Detail that is at least half of a set of `triangle_count`.
    fn of_bulk(triangle_count: usize) -> Self {
        let box_count = BULK_FINENESS * triangle_count.isqrt() as f32;
        Self {
            box_count: box_count.min(FINEST_BOX_COUNT),
            min_in_box: MIN_IN_BULK_BOX,
            packed_in_box: MIN_IN_BULK_BOX,
            min_in_set: MIN_CLUSTER_TRIANGLES.max(triangle_count / 2),
        }
    }
}

/// Divides the triangles into sets that each suit one grid, and gives their indices. A set comes
/// after the one that it was cut from, and none is empty.
pub(super) fn cut_out_details(triangles: &[[Vec3; 3]]) -> Vec<Vec<u32>> {
    let specks = triangles.par_iter().enumerate();
    let specks = specks.map(|(index, corners)| Speck::new(index as u32, corners));
    let mut unsearched: VecDeque<Vec<Speck>> = VecDeque::from([specks.collect()]);

    let mut sets = Vec::new();
    while let Some(mut specks) = unsearched.pop_front() {
        let extent = extent_of(&specks, triangles);
        for crowding in [Crowding::of_bulk(specks.len()), Crowding::BEYOND_VOXELS] {
            if !mark_crowded(&mut specks, extent, crowding) {
                continue;
            }
            let mut cut = Cut {
                set_side: extent.side(),
                clusters: &mut unsearched,
                rest: Vec::new(),
            };
            cut.divide(specks);
            specks = cut.rest;
        }
        if !specks.is_empty() {
            sets.push(specks.iter().map(|speck| speck.triangle).collect());
        }
    }
    sets
}

fn extent_of(specks: &[Speck], triangles: &[[Vec3; 3]]) -> Extent {
    specks
        .par_iter()
        .map(|speck| triangles[speck.triangle as usize].map(Extent::at))
        .map(|[a, b, c]| a.union(b).union(c))
        .reduce(|| Extent::EMPTY, Extent::union)
}

/// Marks the crowded ones among the `specks` that fill `extent`, and returns whether there are
/// enough to cut any out. If not, the marks are left as they were.
fn mark_crowded(specks: &mut [Speck], extent: Extent, crowding: Crowding) -> bool {
    let box_side = extent.side() / crowding.box_count;
    if !box_side.is_normal() {
        return false;
    }

    let mut tiny: Vec<([u16; 3], usize)> = specks
        .par_iter()
        .enumerate()
        .filter(|(_, speck)| speck.size <= MAX_CROWDED_SPAN * box_side)
        .map(|(index, speck)| {
            let position = (Vec3A::from(speck.middle) - extent.low) / box_side;
            (position.as_u16vec3().to_array(), index)
        })
        .collect();
    tiny.par_sort_unstable();

    let boxes = tiny.chunk_by(|a, b| a.0 == b.0);
    let crowded_boxes = boxes.filter(|in_box| in_box.len() >= crowding.min_in_box);
    if crowded_boxes.clone().map(<[_]>::len).sum::<usize>() < crowding.min_in_set {
        return false;
    }

    for speck in specks.iter_mut() {
        speck.density = Density::Loose;
    }
    for in_box in crowded_boxes {
        for &(_, index) in in_box {
            specks[index].density = if in_box.len() >= crowding.packed_in_box {
                Density::Packed
            } else {
                Density::Crowded
            };
        }
    }
    true
}

/// The division of one set into clusters, and the rest that stays behind.
struct Cut<'a> {
    set_side: f32,
    clusters: &'a mut VecDeque<Vec<Speck>>,
    rest: Vec<Speck>,
}

impl Cut<'_> {
    /// Halves `specks` until the crowded ones of each part lie close enough together to be cut out,
    /// or are not worth it.
    fn divide(&mut self, specks: Vec<Speck>) {
        let mut crowd_extent = Extent::EMPTY;
        let mut crowded_count = 0;
        let mut is_packed = false;
        for speck in specks.iter().filter(|speck| speck.is_crowded()) {
            crowd_extent = crowd_extent.union(Extent::at(speck.middle));
            crowded_count += 1;
            is_packed |= speck.density == Density::Packed;
        }
        if crowded_count < MIN_CLUSTER_TRIANGLES {
            self.rest.extend(specks);
            return;
        }

        let is_small = crowd_extent.side() <= self.set_side / MIN_SHRINKAGE;
        let is_dot = crowd_extent.side() <= self.set_side / DOT_SHRINKAGE;
        if (is_dot && crowded_count >= MIN_DOT_TRIANGLES) || (is_small && is_packed) {
            self.take_cluster(specks, crowd_extent);
            return;
        }

        if is_small && crowded_count < MIN_DOT_TRIANGLES {
            self.rest.extend(specks);
            return;
        }

        // A small crowd may consist of several dots, but one thing is not sliced to make them.
        let plane = emptiest_plane(&specks, crowd_extent);
        if is_small && !plane.is_clear {
            self.rest.extend(specks);
            return;
        }
        let is_below = |speck: &Speck| speck.middle[plane.axis] < plane.position;
        let (below, above) = specks.into_iter().partition(is_below);
        self.divide(below);
        self.divide(above);
    }

    /// Makes a cluster of a crowd and the small triangles around it, so that a thing whose
    /// triangles differ in size stays in one subgrid.
    fn take_cluster(&mut self, specks: Vec<Speck>, crowd_extent: Extent) {
        let reach = crowd_extent.side() / 2.0;
        let mut cluster = Vec::new();
        for speck in specks {
            let is_near = crowd_extent.distance_to(speck.middle) <= reach;
            if speck.is_crowded() || (is_near && speck.size <= reach) {
                cluster.push(speck);
            } else {
                self.rest.push(speck);
            }
        }
        self.clusters.push_back(cluster);
    }
}

/// A plane through a crowd. Part of the crowd lies below it, and part does not.
struct Plane {
    axis: usize,
    position: f32,
    /// Whether no crowded triangle is near it.
    is_clear: bool,
}

/// The plane across the middle half of a crowd's longest side that passes the fewest triangles.
fn emptiest_plane(specks: &[Speck], crowd_extent: Extent) -> Plane {
    let axis = (crowd_extent.high - crowd_extent.low).max_position();
    let low = crowd_extent.low[axis];
    let high = crowd_extent.high[axis];
    let slab_width = (high - low) / SLAB_COUNT as f32;

    let mut counts = [0u32; SLAB_COUNT];
    for speck in specks.iter().filter(|speck| speck.is_crowded()) {
        let slab = ((speck.middle[axis] - low) / slab_width) as usize;
        counts[slab.min(SLAB_COUNT - 1)] += 1;
    }

    let middle = SLAB_COUNT / 2;
    let candidates = middle / 2..middle + middle / 2;
    let emptiest = candidates.min_by_key(|&slab| (counts[slab], slab.abs_diff(middle)));
    let slab = emptiest.unwrap_or(middle);
    let position = low + (slab as f32 + 0.5) * slab_width;
    Plane {
        axis,
        // Far from the origin, a crowd may be only a few floats wide.
        position: position.clamp(low.next_up(), high),
        is_clear: counts[slab] == 0,
    }
}
