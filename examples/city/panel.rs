//! Each job's time, memory and counts.

use crate::Faults;
use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use bevy_gridworks::prelude::*;

/// While this is there, the figures stay as they are.
#[derive(Resource)]
pub struct Held;

/// A job's name, time, memory and counts.
#[derive(Resource, Default)]
struct Rows(Vec<[String; 4]>);

pub fn plugin(app: &mut App) {
    app.add_plugins(EguiPlugin::default())
        .init_resource::<Rows>()
        .add_systems(Update, describe_jobs.pipe(add_diagnostics).run_if(not(resource_exists::<Held>)))
        .add_systems(EguiPrimaryContextPass, show_panel);
}

/// Such as 3,000 or 1.25 M.
fn amount(count: impl TryInto<u64>) -> String {
    match count.try_into().unwrap_or(0) {
        count @ 0..1000 => count.to_string(),
        count @ 0..1_000_000 => format!("{},{:03}", count / 1000, count % 1000),
        count => format!("{:.2} M", count as f64 / 1e6),
    }
}

/// The name and the counts of each job that has something to do.
fn describe_jobs(
    clouds: Query<&VoxelCloudInfo>,
    volumes: Query<&VolumeVoxels>,
    boxes: Query<(), With<BroadphaseBox>>,
    overlaps: Res<Overlaps>,
    fields: Query<&DistanceField>,
    batches: Query<&RayHits>,
    diagnostics: Res<DiagnosticsStore>,
) -> Vec<(Job, &'static str, String)> {
    let drawn = diagnostics.get_measurement(&VoxelLodPlugin::DRAWN_SAMPLES).map_or(0, |drawn| drawn.value as u64);
    let mut rows = Vec::new();
    for info in &clouds {
        rows.push((
            Job::VoxelLod,
            "Voxel LOD",
            format!("{} points, {} drawn", amount(info.point_count), amount(drawn)),
        ));
    }
    rows.extend(
        volumes.iter().map(|voxels| (Job::Volume, "Volume", format!("{} voxels", amount(voxels.voxel_count())))),
    );
    if !boxes.is_empty() {
        rows.push((
            Job::Broadphase,
            "Broad phase",
            format!("{} boxes, {} pairs", amount(boxes.count()), amount(overlaps.len())),
        ));
    }
    for field in &fields {
        if let FieldSites::Points { size, points } = &field.sites {
            rows.push((Job::Flood, "Jump flood", format!("{} × {}, {} sites", size.x, size.y, points.len())));
        }
    }
    for RayHits { hits, .. } in &batches {
        rows.push((
            Job::RayGrid,
            "Ray grid",
            format!("{} rays, {} hits", amount(hits.len()), amount(hits.iter().flatten().count())),
        ));
    }
    rows
}

fn add_diagnostics(
    In(jobs): In<Vec<(Job, &'static str, String)>>,
    diagnostics: Res<DiagnosticsStore>,
    mut rows: ResMut<Rows>,
) {
    let latest = |path: DiagnosticPath| diagnostics.get_measurement(&path).map(|measurement| measurement.value);
    let median = |path: DiagnosticPath| {
        let mut values: Vec<f64> = diagnostics.get(&path)?.values().copied().collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len().saturating_sub(1) / 2).copied()
    };
    let row = |(job, name, counts): (Job, &str, String)| {
        let time = median(job.time_path()).map_or_else(String::new, |ms| format!("{ms:.2} ms"));
        let memory = latest(job.memory_path()).map_or_else(String::new, |bytes| format!("{:.1} MB", bytes / 1e6));
        [name.to_owned(), time, memory, counts]
    };
    rows.0 = jobs.into_iter().map(row).collect();
}

fn show_panel(mut contexts: EguiContexts, rows: Res<Rows>, adapter: Res<RenderAdapterInfo>, faults: Res<Faults>) {
    let Ok(context) = contexts.ctx_mut() else { return };
    context.all_styles_mut(|style| {
        (style.animation_time, style.visuals.override_text_color) = (0.0, Some(egui::Color32::from_gray(225)))
    });
    egui::Window::new("Gridworks").default_pos([12.0, 12.0]).resizable(false).show(context, |ui| {
        egui::Grid::new("jobs").striped(true).spacing([14.0, 4.0]).show(ui, |ui| {
            for row in &rows.0 {
                row.iter().for_each(|cell| _ = ui.label(cell));
                ui.end_row();
            }
        });
        for fault in &faults.0 {
            ui.colored_label(egui::Color32::LIGHT_RED, fault);
        }
        ui.separator();
        ui.label(&adapter.name);
        ui.label("Right mouse button: look. W A S D Q E: fly.");
    });
}
