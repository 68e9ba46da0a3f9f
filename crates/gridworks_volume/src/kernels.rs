//! The kernels of a listing. The header of each one's WGSL file says what it does.

use crate::rules::Shell;
use gridworks_gpu::{KernelSource, WgslFile, constants, wgsl_file};

/// One workgroup lists this many voxels.
pub(crate) const BATCH_VOXELS: u32 = 2048;
const OUTLINE: u32 = Shell::Outline as u32;
const EXPOSED: u32 = Shell::Exposed as u32;

const CONSTANTS: &[(&str, u32)] = constants![BATCH_VOXELS, OUTLINE, EXPOSED];
pub(crate) const PTX: &str = include_str!("kernels/volume.ptx");
const LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/column.wgsl"),
    wgsl_file!("kernels/listing.wgsl"),
];

const fn kernel(label: &'static str, root: WgslFile) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    unsafe { KernelSource::trusted(label, CONSTANTS, root, LIBRARY).with_ptx(PTX) }
}

pub(crate) const READ_MAPS: KernelSource = kernel(
    "gridworks.volume.read_maps",
    wgsl_file!("kernels/read_maps.wgsl"),
);
pub(crate) const DECIDE_COLUMNS: KernelSource = kernel(
    "gridworks.volume.decide_columns",
    wgsl_file!("kernels/decide_columns.wgsl"),
);
pub(crate) const FIND_BATCHES: KernelSource = kernel(
    "gridworks.volume.find_batches",
    wgsl_file!("kernels/find_batches.wgsl"),
);
pub(crate) const LIST_VOXELS: KernelSource = kernel(
    "gridworks.volume.list_voxels",
    wgsl_file!("kernels/list_voxels.wgsl"),
)
.per_group(BATCH_VOXELS);
pub(crate) const SUMMARIZE_VOXELS: KernelSource = kernel(
    "gridworks.volume.summarize_voxels",
    wgsl_file!("kernels/summarize_voxels.wgsl"),
);

/// Every kernel of this file. Each also runs on CUDA.
pub(crate) const KERNELS: &[KernelSource] = &[
    READ_MAPS,
    DECIDE_COLUMNS,
    FIND_BATCHES,
    LIST_VOXELS,
    SUMMARIZE_VOXELS,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::{DecideParams, ListParams, MapsParams, RegionParams};
    use crate::summary::{MapFaults, VoxelSummary};
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn kernels_and_params_agree_in_every_language() {
        for kernel in KERNELS {
            assert_in_ptx(kernel);
        }
        assert_uniform_layout!(LIST_VOXELS, RegionParams { corner, size });
        assert_uniform_layout!(
            LIST_VOXELS,
            ListParams {
                region,
                first_voxel,
                voxel_capacity,
                batch_count,
                column_count
            }
        );
        assert_uniform_layout!(
            DECIDE_COLUMNS,
            DecideParams {
                region,
                stored,
                map_size,
                shell,
                last_id,
                facade_class,
                roof_offset,
                coarse_scales,
                column_count,
                datum
            }
        );
    }

    #[test]
    fn the_structs_of_slices_agree_in_every_language() {
        assert_uniform_layout!(
            READ_MAPS,
            MapsParams {
                tops,
                bottoms,
                ids,
                has_bottoms,
                has_ids,
                base_height,
                max_id
            }
        );
        assert_layout!(
            READ_MAPS,
            MapFaults {
                invalid_count,
                excess_count
            }
        );
        assert_layout!(
            SUMMARIZE_VOXELS,
            VoxelSummary {
                voxel_count,
                needed_count,
                invalid_count,
                excess_count
            }
        );
    }

    #[test]
    fn kernels_are_portable() {
        for kernel in KERNELS {
            assert_portable(kernel);
        }
    }
}
