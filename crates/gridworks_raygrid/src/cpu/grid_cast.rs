//! Casts of one ray at one grid, by running a [`Walk`] to its end.
//!
//! Start at [`RayGrid::cast`].

use super::triangle::Intersection;
use super::walk::Walk;
use crate::error::RayGridError;
use crate::grid::parts::triangle_of;
use crate::grid::ray_grid::RayGrid;
use crate::ray::{CheckedRay, Hit, HitQuery, Ray};
use crate::scene::filter::TriangleFilter;
use std::collections::HashSet;

impl RayGrid {
    /// Casts a ray that is given in the mesh's space.
    ///
    /// This tries each [subgrid](Self::subgrids) in turn. Where there are many, a
    /// [`Scene`](crate::Scene) is quicker, since it has a tree over them.
    ///
    /// # Errors
    /// If the ray is not [valid](Ray::is_valid).
    pub fn cast(&self, ray: &Ray, query: HitQuery) -> Result<Option<Hit>, RayGridError> {
        let mut ray = CheckedRay::new(ray).ok_or(RayGridError::BadRay)?;
        let mut best: Option<Hit> = None;
        for subgrid in &self.subgrids {
            let mut walk = Walk::new(self, subgrid, &ray);
            run_walk(&mut walk, query, None);
            let Some(hit) = walk.best_hit() else {
                continue;
            };
            if best.is_none_or(|best| precedes(&hit, &best)) {
                best = Some(hit);
                ray.end = hit.distance;
            }
            if query == HitQuery::Any {
                break;
            }
        }
        Ok(best.map(Hit::with_unit_normal))
    }

    /// Finds every hit, nearest first, by testing every triangle. This is for checking the grid.
    ///
    /// # Errors
    /// If the ray is not [valid](Ray::is_valid).
    pub fn cast_without_grid(&self, ray: &Ray) -> Result<Vec<Hit>, RayGridError> {
        let ray = CheckedRay::new(ray).ok_or(RayGridError::BadRay)?;
        let mut hits = Vec::new();
        // Each subgrid rounds the ray in its own way.
        for (subgrid, triangles) in self.subgrids.iter().zip(self.triangles_by_subgrid()) {
            let walk = Walk::new(self, subgrid, &ray);
            let mut intersections = Vec::new();
            for triangle in triangles {
                intersections.extend(walk.intersect(triangle));
            }
            sort_and_dedup(&mut intersections);

            let mut place = 0;
            for intersection in intersections {
                let hit = walk.hit_at(intersection).with_unit_normal();
                while hits.get(place).is_some_and(|other| !precedes(&hit, other)) {
                    place += 1;
                }
                hits.insert(place, hit);
                place += 1;
            }
        }

        let mut seen = HashSet::new();
        hits.retain(|hit| seen.insert(hit.triangle));
        Ok(hits)
    }

    /// The triangles that each subgrid names. The first also gets those that none does.
    fn triangles_by_subgrid(&self) -> Vec<Vec<u32>> {
        let all_triangles = 0..self.triangles.len() as u32;
        if self.subgrids.len() == 1 {
            return vec![all_triangles.collect()];
        }

        let mut is_named = vec![false; self.triangles.len()];
        let mut sets = Vec::new();
        for parts in self.subgrids() {
            let mut is_own = vec![false; self.triangles.len()];
            for &reference in &parts.references {
                is_own[triangle_of(reference) as usize] = true;
                is_named[triangle_of(reference) as usize] = true;
            }
            let own = all_triangles
                .clone()
                .filter(|&index| is_own[index as usize]);
            sets.push(Vec::from_iter(own));
        }
        sets[0].extend(all_triangles.filter(|&index| !is_named[index as usize]));
        sets
    }
}

/// Whether a hit comes before one in another subgrid.
fn precedes(hit: &Hit, other: &Hit) -> bool {
    (hit.distance, hit.triangle) < (other.distance, other.triangle)
}

/// Walks until the walk's best hit is the one that `query` looks for.
#[inline(always)]
pub(super) fn run_walk(walk: &mut Walk, query: HitQuery, filter: Option<&TriangleFilter>) {
    let parts = &walk.subgrid.parts;
    while walk.has_next_cell() {
        let cell = parts.cell_at(walk.next_voxel());
        walk.step_through(cell);
        for triangle in parts.list(cell) {
            walk.test_triangle(triangle, query, filter);
        }
    }
}

/// Walks the ray's whole range, and gives each triangle that it meets once, nearest first.
pub(super) fn all_intersections(walk: &mut Walk) -> Vec<Intersection> {
    let parts = &walk.subgrid.parts;
    let mut intersections = Vec::new();
    while walk.has_next_cell() {
        let cell = parts.cell_at(walk.next_voxel());
        walk.step_through(cell);
        for triangle in parts.list(cell) {
            if let Some(intersection) = walk.intersect(triangle) {
                intersections.push(intersection);
            }
        }
    }
    sort_and_dedup(&mut intersections);
    intersections
}

/// A triangle is met in each cell that lists it, but always at the same time. So sorting brings the
/// repeats together.
fn sort_and_dedup(intersections: &mut Vec<Intersection>) {
    intersections.sort_unstable_by(|a, b| b.precedes(a).cmp(&a.precedes(b)));
    intersections.dedup_by_key(|intersection| intersection.triangle);
}
