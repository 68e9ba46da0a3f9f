//! The asset of a volume, and the loader of `.volume.ron` recipes and `.vox` files.

use super::images::{read_texture, texture_of_image};
use crate::core::files::{asset_path_beside, read_asset_file, read_beside};
use crate::core::tasks;
use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetServerMode, LoadContext};
use bevy::prelude::*;
use bevy::tasks::futures_lite::StreamExt;
use gridworks_bake::read_recipe;
use gridworks_bake::volume::{VolumeInput, VolumeRecipe, map_tiles};
use gridworks_formats::{Cause, File, FileError, Kind};
use gridworks_volume::Volume;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Weak};

/// A `.volume.ron` recipe with its maps, a `.vox` file, or a world that was made in code.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// use bevy_gridworks::volume::{Texel, VolumeMaps, VolumeRecipe};
///
/// fn spawn(mut commands: Commands, mut assets: ResMut<Assets<VolumeAsset>>) -> Result {
///     let stairs = VolumeMaps::from_fn([64, 64], |x, _| Texel::new(1, 0, x as i16 / 4))?;
///     let input = VolumeRecipe::default().with_texels([stairs])?;
///     commands.spawn(VoxelVolume(assets.add(input)));
///     Ok(())
/// }
/// ```
#[derive(Asset, TypePath, Clone, Debug)]
pub struct VolumeAsset(pub(super) Arc<LoadedVolume>);

/// One version of an asset. Its address tells it from the versions before and after a reload.
#[derive(Debug)]
pub(super) struct LoadedVolume {
    pub input: VolumeInput,
    /// The images that the classes name, by those names.
    pub textures: BTreeMap<String, Image>,
}

impl VolumeAsset {
    /// The world without any edit, and its size and place.
    pub fn input(&self) -> &VolumeInput {
        &self.0.input
    }

    /// The voxels without any edit, such as to [stamp](super::VolumeVoxels::stamp) them.
    pub fn volume(&self) -> &Volume {
        &self.0.input.volume
    }

    /// Makes the asset of a world from code, with the images for the texture names of its classes.
    ///
    /// Each image is made to repeat, and gets mip levels.
    ///
    /// # Errors
    ///
    /// It fails if a class names a texture that is not among `images`, or if one of those has no
    /// data or an unusual format.
    pub fn with_textures(
        input: VolumeInput,
        images: impl IntoIterator<Item = (impl Into<String>, Image)>,
    ) -> Result<Self, Cause> {
        let mut textures = BTreeMap::new();
        for (name, image) in images {
            let name: String = name.into();
            let texture = texture_of_image(image).map_err(|cause| format!("{name}: {cause}"))?;
            textures.insert(name, texture);
        }
        for (id, class) in &input.classes {
            let mut names = class.texture_names();
            if let Some(name) = names.find(|&name| !textures.contains_key(name)) {
                return Err(
                    format!("class {id} names the texture \"{name}\", and there is none").into(),
                );
            }
        }
        Ok(Self(Arc::new(LoadedVolume { input, textures })))
    }
}

/// The classes' textures play no part here. Use [`VolumeAsset::with_textures`] for those.
impl From<VolumeInput> for VolumeAsset {
    fn from(input: VolumeInput) -> Self {
        Self(Arc::new(LoadedVolume {
            input,
            textures: BTreeMap::new(),
        }))
    }
}

/// Keeps the [`VolumeLoader`]'s server alive. The server owns the loader, so a strong handle there
/// would never be freed.
#[derive(Resource)]
struct ServerHandle {
    _server: Arc<AssetServer>,
}

#[derive(TypePath)]
pub(super) struct VolumeLoader {
    /// Lists folders of tiles, which a load's context cannot do.
    server: Weak<AssetServer>,
}

impl VolumeLoader {
    pub fn new(app: &mut App) -> Self {
        let server = Arc::new(app.world().resource::<AssetServer>().clone());
        let loader = Self {
            server: Arc::downgrade(&server),
        };
        app.insert_resource(ServerHandle { _server: server });
        loader
    }

    /// The paths of the files that the map `name` in a recipe stands for: itself, or the tiles of
    /// its folder.
    async fn paths_of_map(
        &self,
        recipe_file: &File,
        name: &str,
        context: &LoadContext<'_>,
    ) -> Result<Vec<String>, Cause> {
        if Kind::of(Path::new(name)).is_some() {
            return Ok(vec![name.to_owned()]);
        }

        let folder = asset_path_beside(recipe_file, name, context);
        let server = self.server.upgrade().ok_or("the app has ended")?;
        let source = server.get_source(folder.source())?;
        let reader = if server.mode() == AssetServerMode::Processed {
            source.processed_reader()?
        } else {
            source.reader()
        };
        if !reader.is_directory(folder.path()).await.unwrap_or(false) {
            return Ok(vec![name.to_owned()]);
        }

        let entries: Vec<_> = reader.read_directory(folder.path()).await?.collect().await;
        let folder_name = name.trim_end_matches(['/', '\\']);
        let mut paths = Vec::new();
        for tile in map_tiles(folder.path(), entries)? {
            let file_name = tile.file_name().unwrap_or_default().to_string_lossy();
            paths.push(format!("{folder_name}/{file_name}"));
        }
        Ok(paths)
    }
}

impl AssetLoader for VolumeLoader {
    type Asset = VolumeAsset;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<VolumeAsset, FileError> {
        let recipe_file = read_asset_file(reader, context).await?;
        if Kind::of(recipe_file.path()) == Some(Kind::Voxels) {
            let recipe = VolumeRecipe::default();
            return Ok(tasks::spawn(move || recipe.with_vox(&recipe_file))
                .await?
                .into());
        }
        let recipe: VolumeRecipe = read_recipe(&recipe_file)?;

        let mut model_file = None;
        if let Some(name) = recipe.model_name(&recipe_file)? {
            model_file = Some(read_beside(&recipe_file, name, context).await?);
        }

        let mut maps = Vec::new();
        for name in recipe.map_names() {
            let paths = self
                .paths_of_map(&recipe_file, name, context)
                .await
                .map_err(|cause| FileError::blaming(recipe_file.path(), cause))?;
            for path in paths {
                let map_file = read_beside(&recipe_file, &path, context).await?;
                maps.push((name.to_owned(), map_file));
            }
        }

        let mut textures = BTreeMap::new();
        for name in recipe.texture_names() {
            let texture_file = read_beside(&recipe_file, name, context).await?;
            textures.insert(name.to_owned(), read_texture(&texture_file)?);
        }

        let task = tasks::spawn(move || match model_file {
            Some(model_file) => recipe.with_vox(&model_file),
            None => recipe.with_files(&recipe_file, maps),
        });
        let input = task.await?;
        Ok(VolumeAsset(Arc::new(LoadedVolume { input, textures })))
    }

    fn extensions(&self) -> &[&str] {
        &["volume.ron", "vox"]
    }
}
