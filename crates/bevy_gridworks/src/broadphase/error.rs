//! The faults that the broad phase finds in a game's bodies.

use gridworks_broadphase::neighbours::MAX_COORDINATE;

/// Why some pairs or neighbours are missing. All others are still right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OverlapError {
    /// The entity's `BroadphaseBox`, `BroadphaseSweep` or transform is not valid.
    #[error(
        "its shape, sweep or transform holds a NaN, a negative size or a position that is not \
         finite, so it has no pairs and no neighbours"
    )]
    InvalidBody,
    /// The entity is so far from the origin that distances to it would overflow.
    #[error("it lies beyond {MAX_COORDINATE:e}, so it has no neighbours")]
    TooFar,
    /// A system has asked for the neighbours of a point that is not valid.
    #[error(
        "neighbours were sought around a point that is not finite or lies beyond \
         {MAX_COORDINATE:e}, which has none"
    )]
    InvalidQuery,
    /// The box that Avian has made for the entity's collider is not valid.
    #[error("its collider's box holds a NaN, so it pairs with nothing")]
    InvalidCollider,
    /// The search has found more pairs than the settings allow.
    #[error(
        "there are more than {max_pairs} pairs, so those between the most crowded bodies are left \
         out; raise `max_pairs`"
    )]
    TooManyPairs {
        /// The limit in `BroadphaseSettings`.
        max_pairs: u32,
    },
}
