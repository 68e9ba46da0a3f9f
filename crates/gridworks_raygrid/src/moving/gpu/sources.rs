//! The kernels for moving meshes: their sources and their constants.

use crate::box_tree::morton::{LEAF_WINDOW, LEFT_OUT, STEP_BITS};
use crate::box_tree::node::{BEYOND, SIZE_PADDING};
use crate::gpu::sources::{self, PTX, READS_WORDS};
use gridworks_gpu::{GROUP_SIZE, KernelSource, WgslFile, joined, wgsl_file};

/// The invocations in a workgroup of `cast_moving_rays`. A workgroup holds its registers until its
/// last ray ends, so it is small.
const LANE_COUNT: u32 = 32;

/// In a round of `cast_moving_rays`, a lane tests the boxes of up to this many nodes.
const BOX_TURNS: u32 = 4;

/// In a round of `cast_moving_rays`, a lane then tests up to this many triangles.
const SLOT_TURNS: u32 = 4;

/// The triangles that one workgroup measures.
const TRIANGLES_PER_TILE: u32 = 1024;

/// The boxes of one level of the pyramid that one workgroup merges.
pub(super) const BOXES_PER_TILE: u32 = 2 * GROUP_SIZE;

/// Four lanes share a node.
pub(super) const NODES_PER_GROUP: u32 = GROUP_SIZE / 4;

pub(super) const VERTICES_PER_GROUP: u32 = 1024;

/// The size of the `BuildState` in `kernels/moving/build.wgsl`, and the place of its
/// `triangle_count`.
pub(super) const STATE_WORDS: usize = 10;
pub(super) const TRIANGLE_COUNT_WORD: u32 = 2;

const OWN_CONSTANTS: &[(&str, u32)] = &[
    ("BEYOND_BITS", BEYOND.to_bits()),
    ("SIZE_PADDING_BITS", SIZE_PADDING.to_bits()),
    ("LEAF_WINDOW", LEAF_WINDOW),
    ("LEFT_OUT", LEFT_OUT),
    ("STEP_BITS", STEP_BITS),
    ("NODES_PER_GROUP", NODES_PER_GROUP),
    ("BOX_TURNS", BOX_TURNS),
    ("SLOT_TURNS", SLOT_TURNS),
];

const CONSTANTS: &[(&str, u32)] = joined!(sources::CONSTANTS, OWN_CONSTANTS);
const PLAIN_CONSTANTS: &[(&str, u32)] = joined!(CONSTANTS, &[("IS_FILTERED", 0)]);
const FILTERED_CONSTANTS: &[(&str, u32)] = joined!(CONSTANTS, &[("IS_FILTERED", 1)]);

const OWN_FILES: &[WgslFile] = &[
    wgsl_file!("kernels/moving/boxes.wgsl"),
    wgsl_file!("kernels/moving/build.wgsl"),
    wgsl_file!("kernels/moving/poses.wgsl"),
    wgsl_file!("kernels/moving/rows.wgsl"),
    wgsl_file!("kernels/moving/triangle_input.wgsl"),
    wgsl_file!("kernels/moving/write_nodes.wgsl"),
];

// A ray is read only once here, so loading whole vectors is not worth further forms.
const LIBRARY: &[WgslFile] = joined!(READS_WORDS, OWN_FILES);

const fn kernel(label: &'static str, root: WgslFile) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    unsafe { KernelSource::trusted(label, CONSTANTS, root, LIBRARY).with_ptx(PTX) }
}

pub(super) const MEASURE_TRIANGLES: KernelSource = kernel(
    "gridworks.raygrid.measure_triangles",
    wgsl_file!("kernels/moving/measure_triangles.wgsl"),
)
.per_group(TRIANGLES_PER_TILE)
.cuda_entry("measure_moving_triangles");

pub(super) const WRITE_KEYS: KernelSource = kernel(
    "gridworks.raygrid.write_keys",
    wgsl_file!("kernels/moving/write_keys.wgsl"),
);

pub(super) const GATHER_TRIANGLES: KernelSource = kernel(
    "gridworks.raygrid.gather_triangles",
    wgsl_file!("kernels/moving/gather_triangles.wgsl"),
);

pub(super) const FIT_LEAVES: KernelSource = kernel(
    "gridworks.raygrid.fit_leaves",
    wgsl_file!("kernels/moving/fit_leaves.wgsl"),
);

pub(super) const MERGE_BOXES: KernelSource = kernel(
    "gridworks.raygrid.merge_boxes",
    wgsl_file!("kernels/moving/merge_boxes.wgsl"),
)
.per_group(BOXES_PER_TILE);

pub(super) const LINK_NODES: KernelSource = kernel(
    "gridworks.raygrid.link_nodes",
    wgsl_file!("kernels/moving/link_nodes.wgsl"),
)
.per_group(NODES_PER_GROUP);

pub(super) const COPY_CORNERS: KernelSource = kernel(
    "gridworks.raygrid.copy_corners",
    wgsl_file!("kernels/moving/copy_corners.wgsl"),
);

pub(super) const POSE_VERTICES: KernelSource = kernel(
    "gridworks.raygrid.pose_vertices",
    wgsl_file!("kernels/moving/pose_vertices.wgsl"),
)
.per_group(1);

pub(super) const REFIT_NODES: KernelSource = kernel(
    "gridworks.raygrid.refit_nodes",
    wgsl_file!("kernels/moving/refit_nodes.wgsl"),
)
.per_group(1);

/// The form of `cast_moving_rays` that heeds sections, holes, sides and the rays' own filters, or
/// else the quicker one.
pub(super) const fn cast_moving_rays(is_filtered: bool) -> KernelSource {
    let root = wgsl_file!("kernels/moving/cast_moving_rays.wgsl");
    let mut source = kernel("gridworks.raygrid.cast_moving_rays", root).per_group(LANE_COUNT);
    if is_filtered {
        source.constants = FILTERED_CONSTANTS;
        source.cuda_entry("cast_filtered_moving_rays")
    } else {
        source.constants = PLAIN_CONSTANTS;
        source
    }
}

pub(super) const CAST_LONG_MOVING_RAYS: KernelSource = kernel(
    "gridworks.raygrid.cast_long_moving_rays",
    wgsl_file!("kernels/moving/cast_long_moving_rays.wgsl"),
)
.per_group(1)
.cuda_strided();

/// Every kernel of this file. Each also runs on CUDA.
pub(crate) const MOVING_KERNELS: &[KernelSource] = &[
    MEASURE_TRIANGLES,
    WRITE_KEYS,
    GATHER_TRIANGLES,
    FIT_LEAVES,
    MERGE_BOXES,
    LINK_NODES,
    COPY_CORNERS,
    POSE_VERTICES,
    REFIT_NODES,
    cast_moving_rays(false),
    cast_moving_rays(true),
    CAST_LONG_MOVING_RAYS,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::moving::gpu::input::TriangleSummary;
    use crate::moving::gpu::params::{BuildParams, MergeParams, PoseParams};
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::{assert_in_ptx, wgsl_layout};
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn params_have_the_same_layout_in_every_language() {
        assert_uniform_layout!(
            WRITE_KEYS,
            BuildParams {
                vertices,
                corners,
                rows,
                is_indexed,
                root,
                first_vertex,
                pyramid_width
            }
        );
        assert_uniform_layout!(MERGE_BOXES, MergeParams { width });
        assert_uniform_layout!(
            POSE_VERTICES,
            PoseParams {
                first_task,
                task_count
            }
        );
    }

    #[test]
    fn the_state_and_the_summary_have_the_same_layout_in_wgsl() {
        let state = wgsl_layout(&WRITE_KEYS, "BuildState");
        assert_eq!(state.bytes, size_of::<u32>() * STATE_WORDS);
        let count_offset = size_of::<u32>() * TRIANGLE_COUNT_WORD as usize;
        assert_eq!(state.fields[2], ("triangle_count".into(), count_offset));
        let counts = wgsl_layout(&WRITE_KEYS, "TriangleCounts");
        assert_eq!(counts.fields, state.fields[..4]);

        assert_layout!(
            GATHER_TRIANGLES,
            TriangleSummary {
                excess_count,
                bad_count
            }
        );
    }

    #[test]
    fn every_kernel_is_in_the_ptx() {
        for kernel in MOVING_KERNELS {
            assert_in_ptx(kernel);
        }
    }

    #[test]
    fn kernels_are_portable() {
        for kernel in MOVING_KERNELS {
            assert_portable(kernel);
        }
    }
}
