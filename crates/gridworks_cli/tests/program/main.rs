//! Tests of the `gridworks` program, each of which runs it as a user does.

mod backends;
mod commands;
mod harness;
mod maps;
#[cfg(target_os = "linux")]
mod memory;
mod meshes;
mod outputs;
mod samples;
mod voxels;
