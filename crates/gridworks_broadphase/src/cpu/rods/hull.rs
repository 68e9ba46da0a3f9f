//! A volume that fits a long body in any direction: a box that slides along a line.
//!
//! Every hull has a margin that covers the rounding of all that is worked out from it, so single
//! precision never loses a pair. Start at [`Hull::of_body`].

use crate::aabb::Aabb;
use crate::bodies::Bodies;
use crate::shapes::shape::Shape;
use glam::{DVec3, Vec3, Vec3A, Vec3Swizzles};
use std::hint::select_unpredictable;

/// Hulls treat further coordinates as this, so that products of two stay finite.
pub(super) const MAX_COORDINATE: f32 = 1e15;
/// A hull's margin along an axis, as a share of its coordinates there. That is 16 roundings.
const MARGIN: f64 = 8.0 * f32::EPSILON as f64;
/// A body is a rod if it is more than this many times as long as it is thick.
const MIN_ROD_ASPECT: f32 = 8.0;

/// All that a box covers while its centre moves along a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Hull {
    pub center: Vec3,
    /// The direction of the line, with a length of 1.
    pub direction: Vec3,
    half_length: f32,
    /// Half the sides of the box.
    thickness: Vec3,
    /// The hull lies within this distance of its line.
    pub radius: f32,
}

/// A stretch of a body's hull, measured along its line from the centre.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub id: u32,
    pub start: f32,
    pub end: f32,
}

/// Where a hull lies along some normal.
pub(super) struct Projection {
    center: f32,
    /// By how much that changes for a unit of length along the hull.
    slope: f32,
    /// How far the hull's box reaches from its line.
    reach: f32,
}

/// What a piece covers.
#[derive(Clone, Copy)]
pub(super) struct Volume {
    center: Vec3A,
    /// From the centre to one end of the line.
    half_line: Vec3A,
    thickness: Vec3A,
}

impl Hull {
    /// The hull of a valid body, along its whole path.
    pub fn of_body(bodies: &Bodies, id: u32) -> Self {
        let bounds = bodies.get(id).bounds();
        let furthest = Vec3::from(bounds.min)
            .abs()
            .max(Vec3::from(bounds.max).abs());
        match bodies.shape(id) {
            Some(shape) if furthest.max_element() < MAX_COORDINATE => Self::of_shape(shape),
            _ => Self::of_box(&bounds),
        }
    }

    fn of_shape(shape: &Shape) -> Self {
        let half_travel = shape.travel() / 2.0;
        let [x, y, z] = shape.half_sides();
        let center = shape.center.as_dvec3() + half_travel;
        Self::new(center, &[x, y, z, half_travel], shape.radius.into())
    }

    fn of_box(aabb: &Aabb) -> Self {
        let limit = Vec3::splat(MAX_COORDINATE);
        let min = Vec3::from(aabb.min).clamp(-limit, limit).as_dvec3();
        let max = Vec3::from(aabb.max).clamp(-limit, limit).as_dvec3();
        let half_size = (max - min) / 2.0;
        let half_sides = DVec3::AXES.map(|axis| axis * half_size);
        Self::new(min.midpoint(max), &half_sides, 0.0)
    }

    /// The hull of all within `radius` of `center` plus any part of each of `half_sides`.
    #[inline]
    fn new(center: DVec3, half_sides: &[DVec3], radius: f64) -> Self {
        let mut longest = DVec3::ZERO;
        let mut thickness = DVec3::splat(radius);
        for &half_side in half_sides {
            if half_side.length_squared() > longest.length_squared() {
                thickness += longest.abs();
                longest = half_side;
            } else {
                thickness += half_side.abs();
            }
        }

        let margin = MARGIN * (center.abs() + longest.abs() + thickness);
        Self {
            center: center.as_vec3(),
            direction: longest.normalize_or(DVec3::X).as_vec3(),
            half_length: longest.length() as f32,
            thickness: (thickness + margin).as_vec3() + f32::MIN_POSITIVE,
            radius: (thickness.length() + margin.element_sum()) as f32 + f32::MIN_POSITIVE,
        }
    }

    pub fn is_rod(&self) -> bool {
        self.half_length > MIN_ROD_ASPECT * self.thickness.max_element()
    }

    /// The piece that is all of the hull of the body `id`.
    pub fn whole(&self, id: u32) -> Piece {
        Piece {
            id,
            start: -self.half_length,
            end: self.half_length,
        }
    }

    #[inline]
    pub fn project(&self, normal: Vec3) -> Projection {
        Projection {
            center: self.center.dot(normal),
            slope: self.direction.dot(normal),
            reach: self.thickness.dot(normal.abs()),
        }
    }

    #[inline]
    pub fn volume(&self, piece: &Piece) -> Volume {
        let direction = Vec3A::from(self.direction);
        Volume {
            center: Vec3A::from(self.center) + direction * ((piece.start + piece.end) / 2.0),
            half_line: direction * ((piece.end - piece.start) / 2.0),
            thickness: self.thickness.into(),
        }
    }
}

impl Projection {
    /// Where the line is at `position` along the hull.
    #[inline]
    pub fn at(&self, position: f32) -> f32 {
        self.center + position * self.slope
    }

    /// Whether a piece reaches below the plane at `offset`, and whether above.
    #[inline]
    pub fn sides(&self, piece: &Piece, offset: f32) -> [bool; 2] {
        let at_start = self.at(piece.start);
        let at_end = self.at(piece.end);
        [
            at_start.min(at_end) - self.reach <= offset,
            at_start.max(at_end) + self.reach >= offset,
        ]
    }

    /// The parts of a piece below and above the plane at `offset`. Each means something only if the
    /// piece reaches that [side](Self::sides).
    #[inline]
    pub fn cut(&self, piece: Piece, offset: f32) -> [Piece; 2] {
        let position_at = |level: f32| {
            let position = (level - self.center) / self.slope;
            position.min(piece.end).max(piece.start)
        };
        let below_until = position_at(offset + self.reach);
        let above_from = position_at(offset - self.reach);

        let rises = self.slope > 0.0;
        let falls = self.slope < 0.0;
        let below = Piece {
            id: piece.id,
            start: select_unpredictable(falls, below_until, piece.start),
            end: select_unpredictable(rises, below_until, piece.end),
        };
        let above = Piece {
            id: piece.id,
            start: select_unpredictable(rises, above_from, piece.start),
            end: select_unpredictable(falls, above_from, piece.end),
        };
        [below, above]
    }
}

impl Volume {
    /// Whether two volumes share a point, by the test of separating axes.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let offset = other.center - self.center;
        let thickness = self.thickness + other.thickness;
        let reach = thickness + self.half_line.abs() + other.half_line.abs();
        if offset.abs().cmpgt(reach).any() {
            return false;
        }

        // Across each line and an axis of the world. Tiny products lose their precision.
        let normal = self.half_line.cross(other.half_line);
        for half_line in [self.half_line, other.half_line] {
            let line = half_line.abs();
            let box_reach = thickness.yzx() * line.zxy() + thickness.zxy() * line.yzx();
            let reach = box_reach + normal.abs() + f32::MIN_POSITIVE;
            if offset.cross(half_line).abs().cmpgt(reach).any() {
                return false;
            }
        }

        // Across both lines. If they are nearly parallel, rounding leaves it across neither.
        let lines_reach = normal.dot(self.half_line).abs() + normal.dot(other.half_line).abs();
        let reach = thickness.dot(normal.abs()) + lines_reach + f32::MIN_POSITIVE;
        let is_separated = offset.dot(normal).abs() > reach;
        !is_separated
    }
}
