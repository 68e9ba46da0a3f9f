//! A scene in a GPU's buffers: [`GpuScene`].
//!
//! The tree and the instances are uploaded for each scene, and the grids stay in a [`GridPool`].

use super::grid_pool::{GridId, GridPool, ItemCounts, PoolContent};
use super::placement::Placement;
use super::tables::{Row, Tables, distinct_blocks};
use crate::error::RayGridError;
use crate::grid::ray_grid::RayGrid;
use crate::moving::gpu::input::{BufferTriangles, TriangleSummary};
use crate::moving::gpu::layout::MovingLayout;
use crate::moving::gpu::state::{GpuMoving, MovingUpdate};
use crate::scene::snapshot::{Scene, SceneData};
use gridworks_gpu::{Buffer, Device, GpuError, Recorder};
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
    /// The layers of its tree's leaf if there is only one, and otherwise none.
    only_leafs_layers: u32,
    /// Whether a ray can meet any grid.
    has_grids: bool,
    keeps_surfaces: bool,
    moving: GpuMoving<D>,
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
        let pool = GridPool::new(device, no_items, no_items, 0)?;
        let instances = InstanceBuffers::new(device, &Scene::default().data, &pool, false)?;
        Ok(Self {
            device: device.clone(),
            current: Weak::new(),
            used: no_items,
            is_solid: true,
            only_leafs_layers: 0,
            has_grids: false,
            keeps_surfaces: false,
            moving: GpuMoving::new(device)?,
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
    /// Moving meshes are the exception: they are posed by a submission of their own, which comes
    /// ahead of all that is not submitted yet. [`Self::record_update`] poses them in order.
    ///
    /// # Errors
    /// If the device fails or has no room. The buffers then hold the scene that they held before,
    /// or else `scene` without its moving meshes. If the error
    /// [is for want of room](RayGridError::is_too_small), cast on the CPU instead.
    pub fn update(&mut self, scene: &Scene) -> Result<(), RayGridError> {
        scene.data.moving.note_read();
        if self.holds(scene) {
            return Ok(());
        }
        if scene.data.moving.is_empty() {
            self.upload(&scene.data, 0)?;
            self.moving.release();
            return Ok(());
        }

        // Even after an error, what has been recorded must run, to leave the cells in order.
        let mut result = Ok(());
        self.device.clone().submit(|recorder| {
            result = self.record_update(recorder, scene, &[]);
            Ok::<_, GpuError>(())
        })?;
        result
    }

    /// Does what [`Self::update`] does, but records the passes that pose the moving meshes. They
    /// must be submitted. Only the meshes that have changed cost any work.
    ///
    /// Each of `buffers` has the index of an instance from
    /// [`MovingMesh::from_triangles`](crate::MovingMesh::from_triangles), and the triangles that it
    /// has on this GPU. Their trees are built anew, even if the scene is the same.
    ///
    /// # Errors
    /// Where [`Self::update`] fails. Also if a buffer fails its [check](BufferTriangles::check) or
    /// names any other instance, and nothing changes then.
    pub fn record_update(
        &mut self,
        recorder: &mut impl Recorder<D>,
        scene: &Scene,
        buffers: &[(u32, BufferTriangles<D>)],
    ) -> Result<(), RayGridError> {
        if self.holds(scene) && buffers.is_empty() {
            return Ok(());
        }
        let layout = MovingLayout::new(&self.device, &scene.data, buffers)?;
        let is_new = !self.holds(scene) || layout != self.moving.layout;
        if is_new {
            self.upload(&scene.data, layout.row_count)?;
        }

        let update = MovingUpdate {
            scene: &scene.data.moving,
            buffers,
            first_leaf: scene.data.tree.leaves().len() as u32,
            cells: &*self.pool.cells,
        };
        let result = self
            .moving
            .record(recorder, &update, is_new.then_some(layout));
        if result.is_err() {
            self.current = Weak::new();
        }
        result
    }

    /// Whether the last update was to `scene` or to a clone of it.
    pub fn holds(&self, scene: &Scene) -> bool {
        self.current.as_ptr() == Arc::as_ptr(&scene.data)
    }

    /// For each of the buffers that [`Self::record_update`] was last given, in their order: its one
    /// [`TriangleSummary`].
    pub fn triangle_summaries(&self) -> &[Buffer<D, TriangleSummary>] {
        &self.moving.summaries
    }

    /// Builds now the kernels that would otherwise wait for the first moving mesh.
    ///
    /// # Errors
    /// If the device refuses a kernel.
    pub fn compile_all(&self) -> Result<(), RayGridError> {
        Ok(self.moving.compile()?)
    }

    /// Uploads all but the moving meshes, and makes room for their `moving_rows`.
    fn upload(&mut self, scene: &Arc<SceneData>, moving_rows: usize) -> Result<(), RayGridError> {
        let device = &self.device;
        let keeps_surfaces = self.keeps_surfaces;
        let content = PoolContent {
            grids: distinct_grids(scene),
            blocks: distinct_blocks(scene, keeps_surfaces),
        };
        let used = content.item_counts();

        let filled = self.pool.filled_with(&content);
        let needed_bytes = used.bytes() + size_of::<Row>() * moving_rows;
        let is_mostly_unused = filled.bytes() > 2 * needed_bytes;
        let has_room = self.pool.has_room_for(filled) && moving_rows <= self.pool.moving_rows;
        if has_room && !is_mostly_unused {
            self.pool.add_missing(device, &content)?;
            self.instances = InstanceBuffers::new(device, scene, &self.pool, keeps_surfaces)?;
        } else {
            // The first set of grids may be the only one, so it gets no spare room.
            let wanted = if self.pool.is_empty() {
                used
            } else {
                used.with_spare_room()
            };
            let moving_rows = self.pool.next_moving_rows(device, moving_rows, used.cells);
            let mut pool = GridPool::new(device, used, wanted, moving_rows)?;
            pool.add_missing(device, &content)?;
            self.instances = InstanceBuffers::new(device, scene, &pool, keeps_surfaces)?;
            self.pool = pool;
            self.moving.forget_cells();
        }

        self.current = Arc::downgrade(scene);
        self.used = used;
        self.has_grids = !content.grids.is_empty();
        self.is_solid = scene.is_solid;
        self.only_leafs_layers = match scene.tree.leaves() {
            [leaf] => leaf.layers,
            _ => 0,
        };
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

    /// Whether the scene has just one subgrid, and that is in one of `layers`.
    pub(super) fn is_one_grid_in(&self, layers: u32) -> bool {
        self.only_leafs_layers & layers != 0
    }

    /// Whether no instance has holes, or sections that are not in all layers.
    pub(super) fn is_solid(&self) -> bool {
        self.is_solid
    }

    /// Whether a ray can meet any grid.
    pub(super) fn has_grids(&self) -> bool {
        self.has_grids
    }

    /// Whether a ray can meet any moving mesh.
    pub(crate) fn has_moving_meshes(&self) -> bool {
        self.moving.layout.row_count > 0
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

/// A scene's tree and tables, and a placement for each of its leaves and then each moving mesh.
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
        let count = leaves.len() + scene.moving.members.len();
        let mut placements = Buffer::with_capacity(device, "gridworks.raygrid.placements", count)?;
        let mut tables = Tables::new(scene, pool, keeps_surfaces);
        let mut leaf_placements: Vec<Placement> = leaves
            .iter()
            .map(|leaf| Placement::new(leaf, scene, pool, &mut tables))
            .collect();
        for member in &scene.moving.members {
            leaf_placements.push(Placement::of_moving(member, scene, &mut tables));
        }
        placements.upload(&leaf_placements)?;

        let nodes = Buffer::from_slice(device, "gridworks.raygrid.nodes", &tables.finish())?;
        Ok(Self { nodes, placements })
    }
}
