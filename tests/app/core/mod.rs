//! Tests of what the five jobs share, and of several jobs in one app.

mod all_jobs;
mod backends;
mod background;
mod buffer_jobs;
mod cameras;
mod compiling;
mod devices;
mod example_shaders;
mod good_guest;
mod gpu_chain;
mod inspector;
mod pass_order;
pub mod preludes;
mod settings;
mod shader_reload;
mod site;
mod soak;
mod type_paths;
mod world_cast;
