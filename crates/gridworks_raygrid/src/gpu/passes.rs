//! A batch of casts on any GPU back end: its buffers, and the order of its kernels.
//!
//! `count_bins` and `order_rays` may first sort the rays by where they near the mesh, and
//! `read_filters` prepares any filters. `cast_rays` then casts them, and leaves the few that take
//! too long to `cast_long_rays`. Two such kernels follow for any moving meshes. Start at
//! [`GpuCaster::record`] to use your buffers and encoder, or at [`GpuCaster::cast`] to wait.

use super::batch::{Batch, BatchBuffers};
use super::scene::GpuScene;
use super::sources::{
    CAST_AT_ONE_GRID, CAST_LONG_RAYS, COPY_COUNT, COUNT_BINS, CastForm, CastParams, LANE_COUNT,
    LONG_COUNT_WORD, ORDER_RAYS, QUEUE_COUNTER_COUNT, RAY_COUNT_WORD, READ_FILTERS,
    WORDS_PER_FILTER,
};
use super::summary::CastSummary;
use crate::error::RayGridError;
use crate::moving::gpu::cast::{MovingCaster, rays_per_moving_lane};
use crate::ray::{HitQuery, Outcome, Ray};
use crate::ray_filter::{BackFaces, CastRequest, RayFilter};
use gridworks_gpu::{Buffer, Count, Device, Recorder, SliceParams};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// A lane is sure to get more than one ray only if that leaves this many workgroups to fill a card.
const WANTED_GROUP_COUNT: u32 = 8192;

const MAX_RAYS_PER_LANE: u32 = 8;

/// A smaller scene stays in a large card's cache, whatever the order of the rays.
const MIN_BINNED_BYTES: usize = 32 << 20;

/// The rays of a smaller batch are in flight all at once, whatever their order.
const MIN_BINNED_RAYS: usize = 1 << 19;

/// The order in which a GPU takes a batch's rays. It changes the speed, never an outcome or its
/// place in the buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RayOrder {
    /// Rays are ordered if there are at least half a million and the scene takes at least
    /// 32 MiB. Otherwise they are taken as given.
    #[default]
    Automatic,
    /// Rays are taken as given. This is best where neighbours in the batch are neighbours in space,
    /// as a camera's rays are.
    AsGiven,
    /// Two short passes first put together the rays that come to one part of the scene, or among
    /// many instances, those that start in one.
    ByOrigin,
}

/// The kernels for casting on a GPU, and up to 8 bytes of scratch space for each ray of the largest
/// batch so far. Rays with filters take 12 more.
pub struct GpuCaster<D: Device> {
    device: D,
    copy_count: D::Kernel,
    count_bins: D::Kernel,
    order_rays: D::Kernel,
    read_filters: D::Kernel,
    /// A form is slow to build, so any but the plain one waits for the first batch that needs it.
    cast_rays: HashMap<CastForm, D::Kernel>,
    cast_at_one_grid: D::Kernel,
    cast_long_rays: D::Kernel,
    moving: MovingCaster<D>,
    order: RayOrder,
    /// The scratch space, which `kernels/batch.wgsl` lays out.
    queue: Buffer<D, u32>,
    summary: Buffer<D, CastSummary>,
    /// The rays and outcomes of [`Self::cast`].
    buffers: BatchBuffers<D>,
}

impl<D: Device> GpuCaster<D> {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If the device refuses a kernel, or cannot allocate the buffers.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        let mut caster = Self {
            device: device.clone(),
            copy_count: device.compile(&COPY_COUNT)?,
            count_bins: device.compile(&COUNT_BINS)?,
            order_rays: device.compile(&ORDER_RAYS)?,
            read_filters: device.compile(&READ_FILTERS)?,
            cast_rays: HashMap::new(),
            cast_at_one_grid: device.compile(&CAST_AT_ONE_GRID)?,
            cast_long_rays: device.compile(&CAST_LONG_RAYS)?,
            moving: MovingCaster::new(),
            order: RayOrder::default(),
            queue: Buffer::new(device, "gridworks.raygrid.queue")?,
            summary: Buffer::new(device, "gridworks.raygrid.summary")?,
            buffers: BatchBuffers::new(device)?,
        };
        caster.compile(CastForm::PLAIN)?;
        Ok(caster)
    }

    /// Builds now the kernels that would otherwise wait for the first batch with filters, holes,
    /// unaligned rays or moving meshes.
    ///
    /// # Errors
    /// If the device refuses a kernel.
    pub fn compile_all(&mut self) -> Result<(), RayGridError> {
        for form in CastForm::ALL {
            self.compile(form)?;
            self.moving.compile(&self.device, form.is_filtered)?;
        }
        Ok(())
    }

    fn compile(&mut self, form: CastForm) -> Result<(), RayGridError> {
        if let Entry::Vacant(entry) = self.cast_rays.entry(form) {
            entry.insert(self.device.compile(&form.source())?);
        }
        Ok(())
    }

    /// Sets the order for the batches that are recorded from now on.
    pub fn set_order(&mut self, order: RayOrder) {
        self.order = order;
    }

    /// The most rays in one [`Batch`]: as many as one buffer holds.
    pub fn max_rays(&self) -> usize {
        Buffer::<D, Ray>::max_capacity(&self.device)
    }

    /// The one [`CastSummary`] of the batch that was recorded last.
    pub fn summary(&self) -> &Buffer<D, CastSummary> {
        &self.summary
    }

    /// Records the cast of one batch at the whole scene. Any number of batches can go into one
    /// submission. [`Self::summary`] then says whether a stored count was above its maximum.
    ///
    /// # Errors
    /// If the batch has more than [`Self::max_rays`], its buffers do not hold them, or the device
    /// has no room for the scratch space. Nothing is recorded then.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        scene: &GpuScene<D>,
        batch: &Batch<D>,
    ) -> Result<(), RayGridError> {
        let rays = self.check_batch(batch)?;
        let filters = match &batch.filters {
            Some(filters) => filters.params::<RayFilter>(&self.device, "the batch's filters")?,
            None => SliceParams::default(),
        };
        let is_aligned = rays.first_word.is_multiple_of(4) && rays.stride_words.is_multiple_of(4);
        let has_filters = batch.filters.is_some() || batch.back_faces != BackFaces::Hit;
        let form = CastForm {
            is_unaligned: !is_aligned,
            is_filtered: has_filters || !scene.is_solid(),
        };
        let casts_at_grids = scene.has_grids() || !scene.has_moving_meshes();
        if casts_at_grids {
            self.compile(form)?;
        }
        if scene.has_moving_meshes() {
            self.moving.compile(&self.device, form.is_filtered)?;
        }

        let ray_capacity = rays.max_count;
        let is_binned = self.should_bin(scene, ray_capacity as usize);
        let words_per_ray = if is_binned { 2 } else { 1 };
        let mut word_count = words_per_ray * ray_capacity.max(1) as usize;
        let mut first_filter = 0;
        if batch.filters.is_some() {
            first_filter = word_count as u32;
            word_count += WORDS_PER_FILTER as usize * ray_capacity as usize;
        }
        self.queue.reserve(QUEUE_COUNTER_COUNT + word_count)?;
        recorder.clear(&self.queue, Buffer::<D, u32>::bytes_of(QUEUE_COUNTER_COUNT));
        recorder.clear(&self.summary, self.summary.capacity_bytes());

        let wanted_lane_count = LANE_COUNT * WANTED_GROUP_COUNT;
        let params = CastParams {
            rays,
            filters,
            rays_per_lane: (ray_capacity / wanted_lane_count).clamp(1, MAX_RAYS_PER_LANE),
            layers: batch.layers,
            any_hit: u32::from(batch.query == HitQuery::Any),
            is_binned: u32::from(is_binned),
            first_filter,
            back_faces: batch.back_faces as u32,
            has_outcomes: u32::from(casts_at_grids),
        };

        if let Count::Indirect { storage, .. } = batch.rays.count {
            let buffers = [storage, &self.queue, &self.summary];
            recorder.launch(&self.copy_count, 1, &params, &buffers);
        }
        let batch_buffers = [batch.rays.storage, batch.outcomes, &self.queue];
        let buffers = [&scene.buffers()[..], &batch_buffers].concat();
        if is_binned {
            let ray_count = self.one_for_each_ray(batch, ray_capacity);
            recorder.launch(&self.count_bins, ray_count, &params, &buffers);
            recorder.launch(&self.order_rays, ray_count, &params, &[&self.queue]);
        }
        if let Some(filters) = &batch.filters {
            let ray_count = self.one_for_each_ray(batch, ray_capacity);
            let buffers = [scene.tree_buffer(), filters.storage, &self.queue];
            recorder.launch(&self.read_filters, ray_count, &params, &buffers);
        }

        let lane_count = self.one_for_each_ray(batch, ray_capacity.div_ceil(params.rays_per_lane));
        let long_count = Count::Indirect {
            storage: &*self.queue,
            word: LONG_COUNT_WORD,
            max: ray_capacity,
        };
        if casts_at_grids {
            // In a scene that needs binning, more rays in flight would only crowd the cache.
            let is_simple = form == CastForm::PLAIN && !is_binned;
            let cast_rays = if is_simple && scene.is_one_grid_in(batch.layers) {
                &self.cast_at_one_grid
            } else {
                &self.cast_rays[&form]
            };
            recorder.launch(cast_rays, lane_count, &params, &buffers);
            recorder.launch(&self.cast_long_rays, long_count, &params, &buffers);
        }
        if scene.has_moving_meshes()
            && let Some(moving) = self.moving.kernels(form.is_filtered)
        {
            if casts_at_grids {
                let long_count_end = Buffer::<D, u32>::bytes_of(LONG_COUNT_WORD as usize + 1);
                recorder.clear(&self.queue, long_count_end);
            }
            let rays_per_lane = rays_per_moving_lane(ray_capacity);
            let params = CastParams {
                rays_per_lane,
                ..params
            };
            let lane_count = self.one_for_each_ray(batch, ray_capacity.div_ceil(rays_per_lane));
            recorder.launch(&moving.cast_rays, lane_count, &params, &buffers);
            recorder.launch(&moving.cast_long_rays, long_count, &params, &buffers);
        }
        Ok(())
    }

    /// Checks a batch's buffers, and describes its rays for the kernels.
    fn check_batch(&self, batch: &Batch<D>) -> Result<SliceParams, RayGridError> {
        let count = batch.rays.count.max() as usize;
        let limit = self.max_rays();
        if count > limit {
            return Err(RayGridError::TooManyRays { count, limit });
        }
        let rays = batch.rays.params::<Ray>(&self.device, "the batch's rays")?;
        Buffer::<D, Outcome>::check_room("the batch's outcomes", batch.outcomes, count)?;
        Ok(rays)
    }

    /// The count of a launch with an item for each of a batch's rays, up to `max`.
    fn one_for_each_ray(&self, batch: &Batch<D>, max: u32) -> Count<'_, D> {
        match batch.rays.count {
            Count::Known(count) => Count::Known(count.min(max)),
            Count::Indirect { .. } => Count::Indirect {
                storage: &*self.queue,
                word: RAY_COUNT_WORD,
                max,
            },
        }
    }

    /// Whether a batch's rays are first sorted into bins.
    fn should_bin(&self, scene: &GpuScene<D>, ray_count: usize) -> bool {
        match self.order {
            RayOrder::Automatic => {
                ray_count >= MIN_BINNED_RAYS && scene.used_bytes() >= MIN_BINNED_BYTES
            }
            RayOrder::AsGiven => false,
            RayOrder::ByOrigin => true,
        }
    }

    /// Uploads any number of rays, casts them in as many batches as the device needs, and waits for
    /// their outcomes.
    ///
    /// # Errors
    /// If the device fails or runs out of memory.
    pub fn cast(
        &mut self,
        scene: &GpuScene<D>,
        rays: &[Ray],
        query: HitQuery,
        layers: u32,
    ) -> Result<Vec<Outcome>, RayGridError> {
        let request = CastRequest {
            query,
            layers,
            ..CastRequest::new(rays)
        };
        self.cast_request(scene, &request)
    }

    /// Does what [`Self::cast`] does for a batch whose rays may have filters.
    ///
    /// # Errors
    /// If the device fails or runs out of memory.
    pub fn cast_request(
        &mut self,
        scene: &GpuScene<D>,
        request: &CastRequest,
    ) -> Result<Vec<Outcome>, RayGridError> {
        let mut outcomes: Vec<Outcome> = bytemuck::zeroed_vec(request.rays.len());

        // `record` borrows the whole caster, so these are moved out of it for the time being.
        let device = self.device.clone();
        let mut buffers = self.buffers.take()?;

        let outcome_chunks = outcomes.chunks_mut(self.max_rays());
        for (piece, outcome_chunk) in request.pieces(self.max_rays()).zip(outcome_chunks) {
            let batch = buffers.upload(&piece)?;
            device.submit(|recorder| self.record(recorder, scene, &batch))?;
            device.read(batch.outcomes, 0, bytemuck::cast_slice_mut(outcome_chunk))?;
        }

        self.buffers = buffers;
        Ok(outcomes)
    }
}
