/// A raster of numbers: heights, labels or a mask.
///
/// Samples are the values as stored, with no gamma and no widening. NaN means no data.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    width: u32,
    height: u32,
    samples: Vec<f32>,
}

impl Map {
    /// Takes `samples` row by row. Returns `None` unless there are `width * height` of them.
    pub fn new(width: u32, height: u32, samples: Vec<f32>) -> Option<Self> {
        (u64::from(width) * u64::from(height) == samples.len() as u64).then_some(Self { width, height, samples })
    }

    /// Fills a map from a function of column and row.
    pub fn from_fn(width: u32, height: u32, mut sample: impl FnMut(u32, u32) -> f32) -> Self {
        let texels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { width, height, samples: texels.map(|(x, y)| sample(x, y)).collect() }
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// Every sample, row by row.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }
}
