//! Moves each figure as a capsule that slides along whatever it meets.

use crate::rules::Step;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

const RADIUS: f32 = 0.35;
const HEIGHT: f32 = 1.8;
const GRAVITY: f32 = 20.0;
/// Ground whose normal has a smaller Y is too steep to stand on.
const MIN_GROUND_Y: f32 = 0.7;
/// Enough for a corner between two walls and a floor.
const MAX_SLIDES: usize = 4;
/// An overlap that is no deeper than this is mere contact.
const CONTACT_DEPTH: f32 = 1e-3;

/// A figure whose transform is at its feet.
#[derive(Component, Default)]
pub struct Walker {
    /// The velocity that it would have with nothing in its way.
    pub wish: Vec3,
    pub upward_speed: f32,
    pub is_on_ground: bool,
    /// How fast it has really moved over the ground.
    pub speed: f32,
    /// What it cannot walk through.
    pub obstacles: RayLayers,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, walk.in_set(Step::Walk));
}

fn walk(
    mut walkers: Query<(Entity, &mut Walker, &mut Transform)>,
    shapes: RayGridShapes,
    time: Res<Time>,
) {
    let seconds = time.delta_secs();
    if seconds == 0.0 {
        return;
    }

    let feet_to_centre = Vec3::Y * HEIGHT / 2.0;
    for (entity, mut walker, mut transform) in &mut walkers {
        let start = transform.translation + feet_to_centre;
        let mut body = Body {
            shapes: &shapes,
            entity,
            obstacles: walker.obstacles,
            centre: start,
        };
        body.step_out();
        body.slide(walker.wish * seconds);
        walker.speed = (body.centre - start).xz().length() / seconds;

        walker.upward_speed -= GRAVITY * seconds;
        walker.is_on_ground = body.fall(walker.upward_speed * seconds);
        if walker.is_on_ground {
            walker.upward_speed = 0.0;
        }
        transform.translation = body.centre - feet_to_centre;
    }
}

/// One walker's capsule while it moves.
struct Body<'a, 'w> {
    shapes: &'a RayGridShapes<'w>,
    entity: Entity,
    obstacles: RayLayers,
    centre: Vec3,
}

impl Body<'_, '_> {
    fn capsule() -> Capsule3d {
        Capsule3d::new(RADIUS, HEIGHT - 2.0 * RADIUS)
    }

    fn find(&self, query: ShapeQuery) -> Option<ShapeHit> {
        let query = query.in_layers(self.obstacles).ignoring(self.entity);
        self.shapes.find(query)
    }

    /// Leaves whatever has moved into the capsule, such as a door or another figure's arm.
    fn step_out(&mut self) {
        for _ in 0..MAX_SLIDES {
            match self.find(ShapeQuery::overlap(Self::capsule(), self.centre)) {
                Some(hit) if hit.depth > CONTACT_DEPTH => self.centre += hit.normal * hit.depth,
                _ => return,
            }
        }
    }

    /// Moves until something stops the capsule, and gives that hit.
    fn advance(&mut self, motion: Vec3) -> Option<ShapeHit> {
        let (direction, length) = Dir3::new_and_length(motion).ok()?;
        let cast = ShapeQuery::cast(Self::capsule(), self.centre, direction);
        let hit = self.find(cast.within(length));
        self.centre += direction * hit.map_or(length, |hit| hit.distance);
        hit
    }

    /// Moves, and after each hit goes on with the part of the motion that runs along the surface.
    fn slide(&mut self, mut motion: Vec3) {
        for _ in 0..MAX_SLIDES {
            let Some(hit) = self.advance(motion) else {
                return;
            };
            let rest = motion * (1.0 - hit.distance / motion.length());
            motion = rest.reject_from_normalized(hit.normal);
        }
    }

    /// Moves up or down, and returns whether the capsule has landed on ground that holds it.
    fn fall(&mut self, rise: f32) -> bool {
        let Some(hit) = self.advance(Vec3::Y * rise) else {
            return false;
        };
        if hit.normal.y >= MIN_GROUND_Y {
            return true;
        }
        let rest = Vec3::Y * (rise.abs() - hit.distance).copysign(rise);
        self.slide(rest.reject_from_normalized(hit.normal));
        false
    }
}
