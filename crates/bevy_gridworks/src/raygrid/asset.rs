//! [`RayGridAsset`], with the loader that reads or builds it and the processor that bakes it.
//!
//! Bevy writes the paths of the loader and the processor into `.meta` files, so moving either to
//! another module breaks a game's assets.

use super::builder::RayGridBuilder;
use super::grid_frame::GridFrame;
use super::level::Level;
use super::origin::Origin;
use crate::core::files::{read_asset_file, read_beside, with_sidecars};
use crate::core::processing::{AssetFolders, loader_extensions};
use crate::core::tasks;
use bevy::asset::io::{Reader, Writer};
use bevy::asset::meta::{AssetAction, AssetMeta};
use bevy::asset::processor::{AssetProcessor, Process, ProcessContext, ProcessError};
use bevy::asset::{AssetLoader, AsyncWriteExt, LoadContext, RenderAssetUsages};
use bevy::math::DAffine3;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use gridworks_bake::raygrid::{self, BakedGrid, RayGridRecipe};
use gridworks_bake::read_recipe;
use gridworks_core::{MeshDetails, MeshPlacement, MeshSurface};
use gridworks_formats::{File, FileError, Kind};
use gridworks_raygrid::{GridBuilder, RayGrid};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

const RECIPE_EXTENSION: &str = "raygrid.ron";
const BAKED_EXTENSION: &str = "raygrid";

/// A mesh and its grid, for a [`RayTarget`](super::RayTarget).
///
/// It loads from a `.raygrid.ron` recipe, a `.raygrid` file or a mesh file. It can also be made
/// from a [`RayGrid`]:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// use bevy_gridworks::data::TriangleMesh;
/// use bevy_gridworks::raygrid::RayGrid;
///
/// fn spawn(mut commands: Commands, mut grids: ResMut<Assets<RayGridAsset>>) -> Result {
///     let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
///     let grid = RayGrid::build(mesh, &default())?;
///     commands.spawn(RayTarget(grids.add(grid)));
///     Ok(())
/// }
/// ```
#[derive(Asset, TypePath, Clone, Debug)]
pub struct RayGridAsset {
    pub(super) grid: Arc<RayGrid>,
    pub(super) surface: Option<Arc<MeshSurface>>,
    /// `None` unless the mesh is a glTF scene.
    pub(super) level: Option<Arc<Level>>,
    placement: MeshPlacement,
    pub(super) frame: GridFrame,
    is_baked: bool,
    /// `None` unless the loader has built the grid.
    origin: Option<Origin>,
}

impl RayGridAsset {
    fn new(grid: RayGrid, placement: MeshPlacement, details: MeshDetails) -> Self {
        Self {
            surface: details.surface.clone(),
            level: Level::new(details, grid.mesh()).map(Arc::new),
            frame: GridFrame::new(grid.mesh(), &placement),
            grid: Arc::new(grid),
            placement,
            is_baked: false,
            origin: None,
        }
    }

    /// The asset of one of Bevy's meshes, whose `surface` has the triangles of `grid`.
    pub(super) fn of_mesh(grid: RayGrid, surface: Option<MeshSurface>) -> Self {
        Self {
            surface: surface.map(Arc::new),
            ..grid.into()
        }
    }

    /// The nodes, materials and vertex attributes of a glTF scene, if the mesh is one.
    pub fn details(&self) -> Option<&MeshDetails> {
        Some(&self.level.as_ref()?.details)
    }

    /// The transform from the file's space to that of a target's entity, unless the mesh is in map
    /// coordinates.
    pub(super) fn target_from_scene(&self) -> Option<DAffine3> {
        let upright = DAffine3::from_mat3(self.frame.mesh_from_grid.matrix3);
        (!self.is_surveyed()).then_some(upright)
    }

    /// Where the grid's vertices lie in the coordinates of their file.
    pub fn placement(&self) -> &MeshPlacement {
        &self.placement
    }

    /// Whether the mesh is in map coordinates, so that its targets get a
    /// [`RayTargetPlacement`](super::RayTargetPlacement).
    pub fn is_surveyed(&self) -> bool {
        self.frame.survey.is_some()
    }

    /// The grid, whose vertices count from the anchor of [`Self::placement`].
    pub fn grid(&self) -> &RayGrid {
        &self.grid
    }

    /// Whether the grid was read ready made, and not built as it loaded.
    pub fn is_baked(&self) -> bool {
        self.is_baked
    }

    /// The triangles that rays hit, with flat normals, for drawing.
    ///
    /// They are in metres with y up: in the space of a target's entity, or of its placement if the
    /// mesh [is surveyed](Self::is_surveyed).
    pub fn to_mesh(&self) -> Mesh {
        let corner_count = 3 * self.grid.mesh().indices().len();
        let mut positions = Vec::with_capacity(corner_count);
        let mut normals = Vec::with_capacity(corner_count);
        for corners in self.grid.mesh().triangles() {
            let [a, b, c] = corners.map(|corner| self.to_mesh_space(corner));
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
            positions.extend([a, b, c]);
            normals.extend([normal; 3]);
        }

        let usages = RenderAssetUsages::default();
        Mesh::new(PrimitiveTopology::TriangleList, usages)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
    }

    fn to_mesh_space(&self, vertex: Vec3) -> Vec3 {
        let mesh_from_grid = self.frame.mesh_from_grid;
        mesh_from_grid.transform_point3(vertex.as_dvec3()).as_vec3()
    }
}

impl From<RayGrid> for RayGridAsset {
    fn from(grid: RayGrid) -> Self {
        Self {
            grid: Arc::new(grid),
            surface: None,
            level: None,
            placement: default(),
            frame: default(),
            is_baked: false,
            origin: None,
        }
    }
}

/// Registers the asset, its loader and its processor.
pub(super) fn add_asset(app: &mut App) {
    let loader = RayGridLoader::new(app);
    let folders = AssetFolders::new(app);
    app.init_asset::<RayGridAsset>()
        .register_asset_loader(loader)
        .register_asset_processor(RayGridProcessor(folders.clone()))
        .set_default_asset_processor::<RayGridProcessor>(RECIPE_EXTENSION)
        .add_systems(PreStartup, move || forget_stale_bakes(&folders));
}

/// Loads a [`RayGridAsset`], and builds its grid unless the file holds one.
#[derive(TypePath)]
pub struct RayGridLoader {
    /// A mesh may change before the processor has baked it again. So while the processor is on, a
    /// baked grid is checked against its mesh.
    checks_bakes: bool,
    extensions: Vec<&'static str>,
    builder: Arc<GridBuilder>,
}

impl RayGridLoader {
    fn new(app: &App) -> Self {
        let readable = [Kind::Mesh.extensions(), &[BAKED_EXTENSION]].concat();
        Self {
            checks_bakes: app.world().contains_resource::<AssetProcessor>(),
            extensions: loader_extensions(app, &[BAKED_EXTENSION, RECIPE_EXTENSION], &readable),
            builder: app.world().resource::<RayGridBuilder>().shared(),
        }
    }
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
        let file = read_asset_file(reader, context).await?;
        // The processor keeps a recipe's name for what it bakes, so the extension is not enough.
        let is_baked = raygrid::is_baked(&file) || file.extension() == BAKED_EXTENSION;
        let recipe = match baked_from {
            Some(origin) if self.checks_bakes => Some(origin.recipe.clone()),
            _ if is_baked => return tasks::spawn(move || read_baked(&file)).await,
            _ if file.extension() == "ron" => Some(read_recipe(&file)?),
            _ => None,
        };

        let inputs = read_inputs(&file, recipe.as_ref(), context).await?;
        let baked_checksum = baked_from.as_ref().map(|origin| origin.checksum);
        let builder = self.builder.clone();
        let task = tasks::spawn(move || {
            let origin = Origin::new(recipe.unwrap_or_default(), &inputs.all());
            if baked_checksum == Some(origin.checksum) {
                read_baked(&file)
            } else {
                build(&file, &inputs, origin, &builder)
            }
        });
        task.await
    }

    fn extensions(&self) -> &[&str] {
        &self.extensions
    }
}

/// The files that a grid is built from.
struct Inputs {
    mesh: File,
    buffers: Vec<File>,
    /// Those textures of alpha-masked materials that exist, by their names in the mesh.
    images: BTreeMap<String, File>,
}

impl Inputs {
    /// The mesh, and then the others.
    fn all(&self) -> Vec<File> {
        let others = self.buffers.iter().chain(self.images.values());
        [&self.mesh].into_iter().chain(others).cloned().collect()
    }
}

/// Reads a mesh and the files that it names. Without a recipe, `file` is the mesh.
async fn read_inputs(
    file: &File,
    recipe: Option<&RayGridRecipe>,
    context: &mut LoadContext<'_>,
) -> Result<Inputs, FileError> {
    let mesh = match recipe {
        Some(recipe) => read_beside(file, &recipe.mesh, context).await?,
        None => with_sidecars(file.clone(), context).await?,
    };

    let mut buffers = Vec::new();
    for name in mesh.mesh_companions()? {
        buffers.push(read_beside(&mesh, &name, context).await?);
    }
    let mut images = BTreeMap::new();
    for name in mesh.mask_images()? {
        if let Ok(image) = read_beside(&mesh, &name, context).await {
            images.insert(name, image);
        }
    }
    Ok(Inputs {
        mesh,
        buffers,
        images,
    })
}

fn read_baked(file: &File) -> Result<RayGridAsset, FileError> {
    let BakedGrid {
        grid,
        placement,
        details,
    } = raygrid::read(file)?;
    Ok(RayGridAsset {
        is_baked: true,
        ..RayGridAsset::new(grid, placement, details)
    })
}

/// Builds the grid that `file` asks for, from what [`read_inputs`] has read.
fn build(
    file: &File,
    inputs: &Inputs,
    origin: Origin,
    builder: &GridBuilder,
) -> Result<RayGridAsset, FileError> {
    let placed =
        origin
            .recipe
            .read_mesh_with_images(&inputs.mesh, &inputs.buffers, &inputs.images)?;
    let built = builder.build(placed.mesh, &origin.recipe.grid);
    let grid = built.map_err(|error| file.error(error))?;
    Ok(RayGridAsset {
        origin: Some(origin),
        ..RayGridAsset::new(grid, placed.placement, placed.details)
    })
}

/// Bakes a `.raygrid.ron` recipe, and again whenever it, its mesh or the mesh's buffers or masks
/// change.
#[derive(TypePath)]
pub struct RayGridProcessor(AssetFolders);

/// What a bake depends on beside its files. How the grid is built is up to the recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RayGridProcessorSettings {
    /// The version of the baked format. Bevy hashes the settings, so a new version bakes again.
    pub format_version: u32,
}

impl Default for RayGridProcessorSettings {
    fn default() -> Self {
        Self {
            format_version: raygrid::VERSION,
        }
    }
}

impl Process for RayGridProcessor {
    type Settings = RayGridProcessorSettings;
    type OutputLoader = RayGridLoader;

    async fn process(
        &self,
        context: &mut ProcessContext<'_>,
        _settings: &Self::Settings,
        writer: &mut Writer,
    ) -> Result<Option<Origin>, ProcessError> {
        let loaded = context.load_source_asset::<RayGridLoader>(&None).await?;
        let Some(mut asset) = loaded.take::<RayGridAsset>() else {
            return Err(ProcessError::WrongMetaType);
        };

        let none = MeshDetails::default();
        let details = asset.details().unwrap_or(&none);
        let bytes = raygrid::to_bytes_with_details(&asset.grid, &asset.placement, details);
        if let Err(error) = writer.write_all(&bytes).await {
            return Err(ProcessError::AssetSaveError(error.into()));
        }
        if let Some(origin) = &mut asset.origin {
            origin.update_stamp(&self.0.sources);
        }
        Ok(asset.origin)
    }
}

/// Before the processor starts, has it forget each bake whose mesh has changed.
///
/// Otherwise it would pass the recipe as unchanged, let a load begin, and take the recipe up again
/// once it has seen the mesh. In Bevy 0.19 that load and the processor can then wait for each
/// other's lock for ever.
fn forget_stale_bakes(folders: &AssetFolders) {
    let Some(processed) = &folders.processed else {
        return;
    };
    let mut unvisited = vec![processed.clone()];
    while let Some(folder) = unvisited.pop() {
        let Ok(entries) = folder.read_dir() else {
            continue;
        };
        for entry in entries.flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                unvisited.push(path);
            } else if is_meta_of_stale_bake(&path, &folders.sources) {
                // If that fails, the processor still finds the change itself.
                std::fs::remove_file(path).ok();
            }
        }
    }
}

fn is_meta_of_stale_bake(path: &Path, sources: &Path) -> bool {
    if !path.to_string_lossy().ends_with(".ron.meta") {
        return false;
    }
    let Ok(bytes) = std::fs::read(path) else {
        return false;
    };
    let Ok(meta) = AssetMeta::<RayGridLoader, ()>::deserialize(&bytes) else {
        return false;
    };
    match meta.asset {
        AssetAction::Load {
            settings: Some(origin),
            ..
        } => origin.is_stale(sources),
        _ => false,
    }
}
