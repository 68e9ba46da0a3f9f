//! The exact questions about bodies, whether they are plain or have a [`Shape`].
//!
//! Start at [`Bodies::first_contact`]. A search asks [`Bodies::shapes_allow`].

use super::shape::Shape;
use super::solid::{Contact, Solid};
use crate::bodies::{Bodies, Body};
use glam::Vec3;

impl Bodies {
    /// When and where two bodies first touch, whatever their layers are. Every pair of a search has
    /// such a contact.
    ///
    /// # Panics
    /// If there is no box at either index.
    pub fn first_contact(&self, first: u32, second: u32) -> Option<Contact> {
        if first > second {
            // The search tests them in this order, and rounding could differ in the other.
            let mut contact = self.first_contact(second, first)?;
            contact.normal = -contact.normal;
            return Some(contact);
        }

        let body = self.get(first);
        let other = self.get(second);
        if !body.is_valid() || !other.is_valid() || !body.reaches(&other) {
            return None;
        }
        if self.shape(first).is_none() && self.shape(second).is_none() {
            return Some(contact_of_plain(&body, &other));
        }
        let [solid, other_solid] = self.solids(first, second)?;
        solid.first_contact(&other_solid)
    }

    /// When and where a body first touches `shape`, with the normal from the body to that. For a
    /// [ray](Shape::ray), it is the hit.
    ///
    /// # Panics
    /// If there is no box at `index`.
    pub fn first_contact_with(&self, index: u32, shape: &Shape) -> Option<Contact> {
        if !shape.is_valid() || !self.get(index).is_valid() {
            return None;
        }
        self.solid(index, shape.center)?
            .first_contact(&shape.into())
    }

    /// Whether a body ever shares a point with a plain one, whatever their layers are.
    ///
    /// # Panics
    /// If there is no box at `index`.
    pub fn touches(&self, index: u32, probe: &Body) -> bool {
        let body = self.get(index);
        if !body.is_valid() || !probe.is_valid() || !body.reaches(probe) {
            return false;
        }
        let Some(shape) = self.shape(index) else {
            return true;
        };
        match Solid::of_plain(probe, shape.center) {
            Some(solid) => shape.is_valid() && solid.touch(&shape.into()).is_some(),
            None => false,
        }
    }

    /// The distance from `point` to a body, or to the nearest place on its path if it is swept.
    ///
    /// It is 0 inside, and infinite if the body is not valid or the point is not finite.
    ///
    /// # Panics
    /// If there is no box at `index`.
    #[inline]
    pub fn distance_to(&self, index: u32, point: Vec3) -> f32 {
        let body = self.get(index);
        if !body.is_valid() || !point.is_finite() {
            return f32::INFINITY;
        }
        if let Some(shape) = self.shape(index) {
            return shape.distance_to(point);
        }
        let nearest = point.clamp(body.aabb.min.into(), body.aabb.max.into());
        let distance = nearest.as_dvec3().distance(point.as_dvec3());
        (distance - f64::from(body.filter.radius)).max(0.0) as f32
    }

    /// Whether their shapes allow a pair of two bodies that would be one without them.
    #[inline]
    pub(crate) fn shapes_allow(&self, a: u32, b: u32) -> bool {
        let are_plain = self.shape(a).is_none() && self.shape(b).is_none();
        are_plain || self.shared_point(a, b).is_some()
    }

    /// A point that two valid bodies hold at one time. At least one of them must have a shape.
    pub(crate) fn shared_point(&self, a: u32, b: u32) -> Option<Vec3> {
        let [solid, other] = self.solids(a.min(b), a.max(b))?;
        Some(solid.touch(&other)?.point.as_vec3())
    }

    /// Two valid bodies, of which at least one has a shape.
    #[inline]
    fn solids(&self, first: u32, second: u32) -> Option<[Solid; 2]> {
        let near = self.shape(first).or(self.shape(second))?.center;
        Some([self.solid(first, near)?, self.solid(second, near)?])
    }

    /// A body with a valid box. If it is plain, it is most precise around `near`.
    #[inline]
    fn solid(&self, index: u32, near: Vec3) -> Option<Solid> {
        match self.shape(index) {
            Some(shape) if shape.is_valid() => Some(shape.into()),
            Some(_) => None,
            None => Solid::of_plain(&self.get(index), near),
        }
    }
}

/// The contact of two plain bodies that touch.
fn contact_of_plain(body: &Body, other: &Body) -> Contact {
    let lowest_max = Vec3::from(body.aabb.max).min(other.aabb.max.into());
    let highest_min = Vec3::from(body.aabb.min).max(other.aabb.min.into());
    // It lies where the boxes overlap, and along any other axis between them.
    let between = lowest_max
        .clamp(Vec3::MIN, Vec3::MAX)
        .lerp(highest_min.clamp(Vec3::MIN, Vec3::MAX), 0.5);
    let start = between.clamp(body.aabb.min.into(), body.aabb.max.into());
    let end = between.clamp(other.aabb.min.into(), other.aabb.max.into());

    let normal = (end - start).normalize_or_zero();
    let mut point = start;
    if normal != Vec3::ZERO && body.filter.radius > 0.0 {
        let reach = body.filter.radius + other.filter.radius;
        point = start.lerp(end, body.filter.radius / reach);
    }
    Contact {
        seconds: 0.0,
        point,
        normal,
    }
}
