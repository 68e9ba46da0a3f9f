//! A tree of bounding volumes over bodies that crowd the grid, split at medians.
//!
//! A node knows the bounds, the largest radius and the layers of its bodies. So a body passes over
//! a whole clump at once if that lies beside it, is out of its sphere's reach, or is excluded by
//! layers. Start at [`Tree::new`] and [`Tree::find_partners`].

use super::layers::LayerTable;
use crate::aabb::Aabb;
use crate::bodies::{Bodies, Body};
use glam::Vec3A;
use std::cmp::Ordering;
use std::ops::{ControlFlow, Range};

const MAX_LEAF_MEMBERS: usize = 16;
/// A smaller node is built by one thread.
const MIN_PARALLEL_MEMBERS: usize = 1 << 11;
/// Splits treat further coordinates as this, so that differences stay finite.
const MAX_COORDINATE: f32 = 1e28;
/// Splits take a body to be no thinner than one of this many slices of its node.
const MAX_SLICES: f32 = 1024.0;

/// A valid body, with its index in the search.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub id: u32,
    pub body: Body,
    /// The box around the body, radius included.
    bounds: Aabb,
}

impl Member {
    pub fn new(id: u32, body: Body) -> Self {
        Self {
            id,
            body,
            bounds: body.bounds(),
        }
    }

    #[inline]
    fn tie_break(&self) -> TieBreak {
        TieBreak {
            layers: self.body.filter.layers,
            mask: self.body.filter.mask,
            id: self.id,
        }
    }
}

/// The order of bodies at one place. It keeps those with the same layers together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TieBreak {
    layers: u32,
    mask: u32,
    id: u32,
}

/// What holds for all members under a node.
struct NodeSummary {
    /// The box around the members, radii included.
    bounds: Aabb,
    /// The box around the members' boxes, without their radii.
    inner_bounds: Aabb,
    max_radius: f32,
    max_id: u32,
    layers: LayerTable,
}

impl NodeSummary {
    fn of_members(members: &[Member]) -> Self {
        let mut summary = Self {
            bounds: Aabb::EMPTY,
            inner_bounds: Aabb::EMPTY,
            max_radius: 0.0,
            max_id: 0,
            layers: LayerTable::default(),
        };
        for member in members {
            summary.bounds = summary.bounds.union(&member.bounds);
            summary.inner_bounds = summary.inner_bounds.union(&member.body.aabb);
            summary.max_radius = summary.max_radius.max(member.body.filter.radius);
            summary.max_id = summary.max_id.max(member.id);
            summary.layers.add(&member.body.filter);
        }
        summary
    }

    fn union(&self, other: &Self) -> Self {
        let mut layers = self.layers;
        layers.add_all(&other.layers);
        Self {
            bounds: self.bounds.union(&other.bounds),
            inner_bounds: self.inner_bounds.union(&other.inner_bounds),
            max_radius: self.max_radius.max(other.max_radius),
            max_id: self.max_id.max(other.max_id),
            layers,
        }
    }

    /// Whether `probe` may be a pair with any of the members.
    ///
    /// It is never false if `probe` is one: a smaller gap or a longer reach loses no pair.
    #[inline]
    fn may_pair_with(&self, probe: &Member) -> bool {
        let filter = &probe.body.filter;
        let reach = self.max_radius + filter.radius;
        self.bounds.overlaps(&probe.bounds)
            && self.layers.has_partner_for(filter)
            && self.inner_bounds.is_within_reach(&probe.body.aabb, reach)
    }
}

/// The box around some points.
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self {
        min: Vec3A::INFINITY,
        max: Vec3A::NEG_INFINITY,
    };

    #[inline]
    fn add(&mut self, point: Vec3A) {
        self.min = self.min.min(point);
        self.max = self.max.max(point);
    }

    fn size(&self) -> Vec3A {
        self.max - self.min
    }
}

/// The coordinate by which a node's members are halved.
struct Split {
    /// 0 for the low corner, 1 for the high one. Bodies that share one corner are told apart by the
    /// other.
    corner: usize,
    axis: usize,
}

impl Split {
    /// Picks the coordinate that varies most. That is measured in the members' mean sides, so that
    /// long thin bodies are split across.
    fn choose(members: &[Member]) -> Self {
        let limit = Vec3A::splat(MAX_COORDINATE);
        let mut lows = Extent::EMPTY;
        let mut highs = Extent::EMPTY;
        let mut side_sum = Vec3A::ZERO;
        for member in members {
            let low = Vec3A::from(member.bounds.min).clamp(-limit, limit);
            let high = Vec3A::from(member.bounds.max).clamp(-limit, limit);
            lows.add(low);
            highs.add(high);
            side_sum += high - low;
        }

        let low_spread = lows.size();
        let high_spread = highs.size();
        let spread = low_spread.max(high_spread);
        // Points and flat bodies count as thin, not as infinitely so.
        let thinnest = spread.max_element() / MAX_SLICES + f32::MIN_POSITIVE;
        let mean_side = side_sum / members.len() as f32 + thinnest;

        let axis = (spread / mean_side).max_position();
        Self {
            corner: usize::from(high_spread[axis] > low_spread[axis]),
            axis,
        }
    }

    /// Puts the lower half of `members` first.
    fn halve(&self, members: &mut [Member]) {
        members.select_nth_unstable_by(members.len() / 2, |a, b| self.compare(a, b));
    }

    #[inline]
    fn compare(&self, a: &Member, b: &Member) -> Ordering {
        match self.coordinate(a).total_cmp(&self.coordinate(b)) {
            Ordering::Equal => a.tie_break().cmp(&b.tie_break()),
            unequal => unequal,
        }
    }

    #[inline]
    fn coordinate(&self, member: &Member) -> f32 {
        let corners = [&member.bounds.min, &member.bounds.max];
        corners[self.corner][self.axis]
    }
}

/// What lies directly under a node.
enum Contents {
    /// A leaf's range of the tree's members.
    Members(Range<usize>),
    Children(Box<[TreeNode; 2]>),
}

struct TreeNode {
    summary: NodeSummary,
    contents: Contents,
}

impl TreeNode {
    /// Builds a node and reorders its `members`, which lie from `start` on among all of the tree's.
    fn build(members: &mut [Member], start: usize) -> Self {
        let count = members.len();
        if count <= MAX_LEAF_MEMBERS {
            members.sort_unstable_by_key(|member| member.id);
            return Self {
                summary: NodeSummary::of_members(members),
                contents: Contents::Members(start..start + count),
            };
        }

        Split::choose(members).halve(members);
        let (lower, upper) = members.split_at_mut(count / 2);
        let upper_start = start + count / 2;
        let children: [Self; 2] = if count < MIN_PARALLEL_MEMBERS {
            [Self::build(lower, start), Self::build(upper, upper_start)]
        } else {
            rayon::join(
                || Self::build(lower, start),
                || Self::build(upper, upper_start),
            )
            .into()
        };

        Self {
            summary: children[0].summary.union(&children[1].summary),
            contents: Contents::Children(Box::new(children)),
        }
    }
}

/// A tree over some bodies. It does not look at whether they are static.
pub(crate) struct Tree<'a> {
    /// All bodies of the search, for the members' shapes.
    bodies: &'a Bodies,
    /// The members, leaf by leaf.
    members: Vec<Member>,
    root: TreeNode,
}

impl<'a> Tree<'a> {
    pub fn new(bodies: &'a Bodies, mut members: Vec<Member>) -> Self {
        let root = TreeNode::build(&mut members, 0);
        Self {
            bodies,
            members,
            root,
        }
    }

    /// Adds the indices, from `min_id` on, of the other members that `probe` is a pair with.
    ///
    /// It breaks off once `partners` has more than `max_count`.
    pub fn find_partners(
        &self,
        probe: &Member,
        min_id: u32,
        max_count: usize,
        partners: &mut Vec<u32>,
    ) -> ControlFlow<()> {
        let mut traversal = Traversal {
            bodies: self.bodies,
            members: &self.members,
            probe,
            min_id,
            max_count,
            partners,
        };
        traversal.visit(&self.root)
    }
}

/// One body's way through a tree, with the arguments of [`Tree::find_partners`].
struct Traversal<'a> {
    bodies: &'a Bodies,
    members: &'a [Member],
    probe: &'a Member,
    min_id: u32,
    max_count: usize,
    partners: &'a mut Vec<u32>,
}

impl Traversal<'_> {
    fn visit(&mut self, node: &TreeNode) -> ControlFlow<()> {
        if node.summary.max_id < self.min_id || !node.summary.may_pair_with(self.probe) {
            return ControlFlow::Continue(());
        }
        match &node.contents {
            Contents::Children(children) => {
                self.visit(&children[0])?;
                self.visit(&children[1])
            }
            Contents::Members(range) => self.visit_leaf(range.clone()),
        }
    }

    #[inline]
    fn visit_leaf(&mut self, range: Range<usize>) -> ControlFlow<()> {
        let probe = self.probe;
        for other in &self.members[range] {
            let is_wanted = (other.id >= self.min_id) & (other.id != probe.id);
            let is_candidate = is_wanted & other.bounds.overlaps(&probe.bounds);
            if is_candidate
                && probe.body.accepts(&other.body)
                && self.bodies.shapes_allow(probe.id, other.id)
            {
                self.partners.push(other.id);
            }
        }

        if self.partners.len() > self.max_count {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
