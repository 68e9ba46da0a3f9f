//! Games that compile in the background, as they do by default.

use super::all_jobs::AllJobs;
use super::buffer_jobs::{spawn_jobs, zeros};
use super::cameras::{EYE, spawn_outlined_cube};
use crate::harness::{Game, headless_engine};
use crate::lod::fixtures::{live_cloud, red_wall, settled_info};
use crate::raygrid::characters::Character;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy_gridworks::prelude::*;

fn default_game() -> Game {
    let engine = headless_engine(default(), default()).set(RenderPlugin::default());
    Game::new((engine, GridworksPlugins))
}

fn has_compiled(world: &mut World) -> bool {
    world.resource::<KernelProgress>().is_done()
}

/// Moving meshes, filters and shapes each have kernels of their own.
fn query_a_character(game: &mut Game) {
    Character::spawn(game);
    let nobody = game.spawn(());
    let cast = ShapeQuery::cast(Sphere::new(0.5), Vec3::Y * 100.0, Dir3::NEG_Y);
    let mut batch = ShapeBatch::default();
    batch.queries.push(cast.ignoring(nobody));
    let batch = game.spawn(batch);
    game.wait_for_matching(batch, |found: &ShapeBatchHits| {
        found.hits.iter().any(Option::is_some)
    });
}

/// Gives each job work, and checks its results and the picture.
fn use_every_job(game: &mut Game) {
    let jobs = AllJobs::spawn(game);
    spawn_outlined_cube(game);
    let picture = game.spawn_camera((EYE, Tonemapping::None));

    let live = game.spawn((LiveCloud::default(), Visibility::Hidden));
    live_cloud(game, live).append(red_wall(10));

    let items = GpuSlice::new(zeros(game)).with_count(4);
    spawn_jobs(game, &items);
    let unaligned_rays = items.with_offset(4);
    let hits = zeros(game);
    game.spawn(BufferRays::from_slice(unaligned_rays, hits));

    jobs.assert_results(game);
    jobs.assert_field_image(game);
    query_a_character(game);
    assert_eq!(settled_info(game, live).point_count, 100);

    // The cube's outline, and the cloud behind it.
    let places = [[32, 25], [32, 17]];
    let is_drawn = (0..1000).any(|_| game.hues(&picture, &places) == "gr");
    assert!(is_drawn);
    assert!(game.errors().is_empty(), "{:?}", game.errors());
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "Bevy compiles in the frame there")]
fn after_the_start_no_job_compiles_a_kernel() {
    let mut game = default_game();
    assert!(!has_compiled(game.world_mut()));
    game.wait_until(has_compiled);
    let kernel_count = game.resource::<KernelProgress>().kernel_count();

    use_every_job(&mut game);
    assert_eq!(
        game.resource::<KernelProgress>().kernel_count(),
        kernel_count
    );
}

#[test]
fn work_that_comes_before_its_kernels_is_not_lost() {
    use_every_job(&mut default_game());
}
