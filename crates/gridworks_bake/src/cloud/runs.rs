//! All the points, in sorted runs on disk. A node's points are then one range of each run.

use gridworks_formats::FileError;
use gridworks_lod::{Point, morton};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

const POINT_BYTES: u64 = size_of::<Point>() as u64;

/// Indices of points in the scratch file.
pub(super) type Ranges = Vec<Range<u64>>;

pub(super) struct Runs {
    batch: Vec<Point>,
    batch_points: usize,
    /// `None` if one batch holds all. It has no name, so it goes with the process however that ends.
    file: Option<File>,
    folder: PathBuf,
    written: Ranges,
}

impl Runs {
    /// Checks that `folder` has room.
    pub fn new(point_count: u64, batch_points: u64, folder: &Path) -> Result<Self, FileError> {
        let open = || {
            let (needed, free) = (point_count * POINT_BYTES, fs4::available_space(folder)?);
            if free < needed {
                return Err(io::Error::other(format!(
                    "the bake needs {needed} bytes of scratch space here, and {free} are free"
                )));
            }
            tempfile::tempfile_in(folder)
        };
        let file =
            (point_count > batch_points).then(open).transpose().map_err(|error| FileError::new(folder, error))?;
        let batch_points = batch_points.min(point_count).max(1) as usize;
        Ok(Self {
            batch: Vec::with_capacity(batch_points),
            batch_points,
            file,
            folder: folder.into(),
            written: Vec::new(),
        })
    }

    pub fn count(&self) -> u64 {
        self.written.last().map_or(0, |last| last.end) + self.batch.len() as u64
    }

    pub fn extend(&mut self, mut points: &[Point]) -> Result<(), FileError> {
        while self.file.is_some() && self.batch.len() + points.len() > self.batch_points {
            self.batch.extend(points.split_off(..self.batch_points - self.batch.len()).unwrap_or_default());
            self.write_run()?;
        }
        self.batch.extend(points);
        Ok(())
    }

    fn write_run(&mut self) -> Result<(), FileError> {
        morton::sort(&mut self.batch);
        let run = self.count() - self.batch.len() as u64..self.count();
        self.at(run.start, |mut file| file.write_all(bytemuck::cast_slice(&self.batch)))?;
        self.written.push(run);
        self.batch.clear();
        Ok(())
    }

    /// The ranges of the root.
    pub fn finish(&mut self) -> Result<Ranges, FileError> {
        if self.file.is_none() {
            return Ok(std::iter::once(0..self.count()).collect());
        }
        self.write_run()?;
        self.batch = Vec::new();
        Ok(self.written.clone())
    }

    /// The points of `ranges`. Without a file, that is the root's one range, and they can be taken only once.
    pub fn take(&mut self, ranges: &Ranges) -> Result<Vec<Point>, FileError> {
        if self.file.is_none() {
            return Ok(std::mem::take(&mut self.batch));
        }
        let mut points = bytemuck::zeroed_vec(count_of(ranges) as usize);
        let mut rest = &mut points[..];
        for range in ranges {
            self.read(range.start, rest.split_off_mut(..(range.end - range.start) as usize).unwrap_or_default())?;
        }
        Ok(points)
    }

    /// Cuts the points of `octant` off the front of the ranges of a node at `level`.
    pub fn split_off(&self, ranges: &mut Ranges, level: u32, octant: usize) -> Result<Ranges, FileError> {
        let split = |range: &mut Range<u64>| {
            let (start, mut high, mut point) = (range.start, range.end, [bytemuck::Zeroable::zeroed()]);
            while range.start < high {
                let middle = range.start.midpoint(high);
                self.read(middle, &mut point)?;
                if morton::octant(point[0].position, level) <= octant {
                    range.start = middle + 1
                } else {
                    high = middle
                }
            }
            Ok(start..range.start)
        };
        ranges.iter_mut().map(split).collect()
    }

    fn read(&self, first: u64, points: &mut [Point]) -> Result<(), FileError> {
        self.at(first, |mut file| file.read_exact(bytemuck::cast_slice_mut(points)))
    }

    fn at(&self, point: u64, access: impl FnOnce(&File) -> io::Result<()>) -> Result<(), FileError> {
        let Some(mut file) = self.file.as_ref() else { return Ok(()) };
        let result = file.seek(SeekFrom::Start(point * POINT_BYTES)).and_then(|_| access(file));
        result.map_err(|error| FileError::new(&self.folder, format!("the scratch file failed: {error}")))
    }
}

pub(super) fn count_of(ranges: &Ranges) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}
