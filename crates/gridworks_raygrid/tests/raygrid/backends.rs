//! Casts on every back end, and compares what they give.

use gridworks_gpu::testing::devices;
use gridworks_gpu::{AnyDevice, Device};
use gridworks_raygrid::{
    ALL_LAYERS, CastRequest, GpuCaster, GpuScene, Hit, HitQuery, Outcome, Ray, Scene,
};
use std::sync::{LazyLock, Mutex};

/// One GPU back end. All tests share its caster, so each also runs on buffers that another has left
/// dirty.
pub struct Gpu {
    device: &'static AnyDevice,
    caster: Mutex<GpuCaster<AnyDevice>>,
}

impl Gpu {
    fn new(device: &'static AnyDevice) -> Self {
        Self {
            device,
            caster: Mutex::new(GpuCaster::new(device).unwrap()),
        }
    }

    pub fn cast(&self, scene: &Scene, rays: &[Ray], query: HitQuery, layers: u32) -> Vec<Outcome> {
        let request = CastRequest {
            query,
            layers,
            ..CastRequest::new(rays)
        };
        self.cast_request(scene, &request)
    }

    pub fn cast_request(&self, scene: &Scene, request: &CastRequest) -> Vec<Outcome> {
        let gpu_scene = upload(self.device, scene);
        // The lock is released before a failure can poison it.
        let result = self
            .caster
            .lock()
            .unwrap()
            .cast_request(&gpu_scene, request);
        result.unwrap()
    }
}

pub fn gpus() -> &'static [Gpu] {
    static GPUS: LazyLock<Vec<Gpu>> = LazyLock::new(|| devices().iter().map(Gpu::new).collect());
    &GPUS
}

pub fn upload<D: Device>(device: &D, scene: &Scene) -> GpuScene<D> {
    let mut gpu_scene = GpuScene::new(device).unwrap();
    gpu_scene.update(scene).unwrap();
    gpu_scene
}

/// The outcomes of the CPU, then those of each GPU back end.
pub fn cast_everywhere(scene: &Scene, rays: &[Ray], query: HitQuery) -> Vec<Vec<Outcome>> {
    let mut outcomes = vec![scene.cast_batch(rays, query, ALL_LAYERS)];
    for gpu in gpus() {
        outcomes.push(gpu.cast(scene, rays, query, ALL_LAYERS));
    }
    outcomes
}

/// The hit of a ray that must have one.
#[track_caller]
pub fn expect_hit(outcome: &Outcome) -> Hit {
    outcome.hit().unwrap().expect("a hit")
}

/// Asserts that the nearest hits that a GPU has found are [alike](assert_alike) with the CPU's.
#[track_caller]
pub fn assert_like_cpu(found: &[Outcome], scene: &Scene, rays: &[Ray], layers: u32) {
    assert_alike(found, &scene.cast_batch(rays, HitQuery::Nearest, layers));
}

/// Asserts that outcomes agree but for rounding. Only a ray that grazes an edge may differ, and few
/// do.
#[track_caller]
pub fn assert_alike(found: &[Outcome], expected: &[Outcome]) {
    assert_eq!(found.len(), expected.len());

    let mut differences = Vec::new();
    for (found, expected) in found.iter().zip(expected) {
        if !are_alike(found, expected) {
            differences.push([found, expected]);
        }
    }
    assert!(
        differences.len() <= found.len() / 2000,
        "{} differ: {:?}",
        differences.len(),
        differences.first()
    );
}

fn are_alike(found: &Outcome, expected: &Outcome) -> bool {
    let (Ok(Some(a)), Ok(Some(b))) = (found.hit(), expected.hit()) else {
        return found == expected;
    };
    a.instance == b.instance
        && a.triangle == b.triangle
        && (a.distance - b.distance).abs() < 1e-3 * (1.0 + b.distance)
        && a.normal.abs_diff_eq(b.normal, 1e-3)
        && (a.barycentrics[0] - b.barycentrics[0]).abs() < 0.02
        && (a.barycentrics[1] - b.barycentrics[1]).abs() < 0.02
}

/// Asserts that casts for the nearest hit and for any agree on which rays hit, miss or fail.
#[track_caller]
pub fn assert_same_rays_hit(nearest: &[Outcome], any: &[Outcome]) {
    assert_eq!(nearest.len(), any.len());
    for (nearest, any) in nearest.iter().zip(any) {
        match (nearest.hit(), any.hit()) {
            (Ok(nearest), Ok(any)) => assert_eq!(nearest.is_some(), any.is_some()),
            (nearest, any) => assert_eq!(nearest, any),
        }
    }
}
