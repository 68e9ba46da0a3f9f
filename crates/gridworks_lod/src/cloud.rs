//! From the points of a file to those of a build.

use crate::{LodError, Point, RootCube};
use glam::{DVec3, Vec3};
use gridworks_core::{Bounds, PointCloud, UpAxis};
use rayon::prelude::*;

/// From low to high: sRGB colours of rising lightness.
const HEIGHT_RAMP: [[f32; 3]; 4] =
    [[44.0, 62.0, 120.0], [38.0, 150.0, 140.0], [190.0, 200.0, 90.0], [250.0, 245.0, 225.0]];

/// Points in a root cube, ready to be built.
#[derive(Clone, Debug, PartialEq)]
pub struct Cloud {
    /// What the points' positions are fractions of.
    pub cube: RootCube,
    /// The box around the points, in their own coordinates. `None` if there are none.
    pub bounds: Option<Bounds>,
    /// The axis of those coordinates that points up.
    pub up: UpAxis,
    /// The points, in any order.
    pub points: Vec<Point>,
}

impl Cloud {
    /// Puts the points in `cube`, or else in the smallest one around them.
    ///
    /// Points without colours are shaded by intensity, or failing that by height.
    pub fn new(source: &PointCloud, cube: Option<RootCube>) -> Result<Self, LodError> {
        let PointCloud { positions, colors, intensities, classes, up } = source;
        let point_count = positions.len();
        for (attribute, count) in
            [("colors", colors.len()), ("intensities", intensities.len()), ("classes", classes.len())]
        {
            if count != 0 && count != point_count {
                return Err(LodError::AttributeCount { attribute, count, point_count });
            }
        }
        if let Some(index) = positions.par_iter().position_first(|position| !position.is_finite()) {
            return Err(LodError::NonFinitePoint { index, position: positions[index] });
        }
        let bounds = source.bounds();
        let extent = bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
        let cube = cube.map_or_else(|| RootCube::around(extent), Ok)?;
        if let Some(index) = positions.par_iter().position_first(|&position| !cube.contains(position)) {
            return Err(LodError::PointOutside { index, position: positions[index] });
        }

        let points = Shading::of(source, point_count / 4096 + 1).points(source, &cube);
        Ok(Self { cube, bounds, up: *up, points })
    }
}

/// Colours for points that have none: by intensity, or failing that by height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shading {
    intensity_range: Option<[f64; 2]>,
    height_range: [f64; 2],
}

impl Shading {
    /// Takes its ranges from one in every `stride` points of `sample`.
    pub fn of(sample: &PointCloud, stride: usize) -> Self {
        let heights = sample.positions.iter().step_by(stride).map(|&position| sample.up.to_y_up(position).y);
        Self {
            intensity_range: usual_range(sample.intensities.iter().step_by(stride).map(|&intensity| intensity.into())),
            height_range: usual_range(heights).unwrap_or([0.0, 1.0]),
        }
    }

    /// The points of `source` in `cube`, with their own colours if they have any.
    pub fn points(&self, source: &PointCloud, cube: &RootCube) -> Vec<Point> {
        let share = |value: f64, [low, high]: [f64; 2]| ((value - low) / (high - low)).clamp(0.0, 1.0) as f32;
        let point = |(index, &position): (usize, &DVec3)| {
            let shade = || match self.intensity_range.zip(source.intensities.get(index)) {
                Some((range, &intensity)) => [(40.0 + 215.0 * share(intensity.into(), range)) as u8; 3],
                None => height_color(share(source.up.to_y_up(position).y, self.height_range)),
            };
            let rgb = source.colors.get(index).copied().unwrap_or_else(shade);
            Point::new(cube.fractions(position), rgb, source.classes.get(index).copied().unwrap_or(0))
        };
        source.positions.par_iter().enumerate().map(point).collect()
    }
}

/// The 2nd and 98th percentiles, which a few strays cannot move. `None` if they are equal.
fn usual_range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let [low, high] = [*values.get(values.len() / 50)?, values[values.len() - 1 - values.len() / 50]];
    (low < high).then_some([low, high])
}

fn height_color(share: f32) -> [u8; 3] {
    let along = share * (HEIGHT_RAMP.len() - 1) as f32;
    let stop = (along as usize).min(HEIGHT_RAMP.len() - 2);
    Vec3::from(HEIGHT_RAMP[stop]).lerp(HEIGHT_RAMP[stop + 1].into(), along - stop as f32).as_u8vec3().to_array()
}
