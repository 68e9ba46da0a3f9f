//! Each job's time, memory and counts.

use crate::common::{Panel, amount, capture::Held};
use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::prelude::*;
use bevy_egui::{EguiPrimaryContextPass, egui};
use bevy_gridworks::prelude::*;

/// A job's name, time, memory and counts.
#[derive(Resource, Default)]
struct Rows(Vec<[String; 4]>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Rows>()
        .add_systems(Update, describe_jobs.pipe(add_diagnostics).run_if(not(resource_exists::<Held>)))
        .add_systems(EguiPrimaryContextPass, show_panel);
}

/// The name and the counts of each job that has something to do.
fn describe_jobs(
    clouds: Query<&VoxelCloudInfo>,
    volumes: Query<&VolumeProgress>,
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
        volumes
            .iter()
            .map(|own| (Job::Volume, "Volume", format!("{} triangles in view", amount(own.triangles_in_view)))),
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
            rows.push((Job::Flood, "Distance field", format!("{} × {}, {} sites", size.x, size.y, points.len())));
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

fn show_panel(mut panel: Panel, rows: Res<Rows>) {
    panel.show(|ui| {
        egui::Grid::new("jobs").striped(true).spacing([14.0, 4.0]).show(ui, |ui| {
            for row in &rows.0 {
                row.iter().for_each(|cell| _ = ui.label(cell));
                ui.end_row();
            }
        });
    });
}
