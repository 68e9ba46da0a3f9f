//! The sources of the index's kernels, with the constants and parameters that they share with Rust.

use super::layout::{FANOUT, LEAF_SIZE, NeighbourHeader, Y_STEP, Z_STEP};
use crate::neighbours::limits::{MAX_COORDINATE, MAX_SHADER_K, MAX_TESTS, MIN_COORDINATE};
use crate::neighbours::query::DEFAULT_LAYERS;
use crate::neighbours::results::NeighbourCount;
use encase::ShaderType;
use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{Device, GpuError, KernelSource, SliceParams, WgslFile, wgsl_file};

/// The most points that a batch's quicker kernels find for a query.
pub(super) const SHORT_LIST_CAPACITY: u32 = 8;

/// How many queries of a batch make a workgroup. Their times differ, and a small one ends sooner.
const BATCH_GROUP_SIZE: u32 = 64;

/// The parameters of the kernels that read the caller's points.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct BuildParams {
    pub positions: SliceParams,
    /// Where the layers lie, if the header says that there are any.
    pub layers: SliceParams,
    pub slot_capacity: u32,
    /// 1 if the summary goes on counting the faults of earlier queries.
    pub keeps_query_faults: u32,
    #[shader(align(16))]
    pub header: NeighbourHeader,
}

/// The parameters of `answer_batch`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct BatchParams {
    pub positions: SliceParams,
    pub masks: SliceParams,
    /// 0 if the queries are the index's own points.
    pub has_positions: u32,
    pub has_masks: u32,
    /// How many places each query has.
    pub k: u32,
    /// How many points each query looks for, which may be one more.
    pub sought_count: u32,
    pub radius: f32,
    pub mask: u32,
}

const PTX: &str = include_str!("../kernels/neighbours.ptx");

/// A name that WGSL can import, and its value.
type Constant = (&'static str, u32);

/// The form in which a kernel gets the searches.
#[derive(Clone, Copy)]
pub(super) struct SearchForm {
    /// The bind group of the index.
    pub group: u32,
    pub first_binding: u32,
    /// How many points a batch's lists hold.
    pub list_capacity: u32,
    /// Whether the kernel is never given a grid.
    pub is_only_for_trees: bool,
}

impl SearchForm {
    /// The form that answers every query, with the index bound right after the parameters.
    pub const GENERAL: Self = Self {
        group: 0,
        first_binding: 1,
        list_capacity: MAX_SHADER_K,
        is_only_for_trees: false,
    };
    const SHORT: Self = Self {
        list_capacity: SHORT_LIST_CAPACITY,
        ..Self::GENERAL
    };
    const SHORT_IN_TREE: Self = Self {
        is_only_for_trees: true,
        ..Self::SHORT
    };
}

/// What the WGSL may import.
pub(super) const fn constants(form: SearchForm) -> [Constant; 16] {
    [
        ("COUNT_CAPPED", NeighbourCount::CAPPED),
        ("COUNT_HAS_MORE", NeighbourCount::HAS_MORE),
        ("COUNT_INVALID", NeighbourCount::INVALID),
        ("LIST_CAPACITY", form.list_capacity),
        ("NEIGHBOURS_BINDING", form.first_binding),
        ("NEIGHBOURS_DEFAULT_LAYERS", DEFAULT_LAYERS),
        ("NEIGHBOURS_FANOUT", FANOUT),
        ("NEIGHBOURS_GROUP", form.group),
        ("NEIGHBOURS_LEAF_SIZE", LEAF_SIZE),
        ("NEIGHBOURS_MAX_COORDINATE_BITS", MAX_COORDINATE.to_bits()),
        ("NEIGHBOURS_MAX_K", MAX_SHADER_K),
        ("NEIGHBOURS_MAX_TESTS", MAX_TESTS),
        ("NEIGHBOURS_MIN_COORDINATE_BITS", MIN_COORDINATE.to_bits()),
        ("NEIGHBOURS_ONLY_TREE", form.is_only_for_trees as u32),
        ("NEIGHBOURS_Y_STEP", Y_STEP),
        ("NEIGHBOURS_Z_STEP", Z_STEP),
    ]
}

const CONSTANTS: &[Constant] = &constants(SearchForm::GENERAL);

/// The file that imports all that a user's shader gets.
pub(super) const NEAREST: WgslFile = wgsl_file!("neighbours/kernels/nearest.wgsl");

/// The files that any kernel may import.
pub(super) const LIBRARY: &[WgslFile] = &[
    NEAREST,
    wgsl_file!("neighbours/kernels/bindings.wgsl"),
    wgsl_file!("neighbours/kernels/grid_walk.wgsl"),
    wgsl_file!("neighbours/kernels/layout.wgsl"),
    wgsl_file!("neighbours/kernels/list.wgsl"),
    wgsl_file!("neighbours/kernels/measure.wgsl"),
    wgsl_file!("neighbours/kernels/points.wgsl"),
    wgsl_file!("neighbours/kernels/query.wgsl"),
    wgsl_file!("neighbours/kernels/search.wgsl"),
    wgsl_file!("neighbours/kernels/tree_walk.wgsl"),
];

const fn kernel(
    label: &'static str,
    root: WgslFile,
    constants: &'static [Constant],
) -> KernelSource {
    // SAFETY: the kernels' loops end, and they have no workgroup memory. The PTX is made from them.
    unsafe { KernelSource::trusted(label, constants, root, LIBRARY).with_ptx(PTX) }
}

const FIND_BUCKETS: KernelSource = kernel(
    "gridworks.neighbours.find_buckets",
    wgsl_file!("neighbours/kernels/find_buckets.wgsl"),
    CONSTANTS,
);
const FIND_CURVE_KEYS: KernelSource = kernel(
    "gridworks.neighbours.find_curve_keys",
    wgsl_file!("neighbours/kernels/find_curve_keys.wgsl"),
    CONSTANTS,
);
const GATHER_KEYS: KernelSource = kernel(
    "gridworks.neighbours.gather_keys",
    wgsl_file!("neighbours/kernels/gather_keys.wgsl"),
    CONSTANTS,
);
const FILL_SLOTS: KernelSource = kernel(
    "gridworks.neighbours.fill_slots",
    wgsl_file!("neighbours/kernels/fill_slots.wgsl"),
    CONSTANTS,
);
const BOUND_NODES: KernelSource = kernel(
    "gridworks.neighbours.bound_nodes",
    wgsl_file!("neighbours/kernels/bound_nodes.wgsl"),
    CONSTANTS,
);

const fn batch_kernel(cuda_entry: &'static str, constants: &'static [Constant]) -> KernelSource {
    let root = wgsl_file!("neighbours/kernels/answer_batch.wgsl");
    let source = kernel("gridworks.neighbours.answer_batch", root, constants);
    source.per_group(BATCH_GROUP_SIZE).cuda_entry(cuda_entry)
}

const ANSWER_BATCH: KernelSource = batch_kernel("answer_batch", CONSTANTS);
const ANSWER_SHORT_BATCH: KernelSource =
    batch_kernel("answer_short_batch", &constants(SearchForm::SHORT));
const ANSWER_SHORT_TREE_BATCH: KernelSource = batch_kernel(
    "answer_short_tree_batch",
    &constants(SearchForm::SHORT_IN_TREE),
);

/// Every kernel of this file. Each also runs on CUDA.
const KERNELS: &[KernelSource] = &[
    FIND_BUCKETS,
    FIND_CURVE_KEYS,
    GATHER_KEYS,
    FILL_SLOTS,
    BOUND_NODES,
    ANSWER_BATCH,
    ANSWER_SHORT_BATCH,
    ANSWER_SHORT_TREE_BATCH,
];

/// The compiled kernels of an index.
pub(super) struct Kernels<D: Device> {
    pub find_buckets: D::Kernel,
    pub find_curve_keys: D::Kernel,
    pub gather_keys: D::Kernel,
    pub fill_slots: D::Kernel,
    pub bound_nodes: D::Kernel,
    pub answer_batch: D::Kernel,
    pub answer_short_batch: D::Kernel,
    pub answer_short_tree_batch: D::Kernel,
}

impl<D: Device> Kernels<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            find_buckets: device.compile(&FIND_BUCKETS)?,
            find_curve_keys: device.compile(&FIND_CURVE_KEYS)?,
            gather_keys: device.compile(&GATHER_KEYS)?,
            fill_slots: device.compile(&FILL_SLOTS)?,
            bound_nodes: device.compile(&BOUND_NODES)?,
            answer_batch: device.compile(&ANSWER_BATCH)?,
            answer_short_batch: device.compile(&ANSWER_SHORT_BATCH)?,
            answer_short_tree_batch: device.compile(&ANSWER_SHORT_TREE_BATCH)?,
        })
    }
}

/// The kernels that `gridworks_ptx` translates for CUDA.
#[doc(hidden)]
pub fn kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    KERNELS.iter().map(KernelSource::text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbours::gpu::layout::LevelParams;
    use crate::neighbours::gpu::summary::NeighbourSummary;
    use crate::neighbours::results::Neighbour;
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
            FILL_SLOTS,
            BuildParams {
                positions,
                layers,
                slot_capacity,
                keeps_query_faults,
                header
            }
        );
        assert_uniform_layout!(
            FILL_SLOTS,
            NeighbourHeader {
                point_count,
                is_flat,
                max_tests,
                max_radius,
                layers_start,
                nodes_start,
                first_leaf,
                bucket_bits,
                cell_scale
            }
        );
        assert_uniform_layout!(
            BOUND_NODES,
            LevelParams {
                first_node,
                node_count
            }
        );
        assert_uniform_layout!(
            ANSWER_SHORT_BATCH,
            BatchParams {
                positions,
                masks,
                has_positions,
                has_masks,
                k,
                sought_count,
                radius,
                mask
            }
        );
    }

    #[test]
    fn results_agree_in_every_language() {
        assert_layout!(
            ANSWER_SHORT_BATCH,
            Neighbour {
                index,
                distance_squared
            }
        );
        assert_layout!(
            ANSWER_SHORT_BATCH,
            NeighbourSummary {
                invalid_point_count,
                inverted_first_invalid,
                excess_point_count,
                excess_query_count,
                invalid_query_count,
                capped_count,
                overfull_count
            }
        );
    }
}
