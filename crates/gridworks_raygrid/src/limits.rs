//! The limits on meshes, rays, scenes and settings. Input beyond them is refused with an error.

/// No coordinate of a vertex or a ray may be larger than this, so that no product overflows.
pub const MAX_COORDINATE: f32 = 1e12;

/// The most triangles in one grid.
pub const MAX_TRIANGLES: usize = 1 << 25;

/// The most instances in one scene.
pub const MAX_INSTANCES: usize = 1 << 24;

/// The most instances with a [`MovingMesh`](crate::MovingMesh) in one scene.
pub const MAX_MOVING_INSTANCES: usize = 1 << 16;

/// The most morph targets of one mesh.
pub const MAX_MORPH_TARGETS: usize = 4096;

/// The largest value of [`GridSettings::expansion_rounds`](crate::GridSettings::expansion_rounds).
pub const MAX_EXPANSION_ROUNDS: u32 = 64;
