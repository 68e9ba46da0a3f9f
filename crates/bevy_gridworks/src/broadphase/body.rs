//! Turns an entity's components into the body that is searched.
//!
//! A sphere or a box along the world's axes is a plain body, which costs least. Only one that is
//! turned, a capsule or swept gets a [`Shape`]. Start at [`BodyParts::in_world`].

use super::components::{BodyShape, BroadphaseBox, BroadphaseSweep};
use bevy::camera::primitives::Aabb as DrawnBounds;
use bevy::math::Affine3A;
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, Body, BodyFilter, MAX_RADIUS, Shape, Sweep};

/// What a body is made of, apart from its transform.
pub(super) struct BodyParts<'a> {
    pub shape: &'a BroadphaseBox,
    pub sweep: Option<&'a BroadphaseSweep>,
    pub drawn_bounds: Option<&'a DrawnBounds>,
}

/// A body in the world.
pub(super) struct PlacedBody {
    pub body: Body,
    /// `None` for a plain body.
    pub shape: Option<Shape>,
    /// The centre of its shape, without any sweep.
    pub center: Vec3,
}

impl PlacedBody {
    /// What a slot holds while its entity takes no part in the search.
    pub const ABSENT: Self = Self {
        body: Body {
            aabb: Aabb {
                min: [0.0; 3],
                max: [0.0; 3],
            },
            filter: BodyFilter::ABSENT,
        },
        shape: None,
        center: Vec3::ZERO,
    };
}

/// Every kind of shape, as a box with a radius around it.
#[derive(Clone, Copy)]
struct RoundedBox {
    /// In the world.
    center: Vec3A,
    /// In the entity's space.
    half_size: Vec3A,
    /// What is added to each side of the box, in the world's units.
    margin: f32,
    /// In the world's units.
    radius: f32,
}

impl BodyParts<'_> {
    /// The body and its centre, if that is a valid sphere or unturned box, and is not swept.
    ///
    /// It is [`Self::in_world`] for the commonest bodies, in a third of the instructions.
    #[inline(always)]
    pub fn plain_in_world(
        &self,
        transform: &GlobalTransform,
        ignores_z: bool,
    ) -> Option<(Body, Vec3)> {
        if self.sweep.is_some() {
            return None;
        }
        let affine = transform.affine();
        let axes = [affine.x_axis, affine.y_axis, affine.z_axis];
        let mut reach = Vec3A::ZERO;
        let mut radius = 0.0;
        match self.shape.shape {
            BodyShape::Box(size) if is_diagonal(axes) => {
                let scale = Vec3A::new(axes[0].x, axes[1].y, axes[2].z);
                let half_size = Vec3A::from(size) / 2.0;
                reach = flatten(scale.abs() * half_size + self.shape.margin, ignores_z);
                if !(half_size.cmpge(Vec3A::ZERO) & reach.cmpge(Vec3A::ZERO)).all() {
                    return None;
                }
            }
            BodyShape::Sphere(local_radius) => {
                radius = local_radius * largest_length(axes, ignores_z) + self.shape.margin;
                if !(0.0..=MAX_RADIUS).contains(&radius) {
                    return None;
                }
            }
            _ => return None,
        }

        let center = flatten(
            affine.transform_point3a(self.shape.center.into()),
            ignores_z,
        );
        let body = Body {
            aabb: Aabb {
                min: (center - reach).into(),
                max: (center + reach).into(),
            },
            filter: self.filter(radius),
        };
        center.is_finite().then_some((body, center.into()))
    }

    #[inline(always)]
    fn filter(&self, radius: f32) -> BodyFilter {
        BodyFilter {
            layers: self.shape.layers,
            mask: self.shape.mask,
            radius,
            is_static: self.shape.is_static.into(),
        }
    }

    /// The body in the world, or `None` if it is not valid.
    #[inline]
    pub fn in_world(&self, transform: &GlobalTransform, ignores_z: bool) -> Option<PlacedBody> {
        let affine = transform.affine();
        let Some(rounded) = self.rounded_box(&affine, ignores_z) else {
            return Some(PlacedBody::ABSENT);
        };
        let has_size = flatten(rounded.half_size, ignores_z)
            .cmpge(Vec3A::ZERO)
            .all();
        if !has_size || !rounded.center.is_finite() {
            return None;
        }

        let axes = [affine.x_axis, affine.y_axis, affine.z_axis];
        let mut reach = Vec3A::ZERO;
        let mut is_turned = false;
        for (axis, half_side) in axes.into_iter().zip(rounded.half_size.to_array()) {
            let axis = flatten(axis, ignores_z);
            reach += reach_of_axis(axis, half_side);
            is_turned |= is_slanted(axis) && (half_side != 0.0 || rounded.margin != 0.0);
        }
        let reach = flatten(reach + rounded.margin, ignores_z);
        let travel = match self.sweep {
            Some(sweep) => flatten(Vec3A::from(sweep.velocity) * sweep.seconds, ignores_z),
            None => Vec3A::ZERO,
        };
        if travel.is_nan() || !reach.cmpge(Vec3A::ZERO).all() {
            return None;
        }

        let mut placed = PlacedBody {
            body: Body {
                aabb: Aabb {
                    min: (rounded.center - reach + travel.min(Vec3A::ZERO)).into(),
                    max: (rounded.center + reach + travel.max(Vec3A::ZERO)).into(),
                },
                filter: self.filter(rounded.radius),
            },
            shape: None,
            center: rounded.center.into(),
        };
        let is_swept = travel != Vec3A::ZERO;
        if (is_turned || is_swept) && !self.shape.is_bounds_only {
            let mut shape = if is_turned {
                turned_shape(rounded, axes, ignores_z)
            } else {
                Shape::cuboid(placed.center, Quat::IDENTITY, reach.into())
            };
            shape.radius = rounded.radius;
            if is_swept && let Some(sweep) = self.sweep {
                add_sweep(&mut shape, sweep, ignores_z);
            }
            placed.body.aabb = shape.bounds();
            placed.body.filter.radius = 0.0;
            placed.shape = Some(shape);
        }
        placed.body.is_valid().then_some(placed)
    }

    /// `None` while a fitted body has nothing to fit.
    #[inline(always)]
    fn rounded_box(&self, affine: &Affine3A, ignores_z: bool) -> Option<RoundedBox> {
        let margin = self.shape.margin;
        let mut rounded = RoundedBox {
            center: self.shape.center.into(),
            half_size: Vec3A::ZERO,
            margin: 0.0,
            radius: 0.0,
        };
        match self.shape.shape {
            BodyShape::Box(size) => {
                rounded.half_size = Vec3A::from(size) / 2.0;
                rounded.margin = margin;
            }
            BodyShape::Fitted => {
                let drawn = self.drawn_bounds?;
                rounded.center += drawn.center;
                rounded.half_size = drawn.half_extents;
                rounded.margin = margin;
            }
            BodyShape::Sphere(radius) => {
                let axes = [affine.x_axis, affine.y_axis, affine.z_axis];
                rounded.radius = radius * largest_length(axes, ignores_z) + margin;
            }
            BodyShape::Capsule { radius, length } => {
                let across = [affine.x_axis, affine.z_axis];
                rounded.half_size.y = length / 2.0;
                rounded.radius = radius * largest_length(across, ignores_z) + margin;
            }
        }
        rounded.center = flatten(affine.transform_point3a(rounded.center), ignores_z);
        Some(rounded)
    }
}

/// The box along `axes`, with its margin and without its radius.
fn turned_shape(rounded: RoundedBox, mut axes: [Vec3A; 3], ignores_z: bool) -> Shape {
    let mut half_size = rounded.half_size;
    if rounded.margin != 0.0 {
        for axis in 0..3 {
            if axes[axis] == Vec3A::ZERO {
                // A scale of zero leaves a flat box, which the margin still thickens.
                let normal = axes[(axis + 1) % 3].cross(axes[(axis + 2) % 3]);
                axes[axis] = normal.normalize_or_zero();
                half_size[axis] = rounded.margin;
            } else {
                half_size[axis] += rounded.margin / axes[axis].length();
            }
        }
    }
    if ignores_z {
        half_size.z = half_size.z.max(0.0);
    }

    let [x_axis, y_axis, z_axis] = axes.map(|axis| Vec3::from(flatten(axis, ignores_z)));
    Shape {
        center: rounded.center.into(),
        axes: Mat3::from_cols(x_axis, y_axis, z_axis),
        half_size: half_size.into(),
        radius: 0.0,
        sweep: Sweep::NONE,
    }
}

fn add_sweep(shape: &mut Shape, sweep: &BroadphaseSweep, ignores_z: bool) {
    let velocity = Vec3::from(flatten(sweep.velocity.into(), ignores_z));
    if sweep.seconds < 0.0 {
        // It starts where the body was, so that the first contact is the earliest.
        shape.center += velocity * sweep.seconds;
    }
    shape.sweep = Sweep {
        velocity,
        seconds: sweep.seconds.abs(),
    };
}

#[inline]
fn flatten(vector: Vec3A, ignores_z: bool) -> Vec3A {
    if ignores_z {
        vector.with_z(0.0)
    } else {
        vector
    }
}

/// Whether each of `axes` lies along the same axis of the world.
#[inline]
fn is_diagonal(axes: [Vec3A; 3]) -> bool {
    let [x, y, z] = axes.map(|axis| axis.cmpne(Vec3A::ZERO).bitmask());
    (x & 0b110) | (y & 0b101) | (z & 0b011) == 0
}

/// Whether `axis` lies along none of the world's.
#[inline]
fn is_slanted(axis: Vec3A) -> bool {
    let nonzero_bits = axis.cmpne(Vec3A::ZERO).bitmask();
    nonzero_bits & nonzero_bits.wrapping_sub(1) != 0
}

/// How far one side of a box reaches along each of the world's axes.
#[inline]
fn reach_of_axis(axis: Vec3A, half_side: f32) -> Vec3A {
    // Zero times an infinite side would be a NaN.
    Vec3A::select(axis.cmpeq(Vec3A::ZERO), Vec3A::ZERO, axis.abs() * half_side)
}

#[inline]
fn largest_length<const N: usize>(axes: [Vec3A; N], ignores_z: bool) -> f32 {
    let mut largest_square = 0.0_f32;
    for axis in axes {
        largest_square = largest_square.max(flatten(axis, ignores_z).length_squared());
    }
    largest_square.sqrt()
}
