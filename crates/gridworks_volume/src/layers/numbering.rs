//! How the numbers in a label map become ids.

use crate::error::VolumeError;
use crate::rules::Rules;
use serde::{Deserialize, Serialize};

/// What the numbers in a label map mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Numbering {
    /// The numbers are ids as they stand.
    #[default]
    Ids,
    /// The numbers count buildings: 1, 2, 3. Each gets an id that leaves room for its roof.
    Consecutive {
        /// The id of the texels labelled 0. The default, 0, leaves them empty.
        #[serde(default)]
        ground: u16,
    },
}

impl Numbering {
    /// Whether the texels labelled 0 get an id, and so are not empty.
    #[inline]
    pub(super) fn fills_label_zero(self) -> bool {
        match self {
            Self::Ids => false,
            Self::Consecutive { ground } => ground != 0,
        }
    }

    /// The id for `value`, which the label map holds at `texel`. It fails unless `value` is a whole
    /// number for which there is an id.
    #[inline]
    pub(super) fn id(self, value: f32, texel: [u32; 2], rules: &Rules) -> Result<u16, VolumeError> {
        let label = value as u16;
        let highest = self.highest_label(rules);
        if f32::from(label) != value || label > highest {
            return Err(VolumeError::BadId {
                texel,
                value,
                highest,
            });
        }

        let id = match self {
            Self::Ids => label,
            Self::Consecutive { ground } if label == 0 => ground,
            Self::Consecutive { .. } => {
                let offset = u32::from(label - 1) * ids_per_building(rules);
                let id = rules.first_building_id + offset as u16;
                rules.check_building(id)?;
                id
            }
        };
        Ok(id)
    }

    #[inline]
    fn highest_label(self, rules: &Rules) -> u16 {
        match self {
            Self::Ids => u16::MAX,
            Self::Consecutive { .. } => {
                let building_id_count = u32::from(u16::MAX - rules.first_building_id) + 1;
                let building_capacity = building_id_count / ids_per_building(rules);
                building_capacity.min(u16::MAX.into()) as u16
            }
        }
    }
}

/// How far apart the ids of consecutive buildings are, so that each has room for its roof.
#[inline]
fn ids_per_building(rules: &Rules) -> u32 {
    u32::from(rules.roof_offset) + 1
}
