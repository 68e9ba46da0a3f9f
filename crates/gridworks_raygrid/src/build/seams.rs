//! Keeps rays from slipping between subgrids. Start at [`close_seams`].
//!
//! A ray is moved up to each subgrid that it enters, so each rounds it differently. Triangles that
//! meet are watertight only if they are tested against the very same ray.

use glam::Vec3;
use rayon::prelude::*;

/// One corner of one triangle. Corners sort by their place, and then by their set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Corner {
    position_bits: [u32; 3],
    set: u32,
    triangle: u32,
}

/// Adds all triangles around each vertex to the first set that has any of them, and sorts the sets.
/// They must come coarsest first, so that no fine set gets large triangles.
pub(super) fn close_seams(triangles: &[[Vec3; 3]], sets: &mut [Vec<u32>]) {
    let mut corners = Vec::with_capacity(3 * triangles.len());
    for (set, indices) in (0..).zip(sets.iter()) {
        for &triangle in indices {
            for position in triangles[triangle as usize] {
                corners.push(Corner {
                    // Adding zero makes -0.0 positive.
                    position_bits: (position + 0.0).to_array().map(f32::to_bits),
                    set,
                    triangle,
                });
            }
        }
    }
    corners.par_sort_unstable();

    for fan in corners.chunk_by(|a, b| a.position_bits == b.position_bits) {
        let first_set = fan[0].set;
        for corner in fan {
            if corner.set != first_set {
                sets[first_set as usize].push(corner.triangle);
            }
        }
    }
    sets.par_iter_mut().for_each(|indices| {
        indices.sort_unstable();
        indices.dedup();
    });
}
