//! A query's shape as it lies in the world: [`Solid`].
//!
//! `kernels/shapes/solid.wgsl` is the GPU's twin.

use super::capsule::Capsule;
use super::contact::{Contact, Sweep};
use super::cuboid::Cuboid;
use super::face::Face;
use super::query::{CUBOID, ShapeQuery};
use glam::{Mat3A, Quat, Vec3A};

/// A turned shape around the origin.
#[derive(Clone, Copy)]
pub(super) enum Solid {
    Capsule(Capsule),
    Cuboid(Cuboid),
}

impl Solid {
    /// The shape of a valid query.
    pub fn new(query: &ShapeQuery) -> Self {
        let axes = Mat3A::from_quat(Quat::from_array(query.rotation).normalize());
        let size = query.shape.size;
        if query.shape.kind == CUBOID {
            return Self::Cuboid(Cuboid {
                axes,
                half_size: size.into(),
            });
        }
        Self::Capsule(Capsule {
            axis: axes.y_axis,
            half_length: size.y,
            radius: size.x,
        })
    }

    /// How far the shape reaches along the unit vector `axis`.
    #[inline]
    pub fn reach(&self, axis: Vec3A) -> f32 {
        match self {
            Self::Capsule(capsule) => capsule.core_reach(axis) + capsule.radius,
            Self::Cuboid(cuboid) => cuboid.reach(axis),
        }
    }

    /// The same shape, but nowhere thinner than twice `least`.
    #[inline]
    pub fn thickened(mut self, least: f32) -> Self {
        match &mut self {
            Self::Capsule(capsule) => capsule.radius = capsule.radius.max(least),
            Self::Cuboid(cuboid) => cuboid.half_size = cuboid.half_size.max(Vec3A::splat(least)),
        }
        self
    }

    /// The shape without a skin of `depth`, but at least half as thick as it was.
    #[inline]
    pub fn shrunk(mut self, depth: f32) -> Self {
        match &mut self {
            Self::Capsule(capsule) => capsule.radius -= depth.min(0.5 * capsule.radius),
            Self::Cuboid(cuboid) => {
                cuboid.half_size -= Vec3A::splat(depth).min(0.5 * cuboid.half_size);
            }
        }
        self
    }

    /// The first contact with a triangle, if there is one within the sweep.
    #[inline]
    pub fn sweep(&self, face: &Face, sweep: Sweep) -> Option<Contact> {
        match self {
            Self::Capsule(capsule) => capsule.sweep(face, sweep),
            Self::Cuboid(cuboid) => cuboid.sweep(face, sweep),
        }
    }

    /// A point at which the shape at `centre` meets a triangle, to within `margin`.
    pub fn point_of_contact(&self, face: &Face, centre: Vec3A, margin: f32) -> Vec3A {
        match self {
            Self::Capsule(capsule) => capsule.separation(face, centre, margin).point,
            Self::Cuboid(cuboid) => cuboid.point_of_contact(face, centre, margin),
        }
    }
}
