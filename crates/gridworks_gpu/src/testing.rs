//! The GPUs that tests hold to the CPU's results.

use crate::{AnyDevice, Backend, Choice};
use std::sync::LazyLock;

/// wgpu always, and CUDA where the build has it and NVIDIA's driver is installed.
pub fn backends() -> Vec<Backend> {
    #[cfg(feature = "cuda")]
    if crate::CudaDevice::has_driver() {
        return vec![Backend::Wgpu, Backend::Cuda];
    }
    vec![Backend::Wgpu]
}

/// A device of each of [`backends`], opened once.
///
/// # Panics
/// If one cannot be opened, so that no test passes for want of it.
pub fn devices() -> &'static [AnyDevice] {
    static DEVICES: LazyLock<Vec<AnyDevice>> = LazyLock::new(|| {
        let open = |backend| Choice::from(backend).open().unwrap_or_else(|error| panic!("{error}")).device;
        backends().into_iter().filter_map(open).collect()
    });
    &DEVICES
}
