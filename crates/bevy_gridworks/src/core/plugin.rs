//! The plugin that all jobs share, and the first step of each job's plugin.

use super::background::BackgroundDevice;
use super::compiler::Compiler;
use super::compiling::CompileMode;
use super::errors::GridworksError;
use super::job::Job;
use super::kernel_progress::KernelProgress;
use super::render::add_render_systems;
use super::reports::{RefusedJobs, Reports, has_reports, publish_reports};
use super::sets::{GridworksSystems, JobSystems};
use super::settings::{GridworksBackend, SettingsSection};
use super::settings_file::{SettingsFilePlugin, add_settings};
use super::shader_reload::{ShaderReloads, is_time_to_poll, reload_shaders};
use super::site::SitePlugin;
use bevy::diagnostic::{Diagnostic, RegisterDiagnostic};
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;
use bevy::render::{RenderApp, RenderPlugin};

/// Adds what all jobs share: errors, diagnostics, the back end, the settings file and the world's
/// coordinates. The first job's plugin adds it.
pub(crate) struct GridworksCorePlugin;

impl Plugin for GridworksCorePlugin {
    fn build(&self, app: &mut App) {
        let reports = Reports::default();
        let kernel_progress = KernelProgress::default();
        let compile_mode = compile_mode(app);
        app.insert_resource(reports.clone())
            .insert_resource(kernel_progress.clone())
            .init_resource::<BackgroundDevice>()
            .init_resource::<RefusedJobs>()
            .init_resource::<ShaderReloads>()
            .add_message::<GridworksError>()
            .add_plugins((SettingsFilePlugin, SitePlugin))
            .add_systems(First, publish_reports.run_if(has_reports));
        add_settings::<GridworksBackend>(app);

        let Some(render_app) = app.get_sub_app_mut(RenderApp) else {
            return;
        };
        render_app.insert_resource(reports);
        render_app.insert_resource(Compiler::new(compile_mode, kernel_progress));
        add_render_systems(render_app);
        if cfg!(debug_assertions) {
            let reload = reload_shaders.after(publish_reports);
            app.add_systems(First, reload.run_if(is_time_to_poll));
        }
    }
}

fn compile_mode(app: &App) -> CompileMode {
    let renderers = app.get_added_plugins::<RenderPlugin>();
    let is_asked_for = renderers
        .iter()
        .any(|renderer| renderer.synchronous_pipeline_compilation);
    // Bevy compiles its own pipelines on the render thread there, whatever is asked for.
    let is_required = cfg!(any(target_os = "macos", target_arch = "wasm32"));
    if is_asked_for || is_required {
        CompileMode::Synchronous
    } else {
        CompileMode::Background
    }
}

/// Adds the core plugin unless it is there, and a job's settings, sets and diagnostics.
pub(crate) fn add_job<Settings: SettingsSection, Sets: JobSystems>(app: &mut App, job: Job) {
    if !app.is_plugin_added::<GridworksCorePlugin>() {
        app.add_plugins(GridworksCorePlugin);
    }
    add_settings::<Settings>(app);
    app.register_diagnostic(Diagnostic::new(job.time_path()).with_suffix("ms"))
        .register_diagnostic(Diagnostic::new(job.memory_path()).with_suffix("B"))
        .configure_sets(PreUpdate, Sets::RECEIVE.in_set(GridworksSystems::Receive))
        .configure_sets(PostUpdate, Sets::SUBMIT.in_set(GridworksSystems::Submit));
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app.configure_sets(RenderGraph, Sets::RENDER.in_set(GridworksSystems::Render));
    }
}
