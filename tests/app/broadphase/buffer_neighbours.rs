//! Indices of points in the user's buffers, searched by the user's shader and by batches.

use crate::harness::{Game, read_words};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_resource::binding_types::storage_buffer_sized;
use bevy::render::render_resource::{
    BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries, Buffer,
    CachedComputePipelineId, ComputePipelineDescriptor, PipelineCache, ShaderStages,
};
use bevy::render::renderer::RenderGraph;
use bevy::shader::ShaderDefVal;
use bevy_gridworks::broadphase::BufferNeighbourBatch;
use bevy_gridworks::broadphase::points::{MAX_K, NeighbourBatch, NeighbourError};
use bevy_gridworks::prelude::*;

const POINT_COUNT: usize = 64;

/// Each point notes its neighbours and its nearest. Then it mirrors itself about x = 0 if its index
/// is odd, so the next search has another answer.
const USER_SHADER: &str = "
    #import gridworks::neighbours::{
        neighbours_get, neighbours_index_of, neighbours_nearest, neighbours_next,
        neighbours_query_of, neighbours_within,
    }

    @group(1) @binding(0) var<storage, read_write> positions: array<vec2f>;
    @group(1) @binding(1) var<storage, read_write> seen: array<vec2u>;

    @compute @workgroup_size(64)
    fn main(@builtin(local_invocation_index) slot: u32) {
        var count = 0u;
        var search = neighbours_within(neighbours_query_of(slot));
        while neighbours_next(&search) {
            count += 1u;
        }
        var nearest = neighbours_nearest(neighbours_query_of(slot), 1u);

        let index = neighbours_index_of(slot);
        seen[index] = vec2(count, neighbours_get(&nearest, 0u).index);
        positions[index] *= select(1.0, -1.0, index % 2u == 1u);
    }";

#[derive(Resource, ExtractResource, Clone)]
struct Simulation {
    shader: Handle<Shader>,
    index: Entity,
    positions: Buffer,
    /// What the shader sees before the rebuild, and after it.
    seen: [Buffer; 2],
}

fn simulation_plugin(app: &mut App) {
    app.add_plugins((
        BroadphasePlugin,
        ExtractResourcePlugin::<Simulation>::default(),
    ));
    let simulate = simulate
        .in_set(GridworksSystems::AfterJobs)
        .run_if(resource_exists::<Simulation>);
    app.sub_app_mut(RenderApp)
        .add_systems(RenderGraph, simulate);
}

fn simulate(
    mut passes: NeighbourPasses,
    simulation: Res<Simulation>,
    cache: Res<PipelineCache>,
    mut pipeline_id: Local<Option<CachedComputePipelineId>>,
) {
    let write = storage_buffer_sized(false, None);
    let entries = BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, (write, write));
    let layout = BindGroupLayoutDescriptor::new("test", &entries);
    let pipeline_id = *pipeline_id.get_or_insert_with(|| {
        cache.queue_compute_pipeline(ComputePipelineDescriptor {
            layout: vec![NeighbourPasses::bind_group_layout(), layout.clone()],
            shader: simulation.shader.clone(),
            shader_defs: vec![ShaderDefVal::UInt("NEIGHBOURS_GROUP".into(), 0)],
            ..default()
        })
    });
    let pipeline = cache.get_compute_pipeline(pipeline_id);
    let (Some(pipeline), Some(index)) = (pipeline, passes.bind_group(simulation.index)) else {
        return;
    };

    for (round, seen) in simulation.seen.iter().enumerate() {
        if round > 0 {
            passes.rebuild(simulation.index);
        }
        let context = passes.context();
        let entries = (
            simulation.positions.as_entire_binding(),
            seen.as_entire_binding(),
        );
        let bind_group = context.render_device().create_bind_group(
            "test",
            &cache.get_bind_group_layout(&layout),
            &BindGroupEntries::sequential(entries),
        );
        let mut pass = context.command_encoder().begin_compute_pass(&default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &index, &[]);
        pass.set_bind_group(1, &bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }
}

/// 2D points along x, a unit apart.
fn row_of_points() -> Vec<[f32; 2]> {
    Vec::from_iter((0..POINT_COUNT).map(|index| [index as f32 + 10.0, 1.0]))
}

fn start_simulation(game: &mut Game, max_tests: u32) -> Simulation {
    let positions = game.create_storage_buffer(bytemuck::cast_slice(&row_of_points()));
    let index = BufferNeighbours::new_2d(positions.clone()).with_grid(2.0);
    let simulation = Simulation {
        shader: game.add_asset(Shader::from_wgsl(USER_SHADER, "test.wgsl")),
        index: game.spawn(index.with_max_tests(max_tests)),
        positions,
        seen: [(); 2].map(|()| game.create_storage_buffer(&[0; 8 * POINT_COUNT])),
    };
    game.insert_resource(simulation.clone());
    simulation
}

#[test]
fn a_users_shader_searches_the_index_of_its_frame_and_a_rebuilt_one() {
    let mut game = Game::with_renderer(default(), simulation_plugin);
    let simulation = start_simulation(&mut game, 100);
    let gpu = game.gpu();
    game.wait_until(|_| read_words(&gpu, &simulation.seen[1])[0] != 0);

    // Of two that are equally near, point 20 takes the lower.
    let of_point_20 = |seen: &Buffer| read_words(&gpu, seen)[40..42].to_vec();
    assert_eq!(of_point_20(&simulation.seen[0]), [4, 19]);
    assert_eq!(of_point_20(&simulation.seen[1]), [2, 18]);
    game.frames(8);
    assert_eq!(game.errors(), []);
}

#[test]
fn a_cap_that_a_users_shader_hits_is_reported_once() {
    let mut game = Game::with_renderer(default(), simulation_plugin);
    let simulation = start_simulation(&mut game, 1);
    assert!(
        game.error_of(simulation.index)
            .contains("raise `max_tests`")
    );
    let error = game.errors()[0].downcast_ref::<NeighbourError>();
    assert!(matches!(error, Some(NeighbourError::Capped { .. })));
}

#[test]
fn a_batch_needs_no_shader_and_its_faults_are_reported() {
    let mut game = Game::with_renderer(default(), BroadphasePlugin);
    let mut points = row_of_points();
    points[5][1] = f32::NAN;
    let positions = game.create_storage_buffer(bytemuck::cast_slice(&points));
    let layers = Vec::from_iter((0..POINT_COUNT as u32).map(|index| 1u32 << (index % 2)));
    let layers = game.create_storage_buffer(bytemuck::cast_slice(&layers));
    let places = game.create_storage_buffer(bytemuck::cast_slice(&[15.0f32, 0.0, -1e6, 0.0]));
    let neighbours = game.create_storage_buffer(&[0; 2 * 2 * 8]);
    let counts = game.create_storage_buffer(&[0; 2 * 4]);
    let index_with = |batch: NeighbourBatch| {
        let batch = BufferNeighbourBatch::new(batch, neighbours.clone(), counts.clone());
        BufferNeighbours::new_2d(positions.clone())
            .with_layers(layers.clone())
            .with_batch(batch.with_positions(places.clone()))
    };

    let entity = game.spawn(index_with(NeighbourBatch::nearest(2).with_mask(2)));
    assert!(game.error_of(entity).contains("that of point 5"));
    let indices = Vec::from_iter(read_words(&game.gpu(), &neighbours).into_iter().step_by(2));
    assert_eq!(indices, [3, 7, 1, 3]);
    assert_eq!(read_words(&game.gpu(), &counts), [2, 2]);

    let cases = [
        (index_with(NeighbourBatch::nearest(MAX_K + 1)), "k is 257"),
        (index_with(NeighbourBatch::within(-1.0, 2)), "radius is -1"),
        (
            index_with(NeighbourBatch::within(3.0, 2)).with_grid(2.0),
            "is only 2",
        ),
        (
            index_with(NeighbourBatch::nearest(3)),
            "`neighbours` has 32 bytes, and needs 48",
        ),
    ];
    for (index, expected) in cases {
        let entity = game.spawn(index);
        let error = game.error_of(entity);
        assert!(error.contains(expected), "{error}");
    }
}
