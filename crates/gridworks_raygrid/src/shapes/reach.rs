//! A query as it tests the boxes of one mesh: [`Reach`].
//!
//! `kernels/shapes/reach.wgsl` is the GPU's twin.

use super::cuboid::MIN_SPEED;
use super::solid::Solid;
use crate::box_tree::node::BoxNode;
use crate::grid::aabb::Aabb;
use glam::{Affine3A, Mat3A, Vec3A, Vec4};

/// A bound on the rounding of a box test and of a transform, as a share of the lengths in it.
pub(super) const BOX_ROUNDING: f32 = 1.0 / (1 << 19) as f32;

/// How a mesh lies in the world.
#[derive(Clone, Copy)]
pub(super) struct MeshFrame {
    pub world_from_local: Affine3A,
    /// The columns are the unit vectors in the world along which the mesh's x, y and z grow
    /// fastest.
    pub gradients: Mat3A,
    /// The length in the world of one unit of the mesh, along each of those.
    pub scales: Vec3A,
    /// How far from its translation the mesh extends. It is 0 only for [`Self::WORLD`].
    pub extent: f32,
}

impl MeshFrame {
    /// The frame of what is in world space already.
    pub const WORLD: Self = Self {
        world_from_local: Affine3A::IDENTITY,
        gradients: Mat3A::IDENTITY,
        scales: Vec3A::ONE,
        extent: 0.0,
    };

    /// `inverse` is that of the transform's matrix, and `bounds` is the mesh's box in its own
    /// space.
    #[inline]
    pub fn new(world_from_local: Affine3A, inverse: Mat3A, bounds: Aabb) -> Self {
        let rows = inverse.transpose();
        let lengths = Vec3A::new(
            rows.x_axis.length(),
            rows.y_axis.length(),
            rows.z_axis.length(),
        );
        let scales = lengths.recip();
        let farthest_corner = (-bounds.low).max(bounds.high);
        let extent = (world_from_local.matrix3.abs() * farthest_corner).max_element();
        Self {
            world_from_local,
            gradients: rows.mul_diagonal_scale(scales.into()),
            scales,
            extent: extent.max(f32::MIN_POSITIVE),
        }
    }

    /// The most by which the gradients' shear lets a vector's three parts add up to more than its
    /// length. It is 1 without shear.
    #[inline]
    fn stretch(&self) -> f32 {
        let Mat3A {
            x_axis,
            y_axis,
            z_axis,
        } = self.gradients;
        let cosines = Vec3A::new(x_axis.dot(y_axis), y_axis.dot(z_axis), z_axis.dot(x_axis)).abs();
        (1.0 + cosines.element_sum() - cosines.min_element()).sqrt()
    }
}

/// Gives each box a *key*: a lower bound on the square of its distance from a point, or on how far
/// a shape moves until it meets the box.
pub(super) struct Reach {
    is_point: bool,
    /// The query's position in the mesh's space.
    origin: Vec3A,
    /// The box around the shape in the mesh's space.
    half_size: Vec3A,
    /// What a length along each of the mesh's axes counts for, towards a key.
    weights: Vec3A,
}

impl Reach {
    /// The reach of a search for the point closest to `position`.
    #[inline]
    pub fn of_point(frame: &MeshFrame, position: Vec3A) -> Self {
        let mut reach = Self::at(frame, position);
        reach.weights = frame.scales * ((1.0 - BOX_ROUNDING) / frame.stretch());
        reach
    }

    /// The reach of `solid`, which moves from `position` along the unit vector `direction`, or not
    /// at all.
    #[inline]
    pub fn of_solid(frame: &MeshFrame, position: Vec3A, solid: &Solid, direction: Vec3A) -> Self {
        let gradients = frame.gradients;
        let extents = Vec3A::new(
            solid.reach(gradients.x_axis),
            solid.reach(gradients.y_axis),
            solid.reach(gradients.z_axis),
        );
        let velocity = gradients.mul_transpose_vec3a(direction);
        let speeds = velocity.abs().max(Vec3A::splat(MIN_SPEED));

        let mut reach = Self::at(frame, position);
        reach.is_point = false;
        reach.half_size += extents * (1.0 + BOX_ROUNDING) / frame.scales;
        reach.weights = frame.scales / speeds.copysign(velocity);
        reach
    }

    #[inline]
    fn at(frame: &MeshFrame, position: Vec3A) -> Self {
        let offset = position - frame.world_from_local.translation;
        let margin = if frame.extent > 0.0 {
            BOX_ROUNDING * (offset.abs().max_element() + frame.extent)
        } else {
            0.0
        };
        Self {
            is_point: true,
            origin: frame.gradients.mul_transpose_vec3a(offset) / frame.scales,
            half_size: margin / frame.scales,
            weights: Vec3A::ONE,
        }
    }

    /// The key of one box. It is infinite if a shape never meets the box.
    #[inline(always)]
    pub fn key(&self, bounds: Aabb) -> f32 {
        let to_low = bounds.low - self.origin - self.half_size;
        let to_high = bounds.high - self.origin + self.half_size;
        if self.is_point {
            let gaps = to_low.max(-to_high).max(Vec3A::ZERO);
            return (gaps * self.weights).length_squared();
        }

        let at_low = to_low * self.weights;
        let at_high = to_high * self.weights;
        let enter = at_low.min(at_high).max(Vec3A::ZERO).max_element() * (1.0 - BOX_ROUNDING);
        let leave = at_low.max(at_high).min_element();
        if enter <= leave { enter } else { f32::INFINITY }
    }

    /// The [key](Self::key) of each of a node's children.
    #[inline(always)]
    pub fn keys(&self, node: &BoxNode) -> Vec4 {
        let to_low = |axis: usize| node.low[axis] - self.origin[axis] - self.half_size[axis];
        let to_high = |axis: usize| node.high[axis] - self.origin[axis] + self.half_size[axis];
        if self.is_point {
            let mut squares = Vec4::ZERO;
            for axis in 0..3 {
                let gaps = to_low(axis).max(-to_high(axis)).max(Vec4::ZERO) * self.weights[axis];
                squares += gaps * gaps;
            }
            return squares;
        }

        let mut enter = Vec4::ZERO;
        let mut leave = Vec4::MAX;
        for axis in 0..3 {
            let at_low = to_low(axis) * self.weights[axis];
            let at_high = to_high(axis) * self.weights[axis];
            enter = enter.max(at_low.min(at_high));
            leave = leave.min(at_low.max(at_high));
        }
        enter *= 1.0 - BOX_ROUNDING;
        let is_used = node.low[0].cmple(node.high[0]);
        Vec4::select(enter.cmple(leave) & is_used, enter, Vec4::INFINITY)
    }
}
