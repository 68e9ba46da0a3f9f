//! Patches and swatches as a file of saved edits holds them.

use bytemuck::{Pod, Zeroable};
use gridworks_volume::{Patch, Rgb, Swatch};

/// A patch in versions 1 and 2, whose worlds started at the origin.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct NarrowPatch {
    x: u16,
    z: u16,
    bottom: i16,
    top: i16,
    id: u16,
}

/// A patch from version 3 on.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct WidePatch {
    x: i32,
    z: i32,
    bottom: i16,
    top: i16,
    id: u16,
}

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct StoredSwatch {
    color: u32,
    opacity: f32,
    emission: f32,
    flags: u32,
}

impl StoredSwatch {
    const IS_SOLID: u32 = 1;
    const IS_LIQUID: u32 = 2;
}

/// Converts each record `Stored` that `bytes` hold.
pub(super) fn read_records<Stored: Pod, T: From<Stored>>(bytes: &[u8]) -> Vec<T> {
    let records = bytes.chunks_exact(size_of::<Stored>());
    records
        .map(|record| bytemuck::pod_read_unaligned::<Stored>(record).into())
        .collect()
}

impl From<NarrowPatch> for Patch {
    fn from(stored: NarrowPatch) -> Self {
        Self {
            x: stored.x.into(),
            z: stored.z.into(),
            bottom: stored.bottom,
            top: stored.top,
            id: stored.id,
        }
    }
}

impl From<WidePatch> for Patch {
    fn from(stored: WidePatch) -> Self {
        Self {
            x: stored.x,
            z: stored.z,
            bottom: stored.bottom,
            top: stored.top,
            id: stored.id,
        }
    }
}

impl From<Patch> for WidePatch {
    fn from(patch: Patch) -> Self {
        Self {
            x: patch.x,
            z: patch.z,
            bottom: patch.bottom,
            top: patch.top,
            id: patch.id,
        }
    }
}

impl From<StoredSwatch> for Swatch {
    fn from(stored: StoredSwatch) -> Self {
        Self {
            color: Rgb(stored.color),
            opacity: stored.opacity,
            emission: stored.emission,
            is_solid: stored.flags & StoredSwatch::IS_SOLID != 0,
            is_liquid: stored.flags & StoredSwatch::IS_LIQUID != 0,
        }
    }
}

impl From<Swatch> for StoredSwatch {
    fn from(swatch: Swatch) -> Self {
        let mut flags = 0;
        if swatch.is_solid {
            flags |= Self::IS_SOLID;
        }
        if swatch.is_liquid {
            flags |= Self::IS_LIQUID;
        }
        Self {
            color: swatch.color.0,
            opacity: swatch.opacity,
            emission: swatch.emission,
            flags,
        }
    }
}
