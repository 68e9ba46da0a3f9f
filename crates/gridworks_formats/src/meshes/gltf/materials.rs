//! Reads which sides a glTF's materials draw, and where they have holes. Start at [`read`].
//!
//! A texture that cannot be read leaves its material solid, with a note of why. The triangles are
//! of use without it, as on a server that ships no images.

use super::alpha_image;
use super::buffers::{Buffers, Source, decode_data_uri};
use super::container::Document;
use super::integer::{Integer, item};
use super::json::Root;
use super::json_materials::{Material, Sampler, TextureInfo};
use crate::error::Cause;
use crate::file::File;
use glam::{Affine2, Vec2};
use gridworks_core::{AlphaImage, AlphaMask, AlphaTexture, MeshMaterial, UvSet, Wrap};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

const DEFAULT_CUTOFF: f32 = 0.5;

// OpenGL's codes.
const NEAREST: Integer = Integer(9728);
const CLAMP_TO_EDGE: Integer = Integer(33071);
const MIRRORED_REPEAT: Integer = Integer(33648);

/// The names of the other files that hold the textures of the alpha-masked materials of `file`.
pub(in crate::meshes) fn mask_images(file: &File) -> Result<Vec<String>, Cause> {
    let Document { root, .. } = Document::parse(file)?;
    let mut names = BTreeSet::new();
    for material in root.materials.iter().filter(|material| is_masked(material)) {
        if let Some(info) = &material.pbr_metallic_roughness.base_color_texture
            && let Ok(index) = image_of(&root, info)
            && let Source::Companion(name) = Source::of_uri(root.images[index].uri.as_deref())
        {
            names.insert(name);
        }
    }
    Ok(names.into_iter().collect())
}

/// Reads all materials. `files` has those of the [`mask_images`] that exist, by their names.
pub fn read(buffers: &Buffers, files: &BTreeMap<String, File>) -> Vec<MeshMaterial> {
    let mut reader = MaterialReader {
        buffers,
        files,
        images: HashMap::new(),
    };
    let materials = buffers.root.materials.iter();
    materials.map(|material| reader.read(material)).collect()
}

fn is_masked(material: &Material) -> bool {
    material.alpha_mode.as_deref() == Some("MASK")
}

/// The index of a texture's image, which exists.
fn image_of(root: &Root, info: &TextureInfo) -> Result<usize, Cause> {
    let texture = item(&root.textures, info.index, "texture")?;
    let index = texture.source.ok_or("its texture has no PNG or JPEG")?;
    item(&root.images, index, "image")?;
    Ok(index.get())
}

struct MaterialReader<'a> {
    buffers: &'a Buffers<'a>,
    files: &'a BTreeMap<String, File>,
    /// What has come of each image that was decoded, by its index.
    images: HashMap<usize, Result<Option<Arc<AlphaImage>>, String>>,
}

impl MaterialReader<'_> {
    fn read(&mut self, material: &Material) -> MeshMaterial {
        let mut read = MeshMaterial {
            name: material.name.clone(),
            is_double_sided: material.double_sided,
            ..MeshMaterial::default()
        };
        if !is_masked(material) {
            return read;
        }

        let color = &material.pbr_metallic_roughness;
        let mut mask = AlphaMask {
            cutoff: material.alpha_cutoff.unwrap_or(DEFAULT_CUTOFF),
            factor: color.base_color_factor.get(3).copied().unwrap_or(1.0),
            texture: None,
        };
        if let Some(info) = &color.base_color_texture {
            match self.read_texture(info) {
                Ok(texture) => mask.texture = texture,
                Err(cause) => read.texture_fault = Some(cause.to_string()),
            }
        }
        read.mask = Some(mask);
        read
    }

    /// Gives `None` for a texture without an alpha channel.
    fn read_texture(&mut self, info: &TextureInfo) -> Result<Option<AlphaTexture>, Cause> {
        let root = self.buffers.root;
        let Some(image) = self.image(image_of(root, info)?)? else {
            return Ok(None);
        };
        let sampler = match root.textures[info.index.get()].sampler {
            Some(index) => *item(&root.samplers, index, "sampler")?,
            None => Sampler::default(),
        };

        let transform = &info.extensions.transform;
        let uv_set = match transform.tex_coord.unwrap_or(info.tex_coord) {
            Integer(0) => UvSet::First,
            Integer(1) => UvSet::Second,
            set => return Err(format!("it uses TEXCOORD_{set}, and only two are read").into()),
        };
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        // The rotation is anticlockwise in an image whose v runs down.
        let angle = -transform.rotation;
        Ok(Some(AlphaTexture {
            image,
            uv_set,
            uv_transform: Affine2::from_scale_angle_translation(
                scale,
                angle,
                transform.offset.into(),
            ),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(wrap_of),
            is_nearest: sampler.mag_filter == NEAREST,
        }))
    }

    fn image(&mut self, index: usize) -> Result<Option<Arc<AlphaImage>>, String> {
        if let Some(known) = self.images.get(&index) {
            return known.clone();
        }

        let bytes = self.image_bytes(index);
        let decoded = match bytes.and_then(|bytes| alpha_image::decode(&bytes)) {
            Ok(image) => Ok(image.map(Arc::new)),
            Err(cause) => Err(format!("image {index}: {cause}")),
        };
        self.images.insert(index, decoded.clone());
        decoded
    }

    fn image_bytes(&self, index: usize) -> Result<Cow<'_, [u8]>, Cause> {
        let image = &self.buffers.root.images[index];
        match Source::of_uri(image.uri.as_deref()) {
            Source::BinaryChunk => {
                let view = image.buffer_view.ok_or("it has no data")?;
                Ok(self.buffers.view(view)?.into())
            }
            Source::DataUri(uri) => Ok(decode_data_uri(uri)?.into()),
            Source::Companion(name) => match self.files.get(&name) {
                Some(file) => Ok(file.bytes().into()),
                None => Err(format!("{name} cannot be read").into()),
            },
        }
    }
}

fn wrap_of(code: Integer) -> Wrap {
    match code {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}
