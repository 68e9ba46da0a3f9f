//! What a game asks about a shape, and the hit that it gets: [`ShapeQuery`] and [`ShapeHit`].

use crate::raygrid::components::{RayHit, RayLayers};
use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A solid that can be cast, in the units of the world. Each of the three converts into this.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub enum QueryShape {
    /// A sphere.
    Sphere(Sphere),
    /// A capsule, which stands along Y until it is turned.
    Capsule(Capsule3d),
    /// A box.
    Cuboid(Cuboid),
}

impl Default for QueryShape {
    fn default() -> Self {
        Self::Sphere(default())
    }
}

impl From<Sphere> for QueryShape {
    fn from(sphere: Sphere) -> Self {
        Self::Sphere(sphere)
    }
}

impl From<Capsule3d> for QueryShape {
    fn from(capsule: Capsule3d) -> Self {
        Self::Capsule(capsule)
    }
}

impl From<Cuboid> for QueryShape {
    fn from(cuboid: Cuboid) -> Self {
        Self::Cuboid(cuboid)
    }
}

/// What a [`ShapeQuery`] asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub enum ShapeQueryKind {
    /// Where a moving shape is first stopped.
    Cast {
        /// The shape, which does not turn as it moves.
        shape: QueryShape,
        /// The way that it moves.
        direction: Dir3,
    },
    /// Which triangle reaches deepest into a shape.
    Overlap(QueryShape),
    /// Which point on any triangle is closest.
    #[default]
    ClosestPoint,
}

/// A cast of a shape, a test of where it overlaps, or a search for the closest point.
///
/// Give it to [`RayGridShapes`](crate::raygrid::RayGridShapes), or put it into a
/// [`ShapeBatch`](crate::raygrid::ShapeBatch). One that is not finite, or has a negative size, is
/// reported and hits nothing.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn fall(player: Entity, centre: Vec3) -> ShapeQuery {
///     ShapeQuery::cast(Capsule3d::new(0.4, 1.0), centre, Dir3::NEG_Y)
///         .within(2.0)
///         .ignoring(player)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub struct ShapeQuery {
    /// What is asked.
    pub kind: ShapeQueryKind,
    /// Where the shape starts and how it is turned, or the place whose closest point is sought.
    pub pose: Isometry3d,
    /// How far a cast goes, or how far away a closest point may be.
    pub max_distance: f32,
    /// Only targets that are in one of these layers count.
    pub layers: RayLayers,
    /// Neither this entity nor its descendants count.
    #[entities]
    pub ignored: Option<Entity>,
}

impl Default for ShapeQuery {
    fn default() -> Self {
        Self {
            kind: default(),
            pose: Isometry3d::IDENTITY,
            max_distance: f32::INFINITY,
            layers: RayLayers::ALL,
            ignored: None,
        }
    }
}

impl ShapeQuery {
    /// Moves `shape` from `pose` along `direction`, and finds where it is first stopped. The pose
    /// may be a mere `Vec3`.
    ///
    /// A surface that the shape touches or overlaps where it starts stops it only if the cast leads
    /// deeper into that. The hit then has a distance of 0, and its normal and its depth say how to
    /// step out. So a shape can slide along a wall, and can leave it.
    pub fn cast(
        shape: impl Into<QueryShape>,
        pose: impl Into<Isometry3d>,
        direction: Dir3,
    ) -> Self {
        let shape = shape.into();
        Self {
            kind: ShapeQueryKind::Cast { shape, direction },
            pose: pose.into(),
            ..default()
        }
    }

    /// Finds the triangle that reaches deepest into `shape` at `pose`. One that only touches it
    /// counts too. Meshes are hollow, so a shape that lies wholly within one overlaps nothing.
    pub fn overlap(shape: impl Into<QueryShape>, pose: impl Into<Isometry3d>) -> Self {
        Self {
            kind: ShapeQueryKind::Overlap(shape.into()),
            pose: pose.into(),
            ..default()
        }
    }

    /// Finds the point on any triangle that is closest to `position`.
    pub fn closest_point(position: Vec3) -> Self {
        Self {
            kind: ShapeQueryKind::ClosestPoint,
            pose: position.into(),
            ..default()
        }
    }

    /// Sets how far a cast goes, or how far away a closest point may be.
    pub fn within(mut self, max_distance: f32) -> Self {
        self.max_distance = max_distance;
        self
    }

    /// Narrows the query to the targets that are in one of `layers`.
    pub fn in_layers(mut self, layers: RayLayers) -> Self {
        self.layers = layers;
        self
    }

    /// Lets the query pass `entity` and its descendants, such as the character that it stands for.
    pub fn ignoring(mut self, entity: Entity) -> Self {
        self.ignored = Some(entity);
        self
    }
}

/// Where a shape has met a target, or the closest point on one.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub struct ShapeHit {
    /// The target's entity.
    pub entity: Entity,
    /// How far a cast has moved its shape, or how far away the closest point is. It is 0 for an
    /// overlap.
    pub distance: f32,
    /// The point on the target, in world space.
    pub point: Vec3,
    /// The unit vector that leads from the target towards the shape or the query's position. At an
    /// edge or a corner it is not the triangle's normal.
    pub normal: Vec3,
    /// How far the shape must move along `normal` to be clear of the triangle. It is 0 unless they
    /// overlap where the shape starts.
    pub depth: f32,
    /// The triangle's index in its mesh.
    pub triangle: u32,
    /// The weights of the triangle's second and third corner in `point`.
    pub barycentrics: Vec2,
}

/// The same place on the target, for [`RaySurfaces`](crate::raygrid::RaySurfaces) to describe. It
/// keeps the shape's normal.
impl From<ShapeHit> for RayHit {
    fn from(hit: ShapeHit) -> Self {
        Self {
            entity: hit.entity,
            distance: hit.distance,
            point: hit.point,
            normal: hit.normal,
            triangle: hit.triangle,
            barycentrics: hit.barycentrics,
        }
    }
}
