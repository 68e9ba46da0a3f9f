//! One ray at meshes, voxel worlds and bodies, with each subset of their plugins.

use crate::harness::Game;
use crate::raygrid::fixtures::spawn_cubes;
use crate::volume::fixtures::{GREEN, meadow, spawn_volume};
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

fn down_from(height: f32) -> WorldRay {
    WorldRay::new(Ray3d::new(Vec3::new(0.2, height, 0.1), Dir3::NEG_Y))
}

fn nearest(game: &mut Game, ray: WorldRay) -> Option<WorldHit> {
    game.run_system(move |world: WorldCast| world.nearest(ray))
}

fn entity_hit(game: &mut Game, ray: WorldRay) -> Option<Entity> {
    Some(nearest(game, ray)?.entity)
}

/// Spawns a cube whose top is at `height`.
fn spawn_mesh(game: &mut Game, height: f32) -> Entity {
    let [cube] = spawn_cubes(game, [Transform::from_xyz(0.0, height - 0.5, 0.0)]);
    cube
}

/// Spawns turf whose top is at `height`.
fn spawn_ground(game: &mut Game, height: f32) -> Entity {
    spawn_volume(game, meadow(8), Transform::from_xyz(0.0, height, 0.0))
}

/// Spawns a ball whose top is near `height`.
fn spawn_body(game: &mut Game, height: f32) -> Entity {
    let place = Transform::from_xyz(0.0, height - 1.0, 0.0);
    let body = game.spawn((BroadphaseBox::sphere(1.0), place));
    game.frames(3);
    body
}

#[test]
fn a_cast_asks_whichever_plugins_the_app_has() {
    for subset in 0..8 {
        let [has_meshes, has_volumes, has_bodies] = [1, 2, 4].map(|bit| subset & bit != 0);
        let mut game = Game::stepping((MeshPlugin, move |app: &mut App| {
            if has_meshes {
                app.add_plugins(RayGridPlugin);
            }
            if has_volumes {
                app.add_plugins(VolumePlugin);
            }
            if has_bodies {
                app.add_plugins(BroadphasePlugin);
            }
        }));

        // Each is spawned above the last.
        assert_eq!(nearest(&mut game, down_from(50.0)), None);
        let spawns = [spawn_mesh, spawn_ground, spawn_body];
        for (index, is_there) in [has_meshes, has_volumes, has_bodies]
            .into_iter()
            .enumerate()
        {
            if is_there {
                let height = 10.0 * index as f32;
                let entity = spawns[index](&mut game, height);
                let hit = nearest(&mut game, down_from(50.0)).unwrap();
                assert_eq!(hit.entity, entity);
                assert!((hit.point.y - height).abs() < 0.05 && hit.normal.y > 0.9);
            }
        }
        assert_eq!(game.errors(), []);
    }
}

#[test]
fn the_nearest_of_all_kinds_wins_and_a_cast_can_be_narrowed() {
    let mut game = Game::stepping((MeshPlugin, RayGridPlugin, VolumePlugin, BroadphasePlugin));
    let ground = spawn_ground(&mut game, 0.0);
    let body = spawn_body(&mut game, 5.0);
    let mesh = spawn_mesh(&mut game, 10.0);
    let character = game.spawn((Transform::IDENTITY, Visibility::default()));
    game.insert(mesh, ChildOf(character));
    game.insert(body, ChildOf(character));
    game.frames(3);

    let ray = down_from(20.0);
    let hit = nearest(&mut game, ray).unwrap();
    assert!(matches!(hit.target, WorldTarget::Mesh(on_mesh) if on_mesh.entity == mesh));
    assert_eq!(nearest(&mut game, ray.within(9.9)), None);

    // The ray meets the ball itself, and not its box.
    let hit = nearest(&mut game, ray.in_mesh_layers(0)).unwrap();
    assert_eq!((hit.entity, hit.target), (body, WorldTarget::Body));
    assert!((hit.point.distance(Vec3::Y * 4.0) - 1.0).abs() < 1e-4);

    let hit = nearest(&mut game, ray.ignoring(character)).unwrap();
    assert!(matches!(hit.target, WorldTarget::Voxel(voxel) if voxel.id == GREEN));
    assert_eq!(hit.distance, 20.0);
    let past_both = ray.ignoring(mesh).in_body_layers(0);
    assert_eq!(entity_hit(&mut game, past_both), Some(ground));
    assert_eq!(
        nearest(&mut game, past_both.ignoring(ground).in_mesh_layers(0)),
        None
    );
    let filtered = game
        .run_system(move |world: WorldCast| world.nearest_filtered(ray, |entity| entity == ground));
    assert_eq!(filtered.unwrap().entity, ground);

    let buried = nearest(&mut game, down_from(-3.0)).unwrap();
    assert_eq!((buried.distance, buried.normal), (0.0, Vec3::Y));
    assert_eq!(nearest(&mut game, down_from(f32::NAN)), None);
}
