//! The turns, mirrors and shifts of a scene graph, in whole voxels and in the file's axes.

use crate::error::Cause;
use dot_vox::Frame;
use glam::IVec3;

/// No node lies further than this from the origin, so that sums of places fit 32 bits.
const MAX_SHIFT: i32 = 1 << 24;

/// Where a node lies in the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Placement {
    /// The rows of a matrix that only swaps and flips axes.
    rows: [IVec3; 3],
    shift: IVec3,
}

impl Placement {
    pub const IDENTITY: Self = Self::shifting(IVec3::ZERO);

    pub const fn shifting(shift: IVec3) -> Self {
        Self {
            rows: IVec3::AXES,
            shift,
        }
    }

    /// The placement that a transform node's `frame` gives. dot_vox panics at a bad rotation, and
    /// takes a bad shift for none.
    pub fn of_frame(frame: &Frame) -> Result<Self, Cause> {
        let mut placement = Self::IDENTITY;
        if let Some(text) = frame.attributes.get("_r") {
            let rows = text.trim().parse().ok().and_then(rows_of_rotation);
            placement.rows = rows.ok_or_else(|| format!("{text:?} is not a rotation"))?;
        }
        if let Some(text) = frame.attributes.get("_t") {
            let shift = parse_shift(text).filter(|&shift| is_near(shift));
            placement.shift = shift
                .ok_or_else(|| format!("{text:?} is not a translation of up to {MAX_SHIFT}"))?;
        }
        Ok(placement)
    }

    /// The placement of a node that has the placement `child` within this one.
    pub fn nesting(self, child: Self) -> Result<Self, Cause> {
        let shift = self.turn(child.shift) + self.shift;
        if !is_near(shift) {
            return Err(format!("a node lies at {shift}, beyond {MAX_SHIFT}").into());
        }
        let [x, y, z] = child.rows;
        let rows = self.rows.map(|row| row.x * x + row.y * y + row.z * z);
        Ok(Self { rows, shift })
    }

    /// The voxel that holds the middle of `voxel` once that is placed.
    #[inline]
    pub fn apply(&self, voxel: IVec3) -> IVec3 {
        // In halves of a voxel, the middle is a whole number.
        (self.turn(2 * voxel + 1) >> 1_i32) + self.shift
    }

    #[inline]
    fn turn(&self, vector: IVec3) -> IVec3 {
        IVec3::from(self.rows.map(|row| row.dot(vector)))
    }
}

fn is_near(shift: IVec3) -> bool {
    shift.min_element() >= -MAX_SHIFT && shift.max_element() <= MAX_SHIFT
}

fn parse_shift(text: &str) -> Option<IVec3> {
    let mut numbers = text.split_whitespace().map(str::parse);
    let mut shift = IVec3::ZERO;
    for axis in 0..3 {
        shift[axis] = numbers.next()?.ok()?;
    }
    Some(shift)
}

/// The matrix of a rotation's byte. Its two lowest pairs of bits give the axes of the first two
/// rows, and the next three bits the signs of all rows.
fn rows_of_rotation(byte: u8) -> Option<[IVec3; 3]> {
    let first = usize::from(byte & 3);
    let second = usize::from(byte >> 2 & 3);
    if first == second || first.max(second) > 2 {
        return None;
    }
    let mut rows = [first, second, 3 - first - second].map(|axis| IVec3::AXES[axis]);
    for (index, row) in rows.iter_mut().enumerate() {
        if byte & (0x10 << index) != 0 {
            *row = -*row;
        }
    }
    Some(rows)
}
