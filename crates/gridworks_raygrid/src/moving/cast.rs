//! Casts of rays at a scene's moving meshes on the CPU, after those at its rigid ones.
//!
//! A mesh is posed only once a ray has met one of its joints' boxes. Start at
//! [`SceneData::cast_at_moving`]. `kernels/moving/walk.wgsl` is the GPU's twin.

use super::scene::MovingMember;
use crate::box_tree::node::BoxNode;
use crate::box_tree::rays::{BoxRay, TIME_SLACK};
use crate::box_tree::walk::TreeWalk;
use crate::cpu::triangle::{Intersection, ShearedRay};
use crate::grid::aabb::Aabb;
use crate::grid::ray_grid::Triangle;
use crate::heading::Heading;
use crate::ray::{CheckedRay, Hit, HitQuery, Outcome};
use crate::ray_filter::CastRequest;
use crate::scene::filter::{SceneFilter, TriangleFilter};
use crate::scene::snapshot::SceneData;
use glam::Vec3A;
use rayon::prelude::*;

/// Fewer rays are not worth another thread.
const MIN_RAYS_PER_TASK: usize = 256;

impl SceneData {
    /// Gives the better of `earlier`, which is the ray's hit on the rigid meshes, and its hit on
    /// those moving ones that `filter` allows and whose index `accepts` is true for.
    pub(crate) fn cast_at_moving(
        &self,
        ray: &CheckedRay,
        query: HitQuery,
        filter: &SceneFilter,
        earlier: Option<Hit>,
        accepts: &mut dyn FnMut(u32) -> bool,
    ) -> Option<Hit> {
        let mut best = earlier;
        let mut search = MovingSearch::new(self, ray, filter);
        loop {
            if let Some(best) = &best {
                if query == HitQuery::Any {
                    break;
                }
                search.ray.end = best.distance;
            }
            let Some(cast) = search.next_mesh(accepts) else {
                break;
            };
            if let Some(hit) = cast.hit(query)
                && best.is_none_or(|best| replaces(&hit, &best))
            {
                best = Some(hit);
            }
        }
        best
    }

    /// Appends every hit of the ray on those moving meshes that `filter` allows and whose index
    /// `accepts` is true for.
    pub(crate) fn cast_all_at_moving(
        &self,
        ray: &CheckedRay,
        filter: &SceneFilter,
        accepts: &mut dyn FnMut(u32) -> bool,
        hits: &mut Vec<Hit>,
    ) {
        let mut search = MovingSearch::new(self, ray, filter);
        while let Some(cast) = search.next_mesh(accepts) {
            cast.push_all_hits(hits);
        }
    }

    /// Improves the outcomes that a batch has had among the rigid meshes.
    pub(crate) fn cast_batch_at_moving(&self, request: &CastRequest, outcomes: &mut [Outcome]) {
        if self.moving.is_empty() || request.rays.is_empty() {
            return;
        }
        self.moving.prepare_for_threads(request.layers);

        let rays = request.rays.par_iter().zip(outcomes).enumerate();
        rays.with_min_len(MIN_RAYS_PER_TASK)
            .for_each(|(index, (ray, outcome))| {
                let (Some(ray), Ok(earlier)) = (CheckedRay::new(ray), outcome.hit()) else {
                    return;
                };
                let filter = self.resolve(request.filter_of(index));
                let hit = self.cast_at_moving(&ray, request.query, &filter, earlier, &mut |_| true);
                *outcome = hit.into();
            });
    }
}

/// Of two hits at one distance, that of the first instance stays.
fn replaces(hit: &Hit, best: &Hit) -> bool {
    let wins_tie = hit.distance == best.distance && hit.instance < best.instance;
    hit.distance < best.distance || wins_tie
}

/// One ray's way from moving mesh to moving mesh.
struct MovingSearch<'a> {
    scene: &'a SceneData,
    filter: &'a SceneFilter,
    /// Its range ends at the best hit.
    ray: CheckedRay,
    heading: Heading,
    walk: TreeWalk,
}

impl<'a> MovingSearch<'a> {
    fn new(scene: &'a SceneData, ray: &CheckedRay, filter: &'a SceneFilter) -> Self {
        Self {
            scene,
            filter,
            ray: *ray,
            heading: Heading::new(ray.direction),
            walk: TreeWalk::new(),
        }
    }

    /// Finds the next mesh that may hold a better hit.
    fn next_mesh(&mut self, accepts: &mut dyn FnMut(u32) -> bool) -> Option<MeshCast<'a>> {
        let scene = self.scene;
        let top_level = scene.moving.top_level();
        let start_time = self.ray.start * self.heading.time_per_distance;
        let end_time = self.ray.end * self.heading.time_per_distance;
        // A hit at the very end of the range may round to either side of it.
        let last_time = end_time * (1.0 + TIME_SLACK);
        let box_ray = BoxRay::new(self.ray.origin, &self.heading, start_time, last_time);
        let entry_times = |node: &BoxNode| box_ray.entry_times(node);

        loop {
            let slots = self
                .walk
                .next_leaf(&top_level.nodes, last_time, entry_times)?;
            let member = scene.moving.member_at(top_level, slots.start);
            let is_allowed = member.layers & self.filter.layers != 0
                && scene.admits(member.instance, self.filter)
                && accepts(member.instance);
            if is_allowed && member.mesh.may_meet(|part| self.meets(part, last_time)) {
                return Some(MeshCast {
                    member,
                    triangles: scene.triangle_filter(member.instance, self.filter),
                    ray: ShearedRay::new(&self.ray, &self.heading, 0.0),
                    box_ray,
                });
            }
        }
    }

    fn meets(&self, bounds: &Aabb, last_time: f32) -> bool {
        let origin = self.ray.origin;
        let inside = self.heading.clip(bounds.low - origin, bounds.high - origin);
        inside.enter.max(0.0) * (1.0 - 2.0 * TIME_SLACK) <= inside.leave.min(last_time)
    }
}

/// One ray, ready for one mesh.
struct MeshCast<'a> {
    member: &'a MovingMember,
    triangles: Option<TriangleFilter<'a>>,
    ray: ShearedRay,
    box_ray: BoxRay,
}

impl MeshCast<'_> {
    fn hit(&self, query: HitQuery) -> Option<Hit> {
        let tree = self.member.mesh.tree();
        let stops_ray = |corners: &Triangle, found: &Intersection| self.stops_ray(corners, found);
        let (slot, found) = tree.intersect(&self.ray, &self.box_ray, query, stops_ray)?;
        Some(self.hit_at(&tree.corners[slot], &found))
    }

    /// Appends every hit, in the order of the rule for ties.
    fn push_all_hits(&self, hits: &mut Vec<Hit>) {
        let mut all = Vec::new();
        // An intersection that is refused shortens no range, so each one comes by.
        let note = |corners: &Triangle, found: &Intersection| {
            if self.stops_ray(corners, found) {
                all.push((*found, self.hit_at(corners, found)));
            }
            false
        };
        let tree = self.member.mesh.tree();
        tree.intersect(&self.ray, &self.box_ray, HitQuery::Nearest, note);

        all.sort_by(|(a, _), (b, _)| b.precedes(a).cmp(&a.precedes(b)));
        hits.extend(all.into_iter().map(|(_, hit)| hit));
    }

    fn stops_ray(&self, corners: &Triangle, found: &Intersection) -> bool {
        let Some(triangles) = &self.triangles else {
            return true;
        };
        let is_back = self.ray.meets_back(corners) != self.member.mesh.is_mirrored();
        triangles.stops_ray(found.triangle, found.barycentrics, is_back)
    }

    fn hit_at(&self, corners: &Triangle, found: &Intersection) -> Hit {
        let [a, b, c] = corners.map(Vec3A::from_vec4);
        let mut normal = (b - a).cross(c - a);
        if self.member.mesh.is_mirrored() {
            normal = -normal;
        }
        let hit = Hit {
            normal: normal.into(),
            distance: self.ray.distance_at(found.time).abs(),
            barycentrics: found.barycentrics,
            triangle: found.triangle,
            instance: self.member.instance,
        };
        hit.with_unit_normal()
    }
}
