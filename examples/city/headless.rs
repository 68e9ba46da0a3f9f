//! Running without a window, and saving a picture once the scene is complete.

use crate::panel::Held;
use crate::{Arguments, Faults, is_software};
use bevy::app::{PluginGroupBuilder, ScheduleRunnerPlugin};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{Render, RenderApp, RenderPlugin, RenderSystems};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_gridworks::prelude::*;
use std::time::Duration;

const SIZE: UVec2 = UVec2::new(1600, 900);
/// A camera has all of its pipelines, shadows and gizmos after this many frames.
const SETTLING_FRAMES: u32 = 2;
/// Enough to draw, for the figures of that to reach the panel, and for the panel's glyphs to reach the GPU.
const MIN_FRAMES: u32 = 8;

pub fn without_window(plugins: PluginGroupBuilder) -> PluginGroupBuilder {
    plugins
        .disable::<WinitPlugin>()
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .add(ScheduleRunnerPlugin::default())
        .add(keep_pace)
}

/// With no window to wait for, the app would queue frames far faster than a slow GPU draws them.
fn keep_pace(app: &mut App) {
    let wait = |device: Res<RenderDevice>| _ = device.poll(PollType::wait_indefinitely());
    app.sub_app_mut(RenderApp).add_systems(Render, wait.in_set(RenderSystems::Cleanup));
}

pub fn plugin(app: &mut App) {
    // Time stands still until the scene is complete, so that the picture is the same on every machine.
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
        .add_systems(PostStartup, draw_to_image.run_if(|arguments: Res<Arguments>| arguments.headless))
        .add_systems(Last, is_complete.pipe(take_picture));
}

fn draw_to_image(mut target: Single<&mut RenderTarget>, mut images: ResMut<Assets<Image>>) {
    let image = Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba8UnormSrgb, None);
    **target = RenderTarget::Image(images.add(image).into());
}

fn is_complete(
    unbuilt: Query<
        (),
        Or<(
            (With<VoxelCloud>, Without<VoxelCloudInfo>),
            (With<VoxelVolume>, Without<VolumeVoxels>),
            (Or<(With<DistanceField>, With<RayTarget>)>, Without<Mesh3d>),
        )>,
    >,
    boxes: Query<(), With<BroadphaseBox>>,
    batches: Query<(&RayBatch, &RayHits)>,
    streams: Query<&VoxelCloudProgress>,
    overlaps: Res<Overlaps>,
) -> bool {
    let has_hits = batches.iter().all(|(batch, hits)| batch.rays.len() == hits.hits.len());
    unbuilt.is_empty()
        && streams.iter().all(|stream| stream.is_settled)
        && has_hits
        && (boxes.is_empty() || overlaps.frame().is_some())
}

fn take_picture(
    In(is_complete): In<bool>,
    mut commands: Commands,
    arguments: Res<Arguments>,
    faults: Res<Faults>,
    adapter: Res<RenderAdapterInfo>,
    camera: Single<(&mut Camera, &RenderTarget)>,
    mut exit: MessageWriter<AppExit>,
    mut complete_frames: Local<u32>,
) {
    let (mut camera, target) = camera.into_inner();
    let last_frame = arguments.frames.max(MIN_FRAMES);
    // On a software driver drawing is most of the time, so only the first and the last frames are drawn.
    let is_needed = is_complete
        && (*complete_frames < SETTLING_FRAMES
            || (last_frame - SETTLING_FRAMES..last_frame).contains(&*complete_frames));
    // A cloud streams only what a camera asks for.
    camera.is_active = is_needed || arguments.cloud.is_some() || !(arguments.headless && is_software(&adapter));
    if *complete_frames + SETTLING_FRAMES + 2 == last_frame {
        commands.insert_resource(Held);
    }
    if let Some(fault) = faults.0.first() {
        eprintln!("error: {fault}");
        exit.write(AppExit::error());
    } else if is_complete {
        commands.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
        *complete_frames += 1;
        if *complete_frames == last_frame {
            commands.spawn(Screenshot(target.clone())).observe(save_picture);
        }
    }
}

fn save_picture(
    captured: On<ScreenshotCaptured>,
    arguments: Res<Arguments>,
    mut faults: ResMut<Faults>,
    mut exit: MessageWriter<AppExit>,
) {
    let Some(path) = &arguments.screenshot else { return };
    let save = || -> Result { Ok(captured.image.clone().try_into_dynamic()?.to_rgb8().save(path)?) };
    match save() {
        Ok(()) => _ = exit.write(AppExit::Success),
        Err(error) => {
            faults.0.push(format!("{}: {}", path.display(), error.to_string().lines().next().unwrap_or_default()))
        }
    }
}
