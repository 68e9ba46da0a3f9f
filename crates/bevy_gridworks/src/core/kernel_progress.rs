//! How far the jobs' kernels have been compiled, for a loading screen.

use bevy::prelude::*;
use gridworks_gpu::WgpuDevice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Says whether the plugins have compiled their kernels, which they do in the background while the
/// app starts. They do so again for a new device.
///
/// A loading screen that waits for [`Self::is_done`] makes sure that no later frame waits for a
/// kernel.
#[derive(Resource, Clone, Default)]
pub struct KernelProgress(Arc<Mutex<Progress>>);

#[derive(Default)]
struct Progress {
    is_compiling: bool,
    device: Option<WgpuDevice>,
}

impl KernelProgress {
    /// Whether nothing is left to compile in the background. That is always so without a renderer,
    /// and with `RenderPlugin::synchronous_pipeline_compilation`.
    pub fn is_done(&self) -> bool {
        !self.progress().is_compiling
    }

    /// How many kernels have been compiled for the renderer's device so far.
    pub fn kernel_count(&self) -> usize {
        match &self.progress().device {
            Some(device) => device.kernel_count(),
            None => 0,
        }
    }

    pub(super) fn set_compiling(&self, is_compiling: bool) {
        self.progress().is_compiling = is_compiling;
    }

    pub(super) fn set_device(&self, device: Option<WgpuDevice>) {
        self.progress().device = device;
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
