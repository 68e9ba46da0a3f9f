//! The pair, which is what a search finds.

/// The indices of two boxes, the lower first.
pub type Pair = [u32; 2];

/// Fewer pairs are not worth waking a thread for.
pub(crate) const PAIRS_PER_TASK: usize = 1 << 12;

/// The pair of two indices that come in either order.
#[inline]
pub(crate) fn ordered_pair(a: u32, b: u32) -> Pair {
    [a.min(b), a.max(b)]
}

/// Whether `is_marked`, which may end before the indices do, marks either index of a pair.
#[inline]
pub(crate) fn has_marked_index([first, second]: Pair, is_marked: &[bool]) -> bool {
    is_marked.get(first as usize) == Some(&true) || is_marked.get(second as usize) == Some(&true)
}
