//! What a search takes and gives, on either route.

use super::contacts::Contacts;
use super::error::OverlapError;
use super::pair_list::{PairList, SlotEntities};
use super::result::SearchResult;
use super::settings::BroadphaseSettings;
use crate::core::channel::Work;
use gridworks_broadphase::{Bodies, BroadphaseError, Changes, Listing, PairSet};
use gridworks_formats::Cause;
use std::sync::{Arc, OnceLock};

/// The search for the pairs of entities in the render graph.
pub(super) struct PairSearch;

impl Work for PairSearch {
    type Request = SearchRequest;
    type Response = SearchResponse;
}

/// What one frame has changed.
pub(super) struct SearchRequest {
    pub changes: Changes,
    pub context: SearchContext,
}

/// What gives the pairs of slots their meaning, as it was in the frame that is searched.
pub(super) struct SearchContext {
    pub frame: u32,
    pub entities: SlotEntities,
    /// Whether each slot holds a trigger. It is empty until the app has had one.
    pub is_trigger: Arc<Vec<bool>>,
    pub may_have_sweeps: bool,
    pub settings: BroadphaseSettings,
}

/// What has come of one search.
pub(super) struct SearchResponse {
    pub result: Arc<SearchResult>,
    /// Why pairs are missing, if any are.
    pub error: Option<Cause>,
}

impl SearchResponse {
    /// A search that has failed gives no pairs, since the last ones may have ended.
    pub fn new(
        listing: Result<Listing, BroadphaseError>,
        bodies: &Bodies,
        context: &SearchContext,
    ) -> Self {
        let max_pairs = context.settings.max_pairs;
        let too_many_pairs = OverlapError::TooManyPairs { max_pairs };
        let (slots, error) = match listing {
            Ok(listing) if listing.is_whole => (listing.pairs, None),
            Ok(listing) => (listing.pairs, Some(Cause::from(too_many_pairs))),
            Err(error) => (PairSet::default(), Some(error.into())),
        };

        let mut contacts = Contacts::default();
        if context.may_have_sweeps {
            contacts = Contacts::new(&slots, bodies);
        }
        let pairs = Arc::new(PairList::new(slots, contacts, &context.entities));
        let mut of_triggers = Arc::default();
        let mut reported = pairs.clone();
        if !context.is_trigger.is_empty() {
            of_triggers = Arc::new(pairs.of_marked(&context.is_trigger));
            if !context.settings.reports_all_pairs {
                reported = Arc::clone(&of_triggers);
            }
        }

        let result = Arc::new(SearchResult {
            frame: Some(context.frame),
            is_partial: error.is_some(),
            pairs,
            reported,
            of_triggers,
            is_trigger: context.is_trigger.clone(),
            comparison: OnceLock::new(),
        });
        Self { result, error }
    }
}
