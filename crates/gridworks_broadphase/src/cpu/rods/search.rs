//! Finds every pair that has a rod in it, by splitting tasks on all threads.
//!
//! Start at [`Rods::new`].

use super::collector::Collector;
use super::hull::{Hull, Piece};
use super::leaf::test_all;
use super::split::{Sample, part_by_direction, part_by_kind};
use super::task::{Plane, Region, Scene, Task};
use crate::bodies::Bodies;
use crate::pairs::pair::Pair;
use rayon::prelude::*;
use std::sync::atomic::Ordering;

/// A task is a leaf up to this many tests for each piece. A test of two lines takes a nanosecond.
const MAX_TESTS_PER_PIECE: u64 = 80;
/// A leaf has at most this many pieces, so that all threads get some.
const MAX_LEAF_PIECES: usize = 1 << 13;
/// The parts of a smaller task stay on one thread.
const MIN_PARALLEL_PIECES: usize = 1 << 10;
const HULLS_PER_TASK: usize = 1 << 12;
/// Planes may multiply the tests by this much. The first ones through a bundle often add some.
const MAX_WASTE: f32 = 16.0;
/// No region is cut more often, which bounds the stack.
const MAX_CUTS: u32 = 96;
/// Where a plane could help too, a task is parted by kinds or directions at most this often.
const MAX_PARTINGS: u32 = 8;
/// Past the limit on pairs, a body's partners are counted at least this far, and at most this far.
const COUNTED_PARTNERS: [usize; 2] = [16, 1024];

/// The bodies of a search, parted into rods and others.
pub(crate) struct Rods<'a> {
    bodies: &'a Bodies,
    hulls: Vec<Hull>,
    rod_ids: Vec<u32>,
    /// The other bodies that take part, in ascending order.
    pub other_ids: Vec<u32>,
}

impl<'a> Rods<'a> {
    pub fn new(bodies: &'a Bodies) -> Self {
        let ids = 0..bodies.boxes.len() as u32;
        let hull_of = |id| {
            if bodies.get(id).takes_part() {
                Hull::of_body(bodies, id)
            } else {
                Hull::default()
            }
        };
        let in_parallel = ids.clone().into_par_iter().with_min_len(HULLS_PER_TASK);
        let hulls: Vec<Hull> = in_parallel.map(hull_of).collect();

        let (rod_ids, other_ids) = ids
            .filter(|&id| bodies.get(id).takes_part())
            .partition(|&id| hulls[id as usize].is_rod());
        Self {
            bodies,
            hulls,
            rod_ids,
            other_ids,
        }
    }

    /// All pairs that have a rod in them, or `None` if there are more than `max_pairs`.
    pub fn all_pairs(&self, max_pairs: usize) -> Option<Vec<Pair>> {
        let collector = Collector::up_to(max_pairs);
        self.search(&collector);
        collector.into_pairs()
    }

    /// At most `max_pairs` of those pairs: all of the bodies that are in the fewest.
    pub fn pairs_of_least_crowded(&self, max_pairs: usize) -> Vec<Pair> {
        let [min_counted, max_counted] = COUNTED_PARTNERS;
        let pairs_per_body = max_pairs / (self.rod_ids.len() + self.other_ids.len()).max(1);
        let max_partners = pairs_per_body.clamp(min_counted, max_counted);
        let collector = Collector::of_uncrowded(self.hulls.len(), max_partners as u32);
        self.search(&collector);
        collector.into_pairs_of_least_crowded(max_pairs)
    }

    pub(super) fn search(&self, collector: &Collector) {
        let scene = Scene {
            bodies: self.bodies,
            hulls: &self.hulls,
            collector,
        };
        let rods = self.whole_pieces(&self.rod_ids);
        let others = self.whole_pieces(&self.other_ids);
        if !others.is_empty() {
            run(&scene, Task::Between([rods.clone(), others]), Path::START);
        }
        run(&scene, Task::Within(rods), Path::START);
    }

    fn whole_pieces(&self, ids: &[u32]) -> Vec<Piece> {
        let whole = |&id: &u32| self.hulls[id as usize].whole(id);
        ids.iter().map(whole).collect()
    }
}

/// How a task has come about.
#[derive(Clone, Copy)]
struct Path<'a> {
    /// Where the task's pairs lie. It is `None` for all of space.
    region: Option<&'a Region<'a>>,
    cut_count: u32,
    parting_count: u32,
    /// By how much planes have multiplied the tests since those were at their fewest.
    waste: f32,
}

impl Path<'_> {
    const START: Self = Self {
        region: None,
        cut_count: 0,
        parting_count: 0,
        waste: 1.0,
    };
}

fn run(scene: &Scene, task: Task, path: Path) {
    let test_count = task.test_count();
    let piece_count = task.piece_count();
    if test_count == 0 || scene.collector.is_over_limit() {
        return;
    }
    let work = &scene.collector.work;
    work.fetch_add(piece_count, Ordering::Relaxed);
    if piece_count <= MAX_LEAF_PIECES && test_count <= MAX_TESTS_PER_PIECE * piece_count as u64 {
        work.fetch_add(test_count as usize, Ordering::Relaxed);
        test_all(scene, &task, path.region);
        return;
    }

    let sample = Sample::take(scene, &task);
    let may_cut = path.cut_count < MAX_CUTS && path.waste < MAX_WASTE;
    let may_part = path.parting_count < MAX_PARTINGS;
    if !may_cut || sample.is_dense() || (may_part && sample.is_mostly_excluded()) {
        run_parts(scene, part_by_kind(scene, task), path);
        return;
    }

    let best = sample.best_plane();
    if !best.is_good()
        && may_part
        && let Some((side, direction)) = sample.common_direction()
    {
        run_parts(scene, part_by_direction(scene, task, side, direction), path);
        return;
    }
    run_both_sides(scene, task, best.plane, path);
}

fn run_parts(scene: &Scene, tasks: Vec<Task>, mut path: Path) {
    path.parting_count += 1;
    let piece_count: usize = tasks.iter().map(Task::piece_count).sum();
    if piece_count >= MIN_PARALLEL_PIECES {
        tasks
            .into_par_iter()
            .for_each(|task| run(scene, task, path));
        return;
    }
    for task in tasks {
        run(scene, task, path);
    }
}

fn run_both_sides(scene: &Scene, task: Task, plane: Plane, path: Path) {
    let test_count = task.test_count();
    let piece_count = task.piece_count();
    let [below, above] = task.cut(scene, plane);
    let share = (below.test_count() + above.test_count()) as f32 / test_count as f32;

    let run_side = |task, is_above| {
        let region = Region {
            plane,
            is_above,
            outer: path.region,
        };
        let path = Path {
            region: Some(&region),
            cut_count: path.cut_count + 1,
            parting_count: path.parting_count,
            waste: (path.waste * share).max(1.0),
        };
        run(scene, task, path);
    };
    if piece_count >= MIN_PARALLEL_PIECES {
        rayon::join(|| run_side(below, false), || run_side(above, true));
    } else {
        run_side(below, false);
        run_side(above, true);
    }
}
