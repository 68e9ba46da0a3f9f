//! What a character needs of casts that start in contact, on every back end.

use super::backends::hits_everywhere;
use super::cases::{cube, tiled_floor};
use crate::shapes::{ball, grid_of, quad, random_point, scene_of};
use glam::{Affine3A, Quat, Vec3};
use gridworks_core::random::Stream;
use gridworks_raygrid::{Scene, Shape, ShapeQuery};

/// Each of these reaches half a unit below its centre.
fn walkers() -> [Shape; 3] {
    [
        Shape::sphere(0.5),
        Shape::capsule(0.3, 0.2),
        Shape::cuboid(Vec3::new(0.3, 0.5, 0.2)),
    ]
}

/// Two floors at a height of 0 within `place`: one of many triangles, and one of cubes, whose sides
/// meet under its seams.
fn floors(place: Affine3A) -> [Scene; 2] {
    let wide = place * Affine3A::from_scale(Vec3::new(-6.0, 1.0, 5.0));
    let mut tiles = Vec::new();
    for index in 0..25 {
        let centre = 2.0 * Vec3::new((index % 5 - 2) as f32, -0.5, (index / 5 - 2) as f32);
        tiles.push(place * Affine3A::from_translation(centre));
    }
    [
        scene_of(&grid_of(&tiled_floor(16)), &[wide]),
        scene_of(&grid_of(&cube()), &tiles),
    ]
}

/// Casts of each walker over the floors of `place`, sunk by `depth` and rising by `slope`.
fn walks(place: Affine3A, depth: f32, slope: f32) -> Vec<ShapeQuery> {
    let mut queries = Vec::new();
    for index in 0..60 {
        let start = random_point(Stream(1), index).with_y(0.5 - depth);
        let heading = random_point(Stream(2), index).with_y(0.0).normalize();
        let shape = walkers()[index as usize % 3];
        let direction = place.transform_vector3(heading.with_y(slope));
        let cast = ShapeQuery::cast(shape, place.transform_point3(start), direction);
        let rotation = Quat::from_mat3a(&place.matrix3) * Quat::from_rotation_y(index as f32);
        queries.push(cast.with_rotation(rotation).within(3.0));
    }
    queries
}

/// Level, then tilted into a wall, then that far from the origin.
fn places() -> [Affine3A; 3] {
    let tilt = Quat::from_scaled_axis(Vec3::new(1.1, 0.4, -0.7));
    [
        Affine3A::IDENTITY,
        Affine3A::from_quat(tilt),
        Affine3A::from_rotation_translation(tilt, Vec3::new(700.0, -300.0, 500.0)),
    ]
}

#[test]
fn a_shape_in_contact_slides_over_seams_and_can_leave() {
    for place in places() {
        let mut queries = Vec::new();
        for depth in [0.0, 0.01, 0.08] {
            queries.extend(walks(place, depth, 0.0));
            queries.extend(walks(place, depth, 0.5));
        }
        for floor in floors(place) {
            for hits in hits_everywhere(&floor, &queries) {
                let stopped = hits.iter().position(Option::is_some);
                assert_eq!(stopped.map(|index| (index, hits[index])), None);
            }
        }
    }
}

#[test]
fn a_cast_that_leads_deeper_stops_at_once_and_says_how_to_step_out() {
    for place in places() {
        let up = place.transform_vector3(Vec3::Y);
        for depth in [0.01, 0.08] {
            // However short a cast is, it cannot creep in.
            let mut queries = walks(place, depth, -0.5);
            queries.extend(queries.clone().iter().map(|query| query.within(1e-6)));
            for hits in hits_everywhere(&floors(place)[0], &queries) {
                for hit in hits {
                    let hit = hit.unwrap();
                    assert_eq!(hit.distance, 0.0);
                    assert!((hit.depth - depth).abs() < 0.2 * depth, "{hit:?}");
                    assert!(hit.normal.dot(up) > 0.95, "{hit:?}");
                }
            }
        }
    }
}

#[test]
fn a_shape_that_is_sunk_in_the_floor_still_stops_at_a_wall() {
    let triangles = [quad(1, 0.0), quad(0, 0.5)].concat();
    let scene = scene_of(
        &grid_of(&triangles),
        &[Affine3A::from_scale(Vec3::splat(4.0))],
    );
    let capsule = Shape::capsule(0.25, 0.25);
    let cast = ShapeQuery::cast(capsule, Vec3::new(-2.0, 0.4, 0.0), Vec3::X);
    for hits in hits_everywhere(&scene, &[cast]) {
        let hit = hits[0].unwrap();
        assert!((hit.distance - 3.75).abs() < 1e-5);
        assert!(hit.normal.abs_diff_eq(Vec3::NEG_X, 1e-5));
    }
}

#[test]
fn a_capsule_walks_round_a_thin_pole_and_never_through_it() {
    let thin = Affine3A::from_scale(Vec3::new(0.01, 5.0, 0.01));
    let pole = scene_of(&grid_of(&cube()), &[thin]);
    let capsule = Shape::capsule(0.4, 0.5);

    let mut centre = Vec3::new(-1.0, 0.0, 0.05);
    for _ in 0..100 {
        let mut motion = 0.05 * Vec3::X;
        for _ in 0..3 {
            let cast = ShapeQuery::cast(capsule, centre, motion).within(motion.length());
            let Ok(Some(hit)) = pole.shapes().find(&cast) else {
                centre += motion;
                break;
            };
            let done = motion.normalize() * hit.distance;
            centre += done;
            motion = (motion - done).reject_from_normalized(hit.normal);
        }
        assert!(centre.with_y(0.0).length() > 0.409, "{centre}");
    }
    assert!(centre.x > 1.0, "{centre}");
}

#[test]
fn no_shape_is_small_enough_to_slip_between_triangles() {
    let triangles = ball(2);
    let place = Affine3A::from_scale(Vec3::new(30.0, -20.0, 50.0));
    let scene = scene_of(&grid_of(&triangles), &[place]);
    let start = Vec3::new(1.0, 2.0, 3.0);

    let mut queries = Vec::new();
    for [a, b, _] in triangles {
        for target in [a, a.midpoint(b)] {
            let direction = place.transform_point3(target) - start;
            for shape in [Shape::sphere(0.0), Shape::cuboid(Vec3::ZERO)] {
                queries.push(ShapeQuery::cast(shape, start, direction));
            }
        }
    }
    for hits in hits_everywhere(&scene, &queries) {
        for (hit, query) in hits.iter().zip(&queries) {
            assert!((hit.unwrap().distance - query.direction.length()).abs() < 1e-3);
        }
    }
}

#[test]
fn a_shape_lands_exactly_on_a_huge_floor() {
    let huge = Affine3A::from_scale(Vec3::splat(5000.0));
    let scene = scene_of(&grid_of(&quad(1, 0.0)), &[huge]);
    let start = Vec3::new(31.0, 10.5, -17.0);
    let queries = walkers().map(|shape| ShapeQuery::cast(shape, start, Vec3::NEG_Y));
    for hits in hits_everywhere(&scene, &queries) {
        for hit in hits {
            let hit = hit.unwrap();
            assert!((hit.distance - 10.0).abs() < 1e-4, "{hit:?}");
            assert!(hit.normal.abs_diff_eq(Vec3::Y, 1e-5), "{hit:?}");
            assert!(hit.point.abs_diff_eq(start.with_y(0.0), 1e-3), "{hit:?}");
        }
    }
}
