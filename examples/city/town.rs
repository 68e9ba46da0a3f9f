//! Volumes: a town from maps of heights and ids, made in code.
//!
//! Streets cut the town into blocks, and each block has four lots. A lot holds a park, a house or
//! a tower. All lengths here are in voxels.

use crate::layout::{SITE, SQUARE};
use bevy::prelude::*;
use bevy_gridworks::data::random::Stream;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Class, Rgb, Texel, VolumeMaps, VolumeRecipe};

const VOXEL_SIZE: f32 = 0.5;
/// The side of a block, with the streets along two of its sides.
const BLOCK_SIDE: u32 = 64;
const STREET_WIDTH: u32 = 10;
const PAVEMENT_WIDTH: u32 = 2;
const LOT_SIDE: u32 = 25;
const TREE_SPACING: u32 = 12;
/// Lower buildings are houses with pitched roofs.
const MIN_TOWER_HEIGHT: u32 = 24;
/// Where the tallest towers stand, as a share of the town's size.
const DOWNTOWN: Vec2 = Vec2::new(0.55, 0.3);

// The ids of the voxels.
const ROAD: u16 = 1;
const FACADE: u16 = 2;
const PAVEMENT: u16 = 4;
const LAWN: u16 = 5;
const TREE: u16 = 6;
const MARKING: u16 = 7;
const GLASS: u16 = 8;
const FIRST_BUILDING: u16 = 10;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_town);
}

fn spawn_town(mut commands: Commands, mut volumes: ResMut<Assets<VolumeAsset>>) -> Result {
    let facades = Class {
        roof_colors: vec![Rgb(0xb5583c), Rgb(0xc4714d), Rgb(0x5d6770), Rgb(0x9c4a38)],
        ..class_of(&[0xeadfcb, 0xdcb98c, 0xb9c4cc, 0xf3efe6, 0xc98f73, 0xa9b8a8])
    };
    let classes = [
        (ROAD, class_of(&[0x4a4d55])),
        (FACADE, facades),
        (PAVEMENT, class_of(&[0xb3ada2])),
        (LAWN, class_of(&[0x6f9a48])),
        (TREE, class_of(&[0x2c5a30, 0x5b9443])),
        (MARKING, class_of(&[0xe8e4d4])),
        (GLASS, class_of(&[0x2b4a66, 0x6fa3c8])),
    ];
    let recipe = VolumeRecipe {
        voxel_size: Some(VOXEL_SIZE.into()),
        classes: classes.into(),
        ..default()
    };

    // The town starts in the middle of a street.
    let size = (Vec2::new(SITE.width(), SQUARE.min.y - SITE.min.y) / VOXEL_SIZE).as_uvec2();
    let maps = VolumeMaps::from_fn(size.into(), |x, z| {
        town_column(UVec2::new(x, z) + STREET_WIDTH / 2, size)
    })?;

    commands.spawn((
        VoxelVolume(volumes.add(recipe.with_texels([maps])?)),
        Transform::from_xyz(SITE.min.x, 0.0, SITE.min.y),
    ));
    Ok(())
}

fn class_of(colors: &[u32]) -> Class {
    Class {
        colors: colors.iter().copied().map(Rgb).collect(),
        ..default()
    }
}

/// A column of one id from the ground up to `top`.
fn column(id: u16, top: u32) -> Texel {
    Texel::new(id, 0, top as i16)
}

fn town_column(place: UVec2, town_size: UVec2) -> Texel {
    let in_block = place % BLOCK_SIDE;
    if in_block.min_element() < STREET_WIDTH {
        let is_marked = is_dash(in_block.x, in_block.y) || is_dash(in_block.y, in_block.x);
        let id = if is_marked { MARKING } else { ROAD };
        return column(id, 0);
    }

    // The subtraction wraps, so that one test finds the pavement on all four sides.
    let in_lots = (in_block - STREET_WIDTH).wrapping_sub(UVec2::splat(PAVEMENT_WIDTH));
    if in_lots.max_element() >= 2 * LOT_SIDE {
        return column(PAVEMENT, 1);
    }

    let lot = Lot(place / BLOCK_SIDE * 2 + in_lots / LOT_SIDE);
    let in_lot = in_lots % LOT_SIDE;
    if lot.pick(0, 7) == 0 {
        park_column(in_lot)
    } else {
        building_column(&lot, in_lot, town_size)
    }
}

/// Whether a place in a street is on the dashed line along its middle.
fn is_dash(across: u32, along: u32) -> bool {
    across == STREET_WIDTH / 2 && along > STREET_WIDTH && along % 6 < 3
}

/// A lot, by its column and row among all the lots of the town.
struct Lot(UVec2);

impl Lot {
    fn number(&self) -> u32 {
        self.0.x + self.0.y * 32
    }

    /// A random number below `count`, which is always the same for one lot and one `choice`.
    fn pick(&self, choice: u64, count: u32) -> u32 {
        Stream(20 + choice).bits(self.number()) % count
    }

    fn building_height(&self, town_size: UVec2) -> u32 {
        let share_of_town = (self.0 * BLOCK_SIDE / 2).as_vec2() / town_size.as_vec2();
        let centrality = (1.0 - share_of_town.distance(DOWNTOWN) * 1.75).max(0.0);
        let extra_height = centrality.powi(2) * (40 + self.pick(2, 110)) as f32;
        11 + self.pick(1, 9) + extra_height as u32
    }
}

fn park_column(in_lot: UVec2) -> Texel {
    let stem = IVec2::splat(TREE_SPACING as i32 / 2);
    let distance_squared = (in_lot % TREE_SPACING).as_ivec2().distance_squared(stem) as u32;
    if distance_squared >= 18 {
        return column(LAWN, 1);
    }
    let tree_height = 9 + (in_lot / TREE_SPACING).element_sum() * 2;
    column(TREE, tree_height - distance_squared / 5)
}

fn building_column(lot: &Lot, in_lot: UVec2, town_size: UVec2) -> Texel {
    let from_edges = in_lot.min(LOT_SIDE - 1 - in_lot);
    let inset = from_edges.min_element();
    if inset == 0 {
        return column(PAVEMENT, 1);
    }

    // Each building takes two ids: one for its walls, and the next for its roof.
    let id = FIRST_BUILDING + 2 * lot.number() as u16;
    let height = lot.building_height(town_size);
    if height < MIN_TOWER_HEIGHT {
        let slope_axis = lot.pick(3, 2) as usize;
        let roof_rise = from_edges[slope_axis].min(inset + 3) * 2 / 3;
        return column(id, height - 4 + roof_rise);
    }

    // A tower steps back in three tiers with windows, and ends in a cap and a mast.
    let top = match inset {
        ..3 => height * 6 / 10,
        3..6 => height * 9 / 10,
        6..10 => height,
        10..12 => height + 3,
        12.. => height + 12,
    };
    let is_wall_of_tier = matches!(inset, 1 | 3 | 6);
    let along_wall = from_edges.max_element();
    let is_pillar = along_wall == inset || along_wall.is_multiple_of(3);
    if is_wall_of_tier && !is_pillar {
        column(GLASS, top - 2)
    } else {
        column(id, top)
    }
}
