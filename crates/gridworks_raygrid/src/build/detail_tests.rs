//! Detail keeps its speed in a large scene, by the count of steps and triangle tests.

use crate::cpu::walk::Walk;
use crate::grid::ray_grid::RayGrid;
use crate::heading::Heading;
use crate::ray::{CheckedRay, HitQuery, Ray};
use crate::settings::GridSettings;
use glam::{UVec3, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use std::f32::consts::PI;

const RING_COUNT: u32 = 24;
const RAY_COUNT: u32 = 400;

#[derive(Clone, Copy)]
struct Ball {
    centre: Vec3,
    radius: f32,
}

impl Ball {
    /// This one is 2 m wide, and has its top at the origin.
    const LARGE: Self = Self {
        centre: Vec3::NEG_Y,
        radius: 1.0,
    };

    fn triangles(self) -> Vec<[Vec3; 3]> {
        let vertex = |ring: u32, step: u32| {
            let (ring_radius, x) = (PI * ring as f32 / RING_COUNT as f32).sin_cos();
            let (z, y) = (PI * step as f32 / RING_COUNT as f32).sin_cos();
            self.centre + self.radius * Vec3::new(x, y * ring_radius, z * ring_radius)
        };
        let mut triangles = Vec::new();
        for ring in 0..RING_COUNT {
            for step in 0..2 * RING_COUNT {
                let a = vertex(ring, step);
                let c = vertex(ring + 1, step + 1);
                triangles.push([a, vertex(ring + 1, step), c]);
                triangles.push([a, c, vertex(ring, step + 1)]);
            }
        }
        triangles
    }

    /// A ray from above the ball's middle, into the ball.
    fn ray(self, index: u32) -> Ray {
        let point = |stream: u64| {
            let units = [0, 1, 2].map(|axis| Stream(stream).unit(3 * index + axis) as f32);
            Vec3::from(units) - 0.5
        };
        let origin = 3.0 * (point(1) + Vec3::Y * 0.5).normalize();
        Ray::new(self.centre + self.radius * origin, point(2) - origin)
    }
}

/// A square under the large ball.
fn plane(side: f32) -> Vec<[Vec3; 3]> {
    let [a, b, c, d] = [[-0.4, -0.5], [-0.4, 0.5], [0.6, 0.5], [0.6, -0.5]]
        .map(|[x, z]| Vec3::new(x * side, -2.0, z * side));
    vec![[a, b, c], [a, c, d]]
}

fn grid_of(triangles: &[[Vec3; 3]]) -> RayGrid {
    let mesh = TriangleMesh::from_triangles(triangles).unwrap();
    RayGrid::build(mesh, &GridSettings::default()).unwrap()
}

/// The cells that rays at `ball` step through up to their hits, and the triangles that they test,
/// in all subgrids that they reach.
fn work_at(grid: &RayGrid, ball: Ball) -> usize {
    let mut work = 0;
    for index in 0..RAY_COUNT {
        let ray = ball.ray(index);
        let hit = grid.cast(&ray, HitQuery::Nearest).unwrap().unwrap();
        let mut ray = CheckedRay::new(&ray).unwrap();
        ray.end = hit.distance;

        for subgrid in &grid.subgrids {
            // A scene's tree makes the same test.
            let low = subgrid.bounds.low - ray.origin;
            let high = subgrid.bounds.high - ray.origin;
            let heading = Heading::new(ray.direction);
            let inside = heading.clip(low, high);
            if inside.enter > inside.leave.min(ray.end * heading.time_per_distance) {
                continue;
            }

            let mut walk = Walk::new(grid, subgrid, &ray);
            while walk.has_next_cell() {
                let cell = subgrid.parts.cell_at(walk.next_voxel());
                walk.step_through(cell);
                work += 1 + subgrid.parts.list(cell).count();
            }
        }
    }
    work
}

#[track_caller]
fn assert_balls_keep_their_speed(balls: &[Ball], mut triangles: Vec<[Vec3; 3]>, scene: &str) {
    let work_alone = work_at(&grid_of(&Ball::LARGE.triangles()), Ball::LARGE);
    for ball in balls {
        triangles.extend(ball.triangles());
    }
    let grid = grid_of(&triangles);
    for (index, &ball) in balls.iter().enumerate() {
        let work = work_at(&grid, ball);
        assert!(
            work <= 2 * work_alone,
            "ball {index} {scene} takes {work}, and {work_alone} alone"
        );
    }
}

#[test]
fn a_ball_keeps_its_speed_on_a_plane_of_any_size() {
    for side in [30.0, 300.0, 3e3, 1e4, 1e8] {
        assert_balls_keep_their_speed(&[Ball::LARGE], plane(side), &format!("on {side} m"));
    }
}

#[test]
fn a_ball_keeps_its_speed_on_a_plane_that_has_more_triangles_than_it() {
    const TILES_PER_SIDE: u32 = 48;
    let tile_side = 1e4 / TILES_PER_SIDE as f32;
    let mut tiles = Vec::new();
    for index in 0..TILES_PER_SIDE * TILES_PER_SIDE {
        let place = UVec3::new(index % TILES_PER_SIDE, 0, index / TILES_PER_SIDE).as_vec3();
        let offset = (place - Vec3::new(20.0, 0.0, 20.0)) * tile_side;
        for corners in plane(tile_side) {
            tiles.push(corners.map(|corner| corner + offset));
        }
    }
    assert_balls_keep_their_speed(&[Ball::LARGE], tiles, "on tiles");
}

#[test]
fn each_of_several_balls_keeps_its_speed() {
    let places = [
        [0.0, 0.0],
        [5.0, 0.0],
        [90.0, 30.0],
        [-3e3, 2e3],
        [4e3, 1.0],
    ];
    let balls = places.map(|[x, z]| Ball {
        centre: Vec3::new(x, -1.0, z),
        radius: 1.0,
    });
    assert_balls_keep_their_speed(&balls, plane(1e4), "on a plane");
    assert_balls_keep_their_speed(&balls, Vec::new(), "in empty space");
}

#[test]
fn detail_within_detail_keeps_its_speed() {
    let specks = [1e-4, 1e-8].map(|radius| Ball {
        centre: Vec3::new(0.0, 5.0 * radius, 20.0 * radius),
        radius,
    });
    let balls = [Ball::LARGE, specks[0], specks[1]];
    assert_balls_keep_their_speed(&balls, plane(1e4), "among specks");
}

#[test]
fn a_mesh_without_fine_detail_stays_whole() {
    let triangles = [Ball::LARGE.triangles(), plane(30.0)].concat();
    assert_eq!(grid_of(&triangles).subgrids().len(), 1);
}
