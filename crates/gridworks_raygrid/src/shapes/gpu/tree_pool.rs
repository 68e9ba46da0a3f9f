//! The trees of a scene's rigid meshes in one buffer, and where each instance has its own:
//! [`TreePool`].

use crate::box_tree::lazy::TreeView;
use crate::gpu::grid_pool::GridId;
use crate::grid::ray_grid::RayGrid;
use crate::scene::snapshot::SceneData;
use crate::shapes::reach::MeshFrame;
use crate::shapes::search::SceneShapes;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use gridworks_gpu::{Buffer, Device, GpuError};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// The `triangles_row` of a tree whose slots are its mesh's triangles.
pub(super) const NO_ROW: u32 = u32::MAX;

/// The unit of the pool's buffer.
type Row = [u32; 4];

/// Each tree starts at a multiple of this, so that no node lies across two lines of the cache.
const ROWS_PER_NODE: usize = 8;

const ROWS_LABEL: &str = "gridworks.raygrid.tree_rows";
const MESHES_LABEL: &str = "gridworks.raygrid.placed_meshes";

/// All that a shape query needs of the instance in one leaf of the scene's tree.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PlacedMesh {
    /// The rows of the instance's transform.
    pub rows: [Vec4; 3],
    /// Each holds a gradient of its [`MeshFrame`], then that axis of the scales.
    pub gradients: [Vec4; 3],
    pub extent: f32,
    // Where the three parts of its tree start in the pool.
    pub nodes_row: u32,
    pub corners_row: u32,
    pub triangles_row: u32,
}

struct PooledTree {
    nodes_row: u32,
    corners_row: u32,
    triangles_row: u32,
    /// This keeps the grid's address from being used again.
    _allocation: Weak<RayGrid>,
}

/// A mesh that a scene uses, with its tree as that stands.
struct UsedMesh<'a> {
    grid: &'a Arc<RayGrid>,
    tree: TreeView<'a>,
}

/// Trees one after another: each has its nodes, its corners and the indices of its triangles.
///
/// Uploads land ahead of passes that were recorded earlier, so what has been written never changes.
/// The buffer is made anew when it is full, or when more than half of it is unused.
pub(super) struct TreePool<D: Device> {
    device: D,
    pub rows: Buffer<D, Row>,
    /// There is one for each leaf of the scene's tree.
    pub meshes: Buffer<D, PlacedMesh>,
    filled_count: usize,
    trees: HashMap<GridId, PooledTree>,
    /// The scene that the buffers hold.
    current: Weak<SceneData>,
    /// The meshes of which they hold only a stand-in.
    unbuilt: Vec<Weak<RayGrid>>,
}

impl<D: Device> TreePool<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Self::with_capacity(device, 1)
    }

    fn with_capacity(device: &D, row_count: usize) -> Result<Self, GpuError> {
        Ok(Self {
            device: device.clone(),
            rows: Buffer::with_capacity(device, ROWS_LABEL, row_count)?,
            meshes: Buffer::new(device, MESHES_LABEL)?,
            filled_count: 0,
            trees: HashMap::new(),
            current: Weak::new(),
            unbuilt: Vec::new(),
        })
    }

    /// Uploads what is missing for a scene, and each tree that has been built since its stand-in.
    pub fn update(&mut self, shapes: SceneShapes) -> Result<(), GpuError> {
        let scene = &shapes.scene().data;
        let mut unbuilt = self.unbuilt.iter().filter_map(Weak::upgrade);
        let has_new_tree = unbuilt.any(|grid| grid.tree.built().is_some());
        if self.current.as_ptr() == Arc::as_ptr(scene) && !has_new_tree {
            return Ok(());
        }

        self.current = Weak::new();
        let meshes = used_meshes(shapes);
        self.make_room(&meshes)?;
        self.unbuilt.clear();
        for mesh in meshes.values() {
            if !self.holds(mesh) {
                self.append(mesh)?;
            }
            if mesh.tree.triangles.is_none() {
                self.unbuilt.push(Arc::downgrade(mesh.grid));
            }
        }
        self.meshes = Buffer::from_slice(&self.device, MESHES_LABEL, &self.placed_meshes(scene))?;
        self.current = Arc::downgrade(scene);
        Ok(())
    }

    fn holds(&self, mesh: &UsedMesh) -> bool {
        let is_stand_in = mesh.tree.triangles.is_none();
        let pooled = self.trees.get(&GridId::of(mesh.grid));
        pooled.is_some_and(|pooled| is_stand_in == (pooled.triangles_row == NO_ROW))
    }

    fn make_room(&mut self, meshes: &HashMap<GridId, UsedMesh>) -> Result<(), GpuError> {
        let mut used_count = 0;
        let mut filled_count = self.filled_count;
        for mesh in meshes.values() {
            used_count += row_count(mesh.tree);
            if !self.holds(mesh) {
                filled_count += row_count(mesh.tree);
            }
        }
        if filled_count <= self.rows.capacity() && filled_count <= 2 * used_count {
            return Ok(());
        }

        // Kernels index the rows with a `u32`.
        let max_count = Buffer::<D, Row>::max_capacity(&self.device).min(NO_ROW as usize);
        let bytes_of = Buffer::<D, Row>::bytes_of;
        if used_count > max_count {
            return Err(GpuError::TooLarge {
                label: ROWS_LABEL,
                bytes: bytes_of(used_count),
                limit: bytes_of(max_count),
            });
        }

        // The first set of meshes may be the only one, so it gets no spare room.
        let is_first = self.trees.is_empty();
        let spare_count = if is_first { 0 } else { used_count / 2 };
        *self = Self::with_capacity(&self.device, (used_count + spare_count).min(max_count))?;
        Ok(())
    }

    fn append(&mut self, mesh: &UsedMesh) -> Result<(), GpuError> {
        let mut next_row = self.filled_count;
        let mut write = |bytes: &[u8]| {
            let first_row = next_row;
            next_row += bytes.len().div_ceil(size_of::<Row>());
            let offset_bytes = Buffer::<D, Row>::bytes_of(first_row);
            self.device.write(&self.rows, offset_bytes, bytes)?;
            Ok::<u32, GpuError>(first_row as u32)
        };
        let pooled = PooledTree {
            nodes_row: write(bytemuck::cast_slice(mesh.tree.nodes))?,
            corners_row: write(bytemuck::cast_slice(mesh.tree.corners))?,
            triangles_row: match mesh.tree.triangles {
                Some(triangles) => write(bytemuck::cast_slice(triangles))?,
                None => NO_ROW,
            },
            _allocation: Arc::downgrade(mesh.grid),
        };
        self.trees.insert(GridId::of(mesh.grid), pooled);
        self.filled_count += row_count(mesh.tree);
        Ok(())
    }

    fn placed_meshes(&self, scene: &SceneData) -> Vec<PlacedMesh> {
        let mut placed = Vec::with_capacity(scene.tree.leaves().len());
        for leaf in scene.tree.leaves() {
            if leaf.layers == 0 {
                // No query reaches such a leaf, and it may have no instance.
                placed.push(PlacedMesh::zeroed());
                continue;
            }
            let index = scene.members[leaf.instance_or_axis as usize].instance as usize;
            let instance = &scene.instances[index];
            let transform = instance.world_from_local;
            let frame = MeshFrame::new(transform, scene.inverses[index], instance.grid.bounds);
            let row = |axis| {
                transform
                    .matrix3
                    .row(axis)
                    .extend(transform.translation[axis])
            };
            let gradient = |axis| frame.gradients.col(axis).extend(frame.scales[axis]);
            let pooled = &self.trees[&GridId::of(&instance.grid)];
            placed.push(PlacedMesh {
                rows: [0, 1, 2].map(row),
                gradients: [0, 1, 2].map(gradient),
                extent: frame.extent,
                nodes_row: pooled.nodes_row,
                corners_row: pooled.corners_row,
                triangles_row: pooled.triangles_row,
            });
        }
        placed
    }
}

/// The meshes of the rigid instances that a query can meet.
fn used_meshes(shapes: SceneShapes<'_>) -> HashMap<GridId, UsedMesh<'_>> {
    let scene = &shapes.scene().data;
    let mut meshes = HashMap::new();
    for leaf in scene.tree.leaves() {
        if leaf.layers == 0 {
            continue;
        }
        let member = scene.members[leaf.instance_or_axis as usize];
        let grid = &scene.instances[member.instance as usize].grid;
        meshes.entry(GridId::of(grid)).or_insert_with(|| UsedMesh {
            grid,
            tree: shapes.tree_of(grid),
        });
    }
    meshes
}

fn row_count(tree: TreeView) -> usize {
    let index_bytes = size_of_val(tree.triangles.unwrap_or_default());
    let bytes = size_of_val(tree.nodes) + size_of_val(tree.corners) + index_bytes;
    let row_count = bytes.div_ceil(size_of::<Row>());
    row_count.next_multiple_of(ROWS_PER_NODE)
}
