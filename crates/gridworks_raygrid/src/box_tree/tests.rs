//! Holds both builds, and the casts at their trees, to brute force.

use super::node::{BoxNode, Child, MAX_DEPTH};
use super::rays::BoxRay;
use super::sah::{TreeLimits, link_boxes};
use super::triangles::{TriangleTree, box_if_in_range};
use crate::cpu::triangle::{Intersection, ShearedRay};
use crate::grid::aabb::Aabb;
use crate::grid::ray_grid::Triangle;
use crate::heading::Heading;
use crate::ray::{CheckedRay, HitQuery, Ray};
use glam::Vec3;
use gridworks_core::random::Stream;
use rayon::prelude::*;

fn random_point(stream: u64, index: u32) -> Vec3 {
    let axes = [0, 1, 2].map(|axis| Stream(stream).unit(3 * index + axis) as f32);
    2.0 * Vec3::from(axes) - 1.0
}

fn triangle(corners: [Vec3; 3]) -> Triangle {
    corners.map(|corner| corner.extend(0.0))
}

fn scattered(count: u32) -> Vec<Triangle> {
    let corner = |index, stream| random_point(1, index) + 0.2 * random_point(stream, index);
    let corners = (0..count).map(|index| [2, 3, 4].map(|stream| corner(index, stream)));
    corners.map(triangle).collect()
}

/// Triangles that each are 1.3 times as large as the last, for which the best tree is a chain.
fn growing(count: i32) -> Vec<Triangle> {
    let sizes = (0..count).map(|index| 1e-11 * 1.3f32.powi(index));
    let corners = sizes.map(|size| Vec3::AXES.map(|axis| size * axis));
    corners.map(triangle).collect()
}

/// Two floors of tiles in one plane, and a large triangle there too, so that most hits are ties.
fn floors() -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for index in 0..128 {
        let corner = Vec3::new((index % 8) as f32, 5.0, (index / 8 % 8) as f32) / 4.0 - 1.0;
        let [x, z] = [Vec3::X, Vec3::Z].map(|axis| axis / 4.0);
        triangles.push(triangle([corner, corner + x, corner + z]));
        triangles.push(triangle([corner + x + z, corner + z, corner + x]));
    }
    let far_corners = [(-900.0, -700.0), (800.0, -600.0), (0.0, 1000.0)];
    triangles.push(triangle(far_corners.map(|(x, z)| Vec3::new(x, 0.25, z))));
    triangles
}

fn meshes() -> Vec<Vec<Triangle>> {
    let mut meshes = vec![growing(200), floors(), vec![scattered(1)[0]; 100]];
    meshes.extend([0, 1, 2, 5, 6, 17, 300].map(scattered));
    meshes
}

fn depth(nodes: &[BoxNode], child: Child) -> u32 {
    if child.is_leaf() {
        return 0;
    }
    let children = nodes[child.node_index()].children;
    1 + children
        .map(|child| depth(nodes, child))
        .iter()
        .max()
        .unwrap()
}

/// Random rays, and rays at corners of triangles: along an axis, and from a random point.
fn rays_at(triangles: &[Triangle]) -> Vec<Ray> {
    let mut rays = Vec::new();
    for index in 0..60 {
        let origin = random_point(5, index);
        rays.push(Ray::new(origin, random_point(6, index)));
        if let Some(corners) = triangles.get(3 * index as usize) {
            let corner = corners[0].truncate();
            rays.push(Ray::new(origin, corner - origin));
            rays.push(Ray::new(corner + Vec3::Y, Vec3::NEG_Y));
        }
    }
    rays
}

fn assert_casts_match_brute_force(tree: &TriangleTree, triangles: &[Triangle]) {
    for ray in rays_at(triangles).iter().filter_map(CheckedRay::new) {
        let heading = Heading::new(ray.direction);
        let sheared = ShearedRay::new(&ray, &heading, 0.0);
        let mut expected = Intersection::NONE;
        for (index, corners) in (0..).zip(triangles) {
            if box_if_in_range(corners).is_some()
                && let Some(found) = sheared.intersect(corners, index)
                && found.precedes(&expected)
            {
                expected = found;
            }
        }

        let box_ray = BoxRay::new(ray.origin, &heading, 0.0, f32::INFINITY);
        let nearest = tree.intersect(&sheared, &box_ray, HitQuery::Nearest, |_, _| true);
        let found = nearest.map_or(Intersection::NONE, |(_, found)| found);
        assert_eq!(found.triangle, expected.triangle);
        let any = tree.intersect(&sheared, &box_ray, HitQuery::Any, |_, _| true);
        assert_eq!(any.is_some(), nearest.is_some());
    }
}

#[test]
fn either_tree_holds_each_triangle_once_and_gives_the_hits_of_brute_force() {
    for triangles in meshes() {
        for build in [TriangleTree::build, TriangleTree::build_quickly] {
            let tree = build(&triangles);
            let children = tree.nodes.iter().flat_map(|node| node.children);
            let slots = children
                .filter(|child| child.is_leaf())
                .flat_map(Child::slots);
            let mut held: Vec<u32> = slots.map(|slot| tree.triangles[slot]).collect();
            held.sort_unstable();
            assert_eq!(held, Vec::from_iter(0..triangles.len() as u32));
            assert!(depth(&tree.nodes, Child::ROOT) <= MAX_DEPTH);
            assert_casts_match_brute_force(&tree, &triangles);
        }
    }
}

#[test]
fn the_quick_build_leaves_out_triangles_that_are_points_or_not_finite() {
    let mut triangles = scattered(50);
    triangles[3][1].x = f32::NAN;
    triangles[20][0].y = f32::INFINITY;
    triangles[21][2].z = -2e12;
    triangles[22] = triangle([Vec3::X; 3]);
    let tree = TriangleTree::build_quickly(&triangles);
    assert_eq!(tree.triangles.len(), 46);
    assert_casts_match_brute_force(&tree, &triangles);
}

#[test]
fn a_tree_keeps_to_its_depth_even_when_it_is_full() {
    let limits = TreeLimits {
        leaf_size: 1,
        depth: 3,
    };
    for count in [17, 40, 63, 64] {
        let topology = link_boxes(growing(count).par_iter().map(Aabb::around), limits);
        assert_eq!(depth(&topology.nodes, Child::ROOT), 3);
    }
}
