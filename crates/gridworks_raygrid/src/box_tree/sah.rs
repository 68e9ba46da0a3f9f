//! Builds a tree from the top down, by the surface area heuristic over bins (Wald, "On fast
//! Construction of SAH-based Bounding Volume Hierarchies", 2007).
//!
//! A node gets four children by splitting the largest of them three times. Start at [`link_boxes`].

use super::node::{BoxNode, Child, EMPTY_BOX, Topology};
use crate::grid::aabb::Aabb;
use glam::{Vec3, Vec3A};
use rayon::prelude::*;

const MAX_BINS: usize = 16;

/// How a tree may grow. It can hold `leaf_size * 4^depth` items.
#[derive(Clone, Copy)]
pub(crate) struct TreeLimits {
    /// The most items in a leaf, up to 7.
    pub leaf_size: usize,
    /// The most nodes on a path from the root, up to 28.
    pub depth: u32,
}

/// Links a tree over finite `boxes`. They must not be more than `limits` allow.
pub(crate) fn link_boxes(
    boxes: impl IndexedParallelIterator<Item = Aabb>,
    limits: TreeLimits,
) -> Topology {
    let mut items: Vec<Item> = boxes.enumerate().map(Item::new).collect();
    let mut nodes = Vec::new();
    let mut level = vec![Group::new(0, &mut items)];
    let mut levels_below = limits.depth;
    while !level.is_empty() {
        levels_below -= 1;
        let child_capacity = (limits.leaf_size as u64) << (2 * levels_below);
        let families: Vec<Vec<Group>> = level
            .into_par_iter()
            .map(|group| split_in_four(group, limits.leaf_size, child_capacity))
            .collect();
        level = append_level(&mut nodes, families, limits.leaf_size);
    }

    let items = items.iter().map(|item| item.index).collect();
    Topology { nodes, items }
}

/// Adds a node for each family of groups, and returns the groups that are too large for leaves.
fn append_level<'a>(
    nodes: &mut Vec<BoxNode>,
    families: Vec<Vec<Group<'a>>>,
    leaf_size: usize,
) -> Vec<Group<'a>> {
    let next_level_start = nodes.len() + families.len();
    let mut next_level = Vec::new();
    for family in families {
        let mut node = BoxNode::EMPTY;
        for (child, group) in node.children.iter_mut().zip(family) {
            let count = group.items.len();
            if count <= leaf_size {
                *child = Child::leaf(group.first_slot..group.first_slot + count);
            } else {
                *child = Child::node(next_level_start + next_level.len());
                next_level.push(group);
            }
        }
        nodes.push(node);
    }
    next_level
}

#[derive(Clone, Copy)]
struct Item {
    low: Vec3,
    index: u32,
    high: Vec3,
}

impl Item {
    fn new((index, bounds): (usize, Aabb)) -> Self {
        Self {
            low: bounds.low.into(),
            index: index as u32,
            high: bounds.high.into(),
        }
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb {
            low: self.low.into(),
            high: self.high.into(),
        }
    }

    #[inline]
    fn doubled_centre(&self) -> Vec3A {
        Vec3A::from(self.low) + Vec3A::from(self.high)
    }
}

/// The items of one subtree.
struct Group<'a> {
    first_slot: usize,
    items: &'a mut [Item],
    area: f32,
    /// The box around the items' doubled centres.
    centres: Aabb,
}

impl<'a> Group<'a> {
    fn new(first_slot: usize, items: &'a mut [Item]) -> Self {
        let mut bounds = EMPTY_BOX;
        let mut centres = EMPTY_BOX;
        for item in items.iter() {
            bounds = bounds.union(item.bounds());
            centres.low = centres.low.min(item.doubled_centre());
            centres.high = centres.high.max(item.doubled_centre());
        }
        Self {
            first_slot,
            items,
            area: half_area(bounds),
            centres,
        }
    }

    fn split_at(self, count: usize) -> [Self; 2] {
        let (first, second) = self.items.split_at_mut(count);
        [
            Self::new(self.first_slot, first),
            Self::new(self.first_slot + count, second),
        ]
    }

    fn split_at_median(self) -> [Self; 2] {
        let axis = (self.centres.high - self.centres.low).max_position();
        let middle = self.items.len() / 2;
        self.items.select_nth_unstable_by(middle, |a, b| {
            a.doubled_centre()[axis].total_cmp(&b.doubled_centre()[axis])
        });
        self.split_at(middle)
    }

    fn split_by_area(self) -> [Self; 2] {
        let bins = Bins::new(&self);
        let Some(plane) = bins.cheapest_plane(self.items) else {
            return self.split_at_median();
        };

        let mut below_count = 0;
        for index in 0..self.items.len() {
            let is_below = bins.of(&self.items[index])[plane.axis] < plane.first_bin_above;
            // Swapping either way spares a branch that cannot be foreseen.
            self.items.swap(index, below_count);
            below_count += usize::from(is_below);
        }
        self.split_at(below_count)
    }
}

/// Splits a group into up to four, none of which has more than `child_capacity` items.
fn split_in_four(group: Group<'_>, leaf_size: usize, child_capacity: u64) -> Vec<Group<'_>> {
    let must_balance = group.items.len() as u64 > child_capacity;
    let mut family = Vec::with_capacity(4);
    family.push(group);
    while family.len() < 4 {
        let next = if must_balance {
            most_numerous(&family)
        } else {
            // A free place is worth splitting a leaf for, since it costs nothing to test.
            largest(&family, leaf_size).or_else(|| largest(&family, 1))
        };
        let Some(index) = next else {
            break;
        };

        let group = family.swap_remove(index);
        if must_balance {
            family.extend(group.split_at_median());
        } else {
            family.extend(group.split_by_area());
        }
    }
    family
}

/// The index of the group with the most items, unless that has too few to split.
fn most_numerous(family: &[Group]) -> Option<usize> {
    (0..family.len())
        .filter(|&index| family[index].items.len() > 1)
        .max_by_key(|&index| family[index].items.len())
}

/// The index of the group with the largest area, among those of more than `count` items.
fn largest(family: &[Group], count: usize) -> Option<usize> {
    (0..family.len())
        .filter(|&index| family[index].items.len() > count)
        .max_by(|&a, &b| family[a].area.total_cmp(&family[b].area))
}

#[inline]
fn half_area(bounds: Aabb) -> f32 {
    let size = (bounds.high - bounds.low).max(Vec3A::ZERO);
    size.x * size.y + size.y * size.z + size.z * size.x
}

/// Equal slices of a group's centres along each axis.
struct Bins {
    count: usize,
    start: Vec3A,
    bins_per_unit: Vec3A,
}

/// The items of some bins.
#[derive(Clone, Copy)]
struct Tally {
    bounds: Aabb,
    count: u32,
}

impl Tally {
    const EMPTY: Self = Self {
        bounds: EMPTY_BOX,
        count: 0,
    };

    #[inline]
    fn add(&mut self, bounds: Aabb, count: u32) {
        self.bounds = self.bounds.union(bounds);
        self.count += count;
    }

    #[inline]
    fn cost(&self) -> f32 {
        half_area(self.bounds) * self.count as f32
    }
}

/// A plane between two bins.
struct Plane {
    axis: usize,
    first_bin_above: usize,
}

impl Bins {
    fn new(group: &Group) -> Self {
        let count = group.items.len().min(MAX_BINS);
        let size = group.centres.high - group.centres.low;
        Self {
            count,
            start: group.centres.low,
            bins_per_unit: count as f32 / size.max(Vec3A::splat(1e-30)),
        }
    }

    /// An item's bin along each axis.
    #[inline]
    fn of(&self, item: &Item) -> [usize; 3] {
        let position = (item.doubled_centre() - self.start) * self.bins_per_unit;
        let last_bin = Vec3A::splat((self.count - 1) as f32);
        let bins = position.min(last_bin).as_ivec3();
        [bins.x as usize, bins.y as usize, bins.z as usize]
    }

    /// The best plane with items on both sides. There is none if their centres coincide.
    fn cheapest_plane(&self, items: &[Item]) -> Option<Plane> {
        let mut tallies = [[Tally::EMPTY; MAX_BINS]; 3];
        for item in items {
            let bins = self.of(item);
            for axis in 0..3 {
                tallies[axis][bins[axis]].add(item.bounds(), 1);
            }
        }

        let mut cheapest = None;
        let mut least_cost = f32::INFINITY;
        for (axis, tallies) in tallies.iter().enumerate() {
            let mut costs_above = [0.0; MAX_BINS];
            let mut above = Tally::EMPTY;
            for bin in (1..self.count).rev() {
                above.add(tallies[bin].bounds, tallies[bin].count);
                costs_above[bin] = above.cost();
            }

            let mut below = Tally::EMPTY;
            for bin in 1..self.count {
                below.add(tallies[bin - 1].bounds, tallies[bin - 1].count);
                let cost = below.cost() + costs_above[bin];
                let is_split = below.count > 0 && (below.count as usize) < items.len();
                if is_split && cost < least_cost {
                    least_cost = cost;
                    cheapest = Some(Plane {
                        axis,
                        first_bin_above: bin,
                    });
                }
            }
        }
        cheapest
    }
}
