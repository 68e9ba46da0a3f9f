//! How many boxes and pairs a search takes.

/// The most boxes in one search.
pub const MAX_BOXES: usize = 1 << 28;

/// The largest radius of a body. Two of them still have a finite sum.
pub const MAX_RADIUS: f32 = 1e37;

/// A limit on pairs that fits one buffer on every device.
pub const DEFAULT_MAX_PAIRS: u32 = 1 << 24;

/// The index of every body fits this many bits.
pub(crate) const INDEX_BITS: u32 = MAX_BOXES.ilog2();

/// The most pairs that reach a `Listing` as plain `Pair`s, of which the way from a GPU holds six
/// copies or so. The CPU packs any more as it finds them.
pub(crate) fn max_plain_pairs(body_count: usize) -> u32 {
    const PAIRS_PER_BODY: usize = 16;
    const ALWAYS_ALLOWED: u32 = 1 << 21;

    let for_bodies = body_count.saturating_mul(PAIRS_PER_BODY);
    let for_bodies = u32::try_from(for_bodies).unwrap_or(u32::MAX);
    for_bodies.max(ALWAYS_ALLOWED)
}
