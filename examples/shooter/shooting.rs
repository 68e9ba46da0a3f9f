//! Casts each shot as a ray, scores what it hits, and leaves a splat of paint there.

use crate::common::random::random;
use crate::figure::{ELBOWS, HEAD, MUZZLE, Skeleton};
use crate::rules::{Health, Score, Step};
use bevy::asset::RenderAssetUsages;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use std::collections::VecDeque;
use std::f32::consts::TAU;

pub const RANGE: f32 = 80.0;
const TRACER_SECONDS: f32 = 0.25;
const HEADSHOT_DAMAGE: u32 = 3;

const MAX_SPLATS: usize = 200;
const SPLAT_SPOKES: u32 = 36;
const SPLAT_RINGS: u32 = 3;
/// A splat lies this far above its surface.
const SPLAT_LIFT: f32 = 0.008;

/// The root of a figure that can shoot.
#[derive(Component)]
pub struct Gun {
    /// The ray to shoot along as soon as the gun is ready, while the trigger is held.
    pub trigger: Option<Ray3d>,
    pub color: Color,
    /// Whether its hits count for the score.
    pub scores: bool,
    pub reload: Timer,
}

/// The trail of a shot.
#[derive(Component)]
pub struct Tracer {
    pub end: Vec3,
    pub is_headshot: bool,
    pub age: f32,
    start: Vec3,
    color: Color,
}

#[derive(Default, Reflect, GizmoConfigGroup)]
struct TracerGizmos;

pub fn plugin(app: &mut App) {
    let mut config = GizmoConfig::default();
    config.line.width = 4.0;
    app.insert_gizmo_config(TracerGizmos, config)
        .add_systems(Update, shoot.in_set(Step::Shoot))
        .add_systems(Update, draw_tracers.in_set(Step::Show));
}

fn shoot(
    mut guns: Query<(Entity, &mut Gun, &Skeleton)>,
    mut figures: Query<(&Skeleton, &mut Health)>,
    mut painter: Painter,
    mut score: ResMut<Score>,
    parents: Query<&ChildOf>,
    rays: RayGridCast,
    time: Res<Time>,
) -> Result {
    for (shooter, mut gun, skeleton) in &mut guns {
        let is_ready = gun.reload.tick(time.delta()).is_finished();
        let Some(ray) = gun.trigger.filter(|_| is_ready) else {
            continue;
        };
        gun.reload.reset();

        let hand = painter.transforms.get(skeleton.joints[ELBOWS[1]])?;
        let mut tracer = Tracer {
            start: hand.transform_point(MUZZLE),
            end: ray.get_point(RANGE),
            is_headshot: false,
            color: gun.color,
            age: 0.0,
        };
        if let Some(hit) = rays.within(0.0..=RANGE).ignoring(shooter).nearest(ray) {
            tracer.end = hit.point;
            let owner = parents.get(hit.entity)?.parent();
            if let Ok((victim, mut health)) = figures.get_mut(owner) {
                let joint = victim.joint_of_triangle[hit.triangle as usize];
                painter.splat(&hit, 0.11, gun.color, victim.joints[joint])?;
                tracer.is_headshot = gun.scores && joint == HEAD && !health.is_down();
                let has_fallen = wound(&mut health, joint);
                score.guards_down += u32::from(gun.scores && has_fallen);
                score.headshots += u32::from(tracer.is_headshot);
            } else {
                painter.splat(&hit, 0.34, gun.color, owner)?;
            }
        }
        painter.commands.spawn(tracer);
    }
    Ok(())
}

/// Takes the damage of a hit on the part of `joint`, and returns whether it fells the figure.
fn wound(health: &mut Health, joint: usize) -> bool {
    let was_up = !health.is_down();
    let damage = if joint == HEAD { HEADSHOT_DAMAGE } else { 1 };
    health.left = health.left.saturating_sub(damage);
    was_up && health.is_down()
}

#[derive(Default)]
struct Splats {
    oldest_first: VecDeque<Entity>,
    made_count: u32,
}

#[derive(SystemParam)]
struct Painter<'w, 's> {
    commands: Commands<'w, 's>,
    shapes: RayGridShapes<'w>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    splats: Local<'s, Splats>,
}

impl Painter<'_, '_> {
    /// Lays a splat around a hit. It moves with `carrier`, such as a door or a joint.
    fn splat(&mut self, hit: &RayHit, radius: f32, color: Color, carrier: Entity) -> Result {
        let carrier_from_world = self.transforms.get(carrier)?.affine().inverse();
        let material = StandardMaterial {
            base_color: color,
            emissive: color.to_linear() * 0.15,
            perceptual_roughness: 0.3,
            cull_mode: None,
            ..default()
        };
        let mesh = self.splat_mesh(hit, radius);
        let splat = self.commands.spawn((
            ChildOf(carrier),
            Transform::from_matrix(carrier_from_world.into()),
            Mesh3d(self.meshes.add(mesh)),
            MeshMaterial3d(self.materials.add(material)),
            NotShadowCaster,
        ));

        self.splats.made_count += 1;
        self.splats.oldest_first.push_back(splat.id());
        if self.splats.oldest_first.len() > MAX_SPLATS
            && let Some(oldest) = self.splats.oldest_first.pop_front()
        {
            self.commands.entity(oldest).despawn();
        }
        Ok(())
    }

    /// A ragged disc in world space. Each vertex goes to the closest point on what was hit, so that
    /// the paint clings to a pole or a helmet, and ends at the edge of a crate.
    fn splat_mesh(&self, hit: &RayHit, radius: f32) -> Mesh {
        let (across, up) = hit.normal.any_orthonormal_pair();
        let mut positions = Vec::new();
        let mut normals = Vec::new();
        for spoke in 0..SPLAT_SPOKES {
            let turn = Vec2::from_angle(TAU * spoke as f32 / SPLAT_SPOKES as f32);
            let lobe = random(6, SPLAT_SPOKES * self.splats.made_count + spoke / 2);
            let length = radius * (0.55 + 0.45 * lobe.powi(3));
            let tip = length * (turn.x * across + turn.y * up);
            for ring in 0..=SPLAT_RINGS {
                let place = hit.point + tip * ring as f32 / SPLAT_RINGS as f32;
                let query = ShapeQuery::closest_point(place + SPLAT_LIFT * hit.normal);
                let is_target = |entity| entity == hit.entity;
                let closest = self.shapes.find_filtered(query, is_target);
                let point = closest.map_or(place, |closest| closest.point);
                let normal = closest.map_or(hit.normal, |closest| closest.normal);
                let normal = (normal + hit.normal).normalize_or(hit.normal);
                positions.push(point + SPLAT_LIFT * normal);
                normals.push(normal);
            }
        }

        let mut indices = Vec::new();
        for spoke in 0..SPLAT_SPOKES {
            for ring in 0..SPLAT_RINGS {
                let here = spoke * (SPLAT_RINGS + 1) + ring;
                let beside = (spoke + 1) % SPLAT_SPOKES * (SPLAT_RINGS + 1) + ring;
                indices.extend([here, here + 1, beside + 1, here, beside + 1, beside]);
            }
        }
        Mesh::new(
            PrimitiveTopology::TriangleList,
            RenderAssetUsages::default(),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_indices(Indices::U32(indices))
    }
}

fn draw_tracers(
    mut commands: Commands,
    mut tracers: Query<(Entity, &mut Tracer)>,
    mut gizmos: Gizmos<TracerGizmos>,
    time: Res<Time>,
) {
    for (entity, mut tracer) in &mut tracers {
        let strength = 1.0 - tracer.age / TRACER_SECONDS;
        if strength > 0.0 {
            let tail_color = tracer.color.with_alpha(0.4 * strength);
            gizmos.line_gradient(tracer.start, tracer.end, tail_color, tracer.color);
        }

        // The word for a headshot stays for longer than the trail.
        tracer.age += time.delta_secs();
        if tracer.age > 4.0 * TRACER_SECONDS {
            commands.entity(entity).despawn();
        }
    }
}
