//! Finds where two states of one world differ. Start at [`Volume::differing_columns`].

use super::column_rect::ColumnRect;
use super::patches::{ChunkVersions, PatchOrder};
use super::volume::Volume;
use std::sync::Arc;

impl Volume {
    /// Rectangles around all columns whose edits differ from those of `other`, one for each chunk
    /// that has any.
    ///
    /// It is `None` unless both come from one volume by cloning and editing, and their stamps have
    /// given no id two colours. The cost follows the number of edited chunks.
    pub fn differing_columns(&self, other: &Self) -> Option<Vec<ColumnRect>> {
        if !Arc::ptr_eq(&self.base, &other.base) || !self.swatches.agree_with(&other.swatches) {
            return None;
        }
        let chunks = self.patches.unshared_chunks(&other.patches);
        Some(chunks.into_iter().filter_map(differing_columns).collect())
    }
}

/// The rectangle around the patches that only one version of a chunk has, if there are any.
fn differing_columns(versions: ChunkVersions) -> Option<ColumnRect> {
    let mut left = versions.left;
    let mut right = versions.right;
    let mut bounds: Option<ColumnRect> = None;

    // Both lists are sorted, so they are walked in step, as in a merge.
    loop {
        let takes_left = match (left.first(), right.first()) {
            (None, None) => return bounds,
            (Some(_), None) => true,
            (None, Some(_)) => false,
            (Some(left_patch), Some(right_patch)) if left_patch == right_patch => {
                left = &left[1..];
                right = &right[1..];
                continue;
            }
            (Some(left_patch), Some(right_patch)) => {
                PatchOrder::of_bottom(left_patch) <= PatchOrder::of_bottom(right_patch)
            }
        };

        let side = if takes_left { &mut left } else { &mut right };
        let column = ColumnRect::spanning(side[0].column(), side[0].column());
        *side = &side[1..];
        bounds = Some(bounds.unwrap_or(column).union(column));
    }
}
