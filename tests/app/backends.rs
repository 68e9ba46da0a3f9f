//! One setting moves all five jobs to another back end.

use crate::harness::{Game, errors_in};
use crate::raygrid::down_at;
use crate::volume::{meadow, spawn_world};
use bevy::prelude::*;
use bevy_gridworks::data::{PointCloud, TriangleMesh};
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::RayGrid;
use gridworks_gpu::testing::backends;

struct Jobs {
    world: Entity,
    cloud: Entity,
    field: Entity,
    batch: Entity,
}

fn spawn_jobs(game: &mut Game, backend: GridworksBackend) -> Jobs {
    let run_on = RunOn::OwnGpu;
    game.insert_resource(backend)
        .insert_resource(VoxelLodSettings { run_on, ..default() })
        .insert_resource(VolumeSettings { run_on, ..default() })
        .insert_resource(BroadphaseSettings { run_on, ..default() })
        .insert_resource(FloodSettings { run_on })
        .insert_resource(RayGridSettings { run_on, ..default() });
    let world = spawn_world(game, meadow(20), VoxelListing::default());
    let wall: Vec<_> = (0..90_000).map(|i| Vec3::new((i % 300) as f32, (i / 300) as f32, 0.0) / 10.0).collect();
    let wall = PointCloud { colors: vec![[255, 0, 0]; wall.len()], ..wall.into() };
    let cloud = VoxelCloud(game.add(CloudAsset::new(&wall).unwrap()));
    let floor = TriangleMesh::from_triangles(&[[Vec3::NEG_X, Vec3::Z, Vec3::X]]).unwrap();
    let floor = RayTarget(game.add(RayGrid::build(floor, &default()).unwrap().into()));
    game.spawn(floor);
    game.world_mut().spawn_batch([BroadphaseBox::cube(1.0); 4]);
    let field =
        DistanceField::from_points(UVec2::splat(64), [FieldSite::new(Vec2::ZERO, 5)]).with_outputs(FieldOutputs::ALL);
    Jobs { world, cloud: game.spawn(cloud), field: game.spawn(field), batch: game.spawn(RayBatch::new([down_at(0.0)])) }
}

fn assert_results(game: &mut Game, Jobs { world, cloud, field, batch }: &Jobs) {
    let listed: ListedVoxels = game.wait_for(*world);
    assert_eq!(listed.iter().map(Vec::len).collect::<Vec<_>>(), [20 * 20 * 20 - 18 * 18 * 18, 20 * 20]);
    assert_eq!(game.wait_for::<VoxelCloudInfo>(*cloud).point_count, 90_000);
    let sample = game.wait_for::<DistanceFieldValues>(*field).at(Vec3::new(-28.5, 27.5, 0.0)).unwrap();
    assert_eq!((sample.distance, sample.label), (5.0, 5));
    assert_eq!(game.until(|all| *all.get::<RayHits>(*batch)?.hits.first()?).distance, 10.0);
    game.until(|all| (all.resource::<Overlaps>().len() == 6).then_some(()));
}

#[test]
fn every_back_end_serves_an_app_without_a_renderer() {
    for backend in backends().into_iter().chain([Backend::Auto, Backend::Cpu]) {
        let mut game = Game::without_renderer(default(), GridworksPlugins);
        let jobs = spawn_jobs(&mut game, backend.into());
        assert_results(&mut game, &jobs);
        if backend != Backend::Cpu {
            [Job::Broadphase, Job::RayGrid].into_iter().for_each(|job| game.assert_used_gpu(job));
        }
        assert_eq!(game.errors(), [], "{backend}");
    }
}

#[test]
fn the_results_of_every_back_end_reach_the_renderer() {
    for backend in backends() {
        let mut game = Game::with_renderer(default(), GridworksPlugins);
        let jobs = spawn_jobs(&mut game, backend.into());
        let picture = game.camera(Transform::from_xyz(15.0, 15.0, 30.0));
        assert_results(&mut game, &jobs);
        let distances = game.wait_for::<DistanceFieldImages>(jobs.field).distance.unwrap();
        assert_eq!(
            (game.read_image::<f32>(&distances)[4 * 64 + 3], game.hues(&picture, &[[32, 20]])),
            (5.0, "r".into())
        );
    }
}

#[test]
fn a_card_that_is_not_there_is_an_error_of_each_job_until_another_is_chosen() {
    let mut game = Game::without_renderer(default(), GridworksPlugins);
    let jobs = spawn_jobs(&mut game, GridworksBackend { backend: Backend::Cuda, card: Some(99) });
    game.until(|all| (errors_in(all).len() >= Job::ALL.len()).then_some(()));
    game.frames(8);
    let is_named =
        |job| game.errors().iter().filter(|error| error.job == job && error.cause.contains("CUDA")).count() == 1;
    assert!(Job::ALL.into_iter().all(is_named), "{:?}", game.errors());
    game.insert_resource(GridworksBackend::from(Backend::Cpu));
    assert_results(&mut game, &jobs);
}

#[test]
fn a_listing_past_its_limit_is_refused() {
    for backend in [Backend::Wgpu, Backend::Cpu] {
        let mut game = Game::without_renderer(default(), VolumePlugin);
        game.insert_resource(GridworksBackend::from(backend))
            .insert_resource(VolumeSettings { run_on: RunOn::OwnGpu, ..default() });
        let world = spawn_world(&mut game, meadow(20), VoxelListing { max_voxels: 2000 });
        assert!(game.error_of(world).contains("more voxels than the 2000"));
    }
}
