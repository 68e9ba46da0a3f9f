use crate::shared::{read_beside, read_own};
use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gridworks_bake::read_recipe;
use gridworks_bake::volume::{VolumeInput, VolumeRecipe};
use gridworks_formats::FileError;
use std::sync::Arc;

/// A `.volume.ron` recipe with its maps, or the result of [`VolumeRecipe::with_maps`].
#[derive(Asset, TypePath, Clone, Debug)]
pub struct VolumeAsset(pub(super) Arc<VolumeInput>);

impl VolumeAsset {
    /// The maps, rules and colours.
    pub fn input(&self) -> &VolumeInput {
        &self.0
    }
}

impl From<VolumeInput> for VolumeAsset {
    fn from(input: VolumeInput) -> Self {
        Self(Arc::new(input))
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
        let (recipe, mut maps) = (read_recipe::<VolumeRecipe>(&file)?, Vec::new());
        for name in recipe.map_names().collect::<Vec<_>>() {
            maps.push(read_beside(&file, name, context).await?);
        }
        AsyncComputeTaskPool::get().spawn(async move { recipe.with_files(&file, &maps).map(VolumeAsset::from) }).await
    }

    fn extensions(&self) -> &[&str] {
        &["volume.ron"]
    }
}
