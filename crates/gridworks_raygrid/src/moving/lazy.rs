//! Values that the first cast to need them makes on rayon's threads.

use std::sync::OnceLock;

/// Gives the value of `cell`, and makes it if there is none.
///
/// Threads that come at once each make one. Under the cell's lock, a thread that waits within
/// `make` could take up a task that asks for the same value, and would then wait for itself.
pub(super) fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    if let Some(value) = cell.get() {
        return value;
    }
    let value = make();
    cell.get_or_init(|| value)
}
