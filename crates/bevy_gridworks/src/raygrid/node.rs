//! Batches in the render graph.

use super::batches::{Answer, Request};
use super::scene::Targets;
use crate::Job;
use crate::shared::{GpuJob, Mailbox, Pass};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Readback, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::{GpuCaster, Instance, Outcome, Ray, RayGrid, RayGridError, ResidentGrid};
use std::sync::Arc;

#[derive(Resource, Default)]
pub(super) struct Waiting {
    requests: Vec<Request>,
    /// The targets, in a frame in which they changed.
    new_targets: Option<Targets>,
}

pub(super) struct Casts {
    device: WgpuDevice,
    caster: GpuCaster<WgpuDevice>,
    /// By the address of the grid, which is held so that no other can take it.
    grids: HashMap<usize, (Arc<RayGrid>, ResidentGrid<WgpuDevice>)>,
    rays: Buffer<WgpuDevice, Ray>,
    readback: Readback<Request>,
}

impl GpuJob for Casts {
    const JOB: Job = Job::RayGrid;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        let (caster, rays) = (GpuCaster::new(device)?, Buffer::new(device, "gridworks.raygrid.rays")?);
        Ok(Self { device: device.clone(), caster, grids: default(), rays, readback: Readback::new(device) })
    }
}

fn address(grid: &Arc<RayGrid>) -> usize {
    Arc::as_ptr(grid).addr()
}

impl Casts {
    fn record(&mut self, recorder: &mut WgpuRecorder, request: &Request, is_first: bool) -> Result<(), RayGridError> {
        for grid in request.targets.0.iter().map(|target| &target.grid) {
            if !self.grids.contains_key(&address(grid)) {
                self.grids.insert(address(grid), (grid.clone(), ResidentGrid::upload(&self.device, grid)?));
            }
        }
        if !is_first {
            // All uploads land before any pass, so each batch of a frame needs a buffer of its own.
            self.rays.take()?;
        }
        self.rays.upload(&request.rays)?;
        let scene: Vec<_> = (request.targets.0.iter())
            .map(|target| Instance {
                grid: &self.grids[&address(&target.grid)].1,
                local_from_world: target.local_from_world,
            })
            .collect();
        self.caster.record(recorder, &scene, &self.rays, request.rays.len(), request.query)?;
        let bytes = Buffer::<WgpuDevice, Outcome>::bytes_of(request.rays.len());
        Ok(self.readback.request(recorder, request.frame, request.clone(), &[(self.caster.outcomes(), bytes)])?)
    }
}

pub(super) fn extract_batches(
    outbox: Extract<Res<Mailbox<Request>>>,
    targets: Extract<Res<Targets>>,
    mut waiting: ResMut<Waiting>,
) {
    waiting.requests.extend(outbox.take());
    waiting.new_targets = targets.is_changed().then(|| targets.clone());
}

pub(super) fn cast_rays(mut pass: Pass<Casts>, mut waiting: ResMut<Waiting>, answers: Res<Mailbox<Answer>>) {
    let reports = pass.reports.clone();
    if let Some(casts) = pass.state() {
        while let Some(landed) = casts.readback.take() {
            answers.post(match landed.part::<Outcome>(0) {
                Ok(outcomes) => landed.context.answer(&outcomes.iter().map(Outcome::hit).collect::<Vec<_>>()),
                Err(_) => landed.context.answer_on_cpu(&reports),
            });
        }
        if let Some(targets) = &waiting.new_targets {
            let in_use: HashSet<_> = targets.0.iter().map(|target| address(&target.grid)).collect();
            casts.grids.retain(|address, _| in_use.contains(address));
        }
    }
    for (index, request) in waiting.requests.drain(..).enumerate() {
        if !matches!(pass.record(|casts, recorder| casts.record(recorder, &request, index == 0)), Some(Ok(()))) {
            answers.post(request.answer_on_cpu(&reports));
        }
    }
}
