//! A scene's buffers on a GPU: what they keep, and what happens at a device's limits.

use crate::backends::{assert_like_cpu, assert_same_rays_hit, expect_hit, upload};
use crate::shapes::{TOP_OF_PILE, ball, crowd, grid_of, pile, random_transform, scene_of};
use glam::{Affine3A, Vec3};
use gridworks_core::random::Stream;
use gridworks_gpu::testing::{baseline_device, devices};
use gridworks_gpu::{AnyDevice, Buffer, Device, GpuError, WgpuDevice};
use gridworks_raygrid::{
    ALL_LAYERS, Batch, GpuCaster, GpuScene, HitQuery, Instance, Outcome, Ray, RayGrid,
    RayGridError, RayOrder, Scene,
};
use std::sync::Arc;

/// The index of the triangles among [`GpuScene::buffers`].
const TRIANGLE_BUFFER: usize = 4;

/// One instance of each grid. Where they lie depends on how many there are.
fn scatter(grids: &[Arc<RayGrid>]) -> Scene {
    let stream = Stream(grids.len() as u64);
    let mut instances = Vec::new();
    for (index, grid) in (0..).zip(grids) {
        let transform = random_transform(stream, index, 2.0);
        instances.push(Instance::new(grid.clone(), transform));
    }
    Scene::new(instances).unwrap()
}

/// Separate grids of two sizes in turn.
fn balls(count: usize) -> Vec<Arc<RayGrid>> {
    let mut grids = Vec::new();
    for index in 0..count {
        grids.push(grid_of(&ball(2 + index % 2)));
    }
    grids
}

#[test]
fn each_batch_of_one_submission_meets_the_scene_it_was_given() {
    for device in devices() {
        cast_at_changing_scenes(device);
    }
}

fn cast_at_changing_scenes(device: &AnyDevice) {
    let grids = balls(8);
    let (_, rays) = crowd(2, 500);
    let ray_buffer = Buffer::from_slice(device, "test.rays", &rays).unwrap();

    let mut scenes = Vec::new();
    let mut outcome_buffers: Vec<Buffer<AnyDevice, Outcome>> = Vec::new();
    for range in [0..2, 0..3, 0..4, 1..4, 0..8, 7..8, 0..0, 5..7] {
        scenes.push(scatter(&grids[range]));
        outcome_buffers.push(Buffer::with_capacity(device, "test.outcomes", rays.len()).unwrap());
    }

    let mut caster = GpuCaster::new(device).unwrap();
    let mut gpu_scene = GpuScene::new(device).unwrap();
    let result = device.run(|recorder| {
        for (scene, outcome_buffer) in scenes.iter().zip(&outcome_buffers) {
            gpu_scene.update(scene)?;
            let batch = Batch::new(&*ray_buffer, &**outcome_buffer, rays.len());
            caster.record(recorder, &gpu_scene, &batch)?;
        }
        Ok::<_, RayGridError>(())
    });
    result.unwrap();

    for (scene, outcome_buffer) in scenes.iter().zip(outcome_buffers) {
        let outcomes = outcome_buffer.read(rays.len()).unwrap();
        assert_like_cpu(&outcomes, scene, &rays, ALL_LAYERS);
    }
}

#[test]
fn grids_stay_while_instances_move_and_go_when_unused() {
    let device = WgpuDevice::request().unwrap();
    let grids = balls(8);
    let mut gpu_scene = upload(&device, &scatter(&grids));
    let triangle_buffer = gpu_scene.buffers()[TRIANGLE_BUFFER].clone();
    let full_bytes = device.memory().held_bytes();

    let each_grid_twice = scatter(&[&grids[..], &grids[..]].concat());
    gpu_scene.update(&each_grid_twice).unwrap();
    assert!(*gpu_scene.buffers()[TRIANGLE_BUFFER] == triangle_buffer);
    assert!(device.memory().held_bytes() < full_bytes + 2000);

    drop(each_grid_twice);
    for grid in &grids {
        assert_eq!(Arc::strong_count(grid), 1);
    }

    gpu_scene.update(&scatter(&grids[..1])).unwrap();
    assert!(device.memory().held_bytes() < full_bytes / 4);
}

/// Records a batch of `ray_count` whose buffers have room for one ray, and gives the error.
fn refusal_of_batch(
    device: &AnyDevice,
    caster: &mut GpuCaster<AnyDevice>,
    gpu_scene: &GpuScene<AnyDevice>,
    ray_count: usize,
) -> RayGridError {
    let rays: Buffer<AnyDevice, Ray> = Buffer::new(device, "test.rays").unwrap();
    let outcomes: Buffer<AnyDevice, Outcome> = Buffer::new(device, "test.outcomes").unwrap();
    let batch = Batch::new(&*rays, &*outcomes, ray_count);
    let result = device.run(|recorder| caster.record(recorder, gpu_scene, &batch));
    result.unwrap_err()
}

#[test]
fn a_small_device_cuts_up_rays_and_refuses_a_large_scene_whole() {
    // The device has just enough room for this scene.
    let scene = scatter(&balls(2));
    let mut largest_bytes = 0;
    for buffer in upload(&devices()[0], &scene).buffers() {
        largest_bytes = largest_bytes.max(AnyDevice::storage_bytes(buffer));
    }
    let device = devices()[0].with_max_buffer_bytes(largest_bytes);
    let limit = largest_bytes as usize / size_of::<Ray>();

    let mut gpu_scene = upload(&device, &scene);
    let error = gpu_scene.update(&scatter(&balls(4))).unwrap_err();
    assert!(error.is_too_small());

    let (_, rays) = crowd(2, 2 * limit as u32 + 100);
    let mut caster = GpuCaster::new(&device).unwrap();
    let outcomes = caster.cast(&gpu_scene, &rays, HitQuery::Nearest, ALL_LAYERS);
    assert_like_cpu(&outcomes.unwrap(), &scene, &rays, ALL_LAYERS);

    let count = limit + 1;
    let error = refusal_of_batch(&device, &mut caster, &gpu_scene, count);
    assert_eq!(error, RayGridError::TooManyRays { count, limit });

    let error = refusal_of_batch(&device, &mut caster, &gpu_scene, 100);
    assert!(matches!(
        error,
        RayGridError::Gpu(GpuError::ShortBuffer {
            needed_bytes: 3200,
            ..
        })
    ));
}

#[test]
fn the_least_device_casts_as_the_cpu_does() {
    let device = baseline_device();
    let (scene, rays) = crowd(300, 5000);
    let mut caster = GpuCaster::new(device).unwrap();
    let mut gpu_scene = upload(device, &scene);

    for (order, layers) in [(RayOrder::AsGiven, ALL_LAYERS), (RayOrder::ByOrigin, 0b101)] {
        caster.set_order(order);
        let nearest = caster
            .cast(&gpu_scene, &rays, HitQuery::Nearest, layers)
            .unwrap();
        let any = caster
            .cast(&gpu_scene, &rays, HitQuery::Any, layers)
            .unwrap();
        assert_like_cpu(&nearest, &scene, &rays, layers);
        assert_same_rays_hit(&nearest, &any);
    }

    // A list this long is left to `cast_long_rays`.
    let pile_scene = scene_of(&grid_of(&pile()), &[Affine3A::IDENTITY]);
    gpu_scene.update(&pile_scene).unwrap();
    let ray = Ray::new(Vec3::new(0.2, 0.2, 0.001), Vec3::NEG_Z);
    let outcomes = caster.cast(&gpu_scene, &[ray], HitQuery::Nearest, ALL_LAYERS);
    assert_eq!(expect_hit(&outcomes.unwrap()[0]).triangle, TOP_OF_PILE);
}
