//! The kernels that cast a batch at a scene's moving meshes: [`MovingCaster`].

use super::sources::{CAST_LONG_MOVING_RAYS, cast_moving_rays};
use gridworks_gpu::{Device, GpuError};

/// A lane gets more than one ray only if that leaves this many lanes to fill a card.
const WANTED_LANE_COUNT: u32 = 1 << 17;

const MAX_RAYS_PER_LANE: u32 = 8;

/// How many rays of a batch each lane takes, on average.
pub(crate) fn rays_per_moving_lane(ray_count: u32) -> u32 {
    (ray_count / WANTED_LANE_COUNT).clamp(1, MAX_RAYS_PER_LANE)
}

/// The two kernels that one batch launches, with the bindings of those for rigid meshes.
pub(crate) struct MovingKernels<D: Device> {
    pub cast_rays: D::Kernel,
    pub cast_long_rays: D::Kernel,
}

/// Builds each form of the kernels when a batch first needs it, so rigid scenes do without.
pub(crate) struct MovingCaster<D: Device> {
    /// The plain form, and the one that heeds filters.
    forms: [Option<MovingKernels<D>>; 2],
}

impl<D: Device> MovingCaster<D> {
    pub fn new() -> Self {
        Self {
            forms: [None, None],
        }
    }

    /// It fails if the device refuses a kernel.
    pub fn compile(&mut self, device: &D, is_filtered: bool) -> Result<(), GpuError> {
        let form = &mut self.forms[usize::from(is_filtered)];
        if form.is_none() {
            *form = Some(MovingKernels {
                cast_rays: device.compile(&cast_moving_rays(is_filtered))?,
                cast_long_rays: device.compile(&CAST_LONG_MOVING_RAYS)?,
            });
        }
        Ok(())
    }

    /// The kernels of a form, if it has been [compiled](Self::compile).
    pub fn kernels(&self, is_filtered: bool) -> Option<&MovingKernels<D>> {
        self.forms[usize::from(is_filtered)].as_ref()
    }
}
