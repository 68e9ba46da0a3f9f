//! The rule for a pair, written plainly and applied to every two bodies.

use gridworks_broadphase::{Aabb, Bodies, Body, Pair};

/// Whether two boxes share a point. A box with a NaN or with swapped corners has none.
fn share_a_point(a: &Aabb, b: &Aabb) -> bool {
    for axis in 0..3 {
        for low in [a.min[axis], b.min[axis]] {
            let is_below_both_ends = low <= a.max[axis] && low <= b.max[axis];
            if !is_below_both_ends {
                return false;
            }
        }
    }
    true
}

/// The pairs of plain boxes, in ascending order.
pub fn brute_force_of_boxes(boxes: &[Aabb]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for first in 0..boxes.len() {
        for second in first + 1..boxes.len() {
            if share_a_point(&boxes[first], &boxes[second]) {
                pairs.push([first as u32, second as u32]);
            }
        }
    }
    pairs
}

fn square_distance(a: &Aabb, b: &Aabb) -> f64 {
    let mut square_sum = 0.0;
    for axis in 0..3 {
        let gap_after_b = f64::from(a.min[axis] - b.max[axis]);
        let gap_after_a = f64::from(b.min[axis] - a.max[axis]);
        let gap = gap_after_b.max(gap_after_a).max(0.0);
        square_sum += gap * gap;
    }
    square_sum
}

/// Whether `other` is in the mask of `body`, and they share a point.
pub fn sees(body: &Body, other: &Body) -> bool {
    let is_in_mask = body.filter.mask & other.filter.layers != 0;
    if !is_in_mask || !body.is_valid() || !other.is_valid() {
        return false;
    }
    let reach = f64::from(body.filter.radius) + f64::from(other.filter.radius);
    square_distance(&body.aabb, &other.aabb) <= reach * reach
}

fn is_pair(a: &Body, b: &Body) -> bool {
    let are_both_static = a.filter.is_static != 0 && b.filter.is_static != 0;
    !are_both_static && sees(a, b) && sees(b, a)
}

/// Whether the shapes of two bodies touch, if either has one. `shapes.rs` holds that to parry3d.
fn shapes_touch(bodies: &Bodies, first: u32, second: u32) -> bool {
    match (bodies.shape(first), bodies.shape(second)) {
        (None, None) => true,
        (Some(shape), None) => bodies.first_contact_with(second, shape).is_some(),
        (None, Some(shape)) => bodies.first_contact_with(first, shape).is_some(),
        (Some(shape), Some(other)) => shape.touches(other),
    }
}

/// The pairs of bodies of any kind, in ascending order.
pub fn brute_force(bodies: &Bodies) -> Vec<Pair> {
    let body_count = bodies.boxes.len() as u32;
    let mut pairs = Vec::new();
    for first in 0..body_count {
        let body = bodies.get(first);
        for second in first + 1..body_count {
            if is_pair(&body, &bodies.get(second)) && shapes_touch(bodies, first, second) {
                pairs.push([first, second]);
            }
        }
    }
    pairs
}
