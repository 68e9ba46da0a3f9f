//! The broad phase's settings.

use crate::core::job::Job;
use crate::core::settings::{RunOn, SettingsSection};
use bevy::prelude::*;
use gridworks_broadphase::DEFAULT_MAX_PAIRS;
use serde::{Deserialize, Serialize};

/// How pairs are found. A change takes effect in the next search.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// App::new().insert_resource(BroadphaseSettings {
///     ignores_z: true,
///     ..default()
/// });
/// ```
#[derive(Resource, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[type_path = "bevy_gridworks::broadphase"]
pub struct BroadphaseSettings {
    /// Where the search runs. Once a body has moved in a fixed tick, [`RunOn::RenderGraph`] means
    /// [`RunOn::SameStep`].
    pub run_on: RunOn,
    /// The most pairs in one result. With more, those between the most crowded bodies are left out,
    /// and that is reported.
    pub max_pairs: u32,
    /// Whether bodies overlap whatever their z is. Set it in 2D, where z only orders sprites.
    pub ignores_z: bool,
    /// Whether [`OverlapStarted`](super::OverlapStarted) and [`OverlapEnded`](super::OverlapEnded)
    /// are sent. Without them, no result is compared with the last, so
    /// [`Overlaps`](super::Overlaps) holds no contact that has already ended.
    pub sends_messages: bool,
    /// Whether every pair has messages even after the app has had a
    /// [`BroadphaseTrigger`](super::BroadphaseTrigger). Otherwise only those of triggers then do.
    pub reports_all_pairs: bool,
}

impl Default for BroadphaseSettings {
    fn default() -> Self {
        Self {
            run_on: RunOn::default(),
            max_pairs: DEFAULT_MAX_PAIRS,
            ignores_z: false,
            sends_messages: true,
            reports_all_pairs: false,
        }
    }
}

impl SettingsSection for BroadphaseSettings {
    const NAME: &'static str = Job::Broadphase.name();
}
