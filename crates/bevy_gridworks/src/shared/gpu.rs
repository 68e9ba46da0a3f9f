//! A job's place in the render world.

use super::{Job, Reports};
use bevy::core_pipeline::schedule::camera_driver;
use bevy::diagnostic::FrameCount;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::prelude::*;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue};
use bevy::render::{RenderApp, RenderStartup};
use gridworks_formats::Cause;
use gridworks_gpu::wgpu::Queue;
use gridworks_gpu::{Device, FrameTimer, GROUP_SIZE, Place, WgpuDevice, WgpuRecorder};
use serde::{Deserialize, Serialize};

/// Where a job runs. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RunOn {
    /// On Bevy's GPU, before the cameras draw. Results reach systems a few frames later.
    ///
    /// In an app without a renderer or compute shaders it means [`Self::SameStep`]. The CPU takes work too large for the device.
    #[default]
    RenderGraph,
    /// Ready within the frame, from [`Self::Cpu`] or [`Self::OwnGpu`], whichever measures faster as the app runs.
    SameStep,
    /// Ready within the frame, from a second device, which needs no renderer. Pairs and fields are found there; for the other
    /// jobs it means [`Self::Cpu`].
    OwnGpu,
    /// On the CPU's threads. Pairs, fields and hits are ready in the same frame; clouds and volumes build in the background.
    Cpu,
}

impl RunOn {
    /// For work that cannot wait for the render graph.
    pub(crate) fn same_step_place(self) -> Place {
        match self {
            Self::RenderGraph | Self::SameStep => Place::Fastest,
            Self::OwnGpu => Place::Gpu,
            Self::Cpu => Place::Cpu,
        }
    }
}

/// What the main world can know of the GPU.
#[derive(SystemParam)]
pub(crate) struct Renderer<'w>(Option<Res<'w, RenderDevice>>);

impl Renderer<'_> {
    /// Whether a job with this setting runs in the render graph.
    pub fn takes(&self, run_on: RunOn) -> bool {
        let limits = self.0.as_ref().filter(|_| run_on == RunOn::RenderGraph).map(|device| device.limits());
        limits.is_some_and(|limits| {
            limits.max_compute_invocations_per_workgroup >= GROUP_SIZE
                && limits.max_storage_buffers_per_shader_stage >= 8
        })
    }

    /// `None` if it runs in the render graph.
    pub fn same_step_place(&self, run_on: RunOn) -> Option<Place> {
        (!self.takes(run_on)).then(|| run_on.same_step_place())
    }

    pub fn is_there(&self) -> bool {
        self.0.is_some()
    }

    pub fn max_texture_side(&self, is_3d: bool) -> u32 {
        let limits = self.0.as_ref().map(|device| device.limits());
        limits.map_or(
            u32::MAX,
            |limits| if is_3d { limits.max_texture_dimension_3d } else { limits.max_texture_dimension_2d },
        )
    }
}

/// A job's kernels and buffers. They are made when it first has work, so an unused plugin compiles nothing.
pub(crate) trait GpuJob: Sized + Send + Sync + 'static {
    const JOB: Job;

    fn new(device: &WgpuDevice) -> Result<Self, Cause>;
}

#[derive(Resource)]
enum Slot<T: GpuJob> {
    Unused,
    Ready { state: T, device: WgpuDevice, timer: FrameTimer, reported_bytes: u64 },
    Broken,
}

/// What a job's systems in the render graph work with.
#[derive(SystemParam)]
pub(crate) struct Pass<'w, 's, T: GpuJob> {
    pub context: RenderContext<'w, 's>,
    pub reports: Res<'w, Reports>,
    slot: ResMut<'w, Slot<T>>,
    queue: Res<'w, RenderQueue>,
    frame: Res<'w, FrameCount>,
}

impl<T: GpuJob> Pass<'_, '_, T> {
    /// The job's state, if it has recorded before.
    pub fn state(&mut self) -> Option<&mut T> {
        if let Slot::Ready { state, .. } = &mut *self.slot { Some(state) } else { None }
    }

    /// Hands Bevy's encoder to `record`, and times what it records. `None` if the device cannot run the job.
    pub fn record<R>(&mut self, record: impl FnOnce(&mut T, &mut WgpuRecorder) -> R) -> Option<R> {
        if matches!(*self.slot, Slot::Unused) {
            *self.slot = self.reports.check(T::JOB, None, self.start()).unwrap_or(Slot::Broken);
        }
        let Slot::Ready { state, device, timer, .. } = &mut *self.slot else { return None };
        let mut recorder = WgpuRecorder::new(device, self.context.command_encoder());
        Some(timer.span(&mut recorder, self.frame.0, |recorder| record(state, recorder)))
    }

    fn start(&self) -> Result<Slot<T>, Cause> {
        let device = WgpuDevice::new(self.context.render_device().wgpu_device().clone(), Queue::clone(&self.queue))?;
        Ok(Slot::Ready { state: T::new(&device)?, timer: FrameTimer::new(&device)?, device, reported_bytes: 0 })
    }
}

/// Runs `pass` in the render graph once a frame, before any camera. Returns the render app, if there is one.
pub(crate) fn add_frame_pass<T: GpuJob, M>(
    app: &mut App,
    pass: impl IntoScheduleConfigs<ScheduleSystem, M>,
) -> Option<&mut SubApp> {
    let render_app = app.get_sub_app_mut(RenderApp)?;
    render_app
        .add_systems(RenderStartup, |mut commands: Commands| commands.insert_resource(Slot::<T>::Unused))
        .add_systems(RenderGraph, pass.in_set(RenderGraphSystems::Render).before(camera_driver))
        .add_systems(RenderGraph, report_usage::<T>.in_set(RenderGraphSystems::Finish));
    Some(render_app)
}

fn report_usage<T: GpuJob>(mut slot: ResMut<Slot<T>>, reports: Res<Reports>) {
    let Slot::Ready { device, timer, reported_bytes, .. } = &mut *slot else { return };
    let spans: Vec<_> = std::iter::from_fn(|| timer.take()).collect();
    for frame in spans.chunk_by(|a, b| a.0 == b.0) {
        reports.measure(T::JOB.time_path(), frame.iter().map(|(_, ms)| ms).sum());
    }
    let bytes = device.memory().held_bytes();
    if std::mem::replace(reported_bytes, bytes) != bytes {
        reports.measure(T::JOB.memory_path(), bytes as f64);
    }
}
