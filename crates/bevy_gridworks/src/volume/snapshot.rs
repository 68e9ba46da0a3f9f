//! Remembers a state of a volume's voxels, to learn later which columns have changed.

use super::voxels::VolumeVoxels;
use bevy::prelude::*;
use gridworks_volume::{ChunkKey, ColumnRect, Volume};

/// The voxels that something was made from. It shares its memory with them.
pub(crate) struct Snapshot {
    volume: Volume,
    revision: u64,
}

impl Snapshot {
    pub fn of(voxels: &VolumeVoxels) -> Self {
        Self {
            volume: Volume::clone(voxels),
            revision: voxels.revision(),
        }
    }

    /// Whether `voxels` are still in the state that this was taken of.
    pub fn is_of(&self, voxels: &VolumeVoxels) -> bool {
        self.revision == voxels.revision()
    }

    /// Moves on to `voxels`, and returns what has changed on the way.
    pub fn advance(&mut self, voxels: &VolumeVoxels) -> ChangedColumns {
        let before = std::mem::replace(self, Self::of(voxels));
        match voxels.differing_columns(&before.volume) {
            Some(rectangles) => ChangedColumns::Within(rectangles),
            None => ChangedColumns::All,
        }
    }
}

/// The columns that may differ between two states of a volume.
pub(crate) enum ChangedColumns {
    /// The states come from different maps.
    All,
    /// The states differ by edits, which lie within these rectangles.
    Within(Vec<ColumnRect>),
}

impl ChangedColumns {
    /// Whether any of them lies in the rectangle from `min` to just before `end`.
    pub fn intersects(&self, min: IVec2, end: IVec2) -> bool {
        match self {
            Self::All => true,
            Self::Within(rectangles) => rectangles
                .iter()
                .any(|columns| columns.intersects(min, end)),
        }
    }

    /// Whether the mesh of the chunk `key` depends on any of them, in a volume that has the
    /// columns `world`.
    pub fn affects(&self, key: ChunkKey, world: ColumnRect) -> bool {
        match self {
            Self::All => true,
            Self::Within(rectangles) => rectangles
                .iter()
                .any(|&columns| key.depends_on(columns, world)),
        }
    }
}
