//! Whether, when and where two moving shapes touch.
//!
//! Time is one more segment of the [gap](super::gap) between them, so one search says whether they
//! ever touch. The first time comes from conservative advancement (Mirtich 1996). Start at
//! [`Shape::first_contact`].

use super::gap::{Gap, SEGMENT_COUNT, Segment};
use super::shape::Shape;
use crate::bodies::Body;
use glam::{DVec3, Vec3};

/// Advancing halves the time to a grazing contact, and reaches any other in a few steps.
const MAX_ADVANCES: usize = 64;
/// A gap has a direction if it is this many times as long as its rounding.
const MIN_ROUNDINGS_PER_GAP: f64 = 100.0;
/// The segment of a gap that stands for time.
const TIME_SEGMENT: usize = SEGMENT_COUNT - 1;

/// When and where two shapes first touch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contact {
    /// The time since their sweeps started. It is 0 if they touch from the start.
    pub seconds: f32,
    /// A point that both hold at that time.
    pub point: Vec3,
    /// The direction from the first shape to the second at that point. It is zero if their boxes
    /// touch from the start, even without their radii.
    pub normal: Vec3,
}

impl Shape {
    /// Whether the two shapes share a point at any one time.
    pub fn touches(&self, other: &Self) -> bool {
        self.is_valid() && other.is_valid() && Solid::from(self).touch(&other.into()).is_some()
    }

    /// When and where the two shapes first touch, if they ever do.
    pub fn first_contact(&self, other: &Self) -> Option<Contact> {
        if !self.is_valid() || !other.is_valid() {
            return None;
        }
        Solid::from(self).first_contact(&other.into())
    }

    /// The distance from `point` to the shape, or to the nearest place on its path if it moves.
    ///
    /// It is 0 inside, and infinite if the shape is not valid or the point is not finite.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        if !self.is_valid() || !point.is_finite() {
            return f32::INFINITY;
        }
        Solid::from(self).distance_to(point)
    }
}

/// A valid shape or plain body, in double precision.
#[derive(Clone, Copy, Default)]
pub(crate) struct Solid {
    /// A point of the box, from which its sides are measured.
    origin: DVec3,
    sides: [Segment; 3],
    radius: f64,
    velocity: DVec3,
    /// For how long it moves.
    seconds: f64,
}

/// A time and a place at which two solids touch.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    seconds: f64,
    pub point: DVec3,
}

/// A time in which neither of two solids starts or stops.
#[derive(Clone, Copy)]
struct Phase {
    start: f64,
    end: f64,
}

impl From<&Shape> for Solid {
    #[inline]
    fn from(shape: &Shape) -> Self {
        let mut sides = [Segment::default(); 3];
        for (axis, side) in sides.iter_mut().enumerate() {
            *side = segment_along(
                shape.axes.col(axis).as_dvec3(),
                shape.half_size[axis].into(),
            );
            side.low = -side.high;
        }
        Self {
            origin: shape.center.as_dvec3(),
            sides,
            radius: shape.radius.into(),
            velocity: shape.sweep.velocity.as_dvec3(),
            seconds: shape.sweep.seconds.into(),
        }
    }
}

/// The segment from 0 to `factor` times `vector`.
#[inline]
fn segment_along(vector: DVec3, factor: f64) -> Segment {
    if factor == 0.0 || vector == DVec3::ZERO {
        return Segment::default();
    }
    let length = vector.length();
    Segment {
        direction: vector / length,
        low: 0.0,
        high: factor * length,
    }
}

impl Solid {
    /// A valid plain body, measured from its point nearest to `near`, so that a huge one loses no
    /// precision there. `None` for a body that has no finite point.
    #[inline]
    pub fn of_plain(body: &Body, near: Vec3) -> Option<Self> {
        let min = Vec3::from(body.aabb.min).as_dvec3();
        let max = Vec3::from(body.aabb.max).as_dvec3();
        let origin = near.as_dvec3().clamp(min, max);
        if !origin.is_finite() {
            return None;
        }
        Some(Self {
            origin,
            sides: [0, 1, 2].map(|axis| Segment {
                direction: DVec3::AXES[axis],
                low: min[axis] - origin[axis],
                high: max[axis] - origin[axis],
            }),
            radius: body.filter.radius.into(),
            ..Self::default()
        })
    }

    /// The distance from a finite point to the solid's path.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        let point = Self {
            origin: point.as_dvec3(),
            ..Self::default()
        };
        let whole_path = Phase {
            start: 0.0,
            end: self.seconds,
        };
        let mut gap = self.gap_to(&point, whole_path);
        gap.close();

        let distance = gap.vector.length() - self.radius;
        if distance <= gap.rounding {
            return 0.0;
        }
        distance as f32
    }

    /// Some time and place at which the solids touch, within the first phase in which they do.
    #[inline]
    pub fn touch(&self, other: &Self) -> Option<Touch> {
        let both_move = Phase {
            start: 0.0,
            end: self.seconds.min(other.seconds),
        };
        let one_moves = Phase {
            start: both_move.end,
            end: self.seconds.max(other.seconds),
        };
        if one_moves.start == one_moves.end {
            return self.touch_within(other, both_move);
        }
        if both_move.end > 0.0
            && let Some(touch) = self.touch_within(other, both_move)
        {
            return Some(touch);
        }
        self.touch_within(other, one_moves)
    }

    /// When and where the solids first touch. There is such a contact exactly if they
    /// [touch](Self::touch).
    pub fn first_contact(&self, other: &Self) -> Option<Contact> {
        let mut first = self.touch(other)?;
        let first_stop = self.seconds.min(other.seconds);
        let mut normal = DVec3::ZERO;
        let mut seconds = 0.0;
        for _ in 0..MAX_ADVANCES {
            let instant = Phase {
                start: seconds,
                end: seconds,
            };
            let mut gap = self.gap_to(other, instant);
            gap.close();

            // Boxes without a radius meet with no gap, and keep the normal of the step before.
            let length = gap.vector.length();
            let rounding = gap.rounding + self.rounding_of_path(other, seconds);
            if length > MIN_ROUNDINGS_PER_GAP * rounding {
                normal = gap.vector / length;
            }
            let clearance = length - self.radius - other.radius;
            if clearance <= MIN_ROUNDINGS_PER_GAP * rounding || seconds == first.seconds {
                first = self.touch_in(other, &gap, seconds);
                break;
            }

            // They cannot touch before they have reached the plane across their gap. At which speed
            // they near it is known only until one of them stops.
            let mut latest = first.seconds;
            if seconds < first_stop {
                latest = latest.min(first_stop);
            }
            let closing_speed = -self.relative_velocity(other, seconds).dot(normal);
            if closing_speed > 0.0 {
                latest = latest.min(seconds + clearance / closing_speed);
            }
            seconds = latest;
        }
        Some(Contact {
            seconds: first.seconds as f32,
            point: first.point.as_vec3(),
            normal: normal.as_vec3(),
        })
    }

    #[inline]
    fn touch_within(&self, other: &Self, phase: Phase) -> Option<Touch> {
        let mut gap = self.gap_to(other, phase);
        if !gap.close_to(self.radius + other.radius) {
            return None;
        }

        let mut seconds = phase.start;
        let distance = gap.positions[TIME_SEGMENT];
        if distance > 0.0 {
            seconds += distance / self.relative_velocity(other, phase.start).length();
        }
        Some(self.touch_in(other, &gap, seconds))
    }

    /// The point of a gap that lies within both radii.
    #[inline]
    fn touch_in(&self, other: &Self, gap: &Gap, seconds: f64) -> Touch {
        let mut point = self.origin_at(seconds);
        for (side, position) in self.sides.iter().zip(gap.positions) {
            point += side.direction * position;
        }
        if self.radius > 0.0 {
            point += gap.vector * (self.radius / (self.radius + other.radius));
        }
        Touch { seconds, point }
    }

    /// The vectors from this solid's box to the other's, at any one time of a phase.
    #[inline]
    fn gap_to(&self, other: &Self, phase: Phase) -> Gap {
        let mut segments = [Segment::default(); SEGMENT_COUNT];
        for axis in 0..3 {
            segments[axis] = Segment {
                direction: -self.sides[axis].direction,
                ..self.sides[axis]
            };
            segments[3 + axis] = other.sides[axis];
        }
        let velocity = self.relative_velocity(other, phase.start);
        segments[TIME_SEGMENT] = segment_along(velocity, phase.end - phase.start);

        let offset = other.origin_at(phase.start) - self.origin_at(phase.start);
        Gap::new(offset, segments)
    }

    /// The most by which the places of the solids after `seconds` can be wrong.
    fn rounding_of_path(&self, other: &Self, seconds: f64) -> f64 {
        let mut length = 0.0;
        for solid in [self, other] {
            length += solid.origin.length() + solid.origin_at(seconds).length();
        }
        f64::EPSILON * length
    }

    #[inline]
    fn origin_at(&self, seconds: f64) -> DVec3 {
        self.origin + self.velocity * seconds.min(self.seconds)
    }

    /// How the other solid moves away from this one just after `seconds`.
    #[inline]
    fn relative_velocity(&self, other: &Self, seconds: f64) -> DVec3 {
        other.velocity_after(seconds) - self.velocity_after(seconds)
    }

    #[inline]
    fn velocity_after(&self, seconds: f64) -> DVec3 {
        if seconds < self.seconds {
            self.velocity
        } else {
            DVec3::ZERO
        }
    }
}
