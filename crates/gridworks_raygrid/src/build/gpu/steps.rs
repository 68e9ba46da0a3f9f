//! A build on a GPU as a sequence of steps that record and never wait: [`GpuGridBuilder`].

use super::buffers::{Buffers, BuildCounts, Workspace};
use super::finishing::GridSizes;
use super::merging::Merging;
use super::splitting::Octrees;
use crate::build::blueprint::Blueprint;
use crate::build::merge::is_last_round;
use crate::error::RayGridError;
use crate::grid::parts::{Cell, GridParts};
use crate::limits::MAX_TRIANGLES;
use crate::settings::GridSettings;
use glam::{DVec3, Vec3};
use gridworks_core::Bounds;
use gridworks_gpu::{Buffer, BufferSlice, Device, GpuError, ReadRanges, Recorder};

/// Builds grids on a GPU. They equal those of [`RayGrid::build`](crate::RayGrid::build), byte for
/// byte.
///
/// [`Self::build`] takes a mesh, and waits for the device. Without waiting, a build takes some 15
/// to 40 steps, since the sizes that one finds must reach the host before it can record the next:
///
/// ```
/// # use glam::Vec3;
/// use gridworks_gpu::{Buffer, BufferSlice, Device, WgpuDevice};
/// use gridworks_raygrid::{GpuGridBuilder, GridSettings};
///
/// let device = WgpuDevice::request()?;
/// let corners = Buffer::from_slice(&device, "example", &[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
/// let triangles = BufferSlice::new(&*corners, 1);
///
/// let mut builder = GpuGridBuilder::new(&device)?;
/// device.submit(|recorder| builder.record_start(recorder, triangles, &GridSettings::default()))?;
/// while !builder.is_finished() {
///     // In a frame or a browser, request these ranges of a `Readback` instead.
///     let words = device.read_all(&builder.wanted_ranges())?;
///     device.submit(|recorder| builder.record_step(recorder, &words))?;
/// }
/// let words = device.read_all(&builder.wanted_ranges())?;
/// assert!(!builder.take_grid(words)?.cells.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// That gives one subgrid. A [`GridPlan`](crate::GridPlan) says which a mesh needs, and joins them.
pub struct GpuGridBuilder<D: Device> {
    workspace: Workspace<D>,
    settings: GridSettings,
    stage: Stage,
}

/// What the last step has recorded, and so what its counts mean.
enum Stage {
    Idle,
    Measuring { max_count: u32 },
    CountingBlocks(Octrees),
    CountingOverlaps { octrees: Octrees, block_count: u32 },
    PlanningLevel(Octrees),
    Merging(Merging),
    CountingBlockEntries(Merging),
    Finished(GridSizes),
}

impl<D: Device> GpuGridBuilder<D> {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If the device refuses one, or has no room.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            workspace: Workspace::new(device)?,
            settings: GridSettings::default(),
            stage: Stage::Idle,
        })
    }

    /// The device that the builder was made for.
    pub fn device(&self) -> &D {
        &self.workspace.device
    }

    /// Records the first step of a build, and gives up any that is under way.
    ///
    /// A triangle is three corners of three `f32` each. This step copies them, so later passes may
    /// overwrite their buffer.
    ///
    /// # Errors
    /// If a setting is out of its range, the slice may hold more than [`MAX_TRIANGLES`] or does not
    /// fit its buffer, or the device has no room.
    pub fn record_start(
        &mut self,
        recorder: &mut impl Recorder<D>,
        triangles: BufferSlice<D>,
        settings: &GridSettings,
    ) -> Result<(), RayGridError> {
        self.stage = Stage::Idle;
        settings.check()?;
        let max_count = triangles.count.max();
        if max_count as usize > MAX_TRIANGLES {
            let count = max_count as usize;
            return Err(RayGridError::TooManyTriangles { count });
        }

        self.workspace.measure(recorder, triangles)?;
        self.settings = *settings;
        self.stage = Stage::Measuring { max_count };
        Ok(())
    }

    /// Whether the last step of the build has been recorded.
    pub fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Finished(_))
    }

    /// What to read back after the step that was recorded last: a few words for
    /// [`Self::record_step`] or, once the build [is finished](Self::is_finished), the arrays for
    /// [`Self::take_grid`].
    pub fn wanted_ranges(&self) -> ReadRanges<'_, D> {
        let buffers = &self.workspace.buffers;
        let Stage::Finished(sizes) = &self.stage else {
            return vec![(&*buffers.counts, 0..size_of::<BuildCounts>() as u64)];
        };
        let entry_bytes = Buffer::<D, u32>::bytes_of(sizes.entry_count as usize);
        let cell_bytes = Buffer::<D, Cell>::bytes_of(sizes.cell_count as usize);
        let reference_bytes = Buffer::<D, u32>::bytes_of(sizes.reference_count as usize);
        vec![
            (&*buffers.keys, 0..entry_bytes),
            (&*buffers.cells, 0..cell_bytes),
            (&*buffers.references, 0..reference_bytes),
        ]
    }

    /// Records the next step, given the `words` that were read back from
    /// [`Self::wanted_ranges`].
    ///
    /// # Errors
    /// If a triangle is not finite or is beyond [`MAX_COORDINATE`](crate::MAX_COORDINATE), a stored
    /// count is above its maximum, the device has no room, or no build is waiting for such words.
    /// An error ends the build.
    pub fn record_step(
        &mut self,
        recorder: &mut impl Recorder<D>,
        words: &[Vec<u32>],
    ) -> Result<(), RayGridError> {
        let stage = std::mem::replace(&mut self.stage, Stage::Idle);
        let [words] = words else {
            return Err(RayGridError::BuildOutOfStep);
        };
        let counts = bytemuck::try_pod_read_unaligned(bytemuck::cast_slice(words));
        let counts: BuildCounts = counts.map_err(|_| RayGridError::BuildOutOfStep)?;

        let total = counts.totals[0];
        self.stage = match stage {
            Stage::Idle | Stage::Finished(_) => return Err(RayGridError::BuildOutOfStep),
            Stage::Measuring { max_count } => {
                let octrees = plan_octrees(&counts, max_count, &self.settings)?;
                self.begin_binning(recorder, octrees)?
            }
            Stage::CountingBlocks(octrees) => self.test_blocks(recorder, octrees, total)?,
            Stage::CountingOverlaps {
                mut octrees,
                block_count,
            } => {
                octrees.reference_count = total;
                self.end_binning(recorder, octrees, block_count)?
            }
            Stage::PlanningLevel(octrees) => self.split(recorder, octrees, counts.totals)?,
            Stage::Merging(merging) => self.end_round(recorder, merging, &counts)?,
            Stage::CountingBlockEntries(merging) => self.finish(recorder, &merging, total)?,
        };
        Ok(())
    }

    /// Makes the grid of a finished build from the `words` that were read back from
    /// [`Self::wanted_ranges`].
    ///
    /// # Errors
    /// If the build is not finished, or these are not its words.
    pub fn take_grid(&mut self, words: Vec<Vec<u32>>) -> Result<GridParts, RayGridError> {
        let Stage::Finished(sizes) = std::mem::replace(&mut self.stage, Stage::Idle) else {
            return Err(RayGridError::BuildOutOfStep);
        };
        let Ok([entries, cell_words, references]) = <[Vec<u32>; 3]>::try_from(words) else {
            return Err(RayGridError::BuildOutOfStep);
        };
        let cells = bytemuck::try_cast_slice::<u32, Cell>(&cell_words);
        Ok(GridParts {
            layout: sizes.layout,
            entries,
            cells: cells.map_err(|_| RayGridError::BuildOutOfStep)?.to_vec(),
            references,
        })
    }

    /// Frees the memory that is otherwise kept for the next build, and gives up any that is under
    /// way.
    ///
    /// # Errors
    /// If the device has no room even for empty buffers.
    pub fn release(&mut self) -> Result<(), RayGridError> {
        self.stage = Stage::Idle;
        let workspace = &mut self.workspace;
        workspace.buffers = Buffers::new(&workspace.device)?;
        Ok(workspace.sort.release()?)
    }

    fn begin_binning(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: Octrees,
    ) -> Result<Stage, GpuError> {
        self.workspace.count_blocks(recorder, &octrees)?;
        Ok(Stage::CountingBlocks(octrees))
    }

    fn begin_again_coarser(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: &Octrees,
    ) -> Result<Stage, GpuError> {
        let coarser = Octrees::new(octrees.blueprint.coarser(), octrees.triangle_count);
        self.begin_binning(recorder, coarser)
    }

    fn test_blocks(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: Octrees,
        block_count: u32,
    ) -> Result<Stage, GpuError> {
        if !octrees.blueprint.allows_blocks(block_count.into()) {
            return self.begin_again_coarser(recorder, &octrees);
        }
        let workspace = &mut self.workspace;
        workspace.count_overlaps(recorder, &octrees, block_count)?;
        Ok(Stage::CountingOverlaps {
            octrees,
            block_count,
        })
    }

    fn end_binning(
        &mut self,
        recorder: &mut impl Recorder<D>,
        octrees: Octrees,
        block_count: u32,
    ) -> Result<Stage, GpuError> {
        let node_count = octrees.node_count().into();
        let reference_count = octrees.reference_count.into();
        if !octrees.blueprint.allows(node_count, reference_count) {
            return self.begin_again_coarser(recorder, &octrees);
        }
        self.workspace.bin(recorder, &octrees, block_count)?;
        self.workspace.plan_level(recorder, &octrees)?;
        Ok(Stage::PlanningLevel(octrees))
    }

    /// Adds a level, if one is wanted and fits the budget, and otherwise begins to merge.
    fn split(
        &mut self,
        recorder: &mut impl Recorder<D>,
        mut octrees: Octrees,
        totals: [u32; 2],
    ) -> Result<Stage, GpuError> {
        let [split_count, reference_count] = totals.map(u64::from);
        let node_count = u64::from(octrees.node_count()) + 8 * split_count;
        if split_count == 0 || !octrees.blueprint.allows(node_count, reference_count) {
            self.workspace.make_cells(recorder, &octrees)?;
            return self.begin_round(recorder, Merging::new(octrees));
        }
        self.workspace.split_level(recorder, &mut octrees, totals)?;
        self.workspace.plan_level(recorder, &octrees)?;
        Ok(Stage::PlanningLevel(octrees))
    }

    fn begin_round(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: Merging,
    ) -> Result<Stage, GpuError> {
        // Without merging there is still one empty round, which drops the inner nodes' cells.
        if self.settings.merge_threshold > 0.0 {
            self.workspace.merge_round(recorder, &merging)?;
        }
        self.workspace.count_cells(recorder, &merging)?;
        Ok(Stage::Merging(merging))
    }

    fn end_round(
        &mut self,
        recorder: &mut impl Recorder<D>,
        mut merging: Merging,
        counts: &BuildCounts,
    ) -> Result<Stage, GpuError> {
        let count_before = merging.cell_count as usize;
        self.workspace.end_round(recorder, &mut merging, counts)?;
        let count_after = merging.cell_count as usize;
        if !is_last_round(count_before, count_after, self.settings.merge_threshold) {
            return self.begin_round(recorder, merging);
        }
        let workspace = &mut self.workspace;
        workspace.count_block_entries(recorder, &merging.octrees)?;
        Ok(Stage::CountingBlockEntries(merging))
    }

    fn finish(
        &mut self,
        recorder: &mut impl Recorder<D>,
        merging: &Merging,
        block_entry_count: u32,
    ) -> Result<Stage, GpuError> {
        let workspace = &mut self.workspace;
        let octrees = &merging.octrees;
        let sizes = GridSizes {
            layout: octrees.blueprint.layout(octrees.depth()),
            entry_count: workspace.flatten(recorder, octrees, block_entry_count)?,
            cell_count: merging.cell_count,
            reference_count: merging.reference_count,
        };
        workspace.compress(recorder, merging)?;
        workspace.expand(recorder, &sizes, &self.settings)?;
        Ok(Stage::Finished(sizes))
    }
}

/// Checks what the first step has measured, and lays out the top level.
fn plan_octrees(
    counts: &BuildCounts,
    max_count: u32,
    settings: &GridSettings,
) -> Result<Octrees, RayGridError> {
    let triangle_count = counts.wanted_triangle_count;
    if triangle_count > max_count {
        let count = triangle_count;
        return Err(RayGridError::TrianglesAboveMax { count, max_count });
    }
    if counts.inverted_bad_triangle != 0 {
        let index = !counts.inverted_bad_triangle as usize;
        return Err(RayGridError::TriangleTooFar { index });
    }

    let mut bounds = None;
    if triangle_count > 0 {
        bounds = Some(Bounds {
            min: point_of_ordered_bits(counts.inverted_low.map(|bits| !bits)),
            max: point_of_ordered_bits(counts.high),
        });
    }
    let blueprint = Blueprint::new(bounds, triangle_count as usize, settings);
    Ok(Octrees::new(blueprint, triangle_count))
}

/// Undoes what `ordered_bits` in `bound_triangles.wgsl` does.
fn point_of_ordered_bits(ordered: [u32; 3]) -> DVec3 {
    const SIGN_BIT: u32 = 1 << 31;
    let coordinates = ordered.map(|bits| {
        let is_positive = bits >= SIGN_BIT;
        f32::from_bits(if is_positive { bits ^ SIGN_BIT } else { !bits })
    });
    Vec3::from(coordinates).as_dvec3()
}
