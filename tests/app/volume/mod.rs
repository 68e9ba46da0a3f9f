//! Tests of `VolumePlugin`, which turns layered maps into voxels that can be drawn and edited.

mod blocks;
mod buffers;
mod colliders;
mod drawing;
mod endless;
mod files;
pub mod fixtures;
mod models;
mod queries;
