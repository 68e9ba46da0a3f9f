//! Bevy's meshes as targets, through [`MeshRayTarget`].

use super::fixtures::{cast, down_at, game_with_meshes, spawn_cubes};
use crate::harness::Game;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

const CUBE_VERTEX_COUNT: usize = 24;

fn cube_mesh() -> Mesh {
    Mesh::from(Cuboid::default())
}

/// A square from -1 to 1 at a height of 3, as a strip of two triangles.
fn strip_mesh() -> Mesh {
    let corners = vec![
        [-1.0, 3.0, -1.0],
        [-1.0, 3.0, 1.0],
        [1.0, 3.0, -1.0],
        [1.0, 3.0, 1.0],
    ];
    Mesh::new(PrimitiveTopology::TriangleStrip, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
}

#[test]
fn the_grid_of_a_mesh_is_shared_follows_its_changes_and_goes_with_its_last_user() {
    let mut game = game_with_meshes();
    let places = [Transform::IDENTITY, Transform::from_xyz(5.0, 0.0, 0.0)];
    let [first, second] = spawn_cubes(&mut game, places);
    let first_grid: RayTarget = game.wait_for(first);
    let second_grid: RayTarget = game.wait_for(second);
    assert_eq!(first_grid, second_grid);
    // These handles would keep the grid alive.
    drop((first_grid, second_grid));

    let mesh: Mesh3d = game.wait_for(first);
    game.set_asset(&mesh.0, strip_mesh());
    // The ray hits in every frame, since the old grid serves until the new one is built.
    let ray = down_at(5.5);
    game.wait_until(|world| cast(world, ray).unwrap().distance == 7.0);
    let hit = cast(game.world_mut(), ray).unwrap();
    assert_eq!(hit.entity, second);
    assert_eq!(hit.triangle, 1);
    assert_eq!(hit.normal, Vec3::Y);

    game.remove::<MeshRayTarget>(first);
    game.remove::<Mesh3d>(second);
    game.frames(4);
    assert_eq!(cast(game.world_mut(), down_at(0.0)), None);
    assert_eq!(game.resource::<Assets<RayGridAsset>>().len(), 0);
    assert_eq!(game.errors(), []);
}

#[test]
fn broken_meshes_are_reported_and_not_hit() {
    let mut game = game_with_meshes();
    let bad_index = cube_mesh().with_inserted_indices(Indices::U16(vec![0, 1, 99]));
    let positions = vec![Vec3::NAN; CUBE_VERTEX_COUNT];
    let bad_position = cube_mesh().with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions);
    let line = Mesh::from(Segment3d::default());

    for (mesh, cause) in [
        (bad_index, "triangle 0 names vertex 99"),
        (bad_position, "vertex 0 is not finite"),
        (line, "rays meet only triangles"),
    ] {
        let mesh = Mesh3d(game.add_asset(mesh));
        let entity = game.spawn((mesh, MeshRayTarget::default()));
        let error = game.error_of(entity);
        assert!(error.contains(cause), "{:?}", game.errors());
    }
    assert_eq!(cast(game.world_mut(), down_at(0.0)), None);
}

/// Lets changes apply, and returns what rays in `layers` hit at an x of 0 and of 5.
fn hits_in(game: &mut Game, layers: u32) -> [Option<Entity>; 2] {
    game.frames(2);
    game.run_system(move |rays: RayGridCast| {
        let rays = rays.in_layers(RayLayers(layers));
        [0.0, 5.0].map(|x| Some(rays.nearest(down_at(x))?.entity))
    })
}

#[test]
fn a_marker_and_layers_apply_to_descendants() {
    let mut game = game_with_meshes();
    let cube = Mesh3d(game.add_asset(cube_mesh()));
    let root = game.spawn(MeshRayTarget::default());
    let node = game.spawn((Transform::default(), RayLayers(2), ChildOf(root)));
    game.frames(2);

    // As a scene's meshes do, they come some frames after its root.
    let inheriting = game.spawn((cube.clone(), ChildOf(node)));
    let with_layers = game.spawn((
        cube,
        RayLayers(4),
        Transform::from_xyz(5.0, 0.0, 0.0),
        ChildOf(node),
    ));
    game.wait_for::<RayTarget>(inheriting);
    assert_eq!(hits_in(&mut game, 1), [None, None]);
    assert_eq!(hits_in(&mut game, 2), [Some(inheriting), None]);
    assert_eq!(hits_in(&mut game, 4), [None, Some(with_layers)]);

    game.insert(node, RayLayers(1));
    assert_eq!(hits_in(&mut game, 1), [Some(inheriting), None]);

    game.insert(inheriting, ChildOf(root));
    assert_eq!(hits_in(&mut game, 8), [Some(inheriting), None]);

    game.remove::<ChildOf>(node);
    assert_eq!(hits_in(&mut game, u32::MAX), [Some(inheriting), None]);

    game.remove::<MeshRayTarget>(root);
    assert_eq!(hits_in(&mut game, u32::MAX), [None, None]);
    assert_eq!(game.errors(), []);
}
