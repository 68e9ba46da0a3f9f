//! Ray casts against meshes, through irregular grids that the asset processor bakes.

mod asset;
mod batches;
mod node;
mod scene;

pub use asset::{RayGridAsset, RayGridLoader, RayGridProcessor, RayGridProcessorSettings};
pub use gridworks_raygrid::{ExpansionRule, GridSettings, RayGrid, RayGridError};
pub use scene::RayGridCast;

use crate::shared::{Mailbox, add_frame_pass, add_job, report_failed_loads, share};
use crate::{Job, RunOn};
use bevy::asset::{AsAssetId, processor::AssetProcessor};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Lets systems cast rays at every [`RayTarget`]: one at a time with [`RayGridCast`], or many with a [`RayBatch`].
///
/// With Bevy's asset processor on, each `.raygrid.ron` recipe is baked once. Otherwise it is built as it loads.
#[derive(Default)]
pub struct RayGridPlugin;

impl Plugin for RayGridPlugin {
    fn build(&self, app: &mut App) {
        add_job(app, Job::RayGrid);
        let checks_bakes = app.world().contains_resource::<AssetProcessor>();
        share::<Mailbox<batches::Answer>>(app)
            .init_asset::<RayGridAsset>()
            .register_asset_loader(RayGridLoader { checks_bakes })
            .register_asset_processor(RayGridProcessor)
            .set_default_asset_processor::<RayGridProcessor>("raygrid.ron")
            .init_resource::<Mailbox<batches::Request>>()
            .init_resource::<RayGridSettings>()
            .init_resource::<scene::Targets>()
            .configure_sets(
                PostUpdate,
                (RayGridSystems::Place, RayGridSystems::Cast).chain().after(TransformSystems::Propagate),
            )
            .add_systems(PreUpdate, batches::receive_hits.in_set(RayGridSystems::Receive))
            .add_systems(
                PostUpdate,
                (
                    (scene::place_targets, report_failed_loads::<RayTarget>(Job::RayGrid))
                        .in_set(RayGridSystems::Place),
                    batches::cast_batches.in_set(RayGridSystems::Cast),
                ),
            );
        if let Some(render_app) = add_frame_pass::<node::Casts, _>(app, node::cast_rays) {
            render_app.init_resource::<node::Waiting>().add_systems(ExtractSchedule, node::extract_batches);
        }
    }
}

/// Where casts run in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayGridSystems {
    /// In `PreUpdate`: hits from the GPU reach [`RayHits`].
    Receive,
    /// In `PostUpdate`, after transforms propagate: takes the targets that all later casts meet.
    Place,
    /// After that: takes the batches, and on the CPU casts them at once.
    Cast,
}

/// How batches are cast.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RayGridSettings {
    /// Where a [`RayBatch`] is cast.
    pub run_on: RunOn,
}

/// Something that rays hit, placed by its transform. It draws nothing.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform)]
pub struct RayTarget(pub Handle<RayGridAsset>);

impl AsAssetId for RayTarget {
    type Asset = RayGridAsset;

    fn as_asset_id(&self) -> AssetId<RayGridAsset> {
        self.0.id()
    }
}

/// Rays in world space. They are cast in each frame in which they or the targets change, into [`RayHits`].
#[derive(Component, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[require(RayHits)]
pub struct RayBatch {
    /// One that is not finite is reported, and hits nothing.
    pub rays: Vec<Ray3d>,
    /// Nothing further away is hit.
    pub max_distance: f32,
    /// Takes whichever hit is found first, not the nearest: enough for lines of sight, and quicker.
    pub any_hit: bool,
}

impl Default for RayBatch {
    fn default() -> Self {
        Self::new([])
    }
}

impl RayBatch {
    /// For the nearest hits at any distance.
    pub fn new(rays: impl IntoIterator<Item = Ray3d>) -> Self {
        Self { rays: rays.into_iter().collect(), max_distance: f32::INFINITY, any_hit: false }
    }
}

/// The latest result of a [`RayBatch`].
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
pub struct RayHits {
    /// The `FrameCount` of the frame whose rays and targets it describes, or `None` before the first result.
    pub frame: Option<u32>,
    /// One for each ray of that frame.
    pub hits: Vec<Option<RayHit>>,
}

/// Where a ray met a target, from either side.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[non_exhaustive]
pub struct RayHit {
    /// The [`RayTarget`].
    pub entity: Entity,
    /// From the ray's origin.
    pub distance: f32,
    /// In world space.
    pub point: Vec3,
    /// The unit normal of the triangle's front, in world space.
    pub normal: Vec3,
    /// The triangle's index in [`RayGrid::mesh`].
    pub triangle: u32,
    /// The weights of its second and third corner.
    pub barycentrics: Vec2,
}
