//! The chunks that are built, linked as the quadtree that they form.
//!
//! [`ChunkTree::insert`] adds to it here, and [`ChunkTree::select`] prunes it in `select.rs`.

use super::viewer::Bounds;
use crate::world::chunks::ChunkKey;
use crate::world::column_rect::ColumnRect;
use glam::Vec3;
use slab::Slab;

/// What is known of a chunk once its mesh is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Built {
    /// How many triangles the mesh has.
    pub triangle_count: u32,
    /// The lowest and the highest Y of the mesh, from
    /// [`ChunkMesh::heights`](super::ChunkMesh::heights).
    pub heights: Option<[i32; 2]>,
}

/// The part that a built chunk plays in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The chunk is drawn.
    Shown,
    /// The chunk's children are drawn in its place.
    Split,
    /// The chunk is kept until its siblings are built, or there are triangles to spare.
    Waiting,
}

/// A built chunk.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub key: ChunkKey,
    pub triangle_count: u32,
    pub bounds: Bounds,
    pub role: Role,
    /// Whether the chunk is one of the empty ones at the top of an endless world's tree.
    pub is_placeholder: bool,
    /// The slot of the child in each [`quadrant`], if that is built.
    pub children: [Option<u32>; 4],
}

impl Node {
    /// The slots of the children that are built.
    pub fn built_children(&self) -> impl Iterator<Item = u32> {
        self.children.into_iter().flatten()
    }

    /// The children that lie in a world of `size` columns, and are not built.
    pub fn unbuilt_children(&self, size: [u32; 2]) -> impl Iterator<Item = ChunkKey> {
        let children = self.key.children(size);
        children.filter(|&child| self.children[quadrant(child, child.level)].is_none())
    }
}

/// Chooses which of a world's chunks to show, to build and to let go.
///
/// A selection looks nothing up by key, and reports only changes.
#[derive(Clone, Debug)]
pub struct ChunkTree {
    columns: ColumnRect,
    /// The size of the world, in columns.
    pub(super) size: [u32; 2],
    pub(super) nodes: Slab<Node>,
    /// The slot of the root, once that is built.
    pub(super) root: Option<u32>,
}

impl ChunkTree {
    /// A tree for a world that has `columns`, of which nothing is built.
    pub fn new(columns: ColumnRect) -> Self {
        Self {
            columns,
            size: columns.size(),
            nodes: Slab::new(),
            root: None,
        }
    }

    /// Adds or renews a chunk that a selection has asked for. Returns `false` if its parent has
    /// been dropped since.
    #[must_use]
    pub fn insert(&mut self, key: ChunkKey, built: Built) -> bool {
        let bounds = self.bounds_of(key, built.heights);
        let vacant_slot = self.nodes.vacant_key() as u32;
        let Some(link) = self.link_to(key) else {
            return false;
        };

        if let Some(slot) = *link {
            let node = &mut self.nodes[slot as usize];
            node.triangle_count = built.triangle_count;
            node.bounds = bounds;
        } else {
            *link = Some(vacant_slot);
            self.nodes.insert(Node {
                key,
                triangle_count: built.triangle_count,
                bounds,
                role: Role::Waiting,
                is_placeholder: key.is_placeholder(self.columns),
                children: [None; 4],
            });
        }
        true
    }

    pub(super) fn node(&self, slot: u32) -> &Node {
        &self.nodes[slot as usize]
    }

    fn bounds_of(&self, key: ChunkKey, heights: Option<[i32; 2]>) -> Bounds {
        // A coarse chunk may have missed all that stands in it, at any height.
        let [bottom, top] = heights.unwrap_or([i16::MIN.into(), i16::MAX.into()]);
        let columns = key.columns(self.columns);
        let corner = columns.min.as_vec2();
        let end = columns.end.as_vec2();
        Bounds {
            min: Vec3::new(corner.x, bottom as f32, corner.y),
            max: Vec3::new(end.x, top as f32, end.y),
        }
    }

    /// The place that holds the slot of `key`, or `None` if one of its ancestors is not built.
    fn link_to(&mut self, key: ChunkKey) -> Option<&mut Option<u32>> {
        let root_level = ChunkKey::root(self.size).level;
        if key.level == root_level {
            return Some(&mut self.root);
        }

        let mut parent = self.root?;
        for level in (key.level + 1..root_level).rev() {
            parent = self.node(parent).children[quadrant(key, level)]?;
        }
        let children = &mut self.nodes[parent as usize].children;
        Some(&mut children[quadrant(key, key.level)])
    }
}

/// The quadrant that the ancestor of `key` at `level` takes up in its parent, counted row by row.
fn quadrant(key: ChunkKey, level: u32) -> usize {
    let levels_up = level - key.level;
    let x = (key.index[0] >> levels_up) as usize & 1;
    let z = (key.index[1] >> levels_up) as usize & 1;
    2 * z + x
}
