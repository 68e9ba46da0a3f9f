//! The flood's workloads.

use crate::Salt;
use crate::measure::{Timer, Workload, checksum};
use gridworks_flood::{Field, FloodMode, GpuFlood, Sites, flood};
use gridworks_formats::Cause;
use gridworks_gpu::Device;
use serde_json::{Value, json};

pub struct Seeds(Sites);

impl Seeds {
    pub fn new(size: [u32; 2], one_in: u32, salt: Salt) -> Result<Self, Cause> {
        let is_seed = |x, y| salt.stream(10).bits(y * size[0] + x).is_multiple_of(one_in);
        Ok(Self(Sites::from_mask(size, |x, y| is_seed(x, y).then_some(0))?))
    }
}

impl Workload for Seeds {
    type Output = Field;

    fn on_cpu(&self) -> Result<Field, Cause> {
        Ok(flood(&self.0, FloodMode::Jump))
    }

    fn on_gpu<D: Device>(&self, device: &D, timer: &mut Timer) -> Result<Field, Cause> {
        let mut job = GpuFlood::new(device)?;
        job.upload(&self.0)?;
        timer.on_gpu(device, |recorder| {
            job.record(recorder, FloodMode::Jump);
            Ok(())
        })?;
        Ok(job.read_field()?)
    }

    fn answer(&self, field: &Field) -> Value {
        let squares = || field.texels().flatten().map(|nearest| u64::from(nearest.squared_distance));
        let sites: Vec<_> = field.texels().flatten().map(|nearest| nearest.site).collect();
        json!({"squared_sum": squares().sum::<u64>(), "squared_max": squares().max(), "checksum": checksum(&sites)})
    }
}
