//! Chooses how a task is made smaller, from a sample of its pairs. Start at [`Sample::take`].

use super::hull::{Piece, Projection};
use super::task::{Plane, Scene, Task};
use glam::Vec3;
use gridworks_core::random::Stream;

/// A sample has one pair for this many pieces of its task.
const PIECES_PER_SAMPLED_PAIR: usize = 32;
const MIN_SAMPLED_PAIRS: usize = 8;
const MAX_SAMPLED_PAIRS: usize = 64;
/// A plane that cuts no piece leaves half of all tests. One that leaves less than this will do.
const GOOD_SHARE: f32 = 0.62;
/// Rods are parallel if the cosine of their angle is above this, which is 3 degrees.
const MIN_PARALLEL_COSINE: f32 = 0.9986;
/// So many of a sample's directions are tried for being common.
const TRIED_DIRECTIONS: usize = 4;
/// A direction is common if at least one piece in this many has it.
const MAX_PIECES_PER_PARALLEL: usize = 5;
/// Fewer sampled pairs cannot tell a common direction from chance.
const MIN_PAIRS_FOR_DIRECTIONS: usize = 16;

/// A plane, and what it would gain.
pub(super) struct RatedPlane {
    pub plane: Plane,
    /// The tests on both of its sides, as a share of the task's.
    share: f32,
}

impl RatedPlane {
    pub fn is_good(&self) -> bool {
        self.share < GOOD_SHARE
    }

    fn or_better(self, other: Self) -> Self {
        if other.share < self.share {
            other
        } else {
            self
        }
    }
}

/// Some pairs of a task's pieces, picked at random.
pub(super) struct Sample<'a> {
    scene: &'a Scene<'a>,
    pairs: Vec<[Piece; 2]>,
}

impl<'a> Sample<'a> {
    /// Samples a task that has at least one pair.
    pub fn take(scene: &'a Scene, task: &Task) -> Self {
        let piece_count = task.piece_count();
        let count =
            (piece_count / PIECES_PER_SAMPLED_PAIR).clamp(MIN_SAMPLED_PAIRS, MAX_SAMPLED_PAIRS);
        let stream = Stream(piece_count as u64);
        let [first, second] = task.sides();

        let mut pairs = Vec::with_capacity(count);
        for draw in 0..count as u32 {
            let first_index = stream.bits(2 * draw) % first.len() as u32;
            let mut second_index = stream.bits(2 * draw + 1) % second.len() as u32;
            if matches!(task, Task::Within(_)) && second_index == first_index {
                second_index = (first_index + 1) % second.len() as u32;
            }
            pairs.push([first[first_index as usize], second[second_index as usize]]);
        }
        Self { scene, pairs }
    }

    /// Whether so many pieces overlap that no plane could save much.
    pub fn is_dense(&self) -> bool {
        let mut overlap_count = 0;
        for pair in &self.pairs {
            let [first, second] = pair.map(|piece| self.scene.hull(&piece).volume(&piece));
            overlap_count += usize::from(first.overlaps(&second));
        }
        8 * overlap_count > self.pairs.len()
    }

    /// Whether their kinds allow few of the pairs.
    pub fn is_mostly_excluded(&self) -> bool {
        let mut allowed_count = 0;
        for [first, second] in &self.pairs {
            let is_allowed = self.scene.kind(first.id).allows(self.scene.kind(second.id));
            allowed_count += usize::from(is_allowed);
        }
        4 * allowed_count < self.pairs.len()
    }

    /// The best of the planes across each axis, and of one that lies along two of the rods.
    pub fn best_plane(&self) -> RatedPlane {
        let mut projections = Vec::with_capacity(self.pairs.len());
        let mut best = self.rate(Vec3::X, &mut projections);
        for normal in [Vec3::Y, Vec3::Z] {
            best = best.or_better(self.rate(normal, &mut projections));
        }
        if !best.is_good() {
            best = best.or_better(self.rate(self.normal_of_first_pair(), &mut projections));
        }
        best
    }

    /// A direction that many of the pieces on one side have, but not all, and that side.
    pub fn common_direction(&self) -> Option<(usize, Vec3)> {
        if self.pairs.len() < MIN_PAIRS_FOR_DIRECTIONS {
            return None;
        }
        for side in 0..2 {
            for tried in &self.pairs[..TRIED_DIRECTIONS] {
                let direction = self.scene.hull(&tried[side]).direction;
                let mut parallel_count = 0;
                for pair in &self.pairs {
                    parallel_count += usize::from(is_parallel(self.scene, &pair[side], direction));
                }
                let is_common = parallel_count * MAX_PIECES_PER_PARALLEL > self.pairs.len();
                if is_common && parallel_count < self.pairs.len() {
                    return Some((side, direction));
                }
            }
        }
        None
    }

    /// A direction across both rods of the first pair.
    fn normal_of_first_pair(&self) -> Vec3 {
        let [first, second] = self.pairs[0].map(|piece| self.scene.hull(&piece));
        let mut normal = first.direction.cross(second.direction);
        if is_parallel(self.scene, &self.pairs[0][1], first.direction) {
            normal = (second.center - first.center).reject_from_normalized(first.direction);
        }
        normal.normalize_or(Vec3::X)
    }

    /// The plane with this normal through the middle of the sample. `projections` is only room.
    fn rate(&self, normal: Vec3, projections: &mut Vec<[Projection; 2]>) -> RatedPlane {
        projections.clear();
        // In single precision, the mean of equal numbers could lie beside them all.
        let mut sum = 0.0;
        for pair in &self.pairs {
            let projected = pair.map(|piece| self.scene.hull(&piece).project(normal));
            for (projection, piece) in projected.iter().zip(pair) {
                sum += f64::from(projection.at((piece.start + piece.end) / 2.0));
            }
            projections.push(projected);
        }
        let offset = (sum / (2 * self.pairs.len()) as f64) as f32;

        // For each side of the task, how many pieces reach below the plane, and how many above.
        let mut below = [0; 2];
        let mut above = [0; 2];
        for (pair, projected) in self.pairs.iter().zip(projections) {
            for side in 0..2 {
                let [reaches_below, reaches_above] = projected[side].sides(&pair[side], offset);
                below[side] += usize::from(reaches_below);
                above[side] += usize::from(reaches_above);
            }
        }
        let test_count = below[0] * below[1] + above[0] * above[1];
        RatedPlane {
            plane: Plane { normal, offset },
            share: test_count as f32 / self.pairs.len().pow(2) as f32,
        }
    }
}

#[inline]
fn is_parallel(scene: &Scene, piece: &Piece, direction: Vec3) -> bool {
    scene.hull(piece).direction.dot(direction).abs() > MIN_PARALLEL_COSINE
}

/// Parts the group on one side into the pieces that have a direction, and the others.
pub(super) fn part_by_direction(
    scene: &Scene,
    task: Task,
    side: usize,
    direction: Vec3,
) -> Vec<Task> {
    let pieces = task.sides()[side].iter();
    let parts = pieces.partition(|piece| is_parallel(scene, piece, direction));
    task.part(side, parts.into())
}

/// Parts one group between two kinds of body, or into halves if it has only one.
pub(super) fn part_by_kind(scene: &Scene, task: Task) -> Vec<Task> {
    let groups = task.sides();
    let has_several_kinds = groups.map(|group| {
        let first_kind = scene.kind(group[0].id);
        group.iter().any(|piece| scene.kind(piece.id) != first_kind)
    });
    let ranks = [0, 1].map(|side| (has_several_kinds[side], groups[side].len()));
    let side = usize::from(ranks[1] > ranks[0]);

    // Other threads may change a kind meanwhile, so each is read once.
    let mut sorted: Vec<_> = groups[side]
        .iter()
        .map(|piece| (scene.kind(piece.id), *piece))
        .collect();
    sorted.sort_unstable_by_key(|&(kind, _)| kind);

    let middle = sorted.len() / 2;
    let middle_kind = sorted[middle].0;
    let start = sorted.partition_point(|&(kind, _)| kind < middle_kind);
    let end = sorted.partition_point(|&(kind, _)| kind <= middle_kind);
    let mut first_count = if start > sorted.len() - end {
        start
    } else {
        end
    };
    if first_count == sorted.len() {
        first_count = middle;
    }

    let mut first: Vec<Piece> = sorted.into_iter().map(|(_, piece)| piece).collect();
    let second = first.split_off(first_count);
    let mut tasks = task.part(side, [first, second]);
    for task in &mut tasks {
        task.drop_excluded(scene);
    }
    tasks
}
