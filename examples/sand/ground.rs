//! The ground that the sand lands on: meshes to look at, and a distance field to collide with.
//!
//! Lengths in this file are in the field's texels.

use super::pile::Pile;
use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_gridworks::prelude::*;
use std::f32::consts::TAU;

const FIELD_SIZE: UVec3 = UVec3::new(192, 32, 192);
/// The field's lowest corner. The floor is at a height of 0.
const FIELD_CORNER: Vec3 = Vec3::new(-96.0, -4.0, -96.0);
/// The side of a texel in grains, for a million of them.
const TEXEL_SIZE: f32 = 2.0;

/// A ring that lies half in the floor.
const RIM: Torus = Torus {
    major_radius: 86.0,
    minor_radius: 5.0,
};
const BALL_COUNT: usize = 7;

/// The field, once it has been flooded.
#[derive(Resource, ExtractResource, Clone)]
pub struct Ground {
    pub signed_distances: Handle<Image>,
    /// The field's lowest corner, in grains.
    pub corner: Vec3,
    /// The side of a texel, in grains.
    pub texel_size: f32,
}

pub fn plugin(app: &mut App) {
    app.add_plugins(ExtractResourcePlugin::<Ground>::default())
        .add_systems(Update, publish_ground);
}

/// The middle and the radius of each stone ball.
fn balls() -> [(Vec3, f32); BALL_COUNT] {
    std::array::from_fn(|number| {
        let radius = [7.0, 11.0][number % 2];
        let place = 52.0 * Vec2::from_angle(TAU * number as f32 / BALL_COUNT as f32);
        (Vec3::new(place.x, 0.7 * radius, place.y), radius)
    })
}

/// An image whose texels are bright within the ground.
fn mask() -> Image {
    let balls = balls();
    let is_solid = |point: Vec3| {
        let from_rim = Vec2::new(point.xz().length() - RIM.major_radius, point.y);
        let is_in_ball = |&(middle, radius): &(Vec3, f32)| point.distance(middle) < radius;
        point.y < 0.0 || from_rim.length() < RIM.minor_radius || balls.iter().any(is_in_ball)
    };

    let mut texels = Vec::new();
    for z in 0..FIELD_SIZE.z {
        for y in 0..FIELD_SIZE.y {
            for x in 0..FIELD_SIZE.x {
                let middle = FIELD_CORNER + UVec3::new(x, y, z).as_vec3() + 0.5;
                texels.push(if is_solid(middle) { u8::MAX } else { 0 });
            }
        }
    }
    let size = Extent3d {
        width: FIELD_SIZE.x,
        height: FIELD_SIZE.y,
        depth_or_array_layers: FIELD_SIZE.z,
    };
    let usage = RenderAssetUsages::MAIN_WORLD;
    Image::new(
        size,
        TextureDimension::D3,
        texels,
        TextureFormat::R8Unorm,
        usage,
    )
}

pub fn spawn_ground(
    mut commands: Commands,
    pile: Res<Pile>,
    mut images: ResMut<Assets<Image>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let texel_size = TEXEL_SIZE * pile.scale();
    let field = DistanceField {
        axes: FieldAxes::Xyz,
        texel_size,
        // The solver reads only the image. The values tell us when that has been filled.
        outputs: FieldOutputs {
            signed_distance: true,
            ..FieldOutputs::VALUES
        },
        ..DistanceField::from_mask(images.add(mask()))
    };
    let middle = FIELD_CORNER + FIELD_SIZE.as_vec3() / 2.0;
    commands.spawn((field, Transform::from_translation(texel_size * middle)));

    let mut spawn_shape = |mesh: Mesh, color: Color, place: Vec3| {
        let material = StandardMaterial {
            base_color: color,
            perceptual_roughness: 0.7,
            ..default()
        };
        commands.spawn((
            Mesh3d(meshes.add(mesh)),
            MeshMaterial3d(materials.add(material)),
            Transform::from_translation(texel_size * place).with_scale(Vec3::splat(texel_size)),
        ));
    };
    let slate = Color::srgb(0.17, 0.19, 0.24);
    let floor = Plane3d::new(Vec3::Y, Vec2::splat(2000.0));
    spawn_shape(floor.into(), slate, Vec3::ZERO);
    spawn_shape(RIM.mesh().major_resolution(128).build(), slate, Vec3::ZERO);
    for (middle, radius) in balls() {
        spawn_shape(
            Sphere::new(radius).mesh().uv(48, 24),
            Color::srgb(0.8, 0.8, 0.78),
            middle,
        );
    }
}

fn publish_ground(
    mut commands: Commands,
    field: Single<(&DistanceField, &DistanceFieldImages), Added<DistanceFieldValues>>,
) {
    let (field, images) = *field;
    if let Some(image) = &images.signed_distance {
        commands.insert_resource(Ground {
            signed_distances: image.clone(),
            corner: field.texel_size * FIELD_CORNER,
            texel_size: field.texel_size,
        });
    }
}
