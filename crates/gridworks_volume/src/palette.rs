//! Gives each id its look, from the paints of the classes or from stock colours.

use crate::error::VolumeError;
use crate::layer_stats::{LayerStats, TopRange};
use crate::paint::{Look, Paint, Rgb};
use crate::rules::Rules;
use gridworks_core::random::split_mix;
use std::collections::BTreeMap;
use std::ops::Range;

/// The stock colours of land, from grass up to snow.
const LAND: [Rgb; 5] = [
    Rgb(0x7d8f69),
    Rgb(0x5f8a4a),
    Rgb(0x9a8a62),
    Rgb(0x8a8078),
    Rgb(0xf2f2f2),
];
const WATER: [Rgb; 1] = [Rgb(0x2f6f9f)];
const WALLS: [Rgb; 4] = [Rgb(0xe3d8c5), Rgb(0xd2bfa3), Rgb(0xbfc3c7), Rgb(0xeee9e0)];
const ROOFS: [Rgb; 4] = [Rgb(0xb5583c), Rgb(0xc4714d), Rgb(0x9c4a38), Rgb(0x77787c)];

/// Stock colours are spread over at least this many voxels, so that lower hills get no snow.
const MIN_LAND_RELIEF: i16 = 64;

/// How many ids there are.
const ID_COUNT: usize = 1 << 16;

/// Stands for an id without a class. It is past the end of any list of looks.
const NO_LOOK: u32 = u32::MAX;

/// The look of every id that has a class.
pub(crate) struct Palette {
    looks: Vec<Look>,
    /// For each id, an index into `looks` or [`NO_LOOK`].
    look_of_id: Vec<u32>,
    /// Whether any look is of a liquid.
    pub has_liquids: bool,
}

/// The indices of the looks among which buildings choose.
struct BuildingLooks {
    walls: Range<usize>,
    /// If this is empty, roofs look like their walls.
    roofs: Range<usize>,
}

impl Palette {
    /// Without any `paints`, classes get stock colours. With some, every class in the layers needs
    /// one.
    pub fn new(
        layers: &[LayerStats],
        rules: &Rules,
        paints: &BTreeMap<u16, Paint>,
    ) -> Result<Self, VolumeError> {
        check_paints(paints, rules.facade_class == 0)?;
        let stock_paint = Paint {
            roof_colors: ROOFS.into(),
            ..Default::default()
        };
        let fallback = if paints.is_empty() {
            Some(&stock_paint)
        } else {
            None
        };

        let mut palette = Self::empty(paints);
        for class in 1..rules.first_building_id {
            if class != rules.facade_class
                && let Some(paint) = paints.get(&class).or(fallback)
            {
                palette.add_terrain(class, paint, tops_of(layers, class));
            }
        }
        if let Some(paint) = paints.get(&rules.facade_class).or(fallback) {
            palette.add_buildings(rules, paint, layers)?;
        }
        // These come last, since the buildings have painted every id in their range.
        for &class in &rules.block_ids {
            match paints.get(&class).or(fallback) {
                Some(paint) => palette.add_terrain(class, paint, tops_of(layers, class)),
                None => palette.look_of_id[usize::from(class)] = NO_LOOK,
            }
        }

        palette.check_layers(layers, rules)?;
        Ok(palette)
    }

    /// The palette of a world without buildings, whose voxels lie within `heights`. Without any
    /// `paints`, the first few ids get stock colours.
    pub fn of_blocks(
        paints: &BTreeMap<u16, Paint>,
        heights: &Range<i32>,
    ) -> Result<Self, VolumeError> {
        check_paints(paints, false)?;
        let tops = TopRange {
            lowest: heights.start as i16,
            highest: (heights.end - 1) as i16,
        };

        let mut palette = Self::empty(paints);
        for (&class, paint) in paints {
            palette.add_terrain(class, paint, tops);
        }
        if paints.is_empty() {
            for class in 1..Rules::default().first_building_id {
                palette.add_terrain(class, &Paint::default(), tops);
            }
        }
        Ok(palette)
    }

    fn empty(paints: &BTreeMap<u16, Paint>) -> Self {
        Self {
            looks: Vec::new(),
            look_of_id: vec![NO_LOOK; ID_COUNT],
            has_liquids: paints.values().any(|paint| paint.is_liquid),
        }
    }

    /// The look of `id`, if it has a class.
    #[inline]
    pub fn look(&self, id: u16) -> Option<&Look> {
        self.looks.get(self.look_of_id[usize::from(id)] as usize)
    }

    /// Adds a class that is not of buildings, whose colour follows the height.
    fn add_terrain(&mut self, class: u16, paint: &Paint, mut tops: TopRange) {
        let mut colors = &paint.colors[..];
        if colors.is_empty() {
            colors = if paint.opacity < 1.0 { &WATER } else { &LAND };
            let snow_height = tops.lowest.saturating_add(MIN_LAND_RELIEF);
            tops.highest = tops.highest.max(snow_height);
        }

        let fitted_heights = [f32::from(tops.lowest), f32::from(tops.highest)];
        let heights = paint.heights.unwrap_or(fitted_heights);
        let look = Look::gradient(class, paint, colors, heights);
        self.look_of_id[usize::from(class)] = self.looks.len() as u32;
        self.looks.push(look);
    }

    /// Gives every building and its roof a look. It fails if the layers use the id of a roof.
    fn add_buildings(
        &mut self,
        rules: &Rules,
        paint: &Paint,
        layers: &[LayerStats],
    ) -> Result<(), VolumeError> {
        let mut wall_colors = &paint.colors[..];
        if wall_colors.is_empty() {
            wall_colors = &WALLS;
        }
        let walls = self.add_plain_looks(rules.facade_class, paint, wall_colors);
        let roofs = self.add_plain_looks(rules.facade_class, paint, &paint.roof_colors);
        let looks = BuildingLooks { walls, roofs };

        // An id may be a building or the roof of another, and each pass overrules those before it.
        // Ids that no map uses, but an edit or a function may, end up numbered as
        // `Numbering::Consecutive` has them.
        let building_ids = rules.first_building_id..=u16::MAX;
        for id in building_ids.clone() {
            self.paint_building(id, rules, &looks);
        }
        let id_stride = usize::from(rules.roof_offset) + 1;
        for id in building_ids.clone().step_by(id_stride) {
            self.paint_building(id, rules, &looks);
        }
        for id in building_ids.chain([rules.facade_class]) {
            if !is_used(layers, id) || rules.block_ids.contains(&id) {
                continue;
            }
            rules.check_building(id)?;
            let roof_id = rules.roof_id(id);
            if roof_id != id && is_used(layers, roof_id) {
                return Err(VolumeError::RoofIdTaken { id, roof_id });
            }
            self.paint_building(id, rules, &looks);
        }

        if rules.facade_class != 0 {
            let wall = pick_look(&looks.walls, rules.facade_class.into());
            self.look_of_id[usize::from(rules.facade_class)] = wall;
        }
        Ok(())
    }

    /// Adds a look for each of `colors`, and returns their indices.
    fn add_plain_looks(&mut self, class: u16, paint: &Paint, colors: &[Rgb]) -> Range<usize> {
        let first = self.looks.len();
        for &color in colors {
            self.looks.push(Look::plain(class, paint, color));
        }
        first..self.looks.len()
    }

    /// Picks the looks of the building `id` and of its roof.
    fn paint_building(&mut self, id: u16, rules: &Rules, looks: &BuildingLooks) {
        let wall = pick_look(&looks.walls, id.into());
        let roof = if looks.roofs.is_empty() {
            wall
        } else {
            // No wall has this seed, so a roof's colour does not follow from that of its walls.
            pick_look(&looks.roofs, u64::from(id) + ID_COUNT as u64)
        };

        // The wall comes last, since a `roof_offset` of 0 gives both one id.
        self.look_of_id[usize::from(rules.roof_id(id))] = roof;
        self.look_of_id[usize::from(id)] = wall;
    }

    /// Fails if a layer uses an id that has no look.
    fn check_layers(&self, layers: &[LayerStats], rules: &Rules) -> Result<(), VolumeError> {
        for (index, layer) in layers.iter().enumerate() {
            for used in layer.ids() {
                if self.look(used.id).is_none() {
                    let error = VolumeError::NoClass {
                        id: used.id,
                        class: rules.class_of(used.id),
                        texel: used.first_texel,
                    };
                    return Err(error.in_layer(index));
                }
            }
        }
        Ok(())
    }
}

/// Fails if a paint is bad, or is for the id of air. `has_class_zero` says that the buildings are
/// of class 0, which is then no id.
fn check_paints(paints: &BTreeMap<u16, Paint>, has_class_zero: bool) -> Result<(), VolumeError> {
    for (&class, paint) in paints {
        paint.check(class)?;
        if class == 0 && !has_class_zero {
            return Err(VolumeError::UnreachableClass { class });
        }
    }
    Ok(())
}

/// The lowest and the highest top that `id` has in `layers`.
fn tops_of(layers: &[LayerStats], id: u16) -> TopRange {
    let tops = layers.iter().filter_map(|layer| layer.tops(id));
    tops.reduce(TopRange::union).unwrap_or_default()
}

fn is_used(layers: &[LayerStats], id: u16) -> bool {
    layers.iter().any(|layer| layer.tops(id).is_some())
}

/// One of the indices in `looks`, chosen at random by `seed`.
fn pick_look(looks: &Range<usize>, seed: u64) -> u32 {
    let offset = split_mix(seed) as usize % looks.len();
    (looks.start + offset) as u32
}
