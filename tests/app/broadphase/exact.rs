//! Turned boxes, capsules and sweeps pair with what they touch, and queries see the same shapes.

use super::fixtures::{game_on, ordered, sorted, wait_for_pairs};
use crate::harness::Game;
use bevy::prelude::*;
use bevy_gridworks::broadphase::FirstContact;
use bevy_gridworks::prelude::*;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

const ALL_LAYERS: u32 = u32::MAX;
const ROUTES: [RunOn; 3] = [RunOn::RenderGraph, RunOn::Cpu, RunOn::OwnGpu];

fn turned() -> Transform {
    Transform::from_rotation(Quat::from_rotation_z(FRAC_PI_4))
}

fn ball_at(game: &mut Game, position: Vec3) -> Entity {
    let ball = BroadphaseBox::sphere(0.5).with_layers(2, 1);
    game.spawn((ball, Transform::from_translation(position)))
}

fn assert_near(found: Vec3, expected: Vec3) {
    assert!(
        found.abs_diff_eq(expected, 1e-4),
        "{found} is not {expected}"
    );
}

#[test]
fn a_turned_gate_or_capsule_pairs_only_with_what_it_touches() {
    let gate = BroadphaseBox::new(Vec3::new(1.0, 20.0, 1.0));
    let capsule = BroadphaseBox::capsule(0.5, 19.0);
    // They lie beside its middle, beside its corner, past its end, and nine units off.
    let places = [
        [0.95, 0.0],
        [1.05, 0.0],
        [0.8, 10.3],
        [0.0, 10.45],
        [0.0, 10.55],
        [9.0, 0.0],
    ];
    let cases = [
        (gate, [0, 2, 3].as_slice()),
        (capsule, &[0, 3]),
        (gate.with_margin(0.1), &[0, 1, 2, 3, 4]),
        (gate.with_bounds_only(true), &[0, 1, 2, 3, 4, 5]),
    ];

    for run_on in ROUTES {
        let mut game = game_on(run_on);
        let body = game.spawn(turned());
        let balls = places.map(|[x, y]| ball_at(&mut game, turned() * Vec3::new(x, y, 0.0)));
        for ignores_z in [false, true] {
            game.resource_mut::<BroadphaseSettings>().ignores_z = ignores_z;
            let depth = if ignores_z { 7.0 } else { 0.0 };
            game.insert(body, turned().with_translation(Vec3::Z * depth));
            for (shape, touched) in cases {
                game.insert(body, shape);
                let expected = sorted(touched.iter().map(|&index| (body, balls[index])));
                assert_eq!(wait_for_pairs(&mut game), expected, "{run_on:?}, {shape:?}");
            }
        }

        // Its bounds stay the same, and only its shape changes.
        game.insert(body, gate);
        wait_for_pairs(&mut game);
        game.insert(body, Transform::from_rotation(turned().rotation.inverse()));
        let expected = sorted([0, 1, 5].map(|index| (body, balls[index])));
        assert_eq!(wait_for_pairs(&mut game), expected);
        assert_eq!(game.errors(), []);
    }
}

#[derive(Resource, Default)]
struct Entries(Vec<Option<FirstContact>>);

#[test]
fn a_sweep_pairs_with_what_its_path_touches_and_gives_the_times_in_order() {
    for run_on in ROUTES {
        let mut game = game_on(run_on);
        game.init_resource::<Entries>();
        game.add_observer(
            |entered: On<TriggerEntered>, mut entries: ResMut<Entries>| {
                entries.0.push(entered.contact);
            },
        );
        let far = ball_at(&mut game, Vec3::new(8.0, 6.0, 0.0));
        let ahead = BroadphaseSweep {
            velocity: Vec3::new(8.0, 6.0, 0.0),
            seconds: 2.0,
        };
        let bullet = game.spawn((BroadphaseBox::sphere(0.5), ahead));
        let near = ball_at(&mut game, Vec3::new(4.0, 3.0, 0.0));
        game.insert(near, BroadphaseTrigger);
        let _beside_the_path = ball_at(&mut game, Vec3::new(8.0, 0.0, 0.0));
        let expected = sorted([(bullet, near), (bullet, far)]);
        assert_eq!(wait_for_pairs(&mut game), expected);

        let behind = BroadphaseSweep {
            seconds: -2.0,
            ..ahead
        };
        for has_arrived in [false, true] {
            if has_arrived {
                game.insert(bullet, (behind, Transform::from_xyz(16.0, 12.0, 0.0)));
                assert_eq!(wait_for_pairs(&mut game), expected);
            }
            let overlaps = game.resource::<Overlaps>();
            let copy: Overlaps = ron::from_str(&ron::to_string(overlaps).unwrap()).unwrap();
            let (hit, contacts): (Vec<_>, Vec<_>) = copy.contacts(bullet).unzip();
            assert_eq!(hit, [near, far]);
            assert!((contacts[0].seconds - 0.4).abs() < 1e-5);
            assert!((contacts[1].seconds - 0.9).abs() < 1e-5);
            assert_near(contacts[0].point, Vec3::new(3.6, 2.7, 0.0));
            assert_near(contacts[0].normal, Vec3::new(-0.8, -0.6, 0.0));
        }
        let [Some(contact)] = game.resource::<Entries>().0[..] else {
            panic!("the trigger is entered once, by a swept body");
        };
        assert_near(contact.normal, Vec3::new(0.8, 0.6, 0.0));
    }
}

#[test]
fn bodies_whose_paths_cross_at_different_times_are_no_pair() {
    let mut game = game_on(RunOn::Cpu);
    let mut spawn_runner = |start: Vec3, direction: Vec3| {
        let sweep = BroadphaseSweep {
            velocity: direction * 20.0,
            seconds: 1.0,
        };
        game.spawn((
            BroadphaseBox::cube(1.0),
            sweep,
            Transform::from_translation(start),
        ))
    };
    let along_x = spawn_runner(Vec3::NEG_X * 10.0, Vec3::X);
    let on_time = spawn_runner(Vec3::NEG_Y * 10.0, Vec3::Y);
    let _early = spawn_runner(Vec3::NEG_Z * 3.0, Vec3::Z);
    assert_eq!(wait_for_pairs(&mut game), [ordered(along_x, on_time)]);
}

#[test]
fn places_and_rays_meet_exact_shapes() {
    let mut game = game_on(RunOn::Cpu);
    let gate = game.spawn((BroadphaseBox::new(Vec3::new(20.0, 0.0, 1.0)), turned()));
    let ball = ball_at(&mut game, Vec3::new(3.0, -8.0, 0.0));
    let sweep = BroadphaseSweep {
        velocity: Vec3::NEG_Y,
        seconds: -4.0,
    };
    game.insert(ball, sweep);
    game.frames(1);

    game.run_system(move |bodies: BroadphaseQuery| {
        let corner = Vec3::new(-6.0, 6.0, 0.0);
        assert_eq!(bodies.at_point(corner, ALL_LAYERS), []);
        assert_eq!(bodies.in_box(corner, corner / 2.0, ALL_LAYERS), []);
        assert_eq!(bodies.in_radius(corner, 8.4, ALL_LAYERS), []);
        assert_eq!(bodies.in_radius(corner, 8.5, ALL_LAYERS), [gate]);
        assert_eq!(
            bodies.at_point(Vec3::new(3.0, -5.0, 0.0), ALL_LAYERS),
            [ball]
        );

        let ray = Ray3d::new(Vec3::new(3.0, 10.0, 0.0), Dir3::NEG_Y);
        let hit = bodies
            .cast_ray(ray, f32::INFINITY, ALL_LAYERS, |_| true)
            .unwrap();
        assert_eq!(hit.entity, gate);
        assert_near(hit.point, Vec3::new(3.0, 3.0, 0.0));
        assert_near(hit.normal, Vec3::new(-FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0));
        assert_eq!(bodies.cast_ray(ray, 6.9, ALL_LAYERS, |_| true), None);

        let by_filter = bodies.cast_ray(ray, 99.0, ALL_LAYERS, |entity| entity != gate);
        assert_eq!(by_filter, bodies.cast_ray(ray, 99.0, 2, |_| true));
        assert_near(by_filter.unwrap().point, Vec3::new(3.0, -7.5, 0.0));

        let from_inside = Ray3d::new(Vec3::new(3.0, -8.2, 0.0), Dir3::X);
        let hit = bodies
            .cast_ray(from_inside, 1.0, ALL_LAYERS, |_| true)
            .unwrap();
        assert_eq!(
            (hit.entity, hit.distance, hit.normal),
            (ball, 0.0, Vec3::NEG_X)
        );
    });
}
