//! Skinned and morphed meshes as targets, with joints that the tests move themselves.

use super::characters::{Character, assert_hit_in_each_pose, game_with_fox, morphing_column};
use super::fixtures::{RAY_HEIGHT, cast, down_at, game_with_meshes, wait_for_hit};
use crate::harness::{Game, last_value, random_vector};
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::RayScene;

const EVERY_PLACE: [RunOn; 3] = [RunOn::RenderGraph, RunOn::OwnGpu, RunOn::Cpu];

fn turn_at_random(game: &mut Game, joints: &[Entity], seed: u32) {
    for (index, &joint) in (100 * seed..).zip(joints) {
        let turn = Quat::from_scaled_axis(0.3 * (random_vector(32, index) - 0.5));
        game.component_mut::<Transform>(joint).rotate(turn);
    }
}

fn set_morph_weight(game: &mut Game, character: &Character, weight: f32) {
    game.component_mut::<MorphWeights>(character.root)
        .weights_mut()[0] = weight;
}

/// The height at which a ray down at `x` hits anything in the next frame.
fn next_height_at(game: &mut Game, x: f32) -> Option<f32> {
    game.frames(1);
    let hit = cast(game.world_mut(), down_at(x))?;
    Some((100.0 * (RAY_HEIGHT - hit.distance)).round() / 100.0)
}

#[test]
fn a_character_that_no_camera_sees_is_hit_in_the_pose_of_each_frame() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let character = Character::spawn(&mut game);
    for run_on in EVERY_PLACE {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        assert_hit_in_each_pose(&mut game, character.body, 4, |game, frame| {
            // Frames change the joints and the morph by turns.
            if frame % 2 == 0 {
                turn_at_random(game, &character.joints, frame);
            } else {
                set_morph_weight(game, &character, 0.1 * frame as f32);
            }
        });
    }
    assert_eq!(game.errors(), []);
}

#[test]
fn a_mesh_without_a_skin_is_morphed_and_follows_its_transform() {
    let mut game = game_with_meshes();
    let mesh = Mesh3d(game.add_asset(morphing_column()));
    let column = game.spawn((mesh, MeshRayTarget::default()));
    wait_for_hit(&mut game, down_at(0.0));
    game.resource_mut::<RayGridSettings>().run_on = RunOn::Cpu;

    assert_hit_in_each_pose(&mut game, column, 4, |game, frame| {
        let weights = vec![0.2 * frame as f32];
        if frame % 2 == 0 {
            game.insert(column, MeshMorphWeights::Value { weights });
        } else {
            game.component_mut::<Transform>(column).scale.y *= -0.8;
        }
    });
    game.component_mut::<Transform>(column).scale.y = -1.0;
    assert_eq!(next_height_at(&mut game, 0.0), Some(1.0));
    assert_eq!(
        cast(game.world_mut(), down_at(0.0)).unwrap().normal,
        Vec3::Y
    );
}

#[test]
fn a_frame_without_casts_poses_nothing_and_a_still_character_changes_nothing() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let character = Character::spawn(&mut game);
    for frame in 0..10 {
        turn_at_random(&mut game, &character.joints, frame);
        game.frames(1);
    }
    let mesh = game.resource::<RayScene>().instances()[0].moving.clone();
    assert!(!mesh.unwrap().has_tree());
    assert_eq!(last_value(game.world(), &Job::RayGrid.time_path()), None);

    game.spawn(RayBatch::new([down_at(0.0)]));
    game.assert_used_gpu(Job::RayGrid);
    game.assert_idle(Job::RayGrid);
}

#[test]
fn a_character_has_layers_a_rest_pose_and_a_smooth_normal_and_can_be_ignored() {
    let mut game = game_with_meshes();
    let character = Character::spawn(&mut game);
    game.insert(
        character.joints[0],
        Transform::from_rotation(Quat::from_rotation_z(-0.1)),
    );
    game.insert(character.root, RayLayers(2));
    game.frames(1);

    let root = character.root;
    game.run_system(move |rays: RayGridCast, surfaces: RaySurfaces| {
        let ray = down_at(0.2);
        assert_eq!(rays.in_layers(RayLayers(1)).nearest(ray), None);
        assert_eq!(rays.ignoring(root).nearest(ray), None);
        let surface = surfaces.of(&rays.nearest(ray).unwrap()).unwrap();
        assert!(
            surface
                .normal
                .abs_diff_eq(Quat::from_rotation_z(-0.1) * Vec3::Y, 1e-4)
        );
    });

    // At rest, a mesh is rigid and goes by its own transform.
    game.insert(character.root, MeshRayTarget { rest_pose: true });
    assert_eq!(
        wait_for_hit(&mut game, down_at(100.0)).entity,
        character.body
    );
    assert_eq!(next_height_at(&mut game, 0.2), None);
    game.insert(character.root, MeshRayTarget::default());
    wait_for_hit(&mut game, down_at(0.2));
    assert_eq!(next_height_at(&mut game, 100.0), None);

    game.remove::<MeshRayTarget>(character.root);
    assert_eq!(next_height_at(&mut game, 0.2), None);
    assert!(!game.has::<PosedRayTarget>(character.body));
    assert_eq!(game.errors(), []);
}

#[test]
fn a_pose_follows_its_skin_and_its_bind_poses() {
    let mut game = game_with_meshes();
    let character = Character::spawn(&mut game);
    assert_eq!(next_height_at(&mut game, 0.0), Some(1.0));

    let skin = game.component::<SkinnedMesh>(character.body).clone();
    let lifted = [3.0, 2.0, 1.0].map(|y| Mat4::from_translation(y * Vec3::Y));
    game.set_asset(
        &skin.inverse_bindposes,
        SkinnedMeshInverseBindposes::from(lifted.to_vec()),
    );
    assert_eq!(next_height_at(&mut game, 0.0), Some(3.0));

    game.insert(character.body, Disabled);
    assert_eq!(next_height_at(&mut game, 0.0), None);
    game.remove::<Disabled>(character.body);
    game.wait_until(|world| cast(world, down_at(0.0)).is_some());

    game.remove::<SkinnedMesh>(character.body);
    assert_eq!(next_height_at(&mut game, 100.0), Some(1.0));
    assert_eq!(game.errors(), []);
}

#[test]
fn a_bad_pose_is_reported_once_and_hits_nothing_until_it_is_mended() {
    type Fault = fn(&mut Game, &Character);
    let faults: [(Fault, &str); 5] = [
        (
            |game, character| {
                game.component_mut::<Transform>(character.joints[1]).scale.x = f32::NAN
            },
            "joint 1 is not finite",
        ),
        (
            |game, character| set_morph_weight(game, character, f32::INFINITY),
            "morph weight 0 is not finite",
        ),
        (
            |game, character| {
                game.component_mut::<SkinnedMesh>(character.body)
                    .joints
                    .truncate(2)
            },
            "has 2 joints, and the skin needs 3",
        ),
        (
            |game, character| game.insert(character.joints[2], Disabled),
            "joint 2 of its skin",
        ),
        (
            |game, character| {
                let missing = game.reserve_asset();
                game.component_mut::<SkinnedMesh>(character.body)
                    .inverse_bindposes = missing;
            },
            "inverse bind poses",
        ),
    ];

    let mut game = game_with_meshes();
    for (fault, cause) in faults {
        let character = Character::spawn(&mut game);
        let skin = game.component::<SkinnedMesh>(character.body).clone();
        fault(&mut game, &character);
        assert_eq!(next_height_at(&mut game, 0.0), None);
        let error = game.error_of(character.body);
        assert!(error.contains(cause), "{error}");

        game.insert(character.body, skin);
        game.insert(character.joints[1], Transform::from_xyz(0.0, 1.0, 0.0));
        game.remove::<Disabled>(character.joints[2]);
        set_morph_weight(&mut game, &character, 0.0);
        assert_eq!(next_height_at(&mut game, 0.0), Some(1.0), "{cause}");
        game.despawn(character.root);
    }
}

#[test]
#[ignore = "it needs the files that GRIDWORKS_SAMPLES names"]
fn real_fox_is_hit_in_poses_that_are_set_by_hand() {
    let (mut game, body, _) = game_with_fox();
    let joints = game.component::<SkinnedMesh>(body).joints.clone();
    for run_on in EVERY_PLACE {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        assert_hit_in_each_pose(&mut game, body, 3, |game, frame| {
            // The first joints would carry the whole fox away from the rays.
            turn_at_random(game, &joints[3..], frame);
        });
    }
    assert_eq!(game.errors(), []);
}
