//! The faces of a volume that touch air, joined into rectangles.

use crate::{CHUNK_SIDE, Run, Volume};
use glam::{IVec2, IVec3};

/// A rectangle of voxel faces with one id. Voxel `(x, y, z)` spans from there to `(x + 1, y + 1, z + 1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    /// The lowest corner.
    pub min: IVec3,
    /// The highest corner, which equals `min` along the normal.
    pub max: IVec3,
    /// Towards the air.
    pub normal: IVec3,
    /// The id of the voxels behind it.
    pub id: u16,
}

impl Face {
    /// The corners, anticlockwise as seen from the air.
    pub fn corners(&self) -> [IVec3; 4] {
        let axis = self.normal.abs().max_position();
        let [u, v] = [1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3] * (self.max - self.min));
        let (u, v) = if self.normal[axis] > 0 { (u, v) } else { (v, u) };
        [self.min, self.min + u, self.max, self.min + v]
    }
}

impl Volume {
    /// The visible faces of the chunk at X and Z, counted in chunks.
    pub fn faces(&self, chunk: [u32; 2]) -> Vec<Face> {
        let mut faces = Vec::new();
        let (side, corner) = (CHUNK_SIDE as i32, IVec2::from(chunk.map(|along| (along * CHUNK_SIDE) as i32)));
        for at in (0..side * side).map(|index| corner + IVec2::new(index % side, index / side)) {
            let runs = self.column(at);
            for (index, run) in runs.iter().enumerate().filter(|(_, run)| !run.hidden) {
                let (bottom, end) = (i32::from(run.bottom), i32::from(run.top) + 1);
                let mut push = |normal: IVec3, bottom, end| {
                    let (min, max) = (IVec3::new(at.x, bottom, at.y), IVec3::new(at.x + 1, end, at.y + 1));
                    let (ahead, behind) = (normal.cmpgt(IVec3::ZERO), normal.cmplt(IVec3::ZERO));
                    let (min, max) = (IVec3::select(ahead, max, min), IVec3::select(behind, min, max));
                    faces.push(Face { min, max, normal, id: run.id });
                };
                if runs.get(index + 1).is_none_or(|above| i32::from(above.bottom) > end) {
                    push(IVec3::Y, bottom, end);
                }
                if runs[..index].last().is_none_or(|below| i32::from(below.top) + 1 < bottom) {
                    push(IVec3::NEG_Y, bottom, end);
                }
                for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
                    let normal = IVec3::new(step.x, 0, step.y);
                    for_each_gap(self.column(at + step), bottom, end, |bottom, end| push(normal, bottom, end));
                }
            }
        }
        join_along(&mut faces, 0);
        join_along(&mut faces, 2);
        faces
    }
}

/// Gives each stretch of air between the heights `bottom` and `end`.
fn for_each_gap(runs: &[Run], mut bottom: i32, end: i32, mut gap: impl FnMut(i32, i32)) {
    let first = runs.partition_point(|run| i32::from(run.top) < bottom);
    for run in runs[first..].iter().take_while(|run| i32::from(run.bottom) < end) {
        if bottom < run.bottom.into() {
            gap(bottom, run.bottom.into());
        }
        bottom = i32::from(run.top) + 1;
    }
    if bottom < end {
        gap(bottom, end);
    }
}

/// Joins faces that follow each other along `axis` and agree in everything else.
fn join_along(faces: &mut Vec<Face>, axis: usize) {
    let across = |corner: IVec3| [corner[(axis + 1) % 3], corner[(axis + 2) % 3]];
    let strip = |face: &Face| (across(face.min), across(face.max), face.normal.to_array(), face.id);
    faces.sort_unstable_by_key(|face| (strip(face), face.min[axis]));
    faces.dedup_by(|next, kept| {
        let joins = strip(next) == strip(kept) && next.min[axis] == kept.max[axis];
        if joins {
            kept.max = next.max;
        }
        joins
    });
}
