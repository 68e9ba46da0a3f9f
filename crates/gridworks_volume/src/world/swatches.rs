//! The colours that stamps have brought into a world. They take the ids from 65,535 downward.

use super::id_set::IdSet;
use crate::error::VolumeError;
use crate::limits::MAX_SWATCHES;
use crate::paint::{Look, Swatch};
use std::sync::Arc;

/// The looks of a world's swatches, the highest id first. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Swatches(Arc<Vec<Look>>);

impl Swatches {
    /// The look of `id`, if that is a swatch's.
    #[inline]
    pub fn look(&self, id: u16) -> Option<&Look> {
        self.0.get(usize::from(u16::MAX - id))
    }

    /// Each swatch with its id.
    pub fn iter(&self) -> impl Iterator<Item = (u16, Swatch)> {
        self.0.iter().map(|look| (look.class, look.swatch(0)))
    }

    pub fn has_liquids(&self) -> bool {
        self.0.iter().any(|look| look.is_liquid)
    }

    /// Whether every id that both have looks the same in both.
    pub fn agree_with(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(other.0.iter());
        Arc::ptr_eq(&self.0, &other.0) || pairs.all(|(first, second)| first == second)
    }

    /// The id of `swatch`, which is added unless it is there. It fails as [`Self::push`] does.
    pub fn id_of(&mut self, swatch: Swatch, taken_ids: &IdSet) -> Result<u16, VolumeError> {
        let found = self.iter().find(|&(_, known)| known == swatch);
        match found {
            Some((id, _)) => Ok(id),
            None => self.push(swatch, taken_ids),
        }
    }

    /// Adds `swatch`, and returns its id. It fails if the swatch is bad, if there are too many, or
    /// if the next id is among `taken_ids`.
    pub fn push(&mut self, swatch: Swatch, taken_ids: &IdSet) -> Result<u16, VolumeError> {
        let count = self.0.len();
        let id = u16::MAX - count as u16;
        if count == MAX_SWATCHES || taken_ids.contains(id) {
            return Err(VolumeError::TooManySwatches {
                count: count + 1,
                limit: count,
            });
        }
        let look = swatch.look(id)?;
        Arc::make_mut(&mut self.0).push(look);
        Ok(id)
    }
}
