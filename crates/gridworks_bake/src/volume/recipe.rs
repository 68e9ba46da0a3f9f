//! The `.volume.ron` recipe, and the worlds that it makes from layers that code provides.
//!
//! The methods that apply a recipe to maps are in `apply.rs`, and those for generators and models
//! in `blocks.rs`.

use super::class::Class;
use super::layer::Layer;
use super::length::check_length;
use super::world::VolumeInput;
use gridworks_formats::Cause;
use gridworks_volume::{
    ChunkArea, ChunkLayer, Paint, Rules, Shell, Volume, VolumeError, VolumeMaps,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

/// A `.volume.ron` recipe: which maps make a voxel world, and how. Lengths and heights are in
/// world units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VolumeRecipe {
    /// The layers, from the ground up.
    pub layers: Vec<Layer>,
    /// The name of a `.vox` file, which takes the place of `layers`.
    pub model: Option<String>,
    /// The side of a voxel. By default it is that of a texel, or 1.
    pub voxel_size: Option<f64>,
    /// The height of a voxel, if that is not its side. It gives a coarse map finer steps.
    pub voxel_height: Option<f64>,
    /// The side of a texel of the first map. By default it is what that file says, or the side of
    /// a voxel. If the two differ, the maps are resampled.
    pub texel_size: Option<f64>,
    /// Which voxels are listed and exported; see [`Rules::shell`].
    pub shell: Shell,
    /// The least id that is a building, unless it has an entry in `classes`; see
    /// [`Rules::first_building_id`].
    pub first_building_id: u16,
    /// The class of all buildings; see [`Rules::facade_class`].
    pub facade_class: u16,
    /// What a building's top voxels add to its id; see [`Rules::roof_offset`].
    pub roof_offset: u16,
    /// The looks of each class. Without any, classes get stock colours. With some, every class in
    /// the maps needs one.
    pub classes: BTreeMap<u16, Class>,
    /// A world that needs more bytes than this is refused, as is one that needs more than are
    /// free. Only code can set it, since a recipe's file does not hold it.
    #[serde(skip)]
    pub memory_limit: Option<u64>,
}

impl Default for VolumeRecipe {
    fn default() -> Self {
        let rules = Rules::default();
        Self {
            layers: Vec::new(),
            model: None,
            voxel_size: None,
            voxel_height: None,
            texel_size: None,
            shell: rules.shell,
            first_building_id: rules.first_building_id,
            facade_class: rules.facade_class,
            roof_offset: rules.roof_offset,
            classes: BTreeMap::new(),
            memory_limit: None,
        }
    }
}

impl VolumeRecipe {
    /// The maps and the folders of tiles that the recipe names, relative to its own folder. Each
    /// comes once, where a layer first uses it.
    pub fn map_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for map in self.layers.iter().flat_map(Layer::map_uses) {
            if !names.contains(&map.name) {
                names.push(map.name);
            }
        }
        names
    }

    /// The images that the classes name, relative to the recipe's own folder.
    pub fn texture_names(&self) -> BTreeSet<&str> {
        let classes = self.classes.values();
        classes.flat_map(Class::texture_names).collect()
    }

    /// Makes a world of `layers` that were made in code, in voxels. The recipe's own `layers` and
    /// `texel_size` play no part.
    ///
    /// # Errors
    ///
    /// Fails if a setting is out of its range, or if the layers do not agree with each other or
    /// with the recipe's classes.
    pub fn with_texels(&self, layers: impl Into<Vec<VolumeMaps>>) -> Result<VolumeInput, Cause> {
        let voxel_size = self.voxel_size.unwrap_or(1.0);
        self.make_world(voxel_size, 0, |paints| {
            Volume::from_maps(layers.into(), self.rules(), paints)
        })
    }

    /// Makes a world of `size` columns whose layers come from `function`, a chunk at a time. See
    /// [`Volume::from_function`].
    ///
    /// # Errors
    ///
    /// Fails if `size` or a setting is out of its range.
    pub fn with_function(
        &self,
        size: [u32; 2],
        seed: u64,
        function: impl Fn(ChunkArea) -> Vec<ChunkLayer> + Send + Sync + 'static,
    ) -> Result<VolumeInput, Cause> {
        let voxel_size = self.voxel_size.unwrap_or(1.0);
        self.make_world(voxel_size, 0, |paints| {
            Volume::from_function(size, seed, function, self.rules(), paints)
        })
    }

    /// The height of a voxel whose side is `voxel_size`. Fails if either is no length.
    pub(super) fn voxel_height_for(&self, voxel_size: f64) -> Result<f64, Cause> {
        check_length("voxel_size", voxel_size)?;
        check_length("voxel_height", self.voxel_height.unwrap_or(voxel_size))
    }

    /// Makes a world without coordinates, of the volume that `make_volume` builds from the paints
    /// of the classes. `base_height` is in voxels.
    pub(super) fn make_world(
        &self,
        voxel_size: f64,
        base_height: i32,
        make_volume: impl FnOnce(&BTreeMap<u16, Paint>) -> Result<Volume, VolumeError>,
    ) -> Result<VolumeInput, Cause> {
        let voxel_height = self.voxel_height_for(voxel_size)?;

        let mut paints = BTreeMap::new();
        for (&id, class) in &self.classes {
            if class.texture_voxels == 0 {
                return Err(format!("class {id} has a `texture_voxels` of 0").into());
            }
            paints.insert(id, class.paint(voxel_height, base_height));
        }

        let volume = match make_volume(&paints) {
            Ok(volume) => volume,
            Err(VolumeError::InLayer { index, cause }) => {
                return Err(self.layer_error(index, cause));
            }
            Err(error) => return Err(error.into()),
        };
        Ok(VolumeInput {
            volume,
            voxel_size,
            voxel_height,
            base_height: f64::from(base_height) * voxel_height,
            corner: None,
            crs: None,
            classes: self.classes.clone(),
        })
    }

    pub(super) fn rules(&self) -> Rules {
        let scales = self.classes.iter().map(|(&id, class)| (id, class.scale));
        let mut rules = Rules {
            shell: self.shell,
            first_building_id: self.first_building_id,
            facade_class: self.facade_class,
            roof_offset: self.roof_offset,
            scales: scales.collect(),
            ..Default::default()
        };
        rules.add_classes(self.classes.keys().copied());
        rules
    }

    /// A layer's number and its maps, for messages, such as "layer 1, top ground.tif".
    pub(super) fn describe_layer(&self, index: usize) -> String {
        let mut description = format!("layer {}", index + 1);
        // Layers that were made in code are not among the recipe's.
        if let Some(layer) = self.layers.get(index) {
            for map in layer.map_uses() {
                description += &format!(", {} {}", map.field, map.name);
            }
        }
        description
    }

    /// An error that blames the layer at `index` for `cause`.
    pub(super) fn layer_error(&self, index: usize, cause: impl Display) -> Cause {
        format!("{}: {cause}", self.describe_layer(index)).into()
    }
}
