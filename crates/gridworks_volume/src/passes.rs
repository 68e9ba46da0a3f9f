//! The buffers of a listing and the order of its kernels, for every GPU back end.
//!
//! 1. `decide_columns` decides each texel's column, and counts its voxels.
//! 2. A scan turns the counts into the number of each column's first voxel.
//! 3. `find_batches` finds the column in which each batch of voxels starts.
//! 4. `list_voxels` writes the voxels, one batch for each workgroup.
//!
//! For maps in the caller's buffers, `read_maps` comes first. Start at [`GpuVolume::upload`] or
//! [`GpuVolume::load`] to record these yourself, or at [`GpuVolume::list`] to wait.

use crate::column::{Column, Columns, Voxel};
use crate::error::VolumeError;
use crate::gpu_maps::GpuMaps;
use crate::kernels::{
    BATCH_VOXELS, DECIDE_COLUMNS, FIND_BATCHES, LIST_VOXELS, READ_MAPS, SUMMARIZE_VOXELS,
};
use crate::limits::MAX_SCALE;
use crate::maps::VolumeMaps;
use crate::params::{DecideParams, ListParams, RegionParams};
use crate::region::Region;
use crate::rules::{Rules, ScaleTable};
use crate::summary::{MapFaults, VoxelSummary};
use crate::texel::Texel;
use gridworks_gpu::{Buffer, BufferSlice, Device, Recorder, Scan};

/// Lists the voxels of one region of the maps on a GPU.
///
/// It takes 28 bytes for each texel, and 8 for each listed voxel.
///
/// ```
/// use gridworks_gpu::{Buffer, BufferSlice, Device, WgpuDevice};
/// use gridworks_volume::{GpuMaps, GpuVolume, Rules, VolumeError, Voxel, VoxelSummary};
///
/// let device = WgpuDevice::request()?;
/// let tops = Buffer::from_slice(&device, "example.tops", &[0.0f32, 1.0, 2.0, 3.0])?;
/// let voxels = Buffer::<_, Voxel>::with_capacity(&device, "example.voxels", 100)?;
/// let summary = Buffer::<_, VoxelSummary>::new(&device, "example.summary")?;
/// let maps = GpuMaps::new([2, 2], BufferSlice::new(&*tops, 4));
///
/// let mut volume = GpuVolume::new(&device)?;
/// device.submit(|recorder| {
///     volume.load(recorder, &maps, &Rules::default())?;
///     volume.record_into(recorder, &voxels, &summary)
/// })?;
/// assert_eq!(summary.read(1)?[0].voxel_count, 10);
/// # Ok::<(), VolumeError>(())
/// ```
pub struct GpuVolume<D: Device> {
    device: D,
    read_maps: D::Kernel,
    decide_columns: D::Kernel,
    find_batches: D::Kernel,
    list_voxels: D::Kernel,
    summarize_voxels: D::Kernel,
    scan: Scan<D>,
    params: DecideParams,
    texels: Buffer<D, Texel>,
    /// What was left out of `texels`.
    faults: Buffer<D, MapFaults>,
    scales: Buffer<D, u32>,
    /// What `scales` holds.
    uploaded_scales: Vec<u32>,
    columns: Buffer<D, Column>,
    /// Each column's count of voxels, which the scan turns into the number of its first voxel.
    voxel_starts: Buffer<D, u32>,
    /// The column in which each batch starts, and then that in which the last one ends.
    batch_columns: Buffer<D, u32>,
    voxels: Buffer<D, Voxel>,
}

impl<D: Device> GpuVolume<D> {
    /// Builds the kernels. The region starts out empty.
    ///
    /// # Errors
    /// Fails if the device cannot build a kernel or make a buffer.
    pub fn new(device: &D) -> Result<Self, VolumeError> {
        Ok(Self {
            device: device.clone(),
            read_maps: device.compile(&READ_MAPS)?,
            decide_columns: device.compile(&DECIDE_COLUMNS)?,
            find_batches: device.compile(&FIND_BATCHES)?,
            list_voxels: device.compile(&LIST_VOXELS)?,
            summarize_voxels: device.compile(&SUMMARIZE_VOXELS)?,
            scan: Scan::new(device)?,
            params: DecideParams::default(),
            texels: Buffer::new(device, "gridworks.volume.texels")?,
            faults: Buffer::from_slice(device, "gridworks.volume.faults", &[MapFaults::default()])?,
            scales: Buffer::new(device, "gridworks.volume.scales")?,
            uploaded_scales: Vec::new(),
            columns: Buffer::new(device, "gridworks.volume.columns")?,
            voxel_starts: Buffer::new(device, "gridworks.volume.voxel_starts")?,
            batch_columns: Buffer::new(device, "gridworks.volume.batch_columns")?,
            voxels: Buffer::new(device, "gridworks.volume.voxels")?,
        })
    }

    pub(crate) fn device(&self) -> &D {
        &self.device
    }

    /// The most texels in a [band](Region::bands) of `maps` that the device can take at once.
    pub fn max_band_texels(&self, maps: &VolumeMaps) -> usize {
        // A band is uploaded with up to `MAX_SCALE` rows more on either side.
        let margin_texels = 2 * (MAX_SCALE * maps.size()[0]) as usize;
        let texel_capacity = Buffer::<D, Texel>::max_capacity(&self.device);
        let column_capacity = Buffer::<D, Column>::max_capacity(&self.device);
        column_capacity.min(texel_capacity.saturating_sub(margin_texels))
    }

    /// Sets the region and the rules for the passes that follow.
    ///
    /// # Errors
    /// Fails if [`Rules::check`] does, if `region` reaches outside the maps, or if the device has
    /// no room for it.
    pub fn upload(
        &mut self,
        maps: &VolumeMaps,
        rules: &Rules,
        region: Region,
    ) -> Result<(), VolumeError> {
        rules.check(maps)?;
        maps.check_region(region)?;

        let stored = maps.with_margin(region, rules.largest_scale());
        let params = self.prepare(maps.size(), rules, region, stored)?;
        self.texels.upload(&maps.texels_in(stored))?;
        self.faults.upload(&[MapFaults::default()])?;
        self.params = DecideParams {
            datum: maps.datum().into(),
            ..params
        };
        Ok(())
    }

    /// Sets the maps and the rules for the passes that follow, and records the pass that reads the
    /// maps from the caller's buffers. The region is all of them.
    ///
    /// # Errors
    /// Fails for a bad size, slice or rule, or if the device has no room.
    pub fn load(
        &mut self,
        recorder: &mut impl Recorder<D>,
        maps: &GpuMaps<D>,
        rules: &Rules,
    ) -> Result<(), VolumeError> {
        let maps_params = maps.params(&self.device, rules)?;
        let whole = Region {
            corner: [0, 0],
            size: maps.size,
        };
        let params = self.prepare(maps.size, rules, whole, whole)?;
        self.texels.reserve(whole.texel_count())?;

        let mut buffers = maps.buffers();
        buffers.push(&self.texels);
        buffers.push(&self.faults);
        recorder.clear(&self.faults, self.faults.capacity_bytes());
        recorder.launch(&self.read_maps, params.column_count, &maps_params, &buffers);
        self.params = params;
        Ok(())
    }

    /// Makes room for the columns of `region`, uploads the scales, and returns the parameters that
    /// hold once the texels of `stored` are on the device.
    ///
    /// Until then the region is empty, so no kernel reads past a buffer that has failed to grow.
    fn prepare(
        &mut self,
        map_size: [u32; 2],
        rules: &Rules,
        region: Region,
        stored: Region,
    ) -> Result<DecideParams, VolumeError> {
        self.params = DecideParams::default();
        self.columns.reserve(region.texel_count())?;
        self.voxel_starts.reserve(region.texel_count())?;

        let scale_table = ScaleTable::new(rules);
        let last_id = scale_table.last_id();
        if scale_table.scales != self.uploaded_scales {
            // An upload arrives before the passes of earlier listings, so it takes a new buffer.
            let label = "gridworks.volume.scales";
            self.scales = Buffer::from_slice(&self.device, label, &scale_table.scales)?;
            self.uploaded_scales = scale_table.scales;
        }

        Ok(DecideParams {
            region: RegionParams::new(region),
            stored: RegionParams::new(stored),
            map_size: map_size.into(),
            shell: rules.shell as u32,
            last_id,
            facade_class: rules.facade_class.into(),
            roof_offset: rules.roof_offset.into(),
            coarse_scales: scale_table.coarse_scales,
            column_count: region.texel_count() as u32,
            datum: 0,
        })
    }

    /// Records the whole listing into two separate buffers of the caller's. `voxels` takes as many
    /// [`Voxel`]s as fit, in the order of [`Columns::voxels`], and `summary` a [`VoxelSummary`].
    ///
    /// # Errors
    /// Fails if a buffer cannot be bound or is too short for one item, or if the device has no room
    /// for the scratch space.
    pub fn record_into(
        &mut self,
        recorder: &mut impl Recorder<D>,
        voxels: &D::Storage,
        summary: &D::Storage,
    ) -> Result<(), VolumeError> {
        BufferSlice::new(voxels, 1).params::<Voxel>(&self.device, "`voxels`")?;
        BufferSlice::new(summary, 1).params::<VoxelSummary>(&self.device, "`summary`")?;
        self.record_columns(recorder)?;
        self.record_voxels_into(recorder, 0, voxels)?;

        let voxel_capacity = self.capacity_of(voxels) as u32;
        let buffers: [&D::Storage; 3] = [self.voxel_count(), &self.faults, summary];
        recorder.launch(&self.summarize_voxels, 1, &voxel_capacity, &buffers);
        Ok(())
    }

    /// Records the passes that fill [`Self::columns`] and [`Self::voxel_count`].
    ///
    /// # Errors
    /// Fails if the device has no room for the scratch space.
    pub fn record_columns(&mut self, recorder: &mut impl Recorder<D>) -> Result<(), VolumeError> {
        let column_count = self.params.column_count;
        let buffers: [&D::Storage; 4] = [
            &self.texels,
            &self.scales,
            &self.columns,
            &self.voxel_starts,
        ];
        recorder.launch(&self.decide_columns, column_count, &self.params, &buffers);
        self.scan
            .record(recorder, &self.voxel_starts, column_count)?;
        Ok(())
    }

    /// Makes room in [`Self::voxels`] for `voxel_count` voxels, or for as many as one buffer holds.
    ///
    /// # Errors
    /// Fails if the device is out of memory.
    pub fn reserve_voxels(&mut self, voxel_count: u32) -> Result<(), VolumeError> {
        let max_capacity = Buffer::<D, Voxel>::max_capacity(&self.device);
        self.voxels
            .reserve(max_capacity.min(voxel_count as usize))?;
        Ok(())
    }

    /// Records the passes that fill [`Self::voxels`] with as many voxels as fit, from number
    /// `first_voxel` on. Their order is that of [`Columns::voxels`].
    ///
    /// # Errors
    /// Fails if the device has no room for the scratch space.
    pub fn record_voxels(
        &mut self,
        recorder: &mut impl Recorder<D>,
        first_voxel: u32,
    ) -> Result<(), VolumeError> {
        let params = self.record_batches(recorder, first_voxel, self.voxels.capacity())?;
        self.record_listing(recorder, &params, &self.voxels);
        Ok(())
    }

    /// Records the passes that fill the caller's buffer `voxels` with as many voxels as fit, from
    /// number `first_voxel` on. [`Self::voxel_count`] says how many there are in all.
    ///
    /// # Errors
    /// Fails if the device has no room for the scratch space.
    pub fn record_voxels_into(
        &mut self,
        recorder: &mut impl Recorder<D>,
        first_voxel: u32,
        voxels: &D::Storage,
    ) -> Result<(), VolumeError> {
        let params = self.record_batches(recorder, first_voxel, self.capacity_of(voxels))?;
        self.record_listing(recorder, &params, voxels);
        Ok(())
    }

    /// How many voxels can be written to the caller's buffer.
    fn capacity_of(&self, voxels: &D::Storage) -> usize {
        let usable_bytes = D::storage_bytes(voxels).min(self.device.max_buffer_bytes());
        (usable_bytes / Buffer::<D, Voxel>::bytes_of(1)) as usize
    }

    /// Records `find_batches`, and returns the parameters for the `list_voxels` that follows it.
    fn record_batches(
        &mut self,
        recorder: &mut impl Recorder<D>,
        first_voxel: u32,
        voxel_capacity: usize,
    ) -> Result<ListParams, VolumeError> {
        if self.params.column_count == 0 {
            return Ok(ListParams::default());
        }

        let voxel_capacity = voxel_capacity as u32;
        let params = ListParams {
            region: self.params.region,
            first_voxel,
            voxel_capacity,
            batch_count: voxel_capacity.div_ceil(BATCH_VOXELS),
            column_count: self.params.column_count,
        };
        let boundary_count = params.batch_count + 1;
        self.batch_columns.reserve(boundary_count as usize)?;

        let buffers: [&D::Storage; 2] = [&self.voxel_starts, &self.batch_columns];
        recorder.launch(&self.find_batches, boundary_count, &params, &buffers);
        Ok(params)
    }

    fn record_listing(
        &self,
        recorder: &mut impl Recorder<D>,
        params: &ListParams,
        voxels: &D::Storage,
    ) {
        let buffers: [&D::Storage; 5] = [
            &self.voxel_starts,
            &self.batch_columns,
            &self.columns,
            self.voxel_count(),
            voxels,
        ];
        recorder.launch(&self.list_voxels, params.voxel_capacity, params, &buffers);
    }

    /// A buffer of one word: how many voxels the region has, or `u32::MAX` for too many.
    pub fn voxel_count(&self) -> &Buffer<D, u32> {
        self.scan.total()
    }

    /// The buffer of the region's columns, row by row.
    pub fn columns(&self) -> &Buffer<D, Column> {
        &self.columns
    }

    /// The buffer that [`Self::record_voxels`] fills.
    pub fn voxels(&self) -> &Buffer<D, Voxel> {
        &self.voxels
    }

    /// Waits for the device and returns the region's columns.
    ///
    /// # Errors
    /// Fails if the device does.
    pub fn read_columns(&self) -> Result<Columns, VolumeError> {
        Ok(Columns {
            region: self.params.region.to_region(),
            columns: self.columns.read(self.params.column_count as usize)?,
        })
    }

    /// Waits for the device and returns how many voxels the region has.
    ///
    /// # Errors
    /// Fails if the device does, or if there are too many voxels to count in 32 bits.
    pub fn read_voxel_count(&self) -> Result<u32, VolumeError> {
        let voxel_count = self.voxel_count().read(1)?[0];
        if voxel_count == u32::MAX {
            return Err(VolumeError::TooManyVoxels {
                region: self.params.region.to_region(),
            });
        }
        Ok(voxel_count)
    }

    /// Decides the columns of `region` and waits for them, as [`Columns::build`] does on the CPU.
    ///
    /// # Errors
    /// Fails if [`Self::upload`] or the device does.
    pub fn build_columns(
        &mut self,
        maps: &VolumeMaps,
        rules: &Rules,
        region: Region,
    ) -> Result<Columns, VolumeError> {
        self.upload(maps, rules, region)?;
        let device = self.device.clone();
        device.submit(|recorder| self.record_columns(recorder))?;
        self.read_columns()
    }
}
