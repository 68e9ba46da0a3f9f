//! The workloads of neighbours: `near-1m` counts those within a radius of each point, and `knn-1m`
//! lists the nearest. Both build their index anew in each run.

use crate::checksum::checksum;
use crate::measure::{NO_SUCH_WORKLOAD, Workload};
use crate::points::{STEPS_PER_UNIT, points_named};
use crate::salt::Salt;
use crate::timer::Timer;
use glam::Vec3;
use gridworks_broadphase::neighbours::{
    BatchOutput, GpuNeighbours, IndexSettings, Neighbour, NeighbourBatch, NeighbourIndex,
    NeighbourQuery, Neighbourhoods, QuerySlices, neighbours_wgsl,
};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, BufferSlice, Device, KernelSource, Recorder, WgslFile};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

/// How far `near` looks.
const RADIUS: f32 = 2.0;
/// How many neighbours `knn` finds for each point.
pub(crate) const K: usize = 8;

/// Counts the other points within [`RADIUS`] of each.
pub(crate) struct Near {
    points: Vec<Vec3>,
    /// The CPU's index. Each run builds it anew, in the allocations of the run before.
    index: RefCell<NeighbourIndex>,
}

impl Near {
    pub(crate) fn named(variant: &str, salt: Salt) -> Result<Self, Cause> {
        Ok(Self {
            points: points_named(variant, salt).ok_or(NO_SUCH_WORKLOAD)?,
            index: RefCell::default(),
        })
    }
}

/// A kernel such as a user writes: on the public text, and with all of wgpu's guards.
fn counting_kernel() -> KernelSource {
    let text = neighbours_wgsl(0, 1) + include_str!("kernels/count_neighbours.wgsl");
    let root = WgslFile::from_text(text.leak());
    let source = KernelSource::new("gridworks.bench.count_neighbours", &[], root, &[]);
    // SAFETY: the translator makes the PTX from the same text.
    unsafe { source.with_ptx(include_str!("kernels/bench.ptx")) }
}

impl Workload for Near {
    type Output = Vec<u32>;

    fn on_cpu(&self) -> Result<Vec<u32>, Cause> {
        let index = &mut *self.index.borrow_mut();
        index.build(&self.points, None)?;
        let count_at = |&position: &Vec3| {
            let mut count = 0;
            index.visit_within(NeighbourQuery::at(position).with_radius(RADIUS), |_| {
                count += 1;
                ControlFlow::Continue(())
            })?;
            // The point has found itself.
            Ok(count - 1)
        };
        self.points.par_iter().map(count_at).collect()
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Vec<u32>, Cause> {
        let count = self.points.len();
        let positions = Buffer::from_slice(device, "gridworks.bench.positions", &self.points)?;
        let counts = Buffer::with_capacity(device, "gridworks.bench.counts", count)?;
        let kernel = device.compile(&counting_kernel())?;
        let mut index = GpuNeighbours::new(device)?;

        timer.on_gpu(device, |recorder| {
            let points = BufferSlice::<D>::new(&positions, count as u32);
            index.record_build(recorder, points, IndexSettings::grid(RADIUS))?;
            let [items, words, summary] = index.buffers().ok_or("there is no index")?;
            recorder.launch(
                &kernel,
                count as u32,
                &RADIUS,
                &[items, words, summary, &counts],
            );
            Ok(())
        })?;
        index.summary().read(1)?[0].check()?;
        Ok(counts.read(count)?)
    }

    fn answer(&self, counts: &Vec<u32>) -> Value {
        let mut sum = 0u64;
        let mut product_sum = 0u64;
        for (number, &count) in (1u64..).zip(counts) {
            sum += u64::from(count);
            product_sum = product_sum.wrapping_add(number * u64::from(count));
        }
        json!({ "neighbours": sum, "product_sum": product_sum, "checksum": checksum(counts) })
    }
}

/// Lists the [`K`] nearest other points of each.
pub(crate) struct Nearest {
    pub(crate) points: Vec<Vec3>,
    /// The CPU's index and results. Each run makes them anew, in the allocations of the run before.
    index: RefCell<NeighbourIndex>,
    found: Rc<RefCell<Neighbourhoods>>,
}

impl Nearest {
    pub(crate) fn named(variant: &str, salt: Salt) -> Result<Self, Cause> {
        Ok(Self {
            points: points_named(variant, salt).ok_or(NO_SUCH_WORKLOAD)?,
            index: RefCell::default(),
            found: Rc::default(),
        })
    }

    /// The squared distance between two of the points, in steps.
    pub(crate) fn squared_steps(&self, first: usize, second: u32) -> u64 {
        let offset = self.points[first] - self.points[second as usize];
        let steps = (offset * STEPS_PER_UNIT as f32).as_i64vec3();
        steps.length_squared() as u64
    }
}

impl Workload for Nearest {
    type Output = Rc<RefCell<Neighbourhoods>>;

    fn on_cpu(&self) -> Result<Self::Output, Cause> {
        let mut index = self.index.borrow_mut();
        index.build(&self.points, None)?;
        let batch = NeighbourBatch::nearest(K as u32);
        index.neighbours_of_all(batch, None, |_, _| true, &mut self.found.borrow_mut())?;
        Ok(self.found.clone())
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Self::Output, Cause> {
        let count = self.points.len();
        let positions = Buffer::from_slice(device, "gridworks.bench.positions", &self.points)?;
        let neighbours = Buffer::with_capacity(device, "gridworks.bench.neighbours", K * count)?;
        let counts = Buffer::with_capacity(device, "gridworks.bench.counts", count)?;
        let mut index = GpuNeighbours::new(device)?;

        timer.on_gpu(device, |recorder| {
            let points = BufferSlice::<D>::new(&positions, count as u32);
            index.record_build(recorder, points, IndexSettings::default())?;
            let output = BatchOutput::<D> {
                neighbours: &neighbours,
                counts: &counts,
            };
            let batch = NeighbourBatch::nearest(K as u32);
            Ok(index.record_batch(recorder, batch, QuerySlices::default(), output)?)
        })?;
        index.summary().read(1)?[0].check()?;
        let neighbours = neighbours.read(K * count)?;
        let found = Neighbourhoods::from_gpu(K as u32, neighbours, counts.read(count)?)?;
        Ok(Rc::new(found.into()))
    }

    fn answer(&self, found: &Self::Output) -> Value {
        let mut squared_sum = 0;
        let mut all = Vec::<Neighbour>::new();
        for (point, neighbours) in found.borrow().iter().enumerate() {
            for neighbour in neighbours {
                squared_sum += self.squared_steps(point, neighbour.index);
            }
            all.extend(neighbours);
        }
        json!({ "squared_sum": squared_sum, "checksum": checksum(&all) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridworks_gpu::testing::assert_translates;
    use gridworks_gpu::wgpu::naga::valid::Capabilities;

    #[test]
    fn the_counting_kernel_is_portable() {
        let kernel = counting_kernel();
        let text = kernel.module_text().unwrap();
        assert_translates(kernel.label, &text, Capabilities::empty());
    }
}
