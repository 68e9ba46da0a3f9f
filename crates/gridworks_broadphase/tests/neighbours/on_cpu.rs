//! The CPU's index against brute force.

use crate::scenes::{Scene, all_scenes, cloud, layered, scatter};
use glam::Vec3;
use gridworks_broadphase::neighbours::{
    MAX_K, NeighbourBatch, NeighbourError, NeighbourIndex, NeighbourQuery, Neighbourhoods,
};
use std::ops::ControlFlow;

const NO_POINT: u32 = u32::MAX;

/// Holds some of the points of `scene` to brute force, in each of the batches.
fn assert_batches_match(scene: &Scene, batches: &[NeighbourBatch]) {
    let index = scene.index();
    let mut found = Neighbourhoods::default();
    for &batch in batches {
        let answered = index.neighbours_of_all(batch, None, |_, _| true, &mut found);
        answered.unwrap();
        assert_eq!(found.len(), scene.positions.len());

        for (point, &position) in scene.positions.iter().enumerate().step_by(5) {
            let query = NeighbourQuery::at(position).with_radius(batch.radius);
            let mut expected = scene.brute_force(query.with_mask(batch.mask), point as u32);
            if scene.layers_of(point) == 0 {
                expected.clear();
            }
            let has_more = batch.wants_all && expected.len() > batch.k as usize;
            expected.truncate(batch.k as usize);
            assert_eq!(
                found.of(point),
                expected,
                "{} {point} {batch:?}",
                scene.name
            );
            assert_eq!(found.count(point).has_more(), has_more);
        }
    }
}

#[test]
fn batches_match_brute_force() {
    for scene in all_scenes() {
        let batches = [
            NeighbourBatch::nearest(8),
            NeighbourBatch::nearest(1).with_mask(6),
            NeighbourBatch::within(scene.radius, 12),
            NeighbourBatch::nearest(20).with_radius(scene.radius),
        ];
        assert_batches_match(&scene, &batches);
    }
}

#[test]
fn single_queries_match_brute_force() {
    for scene in all_scenes() {
        let index = scene.index();
        for (step, position) in (0..).zip(scatter(20, 12)) {
            let query = NeighbourQuery::at(position * step as f32).with_mask(1 + step % 7);
            let mut expected = scene.brute_force(query, NO_POINT);
            expected.retain(|neighbour| neighbour.index % 3 != 0);
            let accept = |point| point % 3 != 0;

            let nearest = index.nearest(query, accept).unwrap();
            assert_eq!(nearest, expected.first().copied(), "{}", scene.name);
            for k in [0, 5, 17, MAX_K] {
                let found = index.k_nearest(query, k, accept).unwrap();
                assert_eq!(found, expected[..expected.len().min(k as usize)]);
            }
            expected.retain(|neighbour| neighbour.distance_squared <= 9.0);
            assert_eq!(index.within(query.with_radius(3.0), accept), Ok(expected));
        }
    }
}

#[test]
fn a_batch_at_other_places_takes_a_mask_and_a_filter_for_each() {
    let scene = layered();
    let mut places = Vec::from_iter(scatter(21, 40).map(|point| point * 9.0));
    places[1].z = f32::NAN;
    let masks = Vec::from_iter((0..40).map(|place| place % 5));
    let mut found = Neighbourhoods::default();
    let batch = NeighbourBatch::nearest(3);
    let accept = |place, point| place % 2 != point % 2;
    let index = scene.index();
    let answered = index.neighbours_at(&places, batch, Some(&masks), accept, &mut found);
    answered.unwrap();

    for place in 0..places.len() {
        let query = NeighbourQuery::at(places[place]).with_mask(masks[place]);
        let mut expected = scene.brute_force(query, NO_POINT);
        expected.retain(|neighbour| accept(place as u32, neighbour.index));
        expected.truncate(3);
        assert_eq!(found.of(place), expected);
    }
    assert!(found.count(1).is_invalid());
    let error = NeighbourError::InvalidQueries { count: 1 };
    assert_eq!(found.check(), Err(error));
}

#[test]
fn points_that_are_not_valid_are_reported_unless_they_are_absent() {
    let error = NeighbourError::InvalidPoints {
        count: 3,
        first: 10,
    };
    assert_eq!(layered().index().check(), Err(error));
    assert_eq!(cloud(10).index().check(), Ok(()));
}

#[test]
fn the_nearest_in_a_pile_take_few_tests() {
    let index = Scene::new("pile", 1.0, vec![Vec3::ONE; 5000]).index();
    let mut test_count = 0;
    let found = index.k_nearest(NeighbourQuery::at(Vec3::ZERO), 2, |_| {
        test_count += 1;
        true
    });
    assert_eq!(found.unwrap()[1].index, 1);
    assert!(test_count <= 32, "{test_count}");
}

#[test]
fn a_visit_stops_when_it_is_asked_to() {
    let mut visit_count = 0;
    let query = NeighbourQuery::at(Vec3::ZERO);
    let visited = cloud(200).index().visit_within(query, |_| {
        visit_count += 1;
        ControlFlow::Break(())
    });
    assert_eq!((visited, visit_count), (Ok(()), 1));
}

#[test]
fn an_index_that_is_built_again_forgets_its_points() {
    let mut index = layered().index();
    let scene = cloud(20);
    index.build(&scene.positions, None).unwrap();
    let query = NeighbourQuery::at(Vec3::ZERO);
    let expected = scene.brute_force(query, NO_POINT);
    assert_eq!(index.within(query, |_| true), Ok(expected));
    assert_eq!(index.check(), Ok(()));
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let mut index = NeighbourIndex::default();
    let query = NeighbourQuery::at(Vec3::ZERO);
    let k = MAX_K + 1;
    let refused = index.k_nearest(query, k, |_| true);
    assert_eq!(refused, Err(NeighbourError::BadK { k }));
    for k in [0, k] {
        let refused = NeighbourBatch::nearest(k).check();
        assert_eq!(refused, Err(NeighbourError::BadK { k }));
    }
    for radius in [-1.0, f32::NAN, f32::MAX] {
        let refused = index.within(query.with_radius(radius), |_| true);
        assert!(matches!(refused, Err(NeighbourError::BadRadius { .. })));
        assert!(NeighbourBatch::within(radius, 8).check().is_err());
    }
    let refused = index.nearest(NeighbourQuery::at(Vec3::NAN), |_| true);
    assert_eq!(refused, Err(NeighbourError::InvalidQueries { count: 1 }));
    let refused = index.build(&[Vec3::ZERO], Some(&[]));
    assert!(matches!(refused, Err(NeighbourError::WrongLength { .. })));
}
