//! Rectangles of a world's columns, which may lie on either side of the origin.

use crate::limits::ENDLESS_REACH;
use glam::{IVec2, UVec2};

/// The columns from `min` to just before `end`, by their X and Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnRect {
    /// The first column.
    pub min: IVec2,
    /// The column just past the last one.
    pub end: IVec2,
}

impl ColumnRect {
    /// The columns of an endless world.
    pub const ENDLESS: Self = Self {
        min: IVec2::splat(-ENDLESS_REACH),
        end: IVec2::splat(ENDLESS_REACH),
    };

    /// The rectangle of `size` columns from the origin on.
    pub fn of_size(size: [u32; 2]) -> Self {
        Self {
            min: IVec2::ZERO,
            end: IVec2::ZERO.saturating_add_unsigned(size.into()),
        }
    }

    /// The rectangle between two opposite corners, both included.
    pub(crate) fn spanning(corner: IVec2, opposite: IVec2) -> Self {
        Self {
            min: corner.min(opposite),
            end: corner.max(opposite).saturating_add(IVec2::ONE),
        }
    }

    /// How many columns there are along X and along Z.
    pub fn size(self) -> [u32; 2] {
        let end = self.end.max(self.min);
        [end.x.abs_diff(self.min.x), end.y.abs_diff(self.min.y)]
    }

    /// How many columns there are.
    pub fn column_count(self) -> u64 {
        UVec2::from(self.size()).as_u64vec2().element_product()
    }

    /// Whether `column` lies in the rectangle.
    #[inline]
    pub fn contains(self, column: IVec2) -> bool {
        column.cmpge(self.min).all() && column.cmplt(self.end).all()
    }

    /// The smallest rectangle that covers both this one and `other`.
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            end: self.end.max(other.end),
        }
    }

    /// The columns that also lie in `other`. There may be none.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            end: self.end.min(other.end),
        }
    }

    /// Whether any column also lies in the rectangle from `min` to just before `end`.
    pub fn intersects(self, min: IVec2, end: IVec2) -> bool {
        min.cmplt(self.end).all() && self.min.cmplt(end).all()
    }

    /// Yields each column, row by row.
    pub fn columns(self) -> impl Iterator<Item = IVec2> {
        let rows = self.min.y..self.end.y;
        rows.flat_map(move |z| (self.min.x..self.end.x).map(move |x| IVec2::new(x, z)))
    }
}
