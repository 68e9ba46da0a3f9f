//! Builds the courtyard and its sky, and opens its door for any figure that comes near.

use crate::common::random::random;
use crate::rules::{LEVEL, Step};
use crate::textures::{Pattern, bricks, flagstones, planks, texture};
use crate::walking::Walker;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

/// A texture repeats after this many metres.
const TEXTURE_METRES: f32 = 3.0;
const HALF_WIDTH: f32 = 13.0;
const WALL_HEIGHT: f32 = 4.0;
/// The Z of the walls that run across: behind the start, with the door, and behind that.
const CROSS_WALLS: [f32; 3] = [14.0, -10.0, -24.0];

const DOOR_SIZE: Vec3 = Vec3::new(4.0, 3.6, 0.3);
const DOOR_FOOT: Vec3 = Vec3::new(0.0, 0.0, CROSS_WALLS[1]);
/// The door opens for a figure within this distance.
const DOOR_REACH: f32 = 4.5;
const DOOR_SPEED: f32 = 3.0;

/// The X, the Z and the side of each crate that stands on the ground.
const CRATES: [[f32; 3]; 8] = [
    [-5.2, 0.5, 1.6],
    [-6.6, 0.9, 1.1],
    [4.6, 2.5, 1.3],
    [5.2, -5.5, 1.8],
    [-4.6, -8.2, 1.4],
    [8.0, 8.0, 1.6],
    [-3.5, -17.0, 1.8],
    [5.0, -19.0, 1.5],
];

/// One half of the door, which slides into the wall on the side of this sign.
#[derive(Component)]
struct DoorLeaf(f32);

pub fn plugin(app: &mut App) {
    app.insert_resource(GlobalAmbientLight {
        color: Color::srgb(0.7, 0.8, 1.0),
        brightness: 750.0,
        ..default()
    })
    .add_systems(Startup, (spawn_level, spawn_sky))
    .add_systems(Update, move_door.in_set(Step::Act));
}

type Paint = Handle<StandardMaterial>;

struct Paints {
    floor: Paint,
    wall: Paint,
    trim: Paint,
    wood: Paint,
    door: Paint,
    iron: Paint,
    lamp: Paint,
    leaves: Paint,
}

impl Paints {
    fn new(materials: &mut Assets<StandardMaterial>, images: &mut Assets<Image>) -> Self {
        let lamp = materials.add(StandardMaterial {
            emissive: LinearRgba::rgb(6.0, 4.0, 1.5),
            ..default()
        });
        let mut paint = |color: [f32; 3], pattern: Option<Pattern>| {
            materials.add(StandardMaterial {
                base_color: Color::srgb_from_array(color),
                base_color_texture: pattern.map(|pattern| images.add(texture(pattern))),
                perceptual_roughness: 0.85,
                ..default()
            })
        };
        Self {
            floor: paint([0.72, 0.67, 0.6], Some(flagstones)),
            wall: paint([0.93, 0.76, 0.56], Some(bricks)),
            trim: paint([0.72, 0.36, 0.25], None),
            wood: paint([0.76, 0.54, 0.31], Some(planks)),
            door: paint([0.16, 0.48, 0.52], Some(planks)),
            iron: paint([0.15, 0.17, 0.2], None),
            leaves: paint([0.2, 0.4, 0.2], None),
            lamp,
        }
    }
}

/// Spawns targets as children of one entity.
struct Builder<'a, 'w, 's> {
    commands: Commands<'w, 's>,
    meshes: &'a mut Assets<Mesh>,
    parent: Entity,
}

impl Builder<'_, '_, '_> {
    fn add(&mut self, mesh: impl Into<Mesh>, paint: &Paint, transform: Transform) {
        self.commands.spawn((
            ChildOf(self.parent),
            MeshRayTarget::default(),
            LEVEL,
            Mesh3d(self.meshes.add(mesh)),
            MeshMaterial3d(paint.clone()),
            transform,
        ));
    }

    /// Adds a box that stands on `foot`.
    fn block(&mut self, foot: [f32; 3], size: [f32; 3], paint: &Paint) {
        let centre = Vec3::from(foot) + Vec3::Y * size[1] / 2.0;
        let transform = Transform::from_translation(centre);
        self.add(textured_box(size.into(), centre), paint, transform);
    }

    /// Adds a wall or a tower with a coping.
    fn wall(&mut self, foot: [f32; 3], size: [f32; 3], paints: &Paints) {
        self.block(foot, size, &paints.wall);
        let top = [foot[0], foot[1] + size[1], foot[2]];
        self.block(top, [size[0] + 0.3, 0.25, size[2] + 0.3], &paints.trim);
    }

    fn add_walls(&mut self, paints: &Paints) {
        let [front, middle, back] = CROSS_WALLS;
        let length = front - back;
        let centre = front.midpoint(back);
        let width = 2.0 * HALF_WIDTH;
        self.block([0.0, -1.0, centre], [width, 1.0, length], &paints.floor);
        self.wall([0.0, 0.0, front], [width, WALL_HEIGHT, 1.0], paints);
        self.wall([0.0, 0.0, back], [width, WALL_HEIGHT, 1.0], paints);
        self.wall([0.0, DOOR_SIZE.y, middle], [DOOR_SIZE.x, 1.6, 1.4], paints);

        for side in [-1.0, 1.0] {
            let x = side * HALF_WIDTH;
            self.wall([x, 0.0, centre], [1.0, WALL_HEIGHT, length], paints);
            self.wall([side * 8.5, 0.0, middle], [9.0, WALL_HEIGHT, 1.0], paints);
            self.tower([side * 3.1, 0.0, middle], 2.2, paints);
            for z in CROSS_WALLS {
                self.tower([x, 0.0, z], 2.8, paints);
            }
        }
    }

    fn tower(&mut self, foot: [f32; 3], side: f32, paints: &Paints) {
        let height = 6.0;
        self.wall(foot, [side, height, side], paints);
        let roof = Cone::new(0.85 * side, 1.8).mesh().resolution(12);
        let place = Transform::from_xyz(foot[0], height + 1.15, foot[2]);
        self.add(roof, &paints.trim, place);
    }

    fn add_furniture(&mut self, paints: &Paints) {
        for [x, z, side] in CRATES {
            self.block([x, 0.0, z], [side; 3], &paints.wood);
            for share in [0.15, 0.8] {
                let band = [side + 0.03, 0.07, side + 0.03];
                self.block([x, share * side, z], band, &paints.iron);
            }
        }

        // Each pole is far thinner than a figure.
        for x in [-3.0, 3.0] {
            for z in [-5.0, 0.0, 5.0, 10.0] {
                let pole = Cylinder::new(0.05, 3.0).mesh().resolution(10);
                self.add(pole, &paints.iron, Transform::from_xyz(x, 1.5, z));
                let lamp = Sphere::new(0.17).mesh().uv(16, 10);
                self.add(lamp, &paints.lamp, Transform::from_xyz(x, 3.1, z));
            }
        }

        // A terrace, with a ramp up to it.
        self.wall([10.3, 0.0, -5.0], [4.4, 1.25, 7.0], paints);
        let ramp = textured_box(Vec3::new(2.5, 0.2, 5.22), Vec3::ZERO);
        let slope = Quat::from_rotation_x(1.5f32.atan2(5.0));
        let place = Transform::from_xyz(10.5, 0.655, 1.12).with_rotation(slope);
        self.add(ramp, &paints.wood, place);

        // Cypresses are spheres under an uneven scale.
        for index in 0..14 {
            let side = if index % 2 == 0 { 1.0 } else { -1.0 };
            let x = side * (6.0 + 14.0 * random(4, index));
            let is_beside = x.abs() > HALF_WIDTH + 2.0;
            let z = if is_beside {
                -2.0 * index as f32
            } else {
                -27.0
            };
            let size = Vec3::new(1.2, 5.0 + 2.0 * random(5, index), 1.2);
            let place = Transform::from_xyz(x, size.y - 1.0, z).with_scale(size);
            self.add(Sphere::new(1.0).mesh().uv(12, 12), &paints.leaves, place);
        }
    }

    fn add_door(&mut self, paints: &Paints) {
        let width = DOOR_SIZE.x / 2.0;
        for side in [-1.0, 1.0] {
            let place = Transform::from_translation(DOOR_FOOT);
            let leaf = (DoorLeaf(side), place, Visibility::default());
            self.parent = self.commands.spawn(leaf).id();

            let x = side * width / 2.0;
            self.block(
                [x, 0.0, 0.0],
                [width, DOOR_SIZE.y, DOOR_SIZE.z],
                &paints.door,
            );
            for y in [0.6, 2.8] {
                let band = [width - 0.05, 0.16, DOOR_SIZE.z + 0.05];
                self.block([x, y, 0.0], band, &paints.iron);
            }
        }
    }
}

fn spawn_level(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut images: ResMut<Assets<Image>>,
) {
    let paints = Paints::new(&mut materials, &mut images);
    let root = (Transform::default(), Visibility::default());
    let mut builder = Builder {
        parent: commands.spawn(root).id(),
        commands,
        meshes: &mut meshes,
    };
    builder.add_walls(&paints);
    builder.add_furniture(&paints);
    builder.add_door(&paints);
}

/// A box whose texture has the same scale on every side, and lines up with its neighbours'.
fn textured_box(size: Vec3, centre: Vec3) -> Mesh {
    let mesh = Mesh::from(Cuboid::from_size(size));
    let positions = vectors_of(mesh.attribute(Mesh::ATTRIBUTE_POSITION));
    let normals = vectors_of(mesh.attribute(Mesh::ATTRIBUTE_NORMAL));

    let mut uvs = Vec::new();
    for (position, normal) in positions.into_iter().zip(normals) {
        let place = (centre + position) / TEXTURE_METRES;
        uvs.push(match normal.abs().max_position() {
            0 => place.zy(),
            1 => place.xz(),
            _ => place.xy(),
        });
    }
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
}

fn vectors_of(attribute: Option<&VertexAttributeValues>) -> Vec<Vec3> {
    let values = attribute.and_then(VertexAttributeValues::as_float3);
    bytemuck::cast_slice(values.unwrap_or_default()).to_vec()
}

fn spawn_sky(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let horizon = LinearRgba::rgb(1.3, 0.95, 0.7);
    let zenith = LinearRgba::rgb(0.1, 0.33, 0.95);
    let dome = Sphere::new(200.0).mesh().uv(24, 48);
    let dome = dome.rotated_by(Quat::from_rotation_arc(Vec3::Z, Vec3::Y));
    let mut colors = Vec::new();
    for position in vectors_of(dome.attribute(Mesh::ATTRIBUTE_POSITION)) {
        let height = (2.2 * position.normalize().y).clamp(0.0, 1.0);
        colors.push(horizon.mix(&zenith, height.sqrt()).to_f32_array());
    }
    let material = StandardMaterial {
        unlit: true,
        cull_mode: None,
        ..default()
    };
    commands.spawn((
        Mesh3d(meshes.add(dome.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors))),
        MeshMaterial3d(materials.add(material)),
        NotShadowCaster,
    ));

    let sun = DirectionalLight {
        color: Color::srgb(1.0, 0.9, 0.76),
        illuminance: 6000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let shadows = CascadeShadowConfigBuilder {
        num_cascades: 2,
        first_cascade_far_bound: 14.0,
        maximum_distance: 50.0,
        ..default()
    };
    let place = Transform::from_xyz(-5.0, 4.5, 3.5).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((sun, shadows.build(), place));
}

/// Targets follow their transforms, so an open door lets shots and figures through.
fn move_door(
    mut leaves: Query<(&DoorLeaf, &mut Transform)>,
    walkers: Query<&Transform, (With<Walker>, Without<DoorLeaf>)>,
    time: Res<Time>,
) {
    let is_near = |walker: &Transform| walker.translation.distance(DOOR_FOOT) < DOOR_REACH;
    let opening = f32::from(walkers.iter().any(is_near)) * 0.45 * DOOR_SIZE.x;
    for (leaf, mut transform) in &mut leaves {
        let goal = DOOR_FOOT + Vec3::X * leaf.0 * opening;
        let step = DOOR_SPEED * time.delta_secs();
        let place = transform.translation.move_towards(goal, step);
        transform.set_if_neq(Transform::from_translation(place));
    }
}
