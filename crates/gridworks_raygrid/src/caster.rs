//! Batches that are done when the call returns, on the CPU or on a GPU that is opened for them.
//!
//! Start at [`Caster::cast_batches`].

use crate::error::RayGridError;
use crate::gpu::passes::GpuCaster;
use crate::gpu::scene::GpuScene;
use crate::ray::Outcome;
use crate::ray_filter::CastRequest;
use crate::scene::snapshot::Scene;
use gridworks_gpu::{AnyDevice, Choice, Chooser, Device, Fallback, Place};

/// Casts batches within one step of a game or a simulation, and keeps the grids on the GPU for the
/// next step.
pub struct Caster {
    chooser: Chooser<GpuJob, RayGridError>,
}

impl Default for Caster {
    fn default() -> Self {
        Self {
            chooser: Chooser::new(GpuJob::new),
        }
    }
}

impl Caster {
    /// Sets the back end and the card. A change drops all that is on the GPU, and the timings that
    /// [`Place::Fastest`] goes by. Repeating the same choice costs nothing.
    pub fn choose(&mut self, choice: Choice) {
        self.chooser.choose(choice);
    }

    /// Takes what there is to report since the last call, such as why the CPU had to do a step.
    pub fn take_fallback(&mut self) -> Fallback {
        self.chooser.take_fallback()
    }

    /// Casts one step's batches, and gives their outcomes in order.
    ///
    /// A scene that is too large for the GPU goes to the CPU, and so does any ray that the GPU
    /// leaves unfinished.
    ///
    /// # Errors
    /// If a GPU that was asked for by name cannot be opened, or reports an error that the CPU may
    /// not cover for. [`Chooser::run`] gives the rules.
    pub fn cast_batches(
        &mut self,
        scene: &Scene,
        orders: &[CastRequest],
        place: Place,
    ) -> Result<Vec<Vec<Outcome>>, RayGridError> {
        self.chooser.run(
            place,
            |job| job.cast_batches(scene, orders),
            || Ok(cast_batches_on_cpu(scene, orders)),
        )
    }

    /// Whether the last step ran on the GPU.
    pub fn used_gpu(&self) -> bool {
        self.chooser.used_gpu()
    }

    /// The size of the GPU buffers that the caster holds.
    pub fn gpu_bytes(&self) -> u64 {
        match self.chooser.job() {
            Some(job) => job.device.memory().held_bytes(),
            None => 0,
        }
    }
}

fn cast_batches_on_cpu(scene: &Scene, orders: &[CastRequest]) -> Vec<Vec<Outcome>> {
    let mut batches = Vec::with_capacity(orders.len());
    for order in orders {
        batches.push(scene.cast_request(order));
    }
    batches
}

/// What a [`Caster`] keeps while it has a GPU open.
struct GpuJob {
    device: AnyDevice,
    caster: GpuCaster<AnyDevice>,
    scene: GpuScene<AnyDevice>,
}

impl GpuJob {
    fn new(device: &AnyDevice) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            caster: GpuCaster::new(device)?,
            scene: GpuScene::new(device)?,
        })
    }

    fn cast_batches(
        &mut self,
        scene: &Scene,
        orders: &[CastRequest],
    ) -> Result<Vec<Vec<Outcome>>, RayGridError> {
        let mut batches = Vec::with_capacity(orders.len());
        for order in orders {
            batches.push(self.cast_batch(scene, order)?);
        }
        Ok(batches)
    }

    fn cast_batch(
        &mut self,
        scene: &Scene,
        order: &CastRequest,
    ) -> Result<Vec<Outcome>, RayGridError> {
        self.scene.update(scene)?;
        let mut outcomes = self.caster.cast_request(&self.scene, order)?;
        scene.finish(order, &mut outcomes);
        Ok(outcomes)
    }
}

impl Scene {
    /// Casts again, on the CPU, each ray of `order` whose outcome from a GPU is
    /// [`RayGridError::UnfinishedRay`].
    pub fn finish(&self, order: &CastRequest, outcomes: &mut [Outcome]) {
        for (index, (ray, outcome)) in order.rays.iter().zip(outcomes).enumerate() {
            if outcome.is_unfinished() {
                *outcome = match self.cast(ray, order.query, order.filter_of(index)) {
                    Ok(hit) => Outcome::from(hit),
                    Err(_) => Outcome::BAD_RAY,
                };
            }
        }
    }
}
