//! What an index of points and its queries take.

/// The most points in one index.
pub const MAX_POINTS: usize = 1 << 26;

/// The most neighbours that a query for the nearest returns, or that a batch stores for a query.
pub const MAX_K: u32 = 256;

/// The largest size of a coordinate. Every squared distance is then finite.
pub const MAX_COORDINATE: f32 = 1e18;

/// The largest finite radius of a query. It exceeds the distance between any two points.
pub const MAX_RADIUS: f32 = 4e18;

/// A coordinate below this size, 2⁻⁴⁰, counts as zero. No squared distance is then subnormal, which
/// only some devices would flush to zero.
pub(super) const MIN_COORDINATE: f32 = 1.0 / (1u64 << 40) as f32;
