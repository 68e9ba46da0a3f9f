//! A capsule or a sphere against one triangle.
//!
//! The gap between two convex bodies is a convex function of how far one has moved. So Newton's
//! method never steps past the contact, and finds that with a face in one step (Mirtich,
//! "Impulse-based Dynamic Simulation of Rigid Body Systems", 1996, calls this conservative
//! advancement). `kernels/shapes/capsule.wgsl` is the GPU's twin.

use super::contact::{Contact, NO_WAY_OUT, Shadow, Sweep};
use super::face::{Face, direction_or_up, share_along, share_of, unit_or_zero};
use glam::Vec3A;

/// Where a capsule only just grazes an edge, each step halves the way that is left. After this many
/// it touches.
pub(super) const MAX_STEPS: u32 = 32;

/// The points within `radius` of a segment, which is called the core.
#[derive(Clone, Copy)]
pub(super) struct Capsule {
    /// The unit vector along the core.
    pub axis: Vec3A,
    pub half_length: f32,
    pub radius: f32,
}

/// How a capsule's core lies to a triangle.
pub(super) struct Separation {
    /// It is negative if the core pierces the triangle.
    pub distance: f32,
    /// The unit vector along which the core leaves the triangle soonest.
    pub normal: Vec3A,
    /// The point of the triangle that is closest to the core.
    pub point: Vec3A,
}

/// The closest points of the core and of one edge.
#[derive(Clone, Copy)]
struct EdgeGap {
    point: Vec3A,
    /// From `point` to the core.
    offset: Vec3A,
    /// The edge as a vector, or zero if `point` is one of its ends.
    edge: Vec3A,
}

impl Capsule {
    /// How far the core reaches along the unit vector `axis`.
    #[inline]
    pub fn core_reach(&self, axis: Vec3A) -> f32 {
        self.half_length * self.axis.dot(axis).abs()
    }

    /// The first contact with a triangle, if there is one within the sweep.
    #[inline]
    pub fn sweep(&self, face: &Face, sweep: Sweep) -> Option<Contact> {
        let mut contact = Contact {
            distance: sweep.first,
            depth: 0.0,
            normal: Vec3A::ZERO,
        };
        for _ in 0..MAX_STEPS {
            let centre = contact.distance * sweep.direction;
            let separation = self.separation(face, centre, sweep.rounding);
            let gap = separation.distance - self.radius;
            contact.normal = separation.normal;
            if gap <= 0.0 {
                if contact.distance == 0.0 {
                    contact.depth = gap.abs();
                }
                break;
            }

            let approach = -separation.normal.dot(sweep.direction);
            if gap > approach * (sweep.last - contact.distance) || approach <= 0.0 {
                return None;
            }
            let step = gap / approach;
            contact.distance = (contact.distance + step).min(sweep.last);
            if step <= sweep.rounding {
                break;
            }
        }
        Some(contact)
    }

    /// How the core lies to a triangle while the capsule is at `centre`.
    #[inline]
    pub fn separation(&self, face: &Face, centre: Vec3A, rounding: f32) -> Separation {
        let height = face.height_of(centre);
        let normal = face.normal * 1f32.copysign(height);
        let slope = normal.dot(self.axis);
        let drop = slope.abs() * self.half_length;

        // The point of the core that is nearest to the plane.
        let share = share_of(height.abs(), drop);
        let lowest = centre - self.axis * (share * self.half_length).copysign(slope);
        if face.covers(lowest) {
            let distance = height.abs() - drop;
            if distance < 0.0 {
                return self.piercing(face, centre, lowest);
            }
            return Separation {
                distance,
                normal,
                point: lowest - distance * normal,
            };
        }

        let [a, b, c] = face.corners;
        let first = self.gap_to_edge(centre, a, b);
        let second = self.gap_to_edge(centre, b, c);
        let third = self.gap_to_edge(centre, c, a);
        let gap = narrower(narrower(first, second), third);

        // Far from a long edge's start, the point is rounded along it, which would tilt the normal.
        let along = unit_or_zero(gap.edge);
        let offset = gap.offset - along * along.dot(gap.offset);
        let distance = offset.length();
        if distance <= 0.5 * rounding {
            return self.piercing(face, centre, gap.point);
        }
        Separation {
            distance,
            normal: offset / distance,
            point: gap.point,
        }
    }

    #[inline(always)]
    fn gap_to_edge(&self, centre: Vec3A, start: Vec3A, end: Vec3A) -> EdgeGap {
        // Seen along the core's line, that is a point. This stays true for lines that are nearly
        // parallel.
        let edge = end - start;
        let flat_edge = edge - self.axis * self.axis.dot(edge);
        let nearest_to_line = share_of(flat_edge.dot(centre - start), flat_edge.length_squared());

        let place = self.axis.dot(start - centre + nearest_to_line * edge);
        let on_core = centre + self.axis * place.max(-self.half_length).min(self.half_length);
        let share = share_along(start, end, on_core);
        let point = start + share * edge;
        let is_between_ends = (share > 0.0) & (share < 1.0);
        EdgeGap {
            point,
            offset: on_core - point,
            edge: if is_between_ends { edge } else { Vec3A::ZERO },
        }
    }

    /// The separation of a core that meets the triangle at `point`, from the separating axes.
    #[cold]
    fn piercing(&self, face: &Face, centre: Vec3A, point: Vec3A) -> Separation {
        let corners = face.corners.map(|corner| corner - centre);
        let [a, b, c] = corners;
        // A triangle without an area still needs one axis.
        let axes = [
            direction_or_up(face.normal),
            unit_or_zero(self.axis.cross(b - a)),
            unit_or_zero(self.axis.cross(c - b)),
            unit_or_zero(self.axis.cross(a - c)),
        ];
        let mut way_out = NO_WAY_OUT;
        for axis in axes {
            way_out = Shadow::new(&corners, axis, self.core_reach(axis)).shorter_way_out(way_out);
        }
        Separation {
            distance: -way_out.depth,
            normal: way_out.normal,
            point,
        }
    }
}

#[inline(always)]
fn narrower(first: EdgeGap, second: EdgeGap) -> EdgeGap {
    if second.offset.length_squared() < first.offset.length_squared() {
        second
    } else {
        first
    }
}
