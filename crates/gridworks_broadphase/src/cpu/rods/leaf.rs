//! Tests every pair of a small task: first the lines of four at a time, then their volumes, and
//! last the bodies. Start at [`test_all`].

use super::hull::{Hull, MAX_COORDINATE, Piece, Volume};
use super::task::{Region, Scene, Task};
use crate::bodies::Bodies;
use crate::pairs::pair::{Pair, ordered_pair};
use glam::{Vec3, Vec4};

const LANES: usize = 4;

/// The lines of four hulls in Plücker's coordinates, with one line in each lane.
#[derive(Clone, Copy)]
struct Lines {
    direction: [Vec4; 3],
    moment: [Vec4; 3],
    radius: Vec4,
}

impl Lines {
    /// No line is near these.
    const NONE: Self = Self {
        direction: [Vec4::ZERO; 3],
        moment: [Vec4::ZERO; 3],
        radius: Vec4::NEG_INFINITY,
    };

    /// The line of one hull in every lane.
    #[inline]
    fn splat(hull: &Hull) -> Self {
        let moment = hull.center.cross(hull.direction);
        Self {
            direction: hull.direction.to_array().map(Vec4::splat),
            moment: moment.to_array().map(Vec4::splat),
            radius: Vec4::splat(hull.radius),
        }
    }

    #[inline]
    fn set(&mut self, lane: usize, hull: &Hull) {
        let moment = hull.center.cross(hull.direction);
        for axis in 0..3 {
            self.direction[axis][lane] = hull.direction[axis];
            self.moment[axis][lane] = moment[axis];
        }
        self.radius[lane] = hull.radius;
    }

    /// A bit for each lane whose two hulls may overlap.
    #[inline]
    fn near_lanes(&self, other: &Self) -> u32 {
        // That is the distance between the lines, times the sine of their angle.
        let mut product = Vec4::ZERO;
        for axis in 0..3 {
            product += self.direction[axis] * other.moment[axis];
            product += self.moment[axis] * other.direction[axis];
        }
        product.abs().cmple(self.radius + other.radius).bitmask()
    }
}

/// Gives the collector those pairs of a task that belong to its region.
pub(super) fn test_all(scene: &Scene, task: &Task, region: Option<&Region>) {
    let mut sides = task.sides();
    sides.sort_by_key(|side| side.len());
    let [columns, rows] = sides;

    let mut lines = vec![Lines::NONE; columns.len().div_ceil(LANES)];
    let mut volumes: Vec<Volume> = Vec::with_capacity(columns.len());
    for (column, piece) in columns.iter().enumerate() {
        let hull = scene.hull(piece);
        lines[column / LANES].set(column % LANES, hull);
        volumes.push(hull.volume(piece));
    }

    let mut pairs = Vec::new();
    for (row, piece) in rows.iter().enumerate() {
        let column_count = match task {
            Task::Within(_) => row,
            Task::Between(_) => columns.len(),
        };
        let hull = scene.hull(piece);
        let line = Lines::splat(hull);
        let volume = hull.volume(piece);
        for (block, others) in lines[..column_count.div_ceil(LANES)].iter().enumerate() {
            let mut lanes_left = line.near_lanes(others);
            while lanes_left != 0 {
                let column = block * LANES + lanes_left.trailing_zeros() as usize;
                lanes_left &= lanes_left - 1;
                if column < column_count && volume.overlaps(&volumes[column]) {
                    pairs.extend(pair_in_region(scene, [piece, &columns[column]], region));
                }
            }
        }
    }
    scene.collector.add(&pairs);
}

/// The pair of two pieces' bodies, if they are one, it is wanted, and it belongs to `region`.
fn pair_in_region(scene: &Scene, pieces: [&Piece; 2], region: Option<&Region>) -> Option<Pair> {
    let pair = ordered_pair(pieces[0].id, pieces[1].id);
    if !scene.kind(pair[0]).allows(scene.kind(pair[1])) {
        return None;
    }
    let point = point_in_both_hulls(scene.bodies, pair)?;
    if let Some(region) = region
        && !region.holds(point)
    {
        return None;
    }
    scene.collector.count(pair);
    Some(pair)
}

/// `None` unless the bodies touch. It is the same point whenever it is asked for.
fn point_in_both_hulls(bodies: &Bodies, [first, second]: Pair) -> Option<Vec3> {
    let body = bodies.get(first);
    let other = bodies.get(second);
    if !body.reaches(&other) {
        return None;
    }

    // The hull of a plain body holds all of its bounds.
    let mut point = Vec3::ZERO;
    if bodies.shape(first).is_some() || bodies.shape(second).is_some() {
        point = bodies.shared_point(first, second)?;
    }
    for bounds in [body.bounds(), other.bounds()] {
        point = point.clamp(bounds.min.into(), bounds.max.into());
    }
    let limit = Vec3::splat(MAX_COORDINATE);
    Some(point.clamp(-limit, limit))
}
