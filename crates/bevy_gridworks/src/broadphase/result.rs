//! The result of one search, with those of its pairs that are told of.

use super::pair_list::{PairChanges, PairList};
use std::sync::{Arc, OnceLock, Weak};

/// The result of one search.
#[derive(Default)]
pub(super) struct SearchResult {
    pub frame: Option<u32>,
    pub is_partial: bool,
    pub pairs: Arc<PairList>,
    /// The pairs that have messages: all of them, or those of triggers.
    pub reported: Arc<PairList>,
    /// The pairs of which either body is a trigger.
    pub of_triggers: Arc<PairList>,
    /// Whether each slot holds a trigger. It may end before the slots do.
    pub is_trigger: Arc<Vec<bool>>,
    /// The first comparison with an older result. Whoever asks later mostly asks for the same.
    pub comparison: OnceLock<Comparison>,
}

pub(super) struct Comparison {
    older_pairs: Weak<PairList>,
    changes: Arc<PairChanges>,
}

impl SearchResult {
    /// The result without any pair but those of triggers, which are then the reported ones.
    pub fn only_of_triggers(&self) -> Self {
        Self {
            frame: self.frame,
            is_partial: self.is_partial,
            pairs: self.of_triggers.clone(),
            reported: self.of_triggers.clone(),
            of_triggers: self.of_triggers.clone(),
            is_trigger: self.is_trigger.clone(),
            comparison: OnceLock::new(),
        }
    }

    /// What has changed among the reported pairs.
    pub fn changes_since(&self, older: &Self) -> Arc<PairChanges> {
        if Arc::ptr_eq(&self.reported, &older.reported) {
            return Arc::default();
        }
        if let Some(comparison) = self.comparison.get()
            && comparison.older_pairs.as_ptr() == Arc::as_ptr(&older.reported)
        {
            return comparison.changes.clone();
        }

        let changes = Arc::new(older.reported.changes_to(&self.reported));
        self.comparison.get_or_init(|| Comparison {
            older_pairs: Arc::downgrade(&older.reported),
            changes: changes.clone(),
        });
        changes
    }
}
