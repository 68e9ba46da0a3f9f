//! Hands a [`File`] to the reader of points, of maps, of meshes or of voxels.

use crate::error::{Cause, FileError};
use crate::file::{File, guarded};
use crate::maps::raw::RawLayout;
use crate::maps::{self, PngAlpha};
use crate::meshes::{self, MeshFile, MeshOptions};
use crate::points::{PointFile, PointOptions, read_whole};
#[cfg(feature = "vox")]
use crate::vox::{self, VoxScene};
use gridworks_core::{Map, PointCloud};
use std::collections::BTreeMap;
use std::io::Cursor;

impl File {
    /// Reads the file's points, in metres. [`Self::point_file`] also says what was converted and
    /// left out.
    ///
    /// # Errors
    /// If the file is damaged, holds no format of points, or does not fit `options`.
    pub fn points(&self, options: &PointOptions) -> Result<PointCloud, FileError> {
        Ok(self.point_file(options)?.into_cloud())
    }

    /// Reads the file's points in metres, with the units that they were converted from and the
    /// count of records that were left out.
    ///
    /// # Errors
    /// If the file is damaged, holds no format of points, or does not fit `options`.
    pub fn point_file(&self, options: &PointOptions) -> Result<PointFile, FileError> {
        read_whole(self, Cursor::new(self.shared_bytes()), options)
    }

    /// Reads the first channel of a map as it is stored, with NaN at its holes.
    ///
    /// # Errors
    /// If the file or a sidecar is damaged, or the file holds no map or too large a one.
    pub fn map(&self) -> Result<Map, FileError> {
        self.map_with(RawLayout::default())
    }

    /// Reads the first channel of a map, with NaN at its holes. If the file is RAW, `raw` says how
    /// its samples are laid out.
    ///
    /// # Errors
    /// Where [`Self::map`] fails, and if a RAW file does not fit `raw`.
    pub fn map_with(&self, raw: RawLayout) -> Result<Map, FileError> {
        self.decode(|| maps::read(self, raw, PngAlpha::MakesHoles))
    }

    /// Reads the first channel of a map, and keeps the samples that a PNG's alpha channel hides.
    ///
    /// # Errors
    /// Where [`Self::map`] fails.
    pub fn map_ignoring_png_alpha(&self) -> Result<Map, FileError> {
        self.decode(|| maps::read(self, RawLayout::default(), PngAlpha::Ignored))
    }

    /// The other files that [`Self::mesh`] needs, relative to this file's folder.
    ///
    /// # Errors
    /// If the file is empty or damaged.
    pub fn mesh_companions(&self) -> Result<Vec<String>, FileError> {
        self.decode(|| meshes::companions(self))
    }

    /// Reads the file's triangles. `companions` are the files that [`Self::mesh_companions`] names,
    /// in that order.
    ///
    /// # Errors
    /// If the file or a companion is damaged, or the file holds no format of meshes.
    pub fn mesh(&self, companions: &[File]) -> Result<MeshFile, FileError> {
        self.mesh_with(companions, &MeshOptions::default())
    }

    /// Reads the file's triangles, and places them as `options` say. `companions` are the files
    /// that [`Self::mesh_companions`] names, in that order.
    ///
    /// # Errors
    /// Where [`Self::mesh`] fails, and if the triangles cannot be placed as `options` say.
    pub fn mesh_with(
        &self,
        companions: &[File],
        options: &MeshOptions,
    ) -> Result<MeshFile, FileError> {
        self.decode(|| meshes::read(self, companions, None, options))
    }

    /// The other files that hold the textures of the file's alpha-masked materials, relative to its
    /// folder.
    ///
    /// # Errors
    /// If the file is empty or damaged.
    pub fn mask_images(&self) -> Result<Vec<String>, FileError> {
        self.decode(|| meshes::mask_images(self))
    }

    /// Reads what [`Self::mesh_with`] does, and the nodes, materials and vertex attributes of a
    /// glTF. `mask_images` has those of [`Self::mask_images`] that exist, by their names.
    ///
    /// A material whose texture is missing or cannot be decoded says so, and has no holes from it.
    ///
    /// # Errors
    /// Where [`Self::mesh_with`] fails, and if an attribute is damaged.
    pub fn mesh_with_details(
        &self,
        companions: &[File],
        mask_images: &BTreeMap<String, File>,
        options: &MeshOptions,
    ) -> Result<MeshFile, FileError> {
        self.decode(|| meshes::read(self, companions, Some(mask_images), options))
    }

    /// Reads those of [`Self::mask_images`] from the disk that can be read.
    ///
    /// # Errors
    /// If this file is damaged.
    pub fn open_mask_images(&self) -> Result<BTreeMap<String, File>, FileError> {
        let mut images = BTreeMap::new();
        for name in self.mask_images()? {
            if let Ok(image) = self.open_beside(&name) {
                images.insert(name, image);
            }
        }
        Ok(images)
    }

    /// Reads the files that [`Self::mesh_companions`] names from the disk.
    ///
    /// # Errors
    /// If this file is damaged, or a companion cannot be read.
    pub fn open_mesh_companions(&self) -> Result<Vec<File>, FileError> {
        let mut companions = Vec::new();
        for name in self.mesh_companions()? {
            companions.push(self.open_beside(&name)?);
        }
        Ok(companions)
    }

    /// Reads the file's triangles, with its companions from the disk.
    ///
    /// # Errors
    /// Where [`Self::open_mesh_companions`] or [`Self::mesh`] fails.
    pub fn mesh_from_disk(&self) -> Result<MeshFile, FileError> {
        self.mesh(&self.open_mesh_companions()?)
    }

    /// Reads a MagicaVoxel file's models, with their places and their palette.
    ///
    /// # Errors
    /// If the file is damaged, if its scene graph has a cycle, or if the scene is past a limit.
    #[cfg(feature = "vox")]
    pub fn voxels(&self) -> Result<VoxScene, FileError> {
        self.decode(|| vox::read(self.bytes()))
    }

    /// Runs `read` unless the file is empty, and blames the file if it fails or panics.
    fn decode<T>(&self, read: impl FnOnce() -> Result<T, Cause>) -> Result<T, FileError> {
        if self.bytes().is_empty() {
            return Err(self.error("the file is empty"));
        }
        guarded(self.path(), read)
    }
}
