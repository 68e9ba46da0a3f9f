//! Bakes `.cloud.ron` recipes: once, with the asset processor, and otherwise at each load.
//!
//! Tiles are read straight from the disk, since an asset source hands over whole files. The processor therefore
//! knows nothing of them, and the loader bakes again when one is newer than the result.

use super::CloudAsset;
use super::asset::CloudLoader;
use crate::Job;
use crate::shared::Reports;
use bevy::asset::io::{AssetSourceId, Writer, file::FileAssetReader};
use bevy::asset::processor::{AssetProcessor, Process, ProcessContext, ProcessError};
use bevy::asset::{AssetPath, AsyncWriteExt};
use bevy::prelude::*;
use bevy::tasks::futures_lite;
use gridworks_bake::cloud::{Bake, CloudRecipe, PointFiles, list_tiles, vlod};
use gridworks_bake::write_whole;
use gridworks_formats::points::PointOptions;
use gridworks_formats::{Cause, FileError};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};

/// Where the default asset source lies on the disk.
#[derive(Clone)]
pub(super) struct Folders {
    sources: PathBuf,
    /// While the processor is on.
    processed: Option<PathBuf>,
}

impl Folders {
    pub fn new(app: &App) -> Self {
        let (fallback, base) = (AssetPlugin::default(), FileAssetReader::get_base_path());
        let assets = app.get_added_plugins::<AssetPlugin>().pop().unwrap_or(&fallback);
        let is_processing = app.world().contains_resource::<AssetProcessor>();
        Self {
            sources: base.join(&assets.file_path),
            processed: is_processing.then(|| base.join(&assets.processed_file_path)),
        }
    }

    fn recipe_at(&self, path: &AssetPath) -> Result<PathBuf, FileError> {
        match path.source() {
            AssetSourceId::Default => Ok(self.sources.join(path.path())),
            AssetSourceId::Name(_) => {
                Err(FileError::new(path.path(), "a cloud's recipe must be in the default asset source"))
            }
        }
    }

    /// `None` if what the processor has baked still holds.
    pub async fn bake_if_due(&self, path: &AssetPath<'_>, is_baked: bool) -> Result<Option<CloudAsset>, FileError> {
        let output = self.processed.as_ref().filter(|_| is_baked).map(|folder| folder.join(path.path()));
        if is_baked && output.is_none() {
            return Ok(None);
        }
        let recipe = self.recipe_at(path)?;
        blocking::unblock(move || match output {
            Some(output) if !is_outdated(&recipe, &output)? => Ok(None),
            Some(output) => {
                write_whole(&output, |file| bake(&recipe, file, output.parent().unwrap_or(&output)))?;
                CloudAsset::open(output).map(Some)
            }
            None => {
                let asset =
                    bake_unnamed(&recipe, &std::env::temp_dir()).and_then(|file| CloudAsset::streaming(file, &recipe));
                asset.map(Some).map_err(|cause| FileError::blaming(&recipe, cause))
            }
        })
        .await
    }
}

/// A folder's own time changes when it gains or loses a tile.
fn is_outdated(recipe: &Path, output: &Path) -> Result<bool, FileError> {
    let changed =
        |path: &Path| path.metadata().and_then(|own| own.modified()).map_err(|error| FileError::new(path, error));
    let (baked, (_, inputs)) = (changed(output)?, CloudRecipe::open(recipe)?);
    list_tiles(inputs.clone())?
        .iter()
        .chain(&inputs)
        .try_fold(false, |is_due, input| Ok(is_due || changed(input)? > baked))
}

fn bake(recipe: &Path, file: &mut File, scratch: &Path) -> Result<(), Cause> {
    let (recipe, inputs) = CloudRecipe::open(recipe)?;
    let tiles = PointFiles { paths: list_tiles(inputs)?, options: recipe.options() };
    let bake = Bake { settings: recipe.build, ..Bake::new(&tiles) };
    // On threads of its own, or the game's work on rayon's would wait behind whole tiles.
    rayon::ThreadPoolBuilder::new().build()?.install(|| bake.write(file, scratch).map(drop))
}

/// The file goes when it is closed, however that comes about.
fn bake_unnamed(recipe: &Path, folder: &Path) -> Result<File, Cause> {
    let mut file = tempfile::tempfile_in(folder)?;
    bake(recipe, &mut file, folder)?;
    file.rewind()?;
    Ok(file)
}

/// Bakes a `.cloud.ron` recipe into a `.vlod` of the same name.
#[derive(TypePath)]
pub struct CloudProcessor {
    pub(super) folders: Folders,
    pub(super) reports: Reports,
}

/// What a bake depends on beside its files. How the cloud is built is up to the recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloudProcessorSettings {
    /// Bevy hashes the settings, so a new version of the format bakes again.
    pub format_version: u32,
}

impl Default for CloudProcessorSettings {
    fn default() -> Self {
        Self { format_version: vlod::VERSION }
    }
}

impl CloudProcessor {
    async fn bake_into(&self, path: &AssetPath<'_>, writer: &mut Writer) -> Result<(), Cause> {
        let (recipe, folder) =
            (self.folders.recipe_at(path)?, self.folders.processed.clone().unwrap_or_else(std::env::temp_dir));
        let file = blocking::unblock(move || bake_unnamed(&recipe, &folder)).await?;
        futures_lite::io::copy(blocking::Unblock::new(file), &mut *writer).await?;
        Ok(writer.flush().await?)
    }
}

impl Process for CloudProcessor {
    type Settings = CloudProcessorSettings;
    type OutputLoader = CloudLoader;

    async fn process(
        &self,
        context: &mut ProcessContext<'_>,
        _: &Self::Settings,
        writer: &mut Writer,
    ) -> Result<PointOptions, ProcessError> {
        self.bake_into(context.path(), writer).await.map(|()| PointOptions::default()).map_err(|cause| {
            // Bevy would tell the app only that the asset was not found.
            let error = FileError::blaming(context.path().path(), cause);
            self.reports.error(Job::VoxelLod, None, &error);
            ProcessError::AssetSaveError(error.into())
        })
    }
}
