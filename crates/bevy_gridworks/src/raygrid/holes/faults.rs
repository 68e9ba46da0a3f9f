//! Reports the textures that a bake could not read.

use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::asset::RayGridAsset;
use crate::raygrid::error::RayCastError;
use bevy::prelude::*;

pub(in crate::raygrid) fn report_unread_textures(
    mut events: MessageReader<AssetEvent<RayGridAsset>>,
    assets: Res<Assets<RayGridAsset>>,
    reports: Res<Reports>,
) {
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = event else {
            continue;
        };
        let Some(details) = assets.get(*id).and_then(RayGridAsset::details) else {
            continue;
        };

        for (material, baked) in details.materials.iter().enumerate() {
            if let Some(cause) = &baked.texture_fault {
                let error = RayCastError::BakedWithoutHoles {
                    file_name: details.file_name.clone(),
                    material,
                    cause: cause.clone(),
                };
                reports.error(Job::RayGrid, None, error);
            }
        }
    }
}
