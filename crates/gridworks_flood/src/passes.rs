//! The flood's buffers and the order of its kernels, for every GPU back end.

use crate::sites::{NONE, Source};
use crate::{Field, FloodError, FloodMode, Site, Sites};
use bytemuck::{Pod, Zeroable};
use gridworks_gpu::{Buffer, Device, KernelSource, Recorder, constants};

const STRIP_TEXELS: u32 = 4;
const CONSTANTS: &[(&str, u32)] = constants![NONE, STRIP_TEXELS];
const PTX: &str = include_str!("kernels/flood.ptx");

const CLEAR_LABELS: KernelSource =
    KernelSource::new("gridworks.flood.clear_labels", CONSTANTS, &[include_str!("kernels/clear_labels.wgsl")])
        .with_ptx(PTX);
const PLACE_SITES: KernelSource =
    KernelSource::new("gridworks.flood.place_sites", CONSTANTS, &[include_str!("kernels/place_sites.wgsl")])
        .with_ptx(PTX);
const JUMP: KernelSource =
    KernelSource::new("gridworks.flood.jump", CONSTANTS, &[include_str!("kernels/jump.wgsl")]).with_ptx(PTX);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PlaceParams {
    width: u32,
    count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct JumpParams {
    width: u32,
    height: u32,
    log_length: u32,
    item_count: u32,
    from_labels: u32,
}

/// One field on a GPU, in 12 bytes a texel.
pub struct GpuFlood<D: Device> {
    clear_labels: D::Kernel,
    place_sites: D::Kernel,
    jump: D::Kernel,
    points: Buffer<D, Site>,
    /// `None` when the labels were uploaded as they are.
    point_count: Option<u32>,
    pub(crate) size: [u32; 2],
    pub(crate) labels: Buffer<D, u32>,
    pub(crate) nearest: Buffer<D, u32>,
    spare: Buffer<D, u32>,
}

impl<D: Device> GpuFlood<D> {
    /// Builds the kernels. The field starts as one texel without a site.
    pub fn new(device: &D) -> Result<Self, FloodError> {
        Ok(Self {
            clear_labels: device.compile(&CLEAR_LABELS)?,
            place_sites: device.compile(&PLACE_SITES)?,
            jump: device.compile(&JUMP)?,
            points: Buffer::new(device, "gridworks.flood.points")?,
            point_count: None,
            size: [1, 1],
            labels: Buffer::from_slice(device, "gridworks.flood.labels", &[NONE])?,
            nearest: Buffer::from_slice(device, "gridworks.flood.nearest", &[NONE])?,
            spare: Buffer::new(device, "gridworks.flood.spare")?,
        })
    }

    /// Sets the size and the sites for the floods that follow.
    pub fn upload(&mut self, sites: &Sites) -> Result<(), FloodError> {
        let [width, height] = sites.size();
        for buffer in [&mut self.spare, &mut self.nearest, &mut self.labels] {
            buffer.reserve((width * height) as usize)?;
        }
        self.point_count = match &sites.source {
            Source::Points(points) => self.points.upload(points).map(|()| Some(points.len() as u32))?,
            Source::Labels(labels) => self.labels.upload(labels).map(|()| None)?,
        };
        self.size = sites.size();
        Ok(())
    }

    /// Records the flood.
    pub fn record(&self, recorder: &mut impl Recorder<D>, mode: FloodMode) {
        let [width, height] = self.size;
        if let Some(count) = self.point_count {
            recorder.launch(&self.clear_labels, width * height, &(width * height), &[&self.labels]);
            recorder.launch(&self.place_sites, count, &PlaceParams { width, count }, &[&self.points, &self.labels]);
        }
        let steps = mode.steps(self.size);
        let mut from = &self.labels;
        for (index, &length) in steps.iter().enumerate() {
            // The buffers take turns in such a way that the last step writes `nearest`.
            let to = if (steps.len() - index) % 2 == 1 { &self.nearest } else { &self.spare };
            let span = STRIP_TEXELS * length;
            let item_count = (height / span * length + (height % span).min(length)) * width;
            let params =
                JumpParams { width, height, log_length: length.ilog2(), item_count, from_labels: (index == 0).into() };
            recorder.launch(&self.jump, item_count, &params, &[from, to]);
            from = to;
        }
    }

    /// Waits for the device and returns the field.
    pub fn read_field(&self) -> Result<Field, FloodError> {
        let texel_count = (self.size[0] * self.size[1]) as usize;
        Ok(Field { size: self.size, sites: self.nearest.read(texel_count)?, labels: self.labels.read(texel_count)? })
    }
}

#[test]
fn structs_have_the_same_layout_in_wgsl() {
    use gridworks_gpu::assert_layout;
    assert_layout!(PLACE_SITES, Site { texel, label });
    assert_layout!(PLACE_SITES, PlaceParams { width, count });
    assert_layout!(JUMP, JumpParams { width, height, log_length, item_count, from_labels });
}
