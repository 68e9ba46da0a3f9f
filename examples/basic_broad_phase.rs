//! Finds which bodies overlap: discs, boxes and capsules drift and spin, turn orange while they
//! touch another, and each pair is joined by a line.
//!
//! Give each body a `BroadphaseBox`, and read the pairs from the `Overlaps` resource.

use bevy::prelude::*;
use bevy_gridworks::data::random::Stream;
use bevy_gridworks::prelude::*;

const BODY_COUNT: u32 = 700;
const AREA: Vec2 = Vec2::new(1360.0, 800.0);

#[derive(Component)]
struct Velocity(Vec2);

#[derive(Resource)]
struct Palette {
    alone: Handle<ColorMaterial>,
    touching: Handle<ColorMaterial>,
}

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, BroadphasePlugin, plugin))
        .run();
}

/// Adds the scene and its systems.
pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.05, 0.07, 0.11)))
        .add_systems(Startup, setup)
        .add_systems(Update, (drift, paint_bodies, draw_pairs).chain());
}

fn setup(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    commands.spawn(Camera2d);

    let shapes = [
        (BroadphaseBox::sphere(1.0), meshes.add(Circle::new(1.0))),
        (
            BroadphaseBox::new(Vec3::new(4.0, 1.2, 0.0)),
            meshes.add(Rectangle::new(4.0, 1.2)),
        ),
        (
            BroadphaseBox::capsule(0.6, 3.5),
            meshes.add(Capsule2d::new(0.6, 3.5)),
        ),
    ];
    let palette = Palette {
        alone: materials.add(Color::srgba(0.25, 0.55, 0.95, 0.7)),
        touching: materials.add(Color::srgba(1.0, 0.55, 0.15, 0.6)),
    };
    for index in 0..BODY_COUNT {
        let position = (random_vec2(0, index) - 0.5) * AREA;
        let scale = 4.5 + 20.0 * random_vec2(2, index).x.powi(12);
        let angle = 6.0 * random_vec2(2, index).y;
        let (body, mesh) = shapes[index as usize % shapes.len()].clone();
        commands.spawn((
            // The body turns and scales with the entity, as the mesh does.
            body,
            Transform::from_translation(position.extend(0.0))
                .with_rotation(Quat::from_rotation_z(angle))
                .with_scale(Vec3::splat(scale)),
            Velocity((random_vec2(4, index) - 0.5) * 70.0),
            Mesh2d(mesh),
            MeshMaterial2d(palette.alone.clone()),
        ));
    }
    commands.insert_resource(palette);
}

/// Two numbers from 0 to 1 that are the same in every run.
fn random_vec2(stream: u64, index: u32) -> Vec2 {
    Vec2::new(
        Stream(stream).unit(index) as f32,
        Stream(stream + 1).unit(index) as f32,
    )
}

fn drift(mut bodies: Query<(&mut Transform, &mut Velocity)>, time: Res<Time>) {
    for (mut transform, mut velocity) in &mut bodies {
        let position = transform.translation.xy() + velocity.0 * time.delta_secs();
        let is_outside = position.abs().cmpgt(AREA / 2.0);
        velocity.0 = Vec2::select(is_outside, velocity.0.copysign(-position), velocity.0);
        transform.translation = position.extend(0.0);
        transform.rotate_z(0.5 * time.delta_secs());
    }
}

fn paint_bodies(
    mut bodies: Query<(Entity, &mut MeshMaterial2d<ColorMaterial>)>,
    overlaps: Res<Overlaps>,
    palette: Res<Palette>,
) {
    for (entity, mut material) in &mut bodies {
        material.0 = match overlaps.partners(entity).next() {
            Some(_) => palette.touching.clone(),
            None => palette.alone.clone(),
        };
    }
}

fn draw_pairs(overlaps: Res<Overlaps>, transforms: Query<&Transform>, mut gizmos: Gizmos) {
    for (first, second) in overlaps.iter() {
        // The pairs are a few frames old, so in a game either entity may be gone by now.
        if let Ok([first, second]) = transforms.get_many([first, second]) {
            gizmos.line(first.translation, second.translation, Color::WHITE);
        }
    }
}
