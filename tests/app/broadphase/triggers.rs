//! What the observers of triggers hear, and which pairs still have messages.

use super::fixtures::{Pair, cube_at, game_on, ordered, random_place, spawn_crowd, wait_for_pairs};
use crate::harness::Game;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_gridworks::data::random::Stream;
use bevy_gridworks::prelude::*;
use std::collections::BTreeSet;

/// What observers and messages have told.
#[derive(Resource, Default)]
struct Heard {
    /// Each trigger with each body in it.
    inside: BTreeSet<Pair>,
    entry_count: usize,
    /// The pairs that have started and not ended.
    by_messages: BTreeSet<Pair>,
}

fn listen(game: &mut Game) {
    game.init_resource::<Heard>();
    game.add_systems(Last, read_messages);
    game.add_observer(|entered: On<TriggerEntered>, mut heard: ResMut<Heard>| {
        let is_new = heard.inside.insert((entered.entity, entered.other));
        assert!(is_new);
        heard.entry_count += 1;
    });
    game.add_observer(|left: On<TriggerLeft>, mut heard: ResMut<Heard>| {
        let was_inside = heard.inside.remove(&(left.entity, left.other));
        assert!(was_inside);
    });
}

fn read_messages(
    mut started: MessageReader<OverlapStarted>,
    mut ended: MessageReader<OverlapEnded>,
    mut heard: ResMut<Heard>,
) {
    for message in ended.read() {
        let (first, second) = message.pair;
        let had_started = heard.by_messages.remove(&ordered(first, second));
        assert!(had_started);
    }
    for message in started.read() {
        let (first, second) = message.pair;
        let is_new = heard.by_messages.insert(ordered(first, second));
        assert!(is_new);
    }
}

/// Moves, replaces and disables bodies, and makes and unmakes triggers of them.
fn change_at_random(game: &mut Game, bodies: &mut [Entity], step: u32) {
    for (index, body) in bodies.iter_mut().enumerate() {
        let random_index = 1000 * step + index as u32;
        match Stream(2).bits(random_index) % 16 {
            0 => {
                game.despawn(*body);
                *body = game.spawn((BroadphaseBox::cube(1.0), random_place(random_index, 24)));
            }
            1 => game.insert(*body, Disabled),
            2 => game.insert(*body, BroadphaseTrigger),
            3..5 => game.remove::<BroadphaseTrigger>(*body),
            5..8 => {
                game.remove::<Disabled>(*body);
                game.insert(*body, random_place(random_index, 24));
            }
            _ => {}
        }
    }
}

#[test]
fn observers_and_messages_follow_the_pairs_of_triggers_and_no_others() {
    for run_on in [RunOn::RenderGraph, RunOn::Cpu] {
        let mut game = game_on(run_on);
        listen(&mut game);
        let mut bodies = spawn_crowd(&mut game, 80);
        for step in 0..30 {
            change_at_random(&mut game, &mut bodies, step);
            if step % 5 < 4 {
                game.frames(1);
                continue;
            }

            let pairs = wait_for_pairs(&mut game);
            let mut inside = BTreeSet::new();
            let mut reported = BTreeSet::new();
            for &(first, second) in &pairs {
                for (body, other) in [(first, second), (second, first)] {
                    if game.has::<BroadphaseTrigger>(body) {
                        inside.insert((body, other));
                        reported.insert((first, second));
                    }
                }
            }
            assert!((10..pairs.len()).contains(&reported.len()));
            assert_eq!(game.resource::<Heard>().inside, inside);
            assert_eq!(game.resource::<Heard>().by_messages, reported);
        }
    }
}

#[test]
fn the_settings_choose_the_messages_and_leave_observers_alone() {
    for (sends_messages, reports_all_pairs, message_count) in
        [(true, false, 4), (true, true, 10), (false, true, 0)]
    {
        let mut game = game_on(RunOn::Cpu);
        let mut settings = game.resource_mut::<BroadphaseSettings>();
        settings.sends_messages = sends_messages;
        settings.reports_all_pairs = reports_all_pairs;
        listen(&mut game);
        spawn_crowd(&mut game, 4);
        game.spawn((BroadphaseBox::cube(1.0), BroadphaseTrigger));

        assert_eq!(wait_for_pairs(&mut game).len(), 10);
        assert_eq!(game.resource::<Heard>().by_messages.len(), message_count);
        assert_eq!(game.resource::<Heard>().entry_count, 4);
    }
}

#[test]
fn a_coin_that_its_observer_despawns_is_collected_once_and_messages_stay_quiet() {
    let mut game = game_on(RunOn::RenderGraph);
    listen(&mut game);
    spawn_crowd(&mut game, 3);
    let coin = game.spawn((BroadphaseBox::sphere(0.1), BroadphaseTrigger));
    let collect = |entered: On<TriggerEntered>, mut commands: Commands| {
        commands.entity(entered.entity).despawn();
    };
    game.world_mut().entity_mut(coin).observe(collect);

    game.wait_until(|world| world.resource::<Overlaps>().len() == 3);
    let heard = game.resource::<Heard>();
    assert_eq!(heard.entry_count, 1);
    assert!(heard.inside.is_empty());
    assert!(heard.by_messages.is_empty());
}

#[test]
fn a_body_that_crosses_a_trigger_between_two_frames_enters_it_and_leaves() {
    let mut game = Game::stepping(BroadphasePlugin);
    let frame_time = 4 * Time::<Fixed>::default().timestep();
    game.insert_resource(TimeUpdateStrategy::ManualDuration(frame_time));
    listen(&mut game);
    game.spawn((cube_at(18.0, 0.0, 0.0), BroadphaseTrigger));
    let runner = game.spawn(BroadphaseBox::cube(1.0));
    game.add_systems(FixedUpdate, move |mut transforms: Query<&mut Transform>| {
        transforms.get_mut(runner).unwrap().translation.x += 3.0;
    });
    game.frames(6);

    assert_eq!(game.resource::<Heard>().entry_count, 1);
    assert!(game.resource::<Heard>().inside.is_empty());
}
