use crate::Bounds;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Which axis of a file points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpAxis {
    /// As in Bevy and glTF.
    #[default]
    Y,
    /// As in LAS: x is east and y is north.
    Z,
}

impl UpAxis {
    /// Turns a position with this axis up into one with y up. Both are right-handed.
    pub fn to_y_up(self, position: DVec3) -> DVec3 {
        match self {
            Self::Y => position,
            Self::Z => DVec3::new(position.x, position.z, -position.y),
        }
    }

    /// The inverse of [`Self::to_y_up`].
    pub fn y_up_to_own(self, position: DVec3) -> DVec3 {
        match self {
            Self::Y => position,
            Self::Z => DVec3::new(position.x, -position.z, position.y),
        }
    }
}

/// Points in their file's own units and axes. An attribute is either empty or has one entry a point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PointCloud {
    /// Where each point is.
    pub positions: Vec<DVec3>,
    /// sRGB.
    pub colors: Vec<[u8; 3]>,
    /// The strength of each return, in the scanner's own range.
    pub intensities: Vec<u16>,
    /// ASPRS classes.
    pub classes: Vec<u8>,
    /// The axis of `positions` that points up.
    pub up: UpAxis,
}

impl PointCloud {
    /// The box around the points, measured from them: headers are often wrong.
    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::around(self.positions.iter().copied())
    }
}
