//! Finds the bodies at a place or along a ray, through a tree of boxes that is split at medians.
//!
//! The cells of an [`Index`](crate::Index) are as small as the bodies, so a wide query there looks
//! into thousands of them. A tree's cost follows what is found. Start at [`BodyTree::build`].

use crate::aabb::Aabb;
use crate::bodies::{Bodies, Body};
use crate::shapes::shape::Shape;
use crate::shapes::solid::Contact;
use glam::Vec3A;

const LEAF_SIZE: usize = 8;
/// A smaller subtree is built by one thread.
const MIN_PARALLEL_ITEMS: usize = 1 << 10;
/// Splits treat further coordinates as this, so that sums and differences stay finite.
const MAX_COORDINATE: f32 = 1e37;

/// Bodies sorted for queries, which any number of threads can make at once.
///
/// It keeps its allocations from one [build](Self::build) to the next, about 50 bytes a body.
///
/// ```
/// use glam::Vec3;
/// use gridworks_broadphase::{Bodies, BodyFilter, BodyTree, Shape};
///
/// let mut bodies = Bodies::default();
/// bodies.push_shape(Shape::sphere(Vec3::X * 5.0, 1.0), BodyFilter::PLAIN);
/// let mut tree = BodyTree::default();
/// tree.build(&bodies);
///
/// let ray = Shape::ray(Vec3::ZERO, Vec3::X, f32::INFINITY);
/// let hit = tree.cast_ray(&ray, u32::MAX, |index| bodies.first_contact_with(index, &ray));
/// assert_eq!(hit.map(|(index, contact)| (index, contact.seconds)), Some((0, 4.0)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct BodyTree {
    /// The bodies that take part, leaf by leaf.
    items: Vec<Item>,
    /// Each node is followed by those of its lower half, and then by those of its upper half.
    nodes: Vec<Extent>,
}

#[derive(Clone, Copy, Debug)]
struct Item {
    extent: Extent,
    index: u32,
    /// Twice the middle of its bounds.
    middle: [f32; 3],
}

/// The bounds and the layers of one body, or of all under a node.
#[derive(Clone, Copy, Debug)]
struct Extent {
    bounds: Aabb,
    layers: u32,
}

impl Extent {
    const EMPTY: Self = Self {
        bounds: Aabb::EMPTY,
        layers: 0,
    };

    #[inline]
    fn union(&self, other: &Self) -> Self {
        Self {
            bounds: self.bounds.union(&other.bounds),
            layers: self.layers | other.layers,
        }
    }

    #[inline]
    fn meets(&self, other: &Self) -> bool {
        (self.layers & other.layers != 0) & self.bounds.overlaps(&other.bounds)
    }
}

impl BodyTree {
    /// Sorts `bodies`, in place of any that the tree held.
    pub fn build(&mut self, bodies: &Bodies) {
        let limit = Vec3A::splat(MAX_COORDINATE);
        self.items.clear();
        for index in 0..bodies.boxes.len() as u32 {
            let body = bodies.get(index);
            if !body.takes_part() {
                continue;
            }
            let bounds = body.bounds();
            let layers = body.filter.layers;
            let min = Vec3A::from(bounds.min).clamp(-limit, limit);
            let max = Vec3A::from(bounds.max).clamp(-limit, limit);
            self.items.push(Item {
                extent: Extent { bounds, layers },
                index,
                middle: (min + max).into(),
            });
        }
        self.nodes
            .resize(node_count(self.items.len()), Extent::EMPTY);
        build_subtree(&mut self.nodes, &mut self.items);
    }

    /// The indices, in ascending order, of all bodies that `probe` meets and has in its mask,
    /// whatever their masks are.
    ///
    /// `bodies` must be those that the tree was built from. A probe that is not valid meets
    /// nothing.
    pub fn query(&self, bodies: &Bodies, probe: &Body) -> Vec<u32> {
        let mut indices = Vec::new();
        if let Some(root) = self.root()
            && probe.is_valid()
        {
            let wanted = Extent {
                bounds: probe.bounds(),
                layers: probe.filter.mask,
            };
            root.collect(&wanted, &mut indices);
        }
        indices.retain(|&index| bodies.touches(index, probe));
        indices.sort_unstable();
        indices
    }

    /// The first body in `mask` that a [ray](Shape::ray) hits. Of two at one distance, that is the
    /// one with the lower index.
    ///
    /// `hit` gives the ray's contact with a body, or `None` to let it pass.
    pub fn cast_ray(
        &self,
        ray: &Shape,
        mask: u32,
        hit: impl FnMut(u32) -> Option<Contact>,
    ) -> Option<(u32, Contact)> {
        if !ray.is_valid() {
            return None;
        }
        let mut cast = Cast {
            origin: ray.center.as_dvec3().into(),
            direction: ray.sweep.velocity.as_dvec3().into(),
            max_distance: ray.sweep.seconds,
            mask,
            hit,
            nearest: None,
        };
        cast.visit(self.root()?);
        cast.nearest
    }

    fn root(&self) -> Option<Subtree<'_>> {
        if self.items.is_empty() {
            return None;
        }
        Some(Subtree {
            nodes: &self.nodes,
            items: &self.items,
        })
    }
}

/// How many nodes a tree over so many items has.
#[inline]
fn node_count(item_count: usize) -> usize {
    2 * item_count.div_ceil(LEAF_SIZE).max(1) - 1
}

/// How many of a node's items go to its lower half. They fill whole leaves.
#[inline]
fn lower_count(item_count: usize) -> usize {
    item_count.div_ceil(LEAF_SIZE) / 2 * LEAF_SIZE
}

fn build_subtree(nodes: &mut [Extent], items: &mut [Item]) {
    if items.len() <= LEAF_SIZE {
        nodes[0] = Extent::EMPTY;
        for item in items {
            nodes[0] = nodes[0].union(&item.extent);
        }
        return;
    }

    let mut min = Vec3A::INFINITY;
    let mut max = Vec3A::NEG_INFINITY;
    for item in items.iter() {
        min = min.min(item.middle.into());
        max = max.max(item.middle.into());
    }
    let axis = (max - min).max_position();
    let count = lower_count(items.len());
    items.select_nth_unstable_by(count, |a, b| a.middle[axis].total_cmp(&b.middle[axis]));

    let is_parallel = items.len() >= MIN_PARALLEL_ITEMS;
    let (lower_items, upper_items) = items.split_at_mut(count);
    let (lower_nodes, upper_nodes) = nodes[1..].split_at_mut(node_count(count));
    let mut build_lower = || build_subtree(lower_nodes, lower_items);
    let mut build_upper = || build_subtree(upper_nodes, upper_items);
    if is_parallel {
        rayon::join(build_lower, build_upper);
    } else {
        build_lower();
        build_upper();
    }
    nodes[0] = lower_nodes[0].union(&upper_nodes[0]);
}

/// A node, which is the first of `nodes`, and all that lies under it.
#[derive(Clone, Copy)]
struct Subtree<'a> {
    nodes: &'a [Extent],
    items: &'a [Item],
}

impl Subtree<'_> {
    /// `None` for a leaf.
    #[inline]
    fn halves(self) -> Option<[Self; 2]> {
        if self.items.len() <= LEAF_SIZE {
            return None;
        }
        let count = lower_count(self.items.len());
        let (lower_items, upper_items) = self.items.split_at(count);
        let (lower_nodes, upper_nodes) = self.nodes[1..].split_at(node_count(count));
        let lower = Self {
            nodes: lower_nodes,
            items: lower_items,
        };
        let upper = Self {
            nodes: upper_nodes,
            items: upper_items,
        };
        Some([lower, upper])
    }

    /// Adds the index of each body whose bounds and layers meet those that are `wanted`.
    fn collect(self, wanted: &Extent, indices: &mut Vec<u32>) {
        let Some(halves) = self.halves() else {
            for item in self.items {
                if item.extent.meets(wanted) {
                    indices.push(item.index);
                }
            }
            return;
        };
        for half in halves {
            if half.nodes[0].meets(wanted) {
                half.collect(wanted, indices);
            }
        }
    }
}

/// One ray on its way through a tree.
struct Cast<H> {
    origin: [f64; 3],
    direction: [f64; 3],
    /// It shrinks to the distance of the nearest hit so far.
    max_distance: f32,
    mask: u32,
    hit: H,
    nearest: Option<(u32, Contact)>,
}

impl<H: FnMut(u32) -> Option<Contact>> Cast<H> {
    fn visit(&mut self, subtree: Subtree) {
        let Some(halves) = subtree.halves() else {
            self.visit_leaf(subtree.items);
            return;
        };
        let entries = halves.map(|half| self.entry_distance(&half.nodes[0]));
        let nearer = usize::from(entries[1] < entries[0]);
        for half in [nearer, 1 - nearer] {
            if entries[half].is_some_and(|entry| entry <= self.max_distance) {
                self.visit(halves[half]);
            }
        }
    }

    fn visit_leaf(&mut self, items: &[Item]) {
        for item in items {
            let entry = self.entry_distance(&item.extent);
            if !entry.is_some_and(|entry| entry <= self.max_distance) {
                continue;
            }
            let Some(contact) = (self.hit)(item.index) else {
                continue;
            };
            let is_nearest = self.nearest.is_none_or(|(index, nearest)| {
                (contact.seconds, item.index) < (nearest.seconds, index)
            });
            if is_nearest {
                self.nearest = Some((item.index, contact));
                self.max_distance = contact.seconds;
            }
        }
    }

    /// A distance before which the ray hits nothing in `extent`, or `None` if it never does.
    #[inline]
    fn entry_distance(&self, extent: &Extent) -> Option<f32> {
        if extent.layers & self.mask == 0 {
            return None;
        }
        let mut entry = 0.0_f64;
        let mut exit = f64::INFINITY;
        for axis in 0..3 {
            // The bounds of a sphere are rounded, and may have cut a sliver off it.
            let to_min = f64::from(extent.bounds.min[axis].next_down()) - self.origin[axis];
            let to_max = f64::from(extent.bounds.max[axis].next_up()) - self.origin[axis];
            let speed = self.direction[axis];
            if speed != 0.0 {
                entry = entry.max((to_min / speed).min(to_max / speed));
                exit = exit.min((to_min / speed).max(to_max / speed));
            } else if to_min > 0.0 || to_max < 0.0 {
                return None;
            }
        }
        (entry <= exit).then_some((entry as f32).next_down())
    }
}
