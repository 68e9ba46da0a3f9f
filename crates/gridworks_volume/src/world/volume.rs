//! The [`Volume`] type: how one is made, and the queries of single columns and voxels.
//!
//! The files beside this one add edits, stamps, rays, dense regions and the carrying of edits.

use super::base::Base;
use super::blocks::BlockSource;
use super::chunks::{ChunkArea, ChunkKey, ChunkLayer, PADDED_CELL_COUNT};
use super::column_rect::ColumnRect;
use super::generator::Generator;
use super::packed_columns::PackedColumns;
use super::patches::{Patches, apply_patches};
use super::runs::{Run, push_joined};
use super::swatches::Swatches;
use crate::bricks::set::Bricks;
use crate::error::VolumeError;
use crate::limits::VOXEL_HEIGHTS;
use crate::maps::VolumeMaps;
use crate::paint::{Look, Paint, Swatch};
use crate::rules::Rules;
use glam::{IVec2, IVec3, Vec3Swizzles};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A voxel world to query, edit and draw.
///
/// In voxel space, voxel `(x, y, z)` spans from there to `(x + 1, y + 1, z + 1)`. In a world from
/// maps it is at column `x` and row `z`, and columns are solid from bottom to top, whatever the
/// [`Shell`](crate::Shell).
///
/// A clone is cheap, and later edits do not reach it.
#[derive(Clone)]
pub struct Volume {
    pub(super) base: Arc<Base>,
    pub(super) patches: Patches,
    pub(super) swatches: Swatches,
}

impl std::fmt::Debug for Volume {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Volume")
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}

impl Volume {
    /// Makes a world by stacking `layers`, the lowest first.
    ///
    /// Without any `paints`, classes get stock colours. With some, each class in use needs one.
    ///
    /// # Errors
    /// Fails if there is no layer or their sizes differ, if [`Rules::check`] fails, if a paint is
    /// bad or missing, or if the layers use an id that is also that of a roof.
    pub fn from_maps(
        layers: Vec<VolumeMaps>,
        rules: Rules,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        let base = Base::from_maps(layers, rules, paints)?;
        Ok(Self::unedited(base))
    }

    /// Makes a world of `size` columns whose layers `function` makes a chunk at a time, when they
    /// are needed.
    ///
    /// `seed` tells this world from the function's others, so that loading another's saved edits
    /// says that the maps differ. Without any `paints`, classes get stock colours. With some, each
    /// class in use needs one.
    ///
    /// # Errors
    /// Fails if the size, the rules or a paint is bad, if a class has a scale, or if the coarsest
    /// chunk panics, or has an id without a paint or one that is also that of a roof.
    /// [`Self::fault`] reports bad texels and panics that turn up later.
    pub fn from_function(
        size: [u32; 2],
        seed: u64,
        function: impl Fn(ChunkArea) -> Vec<ChunkLayer> + Send + Sync + 'static,
        rules: Rules,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        let base = Base::from_function(size, seed, Box::new(function), rules, paints)?;
        Ok(Self::unedited(base))
    }

    /// Makes an endless world whose voxels `generator` gives when they are needed.
    ///
    /// It has no buildings, so each id needs a paint. Without any `paints`, the ids from 1 to 9
    /// get stock colours.
    ///
    /// # Errors
    /// Fails if the generator's heights or a paint is bad. [`Self::fault`] reports ids without a
    /// paint and panics, which turn up later.
    pub fn from_generator(
        generator: Generator,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        let base = Base::from_blocks(BlockSource::of_generator(generator)?, paints)?;
        Ok(Self::unedited(base))
    }

    /// Makes a world of a model, which has the columns of the model's box.
    ///
    /// It has no buildings, so each id needs a paint. Without any `paints`, the ids from 1 to 9
    /// get stock colours.
    ///
    /// # Errors
    /// Fails if the box lies beyond the range of a world, or if a paint is bad or missing.
    pub fn from_model(model: Bricks, paints: &BTreeMap<u16, Paint>) -> Result<Self, VolumeError> {
        let base = Base::from_blocks(BlockSource::of_model(model)?, paints)?;
        Ok(Self::unedited(base))
    }

    fn unedited(base: Base) -> Self {
        Self {
            base: Arc::new(base),
            patches: Patches::default(),
            swatches: Swatches::default(),
        }
    }

    /// How many columns the world has along X and along Z.
    pub fn size(&self) -> [u32; 2] {
        self.columns().size()
    }

    /// The columns that the world has. Those of maps start at the origin.
    #[inline]
    pub fn columns(&self) -> ColumnRect {
        self.base.columns
    }

    /// Whether the world comes from a [`Generator`], and so has no edge along X and Z.
    #[inline]
    pub fn is_endless(&self) -> bool {
        self.columns() == ColumnRect::ENDLESS
    }

    /// Heights outside which no voxel lies. For a world from [`Self::from_function`], they are all
    /// the heights that there can be.
    pub fn heights(&self) -> Range<i32> {
        let unedited = &self.base.heights;
        match self.patches.heights() {
            Some(edited) => unedited.start.min(edited.start)..unedited.end.max(edited.end),
            None => unedited.clone(),
        }
    }

    /// The world's maps, as they were before any edit. A world from a function or a model has none.
    pub fn layers(&self) -> &[VolumeMaps] {
        self.base.layers()
    }

    /// The rules by which the world's texels become voxels.
    pub fn rules(&self) -> &Rules {
        &self.base.rules
    }

    /// A hash that tells the world's maps from any others. Colours and edits play no part.
    pub fn fingerprint(&self) -> u64 {
        self.base.fingerprint
    }

    /// The first bad texel, bad id or panic of the world's function. What it was to give there is
    /// left empty.
    pub fn fault(&self) -> Option<&VolumeError> {
        self.base.fault.get()
    }

    /// What the voxels of `id` are like, if it has a class.
    #[inline]
    pub fn look(&self, id: u16) -> Option<&Look> {
        match self.swatches.look(id) {
            Some(look) => Some(look),
            None => self.base.palette.look(id),
        }
    }

    /// Yields the colours that [stamps](Self::stamp) have brought in, each with its id.
    pub fn swatches(&self) -> impl Iterator<Item = (u16, Swatch)> {
        self.swatches.iter()
    }

    /// Whether voxels of `id` are ground, and stop rays and bodies.
    #[inline]
    pub fn is_solid(&self, id: u16) -> bool {
        self.look(id).is_some_and(|look| look.is_solid)
    }

    /// The runs of the column at X and Z, from the bottom up. There are none outside the maps.
    pub fn column(&self, column: IVec2) -> Vec<Run> {
        let mut runs = Vec::new();
        self.for_each_run(column, |run| push_joined(&mut runs, run));
        runs
    }

    /// The id of a voxel, or `None` in air.
    pub fn id_at(&self, voxel: IVec3) -> Option<u16> {
        let mut id = None;
        let heights = voxel.y..voxel.y.saturating_add(1);
        self.for_each_run_near(voxel.xz(), &heights, |run| {
            if run.holds(voxel.y) {
                id = Some(run.id);
            }
        });
        id
    }

    /// The height of the highest solid voxel in the column at X and Z.
    #[inline]
    pub fn top(&self, column: IVec2) -> Option<i32> {
        self.top_below(IVec3::new(column.x, i32::MAX, column.y))
    }

    /// The top of the highest solid ground that starts at or below `voxel`: a cave's floor, or the
    /// surface over a buried voxel.
    #[inline]
    pub fn top_below(&self, voxel: IVec3) -> Option<i32> {
        let mut ground_end = None;
        self.for_each_run(voxel.xz(), |run| {
            let starts_below = run.bottom <= voxel.y;
            let continues_ground = ground_end == Some(run.bottom);
            if (starts_below || continues_ground) && self.is_solid(run.id) {
                ground_end = Some(run.end);
            }
        });
        Some(ground_end? - 1)
    }

    /// Gives `visit` the runs of the column at X and Z, from the bottom up.
    #[inline]
    fn for_each_run(&self, column: IVec2, visit: impl FnMut(Run)) {
        self.for_each_run_near(column, &VOXEL_HEIGHTS, visit);
    }

    /// Gives `visit` runs from the bottom up, which are those of the column as far as they lie
    /// within `heights`. A generator is asked for no others.
    #[inline]
    pub(super) fn for_each_run_near(
        &self,
        column: IVec2,
        heights: &Range<i32>,
        mut visit: impl FnMut(Run),
    ) {
        // Edits that were carried from larger maps may lie outside these. They are kept, unseen.
        if !self.columns().contains(column) {
            return;
        }
        let patches = self.patches.of_column(column);
        if patches.is_empty() {
            self.base.for_each_run(column, heights, visit);
            return;
        }

        let mut unedited = Vec::new();
        self.base
            .for_each_run(column, heights, |run| push_joined(&mut unedited, run));
        for run in apply_patches(&unedited, patches) {
            visit(run);
        }
    }

    /// The runs of a column, cut to `heights`.
    pub(super) fn column_within(&self, column: IVec2, heights: &Range<i32>) -> Vec<Run> {
        let mut runs = Vec::new();
        self.for_each_run_near(column, heights, |run| {
            push_joined(&mut runs, run.within(heights));
        });
        runs
    }

    /// The runs that a column had before any edit, cut to `heights`.
    pub(super) fn unedited_column(&self, column: IVec2, heights: &Range<i32>) -> Vec<Run> {
        let mut runs = Vec::new();
        if self.columns().contains(column) {
            self.base.for_each_run(column, heights, |run| {
                push_joined(&mut runs, run.within(heights));
            });
        }
        runs
    }

    /// The columns of a chunk and its rim, row by row.
    pub(crate) fn chunk(&self, key: ChunkKey) -> PackedColumns<Run> {
        if key.is_placeholder(self.columns()) {
            return PackedColumns::empty(PADDED_CELL_COUNT);
        }
        let unedited = self.base.chunk(key);
        if self.patches.is_empty() {
            return unedited;
        }

        let area = ChunkArea {
            key,
            size: self.size(),
        };
        let mut chunk = PackedColumns::with_capacity(PADDED_CELL_COUNT);
        let mut reader = self.patches.reader();
        for (index, column) in area.columns_from(self.columns().min).enumerate() {
            let runs = unedited.column(index);
            let patches = match column {
                Some(at) => reader.of_column(at),
                None => &[],
            };
            if patches.is_empty() {
                chunk.push(runs.iter().copied());
            } else {
                chunk.push(apply_patches(runs, patches));
            }
        }
        chunk
    }
}
