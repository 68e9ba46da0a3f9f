//! Rays see a mesh that is cut into subgrids as one.

use crate::backends::{cast_everywhere, expect_hit};
use crate::shapes::{Triangle, ball, grid_of, quad, random_point, scene_of};
use glam::{Affine3A, Vec3};
use gridworks_core::random::Stream;
use gridworks_raygrid::{ALL_LAYERS, HitQuery, Ray, RayGrid};

/// One sheet without holes. Its middle is a bumpy square 1 m wide, around which the triangles grow
/// until the whole is kilometres wide.
fn graded_sheet() -> Vec<Triangle> {
    const FINE_RINGS: i32 = 16;
    const RINGS: i32 = 21;
    let vertex = |x: i32, z: i32| {
        let growth = 6f32.powi((x.abs().max(z.abs()) - FINE_RINGS).max(0));
        let bump = Stream(1).unit(((x + RINGS) * 100 + z + RINGS) as u32) as f32;
        Vec3::new(x as f32, 0.2 * bump, z as f32) * growth / (2 * FINE_RINGS) as f32
    };

    let mut triangles = Vec::new();
    for x in -RINGS..RINGS {
        for z in -RINGS..RINGS {
            let a = vertex(x, z);
            let c = vertex(x + 1, z + 1);
            triangles.push([a, vertex(x, z + 1), c]);
            triangles.push([a, c, vertex(x + 1, z)]);
        }
    }
    triangles
}

#[test]
fn no_ray_slips_through_a_seam() {
    let triangles = graded_sheet();
    let grid = grid_of(&triangles);
    assert!(grid.subgrids().len() > 1);

    let mut rays = Vec::new();
    for &[a, b, c] in &triangles {
        if !(0.4..30.0).contains(&a.abs().max_element()) {
            continue;
        }
        for target in [a, a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
            for height in [3.0, 20.0, 200.0] {
                let slant = 0.3 * random_point(Stream(2), rays.len() as u32);
                let offset = height * (Vec3::Y + slant);
                rays.push(Ray::new(target + offset, -offset));
            }
        }
    }

    let scene = scene_of(&grid, &[Affine3A::IDENTITY]);
    for outcomes in cast_everywhere(&scene, &rays, HitQuery::Nearest) {
        for outcome in &outcomes {
            assert!((expect_hit(outcome).distance - 1.0).abs() < 1e-3);
        }
    }
    for ray in &rays {
        let hits = scene.cast_all(ray, ALL_LAYERS, |_| true).unwrap();
        let mut hit_triangles = Vec::from_iter(hits.iter().map(|hit| hit.triangle));
        hit_triangles.sort_unstable();
        assert!(hit_triangles.is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn hits_in_subgrids_name_the_triangles_of_the_whole_mesh() {
    let centres = [
        Vec3::Y,
        Vec3::new(700.0, 1.0, 0.0),
        Vec3::new(-40.0, 1.0, 90.0),
    ];
    let mut triangles = Vec::from(quad(1, 0.0).map(|corners| corners.map(|corner| corner * 5e3)));
    for corners in ball(3) {
        triangles.extend(centres.map(|centre| corners.map(|corner| centre + corner)));
    }
    let grid = grid_of(&triangles);
    assert!(grid.subgrids().len() > 2);
    let subgrids = grid.subgrids().cloned().collect();
    assert!(RayGrid::from_subgrids(grid.mesh().clone(), subgrids).unwrap() == *grid);

    let mut rays = Vec::new();
    let mut expected = Vec::new();
    for index in 0..150 {
        let centre = centres[index as usize % centres.len()];
        let origin = centre + 3.0 * Vec3::Y + random_point(Stream(3), index);
        let ray = Ray::new(origin, centre + random_point(Stream(4), index) - origin);
        let nearest = grid.cast_without_grid(&ray).unwrap()[0].triangle;
        assert_eq!(
            grid.cast(&ray, HitQuery::Nearest)
                .unwrap()
                .unwrap()
                .triangle,
            nearest
        );
        rays.push(ray);
        expected.push(nearest);
    }

    let scene = scene_of(&grid, &[Affine3A::IDENTITY]);
    for outcomes in cast_everywhere(&scene, &rays, HitQuery::Nearest) {
        let found = outcomes.iter().map(|outcome| expect_hit(outcome).triangle);
        assert_eq!(Vec::from_iter(found), expected);
    }
}
