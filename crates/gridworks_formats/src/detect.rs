//! Tells what a file holds, by its extension. Start at [`Kind::of`] or [`File::kind`].
//!
//! Text points and ESRI ASCII grids share two extensions, so there the first bytes decide.

use crate::error::FileError;
use crate::file::{File, Kind, extension_of, unknown};
use crate::maps::ascii_grid;
use crate::{maps, meshes, points};
use std::io::{self, Read};
use std::path::Path;

/// Where kinds share an extension, the earlier counts.
const KINDS: [Kind; 4] = [Kind::Points, Kind::Map, Kind::Mesh, Kind::Voxels];

impl Kind {
    /// What the extension of `path` says that the file holds, or `None` if it is no format's.
    ///
    /// A `.asc` or `.txt` file holds points, unless its first lines on the disk are a grid's.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = extension_of(path);
        if !ascii_grid::SHARED_EXTENSIONS.contains(&extension.as_str()) {
            return Self::of_extension(&extension);
        }

        let mut start = Vec::new();
        // Whoever goes on to read the file reports what is wrong with it.
        read_start(path, &mut start).ok();
        Self::of_content(&extension, &start)
    }

    /// What a file holds whose bytes begin with `start`.
    fn of_content(extension: &str, start: &[u8]) -> Option<Self> {
        if ascii_grid::SHARED_EXTENSIONS.contains(&extension) && ascii_grid::is_grid(start) {
            return Some(Self::Map);
        }
        Self::of_extension(extension)
    }

    /// The first kind that has a format with `extension`, which is in lower case.
    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        KINDS
            .into_iter()
            .find(|kind| kind.extensions().contains(&extension))
    }

    /// The extensions of this kind's formats, in lower case.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Points => points::EXTENSIONS,
            Self::Map => maps::EXTENSIONS,
            Self::Mesh => meshes::EXTENSIONS,
            Self::Voxels => &["vox"],
        }
    }
}

impl File {
    /// What the file's extension says that it holds. For `.asc` and `.txt`, the first lines tell a
    /// grid from points.
    ///
    /// # Errors
    /// If the extension is no format's.
    pub fn kind(&self) -> Result<Kind, FileError> {
        match Kind::of_content(&self.extension(), self.bytes()) {
            Some(kind) => Ok(kind),
            None => Err(self.error(unknown(&KINDS))),
        }
    }
}

/// Reads enough of the file at `path` to tell whether it is a grid.
fn read_start(path: &Path, start: &mut Vec<u8>) -> io::Result<usize> {
    let file = std::fs::File::open(path)?;
    file.take(ascii_grid::START_BYTES as u64).read_to_end(start)
}
