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

        let intensity_range = usual_range(intensities.len(), |index| intensities[index].into());
        let height_range = usual_range(point_count, |index| up.to_y_up(positions[index]).y).unwrap_or([0.0, 1.0]);
        let share = |value: f64, [low, high]: [f64; 2]| ((value - low) / (high - low)).clamp(0.0, 1.0) as f32;
        let points = positions.par_iter().enumerate().map(|(index, &position)| {
            let rgb = colors.get(index).copied().unwrap_or_else(|| match intensity_range {
                Some(range) => [(40.0 + 215.0 * share(intensities[index].into(), range)) as u8; 3],
                None => height_color(share(up.to_y_up(position).y, height_range)),
            });
            Point::new(cube.fractions(position), rgb, classes.get(index).copied().unwrap_or(0))
        });
        Ok(Self { cube, bounds, up: *up, points: points.collect() })
    }
}

/// The 2nd and 98th percentiles, which a few strays cannot move. `None` if they are equal.
fn usual_range(count: usize, value: impl Fn(usize) -> f64) -> Option<[f64; 2]> {
    let mut values: Vec<_> = (0..count).step_by(count / 4096 + 1).map(value).collect();
    values.sort_by(f64::total_cmp);
    let [low, high] = [*values.get(values.len() / 50)?, values[values.len() - 1 - values.len() / 50]];
    (low < high).then_some([low, high])
}

fn height_color(share: f32) -> [u8; 3] {
    let along = share * (HEIGHT_RAMP.len() - 1) as f32;
    let stop = (along as usize).min(HEIGHT_RAMP.len() - 2);
    Vec3::from(HEIGHT_RAMP[stop]).lerp(HEIGHT_RAMP[stop + 1].into(), along - stop as f32).as_u8vec3().to_array()
}
