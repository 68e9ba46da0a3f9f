//! Hands the memory of lists of neighbours that are no longer read to the next batch.

use gridworks_broadphase::neighbours::Neighbourhoods;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

/// The memory of the lists that were dropped last.
#[derive(Default)]
pub(super) struct SpareLists(Arc<Mutex<Neighbourhoods>>);

impl SpareLists {
    /// Lists with any contents, for a batch to fill.
    pub fn take(&self) -> ReusedLists {
        let spare = self.0.lock().map(|mut spare| std::mem::take(&mut *spare));
        ReusedLists {
            lists: spare.unwrap_or_default(),
            home: Arc::downgrade(&self.0),
        }
    }
}

/// Lists that become the spare ones when they are dropped, if they were taken from there.
#[derive(Debug, Default)]
pub(super) struct ReusedLists {
    pub lists: Neighbourhoods,
    home: Weak<Mutex<Neighbourhoods>>,
}

impl From<Neighbourhoods> for ReusedLists {
    fn from(lists: Neighbourhoods) -> Self {
        Self {
            lists,
            home: Weak::new(),
        }
    }
}

impl Deref for ReusedLists {
    type Target = Neighbourhoods;

    #[inline]
    fn deref(&self) -> &Neighbourhoods {
        &self.lists
    }
}

impl Drop for ReusedLists {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut spare) = home.lock()
        {
            *spare = std::mem::take(&mut self.lists);
        }
    }
}
