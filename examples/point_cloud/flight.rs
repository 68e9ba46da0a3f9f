//! The fly-through that `docs/performance.md` reports.

use crate::common::Faults;
use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore, FrameCount};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy_gridworks::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Above the cloud's highest point, as a share of its diagonal.
const ALTITUDE: f32 = 0.005;
const EMPTY_FRAMES: u32 = 300;

#[derive(Resource)]
pub struct Flight {
    seconds: f32,
    asked_at: Instant,
    first_picture_at: Option<Instant>,
    frame_start: Instant,
    /// Extraction runs on the main thread too.
    extraction_ms: Arc<Mutex<f64>>,
    series: BTreeMap<&'static str, Vec<f64>>,
}

fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

pub fn add(app: &mut App, seconds: f32) {
    let (now, extraction_ms) = (Instant::now(), Arc::<Mutex<f64>>::default());
    let (render_app, last_ms) = (app.sub_app_mut(RenderApp), extraction_ms.clone());
    let mut extract = render_app.take_extract();
    render_app.set_extract(move |main_world, render_world| {
        let start = Instant::now();
        extract.iter_mut().for_each(|extract| extract(main_world, render_world));
        last_ms.lock().into_iter().for_each(|mut last| *last = ms_since(start));
    });
    let flight =
        Flight { seconds, asked_at: now, first_picture_at: None, frame_start: now, extraction_ms, series: default() };
    app.world_mut().resource_mut::<VoxelLodSettings>().draw.max_cell_pixels = 2.0;
    app.insert_resource(flight)
        .add_systems(First, |mut flight: ResMut<Flight>| flight.frame_start = Instant::now())
        .add_systems(Update, steer)
        .add_systems(Last, (measure, finish).chain().before(bevy::diagnostic::update_frame_count));
}

/// Lets the engine compile its own pipelines and show its own cost before the cloud is asked for.
pub fn has_warmed_up(flight: Option<Res<Flight>>, frame: Res<FrameCount>) -> bool {
    frame.0 == flight.map_or(0, |_| EMPTY_FRAMES)
}

/// By the clock, from one corner to the other, looking ahead and to both sides.
fn steer(flight: Res<Flight>, info: Single<&VoxelCloudInfo>, mut camera: Single<&mut Transform, With<Camera3d>>) {
    let Some(start) = flight.first_picture_at else { return };
    let (share, way) = (start.elapsed().as_secs_f32() / flight.seconds, (info.max - info.min).with_y(0.0));
    let heading = Quat::from_rotation_y((12.0 * share).sin()) * way.normalize_or(Vec3::X);
    let position = info.min.with_y(info.max.y + ALTITUDE * way.length()) + way * share;
    **camera = Transform::from_translation(position).looking_to(heading - 0.35 * Vec3::Y, Vec3::Y);
}

fn measure(
    mut flight: ResMut<Flight>,
    diagnostics: Res<DiagnosticsStore>,
    progress: Option<Single<&VoxelCloudProgress>>,
    frame: Res<FrameCount>,
) {
    let latest = |path: DiagnosticPath| diagnostics.get_measurement(&path).map_or(0.0, |last| last.value);
    if frame.0 == EMPTY_FRAMES {
        flight.asked_at = flight.frame_start;
    }
    let main_ms = ms_since(flight.frame_start) + flight.extraction_ms.lock().map_or(0.0, |ms| *ms);
    let values = match progress.filter(|_| latest(VoxelLodPlugin::DRAWN_SAMPLES) > 0.0) {
        Some(progress) => {
            flight.first_picture_at.get_or_insert_with(Instant::now);
            vec![
                ("main thread, ms", main_ms),
                ("GPU compute, ms", latest(Job::VoxelLod.time_path()) - latest(VoxelLodPlugin::RASTER_TIME)),
                ("GPU raster, ms", latest(VoxelLodPlugin::RASTER_TIME)),
                ("GPU memory, MB", latest(Job::VoxelLod.memory_path()) / 1e6),
                ("samples drawn, millions", latest(VoxelLodPlugin::DRAWN_SAMPLES) / 1e6),
                ("nodes on their way", progress.loading_count as f64),
            ]
        }
        None if (EMPTY_FRAMES / 3..EMPTY_FRAMES).contains(&frame.0) => {
            vec![("main thread without a cloud, ms", main_ms)]
        }
        None => vec![],
    };
    values.into_iter().for_each(|(name, value)| flight.series.entry(name).or_default().push(value));
}

fn finish(mut flight: ResMut<Flight>, faults: Res<Faults>, mut exit: MessageWriter<AppExit>) {
    if !faults.0.is_empty() {
        exit.write(AppExit::error());
    }
    let Some(start) = flight.first_picture_at.filter(|start| start.elapsed().as_secs_f32() > flight.seconds) else {
        return;
    };
    println!("first picture after {:.2} s", (start - flight.asked_at).as_secs_f64());
    for (name, mut values) in std::mem::take(&mut flight.series) {
        values.sort_by(f64::total_cmp);
        let [median, high, most] = [50, 99, 100].map(|percent| values[(values.len() - 1) * percent / 100]);
        println!("{name}: median {median:.2}, 99th percentile {high:.2}, most {most:.2}, over {} frames", values.len());
    }
    exit.write(AppExit::Success);
}
