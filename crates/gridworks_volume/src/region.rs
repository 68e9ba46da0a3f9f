//! Rectangles of texels, and ways to cut them up.

use crate::limits::MAX_SIDE;
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use std::ops::Range;

/// A rectangle of texels.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Region {
    /// The first column and row.
    pub corner: [u32; 2],
    /// The width and the height.
    pub size: [u32; 2],
}

impl Region {
    /// The region from `corner` to just before `end`. It is empty unless `end` lies past `corner`.
    pub(crate) fn between(corner: UVec2, end: UVec2) -> Self {
        Self {
            corner: corner.into(),
            size: end.saturating_sub(corner).into(),
        }
    }

    /// How many texels the region covers.
    pub fn texel_count(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The smallest region that covers both this one and `other`.
    pub fn union(self, other: Self) -> Self {
        let corner = UVec2::from(self.corner).min(other.corner.into());
        let end = self.end().max(other.end());
        Self::between(corner, end)
    }

    /// Cuts the region into bands of whole rows. Each has at most `texel_count` texels, or else is
    /// a single row.
    pub fn bands(self, texel_count: usize) -> impl Iterator<Item = Self> {
        let [left, top] = self.corner;
        let [width, height] = self.size;
        let fitting_rows = texel_count / width.max(1) as usize;
        let band_rows = fitting_rows.clamp(1, MAX_SIDE as usize);

        (0..height).step_by(band_rows).map(move |row| Self {
            corner: [left, top + row],
            size: [width, (height - row).min(band_rows as u32)],
        })
    }

    /// Cuts the region into squares of `side`, row by row. Those at its far edges may be smaller.
    pub fn squares(self, side: u32) -> impl Iterator<Item = Self> {
        self.rows().step_by(side as usize).flat_map(move |y| {
            let lefts = self.columns().step_by(side as usize);
            lefts.map(move |x| self.square_at([x, y], side))
        })
    }

    /// The square of `side` that starts at `corner`, as far as it lies in the region.
    pub(crate) fn square_at(self, corner: [u32; 2], side: u32) -> Self {
        let room = self.end() - UVec2::from(corner);
        Self {
            corner,
            size: room.min(UVec2::splat(side)).into(),
        }
    }

    /// The column and row of each texel in the region, row by row.
    pub fn texels(self) -> impl Iterator<Item = [u32; 2]> {
        self.rows()
            .flat_map(move |y| self.columns().map(move |x| [x, y]))
    }

    /// The column and row of the region's texel number `index`, counted row by row.
    pub(crate) fn texel(&self, index: usize) -> [u32; 2] {
        let width = self.size[0] as usize;
        [
            self.corner[0] + (index % width) as u32,
            self.corner[1] + (index / width) as u32,
        ]
    }

    /// The column and row just past the last ones.
    #[inline]
    pub(crate) fn end(self) -> UVec2 {
        UVec2::from(self.corner) + UVec2::from(self.size)
    }

    #[inline]
    pub(crate) fn columns(self) -> Range<u32> {
        self.corner[0]..self.end().x
    }

    #[inline]
    pub(crate) fn rows(self) -> Range<u32> {
        self.corner[1]..self.end().y
    }
}
