//! Ray grids in the inspector.

use super::editor::edit_settings;
use super::section::{Section, amount};
use super::settings::{DrawOverlays, GridworksOverlays};
use super::sketch::{Cube, Sketch};
use crate::core::job::Job;
use crate::raygrid::batch::RayBatchHits;
use crate::raygrid::scene::RayScene;
use crate::raygrid::sets::RayGridSystems;
use crate::raygrid::settings::RayGridSettings;
use bevy::color::palettes::css::{DEEP_SKY_BLUE, ORANGE};
use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_egui::egui::{Slider, Ui};
use gridworks_raygrid::{GridParts, Layout, RayGrid};
use std::sync::Arc;

/// Adds the job's overlays and returns its section, if the app has its plugin.
pub(super) fn add(app: &mut App) -> Option<Section> {
    app.world().get_resource::<RayScene>()?;
    app.init_resource::<Cuts>().add_systems(
        PostUpdate,
        draw_cells
            .in_set(DrawOverlays)
            .after(RayGridSystems::Place)
            .run_if(has_cuts_to_draw_or_drop),
    );
    Some(Section {
        job: Job::RayGrid,
        title: "Ray grids",
        counts,
        switches,
        settings: edit_settings::<RayGridSettings>,
    })
}

fn counts(world: &mut World) -> String {
    let mut ray_count = 0;
    let mut hit_count = 0;
    for batch in world.query::<&RayBatchHits>().iter(world) {
        ray_count += batch.hits.len();
        hit_count += batch.hits.iter().flatten().count();
    }

    // The instances of one target follow each other.
    let entities = world.resource::<RayScene>().entities();
    let target_count = entities.chunk_by(PartialEq::eq).count();
    let targets = amount(target_count, "target", "targets");
    let rays = amount(ray_count, "ray", "rays");
    let hits = amount(hit_count, "hit", "hits");
    format!("{targets}, {rays}, {hits}")
}

fn switches(ui: &mut Ui, overlays: &mut GridworksOverlays) {
    ui.checkbox(
        &mut overlays.cells_before_expansion,
        "Cells before expansion",
    );
    ui.checkbox(&mut overlays.cells_after_expansion, "After");
    ui.end_row();
    ui.add(Slider::new(&mut overlays.cut_height, 0.0..=1.0).text("Height of the cut"));
}

/// The cells of one grid that a level plane meets, as flat boxes in the grid's space.
struct Cut {
    /// This keeps another grid from taking the same address.
    _grid: Arc<RayGrid>,
    height: f32,
    before_expansion: Vec<Cube>,
    after_expansion: Vec<Cube>,
}

impl Cut {
    /// Cuts `grid` at `height`, which goes from 0 at its bottom to 1 at its top.
    fn new(grid: &Arc<RayGrid>, height: f32) -> Self {
        let mut cut = Self {
            _grid: grid.clone(),
            height,
            before_expansion: Vec::new(),
            after_expansion: Vec::new(),
        };
        for parts in grid.subgrids() {
            cut.add_cells(parts);
        }
        cut
    }

    /// Adds the cells of one subgrid, which is cut at the same share of its own height.
    fn add_cells(&mut self, parts: &GridParts) {
        let layout = &parts.layout;
        let layer_count = layout.voxel_counts().y;
        let layer = ((self.height * layer_count as f32) as u32).min(layer_count - 1) as u16;

        for (cell, first_spans) in parts.cells.iter().zip(parts.spans_before_expansion()) {
            let [bottom, top] = first_spans[1];
            if !(bottom..top).contains(&layer) {
                continue;
            }
            let has_triangles = parts.list(cell).next().is_some();
            let color = if has_triangles { ORANGE } else { DEEP_SKY_BLUE };
            let before = flat_box(layout, first_spans, layer);
            let after = flat_box(layout, cell.spans, layer);
            self.before_expansion.push((before, color.into()));
            self.after_expansion.push((after, color.into()));
        }
    }
}

/// What turns a unit cube into the rectangle of a cell's `spans`, in the middle of `layer`.
fn flat_box(layout: &Layout, spans: [[u16; 2]; 3], layer: u16) -> Affine3A {
    let [x, _, z] = spans;
    let y = f32::from(layer) + 0.5;
    let min = layout.corner + Vec3::new(x[0].into(), y, z[0].into()) * layout.voxel_size;
    let max = layout.corner + Vec3::new(x[1].into(), y, z[1].into()) * layout.voxel_size;
    Affine3A::from_translation(min.midpoint(max)) * Affine3A::from_scale(max - min)
}

/// The cut of each grid that is drawn, by the grid's address.
#[derive(Resource, Default)]
struct Cuts(HashMap<usize, Cut>);

impl Cuts {
    /// Makes the cuts that `scene` lacks at `height`, and drops all others.
    fn update(&mut self, scene: &RayScene, height: f32) {
        let mut old_cuts = std::mem::take(&mut self.0);
        for instance in scene.instances() {
            let address = address_of(&instance.grid);
            if self.0.contains_key(&address) {
                continue;
            }
            let cut = match old_cuts.remove(&address) {
                Some(old_cut) if old_cut.height == height => old_cut,
                _ => Cut::new(&instance.grid, height),
            };
            self.0.insert(address, cut);
        }
    }

    /// The cubes that `cubes_of` takes from each target's cut, placed in the world.
    fn placed_cubes(&self, scene: &RayScene, cubes_of: fn(&Cut) -> &[Cube]) -> Vec<Cube> {
        let mut cubes = Vec::new();
        for instance in scene.instances() {
            let cut = &self.0[&address_of(&instance.grid)];
            for &(cube, color) in cubes_of(cut) {
                cubes.push((instance.world_from_local * cube, color));
            }
        }
        cubes
    }
}

fn address_of(grid: &Arc<RayGrid>) -> usize {
    Arc::as_ptr(grid).addr()
}

fn shows_cells(overlays: &GridworksOverlays) -> bool {
    overlays.cells_before_expansion || overlays.cells_after_expansion
}

fn has_cuts_to_draw_or_drop(overlays: Res<GridworksOverlays>, cuts: Res<Cuts>) -> bool {
    shows_cells(&overlays) || !cuts.0.is_empty()
}

fn draw_cells(mut sketch: Sketch, scene: Res<RayScene>, mut cuts: ResMut<Cuts>) {
    let overlays = *sketch.overlays;
    if !shows_cells(&overlays) {
        cuts.0.clear();
        return;
    }

    cuts.update(&scene, overlays.cut_height);
    if overlays.cells_before_expansion {
        sketch.cubes(cuts.placed_cubes(&scene, |cut| &cut.before_expansion));
    }
    if overlays.cells_after_expansion {
        sketch.cubes(cuts.placed_cubes(&scene, |cut| &cut.after_expansion));
    }
}
