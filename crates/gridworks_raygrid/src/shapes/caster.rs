//! Batches of shape queries that are done when the call returns, on the CPU or on a GPU that is
//! opened for them. Start at [`ShapeCaster::find_batches`].

use super::gpu::passes::GpuShapeCaster;
use super::hit::ShapeOutcome;
use super::query::ShapeQuery;
use super::search::SceneShapes;
use crate::error::RayGridError;
use crate::gpu::scene::GpuScene;
use gridworks_gpu::{AnyDevice, Choice, Chooser, Device, Fallback, Place};

/// Answers batches of shape queries within one step of a game or a simulation, and keeps the meshes
/// on the GPU for the next step.
pub struct ShapeCaster {
    chooser: Chooser<GpuJob, RayGridError>,
}

impl Default for ShapeCaster {
    fn default() -> Self {
        Self {
            chooser: Chooser::new(GpuJob::new),
        }
    }
}

impl ShapeCaster {
    /// Sets the back end and the card. A change drops all that is on the GPU, and the timings that
    /// [`Place::Fastest`] goes by. Repeating the same choice costs nothing.
    pub fn choose(&mut self, choice: Choice) {
        self.chooser.choose(choice);
    }

    /// Takes what there is to report since the last call, such as why the CPU had to do a step.
    pub fn take_fallback(&mut self) -> Fallback {
        self.chooser.take_fallback()
    }

    /// Answers one step's batches, and gives their outcomes in order.
    ///
    /// A scene that is too large for the GPU goes to the CPU, and so does any query that the GPU
    /// leaves unfinished.
    ///
    /// # Errors
    /// If a GPU that was asked for by name cannot be opened, or reports an error that the CPU may
    /// not cover for. [`Chooser::run`] gives the rules.
    pub fn find_batches(
        &mut self,
        shapes: SceneShapes,
        batches: &[&[ShapeQuery]],
        place: Place,
    ) -> Result<Vec<Vec<ShapeOutcome>>, RayGridError> {
        let on_cpu = || {
            Ok(batches
                .iter()
                .map(|batch| shapes.find_batch(batch))
                .collect())
        };
        self.chooser
            .run(place, |job| job.find_batches(shapes, batches), on_cpu)
    }

    /// The size of the GPU buffers that the caster holds.
    pub fn gpu_bytes(&self) -> u64 {
        match self.chooser.job() {
            Some(job) => job.device.memory().held_bytes(),
            None => 0,
        }
    }
}

/// What a [`ShapeCaster`] keeps while it has a GPU open.
struct GpuJob {
    device: AnyDevice,
    caster: GpuShapeCaster<AnyDevice>,
    scene: GpuScene<AnyDevice>,
}

impl GpuJob {
    fn new(device: &AnyDevice) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            caster: GpuShapeCaster::new(device)?,
            scene: GpuScene::new(device)?,
        })
    }

    fn find_batches(
        &mut self,
        shapes: SceneShapes,
        batches: &[&[ShapeQuery]],
    ) -> Result<Vec<Vec<ShapeOutcome>>, RayGridError> {
        self.scene.update(shapes.scene())?;
        let mut all_outcomes = Vec::with_capacity(batches.len());
        for queries in batches {
            let mut outcomes = self.caster.find(&self.scene, shapes, queries)?;
            shapes.finish(queries, &mut outcomes);
            all_outcomes.push(outcomes);
        }
        Ok(all_outcomes)
    }
}
