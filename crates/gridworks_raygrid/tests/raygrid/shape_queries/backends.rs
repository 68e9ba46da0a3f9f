//! Runs shape queries on every back end.

use crate::backends::upload;
use gridworks_gpu::AnyDevice;
use gridworks_gpu::testing::devices;
use gridworks_raygrid::{GpuShapeCaster, Scene, SceneShapes, ShapeHit, ShapeOutcome, ShapeQuery};
use std::sync::{LazyLock, Mutex, PoisonError};

/// One GPU back end. All tests share its caster, so each also runs on buffers that another has left
/// dirty.
pub struct Gpu {
    pub device: &'static AnyDevice,
    caster: Mutex<GpuShapeCaster<AnyDevice>>,
}

impl Gpu {
    pub fn with_caster<T>(&self, work: impl FnOnce(&mut GpuShapeCaster<AnyDevice>) -> T) -> T {
        work(&mut self.caster.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn find(&self, shapes: SceneShapes, queries: &[ShapeQuery]) -> Vec<ShapeOutcome> {
        let gpu_scene = upload(self.device, shapes.scene());
        self.with_caster(|caster| caster.find(&gpu_scene, shapes, queries).unwrap())
    }
}

pub fn gpus() -> &'static [Gpu] {
    static GPUS: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
        let gpus = devices().iter().map(|device| Gpu {
            device,
            caster: Mutex::new(GpuShapeCaster::new(device).unwrap()),
        });
        gpus.collect()
    });
    &GPUS
}

/// The outcomes of the CPU, then those of each GPU back end.
pub fn find_everywhere(scene: &Scene, queries: &[ShapeQuery]) -> Vec<Vec<ShapeOutcome>> {
    let mut outcomes = vec![scene.shapes().find_batch(queries)];
    for gpu in gpus() {
        outcomes.push(gpu.find(scene.shapes(), queries));
    }
    outcomes
}

/// The hits of valid queries on each back end.
pub fn hits_everywhere(scene: &Scene, queries: &[ShapeQuery]) -> Vec<Vec<Option<ShapeHit>>> {
    let mut hits = Vec::new();
    for outcomes in find_everywhere(scene, queries) {
        hits.push(
            outcomes
                .iter()
                .map(|outcome| outcome.hit().unwrap())
                .collect(),
        );
    }
    hits
}

/// Asserts that outcomes agree but for rounding. Triangles that share the point of a hit may stand
/// in for each other, and only the few queries that graze an edge may differ.
#[track_caller]
pub fn assert_alike(found: &[ShapeOutcome], expected: &[ShapeOutcome]) {
    assert_eq!(found.len(), expected.len());
    let mut differences = Vec::new();
    for (found, expected) in found.iter().zip(expected) {
        if !are_alike(found, expected) {
            differences.push([found, expected]);
        }
    }
    assert!(
        differences.len() <= found.len() / 1000,
        "{} differ: {:?}",
        differences.len(),
        differences.first()
    );
}

fn are_alike(found: &ShapeOutcome, expected: &ShapeOutcome) -> bool {
    let (Ok(Some(a)), Ok(Some(b))) = (found.hit(), expected.hit()) else {
        return found == expected;
    };
    let is_same_point = a.point.abs_diff_eq(b.point, 1e-2);
    a.instance == b.instance
        && (a.distance - b.distance).abs() < 1e-3
        && (a.depth - b.depth).abs() < 1e-3
        && a.normal.abs_diff_eq(b.normal, 1e-2)
        && (is_same_point || a.triangle != b.triangle)
}
