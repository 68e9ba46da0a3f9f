//! Meshes, transforms, scenes and rays for the tests.

use glam::{Affine3A, Quat, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_raygrid::{GridSettings, Instance, Ray, RayGrid, Scene};
use std::sync::Arc;

pub type Triangle = [Vec3; 3];

/// The index of the top triangle of [`pile`].
pub const TOP_OF_PILE: u32 = 70_000;

/// A point in the cube from -1 to 1.
pub fn random_point(stream: Stream, index: u32) -> Vec3 {
    let x = stream.unit(3 * index) as f32;
    let y = stream.unit(3 * index + 1) as f32;
    let z = stream.unit(3 * index + 2) as f32;
    2.0 * Vec3::new(x, y, z) - 1.0
}

/// A triangle whose corners lie within `size` of a random point on each axis.
pub fn random_triangle(stream: Stream, index: u32, size: f32) -> Triangle {
    let centre = random_point(stream, 4 * index);
    [1, 2, 3].map(|corner| centre + size * random_point(stream, 4 * index + corner))
}

/// Random choices for one item of a test, each of which has a number from 0 to 7.
#[derive(Clone, Copy)]
pub struct Choices {
    pub stream: Stream,
    pub item: u32,
}

impl Choices {
    /// Chooses an index below `count`.
    pub fn index(self, choice: u32, count: usize) -> usize {
        self.stream.bits(8 * self.item + choice) as usize % count
    }

    pub fn one_of<T: Copy>(self, choice: u32, options: &[T]) -> T {
        options[self.index(choice, options.len())]
    }

    /// This is true once in `count` times.
    pub fn one_in(self, choice: u32, count: usize) -> bool {
        self.index(choice, count) == 0
    }
}

pub fn octahedron() -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for z in [1.0, -1.0] {
        for y in [1.0, -1.0] {
            for x in [1.0, -1.0] {
                triangles.push([Vec3::X * x, Vec3::Y * y, Vec3::Z * z]);
            }
        }
    }
    triangles
}

/// The unit sphere, as an octahedron whose triangles are split in four `split_count` times.
pub fn ball(split_count: usize) -> Vec<Triangle> {
    let mut triangles = octahedron();
    for _ in 0..split_count {
        let mut quarters = Vec::new();
        for [a, b, c] in triangles {
            let ab = (a + b).normalize();
            let bc = (b + c).normalize();
            let ca = (c + a).normalize();
            quarters.extend([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]);
        }
        triangles = quarters;
    }
    triangles
}

/// The square from -1 to 1 that lies across `axis` at `offset`.
pub fn quad(axis: usize, offset: f32) -> [Triangle; 2] {
    let centre = Vec3::AXES[axis] * offset;
    let u = Vec3::AXES[(axis + 1) % 3];
    let v = Vec3::AXES[(axis + 2) % 3];
    let a = centre - u - v;
    let b = centre + u - v;
    let c = centre + u + v;
    let d = centre - u + v;
    [[a, b, c], [c, d, a]]
}

/// A long, thin triangle along a diagonal of the cube from -1 to 1.
pub fn sliver(stream: Stream, index: u32) -> Triangle {
    let direction = random_point(stream, 2 * index);
    let end = direction.signum() + 0.2 * random_point(stream, 2 * index + 1);
    [-end.signum(), end, end + 1e-3 * direction]
}

pub fn slivers(count: u32, stream: Stream) -> Vec<Triangle> {
    (0..count).map(|index| sliver(stream, index)).collect()
}

/// More copies of one triangle than an invocation has turns for, and one more just above them.
pub fn pile() -> Vec<Triangle> {
    let triangle = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let mut triangles = vec![triangle; TOP_OF_PILE as usize];
    triangles.push(triangle.map(|corner| corner.with_z(1e-6)));
    triangles
}

pub fn mesh_of(triangles: &[Triangle]) -> TriangleMesh {
    TriangleMesh::from_triangles(triangles).unwrap()
}

pub fn grid_of(triangles: &[Triangle]) -> Arc<RayGrid> {
    let grid = RayGrid::build(mesh_of(triangles), &GridSettings::default());
    Arc::new(grid.unwrap())
}

/// A scene with an instance of `grid` at each of `transforms`.
pub fn scene_of(grid: &Arc<RayGrid>, transforms: &[Affine3A]) -> Scene {
    let mut instances = Vec::new();
    for &transform in transforms {
        instances.push(Instance::new(grid.clone(), transform));
    }
    Scene::new(instances).unwrap()
}

/// A transform within `spread` of the origin that rotates, scales unevenly and often mirrors. Every
/// fifth one shears too.
pub fn random_transform(stream: Stream, index: u32, spread: f32) -> Affine3A {
    let signed_scale = random_point(stream, 4 * index);
    let scale = signed_scale.signum() * (2.0 * signed_scale.abs() - 1.5).exp();
    let rotation = if index.is_multiple_of(7) {
        Quat::IDENTITY
    } else {
        Quat::from_scaled_axis(3.0 * random_point(stream, 4 * index + 1))
    };
    let inner = Affine3A::from_scale_rotation_translation(scale, rotation, Vec3::ZERO);

    // An uneven scale after a rotation is a shear.
    let translation = spread * random_point(stream, 4 * index + 2);
    let stretch = if index.is_multiple_of(5) {
        random_point(stream, 4 * index + 3).exp()
    } else {
        Vec3::ONE
    };
    let outer = Affine3A::from_scale_rotation_translation(stretch, Quat::IDENTITY, translation);
    outer * inner
}

/// Balls, quads, slivers and empty meshes in three layers, and rays among them.
pub fn crowd(instance_count: u32, ray_count: u32) -> (Scene, Vec<Ray>) {
    let grids = [
        grid_of(&ball(1)),
        grid_of(&quad(1, 0.0)),
        grid_of(&slivers(30, Stream(3))),
        grid_of(&[]),
    ];
    let spread = (instance_count as f32).cbrt() * 1.5;

    let mut instances = Vec::new();
    for index in 0..instance_count {
        let grid = grids[index as usize % grids.len()].clone();
        instances.push(Instance {
            layers: 1 << (index % 3),
            ..Instance::new(grid, random_transform(Stream(4), index, spread))
        });
    }

    let mut rays = Vec::new();
    for index in 0..ray_count {
        let origin = spread * random_point(Stream(5), index);
        rays.push(Ray::new(origin, random_point(Stream(6), index)));
    }
    (Scene::new(instances).unwrap(), rays)
}
