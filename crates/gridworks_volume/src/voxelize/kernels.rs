//! The kernels that voxelize a mesh. The header of each one's WGSL file says what it does.

use super::grid::VOXEL_STEPS;
use crate::bricks::brick::BRICK_SIDE;
use crate::kernels::PTX;
use encase::ShaderType;
use glam::{IVec3, UVec3};
use gridworks_gpu::{KernelSource, WgslFile, constants, wgsl_file};

/// One invocation takes this many columns each way of a triangle's box, which make a tile.
const TILE_SIDE: u32 = 8;

const CONSTANTS: &[(&str, u32)] = constants![BRICK_SIDE, TILE_SIDE, VOXEL_STEPS];
const LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/mesh_slab.wgsl"),
    wgsl_file!("kernels/mesh_triangle.wgsl"),
];

const fn kernel(label: &'static str, root: WgslFile) -> KernelSource {
    // SAFETY: the kernels' loops end, and they have no workgroup memory. The PTX is made from them.
    unsafe { KernelSource::trusted(label, CONSTANTS, root, LIBRARY).with_ptx(PTX) }
}

pub(super) const COUNT_TILES: KernelSource = kernel(
    "gridworks.volume.count_tiles",
    wgsl_file!("kernels/count_tiles.wgsl"),
);
pub(super) const MARK_TILES: KernelSource = kernel(
    "gridworks.volume.mark_tiles",
    wgsl_file!("kernels/mark_tiles.wgsl"),
)
.cuda_strided();
pub(super) const FILL_COLUMNS: KernelSource = kernel(
    "gridworks.volume.fill_columns",
    wgsl_file!("kernels/fill_columns.wgsl"),
);
pub(super) const COUNT_BRICKS: KernelSource = kernel(
    "gridworks.volume.count_bricks",
    wgsl_file!("kernels/count_bricks.wgsl"),
);
pub(super) const WRITE_BRICKS: KernelSource = kernel(
    "gridworks.volume.write_bricks",
    wgsl_file!("kernels/write_bricks.wgsl"),
);

/// Every kernel of this file. Each also runs on CUDA.
pub(crate) const KERNELS: &[KernelSource] = &[
    COUNT_TILES,
    MARK_TILES,
    FILL_COLUMNS,
    COUNT_BRICKS,
    WRITE_BRICKS,
];

/// The parameters of all these kernels. A slab is some whole layers of bricks along Z.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct SlabParams {
    /// The corner of the grid, in steps from the mesh's origin.
    pub origin: IVec3,
    pub steps_per_unit: f32,
    /// The size of the whole grid, in voxels.
    pub grid_size: UVec3,
    pub triangle_count: u32,
    /// The size of the slab, in bricks.
    pub size: UVec3,
    pub first_layer: u32,
    pub brick_count: u32,
    /// 1 if the tiles mark the crossings of columns, and 0 if they mark the surface.
    pub marks_crossings: u32,
    pub id: u32,
    pub brick_capacity: u32,
    pub mask_capacity: u32,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bricks::brick::Brick;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn kernels_params_and_bricks_agree_in_every_language() {
        for kernel in KERNELS {
            assert_in_ptx(kernel);
        }
        assert_uniform_layout!(
            MARK_TILES,
            SlabParams {
                origin,
                steps_per_unit,
                grid_size,
                triangle_count,
                size,
                first_layer,
                brick_count,
                marks_crossings,
                id,
                brick_capacity,
                mask_capacity
            }
        );
        assert_layout!(
            WRITE_BRICKS,
            Brick {
                place,
                id,
                mask_start,
                palette_start,
                index_start,
                index_bits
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
