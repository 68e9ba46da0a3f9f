//! Casts of one ray at a [`TriangleTree`].
//!
//! Boxes count as a little nearer and longer than they are, so that rounding loses none of the
//! triangle test's hits (Ize, "Robust BVH Ray Traversal", 2013). Start at
//! [`TriangleTree::intersect`].

use super::node::BoxNode;
use super::triangles::TriangleTree;
use super::walk::TreeWalk;
use crate::cpu::prefetch::prefetch;
use crate::cpu::triangle::{Intersection, ShearedRay};
use crate::grid::ray_grid::Triangle;
use crate::heading::{Heading, lesser};
use crate::ray::HitQuery;
use glam::{Vec3A, Vec4};

/// The times at which a ray enters and leaves a box are off by less than this share, 2^-19.
pub(crate) const TIME_SLACK: f32 = 1.0 / (1 << 19) as f32;

/// A ray in the form that the test of four boxes needs. Each vector holds one number four times.
#[derive(Clone, Copy)]
pub(crate) struct BoxRay {
    origin: [Vec4; 3],
    /// The heading's inverse, less and plus the slack.
    near_inverse: [Vec4; 3],
    far_inverse: [Vec4; 3],
    is_falling: [bool; 3],
    start_time: Vec4,
    pub end_time: f32,
}

impl BoxRay {
    /// A ray that is at `origin` at time 0, and counts from `start_time` to `end_time`.
    #[inline(always)]
    pub fn new(origin: Vec3A, heading: &Heading, start_time: f32, end_time: f32) -> Self {
        let inverse = heading.inverse;
        Self {
            origin: splat_axes(origin),
            near_inverse: splat_axes(inverse * (1.0 - TIME_SLACK)),
            far_inverse: splat_axes(inverse * (1.0 + TIME_SLACK)),
            is_falling: inverse.cmplt(Vec3A::ZERO).into(),
            start_time: Vec4::splat(start_time),
            end_time,
        }
    }

    /// When the ray enters the box of each of a node's children, or infinity if it misses that.
    #[inline(always)]
    pub fn entry_times(&self, node: &BoxNode) -> Vec4 {
        let sides = [&node.low, &node.high];
        let mut enter = self.start_time;
        let mut leave = Vec4::MAX;
        for (axis, &is_falling) in self.is_falling.iter().enumerate() {
            let near = sides[usize::from(is_falling)][axis];
            let far = sides[usize::from(!is_falling)][axis];
            enter = enter.max((near - self.origin[axis]) * self.near_inverse[axis]);
            leave = leave.min((far - self.origin[axis]) * self.far_inverse[axis]);
        }
        Vec4::select(enter.cmple(leave), enter, Vec4::INFINITY)
    }
}

#[inline(always)]
fn splat_axes(vector: Vec3A) -> [Vec4; 3] {
    vector.to_array().map(Vec4::splat)
}

impl TriangleTree {
    /// The intersection that `query` looks for among those that `accept` lets count, and its slot.
    /// Both rays must be the same one, with the same times.
    #[inline(always)]
    pub fn intersect(
        &self,
        ray: &ShearedRay,
        box_ray: &BoxRay,
        query: HitQuery,
        mut accept: impl FnMut(&Triangle, &Intersection) -> bool,
    ) -> Option<(usize, Intersection)> {
        let mut best = Intersection::NONE;
        let mut best_slot = None;
        let mut end_time = box_ray.end_time;
        let mut walk = TreeWalk::new();
        let entry_times = |node: &BoxNode| box_ray.entry_times(node);
        while let Some(slots) = walk.next_leaf(&self.nodes, end_time, entry_times) {
            // These would otherwise be waited for one after another.
            prefetch(&self.corners, slots.start + 1, 4);
            prefetch(&self.corners, slots.end.wrapping_sub(1), 8);
            prefetch(&self.triangles, slots.start, 0);
            for slot in slots {
                let corners = &self.corners[slot];
                // The triangle's index is waited for only after a hit.
                let Some(mut found) = ray.intersect(corners, 0) else {
                    continue;
                };
                found.triangle = self.triangles[slot];
                if !found.precedes(&best) || !accept(corners, &found) {
                    continue;
                }
                if query == HitQuery::Any {
                    return Some((slot, found));
                }
                best = found;
                best_slot = Some(slot);
                end_time = lesser(found.time.abs(), end_time);
            }
        }
        Some((best_slot?, best))
    }
}
