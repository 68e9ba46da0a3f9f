//! What real maps need before they become a layer: another resolution, and their faults mended.

use crate::VolumeError;
use glam::{DVec2, IVec2, UVec2};
use gridworks_core::{MAX_MAP_SAMPLES, Map};
use rayon::prelude::*;

/// How a sample is made from those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// For ids, masks and walls.
    Nearest,
    /// For terrain: bilinear, from the neighbours that have data.
    Smooth,
}

/// The size of a map of `size` once it is [resampled](resample).
pub fn resampled_size(size: [u32; 2], zoom: DVec2) -> Result<[u32; 2], VolumeError> {
    crate::maps::check_size(size)?;
    let zoomed = (UVec2::from(size).as_dvec2() * zoom).round().as_uvec2().max(UVec2::ONE);
    match zoomed.as_u64vec2().element_product() > MAX_MAP_SAMPLES && zoomed != size.into() {
        true => Err(VolumeError::TooManySamples { size: zoomed.into() }),
        false => crate::maps::check_size(zoomed.into()).map(|()| zoomed.into()),
    }
}

/// The same area with `zoom` texels for each one of `map`, along columns and rows.
pub fn resample(map: &Map, zoom: DVec2, sampling: Sampling) -> Result<Map, VolumeError> {
    let last = UVec2::from(map.size()).saturating_sub(UVec2::ONE);
    let size = UVec2::from(resampled_size(map.size(), zoom)?);
    let get = |at: DVec2| map.get(at.as_uvec2().min(last).into());
    let sample = |x: usize, y: usize| {
        let at = (DVec2::new(x as f64, y as f64) + 0.5) / zoom;
        if sampling == Sampling::Nearest || get(at).is_nan() {
            return get(at);
        }
        let (mut sum, mut weights) = (0.0, 0.0);
        for corner in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| (at - 0.5).floor() + step) {
            let (value, weight) = (get(corner), (1.0 - (corner + 0.5 - at).abs()).element_product());
            if !value.is_nan() {
                (sum, weights) = (sum + f64::from(value) * weight, weights + weight);
            }
        }
        (sum / weights) as f32
    };
    let mut zoomed = Map::from_fn(size.x, size.y, |_, _| 0.0);
    zoomed.samples_mut().par_chunks_mut(size.x as usize).enumerate().for_each(|(y, row)| {
        row.iter_mut().enumerate().for_each(|(x, own)| *own = sample(x, y));
    });
    zoomed.full_range = map.full_range;
    Ok(zoomed)
}

fn neighbours(size: [u32; 2], at: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let around = (0..9).filter(|&i| i != 4).map(move |i| UVec2::from(at).as_ivec2() + IVec2::new(i % 3, i / 3) - 1);
    around.map(|at| at.as_uvec2().to_array()).filter(move |at| at[0] < size[0] && at[1] < size[1])
}

/// Takes the data from each sample that is more than `limit` above or below the median of those within four texels.
pub fn remove_spikes(map: &mut Map, limit: f32) {
    let [width, height] = map.size();
    let is_spike = |window: &mut Vec<f32>, x: u32, y: u32| {
        let own = map.get([x, y]);
        // Every second one, since faults come in clumps that would fill a tighter window.
        let near =
            |along: u32, side: u32| (0..5).map(move |i| (along + 2 * i).wrapping_sub(4)).filter(move |&at| at < side);
        window.clear();
        window.extend(near(y, height).flat_map(|y| near(x, width).map(move |x| [x, y])).map(|at| map.get(at)));
        window.retain(|sample| !sample.is_nan());
        let middle = window.len() / 2;
        window.iter().any(|other| (other - own).abs() > limit)
            && (*window.select_nth_unstable_by(middle, f32::total_cmp).1 - own).abs() > limit
    };
    let of_row = |window: &mut Vec<f32>, y: u32| -> Vec<usize> {
        (0..width).filter(|&x| is_spike(window, x, y)).map(|x| y as usize * width as usize + x as usize).collect()
    };
    for index in (0..height).into_par_iter().map_init(Vec::new, of_row).flatten_iter().collect::<Vec<_>>() {
        map.samples_mut()[index] = f32::NAN;
    }
}

/// Fills each gap in the data from its rim inward, with the mean of the neighbours that have any.
pub fn fill_gaps(map: &mut Map) {
    let size @ [width, height] = map.size();
    let is_on_rim = |&at: &[u32; 2]| map.get(at).is_nan() && neighbours(size, at).any(|other| !map.get(other).is_nan());
    let texels = (0..height).into_par_iter().flat_map_iter(|y| (0..width).map(move |x| [x, y]));
    let mut rim: Vec<_> = texels.filter(is_on_rim).collect();
    while !rim.is_empty() {
        let mean = |&at: &[u32; 2]| {
            let known = neighbours(size, at).map(|other| map.get(other)).filter(|sample| !sample.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), sample| (sum + sample, count + 1.0));
            // Infinities of both signs would give a gap again, and this would never end.
            Some(sum / count).filter(|mean: &f32| !mean.is_nan()).unwrap_or(f32::INFINITY)
        };
        for (&[x, y], mean) in rim.iter().zip(rim.par_iter().map(mean).collect::<Vec<_>>()) {
            map.samples_mut()[y as usize * width as usize + x as usize] = mean;
        }
        rim = rim.iter().flat_map(|&at| neighbours(size, at)).filter(|&at| map.get(at).is_nan()).collect();
        rim.sort_unstable();
        rim.dedup();
    }
}
