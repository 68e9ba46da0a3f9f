//! The filters of single rays of a batch, and what becomes of hidden targets.

use super::fixtures::{cast, down_at, game_with_meshes, spawn_cubes};
use crate::harness::{Game, read_words};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::{BufferRayFilter, Outcome, Ray, RayScene};

const AGENT_COUNT: usize = 1000;
const SPACING: f32 = 3.0;
const ODD_AGENTS: RayLayers = RayLayers(0b10);

/// One agent of a row along x, whose body is a grandchild of its root.
struct Agent {
    root: Entity,
    body: Entity,
    /// From within the body towards the next agent.
    sight: Ray3d,
}

fn spawn_agents(game: &mut Game) -> Vec<Agent> {
    let bodies = spawn_cubes(game, [Transform::IDENTITY; AGENT_COUNT]);
    let mut agents = Vec::new();
    for (index, body) in bodies.into_iter().enumerate() {
        let place = Vec3::X * SPACING * index as f32;
        let layers = RayLayers(1 << (index % 2));
        let root = game.spawn((
            Transform::from_translation(place),
            Visibility::default(),
            layers,
        ));
        let hips = game.spawn((Transform::IDENTITY, Visibility::default(), ChildOf(root)));
        game.insert(body, ChildOf(hips));

        let sight = Ray3d::new(place + Vec3::Y / 4.0, Dir3::X);
        agents.push(Agent { root, body, sight });
    }
    game.frames(1);
    agents
}

/// The filter of an agent, and the body that it then sees.
fn filter_and_seen(agents: &[Agent], index: usize) -> (RayFilter, Option<Entity>) {
    let body_at = |index: usize| agents.get(index).map(|agent| agent.body);
    let others = RayFilter::default().ignoring(agents[index].root);
    match index % 4 {
        0 => (others, body_at(index + 1)),
        1 => (others.in_layers(ODD_AGENTS), body_at(index + 2)),
        2 => (others.within(0.0..=2.0), None),
        _ => (RayFilter::default(), body_at(index)),
    }
}

#[test]
fn each_agent_of_a_batch_has_its_own_range_layers_and_body_to_ignore() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let agents = spawn_agents(&mut game);
    let mut batch = RayBatch::default();
    let mut expected = Vec::new();
    for (index, agent) in agents.iter().enumerate() {
        let (filter, seen) = filter_and_seen(&agents, index);
        batch.push(agent.sight, filter);
        expected.push(seen);
    }

    for run_on in [RunOn::Cpu, RunOn::OwnGpu, RunOn::RenderGraph] {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        let entity = game.spawn(batch.clone());
        let results = game.wait_for_matching::<RayBatchHits>(entity, |all| all.frame.is_some());
        let seen = results.hits.iter().map(|hit| Some(hit.as_ref()?.entity));
        assert_eq!(seen.collect::<Vec<_>>(), expected, "{run_on:?}");

        let surface = game.run_system(move |surfaces: RaySurfaces| surfaces.in_batch(&results, 0));
        assert_eq!(surface.unwrap().normal, Vec3::NEG_X);
        game.despawn(entity);
    }

    assert_eq!(seen_through_buffers(&mut game, &agents, &batch), expected);
    game.assert_used_gpu(Job::RayGrid);
    assert_eq!(game.errors(), []);
}

/// Casts a batch from one buffer, in which each ray is followed by its filter.
fn seen_through_buffers(
    game: &mut Game,
    agents: &[Agent],
    batch: &RayBatch,
) -> Vec<Option<Entity>> {
    const STRIDE: u32 = (size_of::<Ray>() + size_of::<BufferRayFilter>()) as u32;

    let mut bytes: Vec<u8> = Vec::new();
    for (sight, filter) in batch.rays.iter().zip(&batch.filters) {
        let ray = Ray {
            end: *filter.range.end(),
            ..Ray::new(sight.origin, *sight.direction)
        };
        let mut own = BufferRayFilter {
            layers: filter.layers.0,
            ..default()
        };
        if let Some(entity) = filter.ignored {
            own.ignored = entity.index_u32();
        }
        bytes.extend(bytemuck::bytes_of(&ray));
        bytes.extend(bytemuck::bytes_of(&own));
    }

    let rays = GpuSlice::new(game.create_storage_buffer(&bytes)).with_stride(STRIDE);
    let filters = rays.clone().with_offset(size_of::<Ray>() as u64);
    let hits = game.create_storage_buffer(&vec![0; agents.len() * size_of::<Outcome>()]);
    game.spawn(BufferRays::from_slice(rays, hits.clone()).with_filters(filters));
    game.frames(4);

    let words = read_words(&game.gpu(), &hits);
    let entities = game.resource::<RayScene>().entities();
    let outcomes: &[Outcome] = bytemuck::cast_slice(&words);
    let hits = outcomes.iter().map(|outcome| outcome.hit().unwrap());
    hits.map(|hit| Some(entities[hit?.instance as usize]))
        .collect()
}

#[test]
fn rays_pass_through_what_is_hidden_unless_it_asks_to_be_hit() {
    let mut game = game_with_meshes();
    let [cube] = spawn_cubes(&mut game, [Transform::IDENTITY]);
    let parent = game.spawn((Transform::IDENTITY, Visibility::Hidden));
    let is_hit = |game: &mut Game| {
        game.frames(1);
        cast(game.world_mut(), down_at(0.0)).is_some()
    };

    game.insert(cube, ChildOf(parent));
    assert!(!is_hit(&mut game));
    game.insert(parent, HitWhenHidden);
    assert!(is_hit(&mut game));
    game.remove::<HitWhenHidden>(parent);
    assert!(!is_hit(&mut game));
    game.insert(cube, Visibility::Visible);
    assert!(is_hit(&mut game));
}
