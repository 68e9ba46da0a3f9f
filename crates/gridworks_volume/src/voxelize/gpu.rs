//! The buffers that voxelize a mesh and the order of their kernels, for every GPU back end.
//!
//! The grid is taken a slab at a time, with a bit for each of the slab's voxels.
//!
//! 1. `count_tiles` cuts each triangle's box into tiles, and a scan numbers those.
//! 2. `mark_tiles` sets the bits of each tile, so a large triangle holds up nothing.
//! 3. To fill the mesh, both run again for the crossings, and `fill_columns` takes their parity.
//! 4. `count_bricks` and two scans number the bricks that are not empty, and their masks.
//! 5. `write_bricks` writes those.
//!
//! Start at [`GpuVoxelizer::voxelize`] to wait, or at [`GpuVoxelizer::upload`] to record.

use super::grid::MeshGrid;
use super::kernels::{
    COUNT_BRICKS, COUNT_TILES, FILL_COLUMNS, MARK_TILES, SlabParams, WRITE_BRICKS,
};
use crate::bricks::brick::{BRICK_SIDE, Brick, MASK_WORDS};
use crate::bricks::set::Bricks;
use crate::error::VolumeError;
use glam::Vec3;
use gridworks_gpu::{Buffer, Count, Device, Recorder, Scan};

/// The bits of a slab take at most this much, unless the caller says otherwise. It is a grid of
/// 1024 cubed, and what WebGPU promises to bind.
const SLAB_BYTES: u64 = 128 << 20;

/// The most tiles in one launch, which keeps it within a driver's patience.
const MAX_TILES: u32 = 1 << 26;

type Mask = [u32; MASK_WORDS];

/// How much a slab's bricks take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BrickCounts {
    /// How many bricks are not empty.
    pub brick_count: u32,
    /// How many of those are not full either, and so have a mask of 16 words.
    pub mask_count: u32,
}

/// Voxelizes meshes on a GPU, and gives the same [`Bricks`] as [`MeshGrid::voxelize`].
///
/// Besides the mesh and its bricks, it takes 8 bytes for each triangle, and 72 for each 512 voxels
/// of a slab, or 136 to fill the mesh.
pub struct GpuVoxelizer<D: Device> {
    device: D,
    count_tiles: D::Kernel,
    mark_tiles: D::Kernel,
    fill_columns: D::Kernel,
    count_bricks: D::Kernel,
    write_bricks: D::Kernel,
    surface_scan: Scan<D>,
    crossing_scan: Scan<D>,
    brick_scan: Scan<D>,
    mask_scan: Scan<D>,

    max_slab_bytes: u64,
    /// The parameters of the slab that was recorded last.
    params: SlabParams,
    layer_count: u32,
    layers_per_slab: u32,
    is_filled: bool,

    positions: Buffer<D, Vec3>,
    indices: Buffer<D, [u32; 3]>,
    /// Each triangle's count of tiles, which a scan turns into the number of its first.
    tile_starts: Buffer<D, u32>,
    /// The axis along which each triangle's tiles are laid.
    depth_axes: Buffer<D, u32>,
    /// The mask of every brick of the slab, empty or not.
    slab_masks: Buffer<D, Mask>,
    crossings: Buffer<D, Mask>,
    brick_starts: Buffer<D, u32>,
    mask_starts: Buffer<D, u32>,
    bricks: Buffer<D, Brick>,
    masks: Buffer<D, Mask>,
}

impl<D: Device> GpuVoxelizer<D> {
    /// Builds the kernels.
    ///
    /// # Errors
    /// Fails if the device cannot build a kernel or make a buffer.
    pub fn new(device: &D) -> Result<Self, VolumeError> {
        Ok(Self {
            device: device.clone(),
            count_tiles: device.compile(&COUNT_TILES)?,
            mark_tiles: device.compile(&MARK_TILES)?,
            fill_columns: device.compile(&FILL_COLUMNS)?,
            count_bricks: device.compile(&COUNT_BRICKS)?,
            write_bricks: device.compile(&WRITE_BRICKS)?,
            surface_scan: Scan::new(device)?,
            crossing_scan: Scan::new(device)?,
            brick_scan: Scan::new(device)?,
            mask_scan: Scan::new(device)?,
            max_slab_bytes: SLAB_BYTES,
            params: SlabParams::default(),
            layer_count: 0,
            layers_per_slab: 1,
            is_filled: false,
            positions: Buffer::new(device, "gridworks.volume.positions")?,
            indices: Buffer::new(device, "gridworks.volume.indices")?,
            tile_starts: Buffer::new(device, "gridworks.volume.tile_starts")?,
            depth_axes: Buffer::new(device, "gridworks.volume.depth_axes")?,
            slab_masks: Buffer::new(device, "gridworks.volume.slab_masks")?,
            crossings: Buffer::new(device, "gridworks.volume.crossings")?,
            brick_starts: Buffer::new(device, "gridworks.volume.brick_starts")?,
            mask_starts: Buffer::new(device, "gridworks.volume.mask_starts")?,
            bricks: Buffer::new(device, "gridworks.volume.bricks")?,
            masks: Buffer::new(device, "gridworks.volume.masks")?,
        })
    }

    /// Limits the bits of a slab to `bytes` from the next upload on, or to one layer of bricks if
    /// that is more. The default is 128 MiB.
    pub fn set_max_slab_bytes(&mut self, bytes: u64) {
        self.max_slab_bytes = bytes;
    }

    /// Sets the mesh for the passes that follow, and returns how many slabs its grid is cut into.
    ///
    /// # Errors
    /// Fails if the device has no room.
    pub fn upload(&mut self, grid: &MeshGrid) -> Result<u32, VolumeError> {
        // Until all buffers have grown, there is nothing for a kernel to do.
        self.params = SlabParams::default();
        self.layer_count = 0;

        let size = grid.size_in_bricks();
        let layer_bricks = (size.x * size.y) as usize;
        let slab_bytes = self.max_slab_bytes.min(self.device.max_buffer_bytes());
        let fitting_layers = slab_bytes / Buffer::<D, Mask>::bytes_of(layer_bricks);
        self.layers_per_slab = fitting_layers.clamp(1, size.z.into()) as u32;
        self.is_filled = grid.options.is_filled;

        let slab_bricks = layer_bricks * self.layers_per_slab as usize;
        let triangle_count = grid.mesh.indices().len();
        self.positions.upload(grid.mesh.positions())?;
        self.indices.upload(grid.mesh.indices())?;
        self.tile_starts.reserve(triangle_count)?;
        self.depth_axes.reserve(triangle_count)?;
        self.slab_masks.reserve(slab_bricks)?;
        self.brick_starts.reserve(slab_bricks)?;
        self.mask_starts.reserve(slab_bricks)?;
        if self.is_filled {
            self.crossings.reserve(slab_bricks)?;
        }

        self.layer_count = size.z;
        self.params = SlabParams {
            origin: grid.origin(),
            steps_per_unit: grid.steps_per_unit,
            grid_size: grid.size(),
            triangle_count: triangle_count as u32,
            size: size.with_z(0),
            id: grid.options.id.into(),
            ..Default::default()
        };
        Ok(size.z.div_ceil(self.layers_per_slab))
    }

    /// Records the passes that find the voxels of slab number `slab`, and count its bricks.
    ///
    /// # Errors
    /// Fails if the device has no room for the scratch space.
    pub fn record_slab(
        &mut self,
        recorder: &mut impl Recorder<D>,
        slab: u32,
    ) -> Result<(), VolumeError> {
        let first_layer = slab.saturating_mul(self.layers_per_slab);
        self.params.first_layer = first_layer.min(self.layer_count);
        let remaining_layers = self.layer_count - self.params.first_layer;
        self.params.size.z = remaining_layers.min(self.layers_per_slab);
        self.params.brick_count = self.params.size.element_product();
        let params = self.params;

        self.record_marks(recorder, false)?;
        if self.is_filled {
            self.record_marks(recorder, true)?;
            let item_count = params.size.x * params.size.z * BRICK_SIDE;
            let buffers: [&D::Storage; 2] = [&self.crossings, &self.slab_masks];
            recorder.launch(&self.fill_columns, item_count, &params, &buffers);
        }

        let brick_count = params.brick_count;
        let buffers: [&D::Storage; 3] = [&self.slab_masks, &self.brick_starts, &self.mask_starts];
        recorder.launch(&self.count_bricks, brick_count, &params, &buffers);
        self.brick_scan
            .record(recorder, &self.brick_starts, brick_count)?;
        self.mask_scan
            .record(recorder, &self.mask_starts, brick_count)?;
        Ok(())
    }

    /// Records the passes that mark the slab's surface, or else its crossings.
    fn record_marks(
        &mut self,
        recorder: &mut impl Recorder<D>,
        marks_crossings: bool,
    ) -> Result<(), VolumeError> {
        let params = SlabParams {
            marks_crossings: marks_crossings.into(),
            ..self.params
        };
        let (scan, masks) = if marks_crossings {
            (&mut self.crossing_scan, &self.crossings)
        } else {
            (&mut self.surface_scan, &self.slab_masks)
        };
        let mask_bytes = Buffer::<D, Mask>::bytes_of(params.brick_count as usize);
        recorder.clear(masks, mask_bytes);

        let mut buffers: Vec<&D::Storage> = vec![
            &self.positions,
            &self.indices,
            &self.tile_starts,
            &self.depth_axes,
        ];
        recorder.launch(&self.count_tiles, params.triangle_count, &params, &buffers);
        scan.record(recorder, &self.tile_starts, params.triangle_count)?;

        let tile_count: Count<D> = Count::Indirect {
            storage: scan.total(),
            word: 0,
            max: MAX_TILES,
        };
        buffers.push(scan.total());
        buffers.push(masks);
        recorder.launch(&self.mark_tiles, tile_count, &params, &buffers);
        Ok(())
    }

    /// Waits for the device, and returns what the bricks of the last slab take.
    ///
    /// # Errors
    /// Fails if the device does, or if the triangles have too many tiles for one launch.
    pub fn read_counts(&self) -> Result<BrickCounts, VolumeError> {
        let mut count = self.surface_scan.total().read(1)?[0];
        if self.is_filled {
            count = count.max(self.crossing_scan.total().read(1)?[0]);
        }
        if count > MAX_TILES {
            let limit = MAX_TILES;
            return Err(VolumeError::TooManyTiles { count, limit });
        }
        Ok(BrickCounts {
            brick_count: self.brick_scan.total().read(1)?[0],
            mask_count: self.mask_scan.total().read(1)?[0],
        })
    }

    /// Makes room in [`Self::bricks`] and [`Self::masks`] for `counts`.
    ///
    /// # Errors
    /// Fails if the device has no room.
    pub fn reserve_bricks(&mut self, counts: BrickCounts) -> Result<(), VolumeError> {
        self.bricks.reserve(counts.brick_count as usize)?;
        self.masks.reserve(counts.mask_count as usize)?;
        Ok(())
    }

    /// Records the pass that fills [`Self::bricks`] and [`Self::masks`] with as much of the last
    /// slab as fits.
    pub fn record_bricks(&self, recorder: &mut impl Recorder<D>) {
        let params = SlabParams {
            brick_capacity: self.bricks.capacity() as u32,
            mask_capacity: self.masks.capacity() as u32,
            ..self.params
        };
        let buffers: [&D::Storage; 5] = [
            &self.slab_masks,
            &self.brick_starts,
            &self.mask_starts,
            &self.bricks,
            &self.masks,
        ];
        recorder.launch(&self.write_bricks, params.brick_count, &params, &buffers);
    }

    /// The buffer of a slab's [`Bricks::bricks`].
    pub fn bricks(&self) -> &Buffer<D, Brick> {
        &self.bricks
    }

    /// The buffer of a slab's [`Bricks::words`], which are all masks.
    pub fn masks(&self) -> &Buffer<D, [u32; 16]> {
        &self.masks
    }

    /// Voxelizes the mesh of `grid`, and waits for its bricks. One whose triangles have too many
    /// tiles for a GPU is left to the CPU.
    ///
    /// # Errors
    /// Fails if the device does, or has no room.
    pub fn voxelize(&mut self, grid: &MeshGrid) -> Result<Bricks, VolumeError> {
        let device = self.device.clone();
        let mut bricks = Bricks::empty(grid.min(), grid.size());
        for slab in 0..self.upload(grid)? {
            device.submit(|recorder| self.record_slab(recorder, slab))?;
            let counts = match self.read_counts() {
                Err(VolumeError::TooManyTiles { .. }) => return Ok(grid.voxelize()),
                result => result?,
            };

            self.reserve_bricks(counts)?;
            device.submit(|recorder| {
                self.record_bricks(recorder);
                Ok::<(), VolumeError>(())
            })?;
            let of_slab = self.bricks.read(counts.brick_count as usize)?;
            let masks = self.masks.read(counts.mask_count as usize)?;
            bricks.extend(&of_slab, masks.as_flattened());
        }
        Ok(bricks)
    }
}

impl MeshGrid<'_> {
    /// Voxelizes the mesh on `device`, or for `None` on the CPU, and waits.
    ///
    /// # Errors
    /// Fails if the device does, or has no room.
    pub fn voxelize_on(&self, device: Option<&impl Device>) -> Result<Bricks, VolumeError> {
        match device {
            Some(device) => GpuVoxelizer::new(device)?.voxelize(self),
            None => Ok(self.voxelize()),
        }
    }
}
