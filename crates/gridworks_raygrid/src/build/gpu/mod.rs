//! Runs the stages of a build on a GPU, with the kernels in `kernels/build`.
//!
//! `steps` has the [`GpuGridBuilder`](steps::GpuGridBuilder), which records a build and never
//! waits. It takes its passes from `splitting`, `merging` and `finishing`. `waiting` drives it.

mod buffers;
mod finishing;
pub(crate) mod kernels;
mod merging;
mod splitting;
pub(crate) mod steps;
#[cfg(test)]
mod tests;
pub(crate) mod waiting;
