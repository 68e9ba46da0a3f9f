//! Takes the edits out of one world and gives them to another. Start at [`carry`].

use super::frame::Frame;
use crate::volume::world::VolumeInput;
use gridworks_volume::{Footing, Patch, Relocation, Swatch, Volume, VolumeError, VolumeMaps};

/// What became of the edits that a world was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedEdits {
    /// Whether the edits were made on other maps, or on these at another size or place.
    pub maps_differ: bool,
    /// Whether the edits have other voxel coordinates than they had, so as to stay where they were
    /// in the world.
    pub was_moved: bool,
    /// How many edited voxels lie outside this world, and so have no effect.
    pub outside_voxel_count: u64,
    /// How many of the edited voxels outside this world it does not keep either. A save leaves
    /// those out.
    pub dropped_voxel_count: u64,
}

/// The edits of a world, and what is needed to give them to another.
pub(super) struct Edits {
    /// The fingerprint of the maps that the edits were made on.
    pub fingerprint: u64,
    /// Where the edited world lay. A file of version 1 does not say.
    pub frame: Option<Frame>,
    pub patches: Vec<Patch>,
    /// How each patch met the ground. A file of version 1 has none.
    pub footings: Vec<Footing>,
    /// The colours that stamps have brought in. Files before version 3 have none.
    pub swatches: Vec<Swatch>,
    /// Whether the patches count heights as the maps do, which files before version 3 do. In
    /// measured maps, a height is that of a voxel's top face.
    pub has_heights_of_maps: bool,
}

impl Edits {
    fn of(volume: &Volume, world: &VolumeInput) -> Self {
        Self {
            fingerprint: volume.fingerprint(),
            frame: Some(Frame::of(world)),
            patches: volume.patches().collect(),
            footings: volume.footings(),
            swatches: volume.swatches().map(|(_, swatch)| swatch).collect(),
            has_heights_of_maps: false,
        }
    }

    /// Replaces the edits of `volume`, which is of `world`. After an error, nothing has changed.
    pub fn apply(
        &self,
        volume: &mut Volume,
        world: &VolumeInput,
    ) -> Result<LoadedEdits, VolumeError> {
        let new_frame = Frame::of(world);
        let old_frame = match &self.frame {
            Some(frame) => frame.clone(),
            // In version 1, voxels were cubes and no world had a base height. No more is known.
            None => Frame {
                voxel_height: world.voxel_size,
                base_height: 0.0,
                ..new_frame.clone()
            },
        };
        let mut relocation = old_frame.relocation_to(&new_frame, &self.patches);
        let was_moved = relocation != Relocation::NONE;
        let maps_differ = was_moved || self.fingerprint != volume.fingerprint();

        if self.has_heights_of_maps {
            let datum = volume.layers().first().map_or(0, VolumeMaps::datum);
            relocation.height_shift += f64::from(datum) * relocation.height_scale;
        }

        // Footings fit the edits to ground that has changed. On the same maps, it has not.
        let footings: &[Footing] = if maps_differ { &self.footings } else { &[] };
        let mut edited = volume.clone();
        edited.reset_edits(&self.swatches)?;
        let relocated = edited.set_relocated_patches(&self.patches, footings, relocation)?;
        *volume = edited;
        Ok(LoadedEdits {
            maps_differ,
            was_moved,
            outside_voxel_count: relocated.outside_voxel_count,
            dropped_voxel_count: relocated.dropped_voxel_count,
        })
    }
}

/// Makes a volume of `new_world` that has the edits of `volume`, which is of `old_world`. The
/// edits stay where they were in the world.
///
/// # Errors
///
/// Fails if `new_world` cannot take the edits, as when they use an id that has no class in it.
pub fn carry(
    volume: &Volume,
    old_world: &VolumeInput,
    new_world: &VolumeInput,
) -> Result<(Volume, LoadedEdits), VolumeError> {
    let mut carried = new_world.volume.clone();
    let edits = Edits::of(volume, old_world);
    let loaded = edits.apply(&mut carried, new_world)?;
    Ok((carried, loaded))
}
