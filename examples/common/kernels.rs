//! Runs a simulation's compute shaders in the render graph, and adds up their times.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy::render::diagnostic::RecordDiagnostics;
use bevy::render::render_resource::{
    BindGroup, BindGroupEntry, BindGroupLayoutDescriptor, BindGroupLayoutEntries,
    CachedComputePipelineId, ComputePipelineDescriptor, IntoBindGroupLayoutEntryBuilderArray,
    PipelineCache, ShaderStages,
};
use bevy::render::renderer::RenderContext;
use bevy_gridworks::prelude::*;

/// The invocations in a workgroup of every kernel.
const GROUP_SIZE: u32 = 128;

/// A compute pipeline with one bind group of its own.
pub struct Kernel {
    layout: BindGroupLayoutDescriptor,
    pipeline: CachedComputePipelineId,
}

/// Whether a kernel searches an index of neighbours, which is then its second bind group.
#[derive(Clone, Copy, PartialEq)]
pub enum Searches {
    Yes,
    No,
}

impl Kernel {
    /// Has Bevy compile the shader at `path`, whose own `bindings` count up from 0.
    pub fn queue<const N: usize>(
        cache: &PipelineCache,
        assets: &AssetServer,
        path: &'static str,
        bindings: impl IntoBindGroupLayoutEntryBuilderArray<N>,
        searches: Searches,
    ) -> Self {
        let entries = BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, bindings);
        let layout = BindGroupLayoutDescriptor::new(path, &entries);
        let mut layouts = vec![layout.clone()];
        if searches == Searches::Yes {
            layouts.push(NeighbourPasses::bind_group_layout());
        }
        let pipeline = cache.queue_compute_pipeline(ComputePipelineDescriptor {
            label: Some(path.into()),
            layout: layouts,
            shader: assets.load(path),
            ..default()
        });
        Self { layout, pipeline }
    }

    pub fn is_ready(&self, cache: &PipelineCache) -> bool {
        cache.get_compute_pipeline(self.pipeline).is_some()
    }

    /// Records a pass with at least `count` invocations, if the kernel is ready.
    pub fn run(
        &self,
        context: &mut RenderContext,
        cache: &PipelineCache,
        count: u32,
        bindings: &[BindGroupEntry],
        index: Option<&BindGroup>,
    ) {
        let Some(pipeline) = cache.get_compute_pipeline(self.pipeline) else {
            return;
        };
        let layout = cache.get_bind_group_layout(&self.layout);
        let device = context.render_device();
        let bind_group = device.create_bind_group(&*self.layout.label, &layout, bindings);

        let mut pass = context.command_encoder().begin_compute_pass(&default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        if let Some(index) = index {
            pass.set_bind_group(1, index, &[]);
        }
        pass.dispatch_workgroups(count.div_ceil(GROUP_SIZE), 1, 1);
    }
}

/// Counts the passes of `record` towards [`GpuTimes::kernel_ms`]. Each `name` may occur once in a
/// frame. The app needs Bevy's `RenderDiagnosticsPlugin`.
pub fn timed(context: &mut RenderContext, name: &str, record: impl FnOnce(&mut RenderContext)) {
    let recorder = context.diagnostic_recorder();
    let recorder = recorder.as_deref();
    let span = recorder.time_span(context.command_encoder(), format!("kernels_{name}"));
    record(context);
    span.end(context.command_encoder());
}

/// What a frame has lately taken on the GPU.
#[derive(Default)]
pub struct GpuTimes {
    pub index_ms: f64,
    pub kernel_ms: f64,
    /// All of Bevy's own passes.
    pub draw_ms: f64,
}

impl GpuTimes {
    pub fn of(diagnostics: &DiagnosticsStore) -> Self {
        let mut times = Self::default();
        for diagnostic in diagnostics.iter() {
            let ms = diagnostic.smoothed().unwrap_or_default();
            match Vec::from_iter(diagnostic.path().components())[..] {
                ["render", name, "elapsed_gpu"] if name.starts_with("kernels_") => {
                    times.kernel_ms += ms;
                }
                ["render", _, "elapsed_gpu"] => times.draw_ms += ms,
                _ if *diagnostic.path() == Job::Broadphase.time_path() => times.index_ms = ms,
                _ => {}
            }
        }
        times
    }
}

impl std::fmt::Display for GpuTimes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "compute {:.2} ms (index {:.2}), drawing {:.1} ms",
            self.index_ms + self.kernel_ms,
            self.index_ms,
            self.draw_ms
        )
    }
}

/// A run condition for printing figures: it holds in every 120th frame, and in the app's last.
pub fn is_report_due(exits: MessageReader<AppExit>, mut frame_count: Local<u32>) -> bool {
    *frame_count += 1;
    frame_count.is_multiple_of(120) || !exits.is_empty()
}
