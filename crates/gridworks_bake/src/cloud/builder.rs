use gridworks_gpu::Device;
use gridworks_lod::{BuildSettings, GpuLod, LodError, Octree, Samples};
use std::sync::Mutex;

/// While one batch is on the GPU, others are on their way to it or back.
const JOB_COUNT: usize = 6;

/// A [`Bake::build`](super::Bake::build) that uses `device`.
///
/// A batch that finds it busy or too small is built on the CPU, with the same result.
pub fn gpu_builder<D: Device>(
    device: &D,
) -> Result<impl Fn(Samples, BuildSettings) -> Result<Octree, LodError> + Sync + use<D>, LodError> {
    let jobs = (0..JOB_COUNT).map(|_| GpuLod::new(device).map(Mutex::new)).collect::<Result<Vec<_>, _>>()?;
    Ok(move |points: Samples, settings| {
        let built = jobs.iter().find_map(|job| job.try_lock().ok()).map(|mut job| job.build(&points, settings));
        match built {
            Some(Err(LodError::Gpu(error))) if error.is_too_small() => Octree::build(points, settings),
            built => built.unwrap_or_else(|| Octree::build(points, settings)),
        }
    })
}
