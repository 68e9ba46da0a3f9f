//! A job's kernels and buffers in the render world, and the recorder that fills Bevy's encoder.

use super::compiler::{Compiler, KernelSet};
use super::compiling::CompileMode;
use super::errors::{DeviceError, MissingSupport};
use super::job::Job;
use super::placement::{check_device, fall_back_to_cpu};
use super::reports::{MemoryPart, Reports};
use super::sets::GridworksSystems;
use super::shader_reload::ShaderReloads;
use bevy::core_pipeline::schedule::camera_driver;
use bevy::diagnostic::FrameCount;
use bevy::ecs::schedule::ScheduleLabel;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::renderer::{
    RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use bevy::render::{Extract, Render, RenderStartup, RenderSystems};
use gridworks_formats::Cause;
use gridworks_gpu::{Device, FrameTimer, GpuError, JobError, WgpuDevice, WgpuRecorder};
use std::any::TypeId;

/// Kernels and buffers of a job. They are made when they first have work, so an unused plugin
/// holds no memory, and they are dropped with a lost device.
///
/// A job may have several such states. They share its device, and add up in its diagnostics.
pub(crate) trait GpuState: Sized + Send + Sync + 'static {
    const JOB: Job;

    /// Builds the state. After an error, which is reported, the job leaves the render graph.
    fn new(device: &WgpuDevice) -> Result<Self, Cause>;

    /// Compiles every kernel that the state may come to need, so that no frame has to. A state that
    /// compiles some only as it records must list those here.
    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        Self::new(device)?;
        Ok(())
    }

    /// Leaves in the render world whatever only this state knows, before it is dropped.
    fn salvage(self, _render_world: &mut World) {}
}

/// The render world's resource that holds a [`GpuState`].
#[derive(Resource)]
pub(crate) enum GpuSlot<T: GpuState> {
    Unused,
    Ready(T),
    Refused,
}

impl<T: GpuState> GpuSlot<T> {
    /// The state, if it has had work before.
    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Ready(state) => Some(state),
            Self::Unused | Self::Refused => None,
        }
    }

    /// The state for changing, if it has had work before.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        match self {
            Self::Ready(state) => Some(state),
            Self::Unused | Self::Refused => None,
        }
    }
}

/// A handle to Bevy's device that counts one job's memory and time.
struct JobDevice {
    device: WgpuDevice,
    timer: FrameTimer,
    reported_bytes: u64,
}

#[derive(Resource, Default)]
struct JobDevices(HashMap<Job, JobDevice>);

/// Bevy's device, or why it cannot run kernels. The jobs' handles to it share compiled kernels.
#[derive(Resource)]
struct SharedDevice(Result<WgpuDevice, DeviceFault>);

#[derive(Clone)]
enum DeviceFault {
    Lacks(MissingSupport),
    Failed(GpuError),
}

impl SharedDevice {
    fn open(device: &RenderDevice, queue: &RenderQueue) -> Result<WgpuDevice, DeviceFault> {
        check_device(device).map_err(DeviceFault::Lacks)?;
        let raw_device = device.wgpu_device().clone();
        WgpuDevice::new(raw_device, wgpu::Queue::clone(queue)).map_err(DeviceFault::Failed)
    }

    fn for_job(&self) -> Result<JobDevice, Cause> {
        let device = match &self.0 {
            Ok(device) => device.for_job(),
            Err(DeviceFault::Lacks(missing)) => {
                return Err(DeviceError::CannotDraw(*missing).into());
            }
            Err(DeviceFault::Failed(error)) => return Err(error.clone().into()),
        };
        Ok(JobDevice {
            timer: FrameTimer::new(&device)?,
            device,
            reported_bytes: 0,
        })
    }
}

/// What a system in the render graph records with.
#[derive(SystemParam)]
pub(crate) struct GpuRecorder<'w, 's, T: GpuState> {
    pub context: RenderContext<'w, 's>,
    pub reports: Res<'w, Reports>,
    slot: ResMut<'w, GpuSlot<T>>,
    devices: ResMut<'w, JobDevices>,
    shared_device: Res<'w, SharedDevice>,
    compiler: Res<'w, Compiler>,
    frame: Res<'w, FrameCount>,
}

impl<T: GpuState> GpuRecorder<'_, '_, T> {
    /// The state, if it has had work before.
    pub fn state(&mut self) -> Option<&mut T> {
        self.slot.get_mut()
    }

    /// Whether the state can be used without waiting for a kernel. Work that can be put off asks
    /// this first.
    pub fn has_kernels(&self) -> bool {
        !self.compiler.hurry(TypeId::of::<T>())
    }

    /// How a state is to compile the pipelines that depend on what it draws.
    pub fn compile_mode(&self) -> CompileMode {
        self.compiler.mode()
    }

    /// The state, which is made if need be. It is `None` if the device cannot run the job.
    pub fn started_state(&mut self) -> Option<&mut T> {
        if matches!(*self.slot, GpuSlot::Unused) {
            *self.slot = match self.start() {
                Ok(state) => GpuSlot::Ready(state),
                Err(error) => {
                    self.reports.error(T::JOB, None, error);
                    self.reports.refuse(T::JOB);
                    GpuSlot::Refused
                }
            };
        }
        self.state()
    }

    /// Drops the state and its buffers, until there is work again.
    pub fn release(&mut self) {
        if matches!(*self.slot, GpuSlot::Ready(_)) {
            *self.slot = GpuSlot::Unused;
        }
    }

    /// Hands the state and Bevy's encoder to `record`, and times what it records.
    ///
    /// It returns `None`, without a call, if the device cannot run the job.
    pub fn record<R>(&mut self, record: impl FnOnce(&mut T, &mut WgpuRecorder) -> R) -> Option<R> {
        self.started_state()?;
        let state = self.slot.get_mut()?;
        let JobDevice { device, timer, .. } = self.devices.0.get_mut(&T::JOB)?;
        let mut recorder = WgpuRecorder::new(device, self.context.command_encoder());
        let result = timer.span(&mut recorder, self.frame.0, |recorder| {
            record(state, recorder)
        });
        Some(result)
    }

    /// Does as [`Self::record`] for work that the CPU can do instead, and returns whether the GPU has
    /// taken it. It has not while the kernels are being compiled, or after any error.
    ///
    /// Only the device's errors are reported here. The CPU finds a fault of the input again.
    pub fn try_record<E: JobError>(
        &mut self,
        record: impl FnOnce(&mut T, &mut WgpuRecorder) -> Result<(), E>,
    ) -> bool {
        if !self.has_kernels() {
            return false;
        }
        let Some(result) = self.record(record) else {
            return false;
        };
        if let Err(error) = &result
            && let Some(gpu_error) = error.device_error()
        {
            fall_back_to_cpu(&self.reports, T::JOB, gpu_error);
        }
        result.is_ok()
    }

    fn start(&mut self) -> Result<T, Cause> {
        if !self.devices.0.contains_key(&T::JOB) {
            let job_device = self.shared_device.for_job()?;
            self.devices.0.insert(T::JOB, job_device);
        }
        T::new(&self.devices.0[&T::JOB].device)
    }
}

/// A run condition: whether [`GpuRecorder::has_kernels`]. Ask it only when there is work.
pub(crate) fn has_kernels<T: GpuState>(compiler: Res<Compiler>) -> bool {
    !compiler.hurry(TypeId::of::<T>())
}

/// Drops every [`GpuState`]: for a new device, and after a shader has been edited.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ResetGpuStates;

/// Gives the render world a [`GpuSlot`] for `T`.
pub(crate) fn add_gpu_state<T: GpuState>(render_app: &mut SubApp) {
    let mut compiler = render_app.world_mut().resource_mut::<Compiler>();
    compiler.add(KernelSet {
        state: TypeId::of::<T>(),
        compile: compile_kernels::<T>,
    });
    render_app
        .insert_resource(GpuSlot::<T>::Unused)
        .add_systems(ResetGpuStates, reset_state::<T>);
}

fn compile_kernels<T: GpuState>(device: &WgpuDevice) -> Result<(), Cause> {
    FrameTimer::new(device)?;
    T::compile_kernels(device)
}

pub(super) fn add_render_systems(render_app: &mut SubApp) {
    render_app
        .init_resource::<JobDevices>()
        .init_schedule(ResetGpuStates)
        .configure_sets(
            RenderGraph,
            (
                GridworksSystems::BeforeJobs,
                GridworksSystems::Render,
                GridworksSystems::AfterJobs,
            )
                .chain()
                .in_set(RenderGraphSystems::Render)
                .before(camera_driver),
        )
        .add_systems(RenderStartup, reset_states)
        .add_systems(
            RenderGraph,
            report_usage
                .in_set(RenderGraphSystems::Finish)
                .run_if(has_usage_to_report),
        );
    if cfg!(debug_assertions) {
        let note = note_reloaded_shaders.run_if(has_reloaded_shaders);
        let reset = reset_states
            .in_set(RenderSystems::PrepareAssets)
            .run_if(resource_exists::<ShadersReloaded>);
        render_app
            .add_systems(ExtractSchedule, note)
            .add_systems(Render, reset);
    }
}

/// Asks for a reset. Extraction cannot do that itself, since no schedule can run from its commands.
#[derive(Resource)]
struct ShadersReloaded;

fn has_reloaded_shaders(reloads: Extract<Res<ShaderReloads>>) -> bool {
    reloads.is_changed() && !reloads.is_added()
}

fn note_reloaded_shaders(mut commands: Commands) {
    commands.insert_resource(ShadersReloaded);
}

fn reset_states(render_world: &mut World) {
    render_world.remove_resource::<ShadersReloaded>();
    render_world.run_schedule(ResetGpuStates);

    let devices = std::mem::take(&mut render_world.resource_mut::<JobDevices>().0);
    let reports = render_world.resource::<Reports>();
    for job in devices.into_keys() {
        reports.memory(job, MemoryPart::RenderGraph, 0);
    }

    let device = SharedDevice::open(render_world.resource(), render_world.resource());
    let mut compiler = render_world.resource_mut::<Compiler>();
    compiler.restart(device.as_ref().ok());
    render_world.insert_resource(SharedDevice(device));
}

fn reset_state<T: GpuState>(render_world: &mut World) {
    let mut slot = render_world.resource_mut::<GpuSlot<T>>();
    let old_slot = std::mem::replace(&mut *slot, GpuSlot::Unused);
    if let GpuSlot::Ready(state) = old_slot {
        state.salvage(render_world);
    }
}

fn has_usage_to_report(devices: Res<JobDevices>) -> bool {
    devices.0.values().any(|job_device| {
        let held_bytes = job_device.device.memory().held_bytes();
        job_device.timer.is_waiting() || held_bytes != job_device.reported_bytes
    })
}

fn report_usage(mut devices: ResMut<JobDevices>, reports: Res<Reports>) {
    for (job, job_device) in &mut devices.0 {
        for ms in take_frame_times(&mut job_device.timer) {
            reports.measure(job.time_path(), ms);
        }

        let held_bytes = job_device.device.memory().held_bytes();
        if held_bytes != job_device.reported_bytes {
            job_device.reported_bytes = held_bytes;
            reports.memory(*job, MemoryPart::RenderGraph, held_bytes);
        }
    }
}

/// The milliseconds of the spans that have arrived, added up for each frame.
fn take_frame_times(timer: &mut FrameTimer) -> Vec<f64> {
    let mut totals = Vec::new();
    let mut last_frame = None;
    while let Some((frame, ms)) = timer.take() {
        match totals.last_mut() {
            Some(total) if last_frame == Some(frame) => *total += ms,
            _ => totals.push(ms),
        }
        last_frame = Some(frame);
    }
    totals
}
