//! The holes and the sides of Bevy's materials.
//!
//! `materials` turns a `StandardMaterial` into the section of an instance, `images` takes the alpha
//! channel out of its texture, and `faults` reports the textures that a bake could not read.

pub(super) mod faults;
mod images;
pub(super) mod materials;
