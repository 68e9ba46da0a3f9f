//! Devices, buffers and kernels for Gridworks' GPU jobs, on wgpu and on CUDA.
//!
//! A job holds [`Buffer`]s and kernels made by a [`Device`], and writes its sequence of passes
//! once, against a [`Recorder`]. [`WgpuRecorder`] puts those passes into the caller's encoder. With
//! the `cuda` feature, the same sequence can go to a CUDA stream.
//!
//! - A [`KernelSource`] describes a kernel for every back end.
//! - A [`BufferSlice`] is the caller's data, which a job reads in place.
//! - A [`Choice`] opens either back end as an [`AnyDevice`].
//! - A [`Chooser`] runs a job on a GPU or on the CPU, whichever is faster.
//! - [`Scan`] and [`Sort`] are the prefix sum and the radix sort that jobs build on.
//! - [`Readback`] and [`FrameTimer`] bring results and times back without waiting for the GPU.
//!
//! ```
//! use gridworks_gpu::{Buffer, Device, GpuError, Scan, WgpuDevice};
//!
//! let device = WgpuDevice::request()?;
//! let values = Buffer::from_slice(&device, "example.values", &[3u32, 1, 4, 1])?;
//! let mut scan = Scan::new(&device)?;
//! device.run(|recorder| scan.record(recorder, &values, 4))?;
//! assert_eq!(values.read(4)?, [0, 3, 4, 8]);
//! # Ok::<(), GpuError>(())
//! ```
//!
//! # Recording and waiting
//!
//! The crate has two halves. The one that records never waits for the GPU, reads a clock or starts
//! a thread, so it suits a renderer's frame and works in a browser.
//!
//! | | Records | Waits |
//! |---|---|---|
//! | Devices | [`WgpuDevice::new`] | [`WgpuDevice::request`], [`Choice::open`] |
//! | Work | [`Device::compile`], [`Buffer`], [`Recorder`], [`Scan`], [`Sort`] | [`Chooser`] |
//! | Submitting | [`Device::submit`] | [`Device::run`] |
//! | Results | [`Readback::take`] | [`Buffer::read`], [`Device::read`], [`Readback::wait_for`] |
//! | Times | [`FrameTimer`] | [`Timing`], [`Race`] |
//!
//! In a browser a call that would wait fails with [`GpuError::CannotWait`], no device opens, and a
//! [`Chooser`] uses the CPU. A browser also reports a refused kernel or a lack of memory only
//! later: see [`WgpuDevice::check`].

// It comes first, so that its macros are in scope in every other module.
#[macro_use]
mod macros;

mod any;
mod backend;
mod browser;
mod buffer;
#[cfg(feature = "cuda")]
mod cuda;
mod cuda_kernels;
mod device;
mod error;
mod indirect;
mod kernel;
#[cfg(test)]
mod kernel_tests;
mod lists;
mod memory;
mod params;
#[doc(hidden)]
pub mod ptx;
mod scan;
mod slice;
mod sort;
#[cfg(feature = "testing")]
pub mod testing;
mod tiles;
mod timing;
mod waiting;
mod webgpu;
mod wgsl;
mod words;

pub use any::device::AnyDevice;
pub use any::recorder::AnyRecorder;
pub use any::resources::{AnyKernel, AnyStorage};
pub use backend::Backend;
pub use buffer::Buffer;
#[cfg(feature = "cuda")]
pub use cuda::{
    device::CudaDevice, kernel::CudaKernel, recorder::CudaRecorder, storage::CudaStorage,
};
pub use cuda_kernels::kernel_texts;
#[cfg(feature = "cuda")]
pub use cudarc;
pub use device::{Count, Device, ReadRanges, Recorder};
pub use error::GpuError;
pub use indirect::{IndirectArgs, IndirectShape};
pub use kernel::{GROUP_SIZE, KernelSource};
pub use lists::join_lists;
pub use memory::Memory;
pub use params::Params;
pub use scan::Scan;
pub use slice::{BufferSlice, SliceParams};
pub use sort::Sort;
pub use timing::Timing;
pub use waiting::choice::{Choice, Opened};
pub use waiting::chooser::{Chooser, Fallback, JobError, Place};
pub use waiting::race::Race;
pub use webgpu::device::WgpuDevice;
pub use webgpu::frame_timer::FrameTimer;
pub use webgpu::kernel::WgpuKernel;
pub use webgpu::readback::{Readback, ReadbackData};
pub use webgpu::recorder::WgpuRecorder;
pub use wgpu;
pub use wgsl::edits::reload_edited_wgsl;
pub use wgsl::file::WgslFile;
pub use wgsl::link::link_wgsl;
