//! Shape casts, overlap tests and closest points: single, in batches, and from users' buffers.

use super::fixtures::{game_with_meshes, spawn_cubes};
use crate::harness::{Game, random_vector, read_words};
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::{
    GpuShape, GpuShapeQuery, RayCastError, RayGridError, RayScene, ShapeOutcome,
};

fn find(game: &mut Game, query: ShapeQuery) -> Option<ShapeHit> {
    game.run_system(move |shapes: RayGridShapes| shapes.find(query))
}

/// A ball of radius 0.25 that drops from a height of 10.
fn drop_at(x: f32) -> ShapeQuery {
    ShapeQuery::cast(Sphere::new(0.25), Vec3::new(x, 10.0, 0.0), Dir3::NEG_Y)
}

/// Spawns a unit cube that one joint moves, and gives that target and the joint.
fn spawn_skinned_cube(game: &mut Game) -> [Entity; 2] {
    let mut mesh = Mesh::from(Cuboid::default());
    let vertex_count = mesh.count_vertices();
    let joints = VertexAttributeValues::Uint16x4(vec![[0; 4]; vertex_count]);
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
    let weights = vec![[1.0f32, 0.0, 0.0, 0.0]; vertex_count];
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);

    let joint = game.spawn(Transform::from_xyz(20.0, 0.0, 0.0));
    let bind_poses = SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]);
    let skin = SkinnedMesh {
        inverse_bindposes: game.add_asset(bind_poses),
        joints: vec![joint],
    };
    let mesh = Mesh3d(game.add_asset(mesh));
    let target = game.spawn((mesh, skin, MeshRayTarget::default()));
    game.wait_until(|world| world.resource::<RayScene>().entities().contains(&target));
    [target, joint]
}

#[test]
fn single_queries_meet_targets_under_any_scale_and_can_be_narrowed() {
    let mut game = game_with_meshes();
    let stretched = Transform::from_xyz(0.0, 4.0, 0.0).with_scale(Vec3::new(-6.0, 0.5, 2.0));
    let [high, low] = spawn_cubes(&mut game, [stretched, Transform::IDENTITY]);
    let parent = game.spawn((Transform::IDENTITY, Visibility::default()));
    game.insert(high, (ChildOf(parent), RayLayers(0b01)));
    game.frames(1);

    // The ball is still round where it meets the stretched cube's edge.
    let hit = find(&mut game, drop_at(3.15)).unwrap();
    assert_eq!(hit.entity, high);
    assert!((hit.distance - 5.55).abs() < 1e-4);
    assert!(hit.point.abs_diff_eq(Vec3::new(3.0, 4.25, 0.0), 1e-4));
    assert!(hit.normal.abs_diff_eq(Vec3::new(0.6, 0.8, 0.0), 1e-4));

    let surface = game.run_system(move |surfaces: RaySurfaces| surfaces.of(&hit.into()));
    assert!(surface.unwrap().uv.is_some());

    let cast = drop_at(0.0);
    assert_eq!(find(&mut game, cast.within(5.4)), None);
    for narrowed in [cast.in_layers(RayLayers(0b10)), cast.ignoring(parent)] {
        assert_eq!(find(&mut game, narrowed).unwrap().entity, low);
    }
    let closest = ShapeQuery::closest_point(Vec3::Y * 3.0);
    let on_low = game.run_system(move |shapes: RayGridShapes| {
        shapes.find_filtered(closest, |entity| entity != high)
    });
    assert_eq!(on_low.unwrap().distance, 2.5);

    let upright = Isometry3d::new(Vec3::Y * 2.0, Quat::from_rotation_z(90f32.to_radians()));
    let pillar = ShapeQuery::overlap(Cuboid::new(3.6, 0.8, 0.8), upright);
    let hits = game.run_system(move |shapes: RayGridShapes| shapes.find_overlaps(pillar));
    assert_eq!(
        Vec::from_iter(hits.iter().map(|hit| hit.entity)),
        [low, high]
    );
    assert!((hits[0].depth - 0.3).abs() < 1e-4);
    assert_eq!(game.errors(), []);

    assert_eq!(find(&mut game, drop_at(f32::NAN)), None);
    assert!(game.error_of(None).contains("shape query"));
}

#[test]
fn batches_meet_rigid_and_skinned_targets_as_single_queries_do() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let [skinned, joint] = spawn_skinned_cube(&mut game);
    // It has enough triangles for its tree to be built in the background.
    let mesh = Mesh3d(game.add_asset(Mesh::from(Sphere::new(1.0))));
    let ball = game.spawn((mesh, MeshRayTarget::default()));
    game.wait_for::<RayTarget>(ball);

    let mut queries = vec![drop_at(3.0), drop_at(0.0), drop_at(0.0).ignoring(ball)];
    for index in 0..50 {
        let place = 4.0 * random_vector(1, index) - 1.0;
        queries.push(ShapeQuery::closest_point(place));
        queries.push(ShapeQuery::overlap(Capsule3d::new(0.4, 1.0), place));
    }
    let batch = game.spawn(ShapeBatch::new(queries.clone()));

    for (run_on, height) in [
        (RunOn::OwnGpu, 1.0),
        (RunOn::Cpu, 2.0),
        (RunOn::RenderGraph, 3.0),
    ] {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        game.insert(joint, Transform::from_xyz(3.0, height, 0.0));
        let results = game.wait_for_matching::<ShapeBatchHits>(batch, |results| {
            let first = results.hits.first().copied().flatten();
            first.is_some_and(|hit| (hit.point.y - height - 0.5).abs() < 1e-4)
        });
        let entities = results.hits[..3]
            .iter()
            .map(|hit| hit.map(|hit| hit.entity));
        assert_eq!(Vec::from_iter(entities), [Some(skinned), Some(ball), None]);

        for (&query, found) in queries.iter().zip(results.hits) {
            let measure = |hit: Option<ShapeHit>| hit.map_or(-1.0, |hit| hit.distance + hit.depth);
            assert!((measure(found) - measure(find(&mut game, query))).abs() < 1e-4);
        }
    }
    game.assert_used_gpu(Job::RayGrid);
    game.assert_idle(Job::RayGrid);
    assert_eq!(game.errors(), []);

    game.component_mut::<ShapeBatch>(batch).queries[2] = drop_at(f32::INFINITY);
    game.error_of(batch);
    let error = game.errors()[0].downcast_ref::<RayCastError>();
    assert!(matches!(
        error,
        Some(RayCastError::InvalidShapeQuery { index: 2, .. })
    ));
    assert!(game.component::<ShapeBatchHits>(batch).hits[1].is_some());
}

#[test]
fn queries_in_a_buffer_are_answered_on_the_gpu_and_a_bad_one_is_reported() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let places = [0.0, 2.0].map(|y| Transform::from_xyz(0.0, y, 0.0));
    let [low, high] = spawn_cubes(&mut game, places);

    let cast = GpuShapeQuery::cast(GpuShape::capsule(0.25, 0.25), Vec3::Y * 10.0, Vec3::NEG_Y);
    let queries = [cast, cast.ignoring(high.index_u32()), cast.within(f32::NAN)];
    let query_buffer = game.create_storage_buffer(bytemuck::cast_slice(&queries));
    let hit_buffer = game.create_storage_buffer(&[0; 3 * size_of::<ShapeOutcome>()]);
    let asker = game.spawn(BufferShapes::new(query_buffer, hit_buffer.clone(), 3));
    assert!(game.error_of(asker).contains("shape query"));

    let words = read_words(&game.gpu(), &hit_buffer);
    let outcomes: &[ShapeOutcome] = bytemuck::cast_slice(&words);
    let entities = game.resource::<RayScene>().entities();
    for (outcome, (entity, distance)) in outcomes.iter().zip([(high, 7.0), (low, 9.0)]) {
        let hit = outcome.hit().unwrap().unwrap();
        assert_eq!(entities[hit.instance as usize], entity);
        assert!((hit.distance - distance).abs() < 1e-4);
    }
    assert_eq!(outcomes[2].hit(), Err(RayGridError::BadShapeQuery));
}
