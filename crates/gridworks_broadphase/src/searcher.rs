//! A search that is done when it returns, on the CPU or on a GPU of its own.

use crate::{Bodies, BroadphaseError, Changes, Dirty, Found, GpuBodies, GpuBroadphase, Index};
use gridworks_gpu::{AnyDevice, Choice, Chooser, Device, News, Place};

/// Finds pairs within one step of a game or a simulation, and keeps its memory for the next.
pub struct Searcher {
    index: Index,
    chooser: Chooser<OnGpu, BroadphaseError>,
    step: u64,
}

struct OnGpu {
    device: AnyDevice,
    job: GpuBroadphase<AnyDevice>,
    bodies: GpuBodies<AnyDevice>,
    /// The step whose bodies it holds.
    step: Option<u64>,
}

impl Default for Searcher {
    fn default() -> Self {
        Self { index: Index::default(), chooser: Chooser::new(OnGpu::new), step: 0 }
    }
}

impl Searcher {
    /// As [`Chooser::choose`].
    pub fn choose(&mut self, choice: Choice) {
        self.chooser.choose(choice);
    }

    /// As [`Chooser::take_news`].
    pub fn take_news(&mut self) -> News {
        self.chooser.take_news()
    }

    /// `dirty` says what has changed since the last call, if that is known. Work too large for the GPU goes to the CPU.
    pub fn find_pairs(
        &mut self,
        bodies: &Bodies,
        dirty: Option<&Dirty>,
        place: Place,
        max_pairs: u32,
    ) -> Result<Found, BroadphaseError> {
        self.step += 1;
        self.chooser.run(
            place,
            |gpu| gpu.find_pairs(bodies, dirty, self.step, max_pairs),
            || self.index.build(bodies).and_then(|()| self.index.find_pairs(bodies, max_pairs)),
        )
    }

    /// Whether the last search ran on the GPU.
    pub fn used_gpu(&self) -> bool {
        self.chooser.used_gpu()
    }

    /// The bytes of GPU buffers that it holds.
    pub fn gpu_bytes(&self) -> u64 {
        self.chooser.job().map_or(0, |gpu| gpu.device.memory().held_bytes())
    }
}

impl OnGpu {
    fn new(device: &AnyDevice) -> Result<Self, BroadphaseError> {
        let (job, bodies) = (GpuBroadphase::new(device)?, GpuBodies::new(device, &Bodies::default())?);
        Ok(Self { device: device.clone(), job, bodies, step: None })
    }

    fn find_pairs(
        &mut self,
        bodies: &Bodies,
        dirty: Option<&Dirty>,
        step: u64,
        max_pairs: u32,
    ) -> Result<Found, BroadphaseError> {
        let is_in_step = self.step.take() == Some(step - 1);
        let mut changes = dirty.filter(|_| is_in_step).map(|dirty| Changes::new(bodies, dirty));
        if changes.is_none() {
            self.bodies.upload(bodies)?;
        }
        loop {
            let found = self.job.search_once(|job, recorder| {
                changes.take().map_or(Ok(()), |changes| self.bodies.apply(recorder, &changes))?;
                job.record(recorder, &self.bodies.input(), max_pairs)
            })?;
            if let Some(found) = found {
                self.step = Some(step);
                return Ok(found);
            }
        }
    }
}
