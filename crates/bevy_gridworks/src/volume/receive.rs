//! Gives each volume its voxels, follows its asset, and places it in the world.

use super::asset::{LoadedVolume, VolumeAsset};
use super::components::{VolumeReloaded, VoxelVolume};
use super::error::VoxelVolumeError;
use super::voxels::VolumeVoxels;
use crate::core::changes::Changes;
use crate::core::geo::transform_of;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::site::{Footprint, Site};
use bevy::ecs::system::SystemParam;
use bevy::math::{DAffine3, DVec3};
use bevy::prelude::*;
use gridworks_bake::volume::VolumeInput;
use gridworks_core::{Bounds, UpAxis};
use std::sync::{Arc, Weak};

/// A volume as [`load_volumes`] last left it.
#[derive(Component)]
pub(super) struct LoadRecord {
    asset: AssetId<VolumeAsset>,
    /// A version of the asset that could not take the edits.
    refused: Weak<LoadedVolume>,
    revision: u64,
    has_reported_fault: bool,
}

impl LoadRecord {
    /// Whether `loaded` is a version of the asset that `voxels` have not been offered yet.
    fn is_new_version(&self, loaded: &Arc<LoadedVolume>, voxels: &VolumeVoxels) -> bool {
        !Arc::ptr_eq(loaded, &voxels.loaded) && self.refused.as_ptr() != Arc::as_ptr(loaded)
    }
}

/// A run condition: whether a volume has changed, has been moved by the site, or has something new
/// from its asset or its function.
pub(super) fn has_volumes_to_load(
    mut changes: Changes<VoxelVolume, Or<(Changed<GlobalTransform>, Changed<VolumeVoxels>)>>,
    volumes: Query<(Entity, &VoxelVolume, Option<(&VolumeVoxels, &LoadRecord)>)>,
    assets: Res<Assets<VolumeAsset>>,
    site: Res<Site>,
    mut last_site_revision: Local<u64>,
) -> bool {
    let has_changes = changes.any();
    let has_site_changed = site.revision() != *last_site_revision;
    *last_site_revision = site.revision();
    if has_changes || has_site_changed {
        return !volumes.is_empty();
    }

    for (entity, volume, state) in &volumes {
        let asset = assets.get(&volume.0);
        let is_due = match state {
            Some((voxels, record)) => {
                // A function may give a bad voxel or panic at any time, on any thread.
                let has_new_fault = !record.has_reported_fault && voxels.fault().is_some();
                has_new_fault || asset.is_some_and(|asset| record.is_new_version(&asset.0, voxels))
            }
            None => {
                let is_still_refused =
                    site.has_refused(entity, Job::Volume) && !assets.is_changed();
                asset.is_some() && !is_still_refused
            }
        };
        if is_due {
            return true;
        }
    }
    false
}

pub(super) fn load_volumes(
    mut volumes: Query<(
        Entity,
        &VoxelVolume,
        &GlobalTransform,
        Option<(&mut VolumeVoxels, &mut LoadRecord)>,
    )>,
    assets: Res<Assets<VolumeAsset>>,
    mut loading: Loading,
) {
    for (entity, VoxelVolume(handle), transform, state) in &mut volumes {
        let asset = assets.get(handle);
        let Some((mut voxels, mut record)) = state else {
            if let Some(VolumeAsset(loaded)) = asset {
                loading.add_voxels(entity, handle.id(), loaded, transform);
            }
            continue;
        };

        if let Some(VolumeAsset(loaded)) = asset
            && record.is_new_version(loaded, &voxels)
        {
            if record.asset == handle.id() {
                loading.reload(entity, loaded, &mut voxels, &mut record);
            } else {
                voxels.start_over(loaded);
                record.asset = handle.id();
            }
            record.has_reported_fault = false;
        }

        let is_older_clone = voxels.revision() < record.revision;
        if is_older_clone {
            voxels.renew_revision();
        }
        record.revision = voxels.revision();

        loading.report_fault(entity, &voxels, &mut record);
        loading.place(entity, &mut voxels, transform);
    }
}

/// The steps of [`load_volumes`].
#[derive(SystemParam)]
pub(super) struct Loading<'w, 's> {
    commands: Commands<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    site: ResMut<'w, Site>,
    reloads: MessageWriter<'w, VolumeReloaded>,
    reports: Res<'w, Reports>,
}

impl Loading<'_, '_> {
    /// Gives a volume its first voxels, unless its maps have no place in the world yet.
    fn add_voxels(
        &mut self,
        entity: Entity,
        asset: AssetId<VolumeAsset>,
        loaded: &Arc<LoadedVolume>,
        transform: &GlobalTransform,
    ) {
        let Some(entity_from_voxels) = self.entity_from_voxels(entity, &loaded.input) else {
            return;
        };
        // The transform of an entity that is just spawned has not propagated yet.
        let computed = self.transforms.compute_global_transform(entity);
        let world_from_entity = computed.unwrap_or(*transform).affine();
        let world_from_voxels = world_from_entity * entity_from_voxels.compute_affine();

        let mut voxels = VolumeVoxels::new(loaded);
        voxels.place(entity_from_voxels, world_from_voxels);
        let record = LoadRecord {
            asset,
            refused: Weak::new(),
            revision: voxels.revision(),
            has_reported_fault: false,
        };
        self.commands.entity(entity).try_insert((voxels, record));
    }

    /// Carries the edits over to a new version of the same asset.
    fn reload(
        &mut self,
        entity: Entity,
        loaded: &Arc<LoadedVolume>,
        voxels: &mut VolumeVoxels,
        record: &mut LoadRecord,
    ) {
        let result = voxels.reload(loaded).map_err(VoxelVolumeError::NotReloaded);
        if let Some(edits) = self.reports.check(Job::Volume, entity, result) {
            self.reloads.write(VolumeReloaded { entity, edits });
        } else {
            record.refused = Arc::downgrade(loaded);
        }
    }

    /// Reports, once, the first bad voxel or panic of a volume's function.
    fn report_fault(&self, entity: Entity, voxels: &VolumeVoxels, record: &mut LoadRecord) {
        if !record.has_reported_fault
            && let Some(fault) = voxels.fault()
        {
            self.reports.error(Job::Volume, entity, fault.clone());
            record.has_reported_fault = true;
        }
    }

    /// Follows the entity and the site. Voxels that stay where they are do not count as changed.
    fn place(
        &mut self,
        entity: Entity,
        voxels: &mut Mut<VolumeVoxels>,
        transform: &GlobalTransform,
    ) {
        let entity_from_voxels = self
            .entity_from_voxels(entity, &voxels.loaded.input)
            .unwrap_or(voxels.entity_from_voxels);
        let world_from_voxels = transform.affine() * entity_from_voxels.compute_affine();
        if entity_from_voxels != voxels.entity_from_voxels
            || world_from_voxels != voxels.world_from_voxels()
        {
            voxels.place(entity_from_voxels, world_from_voxels);
        }
    }

    /// The transform from the voxel space of `input` to its entity's. It is `None` while maps with
    /// coordinates have no place in the site.
    fn entity_from_voxels(&mut self, entity: Entity, input: &VolumeInput) -> Option<Transform> {
        let survey_from_voxels = survey_from_voxels(input);
        if input.corner.is_none() {
            self.site.forget(entity, Job::Volume);
            return Some(transform_of(survey_from_voxels));
        }
        let footprint = footprint_of(input, survey_from_voxels);
        let entity_from_survey = self.site.place(entity, Job::Volume, footprint)?;
        Some(transform_of(entity_from_survey * survey_from_voxels))
    }
}

/// The transform from voxel space to the maps' coordinates, with y up.
fn survey_from_voxels(input: &VolumeInput) -> DAffine3 {
    let corner = input.corner.unwrap_or_default().extend(input.base_height);
    DAffine3::from_translation(UpAxis::Z.to_y_up(corner)) * DAffine3::from_scale(voxel_sides(input))
}

fn voxel_sides(input: &VolumeInput) -> DVec3 {
    DVec3::splat(input.voxel_size).with_y(input.voxel_height)
}

/// The box around the heights of the maps, in their coordinates.
fn footprint_of(input: &VolumeInput, survey_from_voxels: DAffine3) -> Footprint {
    let [width, depth] = input.volume.size().map(f64::from);
    let heights = input.volume.heights();
    let size = DVec3::new(width, heights.len() as f64, depth) * voxel_sides(input);

    let lowest_top_face = f64::from(heights.start) + 1.0;
    let min = survey_from_voxels.transform_point3(DVec3::Y * lowest_top_face);
    let max = min + size;
    Footprint::new(Bounds { min, max }, UpAxis::Y, input.crs.clone(), None)
}
