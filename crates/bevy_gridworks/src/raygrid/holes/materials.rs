//! Turns each `StandardMaterial` that a target has into the section of an instance, once for all
//! targets that share it. Start at [`Materials::sections_of`].

use super::images::texture_of;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::components::RayMaterial;
use crate::raygrid::error::RayCastError;
use crate::raygrid::gltf_labels::material_index_of;
use crate::raygrid::scene::RayScene;
use bevy::ecs::system::SystemParam;
use bevy::image::ImageSamplerDescriptor;
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use gridworks_core::{AlphaMask, AlphaTexture, UvSet};
use gridworks_raygrid::{Instance, NO_MATERIAL, Section, Sections, Sides};
use std::sync::Arc;

/// The cutoff that Bevy takes for `AlphaMode::AlphaToCoverage`.
const COVERAGE_CUTOFF: f32 = 0.5;

type DrawnMaterial = MeshMaterial3d<StandardMaterial>;

/// All of a material that a ray can tell.
#[derive(Clone, Default, PartialEq)]
struct Look {
    culled: Option<Face>,
    /// It has no texture yet.
    mask: Option<AlphaMask>,
    texture: Option<TextureUse>,
}

#[derive(Clone, PartialEq)]
struct TextureUse {
    image: AssetId<Image>,
    uv_set: UvSet,
    uv_transform: Affine2,
}

impl Look {
    /// A material that has not loaded is solid on both sides.
    fn of(material: Option<&StandardMaterial>) -> Self {
        let Some(material) = material else {
            return Self::default();
        };
        let mut look = Self {
            culled: material.cull_mode,
            ..default()
        };
        let cutoff = match material.alpha_mode {
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::AlphaToCoverage => COVERAGE_CUTOFF,
            _ => return look,
        };

        look.mask = Some(AlphaMask {
            cutoff,
            factor: material.base_color.alpha(),
            texture: None,
        });
        look.texture = material
            .base_color_texture
            .as_ref()
            .map(|image| TextureUse {
                image: image.id(),
                uv_set: match material.base_color_channel {
                    UvChannel::Uv0 => UvSet::First,
                    UvChannel::Uv1 => UvSet::Second,
                },
                uv_transform: material.uv_transform,
            });
        look
    }

    fn shows(&self, image: AssetId<Image>) -> bool {
        self.texture
            .as_ref()
            .is_some_and(|used| used.image == image)
    }
}

/// What a material's section depends on in a mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshKind {
    has_uv_set: [bool; 2],
    /// Bevy culls by the winding on the screen, which a mirror turns round.
    is_mirrored: bool,
}

impl MeshKind {
    fn of(instance: &Instance) -> Self {
        let has_uv_set = match &instance.surface {
            Some(surface) => surface
                .attributes()
                .uvs
                .each_ref()
                .map(|uvs| !uvs.is_empty()),
            None => [false; 2],
        };
        Self {
            has_uv_set,
            is_mirrored: instance.world_from_local.matrix3.determinant() < 0.0,
        }
    }
}

struct KnownMaterial {
    look: Look,
    sections: HashMap<MeshKind, Arc<Sections>>,
    /// Whether the scene that is being placed has it.
    is_used: bool,
}

/// The materials of the last scene, and their textures.
#[derive(Resource)]
pub(in crate::raygrid) struct KnownMaterials {
    materials: HashMap<AssetId<StandardMaterial>, KnownMaterial>,
    textures: HashMap<AssetId<Image>, Result<Option<AlphaTexture>, RayCastError>>,
    pub default_sampler: ImageSamplerDescriptor,
}

impl Default for KnownMaterials {
    fn default() -> Self {
        Self {
            materials: HashMap::new(),
            textures: HashMap::new(),
            default_sampler: ImageSamplerDescriptor::linear(),
        }
    }
}

/// Looks up the material of an entity.
#[derive(SystemParam)]
pub(in crate::raygrid) struct MaterialHandles<'w, 's> {
    handles: Query<'w, 's, AnyOf<(&'static RayMaterial, &'static DrawnMaterial)>>,
}

impl MaterialHandles<'_, '_> {
    pub fn of(&self, entity: Entity) -> Option<&Handle<StandardMaterial>> {
        match self.handles.get(entity).ok()? {
            (Some(for_rays), _) => Some(&for_rays.0),
            (None, drawn) => Some(&drawn?.0),
        }
    }
}

/// The changes of materials and images.
#[derive(SystemParam)]
struct AssetChanges<'w, 's> {
    material_events: MessageReader<'w, 's, AssetEvent<StandardMaterial>>,
    image_events: MessageReader<'w, 's, AssetEvent<Image>>,
    materials: Option<Res<'w, Assets<StandardMaterial>>>,
}

impl AssetChanges<'_, '_> {
    fn look_of(&self, id: AssetId<StandardMaterial>) -> Look {
        Look::of(self.materials.as_ref().and_then(|all| all.get(id)))
    }

    /// The known materials that rays can tell from what they were at the last call.
    fn stale_materials(&mut self, known: &KnownMaterials) -> Vec<AssetId<StandardMaterial>> {
        let events = self.material_events.read();
        let mut ids: Vec<_> = events.filter_map(id_with_new_content).collect();
        ids.retain(|id| {
            known
                .materials
                .get(id)
                .is_some_and(|old| old.look != self.look_of(*id))
        });
        ids
    }

    /// The images of known materials that have changed since the last call.
    fn stale_images(&mut self, known: &KnownMaterials) -> Vec<AssetId<Image>> {
        let ids = self.image_events.read().filter_map(id_with_new_content);
        ids.filter(|id| known.textures.contains_key(id)).collect()
    }
}

fn id_with_new_content<A: Asset>(event: &AssetEvent<A>) -> Option<AssetId<A>> {
    match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(*id),
        _ => None,
    }
}

/// Watches all that the materials of the last scene's targets depend on.
#[derive(SystemParam)]
pub(in crate::raygrid) struct MaterialChanges<'w, 's> {
    assets: AssetChanges<'w, 's>,
    changed: Query<'w, 's, Entity, Or<(Changed<DrawnMaterial>, Changed<RayMaterial>)>>,
    removed_drawn: RemovedComponents<'w, 's, DrawnMaterial>,
    removed_for_rays: RemovedComponents<'w, 's, RayMaterial>,
    known: Res<'w, KnownMaterials>,
    scene: Res<'w, RayScene>,
}

impl MaterialChanges<'_, '_> {
    /// Whether any of that has changed since the last call.
    pub fn any(&mut self) -> bool {
        let scene = &self.scene;
        let removed = self
            .removed_drawn
            .read()
            .chain(self.removed_for_rays.read());
        let stale_count = removed.filter(|&entity| scene.knows(entity)).count()
            + self.assets.stale_materials(&self.known).len()
            + self.assets.stale_images(&self.known).len();
        if stale_count > 0 {
            return true;
        }
        !scene.entities().is_empty() && self.changed.iter().any(|entity| scene.knows(entity))
    }
}

/// Gives the targets of one scene their sections, between [`Self::begin`] and [`Self::end`].
#[derive(SystemParam)]
pub(in crate::raygrid) struct Materials<'w, 's> {
    handles: MaterialHandles<'w, 's>,
    assets: AssetChanges<'w, 's>,
    images: Option<Res<'w, Assets<Image>>>,
    known: ResMut<'w, KnownMaterials>,
    reports: Res<'w, Reports>,
}

impl Materials<'_, '_> {
    /// Forgets all that has changed.
    pub fn begin(&mut self) {
        let known = &mut *self.known;
        for id in self.assets.stale_images(known) {
            known.textures.remove(&id);
            known
                .materials
                .retain(|_, material| !material.look.shows(id));
        }
        for id in self.assets.stale_materials(known) {
            known.materials.remove(&id);
        }
    }

    /// The one section of an entity's material, if it has any.
    pub fn sections_of(&mut self, entity: Entity, instance: &Instance) -> Option<Arc<Sections>> {
        let handle = self.handles.of(entity)?;
        let known = &mut *self.known;
        let material = known
            .materials
            .entry(handle.id())
            .or_insert_with(|| KnownMaterial {
                look: self.assets.look_of(handle.id()),
                sections: HashMap::new(),
                is_used: true,
            });
        material.is_used = true;

        let kind = MeshKind::of(instance);
        if let Some(sections) = material.sections.get(&kind) {
            return Some(sections.clone());
        }

        let mut mask = material.look.mask.clone();
        if let (Some(mask), Some(used)) = (&mut mask, &material.look.texture) {
            let texture = known.textures.entry(used.image).or_insert_with(|| {
                match self.images.as_ref().and_then(|all| all.get(used.image)) {
                    Some(image) => texture_of(image, &known.default_sampler),
                    None => Ok(None),
                }
            });
            match texture {
                Ok(texture) => mask.texture = texture.clone().map(|texture| used.apply_to(texture)),
                Err(error) => self.reports.error(Job::RayGrid, entity, error.clone()),
            }
        }

        let section = Section {
            sides: sides_of(material.look.culled, kind),
            mask: mask.map(|mask| Arc::new(mask.for_uv_sets(kind.has_uv_set))),
            material: material_index_of(handle).unwrap_or(NO_MATERIAL),
            ..default()
        };
        let sections = Arc::new(Sections::from(section));
        material.sections.insert(kind, sections.clone());
        Some(sections)
    }

    /// Forgets all that the scene has not used.
    pub fn end(&mut self) {
        let known = &mut *self.known;
        known
            .materials
            .retain(|_, material| std::mem::take(&mut material.is_used));
        if !known.textures.is_empty() {
            let textures = known
                .materials
                .values()
                .flat_map(|material| &material.look.texture);
            let used: HashSet<_> = textures.map(|texture| texture.image).collect();
            known.textures.retain(|id, _| used.contains(id));
        }
    }
}

impl TextureUse {
    fn apply_to(&self, texture: AlphaTexture) -> AlphaTexture {
        AlphaTexture {
            uv_set: self.uv_set,
            uv_transform: self.uv_transform,
            ..texture
        }
    }
}

fn sides_of(culled: Option<Face>, kind: MeshKind) -> Sides {
    match (culled, kind.is_mirrored) {
        (None, _) => Sides::Both,
        (Some(Face::Back), false) | (Some(Face::Front), true) => Sides::Front,
        (Some(Face::Front), false) | (Some(Face::Back), true) => Sides::Back,
    }
}
