//! Puts the results of batches into their [`RayBatchHits`].

use super::batch::RayBatchHits;
use super::error::RayCastError;
use super::work::{BatchCast, BatchResponse};
use crate::core::channel::{Channel, is_no_older};
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::prelude::*;
use gridworks_raygrid::RayGridError;

pub(super) fn receive_hits(
    mut commands: Commands,
    channel: Res<Channel<BatchCast>>,
    shown_hits: Query<&RayBatchHits>,
    reports: Res<Reports>,
) {
    for response in channel.take_responses() {
        if let Ok(shown) = shown_hits.get(response.value.entity)
            && is_no_older(response.frame, shown.frame)
        {
            publish(response.frame, response.value, &mut commands, &reports);
        }
    }
}

/// Inserts the hits of `frame`, so that observers see each result, and reports a bad ray.
pub(super) fn publish(
    frame: u32,
    response: BatchResponse,
    commands: &mut Commands,
    reports: &Reports,
) {
    let entity = response.entity;
    commands.entity(entity).try_insert(RayBatchHits {
        frame: Some(frame),
        hits: response.hits,
        scene: response.scene,
    });

    match response.first_bad_ray {
        Some(index) => {
            let cause = RayGridError::BadRay;
            let error = RayCastError::InvalidRay { index, cause };
            reports.error(Job::RayGrid, entity, error);
        }
        None => reports.mended(Job::RayGrid, entity),
    }
}
