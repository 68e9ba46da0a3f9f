//! The `.raygrid.ron` recipe: which mesh to bake, and how.

use gridworks_core::UpAxis;
use gridworks_formats::{File, FileError, MeshFile, MeshOptions};
use gridworks_raygrid::GridSettings;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A `.raygrid.ron` recipe: which mesh to bake, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RayGridRecipe {
    /// The name of a glTF, GLB, OBJ, STL or PLY file, relative to the recipe.
    pub mesh: String,
    /// Which of the mesh's axes points up, in place of what its format and its coordinates say.
    #[serde(default)]
    pub up: Option<UpAxis>,
    /// The mesh's coordinate system, such as `EPSG:25832`, in place of that of its `.prj` sidecar.
    #[serde(default)]
    pub crs: Option<String>,
    /// Accepts a mesh with a skin or morph targets. Rays then hit its rest pose, however it is
    /// drawn.
    #[serde(default)]
    pub rest_pose: bool,
    /// How the grid is built.
    #[serde(default)]
    pub grid: GridSettings,
}

impl RayGridRecipe {
    /// Reads the mesh to bake from `file`. `companions` are the files that
    /// [`File::mesh_companions`] names. Textures in other files make no holes.
    ///
    /// # Errors
    ///
    /// Fails if the mesh cannot be read, or if it can be posed and [`Self::rest_pose`] is not set.
    pub fn read_mesh(&self, file: &File, companions: &[File]) -> Result<MeshFile, FileError> {
        self.read_mesh_with_images(file, companions, &BTreeMap::new())
    }

    /// Reads the mesh to bake, given also those of the [`File::mask_images`] that exist, by their
    /// names.
    ///
    /// # Errors
    ///
    /// Fails where [`Self::read_mesh`] does.
    pub fn read_mesh_with_images(
        &self,
        file: &File,
        companions: &[File],
        mask_images: &BTreeMap<String, File>,
    ) -> Result<MeshFile, FileError> {
        let options = MeshOptions {
            up: self.up,
            crs: self.crs.clone(),
        };
        let mesh_file = file.mesh_with_details(companions, mask_images, &options)?;

        if mesh_file.is_posable && !self.rest_pose {
            return Err(file.error(
                "the mesh has a skin or morph targets, which rays cannot follow; \
                 to hit its rest pose, bake a recipe with `rest_pose: true`",
            ));
        }
        Ok(mesh_file)
    }
}
