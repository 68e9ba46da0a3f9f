//! A volume as systems see it: placed in the world, to query and edit.

use super::asset::LoadedVolume;
use bevy::math::Affine3A;
use bevy::prelude::*;
use gridworks_bake::volume::edits::{self, LoadedEdits, SavedEdits};
use gridworks_formats::{File, FileError};
use gridworks_volume::{Brush, Edited, Stamp, Volume, VolumeError, VoxelShape};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The voxels of a [`VoxelVolume`](super::VoxelVolume), added once its asset has loaded. They
/// answer anywhere, whatever is drawn.
///
/// The methods here take points in the world, while edits and the methods of the [`Volume`] that
/// this derefs to take voxels. Edits belong to the entity, and stay when the asset reloads. A clone
/// is cheap, and putting one back undoes the edits since.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn place_block(
///     mut voxels: Single<&mut VolumeVoxels>,
///     eye: Single<&GlobalTransform, With<Camera>>,
/// ) -> Result {
///     let ray = Ray3d::new(eye.translation(), eye.forward());
///     if let Some(hit) = voxels.cast_ray(ray, 50.0) {
///         voxels.edit(Brush::Set(hit.id), VoxelShape::Voxel(hit.voxel + hit.face))?;
///     }
///     Ok(())
/// }
/// ```
#[derive(Component, Clone, Debug, Deref)]
pub struct VolumeVoxels {
    #[deref]
    volume: Volume,
    /// The version of the asset that the edits lie on.
    pub(super) loaded: Arc<LoadedVolume>,
    pub(super) entity_from_voxels: Transform,
    world_from_voxels: Affine3A,
    voxels_from_world: Affine3A,
    revision: u64,
}

/// Where a ray has met a volume.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct VolumeHit {
    /// The voxel that was hit.
    pub voxel: IVec3,
    /// The id of that voxel.
    pub id: u16,
    /// The face that was hit, as a step to the voxel in front of it. It is zero if the ray starts
    /// inside the voxel.
    pub face: IVec3,
    /// The distance from the ray's origin, in world units.
    pub distance: f32,
    /// The point that was hit, in world space.
    pub point: Vec3,
    /// The face's unit normal in world space, or zero if the ray starts inside the voxel.
    pub normal: Vec3,
}

impl VolumeVoxels {
    /// The side of a voxel along X and Z, in the entity's space.
    pub fn voxel_size(&self) -> f32 {
        self.entity_from_voxels.scale.x
    }

    /// The side of a voxel along Y, in the entity's space. It differs from [`Self::voxel_size`]
    /// only if the recipe says so.
    pub fn voxel_height(&self) -> f32 {
        self.entity_from_voxels.scale.y
    }

    /// The transform from voxel space, where voxel `v` spans from `v` to `v + 1`, to the world.
    pub fn world_from_voxels(&self) -> Affine3A {
        self.world_from_voxels
    }

    /// Converts a point of the world to voxel space.
    #[inline]
    pub fn to_voxels(&self, point: Vec3) -> Vec3 {
        self.voxels_from_world.transform_point3(point)
    }

    /// The voxel that holds a point of the world. For a point that is not finite, it lies outside
    /// every volume.
    #[inline]
    pub fn voxel_at(&self, point: Vec3) -> IVec3 {
        let in_voxels = self.to_voxels(point);
        if in_voxels.is_finite() {
            in_voxels.floor().as_ivec3()
        } else {
            IVec3::MIN
        }
    }

    /// The middle of a voxel, in world space.
    pub fn center_of(&self, voxel: IVec3) -> Vec3 {
        let center = voxel.as_vec3() + 0.5;
        self.world_from_voxels.transform_point3(center)
    }

    /// The Y of the highest solid surface at the world's X and Z, for a volume that stands upright.
    /// It is `None` beside the maps, and where nothing is solid.
    #[inline]
    pub fn ground_height(&self, at: Vec2) -> Option<f32> {
        let voxel = self.voxel_at(Vec3::new(at.x, 0.0, at.y));
        let top = self.top(voxel.xz())?;
        Some(self.height_of_top_face(voxel.with_y(top)))
    }

    /// The Y of the solid surface that something at `point` would stand on, for a volume that
    /// stands upright. Under a bridge or in a cave, that is the floor.
    pub fn ground_below(&self, point: Vec3) -> Option<f32> {
        let voxel = self.voxel_at(point);
        let top = self.top_below(voxel)?;
        Some(self.height_of_top_face(voxel.with_y(top)))
    }

    #[inline]
    fn height_of_top_face(&self, voxel: IVec3) -> f32 {
        let middle_of_face = voxel.as_vec3() + Vec3::new(0.5, 1.0, 0.5);
        self.world_from_voxels.transform_point3(middle_of_face).y
    }

    /// The first solid voxel along a ray of the world. A ray that is not finite meets none.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<VolumeHit> {
        self.cast_ray_where(ray, max_distance, |id| self.is_solid(id))
    }

    /// The first voxel along a ray of the world for whose id `stops` is true, solid or not.
    pub fn cast_ray_where(
        &self,
        ray: Ray3d,
        max_distance: f32,
        stops: impl Fn(u16) -> bool,
    ) -> Option<VolumeHit> {
        // The direction is not normalized again, so that distances stay in world units.
        let origin = self.to_voxels(ray.origin).as_dvec3();
        let direction = self.voxels_from_world.transform_vector3(*ray.direction);
        let hit = self
            .volume
            .cast_ray(origin, direction.into(), max_distance.into(), stops)?;

        let normal = self.voxels_from_world.matrix3.transpose() * hit.face.as_vec3();
        let distance = hit.distance as f32;
        Some(VolumeHit {
            voxel: hit.voxel,
            id: hit.id,
            face: hit.face,
            distance,
            point: ray.get_point(distance),
            normal: normal.normalize_or_zero(),
        })
    }

    /// Applies `brush` to the part of `shape` that lies in the world. Queries see it at once.
    ///
    /// # Errors
    ///
    /// It fails, and changes nothing, if the brush's id is neither of a class nor of one of the
    /// world's buildings, if a sphere is not finite, or if the shape covers too many columns.
    pub fn edit(&mut self, brush: Brush, shape: VoxelShape) -> Result<Edited, VolumeError> {
        let edited = self.volume.edit(brush, shape)?;
        if edited.columns.is_some() {
            self.renew_revision();
        }
        Ok(edited)
    }

    /// Copies the voxels of `model` into the world, as an edit. The model is another entity's
    /// voxels, or an asset's [`volume`](super::VolumeAsset::volume).
    ///
    /// # Errors
    ///
    /// It fails, and changes nothing, if the stamp asks for an id that the world does not have, if
    /// there are no ids left for the model's colours, or if it covers too many columns.
    pub fn stamp(&mut self, model: &Volume, stamp: &Stamp) -> Result<Edited, VolumeError> {
        let edited = self.volume.stamp(model, stamp)?;
        if edited.columns.is_some() {
            self.renew_revision();
        }
        Ok(edited)
    }

    /// Undoes all edits.
    pub fn clear_edits(&mut self) {
        self.volume = self.loaded.input.volume.clone();
        self.renew_revision();
    }

    /// Writes all edits to `path`, which is always either the old file or the new one.
    ///
    /// An old file that this world could not load is kept under another name. The call waits for
    /// the disk; a clone is cheap, so a task can do that.
    ///
    /// # Errors
    ///
    /// It fails if the file cannot be written.
    pub fn save_edits(&self, path: impl AsRef<Path>) -> Result<SavedEdits, FileError> {
        edits::save(&self.volume, &self.loaded.input, path.as_ref())
    }

    /// Replaces all edits with those that were saved at `path`, and says whether they were made on
    /// other maps. They stay where they were in the world.
    ///
    /// # Errors
    ///
    /// It fails, and changes nothing, if the file cannot be read, is damaged, or holds edits that
    /// this world cannot take.
    pub fn load_edits(&mut self, path: impl AsRef<Path>) -> Result<LoadedEdits, FileError> {
        let file = File::open(path)?;
        let loaded_edits = edits::load(&mut self.volume, &self.loaded.input, &file)?;
        self.renew_revision();
        Ok(loaded_edits)
    }

    /// A number that grows whenever any voxel may have changed. After an older clone is put back,
    /// it has grown by the next frame.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}

// What only the plugin does with the voxels.
impl VolumeVoxels {
    /// Voxels without edits, which lie at the world's origin until they are placed.
    pub(super) fn new(loaded: &Arc<LoadedVolume>) -> Self {
        Self {
            volume: loaded.input.volume.clone(),
            loaded: loaded.clone(),
            entity_from_voxels: Transform::IDENTITY,
            world_from_voxels: Affine3A::IDENTITY,
            voxels_from_world: Affine3A::IDENTITY,
            revision: new_revision(),
        }
    }

    pub(super) fn place(&mut self, entity_from_voxels: Transform, world_from_voxels: Affine3A) {
        self.entity_from_voxels = entity_from_voxels;
        self.world_from_voxels = world_from_voxels;
        self.voxels_from_world = world_from_voxels.inverse();
    }

    pub(super) fn renew_revision(&mut self) {
        self.revision = new_revision();
    }

    /// Takes other maps, and keeps the edits where they are in the world. After an error, nothing
    /// has changed.
    pub(super) fn reload(
        &mut self,
        loaded: &Arc<LoadedVolume>,
    ) -> Result<LoadedEdits, VolumeError> {
        let (volume, carried) = edits::carry(&self.volume, &self.loaded.input, &loaded.input)?;
        self.loaded = loaded.clone();
        self.volume = volume;
        self.renew_revision();
        Ok(carried)
    }

    /// Takes another world, without edits.
    pub(super) fn start_over(&mut self, loaded: &Arc<LoadedVolume>) {
        self.loaded = loaded.clone();
        self.clear_edits();
    }
}

/// A revision that no other state has, even where a clone is edited apart from its original.
fn new_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
