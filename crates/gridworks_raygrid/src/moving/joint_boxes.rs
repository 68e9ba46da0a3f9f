//! Bounds some vertices of a skin in any pose, without skinning them: [`JointBoxes`].
//!
//! A vertex lies between the places to which each of its joints alone would take it. That may be
//! outside every joint's own box, so only the box around them all is a bound.

use crate::box_tree::node::{EMPTY_BOX, padded};
use crate::grid::aabb::Aabb;
use glam::{Affine3A, Vec3A, Vec4};
use std::collections::BTreeMap;

/// Skinning moves a vertex by less than this share of the terms that it adds up, 2^-19.
const SKIN_ROUNDING: f32 = 1.0 / (1 << 19) as f32;

/// For each joint, the box in the rest pose of the vertices that it moves.
#[derive(Debug)]
pub(super) struct JointBoxes {
    boxes: BTreeMap<u16, Aabb>,
    /// The range of the sums of a vertex's weights, which should be 1 but need not.
    least_sum: f32,
    greatest_sum: f32,
    /// The greatest sum of a vertex's weights without their signs.
    greatest_magnitude: f32,
}

impl JointBoxes {
    /// Boxes around no vertex.
    pub fn new() -> Self {
        Self {
            boxes: BTreeMap::new(),
            least_sum: 1.0,
            greatest_sum: 1.0,
            greatest_magnitude: 1.0,
        }
    }

    pub fn add_vertex(&mut self, position: Vec3A, joints: [u16; 4], weights: [f32; 4]) {
        let point = Aabb {
            low: position,
            high: position,
        };
        for (joint, weight) in joints.into_iter().zip(weights) {
            // Without any box, a vertex that has no weight would lie outside the bounds.
            if weight != 0.0 || self.boxes.is_empty() {
                let bounds = self.boxes.entry(joint).or_insert(EMPTY_BOX);
                *bounds = bounds.union(point);
            }
        }

        let weights = Vec4::from(weights);
        self.least_sum = self.least_sum.min(weights.element_sum());
        self.greatest_sum = self.greatest_sum.max(weights.element_sum());
        self.greatest_magnitude = self.greatest_magnitude.max(weights.abs().element_sum());
    }

    /// A box in the world around the vertices, which morphs have moved by up to `morph_reach`.
    pub fn posed(&self, joints: &[Affine3A], morph_reach: Vec3A) -> Aabb {
        if self.boxes.is_empty() {
            return EMPTY_BOX;
        }

        let mut low = Vec3A::INFINITY;
        let mut high = Vec3A::NEG_INFINITY;
        let mut largest_terms = Vec3A::ZERO;
        for (&joint, rest) in &self.boxes {
            let joint = &joints[usize::from(joint)];
            let abs_matrix = joint.matrix3.abs();
            let rest_centre = rest.low.midpoint(rest.high);
            let centre = joint.transform_point3a(rest_centre);
            let half_size = abs_matrix * ((rest.high - rest.low) / 2.0 + morph_reach);
            low = low.min(centre - half_size);
            high = high.max(centre + half_size);

            let terms = abs_matrix * rest_centre.abs() + half_size + joint.translation.abs();
            largest_terms = largest_terms.max(terms);
        }

        // A vertex is the centre times its weights' sum, plus its weighted offsets from that.
        let centre = low.midpoint(high);
        let half_size = (high - low) / 2.0 + SKIN_ROUNDING * largest_terms;
        let reach = self.greatest_magnitude * half_size;
        let least_centre = self.least_sum * centre;
        let greatest_centre = self.greatest_sum * centre;
        padded(Aabb {
            low: least_centre.min(greatest_centre) - reach,
            high: least_centre.max(greatest_centre) + reach,
        })
    }
}
