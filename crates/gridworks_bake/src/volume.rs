//! `.volume.ron` recipes.

use gridworks_core::Map;
use gridworks_formats::{Cause, File, FileError};
use gridworks_volume::{MapLayers, Numbering, Paint, Palette, Rgb, Rules, Shell, VolumeMaps};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One class of a recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Class {
    /// See [`Paint::colors`].
    pub colors: Vec<Rgb>,
    /// See [`Paint::roof_colors`].
    pub roof_colors: Vec<Rgb>,
    /// See [`Rules::scales`].
    pub scale: u32,
}

impl Default for Class {
    fn default() -> Self {
        Self { colors: Vec::new(), roof_colors: Vec::new(), scale: 1 }
    }
}

/// Which maps make a voxel world, and how. Fields are as in [`MapLayers`] and [`Rules`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is described where it is used")]
pub struct VolumeRecipe {
    pub top: Option<String>,
    pub bottom: Option<String>,
    pub ids: Option<String>,
    pub mask: Option<String>,
    pub height_scale: f64,
    pub height_offset: f64,
    pub numbering: Numbering,
    /// The side of a voxel in world units.
    pub voxel_size: f32,
    pub shell: Shell,
    pub first_building_id: u16,
    pub facade_class: u16,
    pub roof_offset: u16,
    /// Without any, classes get stock colours. With some, every class in the maps needs one.
    pub classes: BTreeMap<u16, Class>,
}

impl Default for VolumeRecipe {
    fn default() -> Self {
        let Rules { shell, first_building_id, facade_class, roof_offset, .. } = Rules::default();
        Self {
            top: None,
            bottom: None,
            ids: None,
            mask: None,
            height_scale: 1.0,
            height_offset: 0.0,
            numbering: Numbering::default(),
            voxel_size: 1.0,
            shell,
            first_building_id,
            facade_class,
            roof_offset,
            classes: BTreeMap::new(),
        }
    }
}

/// All that a voxel world is built and drawn from, checked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VolumeInput {
    /// The texels.
    pub maps: VolumeMaps,
    /// How they become voxels.
    pub rules: Rules,
    /// The colours of those.
    pub palette: Palette,
    /// The side of a voxel in world units.
    pub voxel_size: f32,
}

impl VolumeRecipe {
    /// The maps that it names, relative to its own folder.
    pub fn map_names(&self) -> impl Iterator<Item = &str> {
        [&self.top, &self.bottom, &self.ids, &self.mask].into_iter().flatten().map(String::as_str)
    }

    fn rules(&self) -> Rules {
        let Self { shell, first_building_id, facade_class, roof_offset, .. } = *self;
        let scales = self.classes.iter().map(|(&id, class)| (id, class.scale)).collect();
        Rules { shell, first_building_id, facade_class, roof_offset, scales }
    }

    /// Applies it to `files`: those of [`Self::map_names`], in that order. `origin` is the recipe's own file.
    pub fn with_files(&self, origin: &File, files: &[File]) -> Result<VolumeInput, FileError> {
        let maps: Vec<Map> = files.iter().map(File::map).collect::<Result<_, _>>()?;
        let mut rest = maps.iter();
        let [top, bottom, ids, mask] =
            [&self.top, &self.bottom, &self.ids, &self.mask].map(|name| name.as_ref().and_then(|_| rest.next()));
        let top = top.ok_or_else(|| origin.error("the recipe needs a `top` map"))?;
        let Self { height_scale, height_offset, numbering, .. } = *self;
        let joined = MapLayers { top, bottom, ids, mask, height_scale, height_offset, numbering }.join(&self.rules());
        self.with_maps(joined.map_err(|error| origin.error(error))?).map_err(|cause| origin.error(cause))
    }

    /// Applies it to maps that were made in code. The fields about map files play no part.
    pub fn with_maps(&self, maps: VolumeMaps) -> Result<VolumeInput, Cause> {
        if !(self.voxel_size > 0.0 && self.voxel_size.is_finite()) {
            return Err(format!("`voxel_size` is {}, and must be finite and above 0", self.voxel_size).into());
        }
        let paint = |class: &Class| Paint { colors: class.colors.clone(), roof_colors: class.roof_colors.clone() };
        let (rules, paints) = (self.rules(), self.classes.iter().map(|(&id, class)| (id, paint(class))).collect());
        Ok(VolumeInput { palette: Palette::new(&maps, &rules, &paints)?, maps, rules, voxel_size: self.voxel_size })
    }
}
