//! Characters that Bevy's own animation player moves.

use super::characters::{Character, assert_hit_in_each_pose, game_with_fox};
use crate::harness::Game;
use bevy::animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_gridworks::prelude::*;
use std::time::Duration;

const FRAME_TIME: Duration = Duration::from_millis(100);

/// Has the player on `player` repeat `clip`, and checks the hits on `body` in its next frames.
fn play_and_cast(game: &mut Game, player: Entity, clip: Handle<AnimationClip>, body: Entity) {
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = AnimationGraphHandle(game.add_asset(graph));
    game.insert(player, graph);
    let mut playing = game.component_mut::<AnimationPlayer>(player);
    playing.stop_all().play(node).repeat();

    // The player learns of a graph from its asset's event, a frame after it is added.
    game.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME_TIME));
    game.frames(3);
    for run_on in [RunOn::RenderGraph, RunOn::OwnGpu, RunOn::Cpu] {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        assert_hit_in_each_pose(game, body, 4, |_, _| {});
    }
    assert_eq!(game.errors(), []);
}

#[test]
fn a_character_is_hit_in_each_pose_of_a_clip() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let character = Character::spawn(&mut game);

    // The clip lasts no whole number of frames and ends elsewhere than it starts, so no two frames
    // in a row have the same pose.
    let keyframes = [
        (0.0, Quat::from_rotation_z(-0.6)),
        (1.03, Quat::from_rotation_z(0.6)),
    ];
    let bend = AnimatableKeyframeCurve::new(keyframes).unwrap();
    let curve = AnimatableCurve::new(animated_field!(Transform::rotation), bend);
    let waist = AnimationTargetId::from_name(&Name::new("waist"));
    let mut clip = AnimationClip::default();
    clip.add_curve_to_target(waist, curve);

    game.insert(character.joints[1], (waist, AnimatedBy(character.root)));
    game.insert(character.root, AnimationPlayer::default());
    let clip = game.add_asset(clip);
    play_and_cast(&mut game, character.root, clip, character.body);
}

#[test]
#[ignore = "it needs the files that GRIDWORKS_SAMPLES names"]
fn real_fox_is_hit_in_each_pose_as_it_walks_and_runs() {
    let (mut game, body, file) = game_with_fox();
    let player = game.single_with::<AnimationPlayer>();
    for name in ["Walk", "Run"] {
        let clip = game.asset(&file).named_animations[name].clone();
        play_and_cast(&mut game, player, clip, body);
    }
}
