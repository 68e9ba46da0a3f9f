//! A file's name, bytes and sidecars, which every reader takes.
//!
//! The methods of [`File`] and [`Kind`] that need the readers are elsewhere: `detect.rs` tells
//! formats apart, `disk.rs` opens files, and `readers.rs` decodes them.

use crate::error::{Cause, FileError};
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A point cloud, which [`File::points`] reads.
    Points,
    /// A raster of numbers, which [`File::map`] reads.
    Map,
    /// Triangles, which [`File::mesh`] reads.
    Mesh,
    /// A scene of voxel models, which `File::voxels` reads with the `vox` feature.
    Voxels,
}

/// A file's name and bytes, from the disk or from anywhere else.
#[derive(Clone, Debug)]
pub struct File {
    path: PathBuf,
    bytes: Arc<[u8]>,
    sidecars: Vec<File>,
}

impl File {
    /// Makes a file of bytes in memory. `path` gives the format, and names the file in errors.
    pub fn new(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Self {
        Self {
            path: path.into(),
            bytes: bytes.into(),
            sidecars: Vec::new(),
        }
    }

    /// Gives the file those of its [sidecars](Self::sidecar_names) that exist.
    pub fn with_sidecars(self, sidecars: Vec<Self>) -> Self {
        Self { sidecars, ..self }
    }

    /// The sidecars that the file was given.
    pub fn sidecars(&self) -> &[Self] {
        &self.sidecars
    }

    /// The first sidecar whose name ends in `ending`, such as `".prj"`, in any letter case.
    pub fn sidecar(&self, ending: &str) -> Option<&Self> {
        let ending = ending.to_lowercase();
        self.sidecars.iter().find(|sidecar| {
            let path = sidecar.path.to_string_lossy().to_lowercase();
            path.ends_with(&ending)
        })
    }

    /// The coordinate system that the file's `.prj` sidecar names.
    pub fn sidecar_crs(&self) -> Option<String> {
        let text = self.sidecar(".prj")?.text();
        let crs = text.trim();
        if crs.is_empty() {
            return None;
        }
        Some(crs.to_owned())
    }

    /// Resolves a path that is relative to this file's folder. One that was typed on Windows works
    /// everywhere.
    ///
    /// # Errors
    /// If `relative` holds a control character.
    pub fn beside(&self, relative: &str) -> Result<PathBuf, FileError> {
        // In a recipe's "maps\terrain.png" there is a tab.
        if relative.contains(char::is_control) {
            let cause = format!("{relative:?} names no file; in a path, write / for \\");
            return Err(self.error(cause));
        }

        let folder = self.path.parent().unwrap_or(Path::new(""));
        Ok(folder.join(relative.replace('\\', "/")))
    }

    /// The name that the file was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The file's content, for a reader that must hold it, without a copy.
    pub(crate) fn shared_bytes(&self) -> Arc<[u8]> {
        Arc::clone(&self.bytes)
    }

    /// The file's content as text: UTF-8, or what a byte order mark says.
    pub fn text(&self) -> Cow<'_, str> {
        let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&self.bytes);
        text
    }

    /// The last extension of the file's name, in lower case.
    pub fn extension(&self) -> String {
        extension_of(&self.path)
    }

    /// An error that blames this file for `cause`.
    pub fn error(&self, cause: impl Into<Cause>) -> FileError {
        FileError::new(&self.path, cause)
    }
}

/// The last extension of `path` in lower case, or an empty string.
pub(crate) fn extension_of(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Runs `read`, and blames `path` if it fails or panics.
///
/// The libraries panic on some damage, and a bad file must not take a game down.
pub(crate) fn guarded<T>(
    path: &Path,
    read: impl FnOnce() -> Result<T, Cause>,
) -> Result<T, FileError> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) => Err(FileError::new(path, cause)),
        Err(_panic) => Err(FileError::new(path, "the file is damaged")),
    }
}

/// The error for a file whose extension is not that of any format of `kinds`.
pub(crate) fn unknown(kinds: &[Kind]) -> Cause {
    let mut extensions = Vec::new();
    for kind in kinds {
        for &extension in kind.extensions() {
            if !extensions.contains(&extension) {
                extensions.push(extension);
            }
        }
    }

    let list = extensions.join(", .");
    format!("unknown format; the name must end in .{list}").into()
}
