//! Runs a job that must end within its step on the CPU or on a GPU of its own, whichever has measured faster.

use crate::{GpuError, WgpuDevice};
use std::thread::JoinHandle;
use std::time::Instant;

/// No GPU is there and back in less, so none is opened or tried for such work.
const ROUND_TRIP_MS: f64 = 0.5;
/// A trial runs the slower side this often. Its first runs upload everything and grow buffers.
const TRIAL_STEPS: u32 = 4;
/// Trials are spaced so that they add about this share to the whole time.
const TRIAL_SHARE: f64 = 0.01;
const MIN_STEPS_BETWEEN_TRIALS: u32 = 8;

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
        Self { new_job, slot: Slot::Closed, opened_for: Place::Cpu, race: Race::default(), used_gpu: false }
    }

    /// Runs one step. Where `on_gpu` gives `None`, the CPU does it. Only [`Place::Gpu`] fails for want of a device.
    pub fn run<T>(
        &mut self,
        place: Place,
        on_gpu: impl FnOnce(&mut J) -> Option<Result<T, E>>,
        on_cpu: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let wants_gpu = place == Place::Gpu || (place == Place::Fastest && self.race.wants_gpu());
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

/// One side leads and does the work. The other is tried now and then, and when the work has changed much.
#[derive(Default)]
struct Race {
    gpu_leads: bool,
    /// The leader's time, which follows a fall at once and a rise slowly, since noise only ever adds.
    lead_ms: Option<f64>,
    /// What that was at the last trial.
    tried_at_ms: f64,
    steps_since_trial: u32,
    /// Of all steps since then.
    spent_ms: f64,
    /// What the last trial cost beyond the leader's time.
    trial_cost_ms: f64,
    /// The steps so far, and their least time.
    trial: Option<(u32, f64)>,
}

impl Race {
    fn wants_gpu(&self) -> bool {
        self.gpu_leads != self.trial.is_some()
    }

    /// Takes the time of a step on the side that [`Self::wants_gpu`] named.
    fn note(&mut self, ms: f64) {
        let lead_ms = self.lead_ms.unwrap_or(ms);
        let Some((steps, least_ms)) = self.trial else {
            let lead_ms = *self.lead_ms.insert(ms.min(0.75 * lead_ms + 0.25 * ms));
            (self.steps_since_trial, self.spent_ms) = (self.steps_since_trial.saturating_add(1), self.spent_ms + ms);
            let has_changed = !(self.tried_at_ms / 1.5..self.tried_at_ms * 1.5).contains(&lead_ms);
            let is_due = has_changed || self.spent_ms * TRIAL_SHARE > self.trial_cost_ms + lead_ms;
            if is_due
                && self.steps_since_trial >= MIN_STEPS_BETWEEN_TRIALS
                && (self.gpu_leads || lead_ms > ROUND_TRIP_MS)
            {
                (self.trial, self.trial_cost_ms) = (Some((0, f64::INFINITY)), 0.0);
            }
            return;
        };
        let (steps, least_ms) = (steps + 1, least_ms.min(ms));
        self.trial_cost_ms += (ms - lead_ms).max(0.0);
        self.trial = Some((steps, least_ms)).filter(|_| steps < TRIAL_STEPS && (steps < 2 || least_ms < 3.0 * lead_ms));
        if self.trial.is_none() {
            self.gpu_leads ^= least_ms < lead_ms;
            self.tried_at_ms = *self.lead_ms.insert(least_ms.min(lead_ms));
            (self.steps_since_trial, self.spent_ms) = (0, 0.0);
        }
    }
}

#[test]
fn the_faster_side_does_nearly_all_the_work_as_it_grows_and_shrinks() {
    let mut race = Race::default();
    for (size, gpu_shares) in [(0.1, 0.0..0.001), (0.8, 0.001..0.05), (30.0, 0.95..1.0), (0.1, 0.0..0.05)] {
        let (mut total_ms, mut gpu_steps) = (0.0, 0);
        for _ in 0..2000 {
            let ms = if race.wants_gpu() { 1.0 + size / 10.0 } else { size };
            gpu_steps += u32::from(race.wants_gpu());
            total_ms += ms;
            race.note(ms);
        }
        assert!(gpu_shares.contains(&(f64::from(gpu_steps) / 2000.0)), "{gpu_steps} steps on the GPU at {size}");
        assert!(total_ms / 2000.0 < 1.1 * f64::min(size, 1.0 + size / 10.0));
    }
}
