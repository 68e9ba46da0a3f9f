//! Casts of one ray at a whole scene.
//!
//! The scene's tree gives the instances that the ray may hit, and the ray is taken into the space
//! of each for a [`Walk`] through its grid. Start at [`Scene::cast`].

use super::grid_cast::{all_intersections, run_walk};
use super::large_meshes::tree_for_single_rays;
use super::walk::Walk;
use crate::error::RayGridError;
use crate::ray::{CheckedRay, Hit, HitQuery, Ray, scale_to_unit_cube};
use crate::ray_filter::CastFilter;
use crate::scene::filter::SceneFilter;
use crate::scene::snapshot::{Member, Scene, SceneData};
use crate::scene::tree::Search;
use std::cmp::Ordering;
use std::collections::HashSet;

impl Scene {
    /// Casts a ray at what `filter` allows, which may be just a mask of layers.
    ///
    /// # Errors
    /// If the ray is not [valid](Ray::is_valid).
    #[inline]
    pub fn cast(
        &self,
        ray: &Ray,
        query: HitQuery,
        filter: impl Into<CastFilter>,
    ) -> Result<Option<Hit>, RayGridError> {
        self.cast_filtered(ray, query, filter, |_| true)
    }

    /// Casts a ray at the instances that `filter` allows and whose index `accepts` is true for.
    /// That is asked only about instances whose box the ray reaches.
    ///
    /// # Errors
    /// If the ray is not [valid](Ray::is_valid).
    #[inline]
    pub fn cast_filtered(
        &self,
        ray: &Ray,
        query: HitQuery,
        filter: impl Into<CastFilter>,
        mut accepts: impl FnMut(u32) -> bool,
    ) -> Result<Option<Hit>, RayGridError> {
        let scene = &*self.data;
        let ray = CheckedRay::new(ray).ok_or(RayGridError::BadRay)?;
        let mut cast = SceneCast::new(ray, scene.resolve(filter.into()));
        while let Some(member) = cast.next_member(scene) {
            let instance = member.instance;
            if accepts(instance) {
                let mut walk = cast.begin_walk(scene, member);
                let triangles = scene.triangle_filter(instance, &cast.filter);
                let hit = match tree_for_single_rays(&scene.instances[instance as usize].grid) {
                    Some(tree) => {
                        let direction = scene.inverses[instance as usize] * ray.direction;
                        walk.search_tree(tree, direction, query, triangles.as_ref())
                    }
                    None => {
                        run_walk(&mut walk, query, triangles.as_ref());
                        walk.best_hit()
                    }
                };
                cast.keep_best_hit(hit, instance, query);
            }
        }
        let hit = cast.best_hit_in_world(scene);
        if scene.moving.is_empty() {
            return Ok(hit);
        }
        Ok(scene.cast_at_moving(&ray, query, &cast.filter, hit, &mut accepts))
    }

    /// Finds every hit in the ray's range, nearest first, on the instances that `filter` allows and
    /// whose index `accepts` is true for.
    ///
    /// Each triangle of an instance is hit once. A ray through an edge may hit both of the edge's
    /// triangles.
    ///
    /// # Errors
    /// If the ray is not [valid](Ray::is_valid).
    pub fn cast_all(
        &self,
        ray: &Ray,
        filter: impl Into<CastFilter>,
        mut accepts: impl FnMut(u32) -> bool,
    ) -> Result<Vec<Hit>, RayGridError> {
        let scene = &*self.data;
        let ray = CheckedRay::new(ray).ok_or(RayGridError::BadRay)?;
        let mut cast = SceneCast::new(ray, scene.resolve(filter.into()));
        let mut hits = Vec::new();
        while let Some(member) = cast.next_member(scene) {
            let instance = member.instance;
            if !accepts(instance) {
                continue;
            }
            let mut walk = cast.begin_walk(scene, member);
            let triangles = scene.triangle_filter(instance, &cast.filter);
            for intersection in all_intersections(&mut walk) {
                if !walk.is_hit(&intersection, triangles.as_ref()) {
                    continue;
                }
                let hit = Hit {
                    instance,
                    ..walk.hit_at(intersection)
                };
                hits.push(hit_in_world(scene, hit));
            }
        }
        // A triangle on a seam is in several subgrids. The order stays, since a walk tells apart
        // hits whose distances round alike.
        let mut seen = HashSet::with_capacity(hits.len());
        hits.retain(|hit| seen.insert((hit.instance, hit.triangle)));
        if !scene.moving.is_empty() {
            scene.cast_all_at_moving(&ray, &cast.filter, &mut accepts, &mut hits);
        }
        hits.sort_by(by_distance_and_instance);
        Ok(hits)
    }
}

fn by_distance_and_instance(a: &Hit, b: &Hit) -> Ordering {
    match a.distance.total_cmp(&b.distance) {
        Ordering::Equal => a.instance.cmp(&b.instance),
        order => order,
    }
}

/// One ray's way from instance to instance.
pub(super) struct SceneCast {
    /// The ray in world space. Its range ends at the best hit.
    ray: CheckedRay,
    pub filter: SceneFilter,
    search: Search,
    /// The best hit so far, with its normal still in its instance's space.
    best: Option<Hit>,
}

impl SceneCast {
    #[inline]
    pub fn new(ray: CheckedRay, filter: SceneFilter) -> Self {
        Self {
            ray,
            filter,
            search: Search::FROM_ROOT,
            best: None,
        }
    }

    /// Finds the next subgrid that the filter allows and that may hold a better hit.
    #[inline(always)]
    pub fn next_member(&mut self, scene: &SceneData) -> Option<Member> {
        let tree = &scene.tree;
        loop {
            let index = tree.next_instance(&mut self.search, &self.ray, self.filter.layers)?;
            let member = scene.members[index as usize];
            if scene.admits(member.instance, &self.filter) {
                return Some(member);
            }
        }
    }

    /// Takes the ray into an instance's space, and starts a walk through its grid.
    #[inline(always)]
    pub fn begin_walk<'a>(&self, scene: &'a SceneData, member: Member) -> Walk<'a> {
        let inverse = scene.inverses[member.instance as usize];
        let instance = &scene.instances[member.instance as usize];
        let local_ray = CheckedRay {
            origin: inverse * (self.ray.origin - instance.world_from_local.translation),
            direction: inverse * self.ray.direction,
            ..self.ray
        };
        let subgrid = &instance.grid.subgrids[member.subgrid as usize];
        match instance.section_bounds() {
            Some(bounds) => Walk::within(&instance.grid, subgrid, &local_ray, bounds),
            None => Walk::new(&instance.grid, subgrid, &local_ray),
        }
    }

    /// Takes the hit of a walk that has ended, if it is the best so far.
    #[inline(always)]
    pub fn keep_best_hit(&mut self, hit: Option<Hit>, instance: u32, query: HitQuery) {
        let Some(hit) = hit else {
            return;
        };
        if let Some(best) = &self.best {
            let comes_first = (instance, hit.triangle) < (best.instance, best.triangle);
            let wins_tie = hit.distance == best.distance && comes_first;
            let is_better = hit.distance < best.distance || wins_tie;
            if !is_better {
                return;
            }
        }

        self.best = Some(Hit { instance, ..hit });
        self.ray.end = hit.distance;
        if query == HitQuery::Any {
            self.search = Search::DONE;
        }
    }

    /// The result of the cast, once there is no next instance.
    #[inline(always)]
    pub fn best_hit_in_world(&self, scene: &SceneData) -> Option<Hit> {
        Some(hit_in_world(scene, self.best?))
    }
}

/// Turns a hit's normal from its instance's space into a unit normal in the world.
#[inline]
fn hit_in_world(scene: &SceneData, hit: Hit) -> Hit {
    // Scaled first, so that the product fits a float.
    let local_normal = scale_to_unit_cube(hit.normal.into());
    let normal = scene.inverses[hit.instance as usize].transpose() * local_normal;
    let world_hit = Hit {
        normal: normal.into(),
        ..hit
    };
    world_hit.with_unit_normal()
}
