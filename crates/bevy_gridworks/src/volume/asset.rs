use super::images::read_texture;
use crate::shared::{read_beside, read_own};
use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gridworks_bake::read_recipe;
use gridworks_bake::volume::{VolumeInput, VolumeRecipe};
use gridworks_formats::FileError;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A `.volume.ron` recipe with its maps, or what a [`VolumeRecipe`] has made in code.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct VolumeAsset(pub(super) Arc<Loaded>);

#[derive(Debug)]
pub(super) struct Loaded {
    pub input: VolumeInput,
    /// By class.
    pub textures: BTreeMap<u16, Image>,
}

impl VolumeAsset {
    /// The world without any edit, and its size and place.
    pub fn input(&self) -> &VolumeInput {
        &self.0.input
    }
}

/// A class's `texture` is a file beside a recipe, so here it plays no part. Use [`VolumeMaterials`](super::VolumeMaterials).
impl From<VolumeInput> for VolumeAsset {
    fn from(input: VolumeInput) -> Self {
        Self(Arc::new(Loaded { input, textures: BTreeMap::new() }))
    }
}

#[derive(TypePath)]
pub(super) struct VolumeLoader;

impl AssetLoader for VolumeLoader {
    type Asset = VolumeAsset;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<VolumeAsset, FileError> {
        let file = read_own(reader, context).await?;
        let (recipe, mut maps, mut textures) = (read_recipe::<VolumeRecipe>(&file)?, Vec::new(), BTreeMap::new());
        for name in recipe.map_names() {
            maps.push(read_beside(&file, name, context).await?);
        }
        for (&id, class) in &recipe.classes {
            if let Some(name) = &class.texture {
                textures.insert(id, read_texture(&read_beside(&file, name, context).await?)?);
            }
        }
        let input = AsyncComputeTaskPool::get().spawn(async move { recipe.with_files(&file, maps) }).await?;
        Ok(VolumeAsset(Arc::new(Loaded { input, textures })))
    }

    fn extensions(&self) -> &[&str] {
        &["volume.ron"]
    }
}
