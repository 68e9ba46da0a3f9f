//! The worlds of a recipe that have no layers: from a generator, a model or a `.vox` file.

use super::class::Class;
use super::memory;
use super::recipe::VolumeRecipe;
use super::world::VolumeInput;
use glam::IVec3;
use gridworks_formats::vox::{VoxMaterial, VoxScene};
use gridworks_formats::{Cause, File, FileError};
use gridworks_volume::{Bricks, Generator, Paint, Rgb, Volume, VolumeError};
use std::collections::BTreeMap;

/// About the most memory that a voxel of a `.vox` file takes while it is sorted into bricks.
const BYTES_PER_VOXEL: u64 = 24;
/// The memory of a brick that holds one voxel, and no other brick takes as much for each.
const BYTES_PER_LONE_VOXEL: u64 = 96;

impl VolumeRecipe {
    /// Makes an endless world whose voxels `generator` gives. See [`Volume::from_generator`].
    ///
    /// Of the recipe, only the classes and the size of a voxel play a part.
    ///
    /// # Errors
    ///
    /// Fails if the generator's heights or a setting is out of its range.
    pub fn with_generator(&self, generator: Generator) -> Result<VolumeInput, Cause> {
        self.make_block_world(|paints| Volume::from_generator(generator, paints))
    }

    /// Makes a world of a model, such as a voxelized mesh. See [`Volume::from_model`].
    ///
    /// Of the recipe, only the classes and the size of a voxel play a part.
    ///
    /// # Errors
    ///
    /// Fails if a setting is out of its range, or if the model has an id without a class.
    pub fn with_model(&self, model: Bricks) -> Result<VolumeInput, Cause> {
        self.make_block_world(|paints| Volume::from_model(model, paints))
    }

    /// Makes a world of the scene in a MagicaVoxel `file`. Its ids are the file's colour indices,
    /// and its palette gives the classes that the recipe does not.
    ///
    /// # Errors
    ///
    /// Fails if the file is damaged, if its scene is larger than a world or needs more memory than
    /// it may have, or if a setting is out of its range.
    pub fn with_vox(&self, file: &File) -> Result<VolumeInput, FileError> {
        let scene = file.voxels()?;
        let mut recipe = self.clone();
        for (index, material) in scene.palette() {
            let class = class_of(material);
            recipe.classes.entry(index.into()).or_insert(class);
        }

        let model = bricks_of(&scene, self.memory_limit).map_err(|cause| file.error(cause))?;
        recipe.with_model(model).map_err(|cause| file.error(cause))
    }

    /// The name of the recipe's `model`, if it has one. `origin` is the recipe's own file.
    ///
    /// # Errors
    ///
    /// Fails if the recipe has layers too.
    pub fn model_name(&self, origin: &File) -> Result<Option<&str>, FileError> {
        if self.model.is_some() && !self.layers.is_empty() {
            return Err(origin.error("a recipe has either `layers` or a `model`"));
        }
        Ok(self.model.as_deref())
    }

    fn make_block_world(
        &self,
        make_volume: impl FnOnce(&BTreeMap<u16, Paint>) -> Result<Volume, VolumeError>,
    ) -> Result<VolumeInput, Cause> {
        for (&class, entry) in &self.classes {
            if entry.scale != 1 {
                return Err(VolumeError::ScaledFunction { class }.into());
            }
        }
        self.make_world(self.voxel_size.unwrap_or(1.0), 0, make_volume)
    }
}

fn class_of(material: VoxMaterial) -> Class {
    let [red, green, blue] = material.color;
    Class {
        colors: vec![Rgb(u32::from_be_bytes([0, red, green, blue]))],
        opacity: material.opacity,
        emission: material.emission,
        ..Default::default()
    }
}

/// The voxels of `scene`. One without any becomes a single voxel of air.
fn bricks_of(scene: &VoxScene, memory_limit: Option<u64>) -> Result<Bricks, Cause> {
    let [low, high] = scene.corners().unwrap_or([IVec3::ZERO; 2]);
    let size = (high - low + 1).as_uvec3();

    let voxel_count = scene.voxel_count();
    let bricks_in_box = (size.as_dvec3() / 8.0).ceil().element_product() as u64;
    let brick_bytes = voxel_count.min(bricks_in_box) * BYTES_PER_LONE_VOXEL;
    memory::check(0, voxel_count * BYTES_PER_VOXEL + brick_bytes, memory_limit)?;

    let voxels = scene.voxels().map(|(voxel, index)| (voxel, index.into()));
    Ok(Bricks::from_voxels(low, size, voxels)?)
}
