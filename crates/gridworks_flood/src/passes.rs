//! The flood's buffers and the order of its kernels, for every GPU back end.

use crate::kernels::{FieldParams, JumpParams, Kernel, Kernels, SPLIT, STRIP_TEXELS};
use crate::shape::NONE;
use crate::sites::Source;
use crate::{Field, FloodError, FloodMode, FloodRule, Shape, Side, Sites};
use gridworks_gpu::{Buffer, Device, Recorder};

/// A line has at most this many texels that are solved by looking both ways.
const MAX_SEEDS: u32 = 96;

/// Floods one field after another on a GPU, in 12 bytes a texel of the largest.
///
/// Set the labels with [`Self::load`], then [`Self::record`] each side and use its result.
pub struct GpuFlood<D: Device> {
    device: D,
    pub(crate) kernels: Kernels<D>,
    pub(crate) shape: Shape,
    /// Of the last flood.
    pub(crate) flooded: (FloodRule, Side),
    pub(crate) labels: Buffer<D, u32>,
    pub(crate) nearest: Buffer<D, u32>,
    spare: Buffer<D, u32>,
}

impl<D: Device> GpuFlood<D> {
    /// The field starts as one texel without a site.
    pub fn new(device: &D) -> Result<Self, FloodError> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::new(device),
            shape: Shape::new([1; 3])?,
            flooded: (FloodRule::default(), Side::Outside),
            labels: Buffer::from_slice(device, "gridworks.flood.labels", &[NONE])?,
            nearest: Buffer::from_slice(device, "gridworks.flood.nearest", &[NONE])?,
            spare: Buffer::new(device, "gridworks.flood.spare")?,
        })
    }

    /// Makes room for a field whose [`Self::labels`] a pass of the caller's will write.
    pub fn reserve(&mut self, shape: Shape) -> Result<(), FloodError> {
        [&mut self.spare, &mut self.nearest, &mut self.labels]
            .into_iter()
            .try_for_each(|own| own.reserve(shape.texel_count()))?;
        self.shape = shape;
        Ok(())
    }

    /// Frees the buffers until the next field.
    pub fn release(&mut self) -> Result<(), FloodError> {
        [&mut self.spare, &mut self.nearest, &mut self.labels].into_iter().try_for_each(|own| own.take().map(drop))?;
        self.reserve(Shape::new([1; 3])?)
    }

    /// Sets the shape and the labels for the floods that are recorded next.
    pub fn load(&mut self, recorder: &mut impl Recorder<D>, sites: &Sites) -> Result<(), FloodError> {
        // Uploads go to buffers of their own, since on wgpu they land before the passes of earlier fields.
        match &sites.source {
            Source::Labels(labels) => {
                self.labels.take()?;
                self.reserve(sites.shape())?;
                self.labels.upload(labels)?;
            }
            Source::Points(points) => {
                self.reserve(sites.shape())?;
                let (texel_count, count) = (self.shape.texel_count() as u32, points.len() as u32);
                let points = Buffer::from_slice(&self.device, "gridworks.flood.points", points)?;
                recorder.launch(self.kernels.get(Kernel::ClearLabels)?, texel_count, &texel_count, &[&self.labels]);
                recorder.launch(self.kernels.get(Kernel::PlaceSites)?, count, &count, &[&points, &self.labels]);
            }
        }
        Ok(())
    }

    /// Records a flood into [`Self::nearest`]. It leaves the labels as they are.
    pub fn record(&mut self, recorder: &mut impl Recorder<D>, rule: FloodRule, side: Side) -> Result<(), FloodError> {
        rule.check()?;
        self.flooded = (rule, side);
        let params = FieldParams { from_labels: side as u32 + 1, ..FieldParams::new(&self.shape, &rule) };
        if rule.mode == FloodMode::Exact {
            self.record_exact(recorder, &rule, params)
        } else {
            self.record_jumps(recorder, &rule, params)
        }
    }

    fn record_jumps(
        &mut self,
        recorder: &mut impl Recorder<D>,
        rule: &FloodRule,
        params: FieldParams,
    ) -> Result<(), FloodError> {
        let ([width, height, depth], mut from_labels) = (self.shape.size(), params.from_labels);
        for length in rule.steps(&self.shape) {
            std::mem::swap(&mut self.nearest, &mut self.spare);
            let buffers: [&D::Storage; 2] = [if from_labels == 0 { &self.spare } else { &self.labels }, &self.nearest];
            if depth == 1 && rule.wraps == [false; 3] {
                let span = STRIP_TEXELS * length;
                let item_count = (height / span * length + (height % span).min(length)) * width;
                let params = JumpParams { width, height, log_length: length.ilog2(), item_count, from_labels };
                recorder.launch(
                    self.kernels.get(Kernel::Jump { from_labels: from_labels != 0 })?,
                    item_count,
                    &params,
                    &buffers,
                );
            } else {
                let params = FieldParams { length, from_labels, ..params };
                recorder.launch(self.kernels.get(Kernel::JumpAny)?, params.item_count, &params, &buffers);
            }
            from_labels = 0;
        }
        Ok(())
    }

    fn record_exact(
        &mut self,
        recorder: &mut impl Recorder<D>,
        rule: &FloodRule,
        params: FieldParams,
    ) -> Result<(), FloodError> {
        let (size, wraps) = (self.shape.size(), rule.wraps != [false; 3]);
        let rows = FieldParams { item_count: size[1] * size[2], ..params };
        recorder.launch(self.kernels.get(Kernel::SolveRows)?, rows.item_count, &rows, &[&self.labels, &self.nearest]);
        for axis in (1..3).filter(|&axis| size[axis] > 1) {
            std::mem::swap(&mut self.nearest, &mut self.spare);
            let mut launch = |kernel, length: u32, span: u32| {
                let item_count = params.item_count / size[axis] * size[axis].div_ceil(span);
                let own = FieldParams {
                    item_count,
                    axis: axis as u32,
                    length,
                    max_square: rule.max_square(length),
                    ..params
                };
                self.kernels
                    .get(kernel)
                    .map(|kernel| recorder.launch(kernel, item_count, &own, &[&self.spare, &self.nearest]))
            };
            let mut spacing = SPLIT;
            while size[axis] > MAX_SEEDS * spacing {
                spacing *= SPLIT;
            }
            launch(Kernel::SeedLines { wraps }, spacing, spacing)?;
            while spacing > 1 {
                launch(Kernel::RefineLines { wraps }, spacing / SPLIT, spacing)?;
                spacing /= SPLIT;
            }
        }
        Ok(())
    }

    /// For each texel the label of the site on it, or `u32::MAX`.
    pub fn labels(&self) -> &Buffer<D, u32> {
        &self.labels
    }

    /// For each texel its site in the last flood, or `u32::MAX`. In 2D the row is in the high half and the column in the low.
    ///
    /// A site further away than the maximum distance counts as none.
    pub fn nearest(&self) -> &Buffer<D, u32> {
        &self.nearest
    }

    /// Waits for the device and returns the field of the last flood, which must have been of the outside.
    pub fn read_field(&self) -> Result<Field, FloodError> {
        let count = self.shape.texel_count();
        Ok(Field::from_words(self.shape, self.flooded.0, self.labels.read(count)?, self.nearest.read(count)?, None))
    }
}
