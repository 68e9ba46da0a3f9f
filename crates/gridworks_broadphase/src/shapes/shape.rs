//! The exact shape of a body, and how it moves. Start at [`Shape`].

use crate::aabb::Aabb;
use crate::limits::MAX_RADIUS;
use glam::{DVec3, Mat3, Quat, Vec3};

/// A movement in a straight line, without turning. The body rests where that ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sweep {
    /// How far the body moves in a second.
    pub velocity: Vec3,
    /// For how long the body moves. It is not negative, and may be infinite.
    pub seconds: f32,
}

impl Sweep {
    /// The sweep of a body at rest.
    pub const NONE: Self = Self {
        velocity: Vec3::ZERO,
        seconds: 0.0,
    };
}

/// A box of any orientation with a radius around it, which may move.
///
/// A capsule is such a box with one side, and a sphere one with none. In 2D, leave every z at 0.
///
/// ```
/// use glam::{Quat, Vec3};
/// use gridworks_broadphase::Shape;
///
/// let turn = Quat::from_rotation_y(45_f32.to_radians());
/// let gate = Shape::cuboid(Vec3::ZERO, turn, Vec3::new(10.0, 2.0, 0.1));
/// let bullet = Shape::sphere(Vec3::new(0.0, 0.0, 5.0), 0.1);
/// assert!(!gate.touches(&bullet));
///
/// let in_flight = bullet.with_sweep(Vec3::NEG_Z * 100.0, 0.1);
/// let contact = gate.first_contact(&in_flight).unwrap();
/// assert!((contact.seconds - 0.0472).abs() < 1e-4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// The middle of the box, where its sweep starts.
    pub center: Vec3,
    /// The directions of the box's sides. They may be scaled, sheared or zero, as those of any
    /// transform are.
    pub axes: Mat3,
    /// How many times each axis the box reaches from its centre. That may be infinite.
    pub half_size: Vec3,
    /// The shape is all within this distance of its box.
    pub radius: f32,
    /// How the shape moves. Two shapes touch only if they are at one place at the same time.
    pub sweep: Sweep,
}

impl Shape {
    /// A box that is turned by `rotation` about its centre.
    pub fn cuboid(center: Vec3, rotation: Quat, half_size: Vec3) -> Self {
        Self {
            axes: Mat3::from_quat(rotation),
            half_size,
            ..Self::sphere(center, 0.0)
        }
    }

    /// All that lies within `radius` of the line from `start` to `end`.
    pub fn capsule(start: Vec3, end: Vec3, radius: f32) -> Self {
        Self {
            axes: Mat3::from_cols(end - start, Vec3::ZERO, Vec3::ZERO),
            half_size: Vec3::new(0.5, 0.0, 0.0),
            ..Self::sphere(start.midpoint(end), radius)
        }
    }

    /// A sphere, or in 2D a circle.
    pub fn sphere(center: Vec3, radius: f32) -> Self {
        Self {
            center,
            axes: Mat3::IDENTITY,
            half_size: Vec3::ZERO,
            radius,
            sweep: Sweep::NONE,
        }
    }

    /// A point that moves along a ray. The seconds of its contacts are distances, in lengths of
    /// `direction`.
    pub fn ray(origin: Vec3, direction: Vec3, max_distance: f32) -> Self {
        Self::sphere(origin, 0.0).with_sweep(direction, max_distance)
    }

    /// Sets the radius, which rounds the edges of a box.
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Lets the shape move at `velocity` for `seconds`.
    pub fn with_sweep(self, velocity: Vec3, seconds: f32) -> Self {
        Self {
            sweep: Sweep { velocity, seconds },
            ..self
        }
    }

    /// The shape at rest, where its sweep has taken it after `seconds`.
    pub fn at(&self, seconds: f32) -> Self {
        let moving_seconds = seconds.min(self.sweep.seconds).max(0.0);
        Self {
            center: self.center + self.sweep.velocity * moving_seconds,
            sweep: Sweep::NONE,
            ..*self
        }
    }

    /// Whether the centre, the axes and the velocity are finite, the half size and the seconds are
    /// not negative, and the radius is from 0 to [`MAX_RADIUS`]. Any other shape touches nothing.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.center.is_finite()
            && self.axes.is_finite()
            && self.half_size.cmpge(Vec3::ZERO).all()
            && (0.0..=MAX_RADIUS).contains(&self.radius)
            && self.sweep.velocity.is_finite()
            && self.sweep.seconds >= 0.0
    }

    /// The box around the shape along its whole path. It is [valid](Aabb::is_valid) only if the
    /// shape is.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        if !self.is_valid() {
            return Aabb::EMPTY;
        }

        let mut reach = DVec3::splat(self.radius.into());
        for half_side in self.half_sides() {
            reach += half_side.abs();
        }
        let center = self.center.as_dvec3();
        let travel = self.travel();
        let min = center - reach + travel.min(DVec3::ZERO);
        let max = center + reach + travel.max(DVec3::ZERO);
        Aabb {
            min: min.to_array().map(round_down),
            max: max.to_array().map(round_up),
        }
    }

    /// From the centre to the middle of three faces of the box.
    #[inline]
    pub(crate) fn half_sides(&self) -> [DVec3; 3] {
        [0, 1, 2].map(|axis| scaled(self.axes.col(axis), self.half_size[axis]))
    }

    /// From the start of the sweep to its end.
    #[inline]
    pub(crate) fn travel(&self) -> DVec3 {
        scaled(self.sweep.velocity, self.sweep.seconds)
    }
}

/// `vector` times a factor that may be infinite, and still leaves a zero as it is.
#[inline]
fn scaled(vector: Vec3, factor: f32) -> DVec3 {
    let vector = vector.as_dvec3();
    let product = vector * f64::from(factor);
    DVec3::select(vector.cmpeq(DVec3::ZERO), DVec3::ZERO, product)
}

#[inline]
fn round_up(exact: f64) -> f32 {
    let nearest = exact as f32;
    let next = nearest.next_up();
    let is_too_low = f64::from(nearest) < exact;
    std::hint::select_unpredictable(is_too_low, next, nearest)
}

#[inline]
fn round_down(exact: f64) -> f32 {
    -round_up(-exact)
}
