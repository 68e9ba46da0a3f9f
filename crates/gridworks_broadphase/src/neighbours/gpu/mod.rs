//! The index of points on a GPU. Start at [`passes::GpuNeighbours`].

pub(super) mod buffers;
pub(super) mod kernels;
mod layout;
pub(super) mod passes;
pub(super) mod settings;
pub(super) mod shader;
pub(super) mod summary;
