use crate::RayGridError;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// No coordinate of a vertex or a ray may be larger, so that no product overflows.
pub const MAX_COORDINATE: f32 = 1e12;
/// A direction needs a component at least this large.
pub(crate) const MIN_DIRECTION: f32 = 1e-12;
/// In [`Hit::triangle`] on the GPU.
pub(crate) const MISSED: u32 = u32::MAX;
pub(crate) const BAD_RAY: u32 = u32::MAX - 1;

/// The points `origin + distance * direction`, from `start` to `end`, both included.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ray {
    /// Where the distance is 0.
    pub origin: Vec3,
    /// Less than 0 counts as 0.
    pub start: f32,
    /// Distances are in units of its length.
    pub direction: Vec3,
    /// May be infinite.
    pub end: f32,
}

impl Ray {
    /// A ray without an end.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, start: 0.0, direction, end: f32::INFINITY }
    }

    /// Whether it can be cast: see [`RayGridError::BadRay`].
    pub fn is_valid(&self) -> bool {
        let in_range = |vector: Vec3| vector.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        let has_length = self.direction.abs().max_element() >= MIN_DIRECTION;
        in_range(self.origin) && in_range(self.direction) && has_length && !self.start.is_nan() && !self.end.is_nan()
    }
}

/// Which hit a cast looks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Query {
    /// The nearest. Of several at one distance, that of the first instance and its first triangle.
    #[default]
    Nearest,
    /// Whichever is found first, for lines of sight.
    Any,
}

/// Where a ray met a triangle, from either side.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Hit {
    /// The triangle's unit normal, on the side from which its corners run anticlockwise in its own mesh.
    pub normal: Vec3,
    /// Along the ray.
    pub distance: f32,
    /// The weights of the triangle's second and third corner.
    pub barycentrics: [f32; 2],
    /// Its index in its mesh.
    pub triangle: u32,
    /// The index of that mesh's instance in the scene.
    pub instance: u32,
}

/// What the GPU writes for each ray: a [`Hit`], whose `triangle` is 2^32 - 1 for a miss and 2^32 - 2 for a bad ray.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Outcome(Hit);

impl Outcome {
    /// The same as the CPU's [`cast`](crate::cast) returns.
    pub fn hit(&self) -> Result<Option<Hit>, RayGridError> {
        match self.0.triangle {
            BAD_RAY => Err(RayGridError::BadRay),
            MISSED => Ok(None),
            _ => Ok(Some(self.0)),
        }
    }
}
