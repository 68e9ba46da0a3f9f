//! The order of points: along the Morton curve, x in the lowest bit, then by colour.

use crate::Point;
use rayon::prelude::*;
use std::cmp::Ordering;

/// Each pass of the sort takes this many levels of the curve.
const LEVELS_PER_PASS: u32 = 3;
const BUCKETS: usize = 1 << (3 * LEVELS_PER_PASS);
const FEW_POINTS: usize = 96;
const POINTS_PER_TASK: usize = 1 << 14;

/// Which child of its node at `level` holds `position`.
pub fn octant(position: [u32; 3], level: u32) -> usize {
    let [x, y, z] = position.map(|along| (along << level) >> 31);
    (x | (y << 1) | (z << 2)) as usize
}

/// The axis with the highest bit that differs decides (Chan 2002), so no code is ever formed.
fn compare(a: &Point, b: &Point) -> Ordering {
    let (mut highest, mut pair) = (0, (a.color, b.color));
    for axis in [2, 1, 0] {
        let differing = a.position[axis] ^ b.position[axis];
        if highest < differing && highest < (highest ^ differing) {
            (highest, pair) = (differing, (a.position[axis], b.position[axis]));
        }
    }
    pair.0.cmp(&pair.1)
}

/// Sorts on the CPU's threads, with as much scratch space again.
pub fn sort(points: &mut [Point]) {
    sort_with(points, &mut bytemuck::zeroed_vec(points.len()));
}

fn sort_with(points: &mut [Point], scratch: &mut [Point]) {
    if points.len() <= FEW_POINTS {
        return points.sort_unstable_by(compare);
    }
    let first = points[0].position;
    let differing = |point: &Point| (0..3).fold(0, |bits, axis| bits | (point.position[axis] ^ first[axis]));
    let level = points.iter().fold(0, |bits, point| bits | differing(point)).leading_zeros();
    if level == u32::BITS {
        return points.par_sort_unstable_by_key(|point| point.color);
    }
    let bucket = |point: &Point| {
        let spread = |along: u32| [0, 1, 8, 9, 64, 65, 72, 73][((along << level) >> (32 - LEVELS_PER_PASS)) as usize];
        spread(point.position[0]) | (spread(point.position[1]) << 1) | (spread(point.position[2]) << 2)
    };
    let mut counts = [0usize; BUCKETS];
    points.iter().for_each(|point| counts[bucket(point)] += 1);
    let mut places = [0usize; BUCKETS];
    (1..BUCKETS).for_each(|index| places[index] = places[index - 1] + counts[index - 1]);
    for point in &*points {
        let place = &mut places[bucket(point)];
        scratch[*place] = *point;
        *place += 1;
    }

    let parallel = points.len() > POINTS_PER_TASK;
    let (mut points, mut scratch) = (points, scratch);
    let parts = counts.into_iter().filter(|&count| count > 0);
    let parts = parts.filter_map(|count| points.split_off_mut(..count).zip(scratch.split_off_mut(..count)));
    let finish = |(points, scratch): (&mut [Point], &mut [Point])| {
        points.copy_from_slice(scratch);
        sort_with(points, scratch);
    };
    if parallel { parts.collect::<Vec<_>>().into_par_iter().for_each(finish) } else { parts.for_each(finish) }
}
