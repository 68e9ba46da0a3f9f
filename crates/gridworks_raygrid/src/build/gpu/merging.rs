//! The passes of stage 3, which merges cells.
//!
//! Within a round, cells keep their indices and an absorbed one points to its heir. Only after the
//! round are the gaps closed and the voxel map renumbered, when the host knows how many are left.

use super::buffers::{BuildCounts, Growth, REFERENCES_LABEL, Workspace};
use super::splitting::Octrees;
use encase::ShaderType;
use glam::UVec3;
use gridworks_gpu::{Buffer, Device, GpuError, Recorder};
use std::mem::swap;

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct MergeParams {
    pub top_counts: UVec3,
    pub shift: u32,
    /// These are in the proportions of a voxel's sides.
    pub weights: UVec3,
    pub axis: u32,
    /// The items of the launch.
    pub count: u32,
    /// The round, from 1.
    pub round_number: u32,
    /// Where the lists start that merging has made.
    pub first_added_reference: u32,
}

/// The sizes of a grid that is being merged.
#[derive(Clone)]
pub(super) struct Merging {
    pub octrees: Octrees,
    /// How many rounds have ended.
    round_count: u32,
    /// The cells in the buffer. Before the first round has ended, there is one for each node.
    slot_count: u32,
    /// The cells that were not gone when the round began.
    pub cell_count: u32,
    /// The references in the buffer, whether they are in use or not.
    stored_reference_count: u32,
    /// The references in the cells' lists.
    pub reference_count: u32,
}

impl Merging {
    pub fn new(octrees: Octrees) -> Self {
        Self {
            round_count: 0,
            slot_count: octrees.node_count(),
            cell_count: octrees.node_count() - octrees.split_count,
            stored_reference_count: octrees.reference_count,
            reference_count: octrees.reference_count,
            octrees,
        }
    }

    fn params(&self, count: u32) -> MergeParams {
        let blueprint = &self.octrees.blueprint;
        MergeParams {
            top_counts: blueprint.top_layout.top_counts,
            shift: self.octrees.depth(),
            weights: blueprint.side_weights(),
            axis: 0,
            count,
            round_number: self.round_count + 1,
            first_added_reference: self.octrees.reference_count,
        }
    }
}

impl<D: Device> Workspace<D> {
    /// Merges along each axis in turn.
    pub fn merge_round(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: &Merging,
    ) -> Result<(), GpuError> {
        let count = merging.slot_count;
        let buffers = &mut self.buffers;
        buffers.marks.reserve(count as usize)?;
        buffers.keys.reserve(count as usize)?;
        // A pass copies each list at most once.
        let stored_count = merging.stored_reference_count;
        let growth = Growth {
            label: REFERENCES_LABEL,
            kept_count: stored_count,
            needed_count: u64::from(stored_count) + 3 * u64::from(merging.reference_count),
        };
        growth.record(recorder, &self.device, &mut buffers.references)?;

        let partners = &buffers.marks;
        let is_wanted = &buffers.keys;
        if merging.round_count == 0 {
            recorder.clear(is_wanted, Buffer::<D, u32>::bytes_of(count as usize));
        }
        for axis in 0..3 {
            let params = MergeParams {
                axis,
                ..merging.params(count)
            };
            let bound: [&D::Storage; 6] = [
                &buffers.entries,
                &buffers.cells,
                &buffers.lengths,
                &buffers.references,
                partners,
                is_wanted,
            ];
            recorder.launch(&self.kernels.find_partners, count, &params, &bound);

            let bound: [&D::Storage; 2] = [partners, is_wanted];
            recorder.launch(&self.kernels.pair_cells, count, &params, &bound);

            let bound: [&D::Storage; 5] = [
                partners,
                &buffers.cells,
                &buffers.lengths,
                &buffers.references,
                &buffers.counts,
            ];
            recorder.launch(&self.kernels.merge_pairs, count, &params, &bound);
        }
        Ok(())
    }

    /// Ranks the cells that are left. The first total is their count.
    pub fn count_cells(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: &Merging,
    ) -> Result<(), GpuError> {
        let count = merging.slot_count;
        let buffers = &mut self.buffers;
        buffers.offsets.reserve(count as usize)?;

        let bound: [&D::Storage; 2] = [&buffers.cells, &buffers.offsets];
        let params = merging.params(count);
        recorder.launch(&self.kernels.flag_cells, count, &params, &bound);
        self.scan.record(recorder, &buffers.offsets, count)?;
        self.keep_total(recorder, 0);
        Ok(())
    }

    /// Closes the gaps among the cells, given the `counts` after [`Self::count_cells`].
    pub fn end_round(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: &mut Merging,
        counts: &BuildCounts,
    ) -> Result<(), GpuError> {
        let count = merging.slot_count;
        let left_count = counts.totals[0];
        let buffers = &mut self.buffers;
        buffers.spare_cells.reserve(left_count as usize)?;
        buffers.spare_keys.reserve(left_count as usize)?;
        buffers.marks.reserve(count as usize)?;

        let new_indices = &buffers.marks;
        let bound: [&D::Storage; 6] = [
            &buffers.cells,
            &buffers.lengths,
            &buffers.offsets,
            &buffers.spare_cells,
            &buffers.spare_keys,
            new_indices,
        ];
        let params = merging.params(count);
        recorder.launch(&self.kernels.compact_cells, count, &params, &bound);

        let entry_count = merging.octrees.node_count();
        let bound: [&D::Storage; 2] = [new_indices, &buffers.entries];
        let params = merging.params(entry_count);
        recorder.launch(&self.kernels.renumber_leaves, entry_count, &params, &bound);
        swap(&mut buffers.cells, &mut buffers.spare_cells);
        swap(&mut buffers.lengths, &mut buffers.spare_keys);

        let first_count = merging.octrees.reference_count;
        merging.round_count += 1;
        merging.slot_count = left_count;
        merging.cell_count = left_count;
        merging.stored_reference_count = first_count + counts.added_reference_count;
        merging.reference_count = first_count - counts.saved_reference_count;
        Ok(())
    }
}
