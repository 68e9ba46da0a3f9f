//! The broad phase in the inspector.

use super::editor::edit_settings;
use super::section::{Section, amount};
use super::settings::{DrawOverlays, GridworksOverlays};
use super::sketch::Sketch;
use crate::broadphase::components::BroadphaseBox;
use crate::broadphase::overlaps::Overlaps;
use crate::broadphase::sets::BroadphaseSystems;
use crate::broadphase::settings::BroadphaseSettings;
use crate::broadphase::slots::BodySlots;
use crate::core::job::Job;
use bevy::color::palettes::css::{DEEP_SKY_BLUE, ORANGE, WHITE};
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_egui::egui::Ui;

/// Adds the job's overlays and returns its section, if the app has its plugin.
pub(super) fn add(app: &mut App) -> Option<Section> {
    app.world().get_resource::<BodySlots>()?;
    let overlays = (
        draw_boxes.run_if(|overlays: Res<GridworksOverlays>| overlays.boxes),
        draw_pairs.run_if(|overlays: Res<GridworksOverlays>| overlays.pairs),
    );
    app.add_systems(
        PostUpdate,
        overlays
            .in_set(DrawOverlays)
            .after(BroadphaseSystems::Search),
    );
    Some(Section {
        job: Job::Broadphase,
        title: "Broad phase",
        counts,
        switches,
        settings: edit_settings::<BroadphaseSettings>,
    })
}

fn counts(world: &mut World) -> String {
    let box_count = world.query::<&BroadphaseBox>().iter(world).len();
    let boxes = amount(box_count, "box", "boxes");
    let pairs = amount(world.resource::<Overlaps>().len(), "pair", "pairs");
    format!("{boxes}, {pairs}")
}

fn switches(ui: &mut Ui, overlays: &mut GridworksOverlays) {
    ui.checkbox(&mut overlays.boxes, "Boxes");
    ui.checkbox(&mut overlays.pairs, "Pairs");
}

/// What turns a unit cube into the body of `entity` or the box around it, if that takes part in
/// searches.
fn cube_of(slots: &BodySlots, entity: Entity) -> Option<Affine3A> {
    let slot = slots.slot_of(entity)? as usize;
    let aabb = slots.bodies.boxes[slot];
    let filter = slots.bodies.filters[slot];
    if filter.layers == 0 {
        return None;
    }
    if let Some(shape) = slots.bodies.shape(slot as u32)
        && shape.radius == 0.0
        && shape.sweep.seconds == 0.0
    {
        let sides = shape.axes * Mat3::from_diagonal(2.0 * shape.half_size);
        return Some(Affine3A::from_mat3_translation(sides, shape.center));
    }
    let min = Vec3::from(aabb.min) - filter.radius;
    let max = Vec3::from(aabb.max) + filter.radius;
    Some(Affine3A::from_translation(min.midpoint(max)) * Affine3A::from_scale(max - min))
}

fn center_of(slots: &BodySlots, entity: Entity) -> Option<Vec3> {
    let center = Vec3::from(cube_of(slots, entity)?.translation);
    if center.is_finite() {
        Some(center)
    } else {
        None
    }
}

fn draw_boxes(mut sketch: Sketch, slots: Res<BodySlots>, overlaps: Res<Overlaps>) {
    let mut cubes = Vec::new();
    for &entity in slots.entities.iter() {
        if let Some(cube) = cube_of(&slots, entity) {
            let is_paired = overlaps.partners(entity).next().is_some();
            let color = if is_paired { ORANGE } else { DEEP_SKY_BLUE };
            cubes.push((cube, color.into()));
        }
    }
    sketch.cubes(cubes);
}

fn draw_pairs(mut sketch: Sketch, slots: Res<BodySlots>, overlaps: Res<Overlaps>) {
    let mut lines = Vec::new();
    for (first, second) in overlaps.iter() {
        if let Some(start) = center_of(&slots, first)
            && let Some(end) = center_of(&slots, second)
        {
            lines.push(([start, end], WHITE.into()));
        }
    }
    sketch.lines(lines);
}
