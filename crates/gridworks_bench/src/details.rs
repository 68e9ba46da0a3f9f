//! The workloads `ball-N`, `balls-N`, `speck-N` and `tiled-N`: rays at small things on a plane N
//! metres wide, all in one mesh.
//!
//! With an N of 0 there is no plane. `ball-0` is what the others should come close to. Start at
//! [`rays_at_details`].

use crate::meshes::{boulder, instance_at_origin, lattice};
use crate::rays::{RAY_COUNT, Rays};
use crate::salt::Salt;
use glam::{DVec3, Vec3, Vec3Swizzles};
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_raygrid::{GridSettings, Ray, Scene};
use rayon::prelude::*;

/// A ball has 16,384 triangles.
const RING_COUNT: u32 = 64;

/// How many balls `balls-N` has.
const BALL_COUNT: u32 = 8;

/// How many quads the plane of `tiled-N` has along a side.
const TILES_PER_SIDE: u32 = 512;

/// The radius of the speck, which lies on a ball with a radius of 1.
const SPECK_RADIUS: f64 = 0.0002;

/// Rays start this many radii from the middle of their ball.
const RAY_DISTANCE: f64 = 3.0;

const ORIGIN_STREAMS: [u64; 3] = [80, 81, 82];
const TARGET_STREAMS: [u64; 3] = [83, 84, 85];
const PLACE_STREAMS: [u64; 3] = [86, 87, 88];

/// What lies on the plane.
#[derive(Clone, Copy)]
pub(crate) enum Details {
    /// One ball, 2 m wide.
    Ball,
    /// Several of those, far apart.
    Balls,
    /// A ball 0.4 mm wide on top of one that is 2 m wide. Rays aim at the small one.
    Speck,
    /// One ball, on a plane that has 32 times as many triangles.
    Tiled,
}

#[derive(Clone, Copy)]
struct Ball {
    centre: DVec3,
    radius: f64,
}

impl Details {
    pub(crate) fn named(kind: &str) -> Option<Self> {
        match kind {
            "ball" => Some(Self::Ball),
            "balls" => Some(Self::Balls),
            "speck" => Some(Self::Speck),
            "tiled" => Some(Self::Tiled),
            _ => None,
        }
    }
}

/// Builds the scene, and aims rays from all around each ball into its box.
pub(crate) fn rays_at_details(
    details: Details,
    plane_side: u32,
    salt: Salt,
    settings: &GridSettings,
) -> Result<Rays, Cause> {
    // The top of this ball is at the origin, where floats are fine enough for a speck.
    let first = Ball {
        centre: DVec3::NEG_Y * ball_height()?,
        radius: 1.0,
    };
    let mut balls = vec![first];
    let mut first_target = 0;
    let mut tile_count = 1;
    match details {
        Details::Ball => {}
        Details::Tiled => tile_count = TILES_PER_SIDE,
        Details::Balls => {
            for index in 1..BALL_COUNT {
                let place = salt.point_in_unit_cube(PLACE_STREAMS, index) - 0.5;
                let centre = first.centre + place.with_y(0.0) * f64::from(plane_side);
                balls.push(Ball { centre, ..first });
            }
        }
        Details::Speck => {
            balls.push(Ball {
                centre: DVec3::Y * SPECK_RADIUS,
                radius: SPECK_RADIUS,
            });
            first_target = 1;
        }
    }

    let mut triangles = triangles_of(&balls)?;
    if plane_side > 0 {
        let plane = plane(plane_side.into(), 2.0 * first.centre.y, tile_count)?;
        triangles.extend(plane.triangles());
    }
    let mesh = TriangleMesh::from_triangles(&triangles)?;
    let scene = Scene::new(vec![instance_at_origin(mesh, settings)?])?;
    let targets = &balls[first_target..];
    let rays = (0..RAY_COUNT)
        .into_par_iter()
        .map(|index| ray_at(targets[index as usize % targets.len()], index, salt))
        .collect();
    Ok(Rays { scene, rays })
}

/// The triangles of a ball with a radius of about 1. It lies on its side, with an ordinary vertex
/// at the top and not a pole.
fn unit_ball() -> Result<Vec<[Vec3; 3]>, Cause> {
    let upright = boulder(RING_COUNT)?;
    let turned = upright.triangles().map(|corners| corners.map(Vec3::yxz));
    Ok(turned.collect())
}

/// How far the surface of that ball lies straight above its centre.
fn ball_height() -> Result<f64, Cause> {
    let corners = unit_ball()?.into_flattened().into_iter();
    let top = corners.max_by(|a, b| a.normalize().y.total_cmp(&b.normalize().y));
    Ok(top.ok_or("the ball is empty")?.y.into())
}

fn triangles_of(balls: &[Ball]) -> Result<Vec<[Vec3; 3]>, Cause> {
    let unit_ball = unit_ball()?;
    let mut triangles = Vec::new();
    for ball in balls {
        let place = |corner: Vec3| (ball.centre + ball.radius * corner.as_dvec3()).as_vec3();
        triangles.extend(unit_ball.iter().map(|corners| corners.map(place)));
    }
    Ok(triangles)
}

/// A level square of `tile_count` quads each way, with its middle under the origin.
fn plane(side: f64, height: f64, tile_count: u32) -> Result<TriangleMesh, Cause> {
    let place = |index: u32| side * (f64::from(index) / f64::from(tile_count) - 0.5);
    lattice(tile_count, tile_count, |row, column| {
        DVec3::new(place(column), height, place(row))
    })
}

/// A ray from above the middle of `ball`, towards a point in its box.
fn ray_at(ball: Ball, index: u32, salt: Salt) -> Ray {
    let around = salt.point_in_unit_cube(ORIGIN_STREAMS, index) - DVec3::new(0.5, 0.0, 0.5);
    let origin = around.normalize_or(DVec3::Y) * RAY_DISTANCE;
    let target = 2.0 * salt.point_in_unit_cube(TARGET_STREAMS, index) - 1.0;
    let direction = (target - origin).normalize();
    Ray::new(
        (ball.centre + ball.radius * origin).as_vec3(),
        direction.as_vec3(),
    )
}
