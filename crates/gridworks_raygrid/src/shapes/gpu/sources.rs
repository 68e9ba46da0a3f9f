//! The kernels of a batch of shape queries: their sources, their constants and their parameters.

use super::tree_pool::NO_ROW;
use crate::gpu::sources::{CONSTANTS as RAY_CONSTANTS, LIBRARY as RAY_LIBRARY, PTX};
use crate::shapes::capsule::MAX_STEPS;
use crate::shapes::cuboid::MIN_SPEED;
use crate::shapes::face::MIN_SQUARE;
use crate::shapes::probe::{GRAZE_RUN, GRAZE_SHARE, MIN_APPROACH, ROUNDING};
use crate::shapes::query::{CAST, CLOSEST_POINT, CUBOID, MAX_RANGE, OVERLAP};
use crate::shapes::reach::BOX_ROUNDING;
use encase::ShaderType;
use gridworks_gpu::{
    GROUP_SIZE, KernelSource, SliceParams, WgslFile, join_lists, joined, wgsl_file,
};

/// The invocations in a workgroup of `find_shapes`. A workgroup holds its registers until its last
/// query ends, so it is small.
const LANE_COUNT: u32 = 64;

/// The queries that one workgroup measures.
const QUERIES_PER_TILE: u32 = 1024;

// A lane tests up to this many nodes before the lanes that have found a leaf test their triangles.
// The dearer that test is, the more it pays to wait for other lanes.
const POINT_NODE_TURNS: u32 = 2;
const SOLID_NODE_TURNS: u32 = 8;

/// A query that takes more tests of nodes and triangles than this gets a workgroup of its own.
const MAX_TURNS: u32 = 4096;

/// A lane of that workgroup gives up after this many.
const MAX_LONG_TURNS: u32 = 1 << 20;

// The counters at the end of the queue, which `kernels/shapes/batch.wgsl` explains.
pub(super) const QUERY_COUNT_WORD: u32 = 0;
pub(super) const LONG_COUNT_WORD: u32 = 1;
pub(super) const SUMMARY_WORD: u32 = 2;
pub(super) const COUNTER_COUNT: u32 = 12;

/// A kernel's constants are all `u32`, so floats go as their bits.
const OWN_CONSTANTS: &[(&str, u32)] = &[
    ("CAST", CAST),
    ("OVERLAP", OVERLAP),
    ("CLOSEST_POINT", CLOSEST_POINT),
    ("CUBOID", CUBOID),
    ("MAX_STEPS", MAX_STEPS),
    ("NO_ROW", NO_ROW),
    ("QUERY_COUNT_WORD", QUERY_COUNT_WORD),
    ("LONG_COUNT_WORD", LONG_COUNT_WORD),
    ("SUMMARY_WORD", SUMMARY_WORD),
    ("COUNTER_COUNT", COUNTER_COUNT),
    ("BOX_ROUNDING_BITS", BOX_ROUNDING.to_bits()),
    ("GRAZE_RUN_BITS", GRAZE_RUN.to_bits()),
    ("GRAZE_SHARE_BITS", GRAZE_SHARE.to_bits()),
    ("MAX_RANGE_BITS", MAX_RANGE.to_bits()),
    ("MIN_APPROACH_BITS", MIN_APPROACH.to_bits()),
    ("MIN_SPEED_BITS", MIN_SPEED.to_bits()),
    ("MIN_SQUARE_BITS", MIN_SQUARE.to_bits()),
    ("ROUNDING_BITS", ROUNDING.to_bits()),
];

const CONSTANTS: &[(&str, u32)] = joined!(RAY_CONSTANTS, OWN_CONSTANTS);

const POINT_CONSTANTS: &[(&str, u32)] = &search_constants(true, false);
const SOLID_CONSTANTS: &[(&str, u32)] = &search_constants(false, true);
const LONG_CONSTANTS: &[(&str, u32)] = &search_constants(true, true);

/// The constants of a kernel that takes closest points, or casts and overlaps. The one that takes
/// all of them is that for long queries.
const fn search_constants(
    takes_points: bool,
    takes_solids: bool,
) -> [(&'static str, u32); CONSTANTS.len() + 5] {
    let is_long = takes_points && takes_solids;
    let node_turns = if takes_solids {
        SOLID_NODE_TURNS
    } else {
        POINT_NODE_TURNS
    };
    let variant = [
        ("NODE_TURNS", node_turns),
        ("TAKES_POINTS", takes_points as u32),
        ("TAKES_SOLIDS", takes_solids as u32),
        ("SHARES_QUERIES", is_long as u32),
        (
            "MAX_TURNS",
            if is_long { MAX_LONG_TURNS } else { MAX_TURNS },
        ),
    ];
    join_lists(CONSTANTS, &variant)
}

const OWN_LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/shapes/batch.wgsl"),
    wgsl_file!("kernels/shapes/capsule.wgsl"),
    wgsl_file!("kernels/shapes/contact.wgsl"),
    wgsl_file!("kernels/shapes/cuboid.wgsl"),
    wgsl_file!("kernels/shapes/face.wgsl"),
    wgsl_file!("kernels/shapes/meshes.wgsl"),
    wgsl_file!("kernels/shapes/probe.wgsl"),
    wgsl_file!("kernels/shapes/query.wgsl"),
    wgsl_file!("kernels/shapes/queue.wgsl"),
    wgsl_file!("kernels/shapes/reach.wgsl"),
    wgsl_file!("kernels/shapes/search.wgsl"),
    wgsl_file!("kernels/shapes/solid.wgsl"),
];

const LIBRARY: &[WgslFile] = joined!(RAY_LIBRARY, OWN_LIBRARY);

const fn shape_kernel(
    label: &'static str,
    root: WgslFile,
    constants: &'static [(&'static str, u32)],
    items_per_group: u32,
) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    let source = unsafe { KernelSource::trusted(label, constants, root, LIBRARY).with_ptx(PTX) };
    source.per_group(items_per_group)
}

pub(super) const BEGIN_SHAPES: KernelSource = shape_kernel(
    "gridworks.raygrid.begin_shapes",
    wgsl_file!("kernels/shapes/begin_shapes.wgsl"),
    CONSTANTS,
    GROUP_SIZE,
);

pub(super) const MEASURE_SHAPES: KernelSource = shape_kernel(
    "gridworks.raygrid.measure_shapes",
    wgsl_file!("kernels/shapes/order_shapes.wgsl"),
    CONSTANTS,
    QUERIES_PER_TILE,
);

pub(super) const WRITE_SHAPE_KEYS: KernelSource = shape_kernel(
    "gridworks.raygrid.write_shape_keys",
    wgsl_file!("kernels/shapes/order_shapes.wgsl"),
    CONSTANTS,
    GROUP_SIZE,
);

pub(super) const FIND_POINTS: KernelSource = shape_kernel(
    "gridworks.raygrid.points.find_shapes",
    wgsl_file!("kernels/shapes/find_shapes.wgsl"),
    POINT_CONSTANTS,
    LANE_COUNT,
)
.cuda_entry("find_points");

pub(super) const FIND_SOLIDS: KernelSource = shape_kernel(
    "gridworks.raygrid.solids.find_shapes",
    wgsl_file!("kernels/shapes/find_shapes.wgsl"),
    SOLID_CONSTANTS,
    LANE_COUNT,
)
.cuda_entry("find_solids");

pub(super) const FINISH_LONG_SHAPES: KernelSource = shape_kernel(
    "gridworks.raygrid.finish_long_shapes",
    wgsl_file!("kernels/shapes/finish_long_shapes.wgsl"),
    LONG_CONSTANTS,
    1,
)
.cuda_strided();

/// The parameters of every kernel of a batch. `kernels/shapes/batch.wgsl` says what each means.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct ShapeParams {
    pub queries: SliceParams,
    pub is_sorted: u32,
}

/// Every kernel of this file. Each also runs on CUDA.
pub(crate) const KERNELS: &[KernelSource] = &[
    BEGIN_SHAPES,
    MEASURE_SHAPES,
    WRITE_SHAPE_KEYS,
    FIND_POINTS,
    FIND_SOLIDS,
    FINISH_LONG_SHAPES,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shapes::gpu::tree_pool::PlacedMesh;
    use crate::shapes::hit::ShapeHit;
    use crate::shapes::query::ShapeQuery;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn queries_and_hits_have_the_same_layout_in_wgsl() {
        assert_layout!(
            FIND_SOLIDS,
            ShapeQuery {
                position,
                max_distance,
                direction,
                kind,
                shape,
                rotation,
                layers,
                ignored,
                padding
            }
        );
        assert_layout!(
            FIND_SOLIDS,
            ShapeHit {
                point,
                distance,
                normal,
                depth,
                barycentrics,
                triangle,
                instance
            }
        );
    }

    #[test]
    fn meshes_and_params_have_the_same_layout_in_wgsl() {
        assert_layout!(
            FIND_SOLIDS,
            PlacedMesh {
                rows,
                gradients,
                extent,
                nodes_row,
                corners_row,
                triangles_row
            }
        );
        assert_uniform_layout!(FIND_SOLIDS, ShapeParams { queries, is_sorted });
    }

    #[test]
    fn every_kernel_is_in_the_ptx() {
        for kernel in KERNELS {
            assert_in_ptx(kernel);
        }
    }

    #[test]
    fn kernels_are_portable() {
        for kernel in KERNELS {
            assert_portable(kernel);
        }
    }
}
