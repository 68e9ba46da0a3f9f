//! The passes of stages 1 and 2, which bin the triangles and split the top cells.
//!
//! A reference is a triangle with the node that it is in, its *key*. References stay in the order
//! of their triangles, so one stable sort by key makes all lists at the end.

use super::buffers::{CELLS_LABEL, ENTRIES_LABEL, Growth, Workspace};
use crate::build::blueprint::{Blueprint, MAX_PLANNED_DEPTH};
use crate::build::lattice::Lattice;
use encase::ShaderType;
use glam::{UVec4, Vec3};
use gridworks_gpu::{BufferSlice, Count, Device, GpuError, Recorder, SliceParams};
use std::mem::swap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct MeasureParams {
    pub triangles: SliceParams,
}

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct SplitParams {
    pub lattice: Lattice,
    pub depth_thresholds: [UVec4; MAX_PLANNED_DEPTH / 4],
    /// The items of the launch.
    pub count: u32,
    /// The length of the kernel's ascending numbers, if it searches any.
    pub searched_count: u32,
    /// The depth of the newest level.
    pub depth: u32,
    /// The first node of the newest level.
    pub first_node: u32,
    /// The first node of the level after that.
    pub first_child: u32,
}

/// The sizes of the octrees so far.
#[derive(Clone)]
pub(super) struct Octrees {
    pub blueprint: Blueprint,
    pub triangle_count: u32,
    /// The nodes of each level, from the top cells down.
    pub levels: Vec<Range<u32>>,
    pub split_count: u32,
    pub reference_count: u32,
}

impl Octrees {
    /// Empty top cells.
    pub fn new(blueprint: Blueprint, triangle_count: u32) -> Self {
        let top_level = 0..blueprint.top_layout.top_count() as u32;
        Self {
            blueprint,
            triangle_count,
            levels: vec![top_level],
            split_count: 0,
            reference_count: 0,
        }
    }

    pub fn depth(&self) -> u32 {
        self.levels.len() as u32 - 1
    }

    pub fn node_count(&self) -> u32 {
        self.newest_level().end
    }

    fn newest_level(&self) -> Range<u32> {
        self.levels[self.levels.len() - 1].clone()
    }

    fn params(&self, count: u32) -> SplitParams {
        let thresholds = &self.blueprint.depth_thresholds;
        SplitParams {
            lattice: self.blueprint.lattice,
            depth_thresholds: bytemuck::cast(*thresholds),
            count,
            searched_count: self.triangle_count,
            depth: self.depth(),
            first_node: self.newest_level().start,
            first_child: self.newest_level().end,
        }
    }
}

impl<D: Device> Workspace<D> {
    /// Copies the triangles, and counts them and finds their bounds.
    pub fn measure(
        &mut self,
        recorder: &mut impl Recorder<D>,
        triangles: BufferSlice<D>,
    ) -> Result<(), GpuError> {
        let slice = triangles.params::<[Vec3; 3]>(&self.device, "the buffer of triangles")?;
        let buffers = &mut self.buffers;
        buffers.corners.reserve(slice.max_count as usize)?;

        recorder.clear(&buffers.counts, buffers.counts.capacity_bytes());
        let params = MeasureParams { triangles: slice };
        let bound = [
            triangles.storage,
            triangles.count_storage(),
            &buffers.corners,
            &buffers.counts,
        ];
        // The first invocation reports the count, even if there is no triangle.
        let count = slice.max_count.max(1);
        recorder.launch(&self.kernels.bound_triangles, count, &params, &bound);
        Ok(())
    }

    /// Places the triangles on the lattice. The first total is the count of their blocks.
    pub fn count_blocks(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
    ) -> Result<(), GpuError> {
        let count = octrees.triangle_count;
        let buffers = &mut self.buffers;
        buffers.footprints.reserve(count as usize)?;
        buffers.lengths.reserve(count as usize)?;

        let block_starts = &buffers.lengths;
        let bound: [&D::Storage; 3] = [&buffers.corners, &buffers.footprints, block_starts];
        let params = octrees.params(count);
        recorder.launch(&self.kernels.place_triangles, count, &params, &bound);
        self.scan.record(recorder, block_starts, count)?;
        self.keep_total(recorder, 0);
        Ok(())
    }

    /// Tests the blocks. The first total is the count of the top level's references.
    pub fn count_overlaps(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
        block_count: u32,
    ) -> Result<(), GpuError> {
        let buffers = &mut self.buffers;
        buffers.marks.reserve(block_count as usize)?;
        buffers.offsets.reserve(block_count as usize)?;

        let block_starts = &buffers.lengths;
        let bound: [&D::Storage; 4] = [
            block_starts,
            &buffers.footprints,
            &buffers.marks,
            &buffers.offsets,
        ];
        let params = octrees.params(block_count);
        recorder.launch(&self.kernels.test_blocks, block_count, &params, &bound);
        self.scan.record(recorder, &buffers.offsets, block_count)?;
        self.keep_total(recorder, 0);
        Ok(())
    }

    /// Makes the top cells, and the references that [`Self::count_overlaps`] has counted.
    pub fn bin(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
        block_count: u32,
    ) -> Result<(), GpuError> {
        let top_count = octrees.node_count();
        let reference_count = octrees.reference_count as usize;
        let buffers = &mut self.buffers;
        buffers.entries.reserve(top_count as usize)?;
        buffers.cells.reserve(top_count as usize)?;
        buffers.keys.reserve(reference_count)?;
        buffers.references.reserve(reference_count)?;

        let bound: [&D::Storage; 2] = [&buffers.entries, &buffers.cells];
        let params = octrees.params(top_count);
        recorder.launch(&self.kernels.plant_roots, top_count, &params, &bound);

        let block_starts = &buffers.lengths;
        let bound: [&D::Storage; 7] = [
            block_starts,
            &buffers.footprints,
            &buffers.marks,
            &buffers.offsets,
            &buffers.keys,
            &buffers.references,
            &buffers.cells,
        ];
        let params = octrees.params(block_count);
        recorder.launch(&self.kernels.bin_triangles, block_count, &params, &bound);
        Ok(())
    }

    /// Plans the splits of the newest level. The totals are the count of the nodes that are to be
    /// split, and that of all references after it.
    pub fn plan_level(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
    ) -> Result<(), GpuError> {
        let node_count = octrees.newest_level().len() as u32;
        let count = octrees.reference_count;
        self.buffers.lengths.reserve(node_count as usize)?;
        self.buffers.marks.reserve(count as usize)?;
        self.buffers.offsets.reserve(count as usize)?;
        let buffers = &self.buffers;

        let split_ranks = &buffers.lengths;
        let bound: [&D::Storage; 2] = [&buffers.cells, split_ranks];
        let params = octrees.params(node_count);
        recorder.launch(&self.kernels.plan_splits, node_count, &params, &bound);
        self.scan.record(recorder, split_ranks, node_count)?;
        self.keep_total(recorder, 0);

        let bound: [&D::Storage; 6] = [
            &buffers.footprints,
            &buffers.cells,
            &buffers.keys,
            &buffers.references,
            &buffers.marks,
            &buffers.offsets,
        ];
        let params = octrees.params(count);
        recorder.launch(&self.kernels.test_octants, count, &params, &bound);
        self.scan.record(recorder, &buffers.offsets, count)?;
        self.keep_total(recorder, 1);
        Ok(())
    }

    /// Adds the level whose totals [`Self::plan_level`] has found.
    pub fn split_level(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &mut Octrees,
        [split_count, next_reference_count]: [u32; 2],
    ) -> Result<(), GpuError> {
        let new_level = octrees.node_count()..octrees.node_count() + 8 * split_count;
        let growth = |label| Growth {
            label,
            kept_count: new_level.start,
            needed_count: new_level.end.into(),
        };
        let buffers = &mut self.buffers;
        growth(ENTRIES_LABEL).record(recorder, &self.device, &mut buffers.entries)?;
        growth(CELLS_LABEL).record(recorder, &self.device, &mut buffers.cells)?;
        let reference_capacity = next_reference_count as usize;
        buffers.spare_keys.reserve(reference_capacity)?;
        buffers.spare_references.reserve(reference_capacity)?;

        let split_ranks = &buffers.lengths;
        let count = 8 * octrees.newest_level().len() as u32;
        let bound: [&D::Storage; 3] = [split_ranks, &buffers.entries, &buffers.cells];
        let params = octrees.params(count);
        recorder.launch(&self.kernels.split_nodes, count, &params, &bound);

        let count = octrees.reference_count;
        let bound: [&D::Storage; 8] = [
            &buffers.entries,
            &buffers.keys,
            &buffers.references,
            &buffers.marks,
            &buffers.offsets,
            &buffers.spare_keys,
            &buffers.spare_references,
            &buffers.cells,
        ];
        let params = octrees.params(count);
        recorder.launch(&self.kernels.split_references, count, &params, &bound);
        swap(&mut buffers.keys, &mut buffers.spare_keys);
        swap(&mut buffers.references, &mut buffers.spare_references);

        octrees.levels.push(new_level);
        octrees.split_count += split_count;
        octrees.reference_count = next_reference_count;
        Ok(())
    }

    /// Turns the nodes into cells with lists, and finds the triangles' boxes for the expansion.
    pub fn make_cells(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
    ) -> Result<(), GpuError> {
        let node_count = octrees.node_count();
        let triangle_count = octrees.triangle_count;
        let buffers = &mut self.buffers;
        buffers.lengths.reserve(node_count as usize)?;
        buffers.triangle_boxes.reserve(triangle_count as usize)?;

        let reference_count = Count::Known(octrees.reference_count);
        let sort = &mut self.sort;
        sort.record(
            recorder,
            &buffers.keys,
            &buffers.references,
            reference_count,
        )?;

        let bound: [&D::Storage; 4] = [
            &buffers.keys,
            &buffers.entries,
            &buffers.cells,
            &buffers.lengths,
        ];
        let params = SplitParams {
            searched_count: octrees.reference_count,
            ..octrees.params(node_count)
        };
        recorder.launch(&self.kernels.make_cells, node_count, &params, &bound);

        let bound: [&D::Storage; 2] = [&buffers.footprints, &buffers.triangle_boxes];
        let params = octrees.params(triangle_count);
        recorder.launch(&self.kernels.box_triangles, triangle_count, &params, &bound);
        Ok(())
    }
}
