//! The stock materials. Faces with one [`Finish`] share a material, so that Bevy batches them.

use super::erased_material::ErasedMaterial;
use bevy::light::NotShadowCaster;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gridworks_bake::volume::Class;
use gridworks_volume::{Look, Swatch};
use std::collections::BTreeMap;

/// A cut-out texture has a hole wherever its alpha is below this.
const ALPHA_CUTOFF: f32 = 0.5;

/// All that tells one stock material from another. Colours and opacity are in the vertices.
///
/// The default is plain and matt, as for rock.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Finish<'a> {
    /// The name of the texture.
    pub texture: Option<&'a str>,
    is_translucent: bool,
    is_cutout: bool,
    /// The bits of the red, green and blue light that it gives off.
    glow_bits: [u32; 3],
}

impl<'a> Finish<'a> {
    /// The finish of the faces of `class` that point along `normal`. `look` is that of its id.
    pub fn of_face(class: &'a Class, look: Option<&Look>, normal: IVec3) -> Self {
        let color = look.map_or([u8::MAX; 3], |look| look.color(0));
        Self {
            texture: class.texture_of(normal),
            is_translucent: class.opacity < 1.0,
            is_cutout: class.cutout,
            glow_bits: glow_bits(color, class.emission),
        }
    }

    pub fn of_swatch(swatch: Swatch) -> Self {
        let [_, color @ ..] = swatch.color.0.to_be_bytes();
        Self {
            is_translucent: swatch.opacity < 1.0,
            glow_bits: glow_bits(color, swatch.emission),
            ..default()
        }
    }
}

fn glow_bits([red, green, blue]: [u8; 3], emission: f32) -> [u32; 3] {
    let color = Color::srgb_u8(red, green, blue).to_linear();
    (color.to_vec3() * emission).to_array().map(f32::to_bits)
}

/// Makes each stock material and each of its images once.
pub(super) struct StockMaterials<'a> {
    textures: &'a BTreeMap<String, Image>,
    materials: &'a mut Assets<StandardMaterial>,
    images: &'a mut Assets<Image>,
    by_finish: HashMap<Finish<'a>, ErasedMaterial>,
    image_by_name: HashMap<&'a str, Handle<Image>>,
}

impl<'a> StockMaterials<'a> {
    pub fn new(
        textures: &'a BTreeMap<String, Image>,
        materials: &'a mut Assets<StandardMaterial>,
        images: &'a mut Assets<Image>,
    ) -> Self {
        Self {
            textures,
            materials,
            images,
            by_finish: HashMap::new(),
            image_by_name: HashMap::new(),
        }
    }

    pub fn material_of(&mut self, finish: Finish<'a>) -> ErasedMaterial {
        if let Some(material) = self.by_finish.get(&finish) {
            return material.clone();
        }
        let texture = finish.texture.and_then(|name| self.image_named(name));
        let handle = self.materials.add(standard_material(finish, texture));
        let material = if finish.is_translucent {
            ErasedMaterial::of_bundle((MeshMaterial3d(handle), NotShadowCaster))
        } else {
            ErasedMaterial::new(handle)
        };
        self.by_finish.insert(finish, material.clone());
        material
    }

    /// The image of a texture. A world from code may have been given none.
    fn image_named(&mut self, name: &'a str) -> Option<Handle<Image>> {
        let texture = self.textures.get(name)?;
        let entry = self.image_by_name.entry(name);
        let handle = entry.or_insert_with(|| self.images.add(texture.clone()));
        Some(handle.clone())
    }
}

fn standard_material(finish: Finish, texture: Option<Handle<Image>>) -> StandardMaterial {
    let mut material = StandardMaterial {
        base_color_texture: texture.clone(),
        ..default()
    };
    if finish.glow_bits != [0; 3] {
        material.emissive =
            LinearRgba::from_f32_array_no_alpha(finish.glow_bits.map(f32::from_bits));
        material.emissive_texture = texture;
    }

    if finish.is_translucent {
        // Glossy, as for water.
        material.perceptual_roughness = 0.2;
        material.alpha_mode = AlphaMode::Blend;
        return material;
    }
    material.perceptual_roughness = 0.9;
    material.reflectance = 0.25;
    if finish.is_cutout {
        // The far faces of a voxel show through the holes in its near ones.
        material.alpha_mode = AlphaMode::Mask(ALPHA_CUTOFF);
        material.double_sided = true;
        material.cull_mode = None;
    }
    material
}
