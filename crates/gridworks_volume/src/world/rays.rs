//! Casts rays through a world. Start at [`Volume::cast_ray`].
//!
//! A ray is stepped from column to column (Amanatides and Woo 1987), and tested against the runs of
//! each. So its cost follows the columns that it crosses, and not the voxels.

use super::runs::Run;
use super::volume::Volume;
use crate::limits::{MAX_RAY_COLUMNS, VOXEL_HEIGHTS};
use glam::{DVec3, IVec3, Vec3Swizzles};
use std::ops::Range;

const X_AXIS: usize = 0;
const Y_AXIS: usize = 1;
const Z_AXIS: usize = 2;

/// The first voxel that a ray meets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoxelHit {
    /// The coordinates of the voxel.
    pub voxel: IVec3,
    /// The id of the voxel.
    pub id: u16,
    /// The normal of the face that the ray enters by, so `voxel + face` is where it came from. It
    /// is zero if the ray starts inside.
    pub face: IVec3,
    /// How far along the ray the voxel starts, in lengths of the ray's direction.
    pub distance: f64,
}

/// The voxels from `min` to just before `end`.
#[derive(Clone, Copy)]
struct VoxelBox {
    min: IVec3,
    end: IVec3,
}

impl VoxelBox {
    #[inline]
    fn contains(self, voxel: IVec3) -> bool {
        voxel.cmpge(self.min).all() && voxel.cmplt(self.end).all()
    }
}

/// The part of a ray that lies in a box or in a column.
#[derive(Clone, Copy)]
struct Segment {
    /// The distance at which the ray enters.
    entry: f64,
    /// The normal of the face that the ray enters by, or zero if it starts inside.
    entry_face: IVec3,
    /// The distance at which the ray leaves or ends.
    exit: f64,
}

struct Ray {
    origin: DVec3,
    direction: DVec3,
    /// The sign of the direction along each axis: -1, 0 or 1.
    step: IVec3,
}

impl Ray {
    #[inline]
    fn new(origin: DVec3, direction: DVec3) -> Self {
        let rises = IVec3::from(direction.cmpgt(DVec3::ZERO));
        let falls = IVec3::from(direction.cmplt(DVec3::ZERO));
        Self {
            origin,
            direction,
            step: rises - falls,
        }
    }

    /// The distance at which the ray's coordinate along `axis` is `plane`.
    #[inline]
    fn distance_to(&self, axis: usize, plane: i32) -> f64 {
        (f64::from(plane) - self.origin[axis]) / self.direction[axis]
    }

    /// The normal of a face that the ray enters by moving along `axis`.
    #[inline]
    fn entry_face(&self, axis: usize) -> IVec3 {
        IVec3::AXES[axis] * -self.step[axis]
    }

    /// The part of the ray in `bounds`, by the slab method. If the ray misses them, this is `None`
    /// or a segment whose exit comes before its entry.
    #[inline]
    fn clip(&self, bounds: VoxelBox, max_distance: f64) -> Option<Segment> {
        let mut segment = Segment {
            entry: 0.0,
            entry_face: IVec3::ZERO,
            exit: max_distance,
        };
        for axis in [X_AXIS, Y_AXIS, Z_AXIS] {
            if self.step[axis] == 0 {
                let slab = f64::from(bounds.min[axis])..f64::from(bounds.end[axis]);
                if !slab.contains(&self.origin[axis]) {
                    return None;
                }
                continue;
            }

            let mut near = self.distance_to(axis, bounds.min[axis]);
            let mut far = self.distance_to(axis, bounds.end[axis]);
            if self.step[axis] < 0 {
                std::mem::swap(&mut near, &mut far);
            }
            if near >= segment.entry {
                segment.entry = near;
                segment.entry_face = self.entry_face(axis);
            }
            segment.exit = segment.exit.min(far);
        }
        Some(segment)
    }

    /// The distance at which the ray leaves the slab of `voxel` along `axis`.
    #[inline]
    fn distance_to_leave(&self, voxel: IVec3, axis: usize) -> f64 {
        let step = self.step[axis];
        if step == 0 {
            return f64::INFINITY;
        }
        self.distance_to(axis, voxel[axis] + step.max(0))
    }

    /// Where the ray meets `run` during `segment`, in which it crosses the run's `column`. The Y of
    /// `column` plays no part.
    #[inline]
    fn hit_run(&self, run: Run, column: IVec3, segment: Segment) -> Option<VoxelHit> {
        if self.direction.y == 0.0 {
            let height = self.origin.y.floor() as i32;
            if !run.holds(height) {
                return None;
            }
            return Some(segment.hit_at_entry(column.with_y(height), run.id));
        }

        let is_rising = self.direction.y > 0.0;
        let to_bottom = self.distance_to(Y_AXIS, run.bottom);
        let to_end = self.distance_to(Y_AXIS, run.end);
        let near = if is_rising { to_bottom } else { to_end };
        let far = if is_rising { to_end } else { to_bottom };
        if far <= segment.entry || near > segment.exit {
            return None;
        }

        let top = run.end - 1;
        let enters_by_cap = near >= segment.entry;
        if enters_by_cap {
            return Some(VoxelHit {
                voxel: column.with_y(if is_rising { run.bottom } else { top }),
                id: run.id,
                face: self.entry_face(Y_AXIS),
                distance: near,
            });
        }

        let entry_height = (self.origin.y + self.direction.y * segment.entry).floor() as i32;
        let voxel = column.with_y(entry_height.clamp(run.bottom, top));
        Some(segment.hit_at_entry(voxel, run.id))
    }

    /// The heights that the ray passes during `segment`, and one more at each end, so that the ray
    /// never meets the cut of a run that is cut to them.
    fn heights_around(&self, segment: Segment) -> Range<i32> {
        let at_entry = self.origin.y + self.direction.y * segment.entry;
        let at_exit = self.origin.y + self.direction.y * segment.exit;
        let start = at_entry.min(at_exit).floor() - 1.0;
        let end = at_entry.max(at_exit).floor() + 2.0;
        start as i32..end as i32
    }

    /// Whether the ray reaches `upper` before `lower`, which lies below it in one column.
    #[inline]
    fn reaches_upper_first(&self, upper: &VoxelHit, lower: &VoxelHit) -> bool {
        let is_tie = upper.distance == lower.distance;
        upper.distance < lower.distance || (is_tie && self.step.y < 0)
    }
}

impl Segment {
    /// The hit of a voxel that the ray is in as soon as the segment starts.
    #[inline]
    fn hit_at_entry(self, voxel: IVec3, id: u16) -> VoxelHit {
        VoxelHit {
            voxel,
            id,
            face: self.entry_face,
            distance: self.entry,
        }
    }
}

impl Volume {
    /// The first voxel along a ray in voxel space whose id `stops` it.
    ///
    /// `max_distance` is in lengths of `direction`. A ray that is not finite meets no voxel. In an
    /// endless world, a ray ends after [`MAX_RAY_COLUMNS`] columns.
    pub fn cast_ray(
        &self,
        origin: DVec3,
        direction: DVec3,
        max_distance: f64,
        stops: impl Fn(u16) -> bool,
    ) -> Option<VoxelHit> {
        let is_valid = origin.is_finite() && direction.is_finite() && max_distance >= 0.0;
        if !is_valid {
            return None;
        }
        let ray = Ray::new(origin, direction);
        let bounds = self.bounds();
        let in_world = ray.clip(bounds, max_distance)?;

        let mut entry = in_world.entry;
        let mut entry_face = in_world.entry_face;
        let entry_voxel = (origin + direction * entry).floor().as_ivec3();
        // Only X and Z are stepped, so Y stays within the bounds.
        let mut column = entry_voxel.clamp(bounds.min, bounds.end - 1);

        for _ in 0..MAX_RAY_COLUMNS {
            let is_in_world = entry <= in_world.exit && bounds.contains(column);
            if !is_in_world {
                break;
            }
            let x_exit = ray.distance_to_leave(column, X_AXIS);
            let z_exit = ray.distance_to_leave(column, Z_AXIS);
            let leaves_along_x = x_exit <= z_exit;
            let exit_axis = if leaves_along_x { X_AXIS } else { Z_AXIS };
            let nearer_exit = if leaves_along_x { x_exit } else { z_exit };
            let exit = nearer_exit.max(entry);

            let in_column = Segment {
                entry,
                entry_face,
                exit: exit.min(in_world.exit),
            };
            let hit = self.first_hit_in_column(&ray, column, in_column, &stops);
            if hit.is_some() || exit == f64::INFINITY {
                return hit;
            }

            column[exit_axis] += ray.step[exit_axis];
            entry = exit;
            entry_face = ray.entry_face(exit_axis);
        }
        None
    }

    /// A box that holds every voxel of the world.
    #[inline]
    fn bounds(&self) -> VoxelBox {
        let columns = self.columns();
        let heights = self.heights();
        VoxelBox {
            min: IVec3::new(columns.min.x, heights.start, columns.min.y),
            end: IVec3::new(columns.end.x, heights.end, columns.end.y),
        }
    }

    #[inline]
    fn first_hit_in_column(
        &self,
        ray: &Ray,
        column: IVec3,
        segment: Segment,
        stops: &impl Fn(u16) -> bool,
    ) -> Option<VoxelHit> {
        let mut first_hit: Option<VoxelHit> = None;
        // Maps give a whole column as quickly as a part of it.
        let heights = if self.layers().is_empty() {
            ray.heights_around(segment)
        } else {
            VOXEL_HEIGHTS
        };
        self.for_each_run_near(column.xz(), &heights, |run| {
            let Some(hit) = ray.hit_run(run, column, segment) else {
                return;
            };
            if !stops(run.id) {
                return;
            }
            // Runs come from below, so any hit so far is lower than this one.
            if first_hit.is_none_or(|lower| ray.reaches_upper_first(&hit, &lower)) {
                first_hit = Some(hit);
            }
        });
        first_hit
    }
}
