//! What a GPU knows of one leaf of a scene's tree: its [`Placement`].
//!
//! `kernels/grids.wgsl` has its twin.

use super::grid_pool::GridPool;
use super::tables::Tables;
use crate::moving::scene::MovingMember;
use crate::scene::snapshot::SceneData;
use crate::scene::tree::TreeNode;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec3, Vec3, Vec4};
use gridworks_gpu::Device;

/// All that a walk needs of the instance in one leaf of the tree: its transform, the layout of its
/// grid, and where that grid lies in the pool.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Placement {
    /// Each holds a row of the inverse of the instance's matrix, then that axis of its translation.
    pub rows: [Vec4; 3],
    pub corner: Vec3,
    pub shift: u32,
    pub voxel_size: Vec3,
    pub margin: f32,
    pub top_counts: UVec3,
    pub first_entry: u32,
    pub instance: u32,
    pub first_triangle: u32,
    pub triangle_count: u32,
    pub key: u32,
    pub sections: u32,
    pub surface: u32,
    pub padding: UVec2,
}

impl Placement {
    pub fn new<D: Device>(
        leaf: &TreeNode,
        scene: &SceneData,
        pool: &GridPool<D>,
        tables: &mut Tables<D>,
    ) -> Self {
        if leaf.layers == 0 {
            // No ray reaches such a leaf, and it may have no instance.
            return Self::zeroed();
        }

        let member = scene.members[leaf.instance_or_axis as usize];
        let instance_index = member.instance;
        let instance = &scene.instances[instance_index as usize];
        let inverse = scene.inverses[instance_index as usize];
        let translation = instance.world_from_local.translation;
        let subgrid = member.subgrid as usize;
        let layout = instance.grid.subgrids[subgrid].parts.layout;
        let start = pool.start_of(&instance.grid, subgrid);
        let links = tables.link(instance);
        Self {
            rows: [
                inverse.row(0).extend(translation.x),
                inverse.row(1).extend(translation.y),
                inverse.row(2).extend(translation.z),
            ],
            corner: layout.corner,
            shift: layout.shift,
            voxel_size: layout.voxel_size,
            margin: layout.margin,
            top_counts: layout.top_counts,
            first_entry: start.words as u32,
            instance: instance_index,
            first_triangle: start.triangles as u32,
            triangle_count: instance.grid.triangles.len() as u32,
            key: links.key,
            sections: links.sections,
            surface: links.surface,
            padding: UVec2::ZERO,
        }
    }

    /// A moving mesh's placement has only what the filters need.
    pub fn of_moving<D: Device>(
        member: &MovingMember,
        scene: &SceneData,
        tables: &mut Tables<D>,
    ) -> Self {
        let links = tables.link(&scene.instances[member.instance as usize]);
        Self {
            instance: member.instance,
            key: links.key,
            sections: links.sections,
            surface: links.surface,
            ..Self::zeroed()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Placement as RayGridPlacement;
    use crate::gpu::sources::CastForm;
    use gridworks_gpu::assert_layout;

    #[test]
    fn a_placement_has_the_same_layout_in_wgsl() {
        assert_layout!(
            CastForm::PLAIN.source(),
            RayGridPlacement {
                rows,
                corner,
                shift,
                voxel_size,
                margin,
                top_counts,
                first_entry,
                instance,
                first_triangle,
                triangle_count,
                key,
                sections,
                surface,
                padding
            }
        );
    }
}
