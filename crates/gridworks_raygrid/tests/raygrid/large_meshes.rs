//! Single rays at a large mesh, which go through its tree.

use crate::shapes::{Choices, ball, mesh_of, random_point, random_transform};
use gridworks_core::random::Stream;
use gridworks_raygrid::{
    BackFaces, CastRequest, GridSettings, HitQuery, Instance, Outcome, Ray, RayGrid, Scene,
};
use std::sync::Arc;

#[test]
fn single_rays_through_the_tree_hit_exactly_as_a_batch_does_through_the_grid() {
    // A coarse grid is built soonest.
    let settings = GridSettings {
        leaf_density: 0.1,
        merge_threshold: 0.0,
        expansion_rounds: 0,
        ..GridSettings::default()
    };
    let triangles = ball(6);
    let grid = Arc::new(RayGrid::build(mesh_of(&triangles), &settings).unwrap());
    grid.prepare_for_single_rays();
    let transform = random_transform(Stream(1), 5, 100.0);
    let scene = Scene::new(vec![Instance::new(grid, transform)]).unwrap();

    // Each ray aims at a vertex, where several triangles tie, and some ranges start or end there.
    let mut rays = Vec::new();
    for item in 0..4000 {
        let stream = Stream(2);
        let choices = Choices { stream, item };
        let target = transform.transform_point3(choices.one_of(0, &triangles)[0]);
        let away = choices.one_of(1, &[0.01, 1.0, 500.0]) * random_point(Stream(3), item);
        let [start, end] = choices.one_of(2, &[[0.0, f32::INFINITY], [0.5, 1.0], [1.0, 9.0]]);
        rays.push(Ray {
            start,
            end,
            ..Ray::new(target + away, -away)
        });
    }

    for back_faces in [BackFaces::Hit, BackFaces::Cull] {
        let request = CastRequest {
            back_faces,
            ..CastRequest::new(&rays)
        };
        let filter = request.filter_of(0);
        for (ray, outcome) in rays.iter().zip(scene.cast_request(&request)) {
            let nearest = scene.cast(ray, HitQuery::Nearest, filter).unwrap();
            assert_eq!(Outcome::from(nearest), outcome, "{ray:?}");
            let any = scene.cast(ray, HitQuery::Any, filter).unwrap();
            assert_eq!(any.is_some(), nearest.is_some());
        }
    }
}
