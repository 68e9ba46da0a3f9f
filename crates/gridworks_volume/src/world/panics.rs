//! Keeps a panic in a world's function from taking the game down.

use super::patches::{PatchChunk, patch_chunk_of};
use crate::error::VolumeError;
use glam::IVec2;
use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{PoisonError, RwLock};

/// A generator is given up for a chunk once it has panicked in this many of its columns. Each panic
/// prints a message, and maybe a backtrace.
pub(super) const MAX_PANICS_PER_CHUNK: usize = 8;

/// Calls `function`, and turns its panic into an error that names `column`.
pub(super) fn catch_panic<T>(
    column: IVec2,
    function: impl FnOnce() -> T,
) -> Result<T, VolumeError> {
    catch_unwind(AssertUnwindSafe(function)).map_err(|payload| VolumeError::FunctionPanicked {
        column: column.into(),
        message: message_of(&*payload).to_owned(),
    })
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    if let Some(message) = payload.downcast_ref::<&str>() {
        return message;
    }
    match payload.downcast_ref::<String>() {
        Some(message) => message,
        None => "it gave no message",
    }
}

/// The columns in which a generator has panicked, and is not called again.
#[derive(Default)]
pub(super) struct FailedColumns(RwLock<HashMap<PatchChunk, Vec<IVec2>>>);

impl FailedColumns {
    pub fn insert(&self, column: IVec2) {
        let mut chunks = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let failed = chunks.entry(patch_chunk_of(column)).or_default();
        if !failed.contains(&column) {
            failed.push(column);
        }
    }

    /// Whether `column` has failed, or too many others near it.
    pub fn contains(&self, column: IVec2) -> bool {
        let chunks = self.0.read().unwrap_or_else(PoisonError::into_inner);
        match chunks.get(&patch_chunk_of(column)) {
            Some(failed) => failed.len() >= MAX_PANICS_PER_CHUNK || failed.contains(&column),
            None => false,
        }
    }
}
