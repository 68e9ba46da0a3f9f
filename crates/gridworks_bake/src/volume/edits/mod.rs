//! Saves and loads a world's edits, and carries them to a world that has changed.
//!
//! Each function takes the edited [`Volume`](gridworks_volume::Volume), and the
//! [`VolumeInput`](crate::volume::VolumeInput) that it is a clone of, which tells where it lies.
//! Edits stay where they were in the world, whatever its maps, corner and voxel size become.
//!
//! Start at [`save`] and [`load`], or at [`carry`] for a world that was made anew.

mod files;
mod format;
mod frame;
mod records;
mod transfer;

pub use files::{SavedEdits, load, save};
pub use format::to_bytes;
pub use transfer::{LoadedEdits, carry};
