//! Skinned characters to test with, and a check of their hits against brute force.

use super::fixtures::cast;
use crate::harness::{Game, assets_in, random_vector};
use bevy::diagnostic::FrameCount;
use bevy::math::DVec3;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

const RAY_COUNT: u32 = 200;

/// A column 2 high and 1 wide around the origin. Its three joints lie at the heights -1, 0 and 1,
/// and its one morph target makes it twice as wide.
pub struct Character {
    /// It has the marker and the weight of the morph target.
    pub root: Entity,
    /// It has the mesh.
    pub body: Entity,
    /// Each is the parent of the next.
    pub joints: [Entity; 3],
}

/// The mesh of a [`Character`] without its skin.
pub fn morphing_column() -> Mesh {
    let mesh = Cylinder::new(0.5, 2.0)
        .mesh()
        .resolution(8)
        .segments(6)
        .build();
    let widen =
        |&[x, _, z]: &[f32; 3]| MorphAttributes::new(vec3(x, 0.0, z), Vec3::ZERO, Vec3::ZERO);
    let target = positions_of(&mesh).iter().map(widen).collect();
    mesh.with_morph_targets(target)
}

fn skinned_column() -> Mesh {
    let mesh = morphing_column();
    let mut joints = Vec::new();
    let mut weights = Vec::new();
    for &[_, y, _] in positions_of(&mesh) {
        let place = (y + 1.0).clamp(0.0, 1.999);
        joints.push([place as u16, place as u16 + 1, 0, 0]);
        weights.push([1.0 - place.fract(), place.fract(), 0.0, 0.0]);
    }
    mesh.with_inserted_attribute(
        Mesh::ATTRIBUTE_JOINT_INDEX,
        VertexAttributeValues::Uint16x4(joints),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
}

fn positions_of(mesh: &Mesh) -> &[[f32; 3]] {
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap();
    positions.as_float3().unwrap()
}

impl Character {
    /// Spawns one in its rest pose, and waits until rays can hit it.
    pub fn spawn(game: &mut Game) -> Self {
        let weights = MorphWeights::new(vec![0.0], None).unwrap();
        let root = game.spawn((MeshRayTarget::default(), Visibility::default(), weights));
        let mut parent = root;
        let joints = [-1.0, 1.0, 1.0].map(|rise| {
            parent = game.spawn((Transform::from_xyz(0.0, rise, 0.0), ChildOf(parent)));
            parent
        });

        let bind_poses = [1.0, 0.0, -1.0].map(|y| Mat4::from_translation(y * Vec3::Y));
        let skin = SkinnedMesh {
            inverse_bindposes: game
                .add_asset(SkinnedMeshInverseBindposes::from(bind_poses.to_vec())),
            joints: joints.to_vec(),
        };
        let mesh = Mesh3d(game.add_asset(skinned_column()));
        // A skin's own transform moves nothing.
        let unused = Transform::from_xyz(100.0, 0.0, 0.0);
        let body = game.spawn((
            mesh,
            skin,
            MeshMorphWeights::Reference(root),
            unused,
            ChildOf(root),
        ));
        game.wait_until(|world| world.get::<PosedRayTarget>(body).is_some());
        Self { root, body, joints }
    }
}

/// A game with `Fox.glb` under a marker, the entity of its mesh, which rays can hit, and the file.
pub fn game_with_fox() -> (Game, Entity, Handle<Gltf>) {
    let samples = std::env::var_os("GRIDWORKS_SAMPLES").expect("a folder of samples");
    let assets = assets_in(&PathBuf::from(samples).join("meshes"));
    let mut game = Game::with_renderer(assets, RayGridPlugin);
    let file: Handle<Gltf> = game.load("Fox.glb");
    game.wait_until(|world| {
        world
            .resource::<AssetServer>()
            .is_loaded_with_dependencies(&file)
    });
    let fox = WorldAssetRoot(game.asset(&file).scenes[0].clone());
    game.spawn((fox, MeshRayTarget::default()));
    let body = game.wait_for_some(|world| {
        let mut bodies = world.query_filtered::<Entity, With<PosedRayTarget>>();
        bodies.iter(world).next()
    });
    (game, body, file)
}

/// The triangles of an entity's mesh as Bevy's vertex shader would pose them now.
fn posed_triangles(world: &World, entity: Entity) -> Vec<[DVec3; 3]> {
    let mesh = world.get::<Mesh3d>(entity).unwrap();
    let mesh = world.resource::<Assets<Mesh>>().get(mesh).unwrap();
    let morph_weights = match world.get::<MeshMorphWeights>(entity) {
        Some(MeshMorphWeights::Value { weights }) => weights.as_slice(),
        Some(&MeshMorphWeights::Reference(holder)) => {
            world.get::<MorphWeights>(holder).unwrap().weights()
        }
        None => &[],
    };

    let positions = positions_of(mesh);
    let mut posed = Vec::new();
    for (vertex, &position) in positions.iter().enumerate() {
        let mut position = Vec3::from(position);
        for (target, &weight) in morph_weights.iter().enumerate() {
            let offsets = mesh.morph_targets().unwrap();
            position += weight * offsets[target * positions.len() + vertex].position;
        }
        let matrix = vertex_matrix(world, entity, mesh, vertex).as_dmat4();
        posed.push((matrix * position.as_dvec3().extend(1.0)).truncate());
    }

    let corners: Vec<DVec3> = match mesh.indices() {
        Some(indices) => indices.iter().map(|index| posed[index]).collect(),
        None => posed,
    };
    corners.as_chunks().0.to_vec()
}

fn vertex_matrix(world: &World, entity: Entity, mesh: &Mesh, vertex: usize) -> Mat4 {
    let matrix_of = |entity| world.get::<GlobalTransform>(entity).unwrap().to_matrix();
    let Some(skin) = world.get::<SkinnedMesh>(entity) else {
        return matrix_of(entity);
    };
    let Some(VertexAttributeValues::Uint16x4(joints)) = mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX)
    else {
        panic!("the mesh has no joints");
    };
    let Some(VertexAttributeValues::Float32x4(weights)) =
        mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT)
    else {
        panic!("the mesh has no weights");
    };

    let bind_poses = world.resource::<Assets<SkinnedMeshInverseBindposes>>();
    let bind_poses = bind_poses.get(&skin.inverse_bindposes).unwrap();
    let mut sum = Mat4::ZERO;
    for (joint, weight) in joints[vertex]
        .map(usize::from)
        .into_iter()
        .zip(weights[vertex])
    {
        sum += matrix_of(skin.joints[joint]) * bind_poses[joint] * weight;
    }
    sum
}

/// The distance to the nearest of `triangles`, by the test of Möller and Trumbore (1997).
fn nearest_distance(triangles: &[[DVec3; 3]], ray: &Ray3d) -> Option<f32> {
    let direction = ray.direction.as_dvec3();
    let distances = triangles.iter().filter_map(|&[a, b, c]| {
        let across = direction.cross(c - a);
        let offset = (ray.origin.as_dvec3() - a) / (b - a).dot(across);
        let along = offset.cross(b - a);
        let u = offset.dot(across);
        let v = direction.dot(along);
        let distance = (c - a).dot(along);
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance >= 0.0).then_some(distance as f32)
    });
    distances.reduce(f32::min)
}

/// Rays from all around, through random points in the box around `triangles`.
fn rays_around(triangles: &[[DVec3; 3]]) -> Vec<Ray3d> {
    let corners = triangles
        .as_flattened()
        .iter()
        .map(|corner| corner.as_vec3());
    let low = corners.clone().fold(Vec3::MAX, Vec3::min);
    let size = corners.fold(Vec3::MIN, Vec3::max) - low;
    let ray = |index| {
        let direction = Dir3::new(random_vector(31, index) - 0.5).unwrap();
        let point = low + size * random_vector(30, index);
        Ray3d::new(point - direction * size.length(), direction)
    };
    (0..RAY_COUNT).map(ray).collect()
}

/// How many rays have another hit than is expected, beyond rounding.
fn differing_count(found: &[Option<f32>], expected: &[Option<f32>]) -> usize {
    let differs = |pair: &(&Option<f32>, &Option<f32>)| match *pair {
        (Some(found), Some(expected)) => (found - expected).abs() > 1e-4 * expected,
        (found, expected) => found != expected,
    };
    found.iter().zip(expected).filter(differs).count()
}

/// Runs `frame_count` frames, and calls `step` with the index of each before it. In every one, the
/// mesh of `entity` must be in a new pose, and both single casts and a batch must hit it there.
#[track_caller]
pub fn assert_hit_in_each_pose(
    game: &mut Game,
    entity: Entity,
    frame_count: u32,
    mut step: impl FnMut(&mut Game, u32),
) {
    let rays = rays_around(&posed_triangles(game.world(), entity));
    let batch = game.spawn(RayBatch::new(rays.clone()));
    let results = Arc::new(Mutex::new(HashMap::new()));
    let observed = results.clone();
    let note_result = move |_: On<Insert, RayBatchHits>, batches: Query<&RayBatchHits>| {
        let result = batches.get(batch).unwrap();
        observed
            .lock()
            .unwrap()
            .insert(result.frame, result.hits.clone());
    };
    game.world_mut().entity_mut(batch).observe(note_result);

    let distance_of = |hit: Option<RayHit>| {
        assert!(hit.is_none_or(|hit| hit.entity == entity));
        hit.map(|hit| hit.distance)
    };
    let mut frames: Vec<(u32, Vec<Option<f32>>)> = Vec::new();
    for index in 0..frame_count {
        step(game, index);
        let frame = game.resource::<FrameCount>().0;
        game.frames(1);

        let triangles = posed_triangles(game.world(), entity);
        let expected: Vec<_> = rays
            .iter()
            .map(|ray| nearest_distance(&triangles, ray))
            .collect();
        assert!(expected.iter().flatten().count() > 20);
        if let Some((_, earlier)) = frames.last() {
            assert!(
                differing_count(earlier, &expected) > 5,
                "frame {index} has no new pose"
            );
        }
        let hits = rays.iter().map(|&ray| cast(game.world_mut(), ray));
        let found: Vec<_> = hits.map(distance_of).collect();
        assert!(
            differing_count(&found, &expected) <= 1,
            "single casts in frame {index}"
        );
        frames.push((frame, expected));
    }

    for (frame, expected) in frames {
        let hits = game.wait_for_some(|_| results.lock().unwrap().remove(&Some(frame)));
        let found: Vec<_> = hits.into_iter().map(distance_of).collect();
        assert!(
            differing_count(&found, &expected) <= 1,
            "the batch of frame {frame}"
        );
    }
    game.despawn(batch);
}
