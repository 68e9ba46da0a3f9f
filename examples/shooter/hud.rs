//! Draws the crosshair, the word for a headshot, and a panel with the score.

use crate::common::panel::{Panel, format_count};
use crate::player::Player;
use crate::rules::{Health, Score};
use crate::shooting::Tracer;
use bevy::prelude::*;
use bevy_egui::egui::{Align2, Color32, FontId, LayerId, ProgressBar, Stroke, pos2, vec2};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use bevy_gridworks::prelude::*;

pub fn plugin(app: &mut App) {
    app.add_systems(EguiPrimaryContextPass, (draw_over_scene, show_panel));
}

fn draw_over_scene(
    mut contexts: EguiContexts,
    camera: Single<(&Camera, &GlobalTransform)>,
    tracers: Query<&Tracer>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let painter = context.layer_painter(LayerId::background());
    let centre = context.content_rect().center();
    for arm in [
        vec2(1.0, 0.0),
        vec2(-1.0, 0.0),
        vec2(0.0, 1.0),
        vec2(0.0, -1.0),
    ] {
        let ends = [centre + 5.0 * arm, centre + 13.0 * arm];
        painter.line_segment(ends, Stroke::new(2.0_f32, Color32::WHITE));
    }

    let (camera, eye) = *camera;
    let headshots = tracers.iter().filter(|tracer| tracer.is_headshot);
    if let Some(latest) = headshots.min_by(|a, b| a.age.total_cmp(&b.age))
        && let Ok(place) = camera.world_to_viewport(eye, latest.end + 0.4 * Vec3::Y)
    {
        // The word lies on its own shadow.
        for (offset, color) in [(1.5, Color32::BLACK), (0.0, Color32::YELLOW)] {
            let place = pos2(place.x + offset, place.y + offset);
            let font = FontId::proportional(22.0);
            painter.text(place, Align2::CENTER_BOTTOM, "Headshot!", font, color);
        }
    }
    Ok(())
}

fn show_panel(
    mut panel: Panel,
    score: Res<Score>,
    health: Single<&Health, With<Player>>,
    sight_lines: Single<&RayBatch>,
) {
    panel.show(|ui| {
        let share = health.left as f32 / health.full as f32;
        ui.add(ProgressBar::new(share).desired_width(230.0).text("Health"));
        ui.label(format!("Guards down: {}", score.guards_down));
        ui.label(format!("Headshots: {}", score.headshots));
        ui.label(format!(
            "Sight lines: {}",
            format_count(sight_lines.rays.len())
        ));
        ui.label("W A S D: walk. Space: jump.\nClick: look and shoot. Esc: free the mouse.");
    });
}
