//! Loading and baking.

use crate::shared::{read_beside, read_own};
use bevy::asset::io::{Reader, Writer};
use bevy::asset::processor::{Process, ProcessContext, ProcessError};
use bevy::asset::{AssetLoader, AsyncWriteExt, LoadContext, RenderAssetUsages};
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_bake::read_recipe;
use gridworks_formats::FileError;
use gridworks_raygrid::RayGrid;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A mesh and its grid: from a `.raygrid.ron` recipe, a `.raygrid` file, a glTF, GLB or OBJ file, or [`RayGrid::build`].
#[derive(Asset, TypePath, Clone, Debug)]
pub struct RayGridAsset {
    pub(super) grid: Arc<RayGrid>,
    is_baked: bool,
}

impl RayGridAsset {
    /// The grid.
    pub fn grid(&self) -> &RayGrid {
        &self.grid
    }

    /// Whether it was read ready made, not built as it loaded.
    pub fn is_baked(&self) -> bool {
        self.is_baked
    }

    /// The triangles that rays hit, with flat normals, for drawing.
    pub fn to_mesh(&self) -> Mesh {
        let triangles = || self.grid.mesh().triangles();
        let normals = triangles().flat_map(|[a, b, c]| [(b - a).cross(c - a).normalize_or(Vec3::Y); 3]);
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, triangles().flatten().collect::<Vec<_>>())
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals.collect::<Vec<_>>())
    }
}

impl From<RayGrid> for RayGridAsset {
    fn from(grid: RayGrid) -> Self {
        Self { grid: Arc::new(grid), is_baked: false }
    }
}

/// Loads a [`RayGridAsset`], and builds its grid unless the file holds one.
#[derive(TypePath, Default)]
pub struct RayGridLoader;

impl AssetLoader for RayGridLoader {
    type Asset = RayGridAsset;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<RayGridAsset, FileError> {
        let file = read_own(reader, context).await?;
        // The processor keeps a recipe's name for what it bakes.
        if raygrid::is_baked(&file) || file.extension() == "raygrid" {
            return Ok(RayGridAsset { grid: Arc::new(raygrid::read(&file)?), is_baked: true });
        }
        let blamed = file.path().to_owned();
        let (recipe, file) = if file.extension() == "ron" {
            let recipe: RayGridRecipe = read_recipe(&file)?;
            (recipe.clone(), read_beside(&file, &recipe.mesh, context).await?)
        } else {
            (RayGridRecipe::default(), file)
        };
        let mut companions = Vec::new();
        for name in file.mesh_companions()? {
            companions.push(read_beside(&file, &name, context).await?);
        }
        let build = async move {
            let mesh = recipe.triangles(&file, file.mesh(&companions)?)?;
            RayGrid::build(mesh, &recipe.grid).map(RayGridAsset::from).map_err(|error| FileError::new(blamed, error))
        };
        AsyncComputeTaskPool::get().spawn(build).await
    }

    fn extensions(&self) -> &[&str] {
        &["raygrid", "raygrid.ron"]
    }
}

/// Bakes a `.raygrid.ron` recipe, and again whenever it, its mesh or the mesh's buffers change.
#[derive(TypePath, Default)]
pub struct RayGridProcessor;

/// What a bake depends on beside its files. How the grid is built is up to the recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RayGridProcessorSettings {
    /// Bevy hashes the settings, so a new version of the format bakes again.
    pub format_version: u32,
}

impl Default for RayGridProcessorSettings {
    fn default() -> Self {
        Self { format_version: raygrid::VERSION }
    }
}

impl Process for RayGridProcessor {
    type Settings = RayGridProcessorSettings;
    type OutputLoader = RayGridLoader;

    async fn process(
        &self,
        context: &mut ProcessContext<'_>,
        _: &Self::Settings,
        writer: &mut Writer,
    ) -> Result<(), ProcessError> {
        let loaded = context.load_source_asset::<RayGridLoader>(&()).await?;
        let asset = loaded.get::<RayGridAsset>().ok_or(ProcessError::WrongMetaType)?;
        writer
            .write_all(&raygrid::to_bytes(&asset.grid))
            .await
            .map_err(|error| ProcessError::AssetSaveError(error.into()))
    }
}
