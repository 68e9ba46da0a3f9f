//! Finds the bytes behind a glTF's buffer views: in a GLB's chunk, a data URI or another file,
//! plain or packed by meshopt.
//!
//! Start at [`Buffers::new`], and then ask [`Buffers::view`].

use super::container::Document;
use super::integer::{Integer, item};
use super::json::{BufferView, Meshopt, Root};
use super::meshopt::unpack;
use crate::error::Cause;
use crate::file::File;
use data_url::DataUrl;
use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

const DATA_SCHEME: &str = "data:";

/// The names of the other files that hold buffers of the glTF `file`, relative to its folder.
pub(in crate::meshes) fn companions(file: &File) -> Result<Vec<String>, Cause> {
    let document = Document::parse(file)?;
    let sources = used_sources(&document.root)?;
    Ok(companion_names(&sources).into_iter().collect())
}

/// Where the bytes of a buffer or an image are.
pub enum Source<'a> {
    BinaryChunk,
    DataUri(&'a str),
    /// They are in the file with this path, relative to the glTF's folder.
    Companion(String),
}

impl<'a> Source<'a> {
    pub fn of_uri(uri: Option<&'a str>) -> Self {
        let Some(uri) = uri else {
            return Self::BinaryChunk;
        };
        let scheme = uri.get(..DATA_SCHEME.len()).unwrap_or_default();
        if scheme.eq_ignore_ascii_case(DATA_SCHEME) {
            Self::DataUri(uri)
        } else {
            Self::Companion(percent_decode_str(uri).decode_utf8_lossy().into_owned())
        }
    }
}

/// The buffers that views take bytes from, by index. That leaves out meshopt's fallbacks.
fn used_sources(root: &Root) -> Result<BTreeMap<usize, Source<'_>>, Cause> {
    let mut used_indices = BTreeSet::new();
    for view in &root.buffer_views {
        let Integer(index) = match view.meshopt() {
            Some(meshopt) => meshopt.buffer,
            None => view.buffer,
        };
        used_indices.insert(index);
    }

    let mut sources = BTreeMap::new();
    for index in used_indices {
        let buffer = item(&root.buffers, Integer(index), "buffer")?;
        sources.insert(index, Source::of_uri(buffer.uri.as_deref()));
    }
    Ok(sources)
}

/// The names of the files among `sources`, each once.
fn companion_names(sources: &BTreeMap<usize, Source>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for source in sources.values() {
        if let Source::Companion(name) = source {
            names.insert(name.clone());
        }
    }
    names
}

/// A glTF's JSON with the bytes of its buffers.
pub struct Buffers<'a> {
    pub root: &'a Root,
    /// The bytes of each buffer. They are empty for one that is missing or that no view needs.
    buffers: Vec<Cow<'a, [u8]>>,
    /// Each compressed view, once it has been asked for. Those of animations never are.
    unpacked_views: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    /// Finds the bytes of each buffer, given the files that [`companions()`] names, in that order.
    pub fn new(
        root: &'a Root,
        binary_chunk: &'a [u8],
        companions: &'a [File],
    ) -> Result<Self, Cause> {
        let sources = used_sources(root)?;
        let names = companion_names(&sources);
        let files_by_name: BTreeMap<String, &File> = names.into_iter().zip(companions).collect();

        let mut buffers = vec![Cow::default(); root.buffers.len()];
        for (index, source) in sources {
            match source {
                Source::BinaryChunk if index == 0 => buffers[index] = Cow::Borrowed(binary_chunk),
                // Only the first buffer can be a GLB's chunk, so this one is missing.
                Source::BinaryChunk => {}
                Source::DataUri(uri) => {
                    let bytes =
                        decode_data_uri(uri).map_err(|cause| format!("buffer {index}: {cause}"))?;
                    buffers[index] = Cow::Owned(bytes);
                }
                Source::Companion(name) => {
                    if let Some(file) = files_by_name.get(&name) {
                        buffers[index] = Cow::Borrowed(file.bytes());
                    }
                }
            }
        }

        Ok(Self {
            root,
            buffers,
            unpacked_views: vec![OnceCell::new(); root.buffer_views.len()],
        })
    }

    /// The bytes of a buffer view, unpacked. Fails if they are missing, cut off or damaged.
    pub fn view(&self, index: Integer) -> Result<&[u8], Cause> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let Some(meshopt) = view.meshopt() else {
            return self.slice(view.buffer, view.byte_offset, view.byte_length);
        };

        let unpacked = &self.unpacked_views[index.get()];
        if let Some(bytes) = unpacked.get() {
            return Ok(bytes);
        }
        let bytes = self.unpack_view(index, view, meshopt)?;
        Ok(unpacked.get_or_init(|| bytes))
    }

    fn unpack_view(
        &self,
        index: Integer,
        view: &BufferView,
        meshopt: &Meshopt,
    ) -> Result<Vec<u8>, Cause> {
        let Integer(stride) = meshopt.byte_stride;
        let unpacked_bytes = meshopt.count.get().saturating_mul(stride);
        if unpacked_bytes > view.byte_length.get() {
            return Err(format!("buffer view {index} is too short for its meshopt data").into());
        }

        let packed = self.slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
        unpack(meshopt, packed).map_err(|error| {
            format!("the meshopt data of buffer view {index} is damaged: {error}").into()
        })
    }

    /// The `length` bytes from `offset` on in the buffer with the index `buffer`.
    fn slice(&self, buffer: Integer, offset: Integer, length: Integer) -> Result<&[u8], Cause> {
        let bytes = &self.buffers[buffer.get()];
        let Integer(declared_bytes) = self.root.buffers[buffer.get()].byte_length;
        if bytes.len() < declared_bytes {
            return Err(format!("buffer {buffer} is missing or cut off").into());
        }

        let end = offset.get().saturating_add(length.get());
        match bytes.get(offset.get()..end) {
            Some(slice) => Ok(slice),
            None => Err(format!("a buffer view reaches outside buffer {buffer}").into()),
        }
    }
}

pub fn decode_data_uri(uri: &str) -> Result<Vec<u8>, Cause> {
    let (bytes, _fragment) = DataUrl::process(uri)?.decode_to_vec()?;
    Ok(bytes)
}
