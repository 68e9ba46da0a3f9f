//! The sources that give each voxel by itself, and have neither layers nor buildings: a generator
//! and a model.

use super::chunks::{ChunkArea, PADDED_CELL_COUNT};
use super::column_rect::ColumnRect;
use super::generator::Generator;
use super::packed_columns::PackedColumns;
use super::panics::{FailedColumns, MAX_PANICS_PER_CHUNK, catch_panic};
use super::runs::Run;
use crate::bricks::set::Bricks;
use crate::error::VolumeError;
use crate::limits::VOXEL_HEIGHTS;
use crate::palette::Palette;
use glam::{IVec2, Vec3Swizzles};
use gridworks_core::random::split_mix;
use std::ops::Range;
use std::sync::OnceLock;

/// Where the voxels of a world without layers come from.
pub(super) enum BlockSource {
    Generator {
        generator: Generator,
        failed: FailedColumns,
    },
    Model(Bricks),
}

impl BlockSource {
    /// Fails unless voxels can have the generator's heights.
    pub fn of_generator(generator: Generator) -> Result<Self, VolumeError> {
        let Range { start, end } = generator.heights;
        if start >= end || start < VOXEL_HEIGHTS.start || end > VOXEL_HEIGHTS.end {
            return Err(VolumeError::BadGeneratorHeights { start, end });
        }
        Ok(Self::Generator {
            generator,
            failed: FailedColumns::default(),
        })
    }

    /// Fails unless a world can have the model's box.
    pub fn of_model(model: Bricks) -> Result<Self, VolumeError> {
        Bricks::check_model_box(model.min(), model.size())?;
        Ok(Self::Model(model))
    }

    pub fn columns(&self) -> ColumnRect {
        match self {
            Self::Generator { .. } => ColumnRect::ENDLESS,
            Self::Model(model) => ColumnRect {
                min: model.min().xz(),
                end: model.min().xz() + model.size().xz().as_ivec2(),
            },
        }
    }

    pub fn heights(&self) -> Range<i32> {
        match self {
            Self::Generator { generator, .. } => generator.heights.clone(),
            Self::Model(model) => model.min().y..model.min().y + model.size().y as i32,
        }
    }

    /// A hash of the voxels, or of what tells generators apart. Saved edits hold it, so its formula
    /// can never change.
    pub fn fingerprint(&self) -> u64 {
        match self {
            Self::Generator { generator, .. } => {
                let with_start = split_mix(generator.seed) ^ generator.heights.start as u64;
                split_mix(split_mix(with_start) ^ generator.heights.end as u64)
            }
            Self::Model(model) => model.checksum(),
        }
    }

    /// Fails if a model has an id without a look. A generator's ids are checked as they come.
    pub fn check_ids(&self, palette: &Palette) -> Result<(), VolumeError> {
        if let Self::Model(model) = self
            && let Some((voxel, id)) = model.find_voxel(|id| palette.look(id).is_none())
        {
            let voxel = voxel.into();
            return Err(VolumeError::VoxelWithoutClass { id, voxel });
        }
        Ok(())
    }

    /// The runs of `column`, or at least their parts within `heights`. What a generator gets wrong
    /// is left empty, and noted in `fault`.
    pub fn column(
        &self,
        column: IVec2,
        heights: &Range<i32>,
        palette: &Palette,
        fault: &OnceLock<VolumeError>,
    ) -> Vec<Run> {
        let runs = self.sample(column, heights, 1, palette, fault);
        runs.unwrap_or_default()
    }

    /// The columns of a chunk and its rim, row by row.
    pub fn chunk(
        &self,
        area: ChunkArea,
        palette: &Palette,
        fault: &OnceLock<VolumeError>,
    ) -> PackedColumns<Run> {
        let step = area.key.height_step();
        let mut chunk = PackedColumns::with_capacity(PADDED_CELL_COUNT);
        let mut panic_count = 0;
        for column in area.columns_from(self.columns().min) {
            let mut runs = Vec::new();
            if let Some(column) = column
                && panic_count < MAX_PANICS_PER_CHUNK
            {
                match self.sample(column, &VOXEL_HEIGHTS, step, palette, fault) {
                    Some(sampled) => runs = sampled,
                    None => panic_count += 1,
                }
            }
            chunk.push(runs);
        }
        chunk
    }

    /// The runs of `column`, or `None` if the generator has just panicked.
    fn sample(
        &self,
        column: IVec2,
        heights: &Range<i32>,
        step: i32,
        palette: &Palette,
        fault: &OnceLock<VolumeError>,
    ) -> Option<Vec<Run>> {
        let (generator, failed) = match self {
            Self::Generator { generator, failed } => (generator, failed),
            Self::Model(model) => return Some(model.column(column, heights)),
        };
        // A generator without a fault takes no lock.
        if fault.get().is_some() && failed.contains(column) {
            return Some(Vec::new());
        }

        match catch_panic(column, || generator.runs(column, heights, step)) {
            Ok(mut runs) => {
                runs.retain(|run| has_look(run, column, palette, fault));
                Some(runs)
            }
            Err(error) => {
                failed.insert(column);
                fault.get_or_init(|| error);
                None
            }
        }
    }
}

/// Whether the id of `run` has a look. If not, that is noted in `fault`.
#[inline]
fn has_look(run: &Run, column: IVec2, palette: &Palette, fault: &OnceLock<VolumeError>) -> bool {
    if palette.look(run.id).is_some() {
        return true;
    }
    fault.get_or_init(|| VolumeError::VoxelWithoutClass {
        id: run.id,
        voxel: [column.x, run.bottom, column.y],
    });
    false
}
