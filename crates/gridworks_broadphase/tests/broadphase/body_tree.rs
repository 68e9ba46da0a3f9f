//! The tree's queries and rays against a test of every body.

use crate::scenes::cube;
use glam::{Quat, Vec3};
use gridworks_broadphase::{Aabb, Bodies, Body, BodyFilter, BodyTree, Shape};
use gridworks_core::random::Stream;

fn random_point(stream: u64, index: u32) -> Vec3 {
    let units = [0, 1, 2].map(|axis| Stream(3 * stream + axis).unit(index) as f32);
    (Vec3::from(units) * 30.0).round()
}

/// Boxes, spheres and turned boxes in several layers or none, with an endless floor and a NaN.
fn scene(body_count: u32) -> Bodies {
    let mut bodies = Bodies::default();
    bodies.resize(body_count as usize);
    for index in 0..body_count {
        let slot = index as usize;
        let center = random_point(0, index);
        bodies.filters[slot].layers = index % 4;
        bodies.boxes[slot] = cube(center.into(), (index % 3) as f32);
        bodies.filters[slot].radius = (index % 5) as f32 / 4.0;
        if index % 7 == 0 {
            let turn = Quat::from_scaled_axis(random_point(1, index));
            bodies.set_shape(index, Shape::cuboid(center, turn, Vec3::new(4.0, 0.5, 0.2)));
        }
    }
    if let [_, floor, invalid, ..] = &mut bodies.boxes[..] {
        *floor = Aabb {
            min: [f32::NEG_INFINITY; 3],
            max: [f32::INFINITY, 0.0, f32::INFINITY],
        };
        invalid.min[0] = f32::NAN;
    }
    bodies
}

#[test]
fn queries_and_rays_find_what_a_test_of_every_body_does() {
    let mut tree = BodyTree::default();
    for body_count in [0, 1, 8, 9, 1500, 25] {
        let bodies = scene(body_count);
        tree.build(&bodies);
        for trial in 0..60 {
            let mask = 1 + trial % 3;
            let in_mask = (0..body_count).filter(|&id| bodies.get(id).filter.layers & mask != 0);
            let start = random_point(2, trial);

            let probe = Body {
                aabb: cube(start.into(), (trial % 2) as f32 * 4.0),
                filter: BodyFilter {
                    mask,
                    radius: (trial % 7) as f32,
                    ..BodyFilter::PLAIN
                },
            };
            let touched = in_mask.clone().filter(|&id| bodies.touches(id, &probe));
            assert_eq!(tree.query(&bodies, &probe), touched.collect::<Vec<_>>());

            let direction = match trial % 4 {
                0 => Vec3::NEG_Y,
                _ => (random_point(3, trial) - 14.5).normalize(),
            };
            let ray = Shape::ray(
                start,
                direction,
                [5.0, f32::INFINITY][trial as usize % 5 % 2],
            );
            let hit = |id| bodies.first_contact_with(id, &ray);
            let hits = in_mask.filter_map(|id| Some((id, hit(id)?)));
            let nearest = hits.min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
            assert_eq!(tree.cast_ray(&ray, mask, hit), nearest);
        }
    }
}
