//! What a ray may hit: [`CastFilter`] for a whole cast, and [`RayFilter`] for one ray of a batch.

use crate::ray::{HitQuery, Ray};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The mask that meets every instance that is in any layer.
pub const ALL_LAYERS: u32 = u32::MAX;

/// The owner of what no ray can ignore, and what a ray that ignores nothing names.
pub const NO_OWNER: u32 = u32::MAX;

/// Whether a ray hits a triangle that it meets from behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BackFaces {
    /// Both sides of every triangle are hit.
    #[default]
    Hit = 0,
    /// Only the fronts of triangles are hit.
    Cull = 1,
    /// Only the sides that a triangle's material draws are hit. Without a material, both are.
    AsDrawn = 2,
}

/// What a cast may hit. A bare mask of layers converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CastFilter {
    /// The cast meets only what is in one of these layers.
    pub layers: u32,
    /// The cast passes through all that this owner or one of its descendants owns. It may be
    /// [`NO_OWNER`].
    pub ignored: u32,
    /// Whether triangles are hit from behind.
    pub back_faces: BackFaces,
}

impl Default for CastFilter {
    fn default() -> Self {
        ALL_LAYERS.into()
    }
}

impl From<u32> for CastFilter {
    #[inline]
    fn from(layers: u32) -> Self {
        Self {
            layers,
            ignored: NO_OWNER,
            back_faces: BackFaces::Hit,
        }
    }
}

/// What one ray of a batch may hit. In a buffer it is these 2 words, in this order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct RayFilter {
    /// The ray meets only those of its batch's layers that are also here.
    pub layers: u32,
    /// The ray passes through all that this owner or one of its descendants owns. It may be
    /// [`NO_OWNER`].
    pub ignored: u32,
}

impl Default for RayFilter {
    fn default() -> Self {
        Self {
            layers: ALL_LAYERS,
            ignored: NO_OWNER,
        }
    }
}

/// One batch of rays to cast.
#[derive(Clone, Copy, Debug)]
pub struct CastRequest<'a> {
    /// The rays, of which there may be any number.
    pub rays: &'a [Ray],
    /// The filters of the rays, in their order. Rays beyond its end have the default one.
    pub filters: &'a [RayFilter],
    /// Which hit each ray looks for.
    pub query: HitQuery,
    /// The rays meet only the instances that are in one of these layers.
    pub layers: u32,
    /// Whether triangles are hit from behind.
    pub back_faces: BackFaces,
}

impl<'a> CastRequest<'a> {
    /// A batch that looks for the nearest hits on all that there is.
    pub fn new(rays: &'a [Ray]) -> Self {
        Self {
            rays,
            filters: &[],
            query: HitQuery::Nearest,
            layers: ALL_LAYERS,
            back_faces: BackFaces::Hit,
        }
    }

    /// What the ray with this index may hit.
    #[inline]
    pub fn filter_of(&self, index: usize) -> CastFilter {
        let own = self.filters.get(index).copied().unwrap_or_default();
        CastFilter {
            layers: self.layers & own.layers,
            ignored: own.ignored,
            back_faces: self.back_faces,
        }
    }

    /// Cuts the batch into pieces of up to `max_rays`. A piece has no more filters than rays.
    pub fn pieces(self, max_rays: usize) -> impl Iterator<Item = Self> + Clone {
        let pieces = self.rays.chunks(max_rays).enumerate();
        pieces.map(move |(index, rays)| self.piece(index * max_rays, rays))
    }

    /// The piece that has `rays`, which start at the index `first`.
    pub(crate) fn piece(self, first: usize, rays: &'a [Ray]) -> Self {
        let filters = self.filters.get(first..).unwrap_or_default();
        Self {
            rays,
            filters: &filters[..filters.len().min(rays.len())],
            ..self
        }
    }
}
