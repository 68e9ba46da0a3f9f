//! Brings faults and measurements from any world or thread to the app's messages, log and
//! diagnostics.

use super::errors::GridworksError;
use super::job::Job;
use super::queue::Queue;
use bevy::diagnostic::{DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore};
use bevy::ecs::entity::Entities;
use bevy::platform::collections::HashMap;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use gridworks_formats::Cause;

enum Report {
    Error(GridworksError),
    Mended {
        job: Job,
        entity: Option<Entity>,
    },
    Notice(String),
    Refused(Job),
    Measurement {
        path: DiagnosticPath,
        value: f64,
    },
    Memory {
        job: Job,
        part: MemoryPart,
        bytes: u64,
    },
}

/// One of the sums that make up the GPU memory of a job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum MemoryPart {
    RenderGraph,
    SameStep,
    /// The batches of shape queries outside the render graph.
    Shapes,
    /// The search for Avian's colliders.
    Colliders,
    /// The batches of neighbours of entities, in the same step.
    Neighbours,
    /// The chunks of volumes.
    Meshes,
}

/// The jobs whose kernels the renderer's device cannot run, and which therefore work outside the
/// render graph.
#[derive(Resource, Default)]
pub(super) struct RefusedJobs(pub Vec<Job>);

/// Takes reports. Both worlds have this resource, and a clone can go to a background task.
#[derive(Resource, Clone, Default)]
pub(crate) struct Reports(Queue<Report>);

impl Reports {
    /// Reports a fault of `entity`, or with `None` of the job as a whole.
    ///
    /// Users can downcast to the type of `error`, so it should not be a mere string.
    pub fn error(&self, job: Job, entity: impl Into<Option<Entity>>, error: impl Into<Cause>) {
        let error = GridworksError::new(Some(job), entity.into(), error.into());
        self.0.push(Report::Error(error));
    }

    /// Notes that `entity` has no fault any more, so that its next one is sent even if it is the
    /// same as the last.
    pub fn mended(&self, job: Job, entity: impl Into<Option<Entity>>) {
        let entity = entity.into();
        self.0.push(Report::Mended { job, entity });
    }

    /// Reports the error of `result`, or else notes that `entity` is mended and returns the value.
    pub fn check<T>(
        &self,
        job: Job,
        entity: impl Into<Option<Entity>>,
        result: Result<T, impl Into<Cause>>,
    ) -> Option<T> {
        match result {
            Ok(value) => {
                self.mended(job, entity);
                Some(value)
            }
            Err(error) => {
                self.error(job, entity, error);
                None
            }
        }
    }

    /// Logs which back end the automatic choice has settled for, and why.
    pub(super) fn notice(&self, notice: String) {
        self.0.push(Report::Notice(notice));
    }

    /// Takes `job` out of the render graph, whose device cannot run it.
    pub(super) fn refuse(&self, job: Job) {
        self.0.push(Report::Refused(job));
    }

    /// Adds a measurement to a diagnostic.
    pub fn measure(&self, path: DiagnosticPath, value: f64) {
        self.0.push(Report::Measurement { path, value });
    }

    /// Sets one part of the job's memory. Its diagnostic gets the sum of all parts.
    pub fn memory(&self, job: Job, part: MemoryPart, bytes: u64) {
        self.0.push(Report::Memory { job, part, bytes });
    }

    /// Runs `work`, and adds its time by the clock to the job's diagnostic.
    pub fn timed<T>(&self, job: Job, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.measure(job.time_path(), start.elapsed().as_secs_f64() * 1e3);
        result
    }
}

/// What has been published, so that it is not repeated in every frame.
#[derive(Default)]
pub(super) struct Published {
    /// The cause of each fault that is not mended yet.
    faults: HashMap<(Option<Job>, Option<Entity>), String>,
    notice: String,
    /// The bytes that each job holds.
    memory: HashMap<Job, HashMap<MemoryPart, u64>>,
}

pub(super) fn has_reports(reports: Res<Reports>) -> bool {
    !reports.0.is_empty()
}

pub(super) fn publish_reports(
    reports: Res<Reports>,
    entities: &Entities,
    mut errors: MessageWriter<GridworksError>,
    mut diagnostics: ResMut<DiagnosticsStore>,
    mut refused: ResMut<RefusedJobs>,
    mut published: Local<Published>,
) {
    for report in reports.0.take() {
        match report {
            Report::Error(error) => {
                let subject = (error.job, error.entity);
                if published.faults.get(&subject) != Some(&error.cause) {
                    published.faults.insert(subject, error.cause.clone());
                    error!("{error}");
                    errors.write(error);
                }
            }
            Report::Mended { job, entity } => {
                published.faults.remove(&(Some(job), entity));
            }
            Report::Notice(notice) => {
                // Each job opens the device for itself, and they all say the same.
                if notice != published.notice {
                    info!("Gridworks is {notice}");
                    published.notice = notice;
                }
            }
            Report::Refused(job) => {
                if !refused.0.contains(&job) {
                    refused.0.push(job);
                }
            }
            Report::Measurement { path, value } => add_measurement(&mut diagnostics, &path, value),
            Report::Memory { job, part, bytes } => {
                let parts = published.memory.entry(job).or_default();
                parts.insert(part, bytes);
                let total_bytes: u64 = parts.values().sum();
                add_measurement(&mut diagnostics, &job.memory_path(), total_bytes as f64);
            }
        }
    }

    published.faults.retain(|(_, entity), _| match entity {
        Some(entity) => entities.contains(*entity),
        None => true,
    });
}

fn add_measurement(diagnostics: &mut DiagnosticsStore, path: &DiagnosticPath, value: f64) {
    if let Some(diagnostic) = diagnostics.get_mut(path)
        && diagnostic.is_enabled
    {
        let time = Instant::now();
        diagnostic.add_measurement(DiagnosticMeasurement { time, value });
    }
}
