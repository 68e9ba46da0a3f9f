//! From sorted runs to a whole file: subtrees that fit the memory are built side by side, and joined from there up.

use super::runs::{Piece, Scratch, count_of};
use super::writer::{Subtree, Writer};
use super::{Bake, Stage, Survey};
use gridworks_formats::Cause;
use gridworks_lod::{MAX_DEPTH, morton};
use rayon::prelude::*;

/// A point of a batch takes this much while it is sorted, voxelized and packed, and the last wave's is written.
const BYTES_PER_POINT: u64 = 72;
/// Small enough to keep every thread busy and to stay in a cache, and large enough to spare a GPU its overhead.
const BATCH_POINTS: u64 = 1 << 20;

enum Step<T> {
    Batch(T, u32),
    /// A node at this level, whose children in these octants came last.
    Join(u32, Vec<usize>),
}

struct Batches<'a> {
    bake: &'a Bake<'a>,
    scratch: &'a Scratch,
    spacings: [f64; 3],
    /// How many points are built at a time.
    wave_points: u64,
    /// What is still to do, from the back.
    ahead: Vec<Step<Vec<Piece>>>,
}

/// Writes the tree of the points in `root`, within `memory_bytes`.
pub(super) fn write_all(
    bake: &Bake,
    survey: &Survey,
    (scratch, root): (&Scratch, Vec<Piece>),
    memory_bytes: u64,
    writer: &mut Writer,
) -> Result<(), Cause> {
    let wave_points = (memory_bytes / BYTES_PER_POINT).max(bake.settings.max_leaf_points.into());
    let spacings = (survey.resolution / survey.facts.cube.step()).into();
    let mut batches = Batches { bake, scratch, spacings, wave_points, ahead: vec![Step::Batch(root, 0)] };
    let (mut wave, mut written_count) = (batches.next_wave()?, 0);
    while !wave.is_empty() {
        let write = |step| match step {
            Step::Join(level, octants) => writer.join(level, &octants, bake.settings.filter),
            Step::Batch(subtree, _) => writer.add(subtree).map(|count| {
                written_count += count;
                (bake.progress)(Stage::Building, written_count, survey.count);
            }),
        };
        let (written, next) = rayon::join(|| wave.into_iter().try_for_each(write), || batches.next_wave());
        wave = written.and(next)?;
    }
    Ok(())
}

impl Batches<'_> {
    fn next_wave(&mut self) -> Result<Vec<Step<Subtree>>, Cause> {
        let batch_points = BATCH_POINTS.min(self.wave_points).max(self.bake.settings.max_leaf_points.into());
        let (mut wave, mut room) = (Vec::new(), self.wave_points);
        while let Some(step) = self.ahead.pop() {
            let (pieces, level) = match &step {
                Step::Batch(pieces, level) => (&pieces[..], *level),
                Step::Join(level, _) => (&[][..], *level),
            };
            let count = count_of(pieces);
            if count > batch_points && level < MAX_DEPTH {
                let children = self.scratch.split(pieces, level)?.into_iter().enumerate();
                let (octants, children): (_, Vec<_>) = children.filter(|(_, own)| !own.is_empty()).unzip();
                self.ahead.push(Step::Join(level, octants));
                self.ahead.extend(children.into_iter().rev().map(|own| Step::Batch(own, level + 1)));
            } else if count > self.wave_points {
                return Err(format!(
                    "{count} points lie in one place, and the memory holds {} at once",
                    self.wave_points
                )
                .into());
            } else if count > room {
                self.ahead.push(step);
                break;
            } else {
                room -= count;
                wave.push(step);
            }
        }
        let build = |step| match step {
            Step::Batch(pieces, level) => Ok(Step::Batch(self.build(pieces, level)?, level)),
            Step::Join(level, octants) => Ok(Step::Join(level, octants)),
        };
        wave.into_par_iter().with_max_len(1).map(build).collect()
    }

    fn build(&self, pieces: Vec<Piece>, level: u32) -> Result<Subtree, Cause> {
        let mut points = self.scratch.read(&pieces)?;
        drop(pieces);
        if points.len() <= self.bake.settings.max_leaf_points as usize {
            morton::sort(&mut points);
            return Ok(Subtree::leaf(points, self.spacings));
        }
        Ok(Subtree::new(&(self.bake.build)(points, self.bake.settings)?, level, self.spacings))
    }
}
