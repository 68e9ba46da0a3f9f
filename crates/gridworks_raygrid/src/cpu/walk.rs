//! One ray's walk through one grid, a cell at a time.
//!
//! While [`Walk::has_next_cell`], the caller looks up the cell of [`Walk::next_voxel`], calls
//! [`Walk::step_through`] with it, and tests its triangles. `kernels/walk.wgsl` is the GPU's twin.

use super::triangle::{Intersection, ShearedRay};
use crate::box_tree::rays::BoxRay;
use crate::box_tree::triangles::TriangleTree;
use crate::grid::aabb::Aabb;
use crate::grid::parts::Cell;
use crate::grid::ray_grid::{RayGrid, Triangle};
use crate::grid::subgrid::Subgrid;
use crate::heading::{Heading, greater, lesser};
use crate::ray::{CheckedRay, Hit, HitQuery, MAX_DISTANCE, MISSED};
use crate::scene::filter::TriangleFilter;
use glam::{UVec3, Vec3A, Vec4};

/// A walk covers this share more than its range, 2^-20, so that rounding loses no hit at either
/// end.
pub(crate) const RANGE_SLACK: f32 = 1.0 / (1 << 20) as f32;

/// From 2^23 on a float has no fraction, so adding this rounds a position down and leaves its voxel
/// in the low bits of the sum.
const VOXEL_ROUNDING: f32 = (1 << 23) as f32 - 0.5;

/// How far one ray has come through one grid, and the best intersection so far.
///
/// Positions are measured in voxels, and mirrored so that the ray rises on every axis.
pub(crate) struct Walk<'a> {
    pub grid: &'a RayGrid,
    pub subgrid: &'a Subgrid,
    ray: ShearedRay,
    /// The position at time 0.
    start_position: Vec3A,
    velocity: Vec3A,
    /// The reciprocal of the velocity, but negative on the axes that are mirrored.
    time_per_voxel: Vec3A,
    /// A position in the next cell.
    next_position: Vec3A,
    /// When the ray gets to the next cell.
    next_time: f32,
    /// When the ray leaves the grid or its range, or meets the best intersection.
    end_time: f32,
    best: Intersection,
}

impl<'a> Walk<'a> {
    /// Starts a walk with a ray that is in the grid's space.
    #[inline(always)]
    pub fn new(grid: &'a RayGrid, subgrid: &'a Subgrid, ray: &CheckedRay) -> Self {
        let frame = &subgrid.frame;
        let heading = Heading::new(ray.direction);

        // The ray is moved up to the grid, where its rounding stays within the margin.
        let low = frame.corner - ray.origin;
        let high = low + frame.voxel_size * frame.voxel_counts;
        let inside = heading.clip(low, high);
        let time_to_grid = lesser(inside.enter, inside.leave);
        let advance = lesser(greater(time_to_grid, 0.0), MAX_DISTANCE);
        let sheared_ray = ShearedRay::new(ray, &heading, advance);

        let is_rising = heading.inverse.cmpgt(Vec3A::ZERO);
        let origin_in_voxels = (sheared_ray.origin - frame.corner) * frame.voxels_per_unit;
        let start_position = Vec3A::select(is_rising, origin_in_voxels, -origin_in_voxels);
        let velocity = heading.direction.abs() * frame.voxels_per_unit;
        let time_per_voxel = heading.inverse * frame.voxel_size;

        // These are worked out as the exit of a cell on the boundary is, so that no step leaves
        // the grid.
        let far_sides = Vec3A::select(is_rising, frame.voxel_counts, Vec3A::ZERO);
        let near_sides = far_sides - frame.voxel_counts;
        let enter_time = ((near_sides - start_position) * time_per_voxel.abs()).max_element();
        let leave_time = ((far_sides - start_position) * time_per_voxel.abs()).min_element();

        let range_start = sheared_ray.time_at(ray.start, -RANGE_SLACK);
        let range_end = sheared_ray.time_at(ray.end, RANGE_SLACK) + subgrid.parts.layout.margin;
        let next_time = greater(enter_time, range_start);
        let first_position = start_position + velocity * next_time;
        Self {
            grid,
            subgrid,
            ray: sheared_ray,
            start_position,
            velocity,
            time_per_voxel,
            next_position: first_position.max(near_sides + 0.5).min(far_sides - 0.5),
            next_time,
            end_time: lesser(range_end, leave_time),
            best: Intersection::NONE,
        }
    }

    /// Starts a walk through only the cells that the ray crosses within `bounds`.
    pub fn within(grid: &'a RayGrid, subgrid: &'a Subgrid, ray: &CheckedRay, bounds: Aabb) -> Self {
        let heading = Heading::new(ray.direction);
        let low = bounds.low - ray.origin;
        let high = bounds.high - ray.origin;
        let padding = subgrid.parts.layout.margin + RANGE_SLACK * (-low).max(high).max_element();

        let inside = heading.clip(low - padding, high + padding);
        let narrowed = CheckedRay {
            start: (inside.enter / heading.time_per_distance).clamp(ray.start, MAX_DISTANCE),
            end: (inside.leave / heading.time_per_distance).clamp(-1.0, ray.end),
            ..*ray
        };
        let mut walk = Self::new(grid, subgrid, &narrowed);
        // The bounds choose the cells, and leave the choice of hits to the ray's own range.
        walk.ray.set_range(ray.start, ray.end);
        walk
    }

    /// Whether there is a next cell that may hold a better intersection.
    #[inline]
    pub fn has_next_cell(&self) -> bool {
        self.next_time < self.end_time
    }

    /// A voxel of the next cell.
    #[inline]
    pub fn next_voxel(&self) -> UVec3 {
        let rounded = self.next_position.abs() + VOXEL_ROUNDING;
        UVec3::from(rounded.to_array().map(f32::to_bits)) & 0xffff
    }

    /// Finds where the ray leaves `cell`, which must be the next one, and so the cell after it.
    #[inline]
    pub fn step_through(&mut self, cell: &Cell) {
        let is_rising = self.time_per_voxel.cmpgt(Vec3A::ZERO);
        let low_sides = unpack_sides(cell, 0);
        let high_sides = unpack_sides(cell, u16::BITS);
        let far_sides = Vec3A::select(is_rising, high_sides, -low_sides);

        let exit_times = (far_sides - self.start_position) * self.time_per_voxel.abs();
        self.next_time = exit_times.min_element();

        // No step goes against the ray, and one axis always moves on, so the walk ends.
        let exit_position = self.start_position + self.velocity * self.next_time;
        let within_cell = exit_position.max(self.next_position).min(far_sides - 0.5);
        let stays_within = exit_times.cmpgt(Vec3A::splat(self.next_time));
        self.next_position = Vec3A::select(stays_within, within_cell, far_sides + 0.5);
    }

    /// A quick test without a branch, which every triangle that the ray meets passes.
    #[inline(always)]
    pub(super) fn may_intersect(&self, triangle: u32) -> bool {
        let corners = &self.grid.triangles[triangle as usize];
        self.ray.may_intersect(corners)
    }

    /// Where the ray meets one of the grid's triangles, if it does in its range.
    #[inline(always)]
    pub(super) fn intersect(&self, triangle: u32) -> Option<Intersection> {
        let corners = &self.grid.triangles[triangle as usize];
        self.ray.intersect(corners, triangle)
    }

    /// Whether one of the ray's intersections is a hit by `filter`.
    #[inline(always)]
    pub(super) fn is_hit(&self, at: &Intersection, filter: Option<&TriangleFilter>) -> bool {
        let Some(filter) = filter else {
            return true;
        };
        let corners = &self.grid.triangles[at.triangle as usize];
        filter.stops_ray(at.triangle, at.barycentrics, self.ray.meets_back(corners))
    }

    /// Keeps the ray's hit on a triangle, if it has one that comes before the best.
    /// For [`HitQuery::Any`], the first intersection stays and ends the walk.
    #[inline(always)]
    pub(super) fn test_triangle(
        &mut self,
        triangle: u32,
        query: HitQuery,
        filter: Option<&TriangleFilter>,
    ) {
        let Some(intersection) = self.intersect(triangle) else {
            return;
        };
        if !intersection.precedes(&self.best) || !self.is_hit(&intersection, filter) {
            return;
        }

        if query == HitQuery::Nearest {
            self.best = intersection;
            self.end_time = lesser(intersection.time, self.end_time);
        } else if self.best.triangle == MISSED {
            self.best = intersection;
            self.end_time = f32::NEG_INFINITY;
        }
    }

    /// Finds in the mesh's tree the [best hit](Self::best_hit) that this walk, which has not begun,
    /// would end with. `direction` is that of its ray.
    #[inline(always)]
    pub(super) fn search_tree(
        &self,
        tree: &TriangleTree,
        direction: Vec3A,
        query: HitQuery,
        filter: Option<&TriangleFilter>,
    ) -> Option<Hit> {
        if !self.has_next_cell() {
            return None;
        }
        // A cell lists the triangles within the margin of it, so the search looks as much further.
        let margin = self.subgrid.parts.layout.margin;
        let start_time = self.next_time - margin;
        let end_time = greater(self.end_time, 0.0) + margin;
        let heading = Heading::new(direction);
        let box_ray = BoxRay::new(self.ray.origin, &heading, start_time, end_time);

        let is_hit = |_: &_, found: &Intersection| self.is_hit(found, filter);
        let (slot, found) = tree.intersect(&self.ray, &box_ray, query, is_hit)?;
        // The tree's copy of the triangle is in the cache.
        Some(self.hit_on(&tree.corners[slot], found))
    }

    /// The hit at an intersection, in the grid's space and with a normal of any length.
    #[inline]
    pub(super) fn hit_at(&self, intersection: Intersection) -> Hit {
        self.hit_on(
            &self.grid.triangles[intersection.triangle as usize],
            intersection,
        )
    }

    #[inline]
    fn hit_on(&self, corners: &Triangle, intersection: Intersection) -> Hit {
        let [a, b, c] = corners.map(Vec3A::from_vec4);
        Hit {
            normal: (b - a).cross(c - a).into(),
            distance: self.ray.distance_at(intersection.time).abs(),
            barycentrics: intersection.barycentrics,
            triangle: intersection.triangle,
            instance: 0,
        }
    }

    /// The best hit so far, in the grid's space and with a normal of any length.
    #[inline]
    pub(super) fn best_hit(&self) -> Option<Hit> {
        if self.best.triangle == MISSED {
            return None;
        }
        Some(self.hit_at(self.best))
    }
}

/// The 16 bits from `shift` on of each of a cell's spans. All four words of the cell are converted,
/// so that it takes one SIMD operation.
#[inline(always)]
fn unpack_sides(cell: &Cell, shift: u32) -> Vec3A {
    let words: [u32; 4] = bytemuck::cast(*cell);
    let sides = words.map(|word| f32::from((word >> shift) as u16));
    Vec3A::from_vec4(Vec4::from(sides))
}
