//! What an index of points and its queries take.

/// The most points in one index.
pub const MAX_POINTS: usize = 1 << 26;

/// The most neighbours that a query for the nearest returns, or that a batch stores for a query.
pub const MAX_K: u32 = 256;

/// The largest `k` of `neighbours_nearest` in WGSL, whose list stays in registers.
pub const MAX_SHADER_K: u32 = 32;

/// The highest cap on the work of a query on a GPU. Software Vulkan ends an invocation's loops
/// after 65,535 turns, and a test can take three.
pub const MAX_TESTS: u32 = 16_384;

/// The smallest radius of a grid. The largest is [`MAX_COORDINATE`].
pub const MIN_GRID_RADIUS: f32 = 1e-9;

/// The largest size of a coordinate. Every squared distance is then finite.
pub const MAX_COORDINATE: f32 = 1e18;

/// The largest finite radius of a query. It exceeds the distance between any two points.
pub const MAX_RADIUS: f32 = 4e18;

/// A coordinate below this size, 2⁻⁴⁰, counts as zero. No squared distance is then subnormal, which
/// only some devices would flush to zero.
pub(super) const MIN_COORDINATE: f32 = 1.0 / (1u64 << 40) as f32;
