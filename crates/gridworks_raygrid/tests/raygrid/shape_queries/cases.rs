//! Scenes and queries for the tests of shapes.

use crate::shapes::{Triangle, ball, grid_of, quad, random_point, random_transform};
use crate::shapes::{random_triangle, slivers};
use glam::{Quat, Vec3};
use gridworks_core::random::Stream;
use gridworks_raygrid::{Instance, Scene, Shape, ShapeQuery};

/// A shape by its numbers, from which both ours and parry3d's are made.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Capsule { radius: f32, half_length: f32 },
    Cuboid(Vec3),
}

impl Form {
    /// A sphere, a capsule or a box, in turn.
    pub fn random(stream: Stream, index: u32) -> Self {
        let size = 0.05 + 0.4 * random_point(stream, index).abs();
        match index % 3 {
            0 => Self::Cuboid(size),
            kind => Self::Capsule {
                radius: size.x,
                half_length: if kind == 1 { 0.0 } else { 2.0 * size.y },
            },
        }
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Capsule {
                radius,
                half_length,
            } => Shape::capsule(radius, half_length),
            Self::Cuboid(half_size) => Shape::cuboid(half_size),
        }
    }

    pub fn grown(mut self, margin: f32) -> Self {
        match &mut self {
            Self::Capsule { radius, .. } => *radius += margin,
            Self::Cuboid(half_size) => *half_size += margin,
        }
        self
    }
}

/// A shape somewhere in a [`jumble`], and a way for it to go.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub form: Form,
    pub position: Vec3,
    pub rotation: Quat,
    pub direction: Vec3,
    pub range: f32,
}

impl Case {
    pub fn random(seed: u64, index: u32) -> Self {
        let stream = |number| Stream(10 * seed + number);
        let position = 3.0 * random_point(stream(1), index);
        let turn = 3.0 * random_point(stream(2), index);
        let aim = 2.0 * random_point(stream(3), index);
        let is_upright = index.is_multiple_of(4);
        Self {
            form: Form::random(stream(4), index),
            position,
            rotation: Quat::from_scaled_axis(if is_upright { Vec3::ZERO } else { turn }),
            direction: (aim - position).normalize(),
            range: 8.0 * stream(5).unit(index) as f32,
        }
    }

    pub fn cast(&self) -> ShapeQuery {
        let cast = ShapeQuery::cast(self.form.shape(), self.position, self.direction);
        cast.with_rotation(self.rotation).within(self.range)
    }

    pub fn overlap(&self) -> ShapeQuery {
        ShapeQuery::overlap(self.form.shape(), self.position).with_rotation(self.rotation)
    }

    pub fn closest_point(&self) -> ShapeQuery {
        ShapeQuery::closest_point(self.position).within(self.range)
    }
}

/// The meshes of a [`jumble`]. Some have slivers, or triangles without an area.
pub fn jumbled_meshes(seed: u64) -> Vec<Vec<Triangle>> {
    let stream = Stream(10 * seed + 6);
    let scattered = (0..24).map(|index| random_triangle(stream, index, 0.4));
    let [a, b, _] = random_triangle(stream, 100, 1.0);
    vec![
        ball(1),
        quad(1, 0.0).to_vec(),
        scattered.collect(),
        slivers(6, stream),
        vec![[a, b, b], [a, a, a], [a, a.midpoint(b), b]],
    ]
}

/// A few meshes in three layers, each turned, scaled unevenly and often mirrored or sheared.
pub fn jumble(seed: u64) -> Scene {
    let mut instances = Vec::new();
    for (index, triangles) in jumbled_meshes(seed).iter().enumerate() {
        let transform = random_transform(Stream(10 * seed + 7), (seed as u32) + index as u32, 2.0);
        let mut instance = Instance::new(grid_of(triangles), transform);
        instance.layers = 1 << (index % 3);
        instances.push(instance);
    }
    Scene::new(instances).unwrap()
}

/// The triangles of each rigid instance, in world space.
pub fn triangles_in_world(scene: &Scene) -> Vec<Vec<Triangle>> {
    let mut meshes = Vec::new();
    for instance in scene.instances() {
        let to_world = |corner| instance.world_from_local.transform_point3(corner);
        let triangles = instance.grid.mesh().triangles();
        meshes.push(triangles.map(|corners| corners.map(to_world)).collect());
    }
    meshes
}

/// The square from -1 to 1 at a height of 0, in `side` by `side` quads.
pub fn tiled_floor(side: u32) -> Vec<Triangle> {
    let place = |step: u32| 2.0 * step as f32 / side as f32 - 1.0;
    let corner = |x, z| Vec3::new(place(x), 0.0, place(z));
    let mut triangles = Vec::new();
    for z in 0..side {
        for x in 0..side {
            triangles.push([corner(x, z), corner(x, z + 1), corner(x + 1, z + 1)]);
            triangles.push([corner(x, z), corner(x + 1, z + 1), corner(x + 1, z)]);
        }
    }
    triangles
}

/// The cube from -1 to 1.
pub fn cube() -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for axis in 0..3 {
        triangles.extend(quad(axis, -1.0));
        triangles.extend(quad(axis, 1.0));
    }
    triangles
}
