//! What one pass over a layer finds out: the ids in use, their heights, and a checksum.
//!
//! The palette is fitted to the ids and heights. The checksums make up a world's fingerprint.

use crate::maps::VolumeMaps;
use crate::region::Region;
use crate::texel::Texel;
use crate::tiles::tile_regions;
use gridworks_core::random::split_mix;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The lowest and the highest top among some texels.
#[derive(Clone, Copy, Default)]
pub(crate) struct TopRange {
    pub lowest: i16,
    pub highest: i16,
}

impl TopRange {
    fn of(top: i16) -> Self {
        Self {
            lowest: top,
            highest: top,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
        }
    }
}

/// Where an id is used in a layer.
#[derive(Clone, Copy)]
pub(crate) struct IdStats {
    pub id: u16,
    /// The first texel with this id, going row by row.
    pub first_texel: [u32; 2],
    pub tops: TopRange,
}

impl IdStats {
    fn merge(&mut self, other: Self) {
        let [x, y] = self.first_texel;
        let [other_x, other_y] = other.first_texel;
        if [other_y, other_x] < [y, x] {
            self.first_texel = other.first_texel;
        }
        self.tops = self.tops.union(other.tops);
    }
}

/// Facts about the texels that are present in one layer.
#[derive(Default)]
pub(crate) struct LayerStats {
    ids: BTreeMap<u16, IdStats>,
    /// A sum of the texels' hashes, so their order plays no part. Saved edits hold it, so its
    /// formula can never change.
    pub checksum: u64,
}

impl LayerStats {
    /// Goes over `maps` on the CPU's threads.
    pub fn of_maps(maps: &VolumeMaps) -> Self {
        tile_regions(maps.size())
            .filter(|&tile| maps.may_hold_any(tile))
            .fold(Self::default, |stats, tile| stats.with_tile(maps, tile))
            .reduce(Self::default, Self::merged)
    }

    fn with_tile(mut self, maps: &VolumeMaps, tile: Region) -> Self {
        for y in tile.rows() {
            let row = tile.columns().map(|x| ([x, y], maps.get([x, y])));
            self.add_texels(row, maps.datum());
        }
        self
    }

    fn merged(mut self, other: Self) -> Self {
        for id_stats in other.ids.into_values() {
            self.add_id(id_stats);
        }
        self.checksum = self.checksum.wrapping_add(other.checksum);
        self
    }

    /// Counts in `texels`, which come row by row, each with its column and row. `datum` is that of
    /// their maps.
    pub fn add_texels(&mut self, texels: impl Iterator<Item = ([u32; 2], Texel)>, datum: i16) {
        // Neighbours mostly share an id, so gathering a streak of them spares most look-ups.
        let mut streak: Option<IdStats> = None;
        for (at, texel) in texels {
            if !texel.is_present() {
                continue;
            }
            self.checksum = self.checksum.wrapping_add(texel_hash(at, texel, datum));

            let tops = TopRange::of(texel.top);
            if let Some(streak) = &mut streak
                && streak.id == texel.id
            {
                streak.tops = streak.tops.union(tops);
                continue;
            }
            if let Some(ended) = streak {
                self.add_id(ended);
            }
            streak = Some(IdStats {
                id: texel.id,
                first_texel: at,
                tops,
            });
        }
        if let Some(ended) = streak {
            self.add_id(ended);
        }
    }

    fn add_id(&mut self, id_stats: IdStats) {
        let known = self.ids.entry(id_stats.id).or_insert(id_stats);
        known.merge(id_stats);
    }

    /// The ids that the layer uses, from the lowest up.
    pub fn ids(&self) -> impl Iterator<Item = &IdStats> {
        self.ids.values()
    }

    /// The lowest and the highest top of `id`, if the layer uses it.
    pub fn tops(&self, id: u16) -> Option<TopRange> {
        Some(self.ids.get(&id)?.tops)
    }

    /// The highest top in the layer, unless that is empty.
    pub fn highest_top(&self) -> Option<i16> {
        self.ids().map(|id_stats| id_stats.tops.highest).max()
    }
}

fn texel_hash([x, y]: [u32; 2], texel: Texel, datum: i16) -> u64 {
    let place = u64::from(y) << 32 | u64::from(x);
    let bottom = texel.bottom.wrapping_sub(datum) as u16;
    let top = texel.top.wrapping_sub(datum) as u16;
    let heights = u64::from(bottom) << 16 | u64::from(top);
    let content = u64::from(texel.id) << 32 | heights;
    split_mix(split_mix(place) ^ content)
}
