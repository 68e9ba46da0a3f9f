//! Looks up the bodies at a place or along a ray.

use super::slots::BodySlots;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, Body, BodyFilter, BodyTree, Contact, MAX_RADIUS, Shape, Sweep};
use serde::{Deserialize, Serialize};

/// Finds bodies at once, on the CPU: the [nearest](Self::near), those at a point, in a box or
/// within a radius, and the first along a ray.
///
/// It sees them as they were at the last
/// [`BroadphaseSystems::Search`](super::BroadphaseSystems::Search) or fixed tick, but never gives
/// one that has been despawned or disabled since. The first query after a change sorts all bodies.
/// Later ones take no lock, from however many threads and systems they come.
///
/// A body counts if it is in a layer of `mask`, whatever its own mask is. Results come in the same
/// order in every run.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn explode(bodies: BroadphaseQuery, mut commands: Commands) {
///     for entity in bodies.in_radius(Vec3::ZERO, 5.0, u32::MAX) {
///         commands.entity(entity).try_despawn();
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct BroadphaseQuery<'w> {
    pub(super) slots: Res<'w, BodySlots>,
}

/// Where a ray meets a body.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyHit {
    /// The body that is hit.
    pub entity: Entity,
    /// How far along the ray the hit is. It is 0 for a ray that starts inside the body.
    pub distance: f32,
    /// Where the hit is, in the world.
    pub point: Vec3,
    /// The normal of the body's surface. For a ray that starts inside, it points against the ray.
    pub normal: Vec3,
}

impl BroadphaseQuery<'_> {
    /// The bodies whose shape holds `point`.
    pub fn at_point(&self, point: Vec3, mask: u32) -> Vec<Entity> {
        self.find(point, point, 0.0, mask)
    }

    /// The bodies whose shape overlaps or touches the box between the corners `a` and `b`.
    pub fn in_box(&self, a: Vec3, b: Vec3, mask: u32) -> Vec<Entity> {
        if a.is_nan() || b.is_nan() {
            return Vec::new();
        }
        self.find(a.min(b), a.max(b), 0.0, mask)
    }

    /// The bodies whose shape comes within `radius` of `center`. To measure to their centres, use
    /// [`Self::near_point`].
    pub fn in_radius(&self, center: Vec3, radius: f32, mask: u32) -> Vec<Entity> {
        self.find(center, center, radius.clamp(f32::MIN, MAX_RADIUS), mask)
    }

    /// The first body that `ray` hits within `max_distance`, of those that `filter` takes. A swept
    /// body is hit where it is, and not along its path. A ray that is not finite hits nothing.
    pub fn cast_ray(
        &self,
        ray: Ray3d,
        max_distance: f32,
        mask: u32,
        mut filter: impl FnMut(Entity) -> bool,
    ) -> Option<BodyHit> {
        let slots = &*self.slots;
        let origin = slots.flatten(ray.origin);
        let path = Shape::ray(origin, slots.flatten(*ray.direction), max_distance);
        let (slot, contact) = self.tree().cast_ray(&path, mask, |slot| {
            if !filter(slots.remaining_entity(slot)?) {
                return None;
            }
            self.contact_at_rest(slot, &path)
        })?;

        let starts_inside = contact.seconds == 0.0 || contact.normal == Vec3::ZERO;
        Some(BodyHit {
            entity: slots.entities[slot as usize],
            distance: contact.seconds,
            point: ray.get_point(contact.seconds),
            normal: if starts_inside {
                -*ray.direction
            } else {
                contact.normal
            },
        })
    }

    /// The centre of the body of `entity`, from and to which its neighbours are measured.
    pub fn center_of(&self, entity: Entity) -> Option<Vec3> {
        let slot = self.slots.slot_in_use(entity)?;
        Some(self.slots.centers[slot as usize])
    }

    fn contact_at_rest(&self, slot: u32, path: &Shape) -> Option<Contact> {
        let Some(shape) = self.slots.bodies.shape(slot) else {
            return self.slots.bodies.first_contact_with(slot, path);
        };
        let at_rest = Shape {
            center: self.slots.centers[slot as usize],
            sweep: Sweep::NONE,
            ..*shape
        };
        at_rest.first_contact(path)
    }

    fn find(&self, min: Vec3, max: Vec3, radius: f32, mask: u32) -> Vec<Entity> {
        let slots = &*self.slots;
        let probe = Body {
            aabb: Aabb {
                min: slots.flatten(min).into(),
                max: slots.flatten(max).into(),
            },
            filter: BodyFilter {
                mask,
                radius,
                ..BodyFilter::PLAIN
            },
        };
        let found = self.tree().query(&slots.bodies, &probe);
        let mut entities = Vec::with_capacity(found.len());
        for slot in found {
            entities.extend(slots.remaining_entity(slot));
        }
        entities
    }

    fn tree(&self) -> &BodyTree {
        let slots = &*self.slots;
        slots.tree.get_or_build(|tree| tree.build(&slots.bodies))
    }
}
