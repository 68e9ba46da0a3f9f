//! Times obvhs and parry3d on the ray grid's workloads, with the same rays and CPU threads.
//!
//! Their builds are not timed, and they give only a distance. Start at [`measure`].

use crate::measure::PeerMeasurement;
use crate::rays::{Rays, hits_answer};
use crate::timer::{Measurement, Timer};
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_raygrid::{ALL_LAYERS, HitQuery, Ray, Scene};
use obvhs::BvhBuildParams;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::RayHit;
use obvhs::triangle::Triangle;
use parry3d::query::RayCast;
use parry3d::shape::TriMesh;
use rayon::prelude::*;
use std::time::Duration;

/// Measures each peer, and Gridworks without a batch. A scene of several instances has no peers.
pub(crate) fn measure(workload: &Rays, runs: u32) -> Result<Vec<PeerMeasurement>, Cause> {
    let Rays { scene, rays } = workload;
    let [instance] = scene.instances() else {
        return Ok(Vec::new());
    };
    let mesh = instance.grid.mesh();
    instance.grid.prepare_for_single_rays();

    let triangles: Vec<_> = mesh
        .triangles()
        .map(|[a, b, c]| Triangle {
            v0: a.into(),
            v1: b.into(),
            v2: c.into(),
        })
        .collect();
    let wide_tree = measure_obvhs_wide_tree(&triangles, rays, runs)?;
    let binary_tree = measure_obvhs_binary_tree(&triangles, rays, runs)?;
    let parry = measure_parry(mesh, rays, runs)?;
    let one_at_a_time = measure_one_at_a_time(scene, rays, runs)?;

    Ok(vec![
        PeerMeasurement::new("Gridworks, one ray at a time", one_at_a_time),
        PeerMeasurement::new("obvhs, wide tree", wide_tree),
        PeerMeasurement::new("obvhs, binary tree", binary_tree),
        PeerMeasurement::new("parry3d", parry),
    ])
}

fn measure_obvhs_wide_tree(
    triangles: &[Triangle],
    rays: &[Ray],
    runs: u32,
) -> Result<Measurement, Cause> {
    let mut build_time = Duration::ZERO;
    let tree = build_cwbvh_from_tris(triangles, BvhBuildParams::medium_build(), &mut build_time);
    let leaves = in_leaf_order(triangles, &tree.primitive_indices);

    time(rays, runs, |ray| {
        let mut hit = RayHit::none();
        let is_hit = tree.ray_traverse(obvhs_ray(ray), &mut hit, |ray, leaf| {
            leaves[leaf].intersect(ray)
        });
        if is_hit { Some(hit.t) } else { None }
    })
}

fn measure_obvhs_binary_tree(
    triangles: &[Triangle],
    rays: &[Ray],
    runs: u32,
) -> Result<Measurement, Cause> {
    let mut build_time = Duration::ZERO;
    let tree = build_bvh2_from_tris(triangles, BvhBuildParams::medium_build(), &mut build_time);
    let leaves = in_leaf_order(triangles, &tree.primitive_indices);

    time(rays, runs, |ray| {
        let mut hit = RayHit::none();
        let is_hit = tree.ray_traverse(obvhs_ray(ray), &mut hit, |ray, leaf| {
            leaves[leaf].intersect(ray)
        });
        if is_hit { Some(hit.t) } else { None }
    })
}

/// Copies `triangles` in the order of a tree's leaves, which spares the tree an indirection.
fn in_leaf_order(triangles: &[Triangle], order: &[u32]) -> Vec<Triangle> {
    order
        .iter()
        .map(|&index| triangles[index as usize])
        .collect()
}

#[inline]
fn obvhs_ray(ray: &Ray) -> obvhs::ray::Ray {
    obvhs::ray::Ray::new_inf(ray.origin.into(), ray.direction.into())
}

fn measure_parry(mesh: &TriangleMesh, rays: &[Ray], runs: u32) -> Result<Measurement, Cause> {
    const IS_SOLID: bool = false;

    let shape = TriMesh::new(mesh.positions().to_vec(), mesh.indices().to_vec())?;
    time(rays, runs, |ray| {
        let ray = parry3d::query::Ray::new(ray.origin, ray.direction);
        shape.cast_local_ray(&ray, f32::MAX, IS_SOLID)
    })
}

/// Casts with Gridworks as the peers do, with one call for each ray.
fn measure_one_at_a_time(scene: &Scene, rays: &[Ray], runs: u32) -> Result<Measurement, Cause> {
    time(rays, runs, |ray| {
        match scene.cast(ray, HitQuery::Nearest, ALL_LAYERS) {
            Ok(Some(hit)) => Some(hit.distance),
            Ok(None) | Err(_) => None,
        }
    })
}

/// Times `cast` over all `rays` on all threads. Memory is not measured, and is given as 0.
fn time(
    rays: &[Ray],
    runs: u32,
    cast: impl Fn(&Ray) -> Option<f32> + Sync,
) -> Result<Measurement, Cause> {
    let mut timer = Timer::new(runs);
    let mut distances = Vec::new();
    timer.on_cpu(|| {
        rays.par_iter().map(&cast).collect_into_vec(&mut distances);
        Ok(())
    })?;

    let answer = hits_answer(distances.into_iter().flatten());
    Ok(timer.measurement(0, answer))
}
