//! The passes of stages 4 to 6, which flatten the voxel map, compress the lists and expand the
//! cells.

use super::buffers::{ENTRIES_LABEL, Workspace, check_indexable};
use super::merging::Merging;
use super::splitting::Octrees;
use crate::build::flatten::block_levels_at;
use crate::grid::layout::Layout;
use crate::grid::voxel_map::Entry;
use crate::settings::{ExpansionRule, GridSettings};
use encase::ShaderType;
use glam::UVec3;
use gridworks_gpu::{Buffer, Device, GpuError, Recorder};
use std::mem::swap;

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct FlattenParams {
    /// The items of the launch.
    pub count: u32,
    /// The length of the kernel's ascending numbers, if it searches any.
    pub searched_count: u32,
    pub top_count: u32,
    /// The most levels that a block spans from the level that is being collapsed, or 0.
    pub max_levels: u32,
    /// The first node of that level.
    pub first_node: u32,
}

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct ExpandParams {
    pub top_counts: UVec3,
    pub shift: u32,
    pub cell_count: u32,
    pub axis: u32,
    /// 1 for [`ExpansionRule::PerPrimitive`], and 0 for [`ExpansionRule::Subset`].
    pub is_per_primitive: u32,
}

/// The sizes of a finished grid. Its entries are in the buffer of keys, which is as free by then
/// as it is large, and its cells and references are in their own.
#[derive(Clone, Copy)]
pub(super) struct GridSizes {
    pub layout: Layout,
    pub entry_count: u32,
    pub cell_count: u32,
    pub reference_count: u32,
}

impl<D: Device> Workspace<D> {
    /// Collapses the octrees from the bottom up. The first total is the size of all blocks.
    pub fn count_block_entries(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
    ) -> Result<(), GpuError> {
        let node_count = octrees.node_count();
        let buffers = &mut self.buffers;
        buffers.marks.reserve(node_count as usize)?;
        buffers.offsets.reserve(node_count as usize)?;

        let bound: [&D::Storage; 3] = [&buffers.entries, &buffers.marks, &buffers.offsets];
        for (depth, level) in octrees.levels.iter().enumerate().rev() {
            let params = FlattenParams {
                count: level.len() as u32,
                max_levels: block_levels_at(depth as u32),
                first_node: level.start,
                ..Default::default()
            };
            recorder.launch(&self.kernels.collapse_nodes, params.count, &params, &bound);
        }
        self.scan.record(recorder, &buffers.offsets, node_count)?;
        self.keep_total(recorder, 0);
        Ok(())
    }

    /// Writes the voxel map, and returns how many entries it has.
    pub fn flatten(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
        block_entry_count: u32,
    ) -> Result<u32, GpuError> {
        let top_count = octrees.levels[0].end;
        let entry_count = u64::from(top_count) + u64::from(block_entry_count);
        check_indexable::<D, u32>(ENTRIES_LABEL, entry_count, Entry::MAX_INDEX as u64)?;
        let buffers = &mut self.buffers;
        buffers.keys.reserve(entry_count as usize)?;

        let params = FlattenParams {
            count: entry_count as u32,
            searched_count: octrees.node_count(),
            top_count,
            ..Default::default()
        };
        let bound: [&D::Storage; 4] = [
            &buffers.offsets,
            &buffers.entries,
            &buffers.marks,
            &buffers.keys,
        ];
        recorder.launch(&self.kernels.fill_blocks, params.count, &params, &bound);
        Ok(params.count)
    }

    /// Packs the lists in the order of their cells, and marks the end of each.
    pub fn compress(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: &Merging,
    ) -> Result<(), GpuError> {
        let cell_count = merging.cell_count;
        let reference_count = merging.reference_count;
        let buffers = &mut self.buffers;
        buffers.spare_references.reserve(reference_count as usize)?;

        let list_starts = &buffers.offsets;
        let length_bytes = Buffer::<D, u32>::bytes_of(cell_count as usize);
        recorder.copy(&buffers.lengths, list_starts, length_bytes);
        self.scan.record(recorder, list_starts, cell_count)?;

        let mut params = FlattenParams {
            count: reference_count,
            searched_count: cell_count,
            ..Default::default()
        };
        let bound: [&D::Storage; 5] = [
            list_starts,
            &buffers.cells,
            &buffers.lengths,
            &buffers.references,
            &buffers.spare_references,
        ];
        recorder.launch(&self.kernels.compress_lists, params.count, &params, &bound);

        params.count = cell_count;
        let bound: [&D::Storage; 3] = [list_starts, &buffers.lengths, &buffers.cells];
        recorder.launch(&self.kernels.compress_cells, params.count, &params, &bound);
        swap(&mut buffers.references, &mut buffers.spare_references);
        Ok(())
    }

    /// Grows the cells along each axis in turn, for as many rounds as `settings` say.
    pub fn expand(
        &mut self,
        recorder: &mut impl Recorder<D>,
        sizes: &GridSizes,
        settings: &GridSettings,
    ) -> Result<(), GpuError> {
        let cell_count = sizes.cell_count;
        let buffers = &mut self.buffers;
        buffers.spare_cells.reserve(cell_count as usize)?;

        let entries = &buffers.keys;
        let blocked_faces = &buffers.marks;
        let face_bytes = Buffer::<D, u32>::bytes_of(cell_count as usize);
        recorder.clear(blocked_faces, face_bytes);
        for pass in 0..3 * settings.expansion_rounds {
            let params = ExpandParams {
                top_counts: sizes.layout.top_counts,
                shift: sizes.layout.shift,
                cell_count,
                axis: pass % 3,
                is_per_primitive: u32::from(settings.expansion_rule == ExpansionRule::PerPrimitive),
            };
            let bound: [&D::Storage; 6] = [
                entries,
                &buffers.cells,
                &buffers.references,
                &buffers.triangle_boxes,
                &buffers.spare_cells,
                blocked_faces,
            ];
            recorder.launch(&self.kernels.expand_cells, cell_count, &params, &bound);
            swap(&mut buffers.cells, &mut buffers.spare_cells);
        }
        Ok(())
    }
}
