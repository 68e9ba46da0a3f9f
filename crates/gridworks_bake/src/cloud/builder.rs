use gridworks_gpu::Device;
use gridworks_lod::{BuildSettings, GpuLod, LodError, Octree, Samples};
use std::sync::Mutex;

/// A [`Bake::build`](super::Bake::build) that uses `device`.
///
/// A batch that finds it busy or too small is built on the CPU, with the same result.
pub fn gpu_builder<D: Device>(
    device: &D,
) -> Result<impl Fn(Samples, BuildSettings) -> Result<Octree, LodError> + Sync + use<D>, LodError> {
    let job = Mutex::new(GpuLod::new(device)?);
    Ok(move |points: Samples, settings| {
        let built = job.try_lock().ok().map(|mut job| job.build(&points, settings));
        match built {
            Some(Err(LodError::Gpu(error))) if error.is_too_small() => Octree::build(points, settings),
            built => built.unwrap_or_else(|| Octree::build(points, settings)),
        }
    })
}
