//! Rays' own filters, owners, sections, holes and back faces, on every back end.

use crate::backends::{assert_alike, assert_same_rays_hit, expect_hit, gpus};
use crate::dressed::DressedCrowd;
use crate::shapes::{TOP_OF_PILE, ball, grid_of, pile, quad, random_point};
use glam::{Affine3A, Vec2, Vec3};
use gridworks_core::random::Stream;
use gridworks_core::{MeshSurface, VertexAttributes};
use gridworks_raygrid::{
    ALL_LAYERS, BackFaces, CastRequest, Hierarchy, HitQuery, Instance, Outcome, ParentLink, Ray,
    RayGridError, Scene, Section, Sections,
};
use std::sync::Arc;

/// The outcomes of the CPU, then those of each GPU back end.
fn cast_everywhere(scene: &Scene, request: &CastRequest) -> Vec<Vec<Outcome>> {
    let mut outcomes = vec![scene.cast_request(request)];
    outcomes.extend(gpus().iter().map(|gpu| gpu.cast_request(scene, request)));
    outcomes
}

fn section(first_triangle: u32, layers: u32) -> Section {
    Section {
        first_triangle,
        layers,
        ..Section::default()
    }
}

#[test]
fn filtered_rays_hit_what_a_plain_search_picks_from_all_hits() {
    let crowd = DressedCrowd::new(120, 4000);
    for back_faces in [BackFaces::Hit, BackFaces::Cull, BackFaces::AsDrawn] {
        // The last rays have no filter of their own.
        let request = CastRequest {
            filters: &crowd.filters[..3500],
            back_faces,
            ..CastRequest::new(&crowd.rays)
        };

        let mut expected = Vec::new();
        for (index, ray) in crowd.rays.iter().enumerate() {
            let filter = request.filter_of(index);
            let hits = crowd.expected_hits(ray, filter);
            assert_eq!(crowd.scene.cast_all(ray, filter, |_| true).unwrap(), hits);

            let nearest = crowd.scene.cast(ray, HitQuery::Nearest, filter).unwrap();
            assert_eq!(nearest, hits.first().copied());
            expected.push(Outcome::from(nearest));
        }
        let hit_count = expected.iter().flat_map(|one| one.hit().unwrap()).count();
        assert!(hit_count > 200, "{hit_count}");

        let nearest = cast_everywhere(&crowd.scene, &request);
        let query = HitQuery::Any;
        let any = cast_everywhere(&crowd.scene, &CastRequest { query, ..request });
        assert_eq!(nearest[0], expected);
        for (nearest, any) in nearest.iter().zip(any) {
            assert_alike(nearest, &expected);
            assert_same_rays_hit(nearest, &any);
        }
    }
}

#[test]
fn a_triangle_is_in_the_last_section_that_starts_at_or_before_it() {
    let starts = [0, 7, 8, 38, 39, 40, 71, 300, 327, 328];
    let sections = Sections::new(starts.map(|first| section(first, 1)).into()).unwrap();
    for triangle in 0..400 {
        let expected = starts.into_iter().rfind(|&first| first <= triangle);
        assert_eq!(Some(sections.of(triangle).first_triangle), expected);
    }
}

#[test]
fn a_part_of_a_grid_within_its_bounds_is_hit_as_that_part_alone() {
    let door = ball(2)
        .into_iter()
        .map(|corners| corners.map(|at| 0.3 * at));
    let door: Vec<_> = door.collect();
    let level = [&ball(3)[..], &door, &quad(1, 0.1)].concat();
    let first = ball(3).len() as u32;
    let list = vec![
        section(0, 0),
        section(first, ALL_LAYERS),
        section(first + door.len() as u32, 0),
    ];
    let sections = Sections::new(list).unwrap();

    let transform = Affine3A::from_rotation_y(1.0) * Affine3A::from_translation(Vec3::X / 4.0);
    let part = Instance {
        sections: Some(Arc::new(
            sections.within(Vec3::splat(-0.3), Vec3::splat(0.3)),
        )),
        ..Instance::new(grid_of(&level), transform)
    };
    let alone = Scene::new(vec![Instance::new(grid_of(&door), transform)]).unwrap();

    let mut rays = Vec::new();
    let mut expected = Vec::new();
    for index in 0..2000 {
        let origin = 1.5 * random_point(Stream(1), index);
        let ray = Ray::new(origin, 0.4 * random_point(Stream(2), index) - origin);
        let mut hit = alone.cast(&ray, HitQuery::Nearest, ALL_LAYERS).unwrap();
        if let Some(hit) = &mut hit {
            hit.triangle += first;
        }
        rays.push(ray);
        expected.push(Outcome::from(hit));
    }

    let scene = Scene::new(vec![part]).unwrap();
    for outcomes in cast_everywhere(&scene, &CastRequest::new(&rays)) {
        assert_alike(&outcomes, &expected);
    }
}

#[test]
fn a_ray_that_outlasts_its_lane_still_heeds_the_sections() {
    let list = vec![section(0, 0), section(50_000, 1), section(TOP_OF_PILE, 0)];
    let instance = Instance {
        sections: Some(Arc::new(Sections::new(list).unwrap())),
        ..Instance::new(grid_of(&pile()), Affine3A::IDENTITY)
    };
    let scene = Scene::new(vec![instance]).unwrap();

    let rays = [Ray::new(Vec3::new(0.25, 0.25, 1.0), Vec3::NEG_Z)];
    for outcomes in cast_everywhere(&scene, &CastRequest::new(&rays)) {
        assert_eq!(expect_hit(&outcomes[0]).triangle, 50_000);
    }
}

#[test]
fn the_surface_of_a_stretched_ball_has_the_normals_of_an_ellipsoid() {
    let grid = grid_of(&ball(3));
    let positions = grid.mesh().positions();
    let attributes = VertexAttributes {
        normals: positions.to_vec(),
        uvs: [positions.iter().map(|at| at.truncate()).collect(), vec![]],
        ..VertexAttributes::default()
    };
    let surface = MeshSurface::new(grid.mesh().indices().to_vec(), attributes).unwrap();
    let scale = Vec3::new(-1.0, 1.5, 1.0);
    let instance = Instance {
        surface: Some(Arc::new(surface)),
        ..Instance::new(grid, Affine3A::from_scale(scale))
    };
    let scene = Scene::new(vec![instance]).unwrap();

    for index in 0..100 {
        let ray = Ray::new(Vec3::ZERO, random_point(Stream(1), index));
        let hit = scene.cast(&ray, HitQuery::Nearest, ALL_LAYERS).unwrap();
        let point = scene.surface_at(&hit.unwrap()).unwrap();

        let on_ball = ray.direction * hit.unwrap().distance / scale;
        assert!(
            point
                .normal
                .abs_diff_eq((on_ball / scale).normalize(), 0.01)
        );
        assert!(point.uvs[0].unwrap().abs_diff_eq(on_ball.truncate(), 1e-5));
        assert_eq!(point.uvs[1], None::<Vec2>);
    }
}

#[test]
fn sections_hierarchies_and_surfaces_that_do_not_fit_are_refused() {
    for (starts, index) in [
        (&[][..], 0),
        (&[1], 0),
        (&[0, 4, 4], 2),
        (&[0, u32::MAX], 1),
    ] {
        let list = starts.iter().map(|&first| section(first, 1)).collect();
        let error = Sections::new(list).unwrap_err();
        assert_eq!(error, RayGridError::BadSection { index });
    }

    for links in [[(1, 3), (2, 3)], [(3, 4), (4, 3)]] {
        let links = links.map(|(parent, child)| ParentLink { parent, child });
        let error = Hierarchy::new(links.into()).unwrap_err();
        assert_eq!(error, RayGridError::BadHierarchy { owner: 3 });
    }

    let instance = Instance {
        surface: Some(Arc::default()),
        ..Instance::new(grid_of(&quad(0, 0.0)), Affine3A::IDENTITY)
    };
    let error = Scene::new(vec![instance]).unwrap_err().to_string();
    assert_eq!(error, "instance 0 has 2 triangles, and its surface has 0");
}
