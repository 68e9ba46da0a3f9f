//! The parameters of the listing's kernels. Each struct has a twin in WGSL.

use crate::region::Region;
use encase::ShaderType;
use glam::UVec2;
use gridworks_gpu::SliceParams;

/// A [`Region`] as a part of a uniform.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct RegionParams {
    pub corner: UVec2,
    pub size: UVec2,
}

impl RegionParams {
    pub fn new(region: Region) -> Self {
        Self {
            corner: region.corner.into(),
            size: region.size.into(),
        }
    }

    pub fn to_region(self) -> Region {
        Region {
            corner: self.corner.into(),
            size: self.size.into(),
        }
    }
}

/// The parameters of `read_maps`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct MapsParams {
    pub tops: SliceParams,
    /// A map that is not given repeats `tops`.
    pub bottoms: SliceParams,
    pub ids: SliceParams,
    pub has_bottoms: u32,
    pub has_ids: u32,
    /// The bottom of every column, unless there are bottoms.
    pub base_height: f32,
    /// The highest id whose roof has an id too.
    pub max_id: u32,
}

/// The parameters of `decide_columns`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct DecideParams {
    /// The texels whose columns are decided.
    pub region: RegionParams,
    /// The texels that are on the device: `region`, and a margin of neighbours.
    pub stored: RegionParams,
    pub map_size: UVec2,
    pub shell: u32,
    /// The id of the last entry of the scales.
    pub last_id: u32,
    pub facade_class: u32,
    pub roof_offset: u32,
    /// Bit `scale - 1` is set for each scale above 1 that a class has.
    pub coarse_scales: u32,
    pub column_count: u32,
    /// A height at which the blocks of every scale start.
    pub datum: i32,
}

/// The parameters of `find_batches` and `list_voxels`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(crate) struct ListParams {
    pub region: RegionParams,
    /// The number of the voxel that goes to the start of the output.
    pub first_voxel: u32,
    pub voxel_capacity: u32,
    pub batch_count: u32,
    pub column_count: u32,
}
