//! Lists this crate's kernels that CUDA runs.

use crate::build::gpu::kernels::BUILD_KERNELS;
use crate::gpu::sources::KERNELS;
use crate::moving::gpu::sources::MOVING_KERNELS;
use crate::shapes::gpu::sources::KERNELS as SHAPE_KERNELS;
use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{GpuError, KernelSource};

/// The kernels that `gridworks_ptx` translates for CUDA.
#[doc(hidden)]
pub fn kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    let sources = KERNELS.iter().chain(MOVING_KERNELS).chain(BUILD_KERNELS);
    let sources = sources.chain(SHAPE_KERNELS);
    sources.map(KernelSource::text).collect()
}
