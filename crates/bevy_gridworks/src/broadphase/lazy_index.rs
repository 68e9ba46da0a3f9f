//! An index that is built for the first query after a change, on whichever thread asks first.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

/// The threads that build indices. Those that wait for one may be all of Bevy's and all of rayon's.
///
/// It is `None` where no threads can be started.
static BUILDERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().thread_name(|_| "Gridworks index".into());
    builder.build().ok()
});

/// Once it is built, any number of threads read it without a lock.
#[derive(Default)]
pub(super) struct LazyIndex<T> {
    built: OnceLock<T>,
    /// A stale index, whose memory the next build takes over.
    stale: Mutex<T>,
}

impl<T: Default + Send> LazyIndex<T> {
    #[inline]
    pub fn get_or_build(&self, build: impl FnOnce(&mut T) + Send) -> &T {
        self.built.get_or_init(|| {
            let mut stale = self.stale.lock().unwrap_or_else(PoisonError::into_inner);
            let mut index = std::mem::take(&mut *stale);
            run_on_builders(|| build(&mut index));
            index
        })
    }

    pub fn mark_stale(&mut self) {
        if let Some(index) = self.built.take() {
            self.stale = Mutex::new(index);
        }
    }
}

fn run_on_builders(build: impl FnOnce() + Send) {
    let Some(builders) = &*BUILDERS else {
        return build();
    };
    if rayon::current_thread_index().is_none() {
        return builders.install(build);
    }
    // A thread of rayon's would take up another query while it waits, and then wait for itself.
    std::thread::scope(|scope| {
        scope.spawn(|| builders.install(build));
    });
}
