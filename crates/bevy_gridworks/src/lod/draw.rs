//! The pass that draws clouds in each 3D view, between the opaque meshes and the transparent ones.

use super::node::{Octrees, drawable};
use super::{CloudAsset, VoxelCloud, VoxelLodPlugin, VoxelLodSettings};
use crate::shared::Pass;
use crate::{GeoOrigin, Job};
use bevy::camera::visibility::RenderLayers;
use bevy::math::DMat4;
use bevy::platform::collections::hash_map::Entry;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::{RenderPassDescriptor, StoreOp};
use bevy::render::renderer::ViewQuery;
use bevy::render::view::{ExtractedView, ViewDepthTexture, ViewTarget};
use gridworks_lod::LodError;
use gridworks_lod::draw::{Canvas, DrawSettings, Target, View};

struct ShownCloud {
    asset: AssetId<CloudAsset>,
    world_from_survey: DMat4,
    layers: RenderLayers,
}

#[derive(Resource, Default)]
pub(super) struct Shown {
    clouds: Vec<ShownCloud>,
    settings: DrawSettings,
}

pub(super) fn extract_clouds(
    clouds: Extract<Query<(&VoxelCloud, &GlobalTransform, &InheritedVisibility, Option<&RenderLayers>)>>,
    origin: Extract<Res<GeoOrigin>>,
    settings: Extract<Res<VoxelLodSettings>>,
    mut shown: ResMut<Shown>,
) {
    let local_from_survey = DMat4::from_translation(-origin.0.unwrap_or_default());
    let visible = clouds.iter().filter(|(_, _, visibility, _)| visibility.get());
    let clouds = visible.map(|(cloud, transform, _, layers)| ShownCloud {
        asset: cloud.0.id(),
        world_from_survey: transform.to_matrix().as_dmat4() * local_from_survey,
        layers: layers.cloned().unwrap_or_default(),
    });
    *shown = Shown { clouds: clouds.collect(), settings: settings.draw };
}

pub(super) fn draw_clouds(
    mut pass: Pass<Octrees>,
    view: ViewQuery<(Entity, &ExtractedView, &ViewTarget, &ViewDepthTexture, Option<&RenderLayers>)>,
    shown: Res<Shown>,
) {
    let (entity, view, target, depth, layers) = view.into_inner();
    let in_view = || shown.clouds.iter().filter(|cloud| cloud.layers.intersects(layers.unwrap_or_default()));
    if pass.state().is_none_or(|octrees| {
        !in_view().any(|cloud| drawable(&octrees.resident, &octrees.streams, cloud.asset).is_some())
    }) {
        return;
    }
    let drawn = pass.record(|Octrees { device, pipelines, resident, streams, canvases, .. }, recorder| {
        let view_from_world = view.world_from_view.to_matrix().as_dmat4().inverse();
        let place = |cloud: &ShownCloud| {
            let (octree, survey_from_fractions) = drawable(resident, streams, cloud.asset)?;
            Some((cloud.asset, (octree, view_from_world * cloud.world_from_survey * survey_from_fractions)))
        };
        let (canvas, has_drawn) = match canvases.entry(entity) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((Canvas::new(device)?, true)),
        };
        *has_drawn = true;
        let own = View { clip_from_view: view.clip_from_view.as_dmat4(), size: view.viewport.zw().into() };
        let (assets, placed): (Vec<_>, Vec<_>) = in_view().filter_map(place).unzip();
        let batches =
            canvas.record(recorder, pipelines, (&own, view.viewport.xy().into()), &placed, &shown.settings)?;
        for (index, asset) in assets.iter().enumerate() {
            if let Some(stream) = streams.get_mut(asset) {
                stream.was_drawn = true;
                batches.iter().filter(|batch| batch.octree == index).for_each(|batch| stream.octree.note(batch));
            }
        }

        let mut resolve = recorder.encoder().begin_render_pass(&RenderPassDescriptor {
            label: Some("gridworks.lod.resolve"),
            color_attachments: &[Some(target.get_color_attachment())],
            depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
            ..default()
        });
        let formats = Target {
            color: target.main_texture_format(),
            depth: depth.texture.format(),
            sample_count: depth.texture.sample_count(),
        };
        canvas.resolve(&mut resolve, pipelines, formats);
        Ok::<_, LodError>(batches.iter().map(|batch| batch.samples.len()).sum::<usize>())
    });
    if let Some(sample_count) = drawn.and_then(|drawn| pass.reports.check(Job::VoxelLod, None, drawn)) {
        pass.reports.measure(VoxelLodPlugin::DRAWN_SAMPLES, sample_count as f64);
    }
}
