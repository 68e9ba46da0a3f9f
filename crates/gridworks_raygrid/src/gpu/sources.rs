//! The kernels of a batch: their sources, their constants and their parameters.

use super::tables::{BOUNDED_SECTIONS, NO_INDEX, SOLID_SECTIONS};
use super::word_blocks::WORDS_PER_VERTEX;
use crate::box_tree::node::{COUNT_BITS, LEAF_BIT};
use crate::box_tree::rays::TIME_SLACK;
use crate::cpu::walk::RANGE_SLACK;
use crate::grid::parts::{LAST_REFERENCE, NO_REFERENCES};
use crate::heading::MIN_SLOPE;
use crate::limits::MAX_COORDINATE;
use crate::moving::gpu::rows;
use crate::ray::{BAD_RAY, MAX_DISTANCE, MIN_DIRECTION, MISSED, UNFINISHED};
use crate::ray_filter::{BackFaces, NO_OWNER};
use crate::scene::sections::{NO_MATERIAL, Sides};
use encase::ShaderType;
use gridworks_core::Wrap;
use gridworks_gpu::{GROUP_SIZE, KernelSource, SliceParams, WgslFile, joined, wgsl_file};

/// The invocations in a workgroup of `cast_rays`. A workgroup holds its registers until its last
/// ray ends, so it is small.
pub(super) const LANE_COUNT: u32 = 64;

/// In a round of `cast_rays`, a lane that is in no grid tests up to this many nodes of the tree.
const NODES_PER_ROUND: u32 = 16;

/// In a round of `cast_rays`, a lane that is in a grid takes up to this many turns of its walk.
const TURNS_PER_ROUND: u32 = 3;

/// The rays that one workgroup finds the bins of, and those that one puts in order.
const RAYS_PER_BINNED_TILE: u32 = 2048;
const RAYS_PER_ORDERED_TILE: u32 = 4096;

/// There is one bin of rays for each lane of a workgroup.
const BIN_COUNT: usize = GROUP_SIZE as usize;

/// The words of the `Queue` in `kernels/batch.wgsl` that come ahead of its array: four counts, and
/// two more for each bin.
pub(super) const QUEUE_COUNTER_COUNT: usize = 4 + 2 * BIN_COUNT;

/// The word of the `Queue` that counts the rays that are left for `cast_long_rays`.
pub(super) const LONG_COUNT_WORD: u32 = 0;

/// The word of the `Queue` to which `copy_count` copies a stored count of rays.
pub(super) const RAY_COUNT_WORD: u32 = 2;

/// The words that `read_filters` leaves in the `Queue` for each ray.
pub(super) const WORDS_PER_FILTER: u32 = 3;

// A kernel's constants are all `u32`, so floats go as their bits.
const MAX_COORDINATE_BITS: u32 = MAX_COORDINATE.to_bits();
const MIN_DIRECTION_BITS: u32 = MIN_DIRECTION.to_bits();
const MAX_DISTANCE_BITS: u32 = MAX_DISTANCE.to_bits();
const MIN_SLOPE_BITS: u32 = MIN_SLOPE.to_bits();
const RANGE_SLACK_BITS: u32 = RANGE_SLACK.to_bits();

/// What the WGSL can import. The traversal's constants have a prefix, since they go into users'
/// shaders too.
pub(crate) const CONSTANTS: &[(&str, u32)] = &[
    ("RAYGRID_MISSED", MISSED),
    ("RAYGRID_BAD_RAY", BAD_RAY),
    ("RAYGRID_UNFINISHED", UNFINISHED),
    ("RAYGRID_NO_REFERENCES", NO_REFERENCES),
    ("RAYGRID_LAST_REFERENCE", LAST_REFERENCE),
    ("RAYGRID_MAX_COORDINATE_BITS", MAX_COORDINATE_BITS),
    ("RAYGRID_MIN_DIRECTION_BITS", MIN_DIRECTION_BITS),
    ("RAYGRID_MAX_DISTANCE_BITS", MAX_DISTANCE_BITS),
    ("RAYGRID_MIN_SLOPE_BITS", MIN_SLOPE_BITS),
    ("RAYGRID_RANGE_SLACK_BITS", RANGE_SLACK_BITS),
    ("RAYGRID_NO_INDEX", NO_INDEX),
    ("RAYGRID_NO_OWNER", NO_OWNER),
    ("RAYGRID_NO_MATERIAL", NO_MATERIAL),
    ("RAYGRID_HIT_BACK_FACES", BackFaces::Hit as u32),
    ("RAYGRID_CULL_BACK_FACES", BackFaces::Cull as u32),
    ("RAYGRID_DRAWN_FACES", BackFaces::AsDrawn as u32),
    ("RAYGRID_FRONT_SIDE", Sides::Front as u32),
    ("RAYGRID_BACK_SIDE", Sides::Back as u32),
    ("RAYGRID_SOLID_SECTIONS", SOLID_SECTIONS),
    ("RAYGRID_BOUNDED_SECTIONS", BOUNDED_SECTIONS),
    ("RAYGRID_REPEAT", Wrap::Repeat as u32),
    ("RAYGRID_MIRROR", Wrap::Mirror as u32),
    ("RAYGRID_WORDS_PER_VERTEX", WORDS_PER_VERTEX as u32),
    ("RAYGRID_LEAF_BIT", LEAF_BIT),
    ("RAYGRID_COUNT_BITS", COUNT_BITS),
    ("RAYGRID_TIME_SLACK_BITS", TIME_SLACK.to_bits()),
    ("RAYGRID_STACK_DEPTH", rows::STACK_DEPTH),
    ("RAYGRID_INSTANCE_BIT", rows::INSTANCE_BIT),
    ("RAYGRID_MESH_ROWS", rows::MESH_ROWS),
    ("RAYGRID_REST_VERTEX_ROWS", rows::REST_VERTEX_ROWS),
    ("RAYGRID_NORMAL_BITS", rows::NORMAL_BITS),
    ("RAYGRID_NORMAL_STEPS", rows::NORMAL_STEPS),
    // In a kernel, the scene's buffers follow the parameters.
    ("RAYGRID_GROUP", 0),
    ("RAYGRID_BINDING", 1),
    ("LANE_COUNT", LANE_COUNT),
    ("NODES_PER_ROUND", NODES_PER_ROUND),
    ("TURNS_PER_ROUND", TURNS_PER_ROUND),
    ("WORDS_PER_FILTER", WORDS_PER_FILTER),
];

const PLAIN_CONSTANTS: &[(&str, u32)] = joined!(CONSTANTS, &[("IS_FILTERED", 0)]);
const FILTERED_CONSTANTS: &[(&str, u32)] = joined!(CONSTANTS, &[("IS_FILTERED", 1)]);

/// The WGSL files that the kernels and the traversal import.
pub(crate) const LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/batch.wgsl"),
    wgsl_file!("kernels/box_tree.wgsl"),
    wgsl_file!("kernels/families.wgsl"),
    wgsl_file!("kernels/filter.wgsl"),
    wgsl_file!("kernels/grids.wgsl"),
    wgsl_file!("kernels/heading.wgsl"),
    wgsl_file!("kernels/holes.wgsl"),
    wgsl_file!("kernels/long_rays.wgsl"),
    wgsl_file!("kernels/moving/meshes.wgsl"),
    wgsl_file!("kernels/moving/normals.wgsl"),
    wgsl_file!("kernels/moving/traverse.wgsl"),
    wgsl_file!("kernels/moving/walk.wgsl"),
    wgsl_file!("kernels/ray_filters.wgsl"),
    wgsl_file!("kernels/rays.wgsl"),
    wgsl_file!("kernels/sections.wgsl"),
    wgsl_file!("kernels/surface.wgsl"),
    wgsl_file!("kernels/take_rays.wgsl"),
    wgsl_file!("kernels/tree.wgsl"),
    wgsl_file!("kernels/triangle.wgsl"),
    wgsl_file!("kernels/vectors.wgsl"),
    wgsl_file!("kernels/vertices.wgsl"),
    wgsl_file!("kernels/voxel_map.wgsl"),
    wgsl_file!("kernels/walk.wgsl"),
];

// `cast_rays` reads a ray many times, so it loads whole vectors where the slice allows that.
const READS_VECTORS: &[WgslFile] = joined!(LIBRARY, &[wgsl_file!("kernels/rays_as_vectors.wgsl")]);
pub(crate) const READS_WORDS: &[WgslFile] =
    joined!(LIBRARY, &[wgsl_file!("kernels/rays_as_words.wgsl")]);

pub(crate) const PTX: &str = include_str!("../kernels/raygrid.ptx");

const fn batch_kernel(
    label: &'static str,
    root: WgslFile,
    library: &'static [WgslFile],
    items_per_group: u32,
) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    let source = unsafe { KernelSource::trusted(label, CONSTANTS, root, library).with_ptx(PTX) };
    source.per_group(items_per_group)
}

pub(super) const COPY_COUNT: KernelSource = batch_kernel(
    "gridworks.raygrid.copy_count",
    wgsl_file!("kernels/copy_count.wgsl"),
    LIBRARY,
    GROUP_SIZE,
);

pub(super) const COUNT_BINS: KernelSource = batch_kernel(
    "gridworks.raygrid.count_bins",
    wgsl_file!("kernels/count_bins.wgsl"),
    READS_WORDS,
    RAYS_PER_BINNED_TILE,
);

pub(super) const ORDER_RAYS: KernelSource = batch_kernel(
    "gridworks.raygrid.order_rays",
    wgsl_file!("kernels/order_rays.wgsl"),
    LIBRARY,
    RAYS_PER_ORDERED_TILE,
);

pub(super) const READ_FILTERS: KernelSource = batch_kernel(
    "gridworks.raygrid.read_filters",
    wgsl_file!("kernels/read_filters.wgsl"),
    LIBRARY,
    GROUP_SIZE,
);

/// What a form of `cast_rays` can do. Each costs time, so a batch gets only what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CastForm {
    /// Whether it reads a slice whose offset or stride is no multiple of 16 bytes.
    pub is_unaligned: bool,
    /// Whether it heeds sections, holes, sides and the rays' own filters.
    pub is_filtered: bool,
}

impl CastForm {
    pub const PLAIN: Self = Self::new(false, false);
    pub const ALL: [Self; 4] = [
        Self::PLAIN,
        Self::new(true, false),
        Self::new(false, true),
        Self::new(true, true),
    ];

    const fn new(is_unaligned: bool, is_filtered: bool) -> Self {
        Self {
            is_unaligned,
            is_filtered,
        }
    }

    pub const fn source(self) -> KernelSource {
        let library = if self.is_unaligned {
            READS_WORDS
        } else {
            READS_VECTORS
        };
        let root = wgsl_file!("kernels/cast_rays.wgsl");
        let mut source = batch_kernel("gridworks.raygrid.cast_rays", root, library, LANE_COUNT);
        source.constants = if self.is_filtered {
            FILTERED_CONSTANTS
        } else {
            PLAIN_CONSTANTS
        };
        source.cuda_entry(match (self.is_unaligned, self.is_filtered) {
            (false, false) => "cast_rays",
            (true, false) => "cast_unaligned_rays",
            (false, true) => "cast_filtered_rays",
            (true, true) => "cast_unaligned_filtered_rays",
        })
    }
}

pub(super) const CAST_AT_ONE_GRID: KernelSource = batch_kernel(
    "gridworks.raygrid.cast_at_one_grid",
    wgsl_file!("kernels/cast_at_one_grid.wgsl"),
    READS_VECTORS,
    LANE_COUNT,
);

pub(super) const CAST_LONG_RAYS: KernelSource = batch_kernel(
    "gridworks.raygrid.cast_long_rays",
    wgsl_file!("kernels/cast_long_rays.wgsl"),
    READS_WORDS,
    1,
)
.cuda_strided();

/// The parameters of every kernel of a batch. `kernels/batch.wgsl` says what each means.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct CastParams {
    pub rays: SliceParams,
    pub filters: SliceParams,
    pub rays_per_lane: u32,
    pub layers: u32,
    pub any_hit: u32,
    pub is_binned: u32,
    pub first_filter: u32,
    pub back_faces: u32,
    pub has_outcomes: u32,
}

/// Every kernel of this file. Each also runs on CUDA.
pub(crate) const KERNELS: &[KernelSource] = &[
    COPY_COUNT,
    COUNT_BINS,
    ORDER_RAYS,
    READ_FILTERS,
    CastForm::ALL[0].source(),
    CastForm::ALL[1].source(),
    CastForm::ALL[2].source(),
    CastForm::ALL[3].source(),
    CAST_AT_ONE_GRID,
    CAST_LONG_RAYS,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::summary::CastSummary;
    use crate::gpu::tables::TreeHeader as RayGridTreeHeader;
    use crate::ray::{Hit as RayGridHit, Ray as RayGridRay};
    use crate::scene::tree::TreeNode as RayGridTreeNode;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::{assert_in_ptx, wgsl_layout};
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    const CAST_RAYS: KernelSource = CastForm::PLAIN.source();

    #[test]
    fn rays_and_hits_have_the_same_layout_in_wgsl() {
        assert_layout!(
            CAST_RAYS,
            RayGridRay {
                origin,
                start,
                direction,
                end
            }
        );
        assert_layout!(
            CAST_RAYS,
            RayGridHit {
                normal,
                distance,
                barycentrics,
                triangle,
                instance
            }
        );
    }

    #[test]
    fn a_scene_has_the_same_layout_in_wgsl() {
        assert_layout!(
            CAST_RAYS,
            RayGridTreeNode {
                low,
                layers,
                high,
                instance_or_axis
            }
        );
        assert_layout!(
            CAST_RAYS,
            RayGridTreeHeader {
                leaf_count,
                slack,
                first_family,
                family_count,
                first_instance,
                has_moving_meshes,
                padding
            }
        );
    }

    #[test]
    fn params_have_the_same_layout_in_every_language() {
        assert_uniform_layout!(
            CAST_RAYS,
            CastParams {
                rays,
                filters,
                rays_per_lane,
                layers,
                any_hit,
                is_binned,
                first_filter,
                back_faces,
                has_outcomes
            }
        );
    }

    #[test]
    fn the_summary_has_the_same_layout_in_wgsl() {
        assert_layout!(COPY_COUNT, CastSummary { excess_count });
    }

    #[test]
    fn the_queues_words_follow_its_counters() {
        let queue = wgsl_layout(&CAST_RAYS, "Queue");
        let (name, offset_bytes) = queue.fields.last().unwrap();
        assert_eq!(name, "words");
        assert_eq!(*offset_bytes, size_of::<u32>() * QUEUE_COUNTER_COUNT);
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
