//! The nodes, surfaces and holes of a glTF scene, baked and as Bevy spawns it.
//!
//! The scene is that of the bake's tests. Each node is a square from 0 to 1 in x and y, whose UVs
//! are those. "Frame" is at the origin with its child "Door" at x = 2. "Fence" is at x = 4 with a
//! hole in its left half, and a nameless node is 3 behind that.

use super::fixtures::{cast, wait_for_hit};
use crate::harness::{Game, assets_in};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::{NO_OWNER, RayScene};
use std::f32::consts::FRAC_PI_2;
use std::path::Path;

const FOLDER: &str = "crates/gridworks_bake/tests/stored";

fn stored_assets() -> AssetPlugin {
    assets_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER))
}

/// A ray from z = 5 towards the squares.
fn towards(x: f32) -> Ray3d {
    Ray3d::new(Vec3::new(x, 0.4, 5.0), Dir3::NEG_Z)
}

/// Runs a frame, and gives how far the ray gets.
fn distance_of(game: &mut Game, ray: Ray3d) -> Option<f32> {
    game.frames(1);
    let hit = cast(game.world_mut(), ray)?;
    Some((hit.distance * 1000.0).round() / 1000.0)
}

fn named(game: &mut Game, name: &str) -> Entity {
    game.wait_for_some(|world| {
        let mut names = world.query::<(Entity, &Name)>();
        let found = names.iter(world).find(|(_, other)| other.as_str() == name);
        found.map(|(entity, _)| entity)
    })
}

fn surface_of(game: &mut Game, hit: RayHit) -> RaySurface {
    game.run_system(move |surfaces: RaySurfaces| surfaces.of(&hit).unwrap())
}

/// Checks the surface of the door and the hole in the fence, and gives the door's surface.
fn assert_door_and_fence(game: &mut Game) -> RaySurface {
    let hit = wait_for_hit(game, towards(2.25));
    let door = surface_of(game, hit);
    assert!(door.uv.unwrap().abs_diff_eq(Vec2::new(0.25, 0.4), 1e-5));
    assert!(
        door.normal
            .abs_diff_eq(Vec3::new(-0.3, 0.0, 0.8).normalize(), 1e-5)
    );
    assert_eq!(door.second_uv, None);
    assert_eq!(door.material_index, Some(0));
    game.run_system(move |surfaces: RaySurfaces| {
        assert_eq!(surfaces.node_name(&hit), Some("Door"));
    });

    game.wait_until(|world| {
        let hits = [4.8, 4.2].map(|x| cast(world, towards(x)));
        hits.map(|hit| hit.map(|hit| hit.distance)) == [Some(5.0), Some(8.0)]
    });
    door
}

/// Moves, hides and despawns nodes, and checks that rays follow in the same frame.
fn assert_nodes_are_followed(game: &mut Game) {
    const GLASS: RayLayers = RayLayers(0b10);
    let [frame, door, fence] = ["Frame", "Door", "Fence"].map(|name| named(game, name));
    let along_x = Ray3d::new(Vec3::new(-5.0, 0.4, -0.5), Dir3::X);
    assert_eq!(distance_of(game, along_x), None);

    game.component_mut::<Transform>(door).rotate_y(FRAC_PI_2);
    assert_eq!(distance_of(game, towards(2.25)), None);
    assert_eq!(distance_of(game, along_x), Some(7.0));
    let hit = cast(game.world_mut(), along_x).unwrap();
    let opened = surface_of(game, hit);
    assert_eq!(opened.node, Some(door));
    assert!(
        opened.normal.abs_diff_eq(Vec3::X, 1e-5),
        "{}",
        opened.normal
    );

    game.component_mut::<Transform>(frame).translation.x = -1.0;
    assert_eq!(distance_of(game, along_x), Some(6.0));
    assert_eq!(distance_of(game, towards(-0.5)), Some(5.0));
    game.run_system(move |rays: RayGridCast| {
        assert_eq!(rays.ignoring(frame).nearest(along_x), None);
        assert!(rays.ignoring(door).nearest(towards(-0.5)).is_some());
    });

    game.insert(frame, Visibility::Hidden);
    assert_eq!(distance_of(game, along_x), None);
    game.insert(door, HitWhenHidden);
    assert_eq!(distance_of(game, along_x), Some(6.0));
    assert_eq!(distance_of(game, towards(-0.5)), None);
    game.remove::<ChildOf>(door);
    assert_eq!(distance_of(game, along_x), Some(7.0));
    game.despawn(door);
    assert_eq!(distance_of(game, along_x), None);

    game.insert(fence, GLASS);
    assert_eq!(distance_of(game, towards(4.8)), Some(5.0));
    let past_glass = game
        .run_system(|rays: RayGridCast| rays.in_layers(RayLayers(!GLASS.0)).nearest(towards(4.8)));
    assert_eq!(past_glass.unwrap().distance, 8.0);
    game.insert(fence, Disabled);
    assert_eq!(distance_of(game, towards(4.8)), Some(8.0));
    game.remove::<Disabled>(fence);
    assert_eq!(distance_of(game, towards(4.8)), Some(5.0));

    game.frames(2);
    let last_change = |game: &Game| game.world().resource_ref::<RayScene>().last_changed();
    let before = last_change(game);
    game.frames(3);
    assert_eq!(last_change(game), before);
}

#[test]
fn a_baked_level_follows_the_drawn_scene_on_its_entity_or_at_its_place() {
    let mut game = Game::with_renderer(stored_assets(), RayGridPlugin);
    let baked = RayTarget(game.load("version3.raygrid.ron"));
    let drawn = WorldAssetRoot(game.load("version3.gltf#Scene0"));

    for is_one_entity in [true, false] {
        let level = game.spawn(baked.clone());
        assert_door_and_fence(&mut game);
        let holder = if is_one_entity { level } else { game.spawn(()) };
        game.insert(holder, drawn.clone());
        let door = named(&mut game, "Door");

        let surface = assert_door_and_fence(&mut game);
        assert_eq!((surface.node, surface.node_index), (Some(door), Some(0)));
        let mesh = surface.mesh_entity.unwrap();
        let material = game.component::<MeshMaterial3d<StandardMaterial>>(mesh);
        assert_eq!(surface.material, Some(material.id()));
        assert_nodes_are_followed(&mut game);

        if !is_one_entity {
            // The scene is no longer the level's, which goes back to how it was baked.
            game.insert(holder, Transform::from_xyz(0.0, 50.0, 0.0));
            assert_eq!(distance_of(&mut game, towards(2.25)), Some(5.0));
            game.despawn(holder);
        }
        game.despawn(level);
        assert_eq!(distance_of(&mut game, towards(4.8)), None);
    }

    game.spawn((drawn, MeshRayTarget::default()));
    let surface = assert_door_and_fence(&mut game);
    assert_eq!(surface.node, Some(named(&mut game, "Door")));
    assert!(surface.material.is_some());
    assert_eq!(game.errors(), []);
}

#[test]
fn a_level_that_nothing_draws_gets_entities_for_its_nodes() {
    let mut game = Game::without_renderer(stored_assets(), RayGridPlugin);
    let level = game.spawn((RayTarget(game.load("version3.raygrid")), RayNodes::Spawned));
    assert_door_and_fence(&mut game);
    let fence = cast(game.world_mut(), towards(4.8)).unwrap();
    game.run_system(move |surfaces: RaySurfaces| {
        assert_eq!(surfaces.material_name(&fence), Some("Wire"));
    });
    assert_nodes_are_followed(&mut game);

    game.insert(level, RayNodes::Fixed);
    assert_eq!(distance_of(&mut game, towards(2.25)), Some(5.0));
    assert!(!game.has::<Children>(level));
    assert_eq!(game.errors(), []);
}

#[test]
fn a_level_whose_texture_is_missing_is_solid_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let stored = Path::new(&stored_assets().file_path).join("version3.gltf");
    std::fs::copy(stored, folder.path().join("level.gltf")).unwrap();
    let mut game = Game::without_renderer(assets_in(folder.path()), RayGridPlugin);
    game.spawn(RayTarget(game.load("level.gltf")));

    assert_eq!(wait_for_hit(&mut game, towards(4.2)).distance, 5.0);
    assert_eq!(
        game.error_of(None),
        "level.gltf: rays do not pass through the holes of material 1: image 0: version3.png \
         cannot be read"
    );
}

#[test]
#[ignore = "it needs the files that GRIDWORKS_SAMPLES names"]
fn real_levels_find_every_drawn_mesh_and_stay_one_instance() {
    let samples = std::env::var_os("GRIDWORKS_SAMPLES").expect("a folder of samples");
    let assets = assets_in(&Path::new(&samples).join("meshes"));
    let mut game = Game::with_renderer(assets, RayGridPlugin);

    for (file, scene) in [
        ("cakeBirthday.glb", "cakeBirthday.glb#Scene0"),
        ("bridge_garden.glb", "bridge_garden.glb#Scene0"),
    ] {
        let target = RayTarget(game.load(file));
        let level = game.spawn((target, WorldAssetRoot(game.load(scene))));
        let owners = game.wait_for_some(|world| {
            let instance = world.resource::<RayScene>().instances().first()?;
            let sections = instance.sections.as_ref()?.list().iter();
            let owners: Vec<u32> = sections.map(|section| section.owner).collect();
            (owners[0] != NO_OWNER).then_some(owners)
        });

        assert_eq!(game.resource::<RayScene>().entities(), [level]);
        let meshes = game.entities_with::<Mesh3d>();
        assert_eq!(owners.len(), meshes.len());
        assert!(meshes.iter().all(|mesh| owners.contains(&mesh.index_u32())));
        game.despawn(level);
    }
}
