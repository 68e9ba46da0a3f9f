//! A field as three float images, which any material can sample.

use crate::sites::NONE;
use crate::{Field, FloodError, GpuFlood};
use gridworks_gpu::wgpu::{TextureFormat, TextureView};
use gridworks_gpu::{Device, KernelSource, WgpuDevice, WgpuKernel, WgpuRecorder, constants};

const NO_SITE_BITS: u32 = (-1f32).to_bits();
const NO_DISTANCE_BITS: u32 = f32::MAX.to_bits();
const WRITE_IMAGES: KernelSource = KernelSource::new(
    "gridworks.flood.write_images",
    constants![NONE, NO_SITE_BITS, NO_DISTANCE_BITS],
    &[include_str!("kernels/write_images.wgsl")],
);

/// One `T` for each image of a field.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FieldImages<T> {
    /// The column and row of the nearest site; -1 in a field without sites.
    pub site: T,
    /// Its label; -1 in a field without sites.
    pub label: T,
    /// The distance to it in texels; `f32::MAX` in a field without sites.
    pub distance: T,
}

impl<T> From<FieldImages<T>> for [T; 3] {
    fn from(FieldImages { site, label, distance }: FieldImages<T>) -> Self {
        [site, label, distance]
    }
}

impl FieldImages<TextureFormat> {
    /// The format of each image.
    pub const FORMATS: Self =
        Self { site: TextureFormat::Rg32Float, label: TextureFormat::R32Float, distance: TextureFormat::R32Float };
}

impl Field {
    /// The samples that [`ImageWriter`] writes for the same field.
    pub fn to_images(&self) -> FieldImages<Vec<f32>> {
        let no_site = f32::from_bits(NO_SITE_BITS);
        let mut images = FieldImages::<Vec<f32>>::default();
        for nearest in self.texels() {
            images.site.extend(nearest.map_or([no_site; 2], |nearest| nearest.site.map(|at| at as f32)));
            images.label.push(nearest.map_or(no_site, |nearest| nearest.label as f32));
            images.distance.push(nearest.map_or(f32::from_bits(NO_DISTANCE_BITS), |nearest| nearest.distance()));
        }
        images
    }
}

/// Writes a flood's result to storage textures.
pub struct ImageWriter(WgpuKernel);

impl ImageWriter {
    /// Builds the kernel.
    pub fn new(device: &WgpuDevice) -> Result<Self, FloodError> {
        Ok(Self(device.compile(&WRITE_IMAGES)?))
    }

    /// Records the writing. The textures have the field's size and [`FieldImages::FORMATS`].
    pub fn record(&self, recorder: &mut WgpuRecorder, flood: &GpuFlood<WgpuDevice>, images: FieldImages<&TextureView>) {
        let texel_count = flood.size[0] * flood.size[1];
        let textures = [images.site, images.label, images.distance];
        recorder.launch_with_textures(
            &self.0,
            texel_count.into(),
            &flood.size,
            &[&flood.nearest, &flood.labels],
            &textures,
        );
    }
}
