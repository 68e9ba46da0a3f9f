//! Shape queries on the CPU. Start at [`Scene::shapes`].

use super::hit::{ShapeHit, ShapeOutcome};
use super::probe::{Probe, TriangleId};
use super::query::{CAST, OVERLAP, ShapeQuery};
use super::reach::{MeshFrame, Reach};
use crate::box_tree::lazy::TreeView;
use crate::box_tree::walk::TreeWalk;
use crate::error::RayGridError;
use crate::grid::aabb::Aabb;
use crate::grid::ray_grid::RayGrid;
use crate::ray_filter::CastFilter;
use crate::scene::filter::SceneFilter;
use crate::scene::snapshot::Scene;
use glam::Vec3A;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;

/// A tree of up to this many triangles is built at once, since that is about as quick as starting a
/// task.
const MAX_SMALL_TREE: usize = 64;

/// Fewer queries are not worth another thread.
const MIN_QUERIES_PER_TASK: usize = 32;

/// Starts the build of a tree on another thread, and returns at once.
pub type SpawnBuild = fn(Box<dyn FnOnce() + Send>);

/// A [`Scene`] as shape queries see it. Make one with [`Scene::shapes`].
///
/// A rigid mesh gets a tree of boxes when a query first needs it, and keeps that. By default the
/// query builds it, and [`Self::building_trees_with`] moves that to the background.
///
/// ```
/// use glam::{Affine3A, Vec3};
/// use gridworks_core::TriangleMesh;
/// use gridworks_raygrid::{GridSettings, Instance, RayGrid, Scene, Shape, ShapeQuery};
/// use std::sync::Arc;
///
/// let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
/// let grid = Arc::new(RayGrid::build(mesh, &GridSettings::default())?);
/// let scene = Scene::new(vec![Instance::new(grid, Affine3A::IDENTITY)])?;
///
/// let drop = ShapeQuery::cast(Shape::sphere(0.5), Vec3::new(0.25, 3.0, 0.25), Vec3::NEG_Y);
/// let hit = scene.shapes().find(&drop)?.unwrap();
/// assert!((hit.distance - 2.5).abs() < 1e-5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct SceneShapes<'a> {
    scene: &'a Scene,
    spawn_build: Option<SpawnBuild>,
}

impl Scene {
    /// The way to shape casts, overlap tests and closest points at this scene.
    pub fn shapes(&self) -> SceneShapes<'_> {
        SceneShapes {
            scene: self,
            spawn_build: None,
        }
    }
}

impl<'a> SceneShapes<'a> {
    /// Leaves the builds of trees to `spawn_build`, so that no query waits for one.
    ///
    /// Until a mesh has its tree, queries search boxes around runs of its triangles as they stand.
    /// They find the same hits, more slowly.
    pub fn building_trees_with(mut self, spawn_build: SpawnBuild) -> Self {
        self.spawn_build = Some(spawn_build);
        self
    }

    /// The scene that is searched.
    pub fn scene(self) -> &'a Scene {
        self.scene
    }

    /// The first hit of a cast, the deepest of an overlap test, or the closest point. Of several
    /// that are equal, the first instance's first triangle wins.
    ///
    /// # Errors
    /// If the query is not [valid](ShapeQuery::is_valid).
    pub fn find(self, query: &ShapeQuery) -> Result<Option<ShapeHit>, RayGridError> {
        self.find_filtered(query, |_| true)
    }

    /// What [`Self::find`] gives, among the instances whose index `filter` accepts. The filter is
    /// asked only about instances whose box the query reaches.
    ///
    /// # Errors
    /// If the query is not [valid](ShapeQuery::is_valid).
    pub fn find_filtered(
        self,
        query: &ShapeQuery,
        mut filter: impl FnMut(u32) -> bool,
    ) -> Result<Option<ShapeHit>, RayGridError> {
        let mut search = Search::new(self, query, &mut filter, Keeps::Best)?;
        search.run();
        if query.kind == CAST && search.probe.start_again_if_sunk() {
            search.run();
        }
        Ok(search.probe.take_hit())
    }

    /// A hit for each instance that `filter` accepts and that the query's shape overlaps or touches
    /// where it starts, deepest first.
    ///
    /// # Errors
    /// If the query is not [valid](ShapeQuery::is_valid).
    pub fn find_overlaps(
        self,
        query: &ShapeQuery,
        mut filter: impl FnMut(u32) -> bool,
    ) -> Result<Vec<ShapeHit>, RayGridError> {
        if !query.is_valid() {
            return Err(RayGridError::BadShapeQuery);
        }
        let mut overlap = *query;
        overlap.kind = OVERLAP;

        // An instance has a leaf in the scene's tree for each of its subgrids.
        let mut seen = HashSet::new();
        let mut is_new = |instance| seen.insert(instance) && filter(instance);
        let mut hits = Vec::new();
        Search::new(self, &overlap, &mut is_new, Keeps::EachInstance(&mut hits))?.run();
        hits.sort_by_key(|hit| hit.instance);
        hits.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        Ok(hits)
    }

    /// Answers each of `queries`, on all of rayon's threads.
    pub fn find_batch(self, queries: &[ShapeQuery]) -> Vec<ShapeOutcome> {
        if self.spawn_build.is_none() && queries.len() > MIN_QUERIES_PER_TASK {
            // Otherwise the other threads would search the stand-in while one builds a tree.
            self.build_trees();
        }
        let layers = queries
            .iter()
            .fold(0, |layers, query| layers | query.layers);
        self.scene.data.moving.prepare_for_threads(layers);

        let queries = queries.par_iter().with_min_len(MIN_QUERIES_PER_TASK);
        let outcomes = queries.map(|query| ShapeOutcome::new(self.find(query)));
        outcomes.collect()
    }

    /// Answers again, on the CPU, each of `queries` whose outcome from a GPU is
    /// [`RayGridError::UnfinishedShapeQuery`].
    pub fn finish(self, queries: &[ShapeQuery], outcomes: &mut [ShapeOutcome]) {
        for (query, outcome) in queries.iter().zip(outcomes) {
            if outcome.is_unfinished() {
                *outcome = ShapeOutcome::new(self.find(query));
            }
        }
    }

    /// Builds or starts the tree of each rigid mesh that has none, ahead of the queries.
    pub fn build_trees(self) {
        for instance in self.scene.instances() {
            self.start_tree(&instance.grid);
        }
    }

    /// The tree of a rigid mesh, or its stand-in.
    #[inline]
    pub(super) fn tree_of(self, grid: &'a Arc<RayGrid>) -> TreeView<'a> {
        self.start_tree(grid);
        grid.tree.view(&grid.triangles)
    }

    #[inline]
    fn start_tree(self, grid: &Arc<RayGrid>) {
        if grid.tree.built().is_some() || !grid.tree.claim() {
            return;
        }
        match self.spawn_build {
            Some(spawn_build) if grid.triangles.len() > MAX_SMALL_TREE => {
                // A mesh that is dropped while its task waits needs no tree.
                let grid = Arc::downgrade(grid);
                spawn_build(Box::new(move || {
                    if let Some(grid) = grid.upgrade() {
                        grid.tree.build(&grid.triangles);
                    }
                }));
            }
            _ => grid.tree.build(&grid.triangles),
        }
    }
}

/// Which hits a search keeps.
enum Keeps<'a> {
    /// The best of all, which stays in the probe.
    Best,
    /// The best of each instance.
    EachInstance(&'a mut Vec<ShapeHit>),
}

/// One query's search of a whole scene.
struct Search<'a> {
    shapes: SceneShapes<'a>,
    probe: Probe,
    scene_filter: SceneFilter,
    filter: &'a mut dyn FnMut(u32) -> bool,
    keeps: Keeps<'a>,
}

impl<'a> Search<'a> {
    #[inline]
    fn new(
        shapes: SceneShapes<'a>,
        query: &ShapeQuery,
        filter: &'a mut dyn FnMut(u32) -> bool,
        keeps: Keeps<'a>,
    ) -> Result<Self, RayGridError> {
        if !query.is_valid() {
            return Err(RayGridError::BadShapeQuery);
        }
        let cast_filter = CastFilter {
            ignored: query.ignored,
            ..CastFilter::from(query.layers)
        };
        Ok(Self {
            shapes,
            probe: Probe::new(query),
            scene_filter: shapes.scene.data.resolve(cast_filter),
            filter,
            keeps,
        })
    }

    fn run(&mut self) {
        let reach = self.probe.reach(&MeshFrame::WORLD);
        self.search_rigid(&reach, 1, self.key_of_node(&reach, 1));
        if !self.shapes.scene.data.moving.is_empty() {
            self.search_moving(&reach);
        }
    }

    /// Searches the moving instances. Each is posed only if the query reaches a box of its joints.
    fn search_moving(&mut self, reach: &Reach) {
        let moving = &self.shapes.scene.data.moving;
        let top_level = moving.top_level();
        let keys_of = |node: &_| reach.keys(node);
        let mut walk = TreeWalk::new();
        while let Some(slots) = walk.next_leaf(&top_level.nodes, self.probe.limit, keys_of) {
            for slot in slots {
                let member = moving.member_at(top_level, slot);
                let limit = self.probe.limit;
                if member.layers & self.scene_filter.layers != 0
                    && self.admits(member.instance)
                    && member.mesh.may_meet(|bounds| reach.key(*bounds) <= limit)
                {
                    let tree = member.mesh.tree().into();
                    self.search_mesh(member.instance, tree, &MeshFrame::WORLD);
                }
            }
        }
    }

    /// The key of a node of the scene's tree. It is infinite if the node is in none of the layers.
    #[inline]
    fn key_of_node(&self, reach: &Reach, index: usize) -> f32 {
        let node = &self.shapes.scene.data.tree.nodes_from_root()[index - 1];
        if node.layers & self.scene_filter.layers == 0 {
            return f32::INFINITY;
        }
        reach.key(Aabb {
            low: node.low.into(),
            high: node.high.into(),
        })
    }

    /// Searches the rigid instances under a node of the scene's tree, the nearer child first.
    fn search_rigid(&mut self, reach: &Reach, index: usize, key: f32) {
        if key > self.probe.limit {
            return;
        }
        let scene = &*self.shapes.scene.data;
        if index >= scene.tree.leaves().len() {
            let leaf = &scene.tree.nodes_from_root()[index - 1];
            self.search_instance(scene.members[leaf.instance_or_axis as usize].instance);
            return;
        }

        let keys = [0, 1].map(|child| self.key_of_node(reach, 2 * index + child));
        let nearer = usize::from(keys[1] < keys[0]);
        for child in [nearer, 1 - nearer] {
            self.search_rigid(reach, 2 * index + child, keys[child]);
        }
    }

    fn admits(&mut self, instance: u32) -> bool {
        self.shapes.scene.data.admits(instance, &self.scene_filter) && (self.filter)(instance)
    }

    fn search_instance(&mut self, index: u32) {
        if !self.admits(index) {
            return;
        }
        let scene = &*self.shapes.scene.data;
        let instance = &scene.instances[index as usize];
        let inverse = scene.inverses[index as usize];
        let frame = MeshFrame::new(instance.world_from_local, inverse, instance.grid.bounds);
        self.search_mesh(index, self.shapes.tree_of(&instance.grid), &frame);
    }

    fn search_mesh(&mut self, instance: u32, tree: TreeView, frame: &MeshFrame) {
        let scene = &*self.shapes.scene.data;
        let triangle_filter = scene.triangle_filter(instance, &self.scene_filter);
        let probe = &mut self.probe;
        let reach = probe.reach(frame);
        let matrix = frame.world_from_local.matrix3;
        let offset = frame.world_from_local.translation - probe.position;

        let mut walk = TreeWalk::new();
        while let Some(slots) = walk.next_leaf(tree.nodes, probe.limit, |node| reach.keys(node)) {
            for slot in slots {
                let corners = &tree.corners[slot];
                let key = reach.key(Aabb::around(corners));
                if key > probe.limit {
                    continue;
                }
                let triangle = tree.triangle_in(slot);
                if triangle_filter.is_none_or(|filter| filter.has_triangle(triangle)) {
                    let corners = corners.map(|corner| matrix * Vec3A::from_vec4(corner) + offset);
                    probe.test(corners, key, TriangleId { instance, triangle });
                }
            }
        }

        if let Keeps::EachInstance(hits) = &mut self.keeps {
            hits.extend(probe.take_hit());
        }
    }
}
