//! What all five jobs stand on. Nothing here imports a job.
//!
//! A job's plugin starts with [`plugin::add_job`]. Its work then takes one of two routes, which
//! [`placement::Placement`] chooses:
//!
//! - On the render graph's route, a system in `PostUpdate` sends a request down a
//!   [`channel::Channel`]. A system in the render graph records it with a [`render::GpuRecorder`],
//!   and sends the response up once it has been read back. A system in `PreUpdate` publishes that.
//! - On the same step's route, the system in `PostUpdate` does the work and publishes it at once.
//!
//! On either route, faults and measurements go to [`reports::Reports`].

pub(crate) mod background;
pub(crate) mod buffer_component;
pub(crate) mod changes;
pub(crate) mod channel;
pub(crate) mod compiler;
pub(crate) mod compiling;
pub(crate) mod errors;
pub(crate) mod files;
pub(crate) mod geo;
pub(crate) mod gpu_slice;
pub(crate) mod job;
pub(crate) mod kernel_progress;
pub(crate) mod placement;
pub(crate) mod plugin;
pub(crate) mod processing;
pub(crate) mod queue;
pub(crate) mod recovery;
pub(crate) mod render;
pub(crate) mod reports;
pub(crate) mod sets;
pub(crate) mod settings;
pub(crate) mod settings_file;
pub(crate) mod shader_reload;
pub(crate) mod site;
pub(crate) mod summaries;
pub(crate) mod tasks;
pub(crate) mod user_buffers;
