//! One node's voxels on the CPU. Its samples scatter into a dense grid of indices.

use crate::color::{CELL_STEPS, Sums, lottery};
use crate::{Filter, GRID_LEVELS, Point, SampleSlice, Samples};
use glam::{Vec4, Vec4Swizzles};
use std::cell::RefCell;

const GRID_SIDE: u32 = 1 << GRID_LEVELS;
/// The grid has a border of empty cells, so that no neighbour needs a check. Its sides are no power of
/// two, which would put the cells of a column in one set of the cache.
const PADDED_SIDE: usize = GRID_SIDE as usize + 2;
/// Samples are matched with their voxels this many at a time.
const BLOCK: usize = 64;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch { numbers: vec![0; PADDED_SIDE.pow(3)], sums: Vec::new() });
}

struct Scratch {
    /// For each cell, one more than the index of its voxel, or 0. All 0 between nodes.
    numbers: Vec<u32>,
    sums: Vec<Sums>,
}

/// The content of an inner node.
#[derive(Default)]
pub struct Voxelized {
    /// In Morton order.
    pub voxels: Samples,
    /// How many of them lie in each child.
    pub counts: Vec<u32>,
}

impl Voxelized {
    /// Makes the voxels of a node at `level` from the content of each of its children, in the order of their octants.
    pub fn new(level: u32, children: &[SampleSlice], filter: Filter) -> Self {
        let cell_bits = (32 - GRID_LEVELS).saturating_sub(level);
        let has_intensity = children.iter().any(|child| !child.intensities.is_empty());
        let mut built = Self::default();
        for &samples in children {
            let starts = cell_starts(&samples, cell_bits);
            for cell in starts.windows(2).map(|ends| samples.part(ends[0] as usize..ends[1] as usize)) {
                let (rgb, intensity) = filter_cell(cell, filter);
                let centre = cell[0].position.map(|along| (along >> cell_bits << cell_bits) | (1 << (cell_bits - 1)));
                built.voxels.records.push(Point::new(centre, rgb, cell[0].class()));
                built.voxels.intensities.extend(has_intensity.then_some(intensity));
            }
            built.counts.push(starts.len() as u32 - 1);
        }
        if filter == Filter::Weighted && !children.is_empty() {
            SCRATCH.with_borrow_mut(|scratch| scratch.weigh(level, children, &mut built.voxels));
        }
        built
    }
}

/// The first sample of each cell, then the end. Without a branch, since cells are a few samples long.
fn cell_starts(samples: &[Point], cell_bits: u32) -> Vec<u32> {
    let (mut starts, mut count) = (vec![0; samples.len() + 1], samples.len().min(1));
    for (pair, index) in samples.windows(2).zip(1..) {
        let differing = (0..3).fold(0, |bits, axis| bits | (pair[0].position[axis] ^ pair[1].position[axis]));
        starts[count] = index;
        count += usize::from(differing >> cell_bits != 0);
    }
    starts[count] = samples.len() as u32;
    starts.truncate(count + 1);
    starts
}

fn filter_cell(cell: SampleSlice, filter: Filter) -> ([u8; 3], u16) {
    let chosen = match filter {
        Filter::First | Filter::Weighted => 0,
        Filter::Random => {
            let draw = |&index: &usize| (lottery(&cell[index]), cell[index].color, cell.intensity(index));
            (0..cell.len()).max_by_key(draw).unwrap_or(0)
        }
        Filter::Average => {
            let mut sums = Sums::default();
            (0..cell.len()).for_each(|index| sums.add(Sums::of(&cell[index], cell.intensity(index)), 1));
            return sums.mean();
        }
    };
    (cell[chosen].rgb(), cell.intensity(chosen))
}

impl Scratch {
    /// Colours `voxels` with the weighted filter. A sample is within reach of the 8 centres around it and no other.
    fn weigh(&mut self, level: u32, children: &[SampleSlice], voxels: &mut Samples) {
        let Self { numbers, sums } = self;
        // The lowest of the centres around a sample, in the padded grid, and how far past it the sample lies.
        let place = |sample: &Point| {
            let steps = sample.position.map(|along| (along << level) >> (32 - GRID_LEVELS - CELL_STEPS.ilog2()));
            let [x, y, z] = steps.map(|along| ((along + CELL_STEPS / 2) / CELL_STEPS) as usize);
            (x + PADDED_SIDE * (y + PADDED_SIDE * z), steps.map(|along| (along + CELL_STEPS / 2) % CELL_STEPS))
        };
        voxels.iter().zip(1..).for_each(|(voxel, number)| numbers[place(voxel).0] = number);
        sums.clear();
        sums.resize(voxels.len(), Sums::default());

        // About two of a sample's 8 centres take any of it. Those are listed without a branch, which no CPU could predict.
        let (mut lights, mut shares) = ([[0; 4]; BLOCK], [(0, 0, 0); 8 * BLOCK]);
        for samples in children {
            for (block, first) in samples.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
                let mut share_count = 0;
                for (index, sample) in block.iter().enumerate() {
                    let (slot, past) = place(sample);
                    lights[index] = Sums::of(sample, samples.intensity(first + index));
                    let around = &numbers[slot..slot + 2 + PADDED_SIDE + PADDED_SIDE * PADDED_SIDE];
                    for (corner, weight) in corner_weights(past).into_iter().enumerate() {
                        let number =
                            around[(corner & 1) + PADDED_SIDE * ((corner >> 1 & 1) + PADDED_SIDE * (corner >> 2))];
                        shares[share_count % (8 * BLOCK)] = (number, weight as u16, index as u16);
                        share_count += usize::from(number.min(weight) != 0);
                    }
                }
                for &(number, weight, index) in &shares[..share_count] {
                    sums[number as usize - 1].add(lights[usize::from(index) % BLOCK], weight.into());
                }
            }
        }
        for (index, (voxel, sums)) in voxels.records.iter_mut().zip(&*sums).enumerate() {
            numbers[place(voxel).0] = 0;
            let (rgb, intensity) = sums.mean();
            *voxel = Point::new(voxel.position, rgb, voxel.class());
            voxels.intensities.get_mut(index).into_iter().for_each(|own| *own = intensity);
        }
    }
}

/// `CELL_STEPS` less the distance to each corner of a cell, rounded down. All is exact in f32, and runs four wide.
fn corner_weights(past: [u32; 3]) -> [u32; 8] {
    const CELL: f32 = CELL_STEPS as f32;
    // Added to a root, it leaves 11 bits of fraction: enough that none below `CELL` rounds up to a whole number.
    const SHIFTER: f32 = 4096.0;
    let [x, y, z] =
        past.map(|along| along as i32 as f32 - Vec4::new(0.0, CELL, 0.0, CELL)).map(|offset| offset * offset);
    let flat = x + y.xxyy();
    let roots = [z.xxxx(), z.yyyy()].map(|z| (flat + z).min(Vec4::splat(CELL * CELL)).sqrt() + SHIFTER);
    bytemuck::cast::<_, [u32; 8]>(roots).map(|bits| CELL_STEPS - (bits >> 11 & 0x7ff))
}

#[test]
fn weights_are_those_of_the_integer_root() {
    for (x, y) in (0..CELL_STEPS).flat_map(|x| (0..CELL_STEPS).map(move |y| (x, y))) {
        for z in [0, 1, 45, 700] {
            let expected = CELL_STEPS.saturating_sub((x * x + y * y + z * z).isqrt());
            assert_eq!(corner_weights([x, y, z])[0], expected);
        }
    }
}
