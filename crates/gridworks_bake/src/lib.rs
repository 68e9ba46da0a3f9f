//! Recipes, and the files that are baked from them. It serves the `gridworks` program and Bevy's asset processor.
//!
//! A recipe is a RON file that names its inputs, relative to its own folder. The caller fetches those,
//! so that they can come from the disk or from an asset source alike.

#[cfg(feature = "cloud")]
pub mod cloud;
#[cfg(any(feature = "cloud", feature = "raygrid", feature = "volume"))]
mod framing;
#[cfg(feature = "raygrid")]
pub mod raygrid;
#[cfg(feature = "volume")]
pub mod volume;

use gridworks_formats::{Cause, File, FileError};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

const FLUSH_PERIOD: Duration = Duration::from_millis(50);

/// Reads a recipe. An optional field needs no `Some`, and an error gives its line and column.
pub fn read_recipe<T: serde::de::DeserializeOwned>(file: &File) -> Result<T, FileError> {
    // RON ends a comment, and counts a line, only at a line feed.
    let text = file.text().replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(file.error("the file is empty"));
    }
    let options = ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
    options.from_str(&text).map_err(|error| {
        let ron::error::Position { line, col } = error.span.start;
        let cause = match error.code {
            ron::Error::InvalidEscape(_) => r"a \ starts an escape; in a path, write / for \".to_owned(),
            ron::Error::SuggestRawIdentifier(word) if word.starts_with(char::is_numeric) => {
                "a comma ends a number; write such as 50000 or 0.5".to_owned()
            }
            code => code.to_string(),
        };
        file.error(format!("line {line}, column {col}: {cause}"))
    })
}

/// Tells whether the inputs of a bake have changed.
pub fn checksum(files: &[File]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    files.iter().for_each(|file| hasher.update(file.bytes()));
    hasher.finalize()
}

/// Writes under a temporary name and renames, so that `path` is always either the old file or the new one.
pub fn write_whole<T>(path: &Path, write: impl FnOnce(&mut std::fs::File) -> Result<T, Cause>) -> Result<T, FileError> {
    let attempt = || -> Result<T, Cause> {
        // Created as any other file is, since a temporary file's own permissions are private.
        let mut builder = tempfile::Builder::new();
        let named = builder.prefix(path.file_name().unwrap_or_default()).suffix(".partial");
        let mut file = named.make_in(folder_of(path), |path| std::fs::File::create_new(path))?;
        let result = while_flushing(file.as_file().try_clone()?, || write(file.as_file_mut()))?;
        file.as_file().sync_all()?;
        file.persist(path).map_err(|error| error.error)?;
        Ok(result)
    };
    attempt().map_err(|cause| FileError::blaming(path, cause))
}

/// Keeps the disk busy while `work` runs. A large file would otherwise wait for it all at the end.
fn while_flushing<T>(file: std::fs::File, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let flusher = scope.spawn(move || {
            while finished.recv_timeout(FLUSH_PERIOD) == Err(mpsc::RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            Ok::<_, std::io::Error>(())
        });
        let result = work();
        drop(working);
        // A system may report a failed write to one flush only.
        flusher.join().unwrap_or(Ok(()))?;
        result
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}
