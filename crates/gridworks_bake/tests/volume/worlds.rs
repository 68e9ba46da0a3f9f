//! Makes maps and worlds for the tests, and reads the columns of those worlds.

use glam::{DVec2, DVec3, IVec2};
use gridworks_bake::cloud::Tiles;
use gridworks_bake::read_recipe;
use gridworks_bake::volume::{VolumeInput, VolumeRecipe, VoxelTiles};
use gridworks_core::{Map, MapPlacement};
use gridworks_formats::{Cause, File};
use gridworks_volume::Volume;
use std::path::Path;

pub const UTM: &str = "EPSG:25832";
/// A place in [`UTM`].
pub const CORNER: DVec2 = DVec2::new(700_000.0, 5_400_000.0);
/// A recipe of one layer, whose heights are the map "a".
pub const ONE_LAYER: &str = r#"(layers: [(top: "a")])"#;

/// Voxels of one id on top of each other, from `bottom` to `top` inclusive. As in a map, each is
/// named by the height of its top face, which is one more than its Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub bottom: i32,
    pub top: i32,
    pub id: u16,
}

pub fn run(bottom: i32, top: i32, id: u16) -> Run {
    Run { bottom, top, id }
}

/// The runs of a column, from the ground up.
pub fn runs_at(volume: &Volume, x: i32, z: i32) -> Vec<Run> {
    let mut runs = Vec::new();
    for found in volume.column(IVec2::new(x, z)) {
        runs.push(run(found.bottom + 1, found.end, found.id));
    }
    runs
}

/// The height of a column's surface in world units, to the millimetre.
pub fn surface_at(world: &VolumeInput, x: i32, z: i32) -> Option<f64> {
    let top = world.volume.top(IVec2::new(x, z))?;
    let height = world.base_height + f64::from(top + 1) * world.voxel_height;
    Some((height * 1000.0).round() / 1000.0)
}

/// The positions of the points that a bake of `world` would get.
pub fn exported_positions(world: &VolumeInput) -> Vec<DVec3> {
    let tiles = VoxelTiles::new(world, Path::new("a"));
    let mut positions = Vec::new();
    for tile in 0..tiles.count() {
        let read = tiles.read(tile, &mut |chunk| positions.extend(&chunk.positions));
        read.unwrap();
    }
    positions
}

/// A map of one row.
pub fn row_of(samples: &[f32]) -> Map {
    Map::new(samples.len() as u32, 1, samples.to_vec()).unwrap()
}

/// A square map with `height` everywhere.
pub fn level_map(side: u32, height: f32) -> Map {
    Map::from_fn(side, side, |_, _| height)
}

/// Gives `map` coordinates in `crs`, with north up.
pub fn placed(mut map: Map, corner: DVec2, texel_size: f64, crs: &str) -> Map {
    map.placement = Some(MapPlacement::north_up(
        corner,
        DVec2::splat(texel_size),
        Some(crs.into()),
    ));
    map
}

/// Applies the text of a `recipe` to `maps`, each under its name.
pub fn try_make_world(
    recipe: &str,
    maps: impl IntoIterator<Item = (&'static str, Map)>,
) -> Result<VolumeInput, Cause> {
    let recipe: VolumeRecipe = read_recipe(&File::new("a.volume.ron", recipe.into()))?;
    recipe.with_maps(maps)
}

/// Applies the text of a `recipe` to `maps`, each under its name, and expects a world.
#[track_caller]
pub fn make_world(
    recipe: &str,
    maps: impl IntoIterator<Item = (&'static str, Map)>,
) -> VolumeInput {
    try_make_world(recipe, maps).unwrap()
}

/// Applies the text of a `recipe` to `maps`, each under its name, and expects an error's message.
#[track_caller]
pub fn refusal_of(recipe: &str, maps: impl IntoIterator<Item = (&'static str, Map)>) -> String {
    try_make_world(recipe, maps).unwrap_err().to_string()
}

/// Opens one of the files that are kept of each version.
pub fn stored(name: &str) -> File {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
    File::open(format!("{folder}/{name}")).unwrap()
}

/// A RAW file of four samples, with its name.
pub fn raw_file(name: &'static str, samples: [u16; 4]) -> (&'static str, File) {
    let bytes = samples.map(u16::to_le_bytes).concat();
    (name, File::new(name, bytes))
}

/// The world of `version1.volume.ron`, with a `house` of this height and label on its third texel.
/// With 10, it is the world that `version1.edits` was made in.
pub fn stored_world(house: u16) -> VolumeInput {
    let file = stored("version1.volume.ron");
    let maps = [
        raw_file("ground.r16", [0, 1, 32_768, 65_535]),
        raw_file("houses.r16", [0, 0, house, 0]),
    ];
    let recipe: VolumeRecipe = read_recipe(&file).unwrap();
    recipe.with_files(&file, maps).unwrap()
}
