//! What all jobs do alike with a user's buffers.

use crate::harness::{Game, errors_in, in_own_process};
use bevy::prelude::*;
use bevy::render::storage::ShaderBuffer;
use bevy_gridworks::GpuBuffer;
use bevy_gridworks::prelude::*;

const MAX_COUNT: u32 = 4;

fn count_buffer(count: u32) -> ShaderBuffer {
    ShaderBuffer::new(&count.to_le_bytes(), default())
}

pub fn zeros(game: &mut Game) -> Handle<ShaderBuffer> {
    game.add_asset(ShaderBuffer::with_size(1024, default()))
}

/// Up to [`MAX_COUNT`] items of zeros, as many as `counter` says.
fn counted_zeros(game: &mut Game, counter: impl Into<GpuBuffer>) -> GpuSlice {
    GpuSlice::new(zeros(game)).with_count(GpuCount::stored_up_to(counter, 0, MAX_COUNT))
}

/// Spawns each of the four components that hold buffers. All their buffers are assets.
pub fn spawn_jobs(game: &mut Game, items: &GpuSlice) -> [Entity; 4] {
    let search = BufferSearch::from_slice(items.clone(), zeros(game), zeros(game));
    let rays = BufferRays::from_slice(items.clone(), zeros(game));
    let field = DistanceField::from_buffer(UVec2::splat(8));
    let indirect = GpuIndirect::new(zeros(game));
    let listing = BufferListing::new(UVec2::splat(2), items.clone(), zeros(game), indirect);
    [
        game.spawn(search),
        game.spawn(rays),
        game.spawn((field, BufferSites::points(items.clone()))),
        game.spawn(listing),
    ]
}

#[track_caller]
fn assert_excess_is_reported(game: &mut Game, entity: Entity, excess_count: u32) {
    let error = game.error_of(entity);
    let expected = format!("is {excess_count} above its maximum");
    assert!(error.contains(&expected), "{error}");
}

#[test]
fn a_stored_count_above_its_maximum_is_reported_once_and_again_after_it_was_mended() {
    let mut game = Game::with_renderer(default(), GridworksPlugins);
    let counter = game.add_asset(count_buffer(MAX_COUNT + 3));
    let items = counted_zeros(&mut game, counter.clone());
    let jobs = spawn_jobs(&mut game, &items);
    let mut cloud = LiveCloud::default();
    cloud.append_buffer(items);
    let cloud = game.spawn(cloud);

    assert_excess_is_reported(&mut game, cloud, 3);
    for entity in jobs {
        assert_excess_is_reported(&mut game, entity, 3);
    }

    // Another excess is the same fault.
    for count in [MAX_COUNT + 9, MAX_COUNT] {
        game.set_asset(&counter, count_buffer(count));
        game.frames(8);
    }
    assert_eq!(game.errors().len(), 5, "{:?}", game.errors());

    game.set_asset(&counter, count_buffer(MAX_COUNT + 3));
    game.wait_until(|world| errors_in(world).len() == 9);
}

#[test]
fn jobs_whose_buffers_are_all_assets_outlive_a_lost_device() {
    let test = "core::buffer_jobs::jobs_whose_buffers_are_all_assets_outlive_a_lost_device";
    in_own_process(test, || {
        let mut game = Game::with_fragile_device();
        let counter = game.add_asset(count_buffer(MAX_COUNT));
        let items = counted_zeros(&mut game, counter.clone());
        let kept_jobs = spawn_jobs(&mut game, &items);

        let raw_counter = game.create_storage_buffer(&MAX_COUNT.to_le_bytes());
        let items = counted_zeros(&mut game, raw_counter);
        let lost_jobs = spawn_jobs(&mut game, &items);
        game.frames(8);

        game.lose_device();
        for entity in lost_jobs {
            assert!(game.error_of(entity).contains("lost with the device"));
        }

        // Only a job that runs on the new device can find this.
        game.set_asset(&counter, count_buffer(MAX_COUNT + 2));
        for entity in kept_jobs {
            assert_excess_is_reported(&mut game, entity, 2);
        }
    });
}
