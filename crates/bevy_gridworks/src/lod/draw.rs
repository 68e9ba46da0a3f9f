//! The pass that draws clouds in each 3D view, between the opaque meshes and the transparent ones.

use super::VoxelLodPlugin;
use super::node::Octrees;
use super::scene::Shown;
use crate::Job;
use crate::shared::Pass;
use bevy::camera::visibility::RenderLayers;
use bevy::platform::collections::hash_map::Entry;
use bevy::prelude::*;
use bevy::render::render_resource::{RenderPassDescriptor, StoreOp};
use bevy::render::renderer::ViewQuery;
use bevy::render::view::{ExtractedView, ViewDepthTexture, ViewTarget};
use gridworks_lod::LodError;
use gridworks_lod::draw::{Canvas, Placed, Target, View};

pub(super) fn draw_clouds(
    mut pass: Pass<Octrees>,
    view: ViewQuery<(Entity, &ExtractedView, &ViewTarget, &ViewDepthTexture, Option<&RenderLayers>)>,
    shown: Res<Shown>,
) {
    let (entity, view, target, depth, layers) = view.into_inner();
    let in_view = || shown.in_layers(layers.unwrap_or_default());
    if pass.state().is_none_or(|octrees| in_view().all(|cloud| octrees.library.get(cloud.key).is_none())) {
        return;
    }
    let reports = pass.reports.clone();
    let drawn = pass.record(|Octrees { device, pipelines, library, canvases, raster_timer, .. }, recorder| {
        let (canvas, has_drawn) = match canvases.entry(entity) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((Canvas::new(device)?, true)),
        };
        *has_drawn = true;
        let view_from_world = view.world_from_view.to_matrix().as_dmat4().inverse();
        let ready = in_view().filter_map(|cloud| Some((cloud, library.get(cloud.key)?)));
        let (keys, parts): (Vec<_>, Vec<_>) = ready
            .map(|(cloud, (octree, facts))| {
                (cloud.key, (octree, cloud.placement(facts, view_from_world), cloud.style.paint(facts)))
            })
            .unzip();
        let placed: Vec<_> =
            parts.iter().map(|&(octree, placement, ref paint)| Placed { octree, placement, paint }).collect();
        let own = View { clip_from_view: view.clip_from_view.as_dmat4(), size: view.viewport.zw().into() };
        let batches =
            canvas.record(recorder, pipelines, (&own, view.viewport.xy().into()), &placed, &shown.settings)?;
        for (index, key) in keys.into_iter().enumerate() {
            if let Some(stream) = library.stream(key) {
                stream.was_drawn = true;
                batches.iter().filter(|batch| batch.octree == index).for_each(|batch| stream.octree.note(batch));
            }
        }

        let formats = Target {
            color: target.main_texture_format(),
            depth: depth.texture.format(),
            sample_count: depth.texture.sample_count(),
        };
        raster_timer.span(recorder, 0, |recorder| {
            let mut resolve = recorder.encoder().begin_render_pass(&RenderPassDescriptor {
                label: Some("gridworks.lod.resolve"),
                color_attachments: &[Some(target.get_color_attachment())],
                depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
                ..default()
            });
            canvas.resolve(&mut resolve, pipelines, formats);
        });
        std::iter::from_fn(|| raster_timer.take()).for_each(|(_, ms)| reports.measure(VoxelLodPlugin::RASTER_TIME, ms));
        Ok::<_, LodError>(batches.iter().map(|batch| batch.samples.len()).sum::<usize>())
    });
    match drawn {
        Some(Ok(sample_count)) => reports.measure(VoxelLodPlugin::DRAWN_SAMPLES, sample_count as f64),
        Some(Err(error)) => reports.error(Job::VoxelLod, None, error),
        None => {}
    }
}
