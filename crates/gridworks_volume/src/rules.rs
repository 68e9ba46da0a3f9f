//! The rules by which texels become voxels: which voxels are kept, which ids are buildings, and
//! how coarse each class is.

use crate::error::VolumeError;
use crate::limits::MAX_SCALE;
use crate::maps::VolumeMaps;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Which of a column's voxels are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shell {
    /// Keeps GaussianCity's voxels: whole columns where a neighbour has another top or id, and
    /// elsewhere the top alone. A scale thins the heights.
    Outline,
    /// Keeps the voxels with a face that touches air.
    #[default]
    Exposed,
    /// Keeps every voxel.
    Solid,
}

/// How texels become voxels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Which voxels are kept.
    pub shell: Shell,
    /// Each id below this is a class by itself. Ids from here up are buildings, but for
    /// `block_ids`.
    pub first_building_id: u16,
    /// The ids from `first_building_id` up that are classes by themselves all the same.
    pub block_ids: BTreeSet<u16>,
    /// The class of all buildings.
    pub facade_class: u16,
    /// The top of a column of `facade_class` carries the column's id plus this.
    pub roof_offset: u16,
    /// The scale of each class that is to be coarser. Any other class has a scale of 1.
    ///
    /// In [`Shell::Exposed`] and [`Shell::Solid`], a block of `scale` texels each way takes the
    /// column of its first texel, with heights rounded outward to whole blocks. Texels of another
    /// class keep their columns.
    pub scales: BTreeMap<u16, u32>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            shell: Shell::default(),
            first_building_id: 10,
            block_ids: BTreeSet::new(),
            facade_class: 2,
            roof_offset: 1,
            scales: BTreeMap::new(),
        }
    }
}

impl Rules {
    /// The class of a texel's id.
    #[inline]
    pub fn class_of(&self, id: u16) -> u16 {
        if self.is_building(id) {
            self.facade_class
        } else {
            id
        }
    }

    /// Makes each of `ids` a class by itself, whatever `first_building_id` is.
    pub fn add_classes(&mut self, ids: impl IntoIterator<Item = u16>) {
        for id in ids {
            if id >= self.first_building_id && id != self.facade_class {
                self.block_ids.insert(id);
            }
        }
    }

    /// Whether `id` is that of a building or of its roof.
    #[inline]
    pub(crate) fn is_building(&self, id: u16) -> bool {
        id >= self.first_building_id && !self.block_ids.contains(&id)
    }

    /// Fails if the building `id`, or its roof, would pass for a class.
    #[inline]
    pub(crate) fn check_building(&self, id: u16) -> Result<(), VolumeError> {
        for class in [id, id.saturating_add(self.roof_offset)] {
            if self.block_ids.contains(&class) {
                return Err(VolumeError::ClassIdTaken { id, class });
            }
        }
        Ok(())
    }

    /// Checks the rules, and that they can be applied to `maps`.
    ///
    /// # Errors
    /// Fails if a scale is not from 1 to [`MAX_SCALE`], if `first_building_id` is 0, or if the id
    /// of a roof in `maps` would not fit 16 bits.
    pub fn check(&self, maps: &VolumeMaps) -> Result<(), VolumeError> {
        self.check_up_to(maps.highest_id())
    }

    /// Checks the rules, and that they can be applied to every id up to `highest_id`.
    pub(crate) fn check_up_to(&self, highest_id: u16) -> Result<(), VolumeError> {
        for (&class, &scale) in &self.scales {
            if !(1..=MAX_SCALE).contains(&scale) {
                return Err(VolumeError::BadScale { class, scale });
            }
        }
        if self.first_building_id == 0 {
            return Err(VolumeError::BuildingsFromZero);
        }

        let highest_roofed_id = if highest_id >= self.first_building_id {
            highest_id
        } else {
            self.facade_class.min(highest_id)
        };
        if highest_roofed_id.checked_add(self.roof_offset).is_none() {
            return Err(VolumeError::RoofOverflows {
                id: highest_roofed_id,
                roof_offset: self.roof_offset,
            });
        }
        Ok(())
    }

    /// The highest id up to which the id of every roof fits 16 bits.
    pub(crate) fn max_id(&self) -> u16 {
        u16::MAX - self.roof_offset
    }

    /// The id of the top of a column of `id`. It is right once [`Self::check`] has passed.
    pub(crate) fn roof_id(&self, id: u16) -> u16 {
        if self.class_of(id) == self.facade_class {
            id.saturating_add(self.roof_offset)
        } else {
            id
        }
    }

    /// The largest scale of any class.
    pub(crate) fn largest_scale(&self) -> u32 {
        self.scales.values().copied().max().unwrap_or(1)
    }
}

/// [`Rules::scales`] in the form in which columns are decided, on the CPU and on a GPU.
pub(crate) struct ScaleTable {
    /// For each id, its class in the upper half and its scale in the lower. The last entry is of a
    /// building, and stands for all higher ids.
    pub scales: Vec<u32>,
    /// The [`scale_bit`] of each scale above 1 that a class has.
    pub coarse_scales: u32,
}

impl ScaleTable {
    /// Lays out the scales of `rules`, which must have been checked.
    pub fn new(rules: &Rules) -> Self {
        let highest_class = rules.block_ids.last().copied().unwrap_or(0);
        let ids = 0..=highest_class.max(rules.first_building_id);
        let mut scales = Vec::new();
        for class in ids.map(|id| rules.class_of(id)).chain([rules.facade_class]) {
            let scale = rules.scales.get(&class).copied().unwrap_or(1);
            scales.push(u32::from(class) << 16 | scale);
        }

        let mut coarse_scales = 0;
        for &scale in rules.scales.values() {
            if scale > 1 {
                coarse_scales |= scale_bit(scale);
            }
        }
        Self {
            scales,
            coarse_scales,
        }
    }

    /// The id of the last entry.
    pub fn last_id(&self) -> u32 {
        self.scales.len() as u32 - 1
    }

    /// The scale of the class of `id`.
    #[inline]
    pub fn scale_of(&self, id: u16) -> u32 {
        self.scales[u32::from(id).min(self.last_id()) as usize] & 0xffff
    }

    /// Whether any class has a scale above 1.
    #[inline]
    pub fn has_coarse_class(&self) -> bool {
        self.coarse_scales != 0
    }

    /// Whether `scale` is above 1, and a class has it.
    #[inline]
    pub fn has_coarse_scale(&self, scale: u32) -> bool {
        self.coarse_scales & scale_bit(scale) != 0
    }
}

/// The bit that stands for `scale` in a set of scales.
#[inline]
fn scale_bit(scale: u32) -> u32 {
    1 << (scale - 1)
}
