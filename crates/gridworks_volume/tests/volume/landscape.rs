//! A random world of patchy ground, water and houses, and a plain table of the voxels that it must
//! hold after some random edits.

use glam::{IVec3, UVec3, Vec3};
use gridworks_core::random::Stream;
use gridworks_volume::{Brush, ChunkArea, Paint, Rules, Texel, Volume, VolumeMaps, VoxelShape};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

pub const ROCK: u16 = 1;
pub const FACADE_CLASS: u16 = 2;
pub const WATER: u16 = 3;
pub const GLASS: u16 = 4;
pub const HOUSE: u16 = 10;
pub const ROOF: u16 = 11;

/// No voxel of a landscape lies outside these heights, even after its edits.
pub const HEIGHTS: Range<i32> = -16..32;

const EDIT_COUNT: u32 = 12;
const BRUSHES: [Brush; 4] = [
    Brush::Clear,
    Brush::Set(ROCK),
    Brush::Paint(GLASS),
    Brush::Set(WATER),
];

/// The id of each voxel that is not air.
pub type VoxelTable = HashMap<IVec3, u16>;

pub fn paints() -> BTreeMap<u16, Paint> {
    let glass = Paint {
        opacity: 0.5,
        ..Default::default()
    };
    let water = Paint {
        is_solid: false,
        ..glass.clone()
    };
    BTreeMap::from([
        (ROCK, Paint::default()),
        (FACADE_CLASS, Paint::default()),
        (WATER, water),
        (GLASS, glass),
    ])
}

pub fn is_translucent(id: u16) -> bool {
    id == WATER || id == GLASS
}

#[derive(Clone, Copy)]
pub enum Layer {
    Ground,
    Water,
    /// Houses of stone and of glass, of which some float.
    Houses,
}

const LAYERS: [Layer; 3] = [Layer::Ground, Layer::Water, Layer::Houses];

/// The recipe of a world.
#[derive(Clone, Copy)]
pub struct Landscape {
    pub size: [u32; 2],
    pub seed: u64,
}

impl Landscape {
    pub fn volume_from_maps(self) -> Volume {
        let mut layers = Vec::new();
        for layer in LAYERS {
            let maps = VolumeMaps::from_fn(self.size, |x, z| self.texel(layer, [x, z]));
            layers.push(maps.unwrap());
        }
        Volume::from_maps(layers, Rules::default(), &paints()).unwrap()
    }

    pub fn volume_from_function(self) -> Volume {
        let function = move |area: ChunkArea| {
            let mut layers = Vec::new();
            for layer in LAYERS {
                layers.push(area.layer(|x, z| self.texel(layer, [x, z])));
            }
            layers
        };
        Volume::from_function(self.size, self.seed, function, Rules::default(), &paints()).unwrap()
    }

    /// The landscape as a model, with a class for each of its ids.
    pub fn volume_from_model(self) -> Volume {
        let min = IVec3::Y * HEIGHTS.start;
        let size = UVec3::new(self.size[0], HEIGHTS.len() as u32, self.size[1]);
        let model = self.volume_from_maps().bricks(min, size).unwrap();

        let mut paints = paints();
        paints.extend([HOUSE, ROOF].map(|id| (id, Paint::default())));
        Volume::from_model(model, &paints).unwrap()
    }

    pub fn texel(self, layer: Layer, at: [u32; 2]) -> Texel {
        match layer {
            Layer::Ground => {
                let is_hole = self.random(0, at, 1) % 29 == 0;
                if is_hole {
                    return Texel::default();
                }
                Texel::new(ROCK, -8, self.random(1, at, 3) % 12 - 5)
            }
            Layer::Water => Texel::new(WATER, -8, 0),
            Layer::Houses => {
                let id = [0, 0, HOUSE, GLASS][self.random(2, at, 5) as usize % 4];
                let bottom = self.random(3, at, 5) % 8 - 2;
                let top = 6 + self.random(4, at, 5) % 14;
                Texel::new(id, bottom, top)
            }
        }
    }

    /// A number below 1,024 from one of eight streams, which is the same all over a square block.
    fn random(self, stream: u64, [x, z]: [u32; 2], block_side: u32) -> i16 {
        let block = x / block_side + z / block_side * 4096;
        (Stream(self.seed * 8 + stream).bits(block) % 1024) as i16
    }

    /// Every place at which there may be a voxel. X counts fastest, then Y, then Z.
    pub fn places(self) -> Vec<IVec3> {
        let mut places = Vec::new();
        for z in 0..self.size[1] as i32 {
            for y in HEIGHTS {
                for x in 0..self.size[0] as i32 {
                    places.push(IVec3::new(x, y, z));
                }
            }
        }
        places
    }

    /// Makes random edits to `volume`, which must be this landscape, and returns what it must then
    /// hold. Each edit has to report the number of voxels that change in that table.
    pub fn edit_randomly(self, volume: &mut Volume) -> VoxelTable {
        let mut table = VoxelTable::new();
        for z in 0..self.size[1] {
            for x in 0..self.size[0] {
                self.add_column([x, z], &mut table);
            }
        }

        let places = self.places();
        for number in 0..EDIT_COUNT {
            let brush = BRUSHES[number as usize % BRUSHES.len()];
            let shape = self.edit_shape(number);
            let changed_count = edit_table(&mut table, &places, brush, shape);

            let edited = volume.edit(brush, shape).unwrap();
            assert_eq!(edited.voxel_count, changed_count, "{brush:?} of {shape:?}");
        }
        table
    }

    /// Adds the voxels that a column has before any edit.
    fn add_column(self, [x, z]: [u32; 2], table: &mut VoxelTable) {
        let mut floor = i16::MIN;
        for layer in LAYERS {
            let texel = self.texel(layer, [x, z]);
            if !texel.is_present() {
                continue;
            }
            let [bottom, top, id, _]: [i16; 4] = bytemuck::cast(texel);
            let id = id as u16;

            for y in bottom.max(floor)..=top {
                let voxel = IVec3::new(x as i32, y.into(), z as i32);
                let is_roof = id == HOUSE && y == top;
                table.insert(voxel, if is_roof { ROOF } else { id });
            }
            floor = floor.max(top + 1);
        }
    }

    /// The shape of an edit. It may reach a little past the edges of the world.
    fn edit_shape(self, number: u32) -> VoxelShape {
        let stream = Stream(self.seed + 5000);
        let random: [f32; 5] = std::array::from_fn(|i| stream.unit(number * 8 + i as u32) as f32);
        let center = Vec3::new(
            random[0] * (self.size[0] + 8) as f32 - 4.0,
            random[1] * 24.0 - 7.0,
            random[2] * (self.size[1] + 8) as f32 - 4.0,
        );
        let corner = center.floor().as_ivec3();
        let opposite = (center + 8.0 * random[3] - 4.0).as_ivec3();

        match number % 3 {
            0 => VoxelShape::Voxel(corner),
            1 => VoxelShape::Box(corner, opposite),
            _ => VoxelShape::Sphere(center, 8.0 * random[4]),
        }
    }
}

/// Applies an edit to `table` voxel by voxel, and returns how many have changed.
fn edit_table(table: &mut VoxelTable, places: &[IVec3], brush: Brush, shape: VoxelShape) -> u64 {
    let mut changed_count = 0;
    for &voxel in places {
        if !shape_holds(shape, voxel) {
            continue;
        }
        let old_id = table.remove(&voxel);
        let new_id = match brush {
            Brush::Clear => None,
            Brush::Set(id) | Brush::Building(id) => Some(id),
            Brush::Paint(_) if matches!(old_id, None | Some(WATER)) => old_id,
            Brush::Paint(id) => Some(id),
        };

        if let Some(id) = new_id {
            table.insert(voxel, id);
        }
        if new_id != old_id {
            changed_count += 1;
        }
    }
    changed_count
}

pub fn shape_holds(shape: VoxelShape, voxel: IVec3) -> bool {
    match shape {
        VoxelShape::Voxel(only) => voxel == only,
        VoxelShape::Box(corner, opposite) => {
            voxel.clamp(corner.min(opposite), corner.max(opposite)) == voxel
        }
        VoxelShape::Sphere(center, radius) => {
            let middle = voxel.as_dvec3() + 0.5;
            middle.distance(center.into()) <= radius.into()
        }
    }
}
