//! The build on the CPU's threads: a task for each node, whose samples scatter into a dense grid of indices.

use crate::color::{CELL_STEPS, Sums, TABLES, lottery};
use crate::octree::{Found, lay_out, slice};
use crate::{BuildSettings, Filter, GRID_LEVELS, LodError, Octree, Point, morton};
use rayon::prelude::*;
use std::cell::RefCell;

const GRID_SIDE: u32 = 1 << GRID_LEVELS;

thread_local! {
    /// For each cell, one more than the index of its voxel, or 0. All 0 between nodes.
    static VOXEL_NUMBERS: RefCell<Vec<u32>> = RefCell::new(vec![0; GRID_SIDE.pow(3) as usize]);
}

/// The content of an inner node.
#[derive(Default)]
pub struct Voxelized {
    /// In Morton order.
    pub voxels: Vec<Point>,
    /// How many of them lie in each child.
    pub counts: Vec<u32>,
}

impl Octree {
    /// Builds on the CPU's threads.
    pub fn build(mut points: Vec<Point>, settings: BuildSettings) -> Result<Self, LodError> {
        let point_count = settings.check(points.len())?;
        morton::sort(&mut points);
        let mut nodes = lay_out(Found { points: 0..point_count, stand_ins: 0..0, handle: () }, |node, (), octant| {
            let own = Some(slice(&points, &node.points)).filter(|own| own.len() > settings.max_leaf_points as usize)?;
            let start = |octant| {
                node.points.start
                    + own.partition_point(|point| morton::octant(point.position, node.level) < octant) as u32
            };
            let points = start(octant)..start(octant + 1);
            (!points.is_empty()).then_some(Found { points, stand_ins: 0..0, handle: () })
        });

        let mut built: Vec<Voxelized> = nodes.iter().map(|_| Voxelized::default()).collect();
        let mut level_end = nodes.len();
        for level in nodes.chunk_by(|a, b| a.level == b.level).rev() {
            let (above, below) = built.split_at_mut(level_end);
            let content = |child: usize| match &nodes[child] {
                leaf if leaf.is_leaf() => slice(&points, &leaf.points),
                _ => &below[child - level_end].voxels[..],
            };
            above[level_end - level.len()..].par_iter_mut().zip(level).for_each(|(output, node)| {
                *output =
                    Voxelized::new(node.level, &node.child_indices().map(content).collect::<Vec<_>>(), settings.filter);
            });
            level_end -= level.len();
        }

        // Children follow each other in the order of their parents, and so do their stand-ins.
        let mut end = 0u32;
        for (child, &count) in nodes[1..].iter_mut().zip(built.iter().flat_map(|node| &node.counts)) {
            child.stand_ins = end..end.checked_add(count).ok_or(LodError::TooManyVoxels)?;
            end = child.stand_ins.end;
        }
        let mut voxels = Vec::with_capacity(end as usize);
        built.into_iter().for_each(|node| voxels.extend(node.voxels));
        Ok(Self { nodes, points, voxels })
    }
}

impl Voxelized {
    /// Makes the voxels of a node at `level` from the content of each of its children, in the order of their octants.
    pub fn new(level: u32, children: &[&[Point]], filter: Filter) -> Self {
        let (tables, mut built) = (&*TABLES, Self::default());
        let cell_bits = (32 - GRID_LEVELS).saturating_sub(level);
        let centre =
            |sample: &Point| sample.position.map(|along| (along >> cell_bits << cell_bits) | (1 << (cell_bits - 1)));
        for samples in children {
            let before = built.voxels.len();
            built.voxels.extend(samples.chunk_by(|a, b| centre(a) == centre(b)).map(|cell| {
                let rgb = match filter {
                    Filter::First | Filter::Weighted => cell[0].rgb(),
                    Filter::Random => {
                        cell.iter().max_by_key(|sample| (lottery(sample), sample.color)).unwrap_or(&cell[0]).rgb()
                    }
                    Filter::Average => {
                        let mut sums = Sums::default();
                        cell.iter().for_each(|sample| sums.add(tables.light(sample), 1));
                        tables.mean(sums)
                    }
                };
                Point::new(centre(&cell[0]), rgb, cell[0].class())
            }));
            built.counts.push((built.voxels.len() - before) as u32);
        }
        if filter == Filter::Weighted && !children.is_empty() {
            VOXEL_NUMBERS.with_borrow_mut(|numbers| weigh(level, children, &mut built.voxels, numbers));
        }
        built
    }
}

/// Colours `voxels` with the weighted filter. A sample is within reach of the 8 centres around it and no other.
fn weigh(level: u32, children: &[&[Point]], voxels: &mut [Point], numbers: &mut [u32]) {
    let tables = &*TABLES;
    let steps =
        |sample: &Point| sample.position.map(|along| (along << level) >> (32 - GRID_LEVELS - CELL_STEPS.ilog2()));
    let slot = |[x, y, z]: [u32; 3]| (x + GRID_SIDE * (y + GRID_SIDE * z)) as usize;
    let slot_of = |voxel: &Point| slot(steps(voxel).map(|along| along / CELL_STEPS));
    voxels.iter().zip(1..).for_each(|(voxel, number)| numbers[slot_of(voxel)] = number);

    // Sum 0 takes what falls on empty cells, which spares a branch that no CPU could predict.
    let mut sums = vec![Sums::default(); voxels.len() + 1];
    for sample in children.iter().copied().flatten() {
        let [xs, ys, zs] = steps(sample).map(|along| {
            let (cell, past_centre) = ((along + CELL_STEPS / 2) / CELL_STEPS, (along + CELL_STEPS / 2) % CELL_STEPS);
            [(cell.wrapping_sub(1), past_centre), (cell, CELL_STEPS - past_centre)]
                .map(|(cell, offset)| if cell < GRID_SIDE { (cell, offset.pow(2)) } else { (0, CELL_STEPS.pow(2)) })
        });
        let around: [_; 8] = std::array::from_fn(|corner| [xs[corner & 1], ys[corner >> 1 & 1], zs[corner >> 2]]);
        // Below 2^22, a correctly rounded root never rounds up to a whole number.
        let weights = around.map(|[x, y, z]| CELL_STEPS.saturating_sub(((x.1 + y.1 + z.1) as f32).sqrt() as u32));
        let light = tables.light(sample);
        for ([x, y, z], weight) in around.into_iter().zip(weights) {
            sums[numbers[slot([x.0, y.0, z.0])] as usize].add(light, weight);
        }
    }
    for (voxel, &sums) in voxels.iter_mut().zip(&sums[1..]) {
        numbers[slot_of(voxel)] = 0;
        *voxel = Point::new(voxel.position, tables.mean(sums), voxel.class());
    }
}
