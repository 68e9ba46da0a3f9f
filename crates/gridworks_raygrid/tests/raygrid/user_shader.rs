//! A user's shader that casts rays through `traversal_wgsl`.

use crate::backends::{assert_alike, assert_same_rays_hit, upload};
use crate::dressed::{DressedCrowd, family_scene};
use crate::shapes::crowd;
use crate::skins::MovingCrowd;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use gridworks_gpu::testing::baseline_device;
use gridworks_gpu::{Buffer, WgpuDevice, wgpu};
use gridworks_raygrid::{
    BackFaces, CastFilter, GpuScene, HitQuery, NO_MATERIAL, Outcome, Ray, RayGridError, Scene,
    traversal_wgsl,
};

const SCENE_GROUP: u32 = 1;
const FIRST_SCENE_BINDING: u32 = 3;
const WORKGROUP_SIZE: u32 = 64;

/// Its names would clash with any of the traversal's that lacked the prefix.
const USER_SHADER: &str = "
    struct Ray { inner: RayGridRay }
    struct Hit { nearest: RayGridHit, any: RayGridHit }
    @group(0) @binding(0) var<storage, read> rays: array<Ray>;
    @group(0) @binding(1) var<storage, read_write> outcomes: array<Hit>;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let ray = rays[id.x].inner;
        let layers = 1u + id.x % 7u;
        outcomes[id.x] = Hit(raygrid_nearest(ray, layers), raygrid_any(ray, layers));
    }";

const FILTERING_SHADER: &str = "
    struct Sight { hit: RayGridHit, surface: RayGridSurface }
    @group(0) @binding(0) var<storage, read> rays: array<RayGridRay>;
    @group(0) @binding(1) var<storage, read_write> sights: array<Sight>;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let drawn = raygrid_filter(7u, id.x % 20u, RAYGRID_DRAWN_FACES);
        let hit = raygrid_nearest_with(rays[id.x], drawn);
        sights[id.x] = Sight(hit, raygrid_surface(hit));
    }";

/// What [`FILTERING_SHADER`] gives for a ray.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sight {
    outcome: Outcome,
    normal: Vec3,
    material: u32,
    uv: Vec2,
    padding: Vec2,
}

fn create_pipeline(device: &wgpu::Device, shader: &str) -> wgpu::ComputePipeline {
    let text = traversal_wgsl(SCENE_GROUP, FIRST_SCENE_BINDING) + shader;
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(text.into()),
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

fn create_bind_group(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    first_binding: u32,
    buffers: &[&wgpu::Buffer],
) -> wgpu::BindGroup {
    let mut entries = Vec::new();
    for (binding, buffer) in (first_binding..).zip(buffers) {
        let resource = buffer.as_entire_binding();
        entries.push(wgpu::BindGroupEntry { binding, resource });
    }
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

/// What `shader` gives for each ray.
fn run_user_shader<T: Pod>(
    shader: &str,
    device: &WgpuDevice,
    gpu_scene: &GpuScene<WgpuDevice>,
    rays: &[Ray],
) -> Vec<T> {
    let ray_buffer = Buffer::from_slice(device, "test.rays", rays).unwrap();
    let outcome_buffer = Buffer::with_capacity(device, "test.outcomes", rays.len()).unwrap();

    let pipeline = create_pipeline(device.raw(), shader);
    let user_group = create_bind_group(
        device.raw(),
        &pipeline.get_bind_group_layout(0),
        0,
        &[&ray_buffer, &outcome_buffer],
    );
    let scene_group = create_bind_group(
        device.raw(),
        &pipeline.get_bind_group_layout(SCENE_GROUP),
        FIRST_SCENE_BINDING,
        &gpu_scene.buffers(),
    );

    let mut encoder = device.raw().create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &user_group, &[]);
    pass.set_bind_group(SCENE_GROUP, &scene_group, &[]);
    pass.dispatch_workgroups(rays.len() as u32 / WORKGROUP_SIZE, 1, 1);
    drop(pass);
    device.queue().submit([encoder.finish()]);

    outcome_buffer.read(rays.len()).unwrap()
}

#[test]
fn a_users_shader_casts_within_the_default_limits() {
    let device = baseline_device();
    let (scene, mut rays) = crowd(300, 2048);
    rays[5].origin = Vec3::NAN;
    let gpu_scene = upload(device, &scene);

    let mut nearest = Vec::new();
    let mut any = Vec::new();
    for outcomes in run_user_shader::<[Outcome; 2]>(USER_SHADER, device, &gpu_scene, &rays) {
        nearest.push(outcomes[0]);
        any.push(outcomes[1]);
    }

    let mut expected = Vec::new();
    for (index, &ray) in (0..).zip(&rays) {
        let layers = 1 + index % 7;
        expected.extend(scene.cast_batch(&[ray], HitQuery::Nearest, layers));
    }
    assert_alike(&nearest, &expected);
    assert_eq!(nearest[5].hit(), Err(RayGridError::BadRay));
    assert_same_rays_hit(&nearest, &any);
}

#[test]
fn a_users_shader_heeds_holes_and_filters_and_reads_surfaces() {
    let DressedCrowd { scene, rays, .. } = DressedCrowd::new(120, 2048);
    assert_sights_match_cpu(&scene, &rays, 1e-3);
}

#[test]
fn a_users_shader_sees_moving_meshes_and_their_surfaces() {
    let DressedCrowd { scene, rays, .. } = DressedCrowd::new(120, 2048);
    let crowd = MovingCrowd::new(&scene, family_scene);
    // A GPU has the normals of morph targets in fewer bits.
    assert_sights_match_cpu(&crowd.moving, &rays, 2e-2);
}

fn assert_sights_match_cpu(scene: &Scene, rays: &[Ray], normal_tolerance: f32) {
    let device = baseline_device();
    let mut gpu_scene = upload(device, scene);
    gpu_scene.keep_surfaces(true);
    gpu_scene.update(scene).unwrap();
    let sights: Vec<Sight> = run_user_shader(FILTERING_SHADER, device, &gpu_scene, rays);

    let mut expected = Vec::new();
    for (index, (ray, sight)) in (0..).zip(rays.iter().zip(&sights)) {
        let filter = CastFilter {
            layers: 7,
            ignored: index % 20,
            back_faces: BackFaces::AsDrawn,
        };
        expected.push(scene.cast(ray, HitQuery::Nearest, filter).unwrap().into());

        if let Some(hit) = sight.outcome.hit().unwrap() {
            let point = scene.surface_at(&hit).unwrap();
            assert!(sight.normal.abs_diff_eq(point.normal, normal_tolerance));
            assert!(sight.uv.abs_diff_eq(point.uvs[0].unwrap_or_default(), 1e-4));
            assert_eq!(sight.material, point.material.unwrap_or(NO_MATERIAL));
        }
    }
    let found: Vec<_> = sights.iter().map(|sight| sight.outcome).collect();
    assert_alike(&found, &expected);
}
