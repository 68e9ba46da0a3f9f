//! The broad phase's workloads.

use crate::Salt;
use crate::measure::{Timer, Workload, checksum};
use gridworks_broadphase::{Aabb, Found, GpuBroadphase, find_pairs};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Device};
use serde_json::{Value, json};

const MAX_PAIRS: u32 = 1 << 27;

pub struct Boxes(Vec<Aabb>);

impl Boxes {
    pub fn named(name: &str, salt: Salt) -> Option<Self> {
        // Sides run from 0.5 to 1.5, and every number is a multiple of 1/256, so it is exact.
        let scatter = |count: u32, extent: [u32; 3]| -> Vec<Aabb> {
            let draw = |stream: usize, index| salt.stream(stream as u64).bits(index);
            let aabb = |index| {
                let min = [0, 1, 2].map(|axis| (draw(axis, index) % (256 * extent[axis])) as f32 / 256.0);
                Aabb { min, max: [0, 1, 2].map(|axis| min[axis] + (128 + draw(3 + axis, index) % 256) as f32 / 256.0) }
            };
            (0..count).map(aabb).collect()
        };
        Some(Self(match name {
            "cloud-10k" => scatter(10_000, [28; 3]),
            "cloud-100k" => scatter(100_000, [60; 3]),
            "cloud-1m" => scatter(1_000_000, [128; 3]),
            "cloud-10m" => scatter(10_000_000, [276; 3]),
            "ground-1m" => {
                let mut boxes = scatter(1_000_000, [1024, 2, 1024]);
                boxes[0] = Aabb { min: [-1.0; 3], max: [1026.0, 0.25, 1026.0] };
                boxes
            }
            "mixed-1m" => {
                let mut boxes = scatter(1_000_000, [128; 3]);
                for Aabb { min, max } in boxes.iter_mut().step_by(1000) {
                    *max = [0, 1, 2].map(|axis| min[axis] + 16.0 * (max[axis] - min[axis]));
                }
                boxes
            }
            "stack-1m" => {
                let corners = (0..1_000_000).map(|i| [i % 100, i / 100 % 100, i / 10_000].map(|along| along as f32));
                corners.map(|min| Aabb { min, max: min.map(|along| along + 1.0) }).collect()
            }
            _ => return None,
        }))
    }
}

impl Workload for Boxes {
    type Output = Found;

    fn on_cpu(&self) -> Result<Found, Cause> {
        Ok(find_pairs(&self.0, MAX_PAIRS)?)
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Found, Cause> {
        let (mut job, boxes) = (GpuBroadphase::new(device)?, Buffer::from_slice(device, "bench.boxes", &self.0)?);
        loop {
            timer.on_gpu(device, |recorder| Ok(job.record(recorder, &boxes, self.0.len(), MAX_PAIRS)?))?;
            if let Some(found) = job.read_pairs(MAX_PAIRS)? {
                return Ok(found);
            }
        }
    }

    fn answer(&self, found: &Found) -> Value {
        let pairs = found.clone().sorted().pairs;
        let products = pairs.iter().map(|&[i, j]| (u64::from(i) + 1) * (u64::from(j) + 1));
        json!({"pairs": pairs.len(), "product_sum": products.fold(0, u64::wrapping_add), "checksum": checksum(&pairs)})
    }
}
