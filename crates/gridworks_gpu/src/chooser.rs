//! Runs a job that must end within its step on the CPU or on a GPU of its own, whichever has measured faster.

use crate::{GpuError, Race, WgpuDevice};
use std::thread::JoinHandle;
use std::time::Instant;

/// No GPU is there and back in less, so none is opened or tried for such work.
const ROUND_TRIP_MS: f64 = 0.5;

/// Where a job runs that must end within its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Both are timed now and then. The GPU is opened in the background, and only once the CPU takes long enough.
    Fastest,
    /// The CPU's threads.
    Cpu,
    /// A wgpu device of the job's own.
    Gpu,
}

enum Slot<J, E> {
    Closed,
    Opening(JoinHandle<Result<J, E>>),
    Open(Result<J, E>),
}

/// Holds the kernels and buffers `J` of a job with errors `E`, and the measurements that choose between them and the CPU.
pub struct Chooser<J, E> {
    new_job: fn(&WgpuDevice) -> Result<J, E>,
    slot: Slot<J, E>,
    /// The place that the slot was opened for. A driver that runs on the CPU is not worth a trial.
    opened_for: Place,
    race: Race,
    used_gpu: bool,
}

impl<J: Send + 'static, E: From<GpuError> + Clone + Send + 'static> Chooser<J, E> {
    /// It opens no device yet.
    pub fn new(new_job: fn(&WgpuDevice) -> Result<J, E>) -> Self {
        Self { new_job, slot: Slot::Closed, opened_for: Place::Cpu, race: Race::new(ROUND_TRIP_MS), used_gpu: false }
    }

    /// Runs one step. Where `on_gpu` gives `None`, the CPU does it. Only [`Place::Gpu`] fails for want of a device.
    pub fn run<T>(
        &mut self,
        place: Place,
        on_gpu: impl FnOnce(&mut J) -> Option<Result<T, E>>,
        on_cpu: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let wants_gpu = place == Place::Gpu || (place == Place::Fastest && self.race.wants_challenger());
        let job = if wants_gpu { self.open(place) } else { None };
        let (start, is_tried) = (Instant::now(), matches!(job, Some(Ok(_))));
        let done = match job {
            Some(Ok(job)) => on_gpu(job),
            Some(Err(error)) if place == Place::Gpu => return Err(error.clone()),
            _ => None,
        };
        self.used_gpu = done.is_some();
        let result = done.unwrap_or_else(on_cpu);
        if place == Place::Fastest && wants_gpu == is_tried {
            self.race.note(start.elapsed().as_secs_f64() * 1e3);
        }
        result
    }

    /// Whether the last step ran on the GPU.
    pub fn used_gpu(&self) -> bool {
        self.used_gpu
    }

    /// The job, if a device is open.
    pub fn job(&self) -> Option<&J> {
        if let Slot::Open(Ok(job)) = &self.slot { Some(job) } else { None }
    }

    fn open(&mut self, place: Place) -> Option<&mut Result<J, E>> {
        if std::mem::replace(&mut self.opened_for, place) != place && self.job().is_none() {
            let new_job = self.new_job;
            self.slot = Slot::Opening(std::thread::spawn(move || match WgpuDevice::request()? {
                device
                    if place == Place::Fastest && device.raw().adapter_info().device_type == wgpu::DeviceType::Cpu =>
                {
                    Err(GpuError::NoDevice { backend: "wgpu", cause: "its driver runs on the CPU".into() }.into())
                }
                device => new_job(&device),
            }));
        }
        self.slot = match std::mem::replace(&mut self.slot, Slot::Closed) {
            Slot::Opening(thread) if place == Place::Gpu || thread.is_finished() => Slot::Open(
                thread.join().unwrap_or_else(|_| Err(GpuError::Driver("it could not be opened".into()).into())),
            ),
            slot => slot,
        };
        if let Slot::Open(job) = &mut self.slot { Some(job) } else { None }
    }
}
