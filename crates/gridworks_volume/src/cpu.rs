//! Decides on the CPU which voxels each texel has. Start at [`Columns::build`].
//!
//! `kernels/decide_columns.wgsl` is the GPU's twin, and its functions have the same names.

use crate::column::{Column, Columns};
use crate::error::VolumeError;
use crate::limits::MAX_SCALE;
use crate::maps::VolumeMaps;
use crate::region::Region;
use crate::rules::{Rules, ScaleTable, Shell};
use crate::texel::Texel;
use rayon::prelude::*;

impl Columns {
    /// Decides the columns of `region` on the CPU's threads.
    ///
    /// # Errors
    /// Fails if [`Rules::check`] does, or if `region` reaches outside the maps.
    pub fn build(maps: &VolumeMaps, rules: &Rules, region: Region) -> Result<Self, VolumeError> {
        rules.check(maps)?;
        maps.check_region(region)?;

        let decider = ColumnDecider {
            maps,
            rules,
            scale_table: &ScaleTable::new(rules),
        };
        let decide = match rules.shell {
            Shell::Outline => ColumnDecider::outline_column,
            Shell::Exposed | Shell::Solid => ColumnDecider::filled_column,
        };
        let columns = (0..region.texel_count())
            .into_par_iter()
            .map(|index| decide(&decider, region.texel(index)))
            .collect();
        Ok(Self { region, columns })
    }
}

/// Applies rules to one set of maps.
pub(crate) struct ColumnDecider<'a> {
    pub maps: &'a VolumeMaps,
    pub rules: &'a Rules,
    pub scale_table: &'a ScaleTable,
}

/// The heights that are left out of a column, numbered from 0 at its bottom.
#[derive(Default)]
struct Hollow {
    first: u16,
    count: u16,
}

impl ColumnDecider<'_> {
    /// The scale of a texel's class.
    pub fn scale_of(&self, texel: Texel) -> u32 {
        self.scale_table.scale_of(texel.id)
    }

    /// The column at `at` in [`Shell::Outline`].
    fn outline_column(&self, at: [u32; 2]) -> Column {
        let texel = self.maps.get(at);
        if !texel.is_present() {
            return Column::default();
        }

        let scale = self.scale_of(texel);
        let is_wall = self.is_wall(at, texel, scale);
        let last = texel.top.abs_diff(texel.bottom) / scale as u16;
        Column {
            bottom: texel.bottom,
            last,
            hollow_first: 0,
            hollow_count: if is_wall { 0 } else { last },
            id: texel.id,
            roof_id: self.rules.roof_id(texel.id),
            roof_first: last,
            step: scale as u16,
        }
    }

    /// Whether [`Shell::Outline`] keeps the whole column: near the edge of the maps, and where one
    /// of the eight texels that are `scale` away has another top or id.
    fn is_wall(&self, [x, y]: [u32; 2], texel: Texel, scale: u32) -> bool {
        if x.min(y) < scale || !self.maps.contains([x + scale + 1, y + scale + 1]) {
            return true;
        }
        for row in [y - scale, y, y + scale] {
            for column in [x - scale, x, x + scale] {
                let neighbour = self.maps.get([column, row]);
                if neighbour.top != texel.top || neighbour.id != texel.id {
                    return true;
                }
            }
        }
        false
    }

    /// The column at `at` in [`Shell::Exposed`] or [`Shell::Solid`].
    fn filled_column(&self, at: [u32; 2]) -> Column {
        let texel = self.scaled_texel(at);
        if !texel.is_present() {
            return Column::default();
        }

        let hollow = self.hollow_of(at, texel);
        let last = texel.top.abs_diff(texel.bottom);
        let roof_depth = self.scale_of(texel) as u16;
        Column {
            bottom: texel.bottom,
            last,
            hollow_first: hollow.first,
            hollow_count: hollow.count,
            id: texel.id,
            roof_id: self.rules.roof_id(texel.id),
            roof_first: last.saturating_sub(roof_depth - 1),
            step: 1,
        }
    }

    /// The heights that [`Shell::Exposed`] leaves out, which have a voxel on all six sides.
    fn hollow_of(&self, [x, y]: [u32; 2], texel: Texel) -> Hollow {
        if self.rules.shell != Shell::Exposed {
            return Hollow::default();
        }

        let neighbours = [
            [x.wrapping_sub(1), y],
            [x + 1, y],
            [x, y.wrapping_sub(1)],
            [x, y + 1],
        ];
        let mut lowest = i32::from(texel.bottom) + 1;
        let mut highest = i32::from(texel.top) - 1;
        for at in neighbours {
            let neighbour = self.scaled_texel(at);
            lowest = lowest.max(neighbour.bottom.into());
            highest = highest.min(neighbour.top.into());
            if !neighbour.is_present() || lowest > highest {
                return Hollow::default();
            }
        }
        Hollow {
            first: (lowest - i32::from(texel.bottom)) as u16,
            count: (highest - lowest + 1) as u16,
        }
    }

    /// The texel that fills the column at `at` once scales are applied.
    #[inline]
    pub fn scaled_texel(&self, at: [u32; 2]) -> Texel {
        let texel = self.maps.get(at);
        if !self.scale_table.has_coarse_class() || !self.maps.contains(at) {
            return texel;
        }

        if texel.is_present() {
            let first = self.first_of_block(at, self.scale_of(texel));
            let is_same_class = self.rules.class_of(first.id) == self.rules.class_of(texel.id);
            let takes_first = first.is_present() && is_same_class;
            return self.rounded_to_blocks(if takes_first { first } else { texel });
        }

        // An empty texel is filled by the coarsest block that covers it.
        for scale in (1..=MAX_SCALE).rev() {
            if !self.scale_table.has_coarse_scale(scale) {
                continue;
            }
            let first = self.first_of_block(at, scale);
            if first.is_present() && self.scale_of(first) == scale {
                return self.rounded_to_blocks(first);
            }
        }
        texel
    }

    /// The first texel of the block of `scale` texels each way that holds a column.
    fn first_of_block(&self, [x, y]: [u32; 2], scale: u32) -> Texel {
        self.maps.get([x - x % scale, y - y % scale])
    }

    /// Rounds the heights of `texel` outward to whole blocks of its scale.
    fn rounded_to_blocks(&self, texel: Texel) -> Texel {
        let scale = self.scale_of(texel) as i32;
        let bottom = self.block_start(texel.bottom, scale);
        let top = self.block_start(texel.top, scale) + scale - 1;
        Texel::new(texel.id, clamp_height(bottom), clamp_height(top))
    }

    /// The lowest height of the block that holds `height`.
    fn block_start(&self, height: i16, scale: i32) -> i32 {
        let datum = i32::from(self.maps.datum());
        (i32::from(height) - datum).div_euclid(scale) * scale + datum
    }
}

fn clamp_height(height: i32) -> i16 {
    height.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
