//! The sources of the kernels, with the constants and parameters that they share with Rust.
//!
//! Each kernel's WGSL file says what it does. [`SearchKernels::new`] builds those of a search.

use crate::aabb::{FRACTION_BITS, FRACTION_MASK, LEADING_ONE};
use crate::bodies::LAYER_COUNT;
use crate::cpu::choose_grid::{MAX_WRAPS, SAMPLE_TRIES};
use crate::gpu_grid::{MAX_FINER_LEVELS, ROD_SLAB_BITS};
use crate::grid::{MAX_LEVEL, STATIC_TIER, TIER_BITS, TIER_COUNT};
use crate::limits::MAX_RADIUS;
use crate::status::{STATUS_WORDS, UNSIFTED_COUNT_WORD};
use encase::ShaderType;
use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{
    Device, GpuError, KernelSource, SliceParams, WgslFile, constants, joined, wgsl_file,
};

/// The size of a `u32`, in which kernels count their buffers.
pub(crate) const WORD_BYTES: u64 = 4;

/// How many levels the tables of layers have.
pub(crate) const TABLE_LEVELS: u32 = 3;
/// The base 2 logarithm of [`TABLE_FANOUT`].
const TABLE_FANOUT_BITS: u32 = 5;
/// A table of layers covers this many entries, or this many tables of the level below.
const TABLE_FANOUT: u32 = 1 << TABLE_FANOUT_BITS;

/// One invocation tests a run of up to this many entries by itself.
///
/// Software Vulkan ends an invocation's loops after 65,535 iterations in all. A box meets at most 9
/// runs in each of 64 tiers, and so many runs of this length stay below that, at two entries for
/// each iteration.
const MAX_SHORT_RUN: u32 = 192;
/// The most iterations that a workgroup takes over one box. It stays below the limit that software
/// Vulkan puts on an invocation's loops.
const MAX_ITERATIONS_PER_BOX: u32 = 32768;
/// A walk through a box's long runs may always take this many steps.
const MIN_WALK_LIMIT: u32 = 1024;
/// A walk through a box's long runs never takes more steps than this. There are two walks, and
/// software Vulkan ends an invocation's loops after 65,535 iterations in all.
const MAX_WALK_LIMIT: u32 = 24576;
/// A box with more long runs than this is not sifted.
const LONG_RUN_CAPACITY: u32 = 16;
/// How many of one invocation's pairs can wait in its workgroup's memory. With more, a card
/// runs fewer workgroups at once through Vulkan, and the sweep takes a quarter longer.
const STAGED_PER_LANE: u32 = 11;
/// How many vectors of four buckets one workgroup of `choose_grid` clears.
pub(crate) const CLEARED_PER_GROUP: u32 = 2048;

/// A GPU sorts the pairs of one first index if they are no more than this.
pub(crate) const MAX_SORTED_GROUP: u32 = 128;

/// The bit of an entry's tag that says, on a GPU, that the body has a mask or a radius.
const NEEDS_FILTER: u32 = 1 << 31;
/// The bits of [`MAX_RADIUS`], which are also its key.
const MAX_RADIUS_BITS: u32 = MAX_RADIUS.to_bits();
/// WebGPU guarantees a dispatch this many workgroups along each axis.
const MAX_GROUPS_PER_AXIS: u32 = 65535;

/// The parameters of every kernel of a search.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct SweepParams {
    /// Where the boxes lie. The search's buffers are laid out for their `max_count`.
    pub boxes: SliceParams,
    /// Where the filters lie, if there are any. Their count is not read.
    pub filters: SliceParams,
    /// The size of the hash table of slabs, which is a power of two.
    pub bucket_count: u32,
    /// Shifting a `u32` down by this leaves the index of a bucket.
    pub bucket_shift: u32,
    /// Along the sweep axis a cell is cut into 2^this slabs.
    pub slab_bits: u32,
    /// How many pairs fit the buffer. Any more are only counted.
    pub pair_capacity: u32,
    /// Past this many pairs, the search gives up.
    pub max_pairs: u32,
    /// 1 if there is a filter for each body, and 0 if all are plain.
    pub has_filters: u32,
    /// Past this many iterations of a workgroup over crowded boxes, the search gives up.
    pub max_iterations: u32,
    /// The level that `fill_tables` fills.
    pub table_level: u32,
}

/// The parameters of `scatter_words`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct ScatterParams {
    /// How many words all new values have together.
    pub word_count: u32,
    pub words_per_item: u32,
}

/// The parameters of `gather_words`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct GatherParams {
    pub items: SliceParams,
    /// How many words all items have together.
    pub word_count: u32,
    pub words_per_item: u32,
}

/// How many words `count` items take.
pub(crate) fn words_of<T>(count: usize) -> u32 {
    let bytes = count as u64 * size_of::<T>() as u64;
    (bytes / WORD_BYTES) as u32
}

/// The words of all tables of layers of one level. A table has a word for each layer.
pub(crate) fn table_words(box_count: u32, level: u32) -> u32 {
    let entries_per_table = TABLE_FANOUT << (TABLE_FANOUT_BITS * level);
    LAYER_COUNT * box_count.div_ceil(entries_per_table)
}

const PTX: &str = include_str!("kernels/broadphase.ptx");

/// A name that WGSL can import, and its value.
type Constant = (&'static str, u32);

/// The constants that any kernel may import.
const CONSTANTS: &[Constant] = constants![
    FRACTION_BITS,
    FRACTION_MASK,
    LAYER_COUNT,
    LEADING_ONE,
    LONG_RUN_CAPACITY,
    MAX_FINER_LEVELS,
    MAX_GROUPS_PER_AXIS,
    MAX_ITERATIONS_PER_BOX,
    MAX_LEVEL,
    MAX_RADIUS_BITS,
    MAX_SHORT_RUN,
    MAX_SORTED_GROUP,
    MAX_WALK_LIMIT,
    MAX_WRAPS,
    MIN_WALK_LIMIT,
    NEEDS_FILTER,
    ROD_SLAB_BITS,
    SAMPLE_TRIES,
    STAGED_PER_LANE,
    STATIC_TIER,
    STATUS_WORDS,
    TABLE_FANOUT,
    TABLE_FANOUT_BITS,
    TABLE_LEVELS,
    TIER_BITS,
    TIER_COUNT,
    UNSIFTED_COUNT_WORD,
];

/// The files that any kernel may import.
const LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/bodies.wgsl"),
    wgsl_file!("kernels/body_filter.wgsl"),
    wgsl_file!("kernels/box_count.wgsl"),
    wgsl_file!("kernels/grid.wgsl"),
    wgsl_file!("kernels/keys.wgsl"),
    wgsl_file!("kernels/layer_tables.wgsl"),
    wgsl_file!("kernels/pair_output.wgsl"),
    wgsl_file!("kernels/params.wgsl"),
    wgsl_file!("kernels/rod_levels.wgsl"),
    wgsl_file!("kernels/run.wgsl"),
    wgsl_file!("kernels/status.wgsl"),
    wgsl_file!("kernels/sweep_buffers.wgsl"),
    wgsl_file!("kernels/visit_runs.wgsl"),
    wgsl_file!("kernels/work_limit.wgsl"),
];

// The sweep comes with and without its test of filters, whose registers would slow plain boxes.
const WITH_FILTERS: &[Constant] = joined!(CONSTANTS, &[("APPLIES_FILTERS", 1)]);
const WITHOUT_FILTERS: &[Constant] = joined!(CONSTANTS, &[("APPLIES_FILTERS", 0)]);

// Three kernels visit the runs of a box, and each does something else with them.
const TESTS_SHORT_RUNS: &[WgslFile] =
    joined!(LIBRARY, &[wgsl_file!("kernels/visitor_short_runs.wgsl")]);
const LISTS_LONG_RUNS: &[WgslFile] =
    joined!(LIBRARY, &[wgsl_file!("kernels/visitor_listed_runs.wgsl")]);
const TESTS_LONG_RUNS: &[WgslFile] =
    joined!(LIBRARY, &[wgsl_file!("kernels/visitor_long_runs.wgsl")]);

/// One of this crate's kernels, with its CUDA version.
const fn kernel_variant(
    label: &'static str,
    root: WgslFile,
    constants: &'static [Constant],
    library: &'static [WgslFile],
) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    unsafe { KernelSource::trusted(label, constants, root, library).with_ptx(PTX) }
}

/// One of this crate's kernels that needs only the shared constants and files.
const fn kernel(label: &'static str, root: WgslFile) -> KernelSource {
    kernel_variant(label, root, CONSTANTS, LIBRARY)
}

const CHOOSE_GRID: KernelSource = kernel(
    "gridworks.broadphase.choose_grid",
    wgsl_file!("kernels/choose_grid.wgsl"),
)
.per_group(CLEARED_PER_GROUP);
const COUNT_BOXES: KernelSource = kernel(
    "gridworks.broadphase.count_boxes",
    wgsl_file!("kernels/count_boxes.wgsl"),
);
const PLACE_BOXES: KernelSource = kernel(
    "gridworks.broadphase.place_boxes",
    wgsl_file!("kernels/place_boxes.wgsl"),
);
const SWEEP: KernelSource = kernel_variant(
    "gridworks.broadphase.sweep",
    wgsl_file!("kernels/sweep.wgsl"),
    WITHOUT_FILTERS,
    TESTS_SHORT_RUNS,
)
.cuda_resident_groups(5);
const SWEEP_FILTERED: KernelSource = kernel_variant(
    "gridworks.broadphase.sweep",
    wgsl_file!("kernels/sweep.wgsl"),
    WITH_FILTERS,
    TESTS_SHORT_RUNS,
)
.cuda_entry("sweep_filtered")
.cuda_resident_groups(4);
const FILL_TABLES: KernelSource = kernel(
    "gridworks.broadphase.fill_tables",
    wgsl_file!("kernels/fill_tables.wgsl"),
);
const SIFT_CROWDED: KernelSource = kernel_variant(
    "gridworks.broadphase.sift_crowded",
    wgsl_file!("kernels/sift_crowded.wgsl"),
    WITH_FILTERS,
    LISTS_LONG_RUNS,
)
.cuda_strided();
const SWEEP_CROWDED: KernelSource = kernel_variant(
    "gridworks.broadphase.sweep_crowded",
    wgsl_file!("kernels/sweep_crowded.wgsl"),
    WITH_FILTERS,
    TESTS_LONG_RUNS,
)
.per_group(1)
.cuda_strided();
const SUMMARIZE: KernelSource = kernel(
    "gridworks.broadphase.summarize",
    wgsl_file!("kernels/summarize.wgsl"),
);
const COUNT_FIRSTS: KernelSource = kernel(
    "gridworks.broadphase.count_firsts",
    wgsl_file!("kernels/group_pairs.wgsl"),
);
const GROUP_PAIRS: KernelSource = kernel(
    "gridworks.broadphase.group_pairs",
    wgsl_file!("kernels/group_pairs.wgsl"),
);
const SORT_GROUPS: KernelSource = kernel(
    "gridworks.broadphase.sort_groups",
    wgsl_file!("kernels/sort_groups.wgsl"),
);
pub(crate) const SCATTER_WORDS: KernelSource = kernel(
    "gridworks.broadphase.scatter_words",
    wgsl_file!("kernels/scatter_words.wgsl"),
);
pub(crate) const GATHER_WORDS: KernelSource = kernel(
    "gridworks.broadphase.gather_words",
    wgsl_file!("kernels/gather_words.wgsl"),
);

/// The compiled kernels of a search.
pub(crate) struct SearchKernels<D: Device> {
    pub choose_grid: D::Kernel,
    pub count_boxes: D::Kernel,
    pub place_boxes: D::Kernel,
    pub sweep: D::Kernel,
    pub sweep_crowded: D::Kernel,
    pub sweep_filtered: D::Kernel,
    pub fill_tables: D::Kernel,
    pub sift_crowded: D::Kernel,
    pub summarize: D::Kernel,
    pub count_firsts: D::Kernel,
    pub group_pairs: D::Kernel,
    pub sort_groups: D::Kernel,
}

impl<D: Device> SearchKernels<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            choose_grid: device.compile(&CHOOSE_GRID)?,
            count_boxes: device.compile(&COUNT_BOXES)?,
            place_boxes: device.compile(&PLACE_BOXES)?,
            sweep: device.compile(&SWEEP)?,
            sweep_crowded: device.compile(&SWEEP_CROWDED)?,
            sweep_filtered: device.compile(&SWEEP_FILTERED)?,
            fill_tables: device.compile(&FILL_TABLES)?,
            sift_crowded: device.compile(&SIFT_CROWDED)?,
            summarize: device.compile(&SUMMARIZE)?,
            count_firsts: device.compile(&COUNT_FIRSTS)?,
            group_pairs: device.compile(&GROUP_PAIRS)?,
            sort_groups: device.compile(&SORT_GROUPS)?,
        })
    }
}

/// Every kernel of this file. Each also runs on CUDA.
const KERNELS: &[KernelSource] = &[
    CHOOSE_GRID,
    COUNT_BOXES,
    PLACE_BOXES,
    SWEEP,
    SWEEP_FILTERED,
    FILL_TABLES,
    SIFT_CROWDED,
    SWEEP_CROWDED,
    SUMMARIZE,
    COUNT_FIRSTS,
    GROUP_PAIRS,
    SORT_GROUPS,
    SCATTER_WORDS,
    GATHER_WORDS,
];

/// The kernels that `gridworks_ptx` translates for CUDA.
#[doc(hidden)]
pub fn kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    KERNELS.iter().map(KernelSource::text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bodies::BodyFilter;
    use crate::gpu_grid::GpuGrid;
    use crate::grid::Entry;
    use crate::status::{PairSummary, Status};
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn every_kernel_is_in_the_ptx() {
        for kernel in KERNELS {
            assert_in_ptx(kernel);
        }
    }

    #[test]
    fn every_kernel_is_portable() {
        for kernel in KERNELS {
            assert_portable(kernel);
        }
    }

    #[test]
    fn params_agree_in_every_language() {
        assert_uniform_layout!(
            SWEEP,
            SweepParams {
                boxes,
                filters,
                bucket_count,
                bucket_shift,
                slab_bits,
                pair_capacity,
                max_pairs,
                has_filters,
                max_iterations,
                table_level
            }
        );
        assert_uniform_layout!(
            SCATTER_WORDS,
            ScatterParams {
                word_count,
                words_per_item
            }
        );
        assert_uniform_layout!(
            GATHER_WORDS,
            GatherParams {
                items,
                word_count,
                words_per_item
            }
        );
    }

    #[test]
    fn bodies_and_the_grid_agree_in_every_language() {
        assert_layout!(
            SWEEP,
            BodyFilter {
                layers,
                mask,
                radius,
                is_static
            }
        );
        assert_layout!(
            SWEEP,
            GpuGrid {
                scale,
                sweep_axis,
                max_coordinate,
                typical_level,
                typical_strides,
                thin_level,
                rod_level
            }
        );
        assert_layout!(SWEEP, Entry { min, id, max, tag });
    }

    #[test]
    fn the_status_and_the_summary_agree_in_every_language() {
        assert_layout!(
            SWEEP,
            Status {
                pair_count,
                over_limit,
                invalid_count,
                inverted_first_invalid,
                levels,
                crowded_count,
                unsifted_count,
                iteration_count,
                too_crowded,
                excess_count
            }
        );
        assert_layout!(
            SUMMARIZE,
            PairSummary {
                groups,
                pair_count,
                needed_count,
                is_whole,
                invalid_count
            }
        );
    }
}
