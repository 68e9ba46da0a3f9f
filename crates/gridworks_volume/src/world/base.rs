//! A world before any edit: layers of maps or of a function's answers, or else single blocks.
//!
//! A column is made when it is asked for. One of layers is made by stacking the texel of each layer
//! on those below.

use super::blocks::BlockSource;
use super::chunk_cache::ChunkCache;
use super::chunks::{CHUNK_SIDE, ChunkArea, ChunkKey, ChunkLayer, PADDED_CELL_COUNT, padded_index};
use super::column_rect::ColumnRect;
use super::id_set::IdSet;
use super::layer_facts::{fingerprint, height_bounds, stats_of_chunk_layer};
use super::packed_columns::PackedColumns;
use super::panics::catch_panic;
use super::runs::{Run, push_joined};
use crate::cpu::ColumnDecider;
use crate::error::VolumeError;
use crate::layer_stats::LayerStats;
use crate::limits::VOXEL_HEIGHTS;
use crate::maps::{VolumeMaps, check_size};
use crate::paint::Paint;
use crate::palette::Palette;
use crate::rules::{Rules, ScaleTable, Shell};
use crate::texel::Texel;
use glam::IVec2;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

/// Makes the layers of a chunk, the lowest first.
pub(super) type ChunkFunction = Box<dyn Fn(ChunkArea) -> Vec<ChunkLayer> + Send + Sync>;

/// Where a world's texels come from.
enum Source {
    Maps {
        layers: Vec<VolumeMaps>,
        scale_table: ScaleTable,
    },
    Function {
        function: ChunkFunction,
        cache: ChunkCache,
    },
    Blocks(BlockSource),
}

/// The part of a world that never changes, and that its clones share.
pub(super) struct Base {
    pub columns: ColumnRect,
    pub rules: Rules,
    pub palette: Palette,
    /// No voxel lies outside these heights.
    pub heights: Range<i32>,
    pub fingerprint: u64,
    /// The ids of the classes that have a paint, and those that the layers are known to use.
    pub known_ids: IdSet,
    /// The first bad texel, bad id or panic of a function.
    pub fault: OnceLock<VolumeError>,
    source: Source,
}

impl Base {
    pub fn from_maps(
        layers: Vec<VolumeMaps>,
        mut rules: Rules,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        rules.add_classes(paints.keys().copied());
        let size = layers.first().ok_or(VolumeError::NoLayer)?.size();
        for (index, layer) in layers.iter().enumerate() {
            rules.check(layer)?;
            if layer.size() != size {
                let error = VolumeError::SizesDiffer {
                    map: "top",
                    size: layer.size(),
                    expected: size,
                };
                return Err(error.in_layer(index));
            }
        }

        // In `Outline`, a scale only thins the voxels that are listed, and plays no part here.
        let mut applied_rules = rules.clone();
        if rules.shell == Shell::Outline {
            applied_rules.scales.clear();
        }

        let stats: Vec<_> = layers.iter().map(LayerStats::of_maps).collect();
        Ok(Self {
            columns: ColumnRect::of_size(size),
            known_ids: IdSet::of_world(&stats, &rules, paints),
            palette: Palette::new(&stats, &rules, paints)?,
            heights: height_bounds(&layers, &stats, applied_rules.largest_scale()),
            fingerprint: fingerprint(size, 0, &stats),
            fault: OnceLock::new(),
            source: Source::Maps {
                layers,
                scale_table: ScaleTable::new(&applied_rules),
            },
            rules,
        })
    }

    pub fn from_function(
        size: [u32; 2],
        seed: u64,
        function: ChunkFunction,
        mut rules: Rules,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        rules.add_classes(paints.keys().copied());
        check_size(size)?;
        rules.check_up_to(0)?;
        for (&class, &scale) in &rules.scales {
            if scale != 1 {
                return Err(VolumeError::ScaledFunction { class });
            }
        }

        // The coarsest chunk is a fair sample of all.
        let root = ChunkArea {
            key: ChunkKey::root(size),
            size,
        };
        let mut stats = Vec::new();
        for layer in catch_panic(IVec2::ZERO, || function(root))? {
            stats.push(stats_of_chunk_layer(root, layer));
        }

        Ok(Self {
            columns: ColumnRect::of_size(size),
            known_ids: IdSet::of_world(&stats, &rules, paints),
            palette: Palette::new(&stats, &rules, paints)?,
            heights: VOXEL_HEIGHTS,
            fingerprint: fingerprint(size, seed, &stats),
            fault: OnceLock::new(),
            source: Source::Function {
                function,
                cache: ChunkCache::default(),
            },
            rules,
        })
    }

    pub fn from_blocks(
        source: BlockSource,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        let heights = source.heights();
        let palette = Palette::of_blocks(paints, &heights)?;
        source.check_ids(&palette)?;

        let mut rules = Rules::default();
        rules.add_classes(paints.keys().copied());
        Ok(Self {
            columns: source.columns(),
            known_ids: IdSet::of_world(&[], &rules, paints),
            rules,
            palette,
            heights,
            fingerprint: source.fingerprint(),
            fault: OnceLock::new(),
            source: Source::Blocks(source),
        })
    }

    /// The maps, the lowest first. A world from a function or a model has none.
    pub fn layers(&self) -> &[VolumeMaps] {
        match &self.source {
            Source::Maps { layers, .. } => layers,
            Source::Function { .. } | Source::Blocks(_) => &[],
        }
    }

    /// Gives `visit` the runs of one of the world's columns, from the bottom up. What lies outside
    /// `heights` may be left out.
    #[inline]
    pub fn for_each_run(&self, column: IVec2, heights: &Range<i32>, mut visit: impl FnMut(Run)) {
        let at = column.as_uvec2().to_array();
        match &self.source {
            Source::Maps {
                layers,
                scale_table,
            } => self.for_each_run_of_maps(layers, scale_table, at, &mut visit),
            Source::Function { cache, .. } => self.for_each_cached_run(cache, at, &mut visit),
            Source::Blocks(source) => {
                let runs = source.column(column, heights, &self.palette, &self.fault);
                runs.into_iter().for_each(visit);
            }
        }
    }

    #[inline]
    fn for_each_run_of_maps(
        &self,
        layers: &[VolumeMaps],
        scale_table: &ScaleTable,
        at: [u32; 2],
        visit: &mut impl FnMut(Run),
    ) {
        let mut floor = i32::MIN;
        for maps in layers {
            let texel;
            let roof_depth;
            if scale_table.has_coarse_class() {
                let decider = ColumnDecider {
                    maps,
                    rules: &self.rules,
                    scale_table,
                };
                texel = decider.scaled_texel(at);
                roof_depth = decider.scale_of(texel);
            } else {
                texel = maps.get(at);
                roof_depth = 1;
            }
            floor = self.stack_texel(texel, roof_depth, floor, visit);
        }
    }

    fn for_each_cached_run(&self, cache: &ChunkCache, at: [u32; 2], visit: &mut dyn FnMut(Run)) {
        let key = ChunkKey::holding(at);
        let index = padded_index((at[0] % CHUNK_SIDE) as i32, (at[1] % CHUNK_SIDE) as i32);

        if let Some(chunk) = cache.read().get(&key.index) {
            for &run in chunk.column(index) {
                visit(run);
            }
            return;
        }

        let chunk = self.chunk(key);
        for &run in chunk.column(index) {
            visit(run);
        }
        cache.insert(key, chunk);
    }

    /// Gives `visit` the runs of one layer's texel, as far as they lie at or above `floor`. Returns
    /// the floor for the next layer.
    #[inline]
    fn stack_texel(
        &self,
        texel: Texel,
        roof_depth: u32,
        floor: i32,
        visit: &mut impl FnMut(Run),
    ) -> i32 {
        let bottom = i32::from(texel.bottom).max(floor);
        let end = i32::from(texel.top) + 1;
        if !texel.is_present() || bottom >= end {
            return floor;
        }

        let roof_id = self.rules.roof_id(texel.id);
        let roof_bottom = if roof_id == texel.id {
            bottom
        } else {
            bottom.max(end - roof_depth as i32)
        };
        if bottom < roof_bottom {
            visit(Run::new(bottom, roof_bottom, texel.id));
        }
        visit(Run::new(roof_bottom, end, roof_id));
        end
    }

    /// The columns of a chunk and its rim, row by row.
    pub fn chunk(&self, key: ChunkKey) -> PackedColumns<Run> {
        let area = ChunkArea {
            key,
            size: self.columns.size(),
        };
        match &self.source {
            Source::Maps { .. } => self.chunk_of_maps(area),
            Source::Function { function, .. } => self.chunk_of_function(area, function),
            Source::Blocks(source) => source.chunk(area, &self.palette, &self.fault),
        }
    }

    fn chunk_of_maps(&self, area: ChunkArea) -> PackedColumns<Run> {
        let mut chunk = PackedColumns::with_capacity(PADDED_CELL_COUNT);
        let mut runs = Vec::new();
        for column in area.columns_from(IVec2::ZERO) {
            if let Some(at) = column {
                self.for_each_run(at, &self.heights, |run| push_joined(&mut runs, run));
            }
            chunk.push(runs.drain(..));
        }
        chunk
    }

    /// The chunk that `function` makes. After a panic, which is noted in `fault`, it is empty.
    fn chunk_of_function(&self, area: ChunkArea, function: &ChunkFunction) -> PackedColumns<Run> {
        match catch_panic(area.key.corner().as_ivec2(), || function(area)) {
            Ok(layers) => self.chunk_of_layers(area, &layers),
            Err(error) => {
                self.fault.get_or_init(|| error);
                PackedColumns::empty(PADDED_CELL_COUNT)
            }
        }
    }

    /// Stacks the `layers` that the function has made for `area`.
    fn chunk_of_layers(&self, area: ChunkArea, layers: &[ChunkLayer]) -> PackedColumns<Run> {
        let mut chunk = PackedColumns::with_capacity(PADDED_CELL_COUNT);
        let mut runs = Vec::new();
        for (index, column) in area.columns().enumerate() {
            if let Some(at) = column {
                let mut floor = i32::MIN;
                for (layer_index, layer) in layers.iter().enumerate() {
                    let texel = self.texel_or_empty(layer.texels[index], layer_index, at);
                    floor = self.stack_texel(texel, 1, floor, &mut |run| {
                        push_joined(&mut runs, run);
                    });
                }
            }
            chunk.push(runs.drain(..));
        }
        chunk
    }

    /// Passes on a texel of the function. A bad one is noted in `fault`, and comes out empty.
    fn texel_or_empty(&self, texel: Texel, layer_index: usize, at: [u32; 2]) -> Texel {
        match self.check_texel(texel, at) {
            Ok(()) => texel,
            Err(error) => {
                self.fault.get_or_init(|| error.in_layer(layer_index));
                Texel::default()
            }
        }
    }

    /// Fails if a texel of the function or its roof has no look, or if it is upside down.
    #[inline]
    fn check_texel(&self, texel: Texel, at: [u32; 2]) -> Result<(), VolumeError> {
        if !texel.is_present() {
            return Ok(());
        }
        let roof_id = self.rules.roof_id(texel.id);
        if self.palette.look(texel.id).is_none() || self.palette.look(roof_id).is_none() {
            return Err(VolumeError::NoClass {
                id: texel.id,
                class: self.rules.class_of(texel.id),
                texel: at,
            });
        }
        if self.rules.is_building(texel.id) {
            self.rules.check_building(texel.id)?;
            self.known_ids.insert(texel.id);
            self.known_ids.insert(roof_id);
        }
        texel.check(at)
    }
}
