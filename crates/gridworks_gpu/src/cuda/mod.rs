//! The CUDA back end. Start at [`device::CudaDevice`].
//!
//! It loads the driver at run time and takes kernels as PTX, so it needs no toolkit. The recorder
//! gathers launches, `send` puts them on the stream, and `device_impl` joins those into an
//! implementation of `Device`. Whatever waits for the card is in `waiting`.

pub(crate) mod device;
mod device_impl;
mod driver;
mod error;
mod graphs;
pub(crate) mod kernel;
mod launch;
pub(crate) mod recorder;
mod requirements;
mod send;
mod staging;
pub(crate) mod storage;
mod uploads;
mod waiting;
