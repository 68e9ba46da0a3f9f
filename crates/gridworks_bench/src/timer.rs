//! Times a job: it warms up, runs the job several times, and takes the median.
//!
//! Make a [`Timer`], give the job to [`Timer::on_cpu`] or [`Timer::on_gpu`], and then ask for its
//! [`Timer::measurement`].

use gridworks_formats::Cause;
use gridworks_gpu::{Device, Timing};
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A card that has been idle runs at a fraction of its clock until it has worked for a while.
const GPU_WARM_UP: Duration = Duration::from_millis(700);

/// The figures of one workload.
pub(crate) struct Measurement {
    /// The median time of the GPU's work, or by the clock where there is no GPU timer.
    pub(crate) ms: f64,
    /// The median time by the clock.
    pub(crate) wall_ms: f64,
    /// The most memory that the job held, unless the workload reports another size.
    pub(crate) bytes: u64,
    /// A few numbers that were computed from the output of the last run.
    pub(crate) answer: Value,
    /// The time of each kernel in the last run, by its label.
    pub(crate) kernels: BTreeMap<&'static str, KernelTime>,
}

/// How often one kernel was launched in a run, and how long those launches took together.
#[derive(Default)]
pub(crate) struct KernelTime {
    pub(crate) launch_count: u32,
    pub(crate) ms: f64,
}

/// Runs a job a fixed number of times, and keeps the timing of each run.
pub(crate) struct Timer {
    runs: u32,
    timings: Vec<Timing>,
}

impl Timer {
    /// A timer that takes the median of `runs` runs, which must be at least 1.
    pub(crate) fn new(runs: u32) -> Self {
        Self {
            runs,
            timings: Vec::new(),
        }
    }

    /// A timer that holds runs which the caller has timed, for a job that cannot be repeated.
    pub(crate) fn from_timings(timings: Vec<Timing>) -> Self {
        Self {
            runs: timings.len() as u32,
            timings,
        }
    }

    /// Warms up `device` and times the passes of `record`. Replaces any earlier timings.
    pub(crate) fn on_gpu<D: Device>(
        &mut self,
        device: &D,
        mut record: impl FnMut(&mut D::Recorder<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        self.repeat_on_gpu(|| device.run(&mut record))
    }

    /// Warms up `device` and times the passes of `record`, each time after those of `prepare`,
    /// which are not timed. Replaces any earlier timings.
    pub(crate) fn on_gpu_after<D: Device>(
        &mut self,
        device: &D,
        mut prepare: impl FnMut(&mut D::Recorder<'_>),
        mut record: impl FnMut(&mut D::Recorder<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        self.repeat_on_gpu(|| {
            device.run(|recorder| {
                prepare(recorder);
                Ok::<_, Cause>(())
            })?;
            device.run(&mut record)
        })
    }

    /// Warms up a device with `run`, and then keeps the timings that it gives.
    pub(crate) fn repeat_on_gpu(
        &mut self,
        mut run: impl FnMut() -> Result<Timing, Cause>,
    ) -> Result<(), Cause> {
        // The first run may compile kernels for longer than the warm-up, while the card idles.
        run()?;
        let start = Instant::now();
        while start.elapsed() < GPU_WARM_UP {
            run()?;
        }

        self.timings.clear();
        for _ in 0..self.runs {
            let timing = run()?;
            self.timings.push(timing);
        }
        Ok(())
    }

    /// Runs `job` once to warm up, then times it by the clock. Returns the output of the last run.
    ///
    /// Each earlier output is dropped before the next run starts, and outside the timed span.
    pub(crate) fn on_cpu<T>(
        &mut self,
        mut job: impl FnMut() -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        job()?;

        loop {
            let start = Instant::now();
            let output = job()?;
            self.timings.push(timing_since(start));

            if self.timings.len() == self.runs as usize {
                return Ok(output);
            }
        }
    }

    /// Puts the median times together with the job's memory and its answer.
    pub(crate) fn measurement(&self, bytes: u64, answer: Value) -> Measurement {
        let mut times = Vec::new();
        let mut wall_times = Vec::new();
        for timing in &self.timings {
            times.push(timing.gpu_ms.unwrap_or(timing.wall_ms));
            wall_times.push(timing.wall_ms);
        }

        Measurement {
            ms: median(times),
            wall_ms: median(wall_times),
            bytes,
            answer,
            kernels: self.kernels_of_last_run(),
        }
    }

    fn kernels_of_last_run(&self) -> BTreeMap<&'static str, KernelTime> {
        let mut kernels = BTreeMap::new();
        if let Some(last_run) = self.timings.last() {
            for &(label, ms) in &last_run.launches {
                let kernel: &mut KernelTime = kernels.entry(label).or_default();
                kernel.launch_count += 1;
                kernel.ms += ms;
            }
        }
        kernels
    }
}

/// The timing of work on the CPU that began at `start` and has just ended.
pub(crate) fn timing_since(start: Instant) -> Timing {
    Timing {
        wall_ms: milliseconds(start.elapsed()),
        ..Default::default()
    }
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// The middle one of `times`, or the larger of the two in the middle.
fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
