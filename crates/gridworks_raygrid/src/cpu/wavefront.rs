//! Casts a batch on the CPU, with each thread taking many rays through each stage together.
//!
//! A lone ray waits on one load after another, and on branches that cannot be foreseen. Here each
//! stage prefetches what the next will load, and queues of the rays that go on take the place of
//! most branches. Start at [`Scene::cast_batch`].

use super::prefetch::prefetch;
use super::scene_cast::SceneCast;
use super::walk::Walk;
use crate::grid::parts::{Cell, ends_list, triangle_of};
use crate::grid::ray_grid::Triangle;
use crate::grid::voxel_map::Entry;
use crate::ray::{CheckedRay, HitQuery, Outcome, Ray};
use crate::ray_filter::{BackFaces, CastRequest};
use crate::scene::filter::TriangleFilter;
use crate::scene::snapshot::{Scene, SceneData};
use glam::UVec3;
use rayon::prelude::*;
use std::hint::select_unpredictable;

/// A thread takes this many rays together, whose state stays in a core's nearest caches.
const RAYS_PER_WAVE: usize = 256;

const WORDS_PER_CELL: usize = size_of::<Cell>() / size_of::<u32>();
const WORDS_PER_TRIANGLE: usize = size_of::<Triangle>() / size_of::<u32>();

impl Scene {
    /// Casts rays on the CPU's threads, and gives an outcome for each.
    pub fn cast_batch(&self, rays: &[Ray], query: HitQuery, layers: u32) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        self.cast_batch_into(rays, query, layers, &mut outcomes);
        outcomes
    }

    /// Casts rays on the CPU's threads, and replaces the contents of `outcomes` by an outcome for
    /// each. The vector's memory is kept from one batch to the next.
    pub fn cast_batch_into(
        &self,
        rays: &[Ray],
        query: HitQuery,
        layers: u32,
        outcomes: &mut Vec<Outcome>,
    ) {
        let request = CastRequest {
            query,
            layers,
            ..CastRequest::new(rays)
        };
        self.cast_request_into(&request, outcomes);
    }

    /// Casts a batch whose rays may have filters on the CPU's threads, and gives an outcome for
    /// each ray.
    pub fn cast_request(&self, request: &CastRequest) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        self.cast_request_into(request, &mut outcomes);
        outcomes
    }

    fn cast_request_into(&self, request: &CastRequest, outcomes: &mut Vec<Outcome>) {
        let rays = request.rays;
        outcomes.truncate(rays.len());
        let missing_count = rays.len() - outcomes.len();
        outcomes.par_extend(rayon::iter::repeat_n(Outcome::BAD_RAY, missing_count));

        let ray_waves = rays.par_chunks(RAYS_PER_WAVE);
        let outcome_waves = outcomes.par_chunks_mut(RAYS_PER_WAVE);
        ray_waves.zip(outcome_waves).enumerate().for_each_init(
            || Wavefront::new(&self.data, request),
            |wavefront, (wave, (rays, outcomes))| {
                wavefront.cast(&request.piece(wave * RAYS_PER_WAVE, rays), outcomes);
            },
        );
        self.data.cast_batch_at_moving(request, outcomes);
    }
}

/// The work that waits for one stage: up to one item for each ray of a wave.
///
/// Indices are taken modulo the capacity only to spare a check of the bounds.
struct WorkQueue<T> {
    items: [T; RAYS_PER_WAVE],
    count: usize,
}

impl<T: Copy + Default> WorkQueue<T> {
    fn new() -> Self {
        Self {
            items: [T::default(); RAYS_PER_WAVE],
            count: 0,
        }
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    fn as_slice(&self) -> &[T] {
        &self.items[..self.count]
    }

    #[inline(always)]
    fn push(&mut self, item: T) {
        self.push_if(true, item);
    }

    /// Writes the item either way, so as to need no branch. The queue must not be full.
    #[inline(always)]
    fn push_if(&mut self, is_kept: bool, item: T) {
        self.items[self.count % RAYS_PER_WAVE] = item;
        self.count += usize::from(is_kept);
    }

    /// Empties the queue, and gives what it held.
    #[inline(always)]
    fn take(&mut self) -> &[T] {
        let count = std::mem::take(&mut self.count);
        &self.items[..count]
    }

    /// Lets `step` change each item, and keeps those for which it returns true, without a branch.
    #[inline(always)]
    fn retain(&mut self, mut step: impl FnMut(&mut T) -> bool) {
        let mut kept_count = 0;
        for index in 0..self.count.min(RAYS_PER_WAVE) {
            let mut item = self.items[index];
            let is_kept = step(&mut item);
            self.items[kept_count % RAYS_PER_WAVE] = item;
            kept_count += usize::from(is_kept);
        }
        self.count = kept_count;
    }
}

/// A ray that has instances left to try.
struct ActiveRay {
    /// The index of the ray in its wave.
    index: usize,
    cast: SceneCast,
}

/// A walk that is on its way down the voxel map.
#[derive(Clone, Copy, Default)]
struct LookupWork {
    walk: u32,
    voxel: UVec3,
    /// The next entry covers `2^shift` voxels each way.
    shift: u32,
    entry_index: u32,
}

/// A walk that has found its next cell.
#[derive(Clone, Copy, Default)]
struct CellWork {
    walk: u32,
    cell_index: u32,
}

/// A walk that is part of the way through a cell's list.
#[derive(Clone, Copy, Default)]
struct ListWork {
    walk: u32,
    reference_index: u32,
}

/// A walk that has a triangle to test.
#[derive(Clone, Copy, Default)]
struct TriangleWork {
    walk: u32,
    triangle: u32,
}

/// The memory with which one thread casts wave after wave.
struct Wavefront<'a> {
    scene: &'a SceneData,
    query: HitQuery,
    /// Whether any ray may have to ask about each triangle that it meets.
    is_filtered: bool,
    active_rays: Vec<ActiveRay>,
    /// The instance that each active ray is in.
    instances: Vec<u32>,
    /// Each active ray's walk through that instance. The queues name a walk by its index here.
    walks: Vec<Walk<'a>>,
    /// The filter of each walk, unless the batch needs none.
    triangle_filters: Vec<Option<TriangleFilter<'a>>>,
    unfinished_walks: WorkQueue<u32>,
    lookups: WorkQueue<LookupWork>,
    cells: WorkQueue<CellWork>,
    lists: WorkQueue<ListWork>,
    triangles: WorkQueue<TriangleWork>,
}

impl<'a> Wavefront<'a> {
    fn new(scene: &'a SceneData, request: &CastRequest) -> Self {
        let has_filters = !request.filters.is_empty() || request.back_faces != BackFaces::Hit;
        Self {
            scene,
            query: request.query,
            is_filtered: has_filters || !scene.is_solid,
            triangle_filters: Vec::new(),
            active_rays: Vec::new(),
            instances: Vec::new(),
            walks: Vec::new(),
            unfinished_walks: WorkQueue::new(),
            lookups: WorkQueue::new(),
            cells: WorkQueue::new(),
            lists: WorkQueue::new(),
            triangles: WorkQueue::new(),
        }
    }

    /// Casts one wave of up to [`RAYS_PER_WAVE`] rays.
    fn cast(&mut self, wave: &CastRequest, outcomes: &mut [Outcome]) {
        for (index, ray) in wave.rays.iter().enumerate() {
            let Some(ray) = CheckedRay::new(ray) else {
                outcomes[index] = Outcome::BAD_RAY;
                continue;
            };
            let cast = SceneCast::new(ray, self.scene.resolve(wave.filter_of(index)));
            self.active_rays.push(ActiveRay { index, cast });
        }

        while !self.active_rays.is_empty() {
            self.begin_walks(outcomes);
            self.run_walks();
            self.end_walks();
        }
    }

    /// Starts each active ray's walk through its next instance. A ray that has none left gets its
    /// outcome, and is no longer active.
    fn begin_walks(&mut self, outcomes: &mut [Outcome]) {
        let scene = self.scene;
        self.active_rays.retain_mut(|ray| {
            let Some(member) = ray.cast.next_member(scene) else {
                outcomes[ray.index] = Outcome::from(ray.cast.best_hit_in_world(scene));
                return false;
            };
            self.walks.push(ray.cast.begin_walk(scene, member));
            self.instances.push(member.instance);
            if self.is_filtered {
                let filter = scene.triangle_filter(member.instance, &ray.cast.filter);
                self.triangle_filters.push(filter);
            }
            true
        });
    }

    /// Takes all walks to their ends, a cell at a time.
    fn run_walks(&mut self) {
        for (index, walk) in self.walks.iter().enumerate() {
            self.unfinished_walks
                .push_if(walk.has_next_cell(), index as u32);
        }

        while !self.unfinished_walks.is_empty() {
            self.begin_lookups();
            while !self.lookups.is_empty() {
                self.descend_voxel_map();
            }

            self.step_through_cells();
            while !self.lists.is_empty() {
                self.read_next_references();
                self.test_triangles();
            }

            self.unfinished_walks
                .retain(|walk| self.walks[*walk as usize].has_next_cell());
        }
    }

    /// Hands the hit of each walk to its ray.
    fn end_walks(&mut self) {
        for (index, ray) in self.active_rays.iter_mut().enumerate() {
            let walk = &self.walks[index];
            let instance = self.instances[index];
            ray.cast
                .keep_best_hit(walk.best_hit(), instance, self.query);
        }
        self.walks.clear();
        self.instances.clear();
        self.triangle_filters.clear();
    }

    /// Starts each unfinished walk's lookup at the top level of the voxel map.
    #[inline(always)]
    fn begin_lookups(&mut self) {
        for &walk_index in self.unfinished_walks.as_slice() {
            let walk = &self.walks[walk_index as usize];
            let parts = &walk.subgrid.parts;
            let voxel = walk.next_voxel();
            let shift = parts.layout.shift;
            let entry_index = parts.layout.top_index(voxel >> shift);

            prefetch(&parts.entries, entry_index, 0);
            self.lookups.push(LookupWork {
                walk: walk_index,
                voxel,
                shift,
                entry_index: entry_index as u32,
            });
        }
    }

    /// Reads one entry for each lookup. A lookup that comes to a leaf moves to the queue of cells.
    #[inline(always)]
    fn descend_voxel_map(&mut self) {
        self.lookups.retain(|lookup| {
            let parts = &self.walks[lookup.walk as usize].subgrid.parts;
            let entry = Entry(parts.entries[lookup.entry_index as usize]);
            let is_leaf = entry.is_leaf();
            lookup.shift -= entry.levels();
            // For a leaf, this is the index of its cell.
            let next_index = entry.child_index(lookup.voxel, lookup.shift) as u32;
            lookup.entry_index = next_index;

            let cell_words: &[u32] = bytemuck::cast_slice(&parts.cells);
            let next_cell = (cell_words, WORDS_PER_CELL * next_index as usize);
            let next_entry = (&parts.entries[..], next_index as usize);
            let (words, word_index) = select_unpredictable(is_leaf, next_cell, next_entry);
            prefetch(words, word_index, 0);

            let cell = CellWork {
                walk: lookup.walk,
                cell_index: next_index,
            };
            self.cells.push_if(is_leaf, cell);
            !is_leaf
        });
    }

    /// Steps each walk through the cell that it has found, and queues the cell's list.
    #[inline(always)]
    fn step_through_cells(&mut self) {
        for &work in self.cells.take() {
            let walk = &mut self.walks[work.walk as usize];
            let parts = &walk.subgrid.parts;
            let cell = &parts.cells[work.cell_index as usize];

            // The first list stands in for an empty one, since a hint at a wild address is slow.
            let prefetched_index = if cell.has_references() {
                cell.first_reference
            } else {
                0
            };
            prefetch(&parts.references, prefetched_index as usize, 0);

            walk.step_through(cell);
            let list = ListWork {
                walk: work.walk,
                reference_index: cell.first_reference,
            };
            self.lists.push_if(cell.has_references(), list);
        }
    }

    /// Queues the next triangle of each list, and drops the lists that end with it.
    #[inline(always)]
    fn read_next_references(&mut self) {
        self.lists.retain(|list| {
            let walk = &self.walks[list.walk as usize];
            let grid = walk.grid;
            let reference = walk.subgrid.parts.references[list.reference_index as usize];
            let triangle = triangle_of(reference);

            // A triangle may lie across two cache lines.
            prefetch(&grid.triangles, triangle as usize, 0);
            prefetch(&grid.triangles, triangle as usize, WORDS_PER_TRIANGLE - 1);

            self.triangles.push(TriangleWork {
                walk: list.walk,
                triangle,
            });
            list.reference_index += 1;
            !ends_list(reference)
        });
    }

    /// Drops most of the queued triangles by the quick test, and gives the rest the full one.
    #[inline(always)]
    fn test_triangles(&mut self) {
        self.triangles
            .retain(|work| self.walks[work.walk as usize].may_intersect(work.triangle));
        for &work in self.triangles.take() {
            let index = work.walk as usize;
            let filter = self.triangle_filters.get(index).and_then(Option::as_ref);
            self.walks[index].test_triangle(work.triangle, self.query, filter);
        }
    }
}
