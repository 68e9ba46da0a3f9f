//! The broad phase's workloads, such as `cloud-1m`: find every pair of boxes that overlap.
//!
//! The boxes come from [`crate::box_layouts`]. Start at [`Boxes::named`].

use crate::box_layouts::bodies_named;
use crate::checksum::checksum;
use crate::measure::Workload;
use crate::salt::Salt;
use crate::timer::Timer;
use gridworks_broadphase::{Bodies, Found, GpuBodies, GpuBroadphase, Index, Searcher};
use gridworks_formats::Cause;
use gridworks_gpu::{Device, Place};
use serde_json::{Value, json};
use std::cell::RefCell;

const MAX_PAIRS: u32 = 1 << 27;

/// The bodies of one search for pairs.
pub(crate) struct Boxes {
    pub(crate) bodies: Bodies,
    /// The CPU's index. Each run builds it anew, in the allocations of the run before.
    index: RefCell<Index>,
}

impl Boxes {
    /// Generates the workload `name`. `None` if that is no workload of boxes.
    pub(crate) fn named(name: &str, salt: Salt) -> Option<Self> {
        Some(Self {
            bodies: bodies_named(name, salt)?,
            index: RefCell::default(),
        })
    }
}

impl Workload for Boxes {
    type Output = Found;

    fn on_cpu(&self) -> Result<Found, Cause> {
        let mut index = self.index.borrow_mut();
        index.build(&self.bodies)?;
        Ok(index.find_pairs(&self.bodies, MAX_PAIRS)?)
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Found, Cause> {
        if !self.bodies.shapes.is_empty() {
            // The CPU tests shapes, so the whole step is timed by the clock.
            let mut searcher = Searcher::default();
            searcher.choose(device.backend().into());
            let mut step = || searcher.find_pairs(&self.bodies, None, Place::Gpu, MAX_PAIRS);
            return timer.on_cpu(|| Ok(step()?));
        }

        let mut job = GpuBroadphase::new(device)?;
        let bodies = GpuBodies::new(device, &self.bodies)?;

        // If the pairs did not fit, reading them makes room, and the search is timed again.
        loop {
            timer.on_gpu(device, |recorder| {
                Ok(job.record(recorder, bodies.input(), MAX_PAIRS)?)
            })?;
            if let Some(found) = job.read_pairs(MAX_PAIRS)? {
                return Ok(found);
            }
        }
    }

    fn answer(&self, found: &Found) -> Value {
        let pairs = found.clone().sorted().pairs;

        let mut product_sum = 0u64;
        for &[first, second] in &pairs {
            // Counted from 1, so that the pairs of body 0 add something too.
            let product = (u64::from(first) + 1) * (u64::from(second) + 1);
            product_sum = product_sum.wrapping_add(product);
        }

        json!({
            "pairs": pairs.len(),
            "product_sum": product_sum,
            "checksum": checksum(&pairs),
        })
    }
}
