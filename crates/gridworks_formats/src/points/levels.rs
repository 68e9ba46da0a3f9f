//! The scales of colour and intensity. Formats leave them open or writers ignore them, so they are measured.

use super::PointChunk;
use gridworks_core::{PointCloud, UpAxis};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Span {
    low: f32,
    high: f32,
    has_fraction: bool,
}

impl Span {
    const EMPTY: Self = Self { low: f32::INFINITY, high: f32::NEG_INFINITY, has_fraction: false };

    fn include(self, values: &[f32]) -> Self {
        values.iter().filter(|value| value.is_finite()).fold(self, |span, &value| Self {
            low: span.low.min(value),
            high: span.high.max(value),
            has_fraction: span.has_fraction | (value != value as i32 as f32),
        })
    }

    fn is_within(self, low: f32, high: f32) -> bool {
        low <= self.low && self.high <= high
    }
}

/// The ranges of a file's colours and intensities, and from them what its numbers mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    colors: Span,
    intensities: Span,
}

impl Default for Levels {
    fn default() -> Self {
        Self { colors: Span::EMPTY, intensities: Span::EMPTY }
    }
}

impl Levels {
    pub(super) fn include(&mut self, chunk: &PointChunk) {
        self.colors = self.colors.include(chunk.colors.as_flattened());
        self.intensities = self.intensities.include(&chunk.intensities);
    }

    /// False for colours that are all zero, too, which is how many writers say that there are none.
    pub fn has_color(&self) -> bool {
        self.colors.high > 0.0
    }

    /// Turns a chunk of the same file into 8-bit colours and 16-bit intensities.
    pub fn apply(&self, chunk: PointChunk, up: UpAxis) -> PointCloud {
        let color = |value: f32| match self.colors.high {
            ..=1.0 => (value * 255.0 + 0.5) as u8,
            ..=255.0 => (value + 0.5) as u8,
            _ => (value / 256.0) as u8,
        };
        let [offset, scale] = match self.intensities {
            span if span.is_within(0.0, 65_535.0) && !span.has_fraction => [0.0, 1.0],
            span if span.is_within(0.0, 1.0) => [0.0, 65_535.0],
            // The range of PTS.
            span if span.is_within(-2048.0, 2048.0) && !span.has_fraction => [2048.0, 1.0],
            Span { low, high, .. } => [-low, 65_535.0 / (high - low)],
        };
        PointCloud {
            positions: chunk.positions,
            colors: if self.has_color() { chunk.colors.iter().map(|rgb| rgb.map(color)).collect() } else { Vec::new() },
            intensities: chunk.intensities.iter().map(|value| ((value + offset) * scale + 0.5) as u16).collect(),
            classes: chunk.classes,
            up,
        }
    }
}
