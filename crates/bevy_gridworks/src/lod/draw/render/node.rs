//! The passes that draw one view's clouds, and the canvas that each view keeps for them.

use crate::core::compiling::{CompileMode, Compiling};
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot, GpuState};
use crate::core::reports::Reports;
use crate::lod::draw::diagnostics::{DRAWN_SAMPLES, RASTER_TIME};
use crate::lod::octrees::{Octrees, VisibleOctree};
use bevy::camera::MainPassResolutionOverride;
use bevy::camera::visibility::RenderLayers;
use bevy::diagnostic::FrameCount;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::platform::collections::HashMap;
use bevy::platform::collections::hash_map::Entry;
use bevy::prelude::*;
use bevy::render::camera::TemporalJitter;
use bevy::render::render_resource::{RenderPassDescriptor, StoreOp};
use bevy::render::renderer::ViewQuery;
use bevy::render::view::{ExtractedView, ViewDepthTexture, ViewTarget};
use gridworks_formats::Cause;
use gridworks_gpu::{FrameTimer, WgpuDevice, WgpuRecorder};
use gridworks_lod::LodError;
use gridworks_lod::draw::{Batch, Canvas, DrawSettings, Pipelines, Placed, Resolver, Target, View};

pub(super) struct Painter {
    device: WgpuDevice,
    pipelines: Pipelines,
    /// A refusal is kept too, so that it is not compiled again in every frame.
    resolvers: HashMap<Target, Compiling<Result<Resolver, LodError>>>,
    raster_timer: FrameTimer,
    canvases: EntityHashMap<ViewCanvas>,
}

struct ViewCanvas {
    canvas: Canvas,
    /// The last frame in which the view drew a cloud.
    frame: u32,
}

#[derive(QueryData)]
pub(super) struct CloudView {
    entity: Entity,
    extracted: &'static ExtractedView,
    target: &'static ViewTarget,
    depth: &'static ViewDepthTexture,
    layers: Option<&'static RenderLayers>,
    jitter: Option<&'static TemporalJitter>,
    resolution: Option<&'static MainPassResolutionOverride>,
}

impl GpuState for Painter {
    const JOB: Job = Job::VoxelLod;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            pipelines: Pipelines::new(device)?,
            resolvers: HashMap::new(),
            raster_timer: FrameTimer::new(device)?,
            canvases: EntityHashMap::new(),
        })
    }
}

impl Painter {
    /// Returns how many points and voxels of octrees it has drawn, which is none while the view's
    /// pipeline is being compiled.
    fn draw(
        &mut self,
        recorder: &mut WgpuRecorder,
        view: &CloudViewItem,
        octrees: &Octrees,
        frame: u32,
        compile_mode: CompileMode,
    ) -> Result<usize, LodError> {
        let target = target_of(view);
        let compiling = self.resolvers.entry(target).or_insert_with(|| {
            let device = self.device.clone();
            Compiling::start(compile_mode, move || Resolver::new(&device, target))
        });
        let resolver = match compiling.finished() {
            Some(Ok(resolver)) => resolver,
            Some(Err(error)) => return Err(error.clone()),
            None => return Ok(0),
        };

        let view_canvas = match self.canvases.entry(view.entity) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let canvas = Canvas::new(&self.device)?;
                entry.insert(ViewCanvas { canvas, frame })
            }
        };
        view_canvas.frame = frame;
        let canvas = &mut view_canvas.canvas;

        let visible: Vec<_> = octrees.in_layers(view.layers.unwrap_or_default()).collect();
        let settings = octrees.draw_settings();
        let batches = splat(recorder, canvas, &self.pipelines, view, &visible, settings)?;
        let sample_count = batches.iter().map(|batch| batch.samples.len()).sum();
        tell_streams(&visible, batches);

        self.raster_timer.span(recorder, frame, |recorder| {
            resolve(recorder, canvas, resolver, view);
        });
        Ok(sample_count)
    }
}

impl ViewCanvas {
    /// Whether its view drew no cloud in the frame before `frame`.
    fn is_unused(&self, frame: u32) -> bool {
        frame.wrapping_sub(self.frame) > 1
    }
}

/// Chooses the nodes that the view needs, and records their splatting onto the canvas.
fn splat(
    recorder: &mut WgpuRecorder,
    canvas: &mut Canvas,
    pipelines: &Pipelines,
    view: &CloudViewItem,
    visible: &[VisibleOctree],
    settings: &DrawSettings,
) -> Result<Vec<Batch>, LodError> {
    let mut paints = Vec::with_capacity(visible.len());
    for visible in visible {
        paints.push(visible.cloud.style.paint(visible.facts));
    }

    let world_from_view = view.extracted.world_from_view.to_matrix().as_dmat4();
    let view_from_world = world_from_view.inverse();
    let mut placed = Vec::with_capacity(visible.len());
    for (visible, paint) in visible.iter().zip(&paints) {
        placed.push(Placed {
            octree: visible.octree,
            placement: visible.placement(view_from_world),
            paint,
            unbuilt: &visible.unbuilt,
        });
    }

    let projection = main_pass_view(view);
    let corner = view.extracted.viewport.xy().into();
    canvas.record(
        recorder,
        pipelines,
        (&projection, corner),
        &placed,
        settings,
    )
}

/// The view as Bevy's own main passes have it.
fn main_pass_view(view: &CloudViewItem) -> View {
    let size = match view.resolution {
        Some(resolution) => resolution.0,
        None => view.extracted.viewport.zw(),
    };
    let mut clip_from_view = view.extracted.clip_from_view;
    if let Some(jitter) = view.jitter {
        jitter.jitter_projection(&mut clip_from_view, size.as_vec2());
    }
    View {
        clip_from_view: clip_from_view.as_dmat4(),
        size: size.into(),
    }
}

/// Tells each streamed cloud what the view has drawn of it, and what it waits for.
fn tell_streams(visible: &[VisibleOctree], batches: Vec<Batch>) {
    for visible in visible {
        if let Some(stream) = visible.stream {
            stream.note_drawn();
        }
    }
    for batch in batches {
        if let Some(stream) = visible[batch.octree].stream {
            stream.note_used(batch);
        }
    }
}

fn target_of(view: &CloudViewItem) -> Target {
    Target {
        color: view.target.main_texture_format(),
        depth: view.depth.texture.format(),
        sample_count: view.depth.texture.sample_count(),
    }
}

/// Records the raster pass, which writes the canvas into the view's colour and depth.
fn resolve(
    recorder: &mut WgpuRecorder,
    canvas: &Canvas,
    resolver: &Resolver,
    view: &CloudViewItem,
) {
    let mut pass = recorder.encoder().begin_render_pass(&RenderPassDescriptor {
        label: Some("gridworks.lod.resolve"),
        color_attachments: &[Some(view.target.get_color_attachment())],
        depth_stencil_attachment: Some(view.depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    canvas.resolve(&mut pass, resolver);
}

pub(super) fn has_clouds_in_view(
    view: ViewQuery<Option<&RenderLayers>>,
    octrees: Octrees,
    slot: Res<GpuSlot<Painter>>,
) -> bool {
    let layers = view.into_inner().unwrap_or_default();
    let is_refused = matches!(*slot, GpuSlot::Refused);
    !is_refused && octrees.in_layers(layers).next().is_some()
}

pub(super) fn draw_clouds(
    mut gpu: GpuRecorder<Painter>,
    view: ViewQuery<CloudView>,
    octrees: Octrees,
    reports: Res<Reports>,
    frame: Res<FrameCount>,
) {
    let view = view.into_inner();
    let compile_mode = gpu.compile_mode();
    let drawn = gpu
        .record(|painter, recorder| painter.draw(recorder, &view, &octrees, frame.0, compile_mode));
    match drawn {
        Some(Ok(sample_count)) => reports.measure(DRAWN_SAMPLES, sample_count as f64),
        Some(Err(error)) => reports.error(Job::VoxelLod, None, error),
        None => {}
    }

    if let Some(painter) = gpu.state() {
        while let Some((_, ms)) = painter.raster_timer.take() {
            reports.measure(RASTER_TIME, ms);
        }
    }
}

pub(super) fn has_unused_canvases(slot: Res<GpuSlot<Painter>>, frame: Res<FrameCount>) -> bool {
    let Some(painter) = slot.get() else {
        return false;
    };
    let mut canvases = painter.canvases.values();
    canvases.any(|canvas| canvas.is_unused(frame.0))
}

pub(super) fn drop_unused_canvases(mut slot: ResMut<GpuSlot<Painter>>, frame: Res<FrameCount>) {
    if let Some(painter) = slot.get_mut() {
        let canvases = &mut painter.canvases;
        canvases.retain(|_, canvas| !canvas.is_unused(frame.0));
    }
}
