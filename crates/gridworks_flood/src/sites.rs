use crate::FloodError;
use bytemuck::{Pod, Zeroable};
use std::borrow::Cow;

/// The longest side of a field. Squared distances then fit 31 bits.
pub const MAX_SIDE: u32 = 32_768;
/// The highest label. Every label is then exact in a float image.
pub const MAX_LABEL: u32 = 1 << 24;
/// No label, and no site.
pub(crate) const NONE: u32 = u32::MAX;

/// A texel that the flood starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Site {
    /// Column and row.
    pub texel: [u32; 2],
    /// Passed on to every texel that is nearest to this site.
    pub label: u32,
}

/// The size of a field and its sites, checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Sites {
    size: [u32; 2],
    pub(crate) source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Points(Vec<Site>),
    /// A label or `NONE` for each texel.
    Labels(Vec<u32>),
}

impl Sites {
    /// Sites from a list. Of several in one texel, the lowest label wins.
    pub fn from_points(size: [u32; 2], points: Vec<Site>) -> Result<Self, FloodError> {
        check_size(size)?;
        for (index, &Site { texel, label }) in points.iter().enumerate() {
            if texel[0] >= size[0] || texel[1] >= size[1] {
                return Err(FloodError::SiteOutside { index, texel, size });
            }
            check_label(index, label)?;
        }
        Ok(Self { size, source: Source::Points(points) })
    }

    /// Sites from a mask: `label_at` takes a column and a row, and gives a label where there is a site.
    pub fn from_mask(size: [u32; 2], mut label_at: impl FnMut(u32, u32) -> Option<u32>) -> Result<Self, FloodError> {
        check_size(size)?;
        let mut labels = Vec::with_capacity((size[0] * size[1]) as usize);
        for (x, y) in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (x, y))) {
            labels.push(label_at(x, y).map_or(Ok(NONE), |label| check_label(labels.len(), label))?);
        }
        Ok(Self { size, source: Source::Labels(labels) })
    }

    /// The width and height of the field.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(crate) fn labels(&self) -> Cow<'_, [u32]> {
        match &self.source {
            Source::Labels(labels) => labels.into(),
            Source::Points(points) => {
                let mut labels = vec![NONE; (self.size[0] * self.size[1]) as usize];
                for site in points {
                    let label = &mut labels[(site.texel[1] * self.size[0] + site.texel[0]) as usize];
                    *label = site.label.min(*label);
                }
                labels.into()
            }
        }
    }
}

fn check_size([width, height]: [u32; 2]) -> Result<(), FloodError> {
    let fits = |side| (1..=MAX_SIDE).contains(&side);
    if fits(width) && fits(height) { Ok(()) } else { Err(FloodError::BadSize { width, height }) }
}

fn check_label(index: usize, label: u32) -> Result<u32, FloodError> {
    if label <= MAX_LABEL { Ok(label) } else { Err(FloodError::LabelTooHigh { index, label }) }
}
