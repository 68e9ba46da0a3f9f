//! A batch of casts: its buffers and the order of its kernels, for every GPU back end.

use crate::build::expand::FACE_STEPS;
use crate::cast::{MAX_DISTANCE, MIN_SLOPE};
use crate::grid::{LAST_REFERENCE, NO_REFERENCES};
use crate::ray::{BAD_RAY, MIN_DIRECTION, MISSED};
use crate::{Cell, GridSettings, Instance, Layout, MAX_COORDINATE, Outcome, Query, Ray, RayGrid, RayGridError};
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec4};
use gridworks_core::TriangleMesh;
use gridworks_gpu::{Buffer, Count, Device, KernelSource, Recorder, constants};

const TOO_LONG: u32 = BAD_RAY - 1;
const MAX_COORDINATE_BITS: u32 = MAX_COORDINATE.to_bits();
const MIN_DIRECTION_BITS: u32 = MIN_DIRECTION.to_bits();
const MAX_DISTANCE_BITS: u32 = MAX_DISTANCE.to_bits();
const MIN_SLOPE_BITS: u32 = MIN_SLOPE.to_bits();
const CONSTANTS: &[(&str, u32)] = constants![
    NO_REFERENCES,
    LAST_REFERENCE,
    FACE_STEPS,
    MISSED,
    BAD_RAY,
    TOO_LONG,
    MAX_COORDINATE_BITS,
    MIN_DIRECTION_BITS,
    MAX_DISTANCE_BITS,
    MIN_SLOPE_BITS,
];
const GRID: &str = include_str!("kernels/grid.wgsl");
const CASTS: &[&str] = &[GRID, include_str!("kernels/traverse.wgsl"), include_str!("kernels/cast_rays.wgsl")];

pub(crate) const EXPAND_CELLS: KernelSource =
    KernelSource::new("gridworks.raygrid.expand_cells", CONSTANTS, &[GRID, include_str!("kernels/expand_cells.wgsl")]);
const CAST_RAYS: KernelSource = KernelSource::new("gridworks.raygrid.cast_rays", CONSTANTS, CASTS);
const CAST_LONG_RAYS: KernelSource =
    KernelSource::new("gridworks.raygrid.cast_long_rays", CONSTANTS, CASTS).per_group(1);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CastParams {
    grid: Layout,
    local_from_world: [f32; 16],
    ray_count: u32,
    triangle_count: u32,
    instance: u32,
    any_hit: u32,
}

/// A [`RayGrid`] on a GPU.
pub struct ResidentGrid<D: Device> {
    layout: Layout,
    triangle_count: u32,
    entries: Buffer<D, u32>,
    cells: Buffer<D, Cell>,
    references: Buffer<D, u32>,
    triangles: Buffer<D, [Vec4; 3]>,
}

impl<D: Device> ResidentGrid<D> {
    /// Uploads the grid and its triangles.
    pub fn upload(device: &D, grid: &RayGrid) -> Result<Self, RayGridError> {
        Ok(Self {
            layout: grid.parts.layout,
            triangle_count: grid.triangles.len() as u32,
            triangles: Buffer::from_slice(device, "gridworks.raygrid.triangles", &grid.triangles)?,
            entries: Buffer::from_slice(device, "gridworks.raygrid.entries", &grid.parts.entries)?,
            cells: Buffer::from_slice(device, "gridworks.raygrid.cells", &grid.parts.cells)?,
            references: Buffer::from_slice(device, "gridworks.raygrid.references", &grid.parts.references)?,
        })
    }
}

/// The kernels and buffers for casting on a GPU: 36 bytes a ray, the rays aside.
pub struct GpuCaster<D: Device> {
    device: D,
    cast_rays: D::Kernel,
    cast_long_rays: D::Kernel,
    /// Stands in for an empty scene, so that every ray still gets an outcome.
    nothing: ResidentGrid<D>,
    outcomes: Buffer<D, Outcome>,
    /// A count, then the indices of the rays that are left for `cast_long_rays`.
    long_rays: Buffer<D, u32>,
}

impl<D: Device> GpuCaster<D> {
    /// Builds the kernels.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            cast_rays: device.compile(&CAST_RAYS)?,
            cast_long_rays: device.compile(&CAST_LONG_RAYS)?,
            nothing: ResidentGrid::upload(device, &RayGrid::build(TriangleMesh::default(), &GridSettings::default())?)?,
            outcomes: Buffer::new(device, "gridworks.raygrid.outcomes")?,
            long_rays: Buffer::new(device, "gridworks.raygrid.long_rays")?,
        })
    }

    /// Records the casting of the first `ray_count` of `rays`, with a pass for each instance.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        scene: &[Instance<ResidentGrid<D>>],
        rays: &Buffer<D, Ray>,
        ray_count: usize,
        query: Query,
    ) -> Result<(), RayGridError> {
        assert!(ray_count <= rays.capacity(), "`ray_count` reaches past `rays`");
        self.outcomes.reserve(ray_count)?;
        self.long_rays.reserve(1 + ray_count)?;
        let nothing = [Instance { grid: &self.nothing, local_from_world: Affine3A::IDENTITY }];
        for (Instance { grid, local_from_world }, instance) in
            (if scene.is_empty() { &nothing } else { scene }).iter().zip(0..)
        {
            let params = CastParams {
                grid: grid.layout,
                local_from_world: Mat4::from(*local_from_world).to_cols_array(),
                ray_count: ray_count as u32,
                triangle_count: grid.triangle_count,
                instance,
                any_hit: (query == Query::Any).into(),
            };
            let buffers: [&D::Storage; 7] =
                [&grid.entries, &grid.cells, &grid.references, &grid.triangles, rays, &self.outcomes, &self.long_rays];
            let long_count = Count::Held { storage: &*self.long_rays, word: 0, max: params.ray_count };
            recorder.clear(&self.long_rays, 4);
            recorder.launch(&self.cast_rays, params.ray_count, &params, &buffers);
            recorder.launch(&self.cast_long_rays, long_count, &params, &buffers);
        }
        Ok(())
    }

    /// An outcome for each ray of the last batch.
    pub fn outcomes(&self) -> &Buffer<D, Outcome> {
        &self.outcomes
    }

    /// Casts any number of rays, in as many batches as the device needs, and waits.
    pub fn cast(
        &mut self,
        scene: &[Instance<ResidentGrid<D>>],
        rays: &[Ray],
        query: Query,
    ) -> Result<Vec<Outcome>, RayGridError> {
        let (device, mut outcomes) = (self.device.clone(), Vec::with_capacity(rays.len()));
        let mut buffer = Buffer::new(&device, "gridworks.raygrid.rays")?;
        for batch in rays.chunks(Buffer::<D, Ray>::max_capacity(&device)) {
            buffer.upload(batch)?;
            device.run(|recorder| self.record(recorder, scene, &buffer, batch.len(), query))?;
            outcomes.extend(self.outcomes.read(batch.len())?);
        }
        Ok(outcomes)
    }
}

#[test]
fn structs_have_the_same_layout_in_wgsl() {
    use crate::Hit;
    use gridworks_gpu::assert_layout;
    assert_layout!(CAST_RAYS, Ray { origin, start, direction, end });
    assert_layout!(CAST_RAYS, Hit { normal, distance, barycentrics, triangle, instance });
    assert_layout!(CAST_RAYS, CastParams { grid, local_from_world, ray_count, triangle_count, instance, any_hit });
}
