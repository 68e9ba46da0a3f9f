use bevy::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Carries values between the main world and the render world, which may be running at the same time.
#[derive(Resource)]
pub(crate) struct Mailbox<T: Send + 'static>(Arc<Mutex<Vec<T>>>);

impl<T: Send> Mailbox<T> {
    pub fn post(&self, letter: T) {
        self.letters().push(letter);
    }

    pub fn post_each(&self, letters: impl IntoIterator<Item = T>) {
        letters.into_iter().for_each(|letter| self.post(letter));
    }

    /// Everything posted since the last call, oldest first.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.letters())
    }

    fn letters(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send> Clone for Mailbox<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send> Default for Mailbox<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
