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
    origin: Option<Origin>,
}

/// What a grid was built from. The processor stores it beside the grid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    recipe: RayGridRecipe,
    /// Of the mesh and its buffers.
    checksum: u32,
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
        Self { grid: Arc::new(grid), is_baked: false, origin: None }
    }
}

/// Loads a [`RayGridAsset`], and builds its grid unless the file holds one.
#[derive(TypePath)]
pub struct RayGridLoader {
    /// Bevy's processor may pass a recipe as unchanged before it has looked at the mesh, and catch up only
    /// at the next start. So while it is on, a baked grid is checked against its mesh.
    pub(super) checks_bakes: bool,
}

impl AssetLoader for RayGridLoader {
    type Asset = RayGridAsset;
    type Settings = Option<Origin>;
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        baked_from: &Option<Origin>,
        context: &mut LoadContext<'_>,
    ) -> Result<RayGridAsset, FileError> {
        let file = read_own(reader, context).await?;
        let read_baked = || Ok(RayGridAsset { is_baked: true, ..raygrid::read(&file)?.into() });
        let recipe = match baked_from {
            Some(origin) if self.checks_bakes => Some(origin.recipe.clone()),
            // The processor keeps a recipe's name for what it bakes.
            _ if raygrid::is_baked(&file) || file.extension() == "raygrid" => return read_baked(),
            _ => (file.extension() == "ron").then(|| read_recipe(&file)).transpose()?,
        };
        let mut inputs = vec![match &recipe {
            Some(RayGridRecipe { mesh, .. }) => read_beside(&file, mesh, context).await?,
            None => file.clone(),
        }];
        for name in inputs[0].mesh_companions()? {
            inputs.push(read_beside(&inputs[0], &name, context).await?);
        }
        let origin = Origin { recipe: recipe.unwrap_or_default(), checksum: gridworks_bake::checksum(&inputs) };
        if baked_from.as_ref().is_some_and(|baked_from| baked_from.checksum == origin.checksum) {
            return read_baked();
        }
        let build = async move {
            let mesh = origin.recipe.triangles(&inputs[0], inputs[0].mesh(&inputs[1..])?)?;
            let grid = RayGrid::build(mesh, &origin.recipe.grid).map_err(|error| file.error(error))?;
            Ok(RayGridAsset { origin: Some(origin), ..grid.into() })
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
    ) -> Result<Option<Origin>, ProcessError> {
        let loaded = context.load_source_asset::<RayGridLoader>(&None).await?;
        let asset = loaded.take::<RayGridAsset>().ok_or(ProcessError::WrongMetaType)?;
        writer
            .write_all(&raygrid::to_bytes(&asset.grid))
            .await
            .map_err(|error| ProcessError::AssetSaveError(error.into()))?;
        Ok(asset.origin)
    }
}
