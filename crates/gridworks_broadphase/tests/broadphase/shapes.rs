//! Turned boxes, capsules and sweeps: each test is held to parry3d, and each search to those tests.

use crate::backends::{agreed_listing, agreed_result};
use crate::reference::brute_force;
use crate::scenes::cube;
use glam::{EulerRot, Mat3, Quat, Vec3};
use gridworks_broadphase::{
    Aabb, Bodies, Body, BodyFilter, Changes, DEFAULT_MAX_PAIRS, Dirty, Index, InvalidBoxes, Shape,
};
use parry3d::math::Pose;
use parry3d::query::{PointQuery, distance};
use parry3d::shape::SharedShape;
use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// parry3d works in single precision.
///
/// Its iterations may also end early. A distance between two of its shapes is then too large, which
/// still shows that we miss no contact, but its shape cast can be far off either way. So its exact
/// distances to points show that each of our contacts is one, and the first.
const TOLERANCE: f32 = 1e-3;

/// One body, for us and for parry3d.
#[derive(Clone, Debug)]
struct Twin {
    shape: Shape,
    rotation: Quat,
    peer: SharedShape,
}

impl Twin {
    fn pose_at(&self, seconds: f32) -> Pose {
        Pose::from_parts(self.shape.at(seconds).center, self.rotation)
    }

    fn distance_at(&self, other: &Self, seconds: f32) -> f32 {
        let pose = self.pose_at(seconds);
        distance(&pose, &*self.peer, &other.pose_at(seconds), &*other.peer).unwrap()
    }

    fn distance_from(&self, point: Vec3, seconds: f32) -> f32 {
        let pose = self.pose_at(seconds);
        let Some(rounded) = self.peer.as_round_cuboid() else {
            return self.peer.distance_to_point(&pose, point, true);
        };
        let to_box = rounded.inner_shape.distance_to_point(&pose, point, true);
        (to_box - rounded.border_radius).max(0.0)
    }
}

fn vector(limit: f32) -> impl Strategy<Value = Vec3> {
    uniform3(-limit..limit).prop_map(Vec3::from)
}

/// Half of the angles are whole eighths of a turn, so that sides are often nearly parallel.
fn angles() -> impl Strategy<Value = [f32; 3]> {
    let eighths = (0..8u8).prop_map(|count| f32::from(count) * std::f32::consts::FRAC_PI_4);
    prop_oneof![uniform3(-3.2..3.2_f32), uniform3(eighths)]
}

prop_compose! {
    /// A flat body lies in the plane z = 0, where parry3d's twin has a depth.
    fn twin(is_flat: bool, spread: f32)(
        kind in 0..4,
        center in vector(spread),
        angles in angles(),
        half_size in uniform3(0.05..2.0_f32),
        radius in 0.05..1.0_f32,
        velocity in prop_oneof![1 => Just(Vec3::ZERO), 2 => vector(4.0)],
        seconds in prop_oneof![Just(1.0_f32), 0.0..2.0_f32],
    ) -> Twin {
        let mut kept_axes = Vec3::ONE;
        let mut rotation = Quat::from_euler(EulerRot::XYZ, angles[0], angles[1], angles[2]);
        if is_flat {
            kept_axes.z = 0.0;
            rotation = Quat::from_rotation_z(angles[2]);
        }
        let center = center * kept_axes;
        let [x, y, z] = half_size;
        let cuboid = Shape::cuboid(center, rotation, Vec3::from(half_size) * kept_axes);
        let half_line = rotation * Vec3::X * x;

        let (shape, peer) = match kind {
            0 => (Shape::sphere(center, radius), SharedShape::ball(radius)),
            1 => (
                Shape::capsule(center - half_line, center + half_line, radius),
                SharedShape::capsule_x(x, radius),
            ),
            2 => (cuboid, SharedShape::round_cuboid(x, y, z, 0.0)),
            _ => (cuboid.with_radius(radius), SharedShape::round_cuboid(x, y, z, radius)),
        };
        Twin { shape: shape.with_sweep(velocity * kept_axes, seconds), rotation, peer }
    }
}

fn two_twins() -> impl Strategy<Value = [Twin; 2]> {
    prop_oneof![
        [twin(false, 3.0), twin(false, 3.0)],
        [twin(true, 4.0), twin(true, 4.0)]
    ]
}

/// The least distance that parry3d sees at any time. Between the stops it is a convex function.
fn least_distance(a: &Twin, b: &Twin) -> f32 {
    let first_stop = a.shape.sweep.seconds.min(b.shape.sweep.seconds);
    let last_stop = a.shape.sweep.seconds.max(b.shape.sweep.seconds);
    let mut least = f32::INFINITY;
    for [mut early, mut late] in [[0.0, first_stop], [first_stop, last_stop]] {
        for _ in 0..24 {
            let third = (late - early) / 3.0;
            let earlier = a.distance_at(b, early + third);
            let later = a.distance_at(b, late - third);
            least = least.min(earlier).min(later);
            if earlier <= later {
                late -= third;
            } else {
                early += third;
            }
        }
    }
    least
}

prop_compose! {
    /// Bodies of which a third are plain boxes or spheres.
    fn scene(is_flat: bool)(
        list in vec((twin(is_flat, 12.0), 0..6, 1..4u32, 0..5u32), 0..120),
    ) -> Bodies {
        let mut bodies = Bodies::default();
        for (twin, kind, layers, static_draw) in list {
            let is_static = u32::from(static_draw == 0);
            let filter = BodyFilter { layers, mask: layers, is_static, radius: 0.0 };
            if kind >= 2 {
                bodies.push_shape(twin.shape, filter);
                continue;
            }
            // On a lattice, where the reference is exact too.
            let corner = (twin.shape.center * 4.0).round() / 4.0;
            bodies.boxes.push(cube(corner.into(), 2.0 * kind as f32));
            bodies.filters.push(BodyFilter { radius: 1.0 - kind as f32, ..filter });
        }
        bodies
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn shapes_at_rest_touch_at_the_distance_that_parry_measures([a, b] in two_twins()) {
        let gap = a.distance_at(&b, 0.0);
        let shape = a.shape.at(0.0);
        let other = b.shape.at(0.0);
        let grown = shape.with_radius(shape.radius + gap + TOLERANCE);
        let point = grown.first_contact(&other).unwrap().point;
        prop_assert!(a.distance_from(point, 0.0) < gap + 2.0 * TOLERANCE);
        prop_assert!(b.distance_from(point, 0.0) < TOLERANCE);

        let point = other.center;
        prop_assert!((shape.distance_to(point) - a.distance_from(point, 0.0)).abs() < TOLERANCE);
    }

    #[test]
    fn a_contact_is_the_first_time_at_which_parry_sees_no_gap([a, b] in two_twins()) {
        let contact = a.shape.first_contact(&b.shape);
        prop_assert_eq!(contact.is_some(), a.shape.touches(&b.shape));
        let Some(contact) = contact else {
            let grown = a.shape.with_radius(a.shape.radius + TOLERANCE);
            prop_assert!(least_distance(&a, &b) > 0.0 || grown.touches(&b.shape));
            return Ok(());
        };

        prop_assert!(a.shape.bounds().overlaps(&b.shape.bounds()));
        prop_assert!(a.distance_from(contact.point, contact.seconds) < TOLERANCE);
        prop_assert!(b.distance_from(contact.point, contact.seconds) < TOLERANCE);
        if contact.seconds > 0.0 {
            // The plane across the normal lies between the two.
            let outside_a = a.distance_from(contact.point + contact.normal, contact.seconds);
            let outside_b = b.distance_from(contact.point - contact.normal, contact.seconds);
            prop_assert!((outside_a - 1.0).abs() < TOLERANCE, "{outside_a}");
            prop_assert!((outside_b - 1.0).abs() < TOLERANCE, "{outside_b}");

            // They were nearing each other there, so it is not where they part.
            let earlier = contact.seconds * 0.99;
            let moved = a.shape.at(contact.seconds).center - a.shape.at(earlier).center;
            let other_moved = b.shape.at(contact.seconds).center - b.shape.at(earlier).center;
            prop_assert!((moved - other_moved).dot(contact.normal) > -1e-6);
        }
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn pairs_and_queries_of_shapes_equal_brute_force(
        bodies in prop_oneof![scene(false), scene(true)],
        probe_corner in vector(6.0),
    ) {
        let expected = brute_force(&bodies);
        prop_assert_eq!(&agreed_result(&bodies, DEFAULT_MAX_PAIRS).unwrap().pairs, &expected);
        // The boxes of these pairs are more than the limit, and the pairs themselves are not.
        prop_assert_eq!(&agreed_listing(&bodies, expected.len() as u32).pairs, &expected);
        for [first, second] in expected {
            prop_assert!(bodies.first_contact(second, first).is_some());
        }

        let probe = Body::from(cube(probe_corner.into(), 6.0));
        let probe_shape = Shape::cuboid(probe_corner + 3.0, Quat::IDENTITY, Vec3::splat(3.0));
        let mut inside: Vec<u32> = (0..bodies.boxes.len() as u32).collect();
        inside.retain(|&id| bodies.first_contact_with(id, &probe_shape).is_some());
        let mut index = Index::default();
        index.build(&bodies).unwrap();
        prop_assert_eq!(index.query(&bodies, &probe), inside);
    }
}

fn bodies_of(shapes: &[Shape]) -> Bodies {
    let mut bodies = Bodies::default();
    for &shape in shapes {
        bodies.push_shape(shape, BodyFilter::PLAIN);
    }
    bodies
}

#[test]
fn bodies_whose_paths_cross_at_different_times_are_no_pair() {
    let east = Shape::sphere(Vec3::NEG_X * 10.0, 0.5).with_sweep(Vec3::X * 20.0, 1.0);
    let north_on_time = Shape::sphere(Vec3::NEG_Y * 10.0, 0.5).with_sweep(Vec3::Y * 20.0, 1.0);
    let north_too_late = Shape::sphere(Vec3::NEG_Y * 18.0, 0.5).with_sweep(Vec3::Y * 20.0, 1.0);
    let waiting_in_the_way =
        Shape::sphere(Vec3::new(5.0, 3.0, 0.0), 0.5).with_sweep(Vec3::NEG_Y * 30.0, 0.1);

    let bodies = bodies_of(&[east, north_on_time, north_too_late, waiting_in_the_way]);
    let found = agreed_result(&bodies, DEFAULT_MAX_PAIRS).unwrap();
    assert_eq!(found.pairs, [[0, 1], [0, 3]]);
    assert!((bodies.first_contact(0, 3).unwrap().seconds - 0.7).abs() < 1e-6);
}

#[test]
fn shapes_that_merely_touch_are_a_pair_and_those_one_float_apart_are_not() {
    let sheared = Shape {
        axes: Mat3::from_cols(Vec3::X, Vec3::new(1.0, 1.0, 0.0), Vec3::Z),
        ..Shape::cuboid(Vec3::ZERO, Quat::IDENTITY, Vec3::ONE)
    };
    let line = Shape::capsule(Vec3::new(1.0, 0.0, -5.0), Vec3::new(1.0, 0.0, 5.0), 0.0);
    assert!(sheared.touches(&line));

    let mut beside = line;
    beside.center.x = beside.center.x.next_up();
    assert!(!sheared.touches(&beside));
}

#[test]
fn infinite_sides_and_rays_are_as_exact_as_short_ones() {
    let tilt = Quat::from_rotation_z(0.3);
    let slope = Shape::cuboid(
        Vec3::ZERO,
        tilt,
        Vec3::new(f32::INFINITY, 1.0, f32::INFINITY),
    );
    let up = tilt * Vec3::Y;
    let foot = tilt * Vec3::new(100.0, 1.0, -70.0);
    let mut bodies = bodies_of(&[
        slope,
        Shape::sphere(foot + 0.499 * up, 0.5),
        Shape::sphere(foot + 0.501 * up + Vec3::Z * 2.0, 0.5),
    ]);
    bodies.boxes.push(Aabb {
        min: [f32::NEG_INFINITY; 3],
        max: [f32::INFINITY, -50.0, f32::INFINITY],
    });
    let found = agreed_result(&bodies, DEFAULT_MAX_PAIRS).unwrap();
    assert_eq!(found.pairs, [[0, 1], [0, 3]]);
    assert!((bodies.distance_to(0, foot + 3.0 * up) - 3.0).abs() < 1e-4);
    assert_eq!(bodies.distance_to(3, Vec3::ZERO), 50.0);

    let ray = Shape::ray(Vec3::new(3.0, 10.0, 0.0), Vec3::NEG_Y, f32::INFINITY);
    let hit = bodies.first_contact_with(3, &ray).unwrap();
    assert_eq!(hit.seconds, 60.0);
    assert_eq!(hit.point, Vec3::new(3.0, -50.0, 0.0));
    assert_eq!(hit.normal, Vec3::Y);
    assert!(
        bodies
            .first_contact_with(0, &ray)
            .unwrap()
            .normal
            .abs_diff_eq(up, 1e-6)
    );
    assert_eq!(bodies.first_contact_with(1, &ray), None);
}

#[test]
fn a_shape_that_is_not_valid_is_reported_and_touches_nothing() {
    let ball = Shape::sphere(Vec3::ZERO, 1.0);
    let faulty = [
        Shape::sphere(Vec3::NAN, 1.0),
        Shape::sphere(Vec3::INFINITY, 1.0),
        Shape::cuboid(Vec3::ZERO, Quat::NAN, Vec3::ONE),
        Shape::cuboid(Vec3::ZERO, Quat::IDENTITY, Vec3::NEG_ONE),
        ball.with_radius(-1.0),
        ball.with_sweep(Vec3::INFINITY, 1.0),
        ball.with_sweep(Vec3::X, -1.0),
        ball.with_sweep(Vec3::X, f32::NAN),
    ];
    for shape in faulty {
        let found = agreed_result(&bodies_of(&[ball, shape]), DEFAULT_MAX_PAIRS).unwrap();
        assert!(found.pairs.is_empty());
        assert_eq!(found.invalid, Some(InvalidBoxes { count: 1, first: 1 }));
        assert_eq!(ball.first_contact(&shape), None);
        assert_eq!(shape.distance_to(Vec3::ZERO), f32::INFINITY);
    }
}

#[test]
fn changes_bring_new_changed_and_removed_shapes_to_a_copy() {
    let ball = Shape::sphere(Vec3::ZERO, 1.0);
    let mut bodies = bodies_of(&[ball; 3]);
    let before = bodies.clone();

    bodies.shapes[0] = None;
    bodies.set_shape(2, ball.with_radius(2.0));
    bodies.push_shape(ball.with_radius(3.0), BodyFilter::PLAIN);
    for (boxes, has_all_boxes) in [(vec![3, 0, 2, 3, 9], false), (Vec::new(), true)] {
        let dirty = Dirty {
            boxes,
            has_all_boxes,
            filters: vec![3],
        };
        let mut copy = before.clone();
        Changes::new(&bodies, &dirty).apply(&mut copy);
        assert_eq!(copy, bodies);
    }
}
