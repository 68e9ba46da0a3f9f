//! Copies each [`BufferRays`] to the render world, and the scene if anything there needs it.

use crate::raygrid::batch::BufferRays;
use crate::raygrid::material::MaterialBindings;
use crate::raygrid::scene::RayScene;
use crate::raygrid::settings::RayGridSettings;
use crate::raygrid::shapes::components::BufferShapes;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::Extract;

/// This frame's casts of users' buffers.
#[derive(Resource, Default)]
pub(super) struct ExtractedCasts(pub Vec<(Entity, BufferRays)>);

pub(super) fn has_casts_to_extract(
    casts: Extract<Query<(), With<BufferRays>>>,
    extracted: Res<ExtractedCasts>,
) -> bool {
    !casts.is_empty() || !extracted.0.is_empty()
}

pub(super) fn extract_casts(
    casts: Extract<Query<(Entity, &BufferRays)>>,
    mut extracted: ResMut<ExtractedCasts>,
) {
    extracted.0.clear();
    for (entity, cast) in &casts {
        extracted.0.push((entity, cast.clone()));
    }
}

/// What the GPU needs the scene for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum SceneUse {
    /// There is no target, and no shader that casts.
    #[default]
    Nothing,
    /// Only batches may need it, and each of those brings the scene of its frame along.
    Batches,
    /// A [`BufferRays`], a [`BufferShapes`] or the user's passes read `GpuRayScene`.
    Passes,
    /// Materials bind it, and passes may read it too.
    Materials,
}

impl SceneUse {
    /// Whether `GpuRayScene` has to follow the targets.
    pub fn needs_upload(self) -> bool {
        matches!(self, Self::Passes | Self::Materials)
    }
}

#[derive(Resource, Default)]
pub(super) struct ExtractedScene {
    pub usage: SceneUse,
    pub keeps_surfaces: bool,
    /// It is empty unless its use needs an upload.
    pub scene: RayScene,
}

/// The main world's scene, and all that may ask for it.
#[derive(SystemParam)]
pub(super) struct MainScene<'w, 's> {
    buffer_shapes: Query<'w, 's, (), With<BufferShapes>>,
    scene: Res<'w, RayScene>,
    settings: Res<'w, RayGridSettings>,
    materials: Option<Res<'w, MaterialBindings>>,
}

impl MainScene<'_, '_> {
    fn usage(&self, casts: &ExtractedCasts) -> SceneUse {
        let has_buffers = !casts.0.is_empty() || !self.buffer_shapes.is_empty();
        if self.materials.is_some() {
            SceneUse::Materials
        } else if self.settings.keeps_scene_on_gpu || has_buffers {
            SceneUse::Passes
        } else if self.scene.entities().is_empty() {
            SceneUse::Nothing
        } else {
            SceneUse::Batches
        }
    }
}

pub(super) fn has_scene_to_extract(
    main: Extract<MainScene>,
    casts: Res<ExtractedCasts>,
    extracted: Res<ExtractedScene>,
) -> bool {
    let usage = main.usage(&casts);
    usage != extracted.usage
        || main.settings.keeps_surfaces_on_gpu != extracted.keeps_surfaces
        || (usage.needs_upload() && main.scene.is_changed())
}

pub(super) fn extract_scene(
    main: Extract<MainScene>,
    casts: Res<ExtractedCasts>,
    mut extracted: ResMut<ExtractedScene>,
) {
    extracted.usage = main.usage(&casts);
    extracted.keeps_surfaces = main.settings.keeps_surfaces_on_gpu;
    extracted.scene = if extracted.usage.needs_upload() {
        main.scene.clone()
    } else {
        RayScene::default()
    };
}
