//! Rays in a GPU's buffers, [`Batch`], and buffers for rays that come from the CPU.

use crate::error::RayGridError;
use crate::ray::{HitQuery, Outcome, Ray};
use crate::ray_filter::{ALL_LAYERS, BackFaces, CastRequest, RayFilter};
use gridworks_gpu::{Buffer, BufferSlice, Device};

/// Rays in a buffer, and the buffer for their outcomes. Both may belong to the caller.
pub struct Batch<'a, D: Device> {
    /// The [`Ray`]s, which are read in place. They are read fastest if the offset and the stride
    /// are multiples of 16 bytes.
    pub rays: BufferSlice<'a, D>,
    /// Another buffer, which takes an [`Outcome`] for each ray, packed and in the rays' order. It
    /// needs room for as many as there can be. Those past the count are left as they were.
    pub outcomes: &'a D::Storage,
    /// Which hit each ray looks for.
    pub query: HitQuery,
    /// The rays meet only the instances that are in one of these layers.
    pub layers: u32,
    /// The [`RayFilter`] of each ray, in the rays' order. Rays beyond the most that the slice's
    /// count can be have the default one, and a stored count is not read.
    pub filters: Option<BufferSlice<'a, D>>,
    /// Whether triangles are hit from behind.
    pub back_faces: BackFaces,
}

impl<'a, D: Device> Batch<'a, D> {
    /// A batch of `ray_count` packed rays that looks for the nearest hits in all layers.
    pub fn new(rays: &'a D::Storage, outcomes: &'a D::Storage, ray_count: usize) -> Self {
        // Recording refuses so many.
        let ray_count = u32::try_from(ray_count).unwrap_or(u32::MAX);
        Self::from_slice(BufferSlice::new(rays, ray_count), outcomes)
    }

    /// A batch of the rays in a slice that looks for the nearest hits in all layers.
    pub fn from_slice(rays: BufferSlice<'a, D>, outcomes: &'a D::Storage) -> Self {
        Self {
            rays,
            outcomes,
            query: HitQuery::Nearest,
            layers: ALL_LAYERS,
            filters: None,
            back_faces: BackFaces::Hit,
        }
    }
}

/// The buffers that turn a [`CastRequest`] into a [`Batch`]. They grow as they need to.
pub struct BatchBuffers<D: Device> {
    rays: Buffer<D, Ray>,
    filters: Buffer<D, RayFilter>,
    outcomes: Buffer<D, Outcome>,
}

impl<D: Device> BatchBuffers<D> {
    /// Empty buffers.
    ///
    /// # Errors
    /// If the device cannot allocate them.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            rays: Buffer::new(device, "gridworks.raygrid.rays")?,
            filters: Buffer::new(device, "gridworks.raygrid.filters")?,
            outcomes: Buffer::new(device, "gridworks.raygrid.outcomes")?,
        })
    }

    /// Uploads the rays and filters of `request`, and makes room for its outcomes.
    ///
    /// # Errors
    /// If the device fails, or one of its buffers cannot hold so many.
    pub fn upload(&mut self, request: &CastRequest) -> Result<Batch<'_, D>, RayGridError> {
        self.rays.upload(request.rays)?;
        self.outcomes.reserve(request.rays.len())?;

        let mut filters = None;
        if !request.filters.is_empty() {
            self.filters.upload(request.filters)?;
            let filter_count = request.filters.len() as u32;
            filters = Some(BufferSlice::new(&*self.filters, filter_count));
        }
        Ok(Batch {
            query: request.query,
            layers: request.layers,
            filters,
            back_faces: request.back_faces,
            ..Batch::new(&*self.rays, &*self.outcomes, request.rays.len())
        })
    }

    /// The buffer that takes the outcomes.
    pub fn outcomes(&self) -> &Buffer<D, Outcome> {
        &self.outcomes
    }

    /// Moves the buffers out, and leaves empty ones.
    pub(super) fn take(&mut self) -> Result<Self, RayGridError> {
        Ok(Self {
            rays: self.rays.take()?,
            filters: self.filters.take()?,
            outcomes: self.outcomes.take()?,
        })
    }
}
