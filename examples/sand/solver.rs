//! A step of the sand. Grains are poured, Gridworks indexes them, and each lists its partners and
//! moves through several substeps. Halfway through, the index is built again.

use super::common::kernels::{Kernel, Searches, timed};
use super::ground::Ground;
use super::pile::Pile;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::extract_resource::ExtractResourcePlugin;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized, texture_3d, uniform_buffer,
};
use bevy::render::render_resource::{
    BindGroup, BindGroupEntries, BindingResource, PipelineCache, ShaderType, TextureSampleType,
    TextureView, UniformBuffer,
};
use bevy::render::renderer::{RenderContext, RenderDevice, RenderGraph, RenderQueue};
use bevy::render::storage::{GpuShaderBuffer, ShaderBuffer};
use bevy::render::texture::GpuImage;
use bevy::render::{Render, RenderApp, RenderStartup, RenderSystems};
use bevy_gridworks::prelude::*;

pub const SHADERS: [&str; 4] = [
    "sand/pour.wgsl",
    "sand/measure.wgsl",
    "sand/pair.wgsl",
    "sand/substep.wgsl",
];

/// A frame takes one step of this length, or none.
const STEP_SECONDS: f32 = 1.0 / 60.0;
/// How often a step searches for partners. It is even, so the springs end where they began.
const ROUND_COUNT: usize = 2;
/// The substeps that share one search. It is odd, so the grains end in the buffer they began in.
const SUBSTEP_COUNT: usize = 7;

// `assets/sand/pour.wgsl` knows these three too.
const STREAM_COUNT: u32 = 3;
const LAYER_SPACING: f32 = 1.125;
const TOP_SPEED: f32 = 45.0;
// These two are for a million grains.
const STREAM_SIZE: f32 = 500.0;
const SPOUT_HEIGHT: f32 = 150.0;

#[derive(ShaderType, Default)]
struct Settings {
    field_corner: Vec3,
    texel_size: f32,
    capacity: u32,
    /// How many grains there are, with the new ones.
    count: u32,
    /// How many grains this step adds.
    poured_count: u32,
    /// How many grains lie side by side in a stream.
    stream_size: u32,
    spout_height: f32,
    /// How far the first grains would have fallen by now.
    fallen_distance: f32,
    substep_seconds: f32,
}

#[derive(Resource)]
struct Solver {
    pour: Kernel,
    measure: Kernel,
    pair: Kernel,
    substep: Kernel,
    settings: UniformBuffer<Settings>,
    /// How far the sand is behind the clock.
    lag_seconds: f32,
    /// Whether this frame takes a step.
    is_stepping: bool,
    /// Whether Gridworks has had an index for us in the last frame.
    has_index: bool,
}

pub fn plugin(app: &mut App) {
    app.add_plugins(ExtractResourcePlugin::<Pile>::default());
    let passes = (
        pour.before(BroadphaseSystems::IndexBuffers)
            .in_set(GridworksSystems::BeforeJobs),
        solve
            .after(BroadphaseSystems::IndexBuffers)
            .in_set(GridworksSystems::AfterJobs),
    );
    let has_ground = resource_exists::<Ground>;
    app.sub_app_mut(RenderApp)
        .add_systems(RenderStartup, queue_kernels)
        .add_systems(
            Render,
            plan_step
                .in_set(RenderSystems::PrepareResources)
                .run_if(has_ground),
        )
        .add_systems(RenderGraph, passes.run_if(has_ground));
}

fn queue_kernels(mut commands: Commands, cache: Res<PipelineCache>, assets: Res<AssetServer>) {
    let settings = uniform_buffer::<Settings>(false);
    let field = texture_3d(TextureSampleType::Float { filterable: false });
    let read = storage_buffer_read_only_sized(false, None);
    let write = storage_buffer_sized(false, None);

    let [pour, measure, pair, substep] = SHADERS;
    let pour_bindings = (settings, write, write);
    let measure_bindings = (settings, field, read, write);
    let pair_bindings = (settings, read, read, write, write, write);
    let substep_bindings = (settings, field, read, read, write, write);
    commands.insert_resource(Solver {
        pour: Kernel::queue(&cache, &assets, pour, pour_bindings, Searches::No),
        measure: Kernel::queue(&cache, &assets, measure, measure_bindings, Searches::Yes),
        pair: Kernel::queue(&cache, &assets, pair, pair_bindings, Searches::Yes),
        substep: Kernel::queue(&cache, &assets, substep, substep_bindings, Searches::No),
        settings: default(),
        lag_seconds: 0.0,
        is_stepping: false,
        has_index: false,
    });
}

/// Decides whether this frame takes a step, and how many grains that pours.
fn plan_step(
    mut solver: ResMut<Solver>,
    pile: Res<Pile>,
    ground: Res<Ground>,
    time: Res<Time>,
    cache: Res<PipelineCache>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    let kernels = [&solver.pour, &solver.measure, &solver.pair, &solver.substep];
    let is_ready = solver.has_index && kernels.iter().all(|kernel| kernel.is_ready(&cache));
    solver.lag_seconds = (solver.lag_seconds + time.delta_secs()).min(1.4 * STEP_SECONDS);
    solver.is_stepping = is_ready && solver.lag_seconds > STEP_SECONDS / 2.0;
    if !solver.is_stepping {
        return;
    }
    solver.lag_seconds -= STEP_SECONDS;

    let last_step = solver.settings.get();
    let stream_size = (STREAM_SIZE * pile.scale().powi(2)) as u32;
    let fallen_distance = last_step.fallen_distance + TOP_SPEED * STEP_SECONDS;
    let layer_count = (fallen_distance / LAYER_SPACING) as u32 + 1;
    let count = layer_count
        .saturating_mul(STREAM_COUNT * stream_size)
        .min(pile.capacity);
    let settings = Settings {
        field_corner: ground.corner,
        texel_size: ground.texel_size,
        capacity: pile.capacity,
        count,
        poured_count: count - last_step.count,
        stream_size,
        spout_height: SPOUT_HEIGHT * pile.scale(),
        fallen_distance,
        substep_seconds: STEP_SECONDS / (ROUND_COUNT * SUBSTEP_COUNT) as f32,
    };
    solver.settings.set(settings);
    solver.settings.write_buffer(&device, &queue);
}

/// All that the passes of a step bind and run.
#[derive(SystemParam)]
struct Resources<'w> {
    pile: Res<'w, Pile>,
    ground: Res<'w, Ground>,
    buffers: Res<'w, RenderAssets<GpuShaderBuffer>>,
    images: Res<'w, RenderAssets<GpuImage>>,
    cache: Res<'w, PipelineCache>,
}

impl Resources<'_> {
    fn buffer(&self, handle: &Handle<ShaderBuffer>) -> BindingResource<'_> {
        let asset = self
            .buffers
            .get(handle)
            .expect("the buffers are older than the ground");
        asset.buffer.as_entire_binding()
    }

    fn field(&self) -> &TextureView {
        let image = self.images.get(&self.ground.signed_distances);
        &image.expect("the field has been flooded").texture_view
    }

    fn measure(&self, context: &mut RenderContext, solver: &Solver, index: &BindGroup) {
        let bindings = BindGroupEntries::sequential((
            &solver.settings,
            self.field(),
            self.buffer(&self.pile.grains[0]),
            self.buffer(&self.pile.gauges),
        ));
        let count = solver.settings.get().count;
        solver
            .measure
            .run(context, &self.cache, count, &bindings, Some(index));
    }

    /// Lists each grain's partners, and takes the substeps that share those lists.
    fn solve_round(
        &self,
        context: &mut RenderContext,
        solver: &Solver,
        index: &BindGroup,
        round: usize,
    ) {
        let Pile {
            grains,
            springs,
            partners,
            ..
        } = &*self.pile;
        let count = solver.settings.get().count;
        let new_springs = &springs[(round + 1) % 2];
        let bindings = BindGroupEntries::sequential((
            &solver.settings,
            self.buffer(&grains[0]),
            self.buffer(&springs[round % 2]),
            self.buffer(&grains[1]),
            self.buffer(new_springs),
            self.buffer(partners),
        ));
        solver
            .pair
            .run(context, &self.cache, count, &bindings, Some(index));

        for substep in 0..SUBSTEP_COUNT {
            let bindings = BindGroupEntries::sequential((
                &solver.settings,
                self.field(),
                self.buffer(&grains[(substep + 1) % 2]),
                self.buffer(partners),
                self.buffer(&grains[substep % 2]),
                self.buffer(new_springs),
            ));
            solver
                .substep
                .run(context, &self.cache, count, &bindings, None);
        }
    }
}

fn pour(mut context: RenderContext, solver: Res<Solver>, resources: Resources) {
    if !solver.is_stepping {
        return;
    }
    let bindings = BindGroupEntries::sequential((
        &solver.settings,
        resources.buffer(&resources.pile.grains[0]),
        resources.buffer(&resources.pile.gauges),
    ));
    // One invocation resets the gauges, even when all grains have been poured.
    let count = solver.settings.get().poured_count.max(1);
    timed(&mut context, "pour", |context| {
        solver
            .pour
            .run(context, &resources.cache, count, &bindings, None);
    });
}

fn solve(mut passes: NeighbourPasses, mut solver: ResMut<Solver>, resources: Resources) {
    let index = passes.bind_group(resources.pile.index);
    solver.has_index = index.is_some();
    let Some(index) = index.filter(|_| solver.is_stepping) else {
        return;
    };

    timed(passes.context(), "measure", |context| {
        resources.measure(context, &solver, &index);
    });
    for round in 0..ROUND_COUNT {
        // Gridworks has built the first round's index.
        if round > 0 {
            passes.rebuild(resources.pile.index);
        }
        timed(passes.context(), &format!("round_{round}"), |context| {
            resources.solve_round(context, &solver, &index, round);
        });
    }
}
