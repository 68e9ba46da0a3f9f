//! Puts the results of batches into their [`ShapeBatchHits`].

use super::components::ShapeBatchHits;
use super::work::{ShapeResponse, ShapeWork};
use crate::core::channel::{Channel, is_no_older};
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::error::RayCastError;
use bevy::prelude::*;
use gridworks_raygrid::RayGridError;

pub(super) fn receive_shape_hits(
    mut commands: Commands,
    channel: Res<Channel<ShapeWork>>,
    shown_hits: Query<&ShapeBatchHits>,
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

/// Inserts the hits of `frame`, so that observers see each result, and reports a bad query.
pub(super) fn publish(
    frame: u32,
    response: ShapeResponse,
    commands: &mut Commands,
    reports: &Reports,
) {
    let entity = response.entity;
    commands.entity(entity).try_insert(ShapeBatchHits {
        frame: Some(frame),
        hits: response.hits,
    });

    match response.first_bad_query {
        Some(index) => {
            let cause = RayGridError::BadShapeQuery;
            let error = RayCastError::InvalidShapeQuery { index, cause };
            reports.error(Job::RayGrid, entity, error);
        }
        None => reports.mended(Job::RayGrid, entity),
    }
}
