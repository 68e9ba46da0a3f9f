//! A batch of casts: its buffers and the order of its kernels, for every GPU back end.

use crate::shader::{CONSTANTS, TRAVERSAL};
use crate::{ALL_LAYERS, GpuScene, Outcome, Query, Ray, RayGridError};
use bytemuck::{Pod, Zeroable};
use gridworks_gpu::{Buffer, Count, Device, KernelSource, Recorder};

/// The invocations in a workgroup of `cast_rays`. It holds its registers until its last ray ends, so it is small.
pub(crate) const LANE_COUNT: u32 = 64;
/// In a round, a lane that is in no grid tests up to this many boxes of the tree.
pub(crate) const NODES_PER_ROUND: u32 = 16;
/// Then every lane takes up to this many turns of its walk.
pub(crate) const TURNS_PER_ROUND: u32 = 8;
/// Lanes share rays, to even out their work, as long as that leaves this many workgroups to fill a card with.
const WANTED_GROUPS: u32 = 8192;
const RAYS_PER_LANE: [u32; 2] = [2, 8];

const CAST_RAYS: KernelSource = KernelSource::new(
    "gridworks.raygrid.cast_rays",
    CONSTANTS,
    &[TRAVERSAL, include_str!("kernels/batch.wgsl"), include_str!("kernels/cast_rays.wgsl")],
)
.per_group(1);
const CAST_LONG_RAYS: KernelSource = KernelSource::new(
    "gridworks.raygrid.cast_long_rays",
    CONSTANTS,
    &[TRAVERSAL, include_str!("kernels/batch.wgsl"), include_str!("kernels/cast_long_rays.wgsl")],
)
.per_group(1);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CastParams {
    ray_count: u32,
    rays_per_group: u32,
    layers: u32,
    any_hit: u32,
}

/// Rays in a buffer, and the buffer for their outcomes. Both may be the caller's own.
pub struct Batch<'a, D: Device> {
    /// At least `ray_count` of [`Ray`]. On wgpu it needs the usage `STORAGE`.
    pub rays: &'a D::Storage,
    /// Another buffer, with room for `ray_count` of [`Outcome`].
    pub outcomes: &'a D::Storage,
    /// How many are cast, from the first.
    pub ray_count: usize,
    /// Which hit each looks for.
    pub query: Query,
    /// They meet the instances that are in one of these.
    pub layers: u32,
}

impl<'a, D: Device> Batch<'a, D> {
    /// For the nearest hits in all layers.
    pub fn new(rays: &'a D::Storage, outcomes: &'a D::Storage, ray_count: usize) -> Self {
        Self { rays, outcomes, ray_count, query: Query::Nearest, layers: ALL_LAYERS }
    }
}

/// The kernels for casting on a GPU, and 4 bytes of scratch for each ray of the largest batch.
pub struct GpuCaster<D: Device> {
    device: D,
    cast_rays: D::Kernel,
    cast_long_rays: D::Kernel,
    /// A count, then the indices of the rays that are left for `cast_long_rays`.
    long_rays: Buffer<D, u32>,
    /// For [`Self::cast`] alone.
    rays: Buffer<D, Ray>,
    outcomes: Buffer<D, Outcome>,
}

impl<D: Device> GpuCaster<D> {
    /// Builds the kernels.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            cast_rays: device.compile(&CAST_RAYS)?,
            cast_long_rays: device.compile(&CAST_LONG_RAYS)?,
            long_rays: Buffer::new(device, "gridworks.raygrid.long_rays")?,
            rays: Buffer::new(device, "gridworks.raygrid.rays")?,
            outcomes: Buffer::new(device, "gridworks.raygrid.outcomes")?,
        })
    }

    /// The most rays in one [`Batch`]: as many as one buffer holds.
    pub fn max_rays(&self) -> usize {
        Buffer::<D, Ray>::max_capacity(&self.device)
    }

    /// Records one pass over the whole scene. Any number of batches can go into one submission.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        scene: &GpuScene<D>,
        &Batch { rays, outcomes, ray_count, query, layers }: &Batch<D>,
    ) -> Result<(), RayGridError> {
        if ray_count > self.max_rays() {
            return Err(RayGridError::TooManyRays { count: ray_count, limit: self.max_rays() });
        }
        self.long_rays.reserve(1 + ray_count)?;
        let (ray_count, [fewest, most]) = (ray_count as u32, RAYS_PER_LANE);
        let rays_per_group = LANE_COUNT * (ray_count / (LANE_COUNT * WANTED_GROUPS)).clamp(fewest, most);
        let params = CastParams { ray_count, rays_per_group, layers, any_hit: (query == Query::Any).into() };
        let buffers = [&scene.buffers()[..], &[rays, outcomes, &self.long_rays]].concat();
        recorder.clear(&self.long_rays, 4);
        recorder.launch(&self.cast_rays, ray_count.div_ceil(rays_per_group), &params, &buffers);
        let long_count = Count::Held { storage: &*self.long_rays, word: 0, max: ray_count };
        recorder.launch(&self.cast_long_rays, long_count, &params, &buffers);
        Ok(())
    }

    /// Uploads any number of rays, casts them in as many batches as the device needs, and waits for their outcomes.
    pub fn cast(
        &mut self,
        scene: &GpuScene<D>,
        rays: &[Ray],
        query: Query,
        layers: u32,
    ) -> Result<Vec<Outcome>, RayGridError> {
        let (device, mut all) = (self.device.clone(), bytemuck::zeroed_vec(rays.len()));
        let (mut input, mut output) = (self.rays.take()?, self.outcomes.take()?);
        for (rays, outcomes) in rays.chunks(self.max_rays()).zip(all.chunks_mut(self.max_rays())) {
            input.upload(rays)?;
            output.reserve(rays.len())?;
            let batch = Batch { query, layers, ..Batch::new(&*input, &*output, rays.len()) };
            device.run(|recorder| self.record(recorder, scene, &batch))?;
            device.read(&output, 0, bytemuck::cast_slice_mut(outcomes))?;
        }
        (self.rays, self.outcomes) = (input, output);
        Ok(all)
    }
}

#[test]
fn structs_have_the_same_layout_in_every_language() {
    use gridworks_gpu::assert_layout;
    use {crate::Hit as RayGridHit, crate::Ray as RayGridRay, crate::resident::Placement as RayGridPlacement};
    use {crate::tree::Node as RayGridNode, crate::tree::TreeHeader as RayGridTreeHeader};
    let wgsl = KernelSource::new(CAST_RAYS.label, CONSTANTS, CAST_RAYS.wgsl);
    assert_layout!(wgsl, RayGridRay { origin, start, direction, end });
    assert_layout!(wgsl, RayGridHit { normal, distance, barycentrics, triangle, instance });
    assert_layout!(wgsl, RayGridNode { low, layers, high, detail });
    assert_layout!(wgsl, RayGridTreeHeader { leaf_count, slack, padding });
    assert_layout!(
        wgsl,
        RayGridPlacement {
            rows,
            corner,
            shift,
            voxel_size,
            margin,
            top_counts,
            first_entry,
            instance,
            first_triangle,
            triangle_count,
            padding
        }
    );
    assert_layout!(CAST_RAYS, CastParams { ray_count, rays_per_group, layers, any_hit });
}
