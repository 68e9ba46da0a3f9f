//! The wgpu back end.

mod device;
mod readback;
mod recorder;
mod timer;

pub use device::{WgpuDevice, WgpuKernel};
pub use readback::{Landed, Readback};
pub use recorder::WgpuRecorder;
pub use timer::FrameTimer;
