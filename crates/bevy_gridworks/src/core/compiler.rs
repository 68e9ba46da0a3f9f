//! Compiles the kernels of every job in the app ahead of their use, on one background thread.
//!
//! They land in the cache of the device, where a job finds them when it first has work. Compiling
//! them only then would hold up a frame: passes over a user's buffers cannot be put off.

use super::compiling::{CompileMode, Compiling};
use super::kernel_progress::KernelProgress;
use bevy::prelude::*;
use gridworks_formats::Cause;
use gridworks_gpu::{Device, WgpuDevice};
use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The kernels of one kind of GPU state.
#[derive(Clone, Copy)]
pub(super) struct KernelSet {
    pub state: TypeId,
    pub compile: fn(&WgpuDevice) -> Result<(), Cause>,
}

/// The sets that are yet to be compiled. The first is under way.
#[derive(Clone, Default)]
struct PendingSets(Arc<Mutex<VecDeque<KernelSet>>>);

impl PendingSets {
    fn lock(&self) -> MutexGuard<'_, VecDeque<KernelSet>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn first(&self) -> Option<KernelSet> {
        self.lock().front().copied()
    }
}

/// The render world's resource that owns the compiling thread.
#[derive(Resource)]
pub(crate) struct Compiler {
    mode: CompileMode,
    progress: KernelProgress,
    sets: Vec<KernelSet>,
    pending: PendingSets,
    thread: Option<Compiling<()>>,
}

impl Compiler {
    pub(super) fn new(mode: CompileMode, progress: KernelProgress) -> Self {
        // The device comes only with the first extraction, after a loading screen has first asked.
        progress.set_compiling(mode == CompileMode::Background);
        Self {
            mode,
            progress,
            sets: Vec::new(),
            pending: PendingSets::default(),
            thread: None,
        }
    }

    pub fn mode(&self) -> CompileMode {
        self.mode
    }

    pub(super) fn add(&mut self, set: KernelSet) {
        self.sets.push(set);
    }

    /// Starts over for a new device, or stops if there is none that can run kernels.
    pub(super) fn restart(&mut self, device: Option<&WgpuDevice>) {
        self.stop();
        self.progress.set_device(device.cloned());
        let device = device.filter(|_| self.mode == CompileMode::Background);
        self.progress.set_compiling(device.is_some());
        let Some(device) = device else {
            return;
        };

        self.pending.lock().extend(&self.sets);
        let pending = self.pending.clone();
        let progress = self.progress.clone();
        // Its few buffers are then not counted as any job's.
        let device = device.for_job();
        self.thread = Some(Compiling::start(self.mode, move || {
            compile_sets(&pending, &device);
            progress.set_compiling(false);
        }));
    }

    /// Whether the kernels of `state` are yet to come. If so, they come next, since work waits.
    pub(super) fn hurry(&self, state: TypeId) -> bool {
        let mut pending = self.pending.lock();
        let Some(place) = pending.iter().position(|set| set.state == state) else {
            return false;
        };
        if place > 1 {
            pending.swap(1, place);
        }
        true
    }

    /// Waits only for the set that is under way.
    fn stop(&mut self) {
        self.pending.lock().clear();
        self.thread = None;
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.stop();
    }
}

fn compile_sets(pending: &PendingSets, device: &WgpuDevice) {
    while let Some(set) = pending.first() {
        // The device keeps a refusal, and the job reports it if it ever has work.
        let _ = (set.compile)(device);
        pending.lock().pop_front();
    }
}
