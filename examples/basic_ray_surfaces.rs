//! Casts rays through an alpha-masked screen. Those that pass through its holes mark the shapes
//! behind it, with a ring that lies along the smooth normal and takes its colour from the UV.
//!
//! Holes need no setup. `RaySurfaces` tells how a target looks at a hit.

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_gridworks::prelude::*;

const SCREEN_SIDE: f32 = 3.0;
const SCREEN_CENTER: Vec3 = Vec3::new(-1.0, 1.7, 0.0);
const TEXELS_PER_SIDE: u32 = 256;
const HOLES_PER_SIDE: f32 = 3.0;
const RAYS_PER_SIDE: u32 = 30;

#[derive(Component)]
struct Screen;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, RayGridPlugin, plugin))
        .run();
}

/// Adds the scene and its systems.
pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.05, 0.06, 0.09)))
        .add_systems(Startup, setup)
        .add_systems(Update, cast_rays);
}

/// A white image with round holes.
fn perforated_image() -> Image {
    let mut texels = Vec::new();
    for y in 0..TEXELS_PER_SIDE {
        for x in 0..TEXELS_PER_SIDE {
            let uv = (UVec2::new(x, y).as_vec2() + 0.5) / TEXELS_PER_SIDE as f32;
            let from_hole = (uv * HOLES_PER_SIDE).fract() - 0.5;
            let alpha = if from_hole.length() < 0.33 { 0 } else { 255 };
            texels.extend([255, 255, 255, alpha]);
        }
    }

    let size = Extent3d {
        width: TEXELS_PER_SIDE,
        height: TEXELS_PER_SIDE,
        ..default()
    };
    let format = TextureFormat::Rgba8UnormSrgb;
    // Rays read the image in the main world, where this keeps it.
    let usage = RenderAssetUsages::default();
    Image::new(size, TextureDimension::D2, texels, format, usage)
}

fn setup(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let eye = Transform::from_xyz(-5.5, 3.6, 7.5).looking_at(Vec3::new(-0.3, 1.6, 0.0), Vec3::Y);
    commands.spawn((Camera3d::default(), eye));
    let sun = Transform::from_xyz(-2.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((DirectionalLight::default(), sun));

    let perforated = StandardMaterial {
        base_color: Color::srgb(0.25, 0.3, 0.4),
        base_color_texture: Some(images.add(perforated_image())),
        alpha_mode: AlphaMode::Mask(0.5),
        ..default()
    };
    commands.spawn((
        Screen,
        MeshRayTarget::default(),
        Mesh3d(meshes.add(Rectangle::from_length(SCREEN_SIDE))),
        MeshMaterial3d(materials.add(perforated)),
        Transform::from_translation(SCREEN_CENTER).looking_to(Vec3::X, Vec3::Y),
    ));

    let dark = materials.add(Color::srgb(0.12, 0.13, 0.16));
    let shapes = [
        (meshes.add(Sphere::new(1.5)), Vec3::new(2.8, 1.5, 0.3)),
        (
            meshes.add(Cuboid::new(0.2, 7.0, 8.0)),
            Vec3::new(4.5, 2.0, 0.0),
        ),
    ];
    for (mesh, position) in shapes {
        commands.spawn((
            MeshRayTarget::default(),
            Mesh3d(mesh),
            MeshMaterial3d(dark.clone()),
            Transform::from_translation(position),
        ));
    }
}

fn cast_rays(
    rays: RayGridCast,
    surfaces: RaySurfaces,
    screen: Single<Entity, With<Screen>>,
    time: Res<Time>,
    mut gizmos: Gizmos,
) {
    let lamp = SCREEN_CENTER + Vec3::new(-4.5, 0.0, 0.8 * time.elapsed_secs().sin());
    gizmos.sphere(lamp, 0.06, Color::WHITE);

    for index in 0..RAYS_PER_SIDE * RAYS_PER_SIDE {
        let cell = UVec2::new(index % RAYS_PER_SIDE, index / RAYS_PER_SIDE);
        let offset = SCREEN_SIDE * ((cell.as_vec2() + 0.5) / RAYS_PER_SIDE as f32 - 0.5);
        let aim = SCREEN_CENTER + Vec3::new(0.0, offset.y, offset.x);
        let Ok(direction) = Dir3::new(aim - lamp) else {
            continue;
        };

        if let Some(hit) = rays.nearest(Ray3d::new(lamp, direction))
            && hit.entity != *screen
            && let Some(surface) = surfaces.of(&hit)
        {
            let uv = surface.uv.unwrap_or_default();
            let color = Color::hsl(360.0 * (uv.x + uv.y).fract(), 0.9, 0.6);
            let facing = Quat::from_rotation_arc(Vec3::Z, surface.normal);
            let place = Isometry3d::new(hit.point + 0.02 * surface.normal, facing);
            gizmos.circle(place, 0.05, color);
            gizmos.line(lamp, hit.point, Color::srgba(1.0, 0.8, 0.3, 0.04));
        }
    }
}
