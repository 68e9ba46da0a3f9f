//! What goes into a shape query: [`Shape`] and [`ShapeQuery`].
//!
//! `kernels/shapes/query.wgsl` is the GPU's twin.

use crate::limits::MAX_COORDINATE;
use crate::ray::MIN_DIRECTION;
use crate::ray_filter::{ALL_LAYERS, NO_OWNER};
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec4};

// The values of `ShapeQuery::kind`.
pub(super) const CAST: u32 = 0;
pub(super) const OVERLAP: u32 = 1;
pub(super) const CLOSEST_POINT: u32 = 2;

// The values of `Shape::kind`.
pub(super) const CAPSULE: u32 = 0;
pub(super) const CUBOID: u32 = 1;

/// A query's range is cut off here, beyond any hit, so that its square fits a float.
pub(super) const MAX_RANGE: f32 = 1e14;

/// A solid around the origin, in the units of the world.
///
/// In a buffer it is three floats and a `u32`: a radius, half a length, 0 and 0 for a capsule or a
/// sphere, and half of each side and 1 for a box.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Shape {
    pub(super) size: Vec3,
    pub(super) kind: u32,
}

impl Shape {
    /// A sphere.
    pub fn sphere(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    /// A capsule along Y, whose two round ends have their centres `half_length` from its own.
    pub fn capsule(radius: f32, half_length: f32) -> Self {
        Self {
            size: Vec3::new(radius, half_length, 0.0),
            kind: CAPSULE,
        }
    }

    /// A box, by half of each of its sides.
    pub fn cuboid(half_size: Vec3) -> Self {
        Self {
            size: half_size,
            kind: CUBOID,
        }
    }
}

/// A cast of a shape, a test of where it overlaps, or a search for the closest point.
///
/// In a buffer it is these 20 words, in this order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ShapeQuery {
    /// The centre of the shape where it starts, or the point whose closest point is sought.
    pub position: Vec3,
    /// The greatest distance of a hit, which may be infinite. Less than 0 counts as 0.
    pub max_distance: f32,
    /// The way that a cast runs. Its length does not matter.
    pub direction: Vec3,
    /// 0 for a cast, 1 for an overlap test and 2 for a closest point.
    pub(super) kind: u32,
    /// The shape of a cast or of an overlap test.
    pub shape: Shape,
    /// The shape's rotation, as the X, Y, Z and W of a quaternion whose length does not matter.
    pub rotation: [f32; 4],
    /// The query meets only the instances that are in one of these layers.
    pub layers: u32,
    /// The query passes all that this owner or one of its descendants owns. It may be [`NO_OWNER`].
    pub ignored: u32,
    pub(super) padding: [u32; 2],
}

impl ShapeQuery {
    /// Moves `shape` from `position` along `direction`, and finds where it is first stopped.
    ///
    /// A triangle that the shape touches or overlaps where it starts stops it only if the cast
    /// leads deeper into that. The hit then has a distance of 0, and its normal and its depth say
    /// how to step out. Neither do the seams between the triangles that a shape slides over stop
    /// it.
    pub fn cast(shape: Shape, position: Vec3, direction: Vec3) -> Self {
        Self {
            position,
            max_distance: f32::INFINITY,
            direction,
            kind: CAST,
            shape,
            rotation: Quat::IDENTITY.to_array(),
            layers: ALL_LAYERS,
            ignored: NO_OWNER,
            padding: [0; 2],
        }
    }

    /// Finds the triangle that reaches deepest into `shape`. One that only touches it counts too.
    pub fn overlap(shape: Shape, position: Vec3) -> Self {
        Self {
            kind: OVERLAP,
            ..Self::cast(shape, position, Vec3::ZERO)
        }
    }

    /// Finds the point on any triangle that is closest to `position`.
    pub fn closest_point(position: Vec3) -> Self {
        Self {
            kind: CLOSEST_POINT,
            ..Self::cast(Shape::default(), position, Vec3::ZERO)
        }
    }

    /// Turns the shape about its centre.
    pub fn with_rotation(mut self, rotation: Quat) -> Self {
        self.rotation = rotation.to_array();
        self
    }

    /// Sets the greatest distance of a hit.
    pub fn within(mut self, max_distance: f32) -> Self {
        self.max_distance = max_distance;
        self
    }

    /// Sets the layers that the query meets.
    pub fn in_layers(mut self, layers: u32) -> Self {
        self.layers = layers;
        self
    }

    /// Sets the owner that the query passes, with its descendants.
    pub fn ignoring(mut self, owner: u32) -> Self {
        self.ignored = owner;
        self
    }

    /// Whether the query can be answered: it holds no NaN, no size is negative, no coordinate or
    /// size is beyond [`MAX_COORDINATE`], a shape has a rotation, and a cast has a direction. Any
    /// other gives [`RayGridError::BadShapeQuery`](crate::RayGridError::BadShapeQuery).
    pub fn is_valid(&self) -> bool {
        let has_place = is_in_range(self.position.extend(0.0)) && !self.max_distance.is_nan();
        let has_shape = self.shape.kind <= CUBOID
            && is_in_range(self.shape.size.extend(0.0))
            && self.shape.size.min_element() >= 0.0
            && has_length(self.rotation.into());
        match self.kind {
            CAST => has_place && has_shape && has_length(self.direction.extend(0.0)),
            OVERLAP => has_place && has_shape,
            CLOSEST_POINT => has_place,
            _ => false,
        }
    }

    /// The greatest distance of a hit, as a finite number.
    pub(super) fn range(&self) -> f32 {
        self.max_distance.clamp(0.0, MAX_RANGE)
    }
}

fn is_in_range(vector: Vec4) -> bool {
    vector.abs().cmple(Vec4::splat(MAX_COORDINATE)).all()
}

fn has_length(vector: Vec4) -> bool {
    is_in_range(vector) && vector.abs().max_element() >= MIN_DIRECTION
}
