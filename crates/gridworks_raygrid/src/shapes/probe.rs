//! One query on its way through a scene, with its best hit so far: [`Probe`].
//!
//! A triangle stops a cast only if the shape would sink into it, and not if it would merely graze
//! it. That is what lets a shape that rests on a surface slide over the seams of its triangles, and
//! leave it. `kernels/shapes/probe.wgsl` is the GPU's twin.

use super::contact::{Contact, Sweep};
use super::face::{Corners, Face, direction_or_up, squared_distance, unit_or_zero};
use super::hit::ShapeHit;
use super::query::{CAST, CLOSEST_POINT, OVERLAP, ShapeQuery};
use super::reach::{MeshFrame, Reach};
use super::solid::Solid;
use glam::Vec3A;

/// The rounding of a triangle's corner, as a share of its distance from the query.
pub(super) const ROUNDING: f32 = 1.0 / (1 << 22) as f32;

/// A shape may sink in by this share of its size, and still only graze.
pub(super) const GRAZE_SHARE: f32 = 1.0 / (1 << 12) as f32;

/// A cast that runs into a surface more steeply than 1 in this is stopped however short it is.
/// Otherwise many short casts could creep through a wall.
pub(super) const GRAZE_RUN: f32 = 512.0;

/// A shape that starts in contact, and approaches more slowly than this, moves along the surface.
pub(super) const MIN_APPROACH: f32 = 1e-6;

/// A triangle, by the indices of its instance and within its mesh.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct TriangleId {
    pub instance: u32,
    pub triangle: u32,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// For a closest point, only the distance is set, and that is squared.
    contact: Contact,
    corners: Corners,
    id: TriangleId,
}

/// A valid query, and what it has found.
pub(super) struct Probe {
    kind: u32,
    pub position: Vec3A,
    /// A unit vector for a cast, and otherwise zero.
    direction: Vec3A,
    solid: Solid,
    /// Half the shape's longest length, or a little more.
    size: f32,
    range: f32,
    /// No box with a greater [key](Reach) can hold a better hit.
    pub limit: f32,
    /// How deep the shape may sink into a triangle and still pass.
    graze_depth: f32,
    /// How deep the shape starts in any of the triangles so far.
    start_depth: f32,
    best: Option<Candidate>,
}

impl Probe {
    #[inline]
    pub fn new(query: &ShapeQuery) -> Self {
        let position = Vec3A::from(query.position);
        let size = query.shape.size.element_sum();
        let mut probe = Self {
            kind: query.kind,
            position,
            direction: Vec3A::ZERO,
            solid: Solid::new(query),
            size,
            range: query.range(),
            limit: 0.0,
            graze_depth: GRAZE_SHARE * size + 4.0 * ROUNDING * position.abs().max_element(),
            start_depth: 0.0,
            best: None,
        };
        if query.kind == CAST {
            probe.direction = unit_or_zero(query.direction.into());
            probe.limit = probe.range;
        } else if query.kind == CLOSEST_POINT {
            probe.limit = probe.range * probe.range;
        }
        probe
    }

    /// How the query tests the boxes of a mesh.
    #[inline]
    pub fn reach(&self, frame: &MeshFrame) -> Reach {
        if self.kind == CLOSEST_POINT {
            Reach::of_point(frame, self.position)
        } else {
            Reach::of_solid(frame, self.position, &self.solid, self.direction)
        }
    }

    /// Keeps a triangle if it is the best hit so far. `key` is that of its box.
    #[inline]
    pub fn test(&mut self, corners: Corners, key: f32, id: TriangleId) {
        let contact = if self.kind == CLOSEST_POINT {
            self.contact_with_point(corners, id)
        } else {
            self.contact_with_solid(&Face::new(corners), key, id)
        };
        if let Some(contact) = contact {
            self.limit = contact.distance;
            self.best = Some(Candidate {
                contact,
                corners,
                id,
            });
        }
    }

    #[inline]
    fn contact_with_point(&self, corners: Corners, id: TriangleId) -> Option<Contact> {
        let contact = Contact {
            distance: squared_distance(corners),
            depth: 0.0,
            normal: Vec3A::ZERO,
        };
        self.is_better(contact, id).then_some(contact)
    }

    #[inline]
    fn contact_with_solid(&mut self, face: &Face, key: f32, id: TriangleId) -> Option<Contact> {
        let rounding = self.rounding_of(face);
        let sweep = Sweep {
            direction: self.direction,
            first: key,
            last: self.limit,
            rounding,
        };
        if self.kind == OVERLAP {
            let contact = self.solid.sweep(face, sweep)?;
            return self.is_better(contact, id).then_some(contact);
        }

        // A shape that is thinner than the rounding could slip between two triangles.
        let solid = self.solid.thickened(2.0 * rounding);
        let contact = solid.sweep(face, sweep)?;
        self.start_depth = self.start_depth.max(contact.depth);
        let approach = -contact.normal.dot(self.direction);
        let is_leaving = contact.distance == 0.0 && approach < MIN_APPROACH;
        if is_leaving || !self.is_better(contact, id) {
            return None;
        }

        let graze_depth = self.graze_depth + 4.0 * rounding;
        let onwards = Sweep {
            first: contact.distance,
            last: self.range + GRAZE_RUN * graze_depth,
            ..sweep
        };
        solid.shrunk(graze_depth).sweep(face, onwards)?;
        Some(contact)
    }

    #[inline]
    fn rounding_of(&self, face: &Face) -> f32 {
        let [a, b, c] = face.corners;
        ROUNDING * (a.abs().max(b.abs()).max(c.abs()).max_element() + self.size)
    }

    /// The nearer hit is better, then the deeper, and then that of the first triangle.
    #[inline]
    fn is_better(&self, contact: Contact, id: TriangleId) -> bool {
        let Some(best) = &self.best else {
            return contact.distance <= self.limit;
        };
        let rank = (contact.distance, -contact.depth, id);
        rank < (best.contact.distance, -best.contact.depth, best.id)
    }

    /// Starts a cast again if its shape has turned out to start sunk in a surface, and returns
    /// whether it has. The shape then passes whatever it sinks into no deeper than that.
    pub fn start_again_if_sunk(&mut self) -> bool {
        if self.best.is_none() || self.start_depth <= 0.5 * self.graze_depth {
            return false;
        }
        self.graze_depth += self.start_depth;
        self.limit = self.range;
        self.best = None;
        true
    }

    /// Takes the best hit so far.
    pub fn take_hit(&mut self) -> Option<ShapeHit> {
        let best = self.best.take()?;
        let face = Face::new(best.corners);
        let mut contact = best.contact;
        let point;
        if self.kind == CLOSEST_POINT {
            point = face.closest_point(Vec3A::ZERO);
            contact.distance = contact.distance.sqrt();
            contact.normal = normal_towards_origin(&face, point);
        } else {
            let centre = contact.distance * self.direction;
            let margin = GRAZE_SHARE * self.size + 8.0 * self.rounding_of(&face);
            point = self.solid.point_of_contact(&face, centre, margin);
        }
        Some(ShapeHit {
            point: (self.position + point).into(),
            distance: contact.distance,
            normal: contact.normal.into(),
            depth: contact.depth,
            barycentrics: face.barycentrics(point),
            triangle: best.id.triangle,
            instance: best.id.instance,
        })
    }
}

/// The unit vector from the closest `point` of a triangle to the origin, even if they are the same.
fn normal_towards_origin(face: &Face, point: Vec3A) -> Vec3A {
    let from_point = unit_or_zero(-point);
    if face.covers(Vec3A::ZERO) || from_point == Vec3A::ZERO {
        let is_behind = face.height_of(Vec3A::ZERO) < 0.0;
        return direction_or_up(if is_behind { -face.normal } else { face.normal });
    }
    from_point
}
