//! A volume as systems see it: placed in the world, to query and edit.

use super::asset::Loaded;
use super::{VolumeAsset, VoxelVolume};
use crate::shared::Reports;
use crate::{GeoOrigin, Job};
use bevy::math::{Affine3A, DVec2, DVec3};
use bevy::prelude::*;
use gridworks_bake::volume::{VolumeInput, edits};
use gridworks_core::{Bounds, UpAxis};
use gridworks_formats::{File, FileError};
use gridworks_volume::{Brush, CHUNK_SIDE, Edited, Region, Volume, VolumeError, VoxelShape};
use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Weak};

/// Whoever has missed more changes than this takes all of the world for changed.
const REMEMBERED_CHANGES: usize = 4096;

/// The voxels of a [`VoxelVolume`], added once its asset has loaded. They can be asked anywhere, whatever is drawn.
///
/// Its own methods take points in the world; those of the [`Volume`] that it derefs to take voxels. Edits belong to the
/// entity, and stay when the asset reloads.
#[derive(Component, Clone, Debug, Deref)]
pub struct VolumeVoxels {
    #[deref]
    volume: Volume,
    pub(super) loaded: Arc<Loaded>,
    /// From voxel space to the entity's.
    pub(super) frame: Transform,
    world_from_voxels: Affine3A,
    voxels_from_world: Affine3A,
    revision: u64,
    /// The columns that each of the revisions after `forgotten` has changed, oldest first.
    changes: VecDeque<(u64, Region)>,
    forgotten: u64,
}

/// Where a ray met a volume.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct VolumeHit {
    /// The voxel.
    pub voxel: IVec3,
    /// Its id.
    pub id: u16,
    /// The face that was hit, as a step to the voxel in front of it. Zero if the ray starts inside.
    pub face: IVec3,
    /// From the ray's origin.
    pub distance: f32,
    /// In world space.
    pub point: Vec3,
    /// That face's unit normal in world space, or zero.
    pub normal: Vec3,
}

impl VolumeVoxels {
    /// The side of a voxel in the entity's space.
    pub fn voxel_size(&self) -> f32 {
        self.frame.scale.x
    }

    /// From voxel space, where voxel `v` spans from `v` to `v + 1`, to the world.
    pub fn world_from_voxels(&self) -> Affine3A {
        self.world_from_voxels
    }

    /// A point of the world in voxel space.
    #[inline]
    pub fn to_voxels(&self, point: Vec3) -> Vec3 {
        self.voxels_from_world.transform_point3(point)
    }

    /// The voxel that holds a point of the world. For one that is not finite, it lies outside every volume.
    #[inline]
    pub fn voxel_at(&self, point: Vec3) -> IVec3 {
        let own = self.to_voxels(point);
        if own.is_finite() { own.floor().as_ivec3() } else { IVec3::MIN }
    }

    /// The middle of a voxel in the world.
    pub fn center_of(&self, voxel: IVec3) -> Vec3 {
        self.world_from_voxels.transform_point3(voxel.as_vec3() + 0.5)
    }

    /// The Y of the highest solid surface at the world's X and Z, for a volume that stands upright. `None` beside the maps.
    #[inline]
    pub fn ground_height(&self, at: Vec2) -> Option<f32> {
        let voxel = self.voxel_at(Vec3::new(at.x, 0.0, at.y));
        self.top(voxel.xz()).map(|top| self.surface_of(voxel.with_y(top)))
    }

    /// The same for the surface that something at `point` would stand on: under a bridge or in a cave, its floor.
    pub fn ground_below(&self, point: Vec3) -> Option<f32> {
        let voxel = self.voxel_at(point);
        self.top_below(voxel).map(|top| self.surface_of(voxel.with_y(top)))
    }

    #[inline]
    fn surface_of(&self, voxel: IVec3) -> f32 {
        self.world_from_voxels.transform_point3(voxel.as_vec3() + Vec3::new(0.5, 1.0, 0.5)).y
    }

    /// The first solid voxel along a ray of the world. A ray that is not finite meets none.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<VolumeHit> {
        self.cast_ray_where(ray, max_distance, |id| self.is_solid(id))
    }

    /// The same for the first voxel whose id `stops` it.
    pub fn cast_ray_where(&self, ray: Ray3d, max_distance: f32, stops: impl Fn(u16) -> bool) -> Option<VolumeHit> {
        let (origin, direction) =
            (self.to_voxels(ray.origin), self.voxels_from_world.transform_vector3(*ray.direction));
        let hit = self.volume.cast_ray(origin.into(), direction.into(), max_distance.into(), stops)?;
        let normal = (self.voxels_from_world.matrix3.transpose() * hit.face.as_vec3()).normalize_or_zero();
        let distance = hit.distance as f32;
        Some(VolumeHit {
            voxel: hit.voxel,
            id: hit.id,
            face: hit.face,
            distance,
            point: ray.get_point(distance),
            normal,
        })
    }

    /// Applies `brush` to the part of `shape` that lies over the maps. Queries see it at once.
    pub fn edit(&mut self, brush: Brush, shape: VoxelShape) -> Result<Edited, VolumeError> {
        let edited = self.volume.edit(brush, shape)?;
        if let Some(columns) = edited.columns {
            self.revision += 1;
            // A stroke of small edits counts as one.
            let is_near =
                |(_, last): &mut (u64, Region)| last.union(columns).size.iter().all(|&side| side <= CHUNK_SIDE / 2);
            let last = self.changes.pop_back_if(is_near);
            self.changes.push_back((self.revision, last.map_or(columns, |(_, last)| last.union(columns))));
            if self.changes.len() > REMEMBERED_CHANGES {
                self.forgotten = self.changes.pop_front().map_or(0, |(revision, _)| revision);
            }
        }
        Ok(edited)
    }

    /// Undoes all edits.
    pub fn clear_edits(&mut self) {
        self.replace(self.loaded.input.volume.clone());
    }

    /// Writes all edits to `path`, which is always either the old file or the new one. It replaces only edits of the same maps.
    ///
    /// It waits for the disk. A clone is cheap, so a task can do that.
    pub fn save_edits(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        edits::save(&self.volume, path.as_ref())
    }

    /// Replaces all edits with those that were saved at `path`. After an error, nothing has changed.
    pub fn load_edits(&mut self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let mut volume = self.volume.clone();
        edits::load(&mut volume, &File::open(path)?)?;
        self.replace(volume);
        Ok(())
    }

    /// Grows whenever any voxel may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The columns that have changed after `revision`, or `None` if it may be all.
    pub(super) fn changes_since(&self, revision: u64) -> Option<impl Iterator<Item = Region> + Clone> {
        let later = self.changes.iter().rev().take_while(move |(own, _)| *own > revision);
        (self.forgotten..=self.revision).contains(&revision).then(|| later.map(|&(_, columns)| columns))
    }

    fn replace(&mut self, volume: Volume) {
        self.changes.clear();
        (self.volume, self.revision, self.forgotten) = (volume, self.revision + 1, self.revision + 1);
    }
}

/// The asset that an entity was last given, whether or not it was taken.
#[derive(Component)]
pub(super) struct Seen {
    asset: AssetId<VolumeAsset>,
    loaded: Weak<Loaded>,
    has_reported_fault: bool,
}

fn frame_of(VolumeInput { volume, voxel_size, corner, .. }: &VolumeInput, origin: &mut ResMut<GeoOrigin>) -> Transform {
    if let (None, Some(corner)) = (origin.0, *corner) {
        let ([width, depth], heights) = (volume.size().map(f64::from), volume.heights());
        let min = (corner - DVec2::Y * depth * *voxel_size).extend(f64::from(heights.start) * voxel_size);
        let max = min + DVec3::new(width, depth, heights.len() as f64) * *voxel_size;
        **origin = GeoOrigin::for_data(Bounds { min, max }, UpAxis::Z);
    }
    // A voxel hangs below its height, so that the ground lies where the map says.
    let start = match corner {
        Some(corner) => origin.to_world(corner.extend(-voxel_size), UpAxis::Z),
        None => Vec3::NEG_Y * *voxel_size as f32,
    };
    Transform::from_translation(start).with_scale(Vec3::splat(*voxel_size as f32))
}

pub(super) fn load_volumes(
    mut commands: Commands,
    mut volumes: Query<(Entity, &VoxelVolume, &GlobalTransform, Option<(&mut VolumeVoxels, &mut Seen)>)>,
    assets: Res<Assets<VolumeAsset>>,
    mut origin: ResMut<GeoOrigin>,
    reports: Res<Reports>,
) {
    for (entity, VoxelVolume(handle), transform, own) in &mut volumes {
        let loaded = assets.get(handle).map(|asset| &asset.0);
        let seen_now = |loaded| Seen { asset: handle.id(), loaded: Arc::downgrade(loaded), has_reported_fault: false };
        let Some((mut voxels, mut seen)) = own else {
            if let Some(loaded) = loaded {
                let frame = frame_of(&loaded.input, &mut origin);
                let world_from_voxels = transform.affine() * frame.compute_affine();
                let voxels = VolumeVoxels {
                    volume: loaded.input.volume.clone(),
                    loaded: loaded.clone(),
                    frame,
                    world_from_voxels,
                    voxels_from_world: world_from_voxels.inverse(),
                    revision: 0,
                    changes: default(),
                    forgotten: 0,
                };
                commands.entity(entity).try_insert((voxels, seen_now(loaded)));
            }
            continue;
        };

        if let Some(loaded) = loaded.filter(|loaded| seen.loaded.as_ptr() != Arc::as_ptr(loaded)) {
            let mut volume = loaded.input.volume.clone();
            let kept: Vec<_> = if seen.asset == handle.id() { voxels.patches().collect() } else { Vec::new() };
            let carried = volume.set_patches(&kept).map_err(|error| format!("the world is not reloaded: {error}"));
            if reports.check(Job::Volume, entity, carried).is_some() {
                voxels.replace(volume);
                voxels.loaded = loaded.clone();
            }
            *seen = seen_now(loaded);
        }
        if let Some(fault) = voxels.fault().filter(|_| !seen.has_reported_fault) {
            reports.error(Job::Volume, entity, fault);
            seen.has_reported_fault = true;
        }
        let frame = frame_of(&voxels.loaded.input, &mut origin);
        let world_from_voxels = transform.affine() * frame.compute_affine();
        if (frame, world_from_voxels) != (voxels.frame, voxels.world_from_voxels) {
            (voxels.frame, voxels.world_from_voxels) = (frame, world_from_voxels);
            voxels.voxels_from_world = world_from_voxels.inverse();
        }
    }
}
