//! Devices that can do little, and one that is lost.

use super::all_jobs::{AllJobs, CLOUD_AND_VOLUME_PIXELS, EYE};
use crate::harness::{Game, in_own_process, last_value};
use crate::lod::fixtures::{live_cloud, red_wall, settled_info};
use crate::volume::fixtures::settle_volume;
use bevy::prelude::*;
use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::render_resource::{
    Buffer, BufferDescriptor, BufferUsages, WgpuFeatures, WgpuLimits,
};
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::{WgpuSettings, WgpuSettingsPriority};
use bevy_gridworks::lod::PointBuffer;
use bevy_gridworks::prelude::*;

/// The jobs whose use of the render device these tests check.
const GPU_JOBS: [Job; 4] = [Job::VoxelLod, Job::Broadphase, Job::Flood, Job::RayGrid];

/// A game whose device has `limits` and no optional features.
fn game_with_limits(limits: WgpuLimits) -> Game {
    let device = WgpuSettings {
        priority: WgpuSettingsPriority::WebGPU,
        features: WgpuFeatures::empty(),
        limits,
        ..default()
    };
    Game::with_device(device, default(), GridworksPlugins)
}

fn settled_point_count(game: &mut Game, cloud: Entity) -> usize {
    game.frames(3);
    settled_info(game, cloud).point_count
}

#[test]
fn every_job_runs_at_webgpus_default_limits_without_timers() {
    let mut game = game_with_limits(default());
    let features = game.resource::<RenderDevice>().features();
    assert_eq!(features, WgpuFeatures::empty());

    let jobs = AllJobs::spawn(&mut game);
    let picture = game.spawn_camera(EYE);
    game.insert(jobs.volume, FloodOutline::default());
    jobs.assert_results(&mut game);
    jobs.assert_images(&mut game, &picture);

    for job in GPU_JOBS {
        let memory = last_value(game.world(), &job.memory_path());
        let time = last_value(game.world(), &job.time_path());
        assert!(memory.is_some(), "{job:?}");
        assert!(time.is_none(), "{job:?}");
    }
    assert_eq!(game.errors(), []);
}

#[test]
fn without_compute_shaders_the_cpu_works_and_the_rest_names_the_lack() {
    // Bevy decides once for a process whether there are storage buffers.
    in_own_process(
        "core::devices::without_compute_shaders_the_cpu_works_and_the_rest_names_the_lack",
        run_without_compute_shaders,
    );
}

fn run_without_compute_shaders() {
    let mut game = game_with_limits(WgpuLimits::downlevel_webgl2_defaults());
    let jobs = AllJobs::spawn(&mut game);
    let picture = game.spawn_camera(EYE);
    let outline = game.spawn(FloodOutline::default());
    let pick = game.spawn(CloudPick::default());

    jobs.assert_results(&mut game);
    jobs.assert_field_image(&mut game);
    settle_volume(&mut game, jobs.volume);
    assert_eq!(game.hues(&picture, &CLOUD_AND_VOLUME_PIXELS), ".g");

    for entity in [Some(outline), Some(pick), None] {
        let error = game.error_of(entity);
        assert!(error.ends_with("this device has no compute shaders"));
    }
}

#[test]
fn jobs_whose_kernels_the_device_refuses_still_give_their_results() {
    let mut game = game_with_limits(WgpuLimits {
        max_compute_workgroup_size_x: 128,
        ..default()
    });
    // That device refuses a kernel of Bevy's too.
    game.insert_resource(RenderErrorHandler(|error, _, _| {
        let description = &error.description;
        assert!(!description.contains("gridworks"), "{description}");
        RenderErrorPolicy::Ignore
    }));

    let jobs = AllJobs::spawn(&mut game);
    let live = game.spawn(LiveCloud::default());
    live_cloud(&mut game, live).append(red_wall(10));
    jobs.assert_results(&mut game);
    assert_eq!(settled_point_count(&mut game, live), 100);

    let errors = game.errors();
    for job in GPU_JOBS {
        let is_reported = errors
            .iter()
            .any(|error| error.job == Some(job) && error.cause.contains("workgroup size"));
        assert!(is_reported, "{job:?}: {errors:?}");
    }
}

#[test]
fn after_a_lost_device_the_jobs_start_again_from_their_inputs() {
    let mut game = Game::with_fragile_device();
    let jobs = AllJobs::spawn(&mut game);
    let picture = game.spawn_camera(EYE);
    let live = game.spawn((LiveCloud::default(), Transform::from_xyz(0.0, 0.0, -5.0)));
    let region_image = game.reserve_asset::<Image>();
    let region_size = UVec3::new(64, 1, 2);
    game.spawn(VoxelRegion {
        keeps_data: false,
        ..VoxelRegion::new(jobs.volume, IVec3::NEG_Y, region_size, region_image.clone())
    });

    for round in 1..=2 {
        live_cloud(&mut game, live).append(red_wall(100));
        settled_point_count(&mut game, live);
        jobs.assert_results(&mut game);

        // Work that is under way, or asked for during the loss, is not lost with the device.
        game.insert(jobs.boxes[0], Transform::from_xyz(9.0, 0.0, 0.0));
        game.insert(jobs.batch, RayBatchHits::default());
        game.frames(1);
        live_cloud(&mut game, live).append(red_wall(10));
        game.lose_device();
        game.wait_until(|world| world.resource::<Overlaps>().len() == 3);

        game.insert(jobs.boxes[0], Transform::IDENTITY);
        assert_eq!(settled_point_count(&mut game, live), round * 10_100);
        jobs.assert_results(&mut game);
        jobs.assert_images(&mut game, &picture);
        assert_eq!(game.read_image::<u32>(&region_image)[18..22], [1, 1, 0, 0]);
    }
    for error in game.errors() {
        assert!(error.cause.starts_with("the device failed"), "{error:?}");
    }
}

fn small_buffer(game: &Game) -> Buffer {
    let descriptor = BufferDescriptor {
        label: None,
        size: 32,
        usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    };
    game.resource::<RenderDevice>().create_buffer(&descriptor)
}

#[test]
fn what_was_only_on_a_lost_device_is_reported() {
    let mut game = Game::with_fragile_device();

    let mut partly_kept = LiveCloud::default();
    partly_kept.append(red_wall(10));
    partly_kept.append_buffer(PointBuffer::new(small_buffer(&game), 2));
    let partly_kept = game.spawn(partly_kept);

    let mut not_kept = LiveCloud::default();
    not_kept.keeps_points = false;
    not_kept.append(red_wall(10));
    let not_kept = game.spawn(not_kept);

    let rays = BufferRays::new(small_buffer(&game), small_buffer(&game), 1);
    let rays = game.spawn(rays);

    assert_eq!(settled_point_count(&mut game, partly_kept), 102);
    assert_eq!(settled_point_count(&mut game, not_kept), 100);

    game.lose_device();
    assert_eq!(settled_point_count(&mut game, partly_kept), 100);
    assert_eq!(settled_point_count(&mut game, not_kept), 0);
    for cloud in [partly_kept, not_kept] {
        let error = game.error_of(cloud);
        assert!(error.contains("the points that were only there"));
    }
    assert!(game.error_of(rays).contains("lost with the device"));
    assert!(!game.has::<BufferRays>(rays));
}
