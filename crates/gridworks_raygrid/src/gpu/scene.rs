//! A scene in a GPU's buffers: [`GpuScene`].
//!
//! The tree and the instances are uploaded for each scene, and the grids stay in a [`GridPool`].

use super::grid_pool::{GridId, GridPool, ItemCounts, PoolContent};
use super::tables::{Row, Tables, distinct_blocks};
use crate::error::RayGridError;
use crate::grid::ray_grid::RayGrid;
use crate::scene::snapshot::{Scene, SceneData};
use crate::scene::tree::TreeNode;
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec3, Vec3, Vec4};
use gridworks_gpu::{Buffer, Device, GpuError};
use std::collections::HashSet;
use std::sync::{Arc, Weak};

/// How many storage buffers a [`GpuScene`] binds.
pub const SCENE_BUFFER_COUNT: usize = 5;

/// A [`Scene`] on a GPU, which keeps its grids there from one scene to the next.
///
/// A grid is uploaded when it first appears. The buffers are made anew, with only the grids in use,
/// when they are full or more than half of what they hold is unused. So give each of several
/// unrelated scenes a separate `GpuScene`.
pub struct GpuScene<D: Device> {
    device: D,
    /// The scene that the buffers hold.
    current: Weak<SceneData>,
    /// The items of the grids that the current scene uses.
    used: ItemCounts,
    /// Whether the sections of all its instances are solid.
    is_solid: bool,
    keeps_surfaces: bool,
    instances: InstanceBuffers<D>,
    pool: GridPool<D>,
}

impl<D: Device> GpuScene<D> {
    /// An empty scene.
    ///
    /// # Errors
    /// If the device cannot allocate the buffers.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        let no_items = ItemCounts::default();
        let pool = GridPool::new(device, no_items, no_items)?;
        let instances = InstanceBuffers::new(device, &Scene::default().data, &pool, false)?;
        Ok(Self {
            device: device.clone(),
            current: Weak::new(),
            used: no_items,
            is_solid: true,
            keeps_surfaces: false,
            instances,
            pool,
        })
    }

    /// Sets whether the next [updates](Self::update) upload the surface of every mesh, which a
    /// shader needs for `raygrid_surface`. Otherwise only those of meshes with holes go to the GPU.
    pub fn keep_surfaces(&mut self, keeps_surfaces: bool) {
        if keeps_surfaces != self.keeps_surfaces {
            self.keeps_surfaces = keeps_surfaces;
            self.current = Weak::new();
        }
    }

    /// Uploads `scene`, which costs nothing if the buffers hold that one already. Passes that were
    /// recorded earlier keep the scene that they were given, even within one submission.
    ///
    /// # Errors
    /// If the device fails or has no room. The buffers then hold the scene that they held before.
    /// If the error [is for want of room](RayGridError::is_too_small), cast on the CPU instead.
    pub fn update(&mut self, scene: &Scene) -> Result<(), RayGridError> {
        let device = &self.device;
        let scene = &scene.data;
        if self.current.as_ptr() == Arc::as_ptr(scene) {
            return Ok(());
        }

        let keeps_surfaces = self.keeps_surfaces;
        let content = PoolContent {
            grids: distinct_grids(scene),
            blocks: distinct_blocks(scene, keeps_surfaces),
        };
        let used = content.item_counts();

        let filled = self.pool.filled_with(&content);
        let is_mostly_unused = filled.bytes() > 2 * used.bytes();
        if self.pool.has_room_for(filled) && !is_mostly_unused {
            self.pool.add_missing(device, &content)?;
            self.instances = InstanceBuffers::new(device, scene, &self.pool, keeps_surfaces)?;
        } else {
            // The first set of grids may be the only one, so it gets no spare room.
            let wanted = if self.pool.is_empty() {
                used
            } else {
                used.with_spare_room()
            };
            let mut pool = GridPool::new(device, used, wanted)?;
            pool.add_missing(device, &content)?;
            self.instances = InstanceBuffers::new(device, scene, &pool, keeps_surfaces)?;
            self.pool = pool;
        }

        self.current = Arc::downgrade(scene);
        self.used = used;
        self.is_solid = scene.is_solid;
        Ok(())
    }

    /// The buffers that [`traversal_wgsl`](crate::traversal_wgsl) reads, in the order of its
    /// bindings. Any [update](Self::update) to another scene replaces some of them.
    pub fn buffers(&self) -> [&D::Storage; SCENE_BUFFER_COUNT] {
        [
            &self.instances.nodes,
            &self.instances.placements,
            &self.pool.words,
            &self.pool.cells,
            &self.pool.triangles,
        ]
    }

    /// The buffer of the scene's tree.
    pub(super) fn tree_buffer(&self) -> &D::Storage {
        &self.instances.nodes
    }

    /// Whether no instance has holes, or sections that are not in all layers.
    pub(super) fn is_solid(&self) -> bool {
        self.is_solid
    }

    /// The size of the grids that the scene uses.
    pub(super) fn used_bytes(&self) -> usize {
        self.used.bytes()
    }
}

/// The grids of the instances that a ray can meet, once each.
fn distinct_grids(scene: &SceneData) -> Vec<&Arc<RayGrid>> {
    let mut seen = HashSet::new();
    let mut grids = Vec::new();
    for leaf in scene.tree.leaves() {
        if leaf.layers == 0 {
            continue;
        }
        let member = scene.members[leaf.instance_or_axis as usize];
        let grid = &scene.instances[member.instance as usize].grid;
        let is_new = seen.insert(GridId::of(grid));
        if is_new {
            grids.push(grid);
        }
    }
    grids
}

/// A scene's tree and tables, and a placement for each of its leaves.
///
/// Each scene gets new buffers, since an upload to the old ones would land ahead of passes that
/// still need their contents.
struct InstanceBuffers<D: Device> {
    nodes: Buffer<D, Row>,
    placements: Buffer<D, Placement>,
}

impl<D: Device> InstanceBuffers<D> {
    fn new(
        device: &D,
        scene: &SceneData,
        pool: &GridPool<D>,
        keeps_surfaces: bool,
    ) -> Result<Self, GpuError> {
        // The buffer comes first, so that a scene that is too large is refused before any work.
        let leaves = scene.tree.leaves();
        let mut placements =
            Buffer::with_capacity(device, "gridworks.raygrid.placements", leaves.len())?;
        let mut tables = Tables::new(scene, pool, keeps_surfaces);
        let leaf_placements: Vec<Placement> = leaves
            .iter()
            .map(|leaf| Placement::new(leaf, scene, pool, &mut tables))
            .collect();
        placements.upload(&leaf_placements)?;

        let nodes = Buffer::from_slice(device, "gridworks.raygrid.nodes", &tables.finish())?;
        Ok(Self { nodes, placements })
    }
}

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
    fn new<D: Device>(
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
}
