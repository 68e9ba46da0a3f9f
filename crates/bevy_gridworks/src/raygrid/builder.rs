//! Where the plugin builds its grids: [`RayGridBuilder`].

use super::settings::{BuildOn, RayGridSettings};
use crate::core::job::Job;
use crate::core::placement::report_fallback;
use crate::core::reports::Reports;
use crate::core::settings::GridworksBackend;
use bevy::prelude::*;
use gridworks_gpu::{Choice, Place};
use gridworks_raygrid::GridBuilder;
use std::sync::Arc;

/// The builder of the grids of Bevy's meshes, of loaded files and of the asset processor's bakes.
///
/// It follows [`RayGridSettings::build_on`] and the [`GridworksBackend`]. Its GPU is a device of
/// its own, which only background threads wait for.
#[derive(Resource, Default)]
pub struct RayGridBuilder(Arc<GridBuilder>);

impl RayGridBuilder {
    /// The builder, for grids of your own. A build waits, so do it in a background task.
    pub fn shared(&self) -> Arc<GridBuilder> {
        self.0.clone()
    }
}

impl Drop for RayGridBuilder {
    fn drop(&mut self) {
        // The background threads outlive the app.
        self.0.close();
    }
}

pub(super) fn has_choice_changed(
    settings: Res<RayGridSettings>,
    backend: Res<GridworksBackend>,
) -> bool {
    settings.is_changed() || backend.is_changed()
}

pub(super) fn choose_where_to_build(
    builder: Res<RayGridBuilder>,
    settings: Res<RayGridSettings>,
    backend: Res<GridworksBackend>,
) {
    let place = match settings.build_on {
        BuildOn::Fastest => Place::Fastest,
        BuildOn::Gpu => Place::Gpu,
        BuildOn::Cpu => Place::Cpu,
    };
    builder.0.choose(Choice::from(*backend), place);
}

pub(super) fn has_build_fallen_back(builder: Res<RayGridBuilder>) -> bool {
    builder.0.has_fallback()
}

pub(super) fn report_build_fallback(builder: Res<RayGridBuilder>, reports: Res<Reports>) {
    report_fallback(&reports, Job::RayGrid, builder.0.take_fallback());
}
