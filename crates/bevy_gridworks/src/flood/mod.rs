//! The nearest site of each texel, its label and its distance, as images.

mod node;
mod update;

pub use gridworks_flood::{Field, FloodMode, MAX_LABEL, MAX_SIDE, Nearest};

use crate::shared::{Mailbox, add_frame_pass, add_job};
use crate::{Job, RunOn};
use bevy::asset::AssetEventSystems;
use bevy::prelude::*;
use bevy::reflect::reflect_remote;
use serde::{Deserialize, Serialize};

/// Floods each [`DistanceField`] in every frame in which it or its mask changes, before the cameras draw.
#[derive(Default)]
pub struct FloodPlugin;

impl Plugin for FloodPlugin {
    fn build(&self, app: &mut App) {
        add_job(app, Job::Flood);
        app.init_resource::<Mailbox<update::Request>>()
            .init_resource::<FloodSettings>()
            .add_message::<AssetEvent<Image>>()
            .configure_sets(PostUpdate, FloodSystems::Update.before(AssetEventSystems))
            .add_systems(PostUpdate, update::update_fields.in_set(FloodSystems::Update));
        if let Some(render_app) = add_frame_pass::<node::Floods, _>(app, node::flood_fields) {
            render_app.init_resource::<node::Waiting>().add_systems(ExtractSchedule, node::extract_fields);
        }
    }
}

/// Where the flood runs in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloodSystems {
    /// In `PostUpdate`: takes the sites and makes the images, and on the CPU floods at once.
    Update,
}

/// How fields are flooded.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FloodSettings {
    /// Where the flood runs.
    pub run_on: RunOn,
}

/// A 2D field. The plugin adds [`DistanceFieldImages`] to its entity.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct DistanceField {
    /// What distances are measured to.
    pub sites: FieldSites,
    /// Which steps the flood takes.
    #[reflect(remote = ReflectFloodMode)]
    pub mode: FloodMode,
}

#[reflect_remote(FloodMode)]
enum ReflectFloodMode {
    Jump,
    JumpRefined,
}

impl DistanceField {
    /// A field of `size` texels around points.
    pub fn from_points(size: UVec2, points: impl IntoIterator<Item = FieldSite>) -> Self {
        Self { sites: FieldSites::Points { size, points: points.into_iter().collect() }, mode: FloodMode::Jump }
    }

    /// A field of the size of `mask`, around the texels whose first channel is above a half.
    pub fn from_mask(mask: Handle<Image>) -> Self {
        Self { sites: FieldSites::Mask(mask), mode: FloodMode::JumpRefined }
    }
}

/// Where a field's sites come from.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Default)]
#[non_exhaustive]
pub enum FieldSites {
    /// A list. Of several in one texel, the lowest label wins.
    Points {
        /// The width and height of the field.
        size: UVec2,
        /// The sites.
        points: Vec<FieldSite>,
    },
    /// The texels of an image whose first channel, as stored, is above a half. Their label is 0.
    /// The image must keep its data in the main world.
    Mask(Handle<Image>),
}

impl Default for FieldSites {
    fn default() -> Self {
        Self::Points { size: UVec2::ONE, points: Vec::new() }
    }
}

/// One site of a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
pub struct FieldSite {
    /// In texels from the top left corner. The site is the texel that holds it.
    pub position: Vec2,
    /// Up to [`MAX_LABEL`].
    pub label: u32,
}

/// A field's output, in 32-bit floats. Bind them with `filterable = false` to suit every device.
///
/// The handles stay the same. When the field's size changes, this component is marked as changed:
/// touch the materials that use it then, since Bevy binds a material's textures only when it changes.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct DistanceFieldImages {
    /// The column and row of the nearest site; -1 in a field without sites.
    pub site: Handle<Image>,
    /// Its label; -1 in a field without sites.
    pub label: Handle<Image>,
    /// The distance to it in texels; `f32::MAX` in a field without sites.
    pub distance: Handle<Image>,
}

/// A field's output for systems. It is there while the flood runs on the CPU.
#[derive(Component, Clone, Debug, PartialEq, Deref)]
pub struct DistanceFieldValues(pub Field);
