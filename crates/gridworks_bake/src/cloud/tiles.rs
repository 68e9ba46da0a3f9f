//! Many point files as one cloud.

use super::Stage;
use gridworks_core::{Bounds, PointCloud, UpAxis};
use gridworks_formats::points::{PointChunk, PointFacts, PointOptions, read_chunks};
use gridworks_formats::{Cause, FileError, Kind};
use gridworks_lod::{Point, RootCube, Shading};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

/// Shading is decided from about this many points of each chunk.
const SAMPLE_POINTS: usize = 256;

/// The files among `inputs`, and the point files in the folders among them, each once and in a fixed order.
///
/// A folder's `.txt` files are taken for notes. Name them one by one if they hold points.
pub fn list_tiles(inputs: impl IntoIterator<Item = PathBuf>) -> Result<Vec<PathBuf>, FileError> {
    let mut tiles = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            tiles.push(input);
            continue;
        }
        let is_tile = |path: &PathBuf| {
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let is_note = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"));
            Kind::of(path) == Some(Kind::Points) && !is_note && !is_hidden
        };
        let entries =
            input.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
        let own: Vec<_> = entries.map_err(|error| FileError::new(&input, error))?.into_iter().filter(is_tile).collect();
        if own.is_empty() {
            return Err(FileError::new(input, "the folder holds no point file"));
        }
        tiles.extend(own);
    }
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    tiles.sort_by_cached_key(real);
    tiles.dedup_by_key(|path| real(path));
    Ok(tiles)
}

/// What a first reading of the tiles finds.
#[derive(Clone, Debug)]
pub struct Survey {
    /// Of all their points.
    pub count: u64,
    /// `None` if there are none.
    pub bounds: Option<Bounds>,
    /// The axis that points up in all of them.
    pub up: UpAxis,
    /// Whether any has colours.
    pub has_color: bool,
    pub(super) cube: RootCube,
    shading: Shading,
    tiles: Vec<PointFacts>,
}

fn read_tile(path: &Path, options: &PointOptions, each: impl FnMut(&PointChunk)) -> Result<PointFacts, FileError> {
    let file = std::fs::File::open(path).map_err(|error| FileError::new(path, error))?;
    read_chunks(path, BufReader::new(file), options, each)
}

/// Runs `read` on each tile's index with several threads, and gives `receive` what they send, until an error.
fn read_in_parallel<T: Send>(
    tile_count: usize,
    reader_count: usize,
    read: impl Fn(usize, &dyn Fn(T)) -> Result<(), FileError> + Sync,
    mut receive: impl FnMut(T) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let (next, read) = (&AtomicUsize::new(0), &read);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(1);
        for sender in vec![sender; reader_count.min(rayon::current_num_threads()).max(1)] {
            scope.spawn(move || {
                for tile in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&tile| tile < tile_count)
                {
                    // A failed send means that the receiver has met an error, and has ended the work.
                    let _ = read(tile, &|item| drop(sender.send(Ok(item)))).map_err(|error| sender.send(Err(error)));
                }
            });
        }
        receiver.into_iter().try_for_each(|item| receive(item?)).inspect_err(|_| next.store(tile_count, Relaxed))
    })
}

/// Reads all tiles with up to `reader_count` threads, and keeps next to nothing of them.
pub fn survey(
    tiles: &[PathBuf],
    options: &PointOptions,
    reader_count: usize,
    progress: &dyn Fn(Stage, u64, u64),
) -> Result<Survey, Cause> {
    let measure = |tile: usize, send: &dyn Fn(_)| {
        let (mut bounds, mut sample) = (None, PointChunk::default());
        let facts = read_tile(&tiles[tile], options, |chunk| {
            bounds = Bounds::around(chunk.positions.iter().copied()).into_iter().chain(bounds).reduce(Bounds::union);
            let stride = chunk.positions.len() / SAMPLE_POINTS + 1;
            sample.positions.extend(chunk.positions.iter().step_by(stride));
            sample.intensities.extend(chunk.intensities.iter().step_by(stride));
        })?;
        send((tile, bounds, facts.levels.apply(sample, facts.up), facts));
        Ok(())
    };
    let (mut bounds, mut sample, mut found) = (None, PointCloud::default(), Vec::new());
    read_in_parallel(
        tiles.len(),
        reader_count,
        measure,
        |(tile, own_bounds, own, facts): (_, Option<Bounds>, PointCloud, _)| {
            bounds = own_bounds.into_iter().chain(bounds).reduce(Bounds::union);
            sample.positions.extend(own.positions);
            sample.intensities.extend(own.intensities);
            found.push((tile, facts));
            progress(Stage::Measuring, found.len() as u64, tiles.len() as u64);
            Ok(())
        },
    )?;
    found.sort_by_key(|&(tile, _)| tile);

    let facts: Vec<PointFacts> = found.into_iter().map(|(_, facts)| facts).collect();
    sample.up = facts.first().ok_or("there is no tile")?.up;
    if let Some(odd) = facts.iter().position(|facts| facts.up != sample.up) {
        return Err(FileError::new(
            &tiles[odd],
            format!("its format has another axis up than {}; set `up`", tiles[0].display()),
        )
        .into());
    }
    Ok(Survey {
        count: facts.iter().map(|facts| facts.count).sum(),
        bounds,
        up: sample.up,
        has_color: facts.iter().any(|facts| facts.levels.has_color()),
        cube: bounds.map_or_else(|| RootCube::new(Default::default(), 1.0), RootCube::around)?,
        shading: Shading::of(&sample, 1),
        tiles: facts,
    })
}

impl Survey {
    /// Reads the same tiles again, and gives their points in no fixed order.
    pub(super) fn read_points(
        &self,
        tiles: &[PathBuf],
        options: &PointOptions,
        reader_count: usize,
        receive: impl FnMut(Vec<Point>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let read = |tile: usize, send: &dyn Fn(_)| {
            let (before, mut is_inside) = (&self.tiles[tile], true);
            let now = read_tile(&tiles[tile], options, |chunk| {
                is_inside &= chunk.positions.iter().all(|&position| self.cube.contains(position));
                send(self.shading.points(&before.levels.apply(chunk.clone(), self.up), &self.cube));
            })?;
            if now == *before && is_inside {
                Ok(())
            } else {
                Err(FileError::new(&tiles[tile], "the file changed during the bake"))
            }
        };
        read_in_parallel(tiles.len(), reader_count, read, receive)
    }
}
