//! The parameters of the kernels that build and refit trees. Their WGSL twins say what each means.

use encase::ShaderType;
use glam::Vec4;
use gridworks_gpu::SliceParams;

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct BuildParams {
    pub vertices: SliceParams,
    pub corners: SliceParams,
    pub rows: [Vec4; 3],
    pub is_indexed: u32,
    pub root: u32,
    pub first_vertex: u32,
    pub pyramid_width: u32,
}

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct MergeParams {
    pub width: u32,
}

#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct PoseParams {
    pub first_task: u32,
    pub task_count: u32,
}
