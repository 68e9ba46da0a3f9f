//! The neighbours of entities, one at a time and in batches, against brute force.

use super::fixtures::{cube_at, game_on, random_place, spawn_crowd};
use crate::harness::Game;
use bevy::diagnostic::FrameCount;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_gridworks::broadphase::{NeighbourError, OverlapError};
use bevy_gridworks::prelude::*;
use std::sync::Arc;

const RED: u32 = 0b010;
const BLUE: u32 = 0b100;
const UNIT_COUNT: u32 = 600;

/// An entity with its distance.
type Found = Vec<(Entity, f32)>;

/// The units in the order of their spawning. They stand on a lattice, so ties abound.
#[derive(Resource, Clone)]
struct Army(Arc<Vec<Unit>>);

struct Unit {
    entity: Entity,
    position: Vec3,
    layers: u32,
}

impl Army {
    fn spawn(game: &mut Game) -> Self {
        let mut units = Vec::new();
        for index in 0..UNIT_COUNT {
            let place = random_place(index, 60);
            let layers = [1 | RED, 1 | BLUE, 1][index as usize % 3];
            let body = BroadphaseBox::cube(0.1 * (index % 5) as f32).with_layers(layers, 0);
            units.push(Unit {
                entity: game.spawn((body, place)),
                position: place.translation,
                layers,
            });
        }
        Self(Arc::new(units))
    }

    /// The others that `counts` takes within `radius`, nearest first and then oldest first.
    fn around(&self, unit: &Unit, radius: f32, counts: impl Fn(&Unit) -> bool) -> Found {
        let mut found = Vec::new();
        for other in self.0.iter() {
            let distance = unit.position.distance(other.position);
            if other.entity != unit.entity && distance <= radius && counts(other) {
                found.push((other.entity, distance));
            }
        }
        found.sort_by(|a, b| a.1.total_cmp(&b.1));
        found
    }

    fn expected_of(&self, unit: &Unit, search: NeighbourSearch) -> Found {
        let mut mask = search.mask;
        if search.skips_own_layers {
            mask &= !unit.layers;
        }
        let seeks = unit.layers & search.seekers != 0;
        let mut found = self.around(unit, search.radius, |other| {
            seeks && other.layers & mask != 0
        });
        found.truncate(search.k as usize);
        found
    }
}

fn plain(neighbours: impl IntoIterator<Item = Neighbour>) -> Found {
    let neighbours = neighbours.into_iter();
    neighbours
        .map(|found| (found.entity, found.distance))
        .collect()
}

fn is_even(entity: Entity) -> bool {
    entity.index_u32().is_multiple_of(2)
}

fn check_single_queries(
    bodies: BroadphaseQuery,
    army: Res<Army>,
    units: Query<Entity, With<BroadphaseBox>>,
) {
    units.par_iter().for_each(|entity| {
        let unit = army.0.iter().find(|unit| unit.entity == entity).unwrap();
        let remains = |other: &Unit| units.contains(other.entity);

        let expected = army.around(unit, 1.25, remains);
        let close = || bodies.near(entity).within(1.25);
        assert_eq!(plain(close().all().unwrap()), expected);
        let mut visited_count = 0;
        close().for_each(|_| visited_count += 1).unwrap();
        assert_eq!(visited_count, expected.len());

        let is_wanted = |other: &Unit| other.layers & RED != 0 && is_even(other.entity);
        let expected = army.around(unit, f32::INFINITY, |other| {
            is_wanted(other) && remains(other)
        });
        let wanted = || bodies.near(entity).in_layers(RED).filter(is_even);
        assert_eq!(plain(wanted().k_nearest(8).unwrap()), expected[..8]);
        assert_eq!(plain(wanted().nearest().unwrap()), expected[..1]);

        let at_unit = bodies.near_point(unit.position).nearest().unwrap();
        assert_eq!(at_unit.unwrap().distance, 0.0);
        let in_radius = bodies.in_radius(unit.position, 1.0, u32::MAX);
        assert!(in_radius.contains(&entity));
        assert!(in_radius.iter().all(|&other| units.contains(other)));
    });
}

#[test]
fn parallel_systems_get_exact_neighbours_and_none_that_has_gone_in_this_frame() {
    let mut game = game_on(RunOn::Cpu);
    let army = Army::spawn(&mut game);
    game.insert_resource(army.clone());
    game.frames(1);

    // No search comes between these changes and the queries.
    for units in army.0.chunks(7) {
        game.despawn(units[0].entity);
        game.insert(units[1].entity, Disabled);
        game.remove::<BroadphaseBox>(units[2].entity);
    }
    game.add_systems(Update, (check_single_queries, check_single_queries));
    game.frames(1);

    game.remove::<Disabled>(army.0[1].entity);
    game.world_mut().run_schedule(PostUpdate);
    game.run_system(check_single_queries);
}

#[test]
fn a_batch_on_the_cpu_takes_a_filter_that_may_itself_query() {
    let mut game = game_on(RunOn::Cpu);
    let army = Army::spawn(&mut game);
    game.frames(1);
    let gone = army.0[0].entity;
    game.despawn(gone);

    game.run_system(move |bodies: BroadphaseQuery| {
        // Every thread of the batch then waits for the tree of shapes at once.
        let filter = |seeker, other| {
            let is_nothing_far = bodies.at_point(Vec3::splat(99.0), u32::MAX).is_empty();
            is_nothing_far && is_even(seeker) != is_even(other)
        };
        let lists = bodies
            .neighbours_of_all(NeighbourSearch::nearest(5), filter)
            .unwrap();
        let copy: NeighbourLists = ron::from_str(&ron::to_string(&lists).unwrap()).unwrap();
        for unit in &army.0[1..] {
            let counts = |other: &Unit| other.entity != gone && filter(unit.entity, other.entity);
            let expected = army.around(unit, f32::INFINITY, counts);
            assert_eq!(plain(lists.of(unit.entity, &bodies)), expected[..5]);
            assert_eq!(plain(copy.of(unit.entity, &bodies)), expected[..5]);
        }
        assert_eq!(lists.of(gone, &bodies).count(), 0);
    });
}

fn wait_for_lists(game: &mut Game, search: Entity, frame: u32) -> NeighbourLists {
    game.wait_for_matching(search, |lists: &NeighbourLists| {
        lists.frame() >= Some(frame)
    })
}

#[test]
fn batches_are_exact_on_every_route_and_leave_out_bodies_that_have_gone_since() {
    let searches = [
        NeighbourSearch::nearest(8),
        NeighbourSearch::nearest(1).between_teams(RED | BLUE),
        NeighbourSearch::within(1.0, 40).with_layers(RED, BLUE),
    ];
    for run_on in [RunOn::RenderGraph, RunOn::Cpu, RunOn::OwnGpu] {
        let mut game = game_on(run_on);
        let army = Army::spawn(&mut game);
        let first_frame = game.resource::<FrameCount>().0;
        let holders = searches.map(|search| game.spawn(search));
        let all_lists = holders.map(|holder| wait_for_lists(&mut game, holder, first_frame));

        // These lists are then as old as any that was on its way, and new bodies have the slots.
        let gone: Vec<Entity> = army.0.iter().step_by(5).map(|unit| unit.entity).collect();
        for &entity in &gone {
            game.despawn(entity);
            game.spawn(cube_at(-500.0, 0.0, 0.0));
        }
        let next_frame = game.resource::<FrameCount>().0;
        let newer_lists = wait_for_lists(&mut game, holders[0], next_frame);
        assert_eq!(game.errors(), []);

        game.run_system(move |bodies: BroadphaseQuery| {
            for unit in army.0.iter().filter(|unit| !gone.contains(&unit.entity)) {
                for (search, lists) in searches.into_iter().zip(&all_lists) {
                    let mut expected = army.expected_of(unit, search);
                    expected.retain(|(entity, _)| !gone.contains(entity));
                    assert_eq!(
                        plain(lists.of(unit.entity, &bodies)),
                        expected,
                        "{run_on:?}"
                    );
                }
                assert_eq!(newer_lists.of(unit.entity, &bodies).count(), 8);
            }
        });
    }
}

fn errors_of<E: std::error::Error + Clone + 'static>(game: &Game) -> Vec<(Option<Entity>, E)> {
    let errors = game.errors().iter();
    errors
        .filter_map(|error| Some((error.entity, error.downcast_ref::<E>()?.clone())))
        .collect()
}

#[test]
fn searches_past_a_limit_are_refused_and_a_lack_of_room_is_reported() {
    let mut game = game_on(RunOn::RenderGraph);
    let crowd = spawn_crowd(&mut game, 5);
    let greedy = game.spawn(NeighbourSearch::nearest(257));
    game.frames(1);
    assert!(game.component::<NeighbourLists>(greedy).frame().is_some());
    let cramped = game.spawn(NeighbourSearch::within(1.0, 2));
    game.error_of(cramped);
    let expected = [
        (Some(greedy), NeighbourError::BadK { k: 257 }),
        (
            Some(cramped),
            NeighbourError::NeighboursLeftOut { count: 5 },
        ),
    ];
    assert_eq!(errors_of(&game), expected);

    let lists = game.component::<NeighbourLists>(cramped).clone();
    game.run_system(move |bodies: BroadphaseQuery| {
        assert!(lists.has_more(crowd[0], &bodies));
        let near = || bodies.near(crowd[0]);
        assert_eq!(near().k_nearest(257), Err(NeighbourError::BadK { k: 257 }));
        for radius in [-1.0, f32::NAN, 1e30] {
            assert!(near().within(radius).nearest().is_err());
            assert!(
                bodies
                    .near(Entity::PLACEHOLDER)
                    .within(radius)
                    .all()
                    .is_err()
            );
        }
    });
}

#[test]
fn a_position_that_is_not_finite_is_reported_once_and_has_no_neighbours() {
    let mut game = game_on(RunOn::Cpu);
    let crowd = spawn_crowd(&mut game, 2);
    let lost = [f32::NAN, f32::INFINITY, 1e30].map(|x| game.spawn(cube_at(x, 0.0, 0.0)));
    game.add_systems(Last, move |bodies: BroadphaseQuery| {
        assert_eq!(
            plain(bodies.near(crowd[0]).all().unwrap()),
            [(crowd[1], 0.0)]
        );
        assert_eq!(bodies.near_point(Vec3::NAN).nearest(), Ok(None));
        for entity in lost {
            assert_eq!(bodies.near(entity).nearest(), Ok(None));
        }
    });
    game.frames(4);

    let expected = [
        (Some(lost[0]), OverlapError::InvalidBody),
        (Some(lost[1]), OverlapError::InvalidBody),
        (Some(lost[2]), OverlapError::TooFar),
        (None, OverlapError::InvalidQuery),
    ];
    assert_eq!(errors_of(&game), expected);
}
