//! Holds the kernels of a build to their twins in Rust, and to what every device can compile.

use super::buffers::BuildCounts;
use super::finishing::{ExpandParams, FlattenParams};
use super::kernels::BUILD_KERNELS;
use super::merging::MergeParams;
use super::splitting::{MeasureParams, SplitParams};
use crate::build::lattice::Lattice;
use gridworks_gpu::testing::assert_portable;
use gridworks_gpu::testing::layout::assert_in_ptx;
use gridworks_gpu::{KernelSource, assert_layout, assert_uniform_layout};

fn source_of(entry: &str) -> KernelSource {
    let mut sources = BUILD_KERNELS.iter();
    *sources.find(|source| source.entry() == entry).unwrap()
}

#[test]
fn the_kernels_are_portable() {
    for source in BUILD_KERNELS {
        assert_portable(source);
    }
}

#[test]
fn the_kernels_are_in_the_ptx() {
    for source in BUILD_KERNELS {
        assert_in_ptx(source);
    }
}

#[test]
fn the_structs_of_binning_and_splitting_have_the_same_layout_in_wgsl() {
    assert_layout!(
        source_of("bound_triangles"),
        BuildCounts {
            inverted_low,
            high,
            inverted_bad_triangle,
            wanted_triangle_count,
            totals,
            added_reference_count,
            saved_reference_count
        }
    );
    assert_uniform_layout!(source_of("bound_triangles"), MeasureParams { triangles });
    assert_uniform_layout!(
        source_of("plan_splits"),
        Lattice {
            top_counts,
            top_shift,
            margin,
            max_depth,
            exponents,
            origin,
            scale
        }
    );
    assert_uniform_layout!(
        source_of("plan_splits"),
        SplitParams {
            lattice,
            depth_thresholds,
            count,
            searched_count,
            depth,
            first_node,
            first_child
        }
    );
}

#[test]
fn the_structs_of_the_later_stages_have_the_same_layout_in_wgsl() {
    assert_uniform_layout!(
        source_of("find_partners"),
        MergeParams {
            top_counts,
            shift,
            weights,
            axis,
            count,
            round_number,
            first_added_reference
        }
    );
    assert_uniform_layout!(
        source_of("fill_blocks"),
        FlattenParams {
            count,
            searched_count,
            top_count,
            max_levels,
            first_node
        }
    );
    assert_uniform_layout!(
        source_of("expand_cells"),
        ExpandParams {
            top_counts,
            shift,
            cell_count,
            axis,
            is_per_primitive
        }
    );
}
