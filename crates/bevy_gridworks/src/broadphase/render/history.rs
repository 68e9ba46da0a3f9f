//! Keeps the frames that are being searched, so that none is lost if the GPU cannot finish it.

use crate::broadphase::result::SearchResult;
use crate::broadphase::work::{PairSearch, SearchRequest, SearchResponse};
use crate::core::channel::{Channel, Framed};
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::prelude::*;
use gridworks_broadphase::{Bodies, BroadphaseError, Found, Index, Listing};
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// From these, any frame that has no response yet can be searched again.
#[derive(Resource, Default)]
pub(super) struct History {
    /// The bodies of the last frame that has its response.
    pub bodies: Bodies,
    /// The frames since, oldest first.
    pub waiting: VecDeque<Framed<SearchRequest>>,
    /// The result of the last response, while the main world holds it.
    last_result: Weak<SearchResult>,
}

impl History {
    /// Responds to the oldest frame that waits. Without pairs from the GPU, the CPU finds them.
    pub fn respond(
        &mut self,
        found: Option<Found>,
        channel: &Channel<PairSearch>,
        reports: &Reports,
    ) {
        let Some(Framed {
            frame,
            value: request,
        }) = self.waiting.pop_front()
        else {
            return;
        };
        request.changes.apply(&mut self.bodies);
        let settings = &request.context.settings;
        let listing = match found {
            Some(mut found) => {
                found.keep_touching(&self.bodies);
                Ok(Listing::from_ascending(found))
            }
            None => reports.timed(Job::Broadphase, || self.search_on_cpu(settings.max_pairs)),
        };
        let response = SearchResponse::new(listing, &self.bodies, &request.context);
        if settings.sends_messages
            && let Some(last_result) = self.last_result.upgrade()
        {
            // The result keeps the comparison, which spares the main thread that work.
            response.result.changes_since(&last_result);
        }
        self.last_result = Arc::downgrade(&response.result);
        channel.send_response(frame, response);
    }

    fn search_on_cpu(&self, max_pairs: u32) -> Result<Listing, BroadphaseError> {
        let mut index = Index::default();
        index.build(&self.bodies)?;
        Ok(index.list_pairs(&self.bodies, max_pairs))
    }
}
