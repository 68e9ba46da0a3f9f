//! What the columns of a text file and the properties of a PLY file mean.

use super::Sink;
use crate::Cause;
use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    X,
    Y,
    Z,
    Red,
    Green,
    Blue,
    Intensity,
    Class,
}

impl Field {
    pub const POSITION: [Self; 3] = [Self::X, Self::Y, Self::Z];
    pub const COLOR: [Self; 3] = [Self::Red, Self::Green, Self::Blue];

    pub fn is_position(self) -> bool {
        Self::POSITION.contains(&self)
    }

    /// Knows the names that common programs write, in any letter case, with or without a unit after them.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split(['(', '[']).next()?.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
        Some(match name.trim_start_matches("scalar_").trim_start_matches("diffuse_") {
            "x" | "easting" | "east" => Self::X,
            "y" | "northing" | "north" => Self::Y,
            "z" | "elevation" | "height" | "altitude" => Self::Z,
            "r" | "rf" | "red" => Self::Red,
            "g" | "gf" | "green" => Self::Green,
            "b" | "bf" | "blue" => Self::Blue,
            "i" | "intensity" | "reflectance" => Self::Intensity,
            "c" | "class" | "classification" => Self::Class,
            _ => return None,
        })
    }
}

/// One point's number for each field.
#[derive(Default)]
pub(super) struct Record([f64; 8]);

impl Record {
    pub fn set(&mut self, field: Option<Field>, value: f64) {
        field.into_iter().for_each(|field| self.0[field as usize] = value);
    }
}

/// The field of each column, or `None` for one that is skipped.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    columns: Vec<Option<Field>>,
    has_color: bool,
    has_intensity: bool,
    has_class: bool,
}

impl Layout {
    /// `None` without x, y and z. Of two columns with one meaning, the first counts.
    pub fn new(mut columns: Vec<Option<Field>>) -> Option<Self> {
        let mut seen = [false; 8];
        for column in &mut columns {
            *column = column.filter(|&field| !std::mem::replace(&mut seen[field as usize], true));
        }
        let has = |fields: &[Field]| fields.iter().all(|&field| seen[field as usize]);
        let [has_color, has_intensity, has_class] = [&Field::COLOR[..], &[Field::Intensity], &[Field::Class]].map(has);
        has(&Field::POSITION).then_some(Self { columns, has_color, has_intensity, has_class })
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = Option<Field>> {
        self.columns.iter().copied()
    }

    pub fn push(
        &self,
        &Record([x, y, z, red, green, blue, intensity, class]): &Record,
        sink: &mut Sink,
    ) -> Result<(), Cause> {
        sink.chunk.positions.push(DVec3::new(x, y, z));
        sink.chunk.colors.extend(self.has_color.then_some([red as f32, green as f32, blue as f32]));
        sink.chunk.intensities.extend(self.has_intensity.then_some(intensity as f32));
        sink.chunk.classes.extend(self.has_class.then_some(class as u8));
        sink.flush_if_full()
    }
}
