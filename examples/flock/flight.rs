//! A frame of the flock: the boids fly, Gridworks indexes them, and each steers by its neighbours.

use super::common::bodies::zeroed_buffer;
use super::common::kernels::{Kernel, Searches, timed};
use bevy::prelude::*;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized, uniform_buffer,
};
use bevy::render::render_resource::{BindGroupEntries, PipelineCache, ShaderType, UniformBuffer};
use bevy::render::renderer::{RenderContext, RenderGraph, RenderQueue};
use bevy::render::storage::{GpuShaderBuffer, ShaderBuffer};
use bevy::render::{RenderApp, RenderStartup};
use bevy_gridworks::prelude::*;

pub const FLY_SHADER: &str = "flock/fly.wgsl";
pub const STEER_SHADER: &str = "flock/steer.wgsl";

/// A boid starts with its position. `assets/flock/boid.wgsl` has the rest.
const BOID_BYTES: u32 = 32;
const ACCELERATION_BYTES: u32 = 16;
/// How far a boid sees.
const SIGHT: f32 = 2.5;
/// After a longer frame the flock falls behind the clock, since a long step would scatter it.
const MAX_STEP_SECONDS: f32 = 1.0 / 30.0;

#[derive(Resource, ExtractResource, Clone)]
pub struct Flock {
    pub count: u32,
    pub boids: Handle<ShaderBuffer>,
    accelerations: Handle<ShaderBuffer>,
    /// The entity with the [`BufferNeighbours`].
    index: Entity,
}

impl Flock {
    pub fn spawn(commands: &mut Commands, buffers: &mut Assets<ShaderBuffer>, count: u32) -> Self {
        let boids = buffers.add(zeroed_buffer(count, BOID_BYTES));
        let positions = GpuSlice::new(boids.clone()).with_stride(BOID_BYTES);
        let index = BufferNeighbours::new(positions).with_grid(SIGHT);
        Self {
            count,
            boids,
            accelerations: buffers.add(zeroed_buffer(count, ACCELERATION_BYTES)),
            index: commands.spawn(index).id(),
        }
    }

    /// The size of the flock, against that of a million boids which fly as closely.
    pub fn scale(&self) -> f32 {
        (self.count as f32 / 1e6).cbrt()
    }
}

#[derive(ShaderType, Default)]
struct Settings {
    count: u32,
    scale: f32,
    /// How long the flock has flown.
    seconds: f32,
    step_seconds: f32,
}

#[derive(Resource)]
struct Flight {
    fly: Kernel,
    steer: Kernel,
    settings: UniformBuffer<Settings>,
}

pub fn plugin(app: &mut App) {
    app.add_plugins(ExtractResourcePlugin::<Flock>::default());
    let passes = (
        fly.before(BroadphaseSystems::IndexBuffers)
            .in_set(GridworksSystems::BeforeJobs),
        steer
            .after(BroadphaseSystems::IndexBuffers)
            .in_set(GridworksSystems::AfterJobs),
    );
    app.sub_app_mut(RenderApp)
        .add_systems(RenderStartup, queue_kernels)
        .add_systems(RenderGraph, passes.run_if(resource_exists::<Flock>));
}

fn queue_kernels(mut commands: Commands, cache: Res<PipelineCache>, assets: Res<AssetServer>) {
    let read = storage_buffer_read_only_sized(false, None);
    let write = storage_buffer_sized(false, None);
    let bindings = (uniform_buffer::<Settings>(false), read, write);
    commands.insert_resource(Flight {
        fly: Kernel::queue(&cache, &assets, FLY_SHADER, bindings, Searches::No),
        steer: Kernel::queue(&cache, &assets, STEER_SHADER, bindings, Searches::Yes),
        settings: default(),
    });
}

fn fly(
    mut context: RenderContext,
    mut flight: ResMut<Flight>,
    flock: Res<Flock>,
    buffers: Res<RenderAssets<GpuShaderBuffer>>,
    cache: Res<PipelineCache>,
    queue: Res<RenderQueue>,
    time: Res<Time>,
) -> Result {
    let settings = flight.settings.get_mut();
    settings.count = flock.count;
    settings.scale = flock.scale();
    settings.step_seconds = time.delta_secs().min(MAX_STEP_SECONDS);
    settings.seconds += settings.step_seconds;
    flight
        .settings
        .write_buffer(context.render_device(), &queue);

    let [boids, accelerations] = find_buffers(&flock, &buffers)?;
    let bindings = BindGroupEntries::sequential((
        &flight.settings,
        accelerations.buffer.as_entire_binding(),
        boids.buffer.as_entire_binding(),
    ));
    timed(&mut context, "fly", |context| {
        flight
            .fly
            .run(context, &cache, flock.count, &bindings, None);
    });
    Ok(())
}

fn steer(
    mut passes: NeighbourPasses,
    flight: Res<Flight>,
    flock: Res<Flock>,
    buffers: Res<RenderAssets<GpuShaderBuffer>>,
    cache: Res<PipelineCache>,
) -> Result {
    let Some(index) = passes.bind_group(flock.index) else {
        return Ok(());
    };
    // Until they first fly, all boids are in one place.
    if !flight.fly.is_ready(&cache) {
        return Ok(());
    }

    let [boids, accelerations] = find_buffers(&flock, &buffers)?;
    let bindings = BindGroupEntries::sequential((
        &flight.settings,
        boids.buffer.as_entire_binding(),
        accelerations.buffer.as_entire_binding(),
    ));
    timed(passes.context(), "steer", |context| {
        flight
            .steer
            .run(context, &cache, flock.count, &bindings, Some(&index));
    });
    Ok(())
}

fn find_buffers<'a>(
    flock: &Flock,
    buffers: &'a RenderAssets<GpuShaderBuffer>,
) -> Result<[&'a GpuShaderBuffer; 2]> {
    let find = |handle| {
        buffers
            .get(handle)
            .ok_or("a buffer of the flock is not on the GPU")
    };
    Ok([find(&flock.boids)?, find(&flock.accelerations)?])
}
