//! Applies a [`VolumeRecipe`] to its maps, whether they are on the disk, in fetched files or in
//! memory.
//!
//! Every way in ends at `VolumeRecipe::with_named_maps`, which lays the maps out, chooses the grid
//! and stacks the layers.

use super::grid::{GivenSizes, Grid};
use super::layout::{Layout, MapsByName, NamedMap};
use super::listing::files_on_disk;
use super::memory;
use super::recipe::VolumeRecipe;
use super::stack::Stack;
use super::world::VolumeInput;
use crate::recipe::read_recipe;
use gridworks_core::Map;
use gridworks_formats::{Cause, File, FileError, RawLayout};
use gridworks_volume::Volume;
use std::path::Path;

impl VolumeRecipe {
    /// Makes the world of the recipe in `file`, with the files that it names on the disk.
    ///
    /// # Errors
    ///
    /// Fails if the recipe cannot be read, and wherever [`Self::with_files_on_disk`] does.
    pub fn open(file: &File) -> Result<VolumeInput, FileError> {
        let recipe: Self = read_recipe(file)?;
        recipe.with_files_on_disk(file)
    }

    /// Makes a world of the maps or the model that the recipe names on the disk. `origin` is the
    /// recipe's own file.
    ///
    /// # Errors
    ///
    /// Fails if a map or a folder cannot be read, and wherever [`Self::with_maps`] or
    /// [`Self::with_vox`] does.
    pub fn with_files_on_disk(&self, origin: &File) -> Result<VolumeInput, FileError> {
        if let Some(name) = self.model_name(origin)? {
            return self.with_vox(&origin.open_beside(name)?);
        }

        // All folders are listed first, so that an empty one is refused before any map is read.
        let mut named_paths = Vec::new();
        for name in self.map_names() {
            for path in files_on_disk(origin.beside(name)?)? {
                named_paths.push((name, path));
            }
        }

        let mut reader = MapReader::new(self, origin);
        for (name, path) in named_paths {
            reader.read(name, File::open(path)?)?;
        }
        reader.finish()
    }

    /// Makes a world of the maps in `files`, each of which comes with its name among
    /// [`Self::map_names`]. `origin` is the recipe's own file.
    ///
    /// The name of a folder comes once with each of its [`map_tiles`](crate::volume::map_tiles), in
    /// their order.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be read as a map, and wherever [`Self::with_maps`] does.
    pub fn with_files(
        &self,
        origin: &File,
        files: impl IntoIterator<Item = (impl Into<String>, File)>,
    ) -> Result<VolumeInput, FileError> {
        let mut reader = MapReader::new(self, origin);
        for (name, file) in files {
            reader.read(&name.into(), file)?;
        }
        reader.finish()
    }

    /// Makes a world of `maps` that are at hand, each under the name that the layers give it.
    ///
    /// Several maps under one name are tiles, of which later ones lie over earlier ones.
    ///
    /// # Errors
    ///
    /// Fails if a map is missing or cannot be lined up with the first, if a setting or a sample is
    /// out of its range, or if the world would need more memory than it may have.
    pub fn with_maps(
        &self,
        maps: impl IntoIterator<Item = (impl Into<String>, Map)>,
    ) -> Result<VolumeInput, Cause> {
        let mut maps_by_name = MapsByName::new();
        for (name, map) in maps {
            let name: String = name.into();
            let tiles = maps_by_name.entry(name.clone()).or_default();
            tiles.push(NamedMap { name, map });
        }
        self.with_named_maps(&maps_by_name)
    }

    fn with_named_maps(&self, maps: &MapsByName) -> Result<VolumeInput, Cause> {
        self.check_maps_are_present(maps)?;
        let names = self.map_names();
        let Some(first_name) = names.first() else {
            let cause = "the recipe needs a map, such as `layers: [(top: \"heights.png\")]`";
            return Err(cause.into());
        };

        let layout = Layout::new(&names, maps)?;
        let given = GivenSizes {
            voxel_size: self.voxel_size,
            texel_size: self.texel_size,
        };
        let grid = Grid::new(&layout.mosaics[first_name], layout.has_coordinates, given)?;

        let held_bytes = maps.values().flatten().map(NamedMap::sample_bytes).sum();
        let stack = Stack::new(self, &layout, &grid, held_bytes)?;

        let mut world = self.make_world(grid.voxel_size, stack.base_height, |paints| {
            Volume::from_maps(stack.layers, self.rules(), paints)
        })?;
        world.corner = grid.corner();
        world.crs = grid.crs();
        Ok(world)
    }

    fn check_maps_are_present(&self, maps: &MapsByName) -> Result<(), Cause> {
        for (index, layer) in self.layers.iter().enumerate() {
            for map in layer.map_uses() {
                if !maps.contains_key(map.name) {
                    let cause = format!("there is no map \"{}\"", map.name);
                    return Err(self.layer_error(index, cause));
                }
            }
        }
        Ok(())
    }

    /// The layout of RAW files that the first layer to use the map `name` gives.
    fn raw_layout_of(&self, name: &str) -> RawLayout {
        for layer in &self.layers {
            if layer.map_uses().iter().any(|map| map.name == name) {
                return layer.raw;
            }
        }
        RawLayout::default()
    }
}

/// Reads a recipe's maps one file at a time, so that only their samples stay in memory.
struct MapReader<'a> {
    recipe: &'a VolumeRecipe,
    /// The recipe's own file, which errors name.
    origin: &'a File,
    maps: MapsByName,
    /// The memory that the samples of `maps` take.
    held_bytes: u64,
}

impl<'a> MapReader<'a> {
    fn new(recipe: &'a VolumeRecipe, origin: &'a File) -> Self {
        Self {
            recipe,
            origin,
            maps: MapsByName::new(),
            held_bytes: 0,
        }
    }

    /// Reads `file` as the map that the recipe calls `name`, or as the next tile of that folder.
    fn read(&mut self, name: &str, file: File) -> Result<(), FileError> {
        let tiles = self.maps.entry(name.to_owned()).or_default();

        // A tile's size is not known before it is read, and is most likely that of the one before.
        let expected_bytes = match tiles.last() {
            Some(previous) => previous.sample_bytes(),
            None => 0,
        };
        let limit = self.recipe.memory_limit;
        if let Err(cause) = memory::check(self.held_bytes, expected_bytes, limit) {
            let cause = format!("up to {}, {cause}", file.path().display());
            return Err(self.origin.error(cause));
        }

        let tile = NamedMap {
            name: name_in_messages(name, file.path()),
            map: file.map_with(self.recipe.raw_layout_of(name))?,
        };
        self.held_bytes += tile.sample_bytes();
        tiles.push(tile);
        Ok(())
    }

    fn finish(self) -> Result<VolumeInput, FileError> {
        let world = self.recipe.with_named_maps(&self.maps);
        world.map_err(|cause| self.origin.error(cause))
    }
}

/// What messages call the file at `path`: its `name` in the recipe, or `name/tile.tif` if that
/// names its folder.
fn name_in_messages(name: &str, path: &Path) -> String {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.ends_with(&*file_name) {
        return name.to_owned();
    }
    let folder = name.trim_end_matches(['/', '\\']);
    format!("{folder}/{file_name}")
}
