//! Triangles in the user's GPU buffers as targets, through [`BufferRayTarget`].

use super::fixtures::{RAY_HEIGHT, cast, down_at, wait_for_hit};
use crate::harness::{BufferKind, Game, UserPass, UserPasses, passes_around};
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferUsages};
use bevy::render::renderer::RenderQueue;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::Ray;

const LOGGED_FRAMES: u32 = 6;

/// In frame `n`, from 0, it writes `n` triangles above each other, and their count of vertices. The
/// vertices are 16 bytes apart, after the count and the frame.
const RAISE_WGSL: &str = "
    struct Sheet { count: u32, frame: u32, vertices: array<vec3f> }
    @group(0) @binding(0) var<storage, read_write> sheet: Sheet;

    @compute @workgroup_size(1)
    fn raise() {
        let frame = min(sheet.frame, 9u);
        for (var index = 0u; index < frame; index++) {
            sheet.vertices[3u * index] = vec3(-1.0, f32(index + 1u), 0.0);
            sheet.vertices[3u * index + 1u] = vec3(0.0, f32(index + 1u), 1.0);
            sheet.vertices[3u * index + 2u] = vec3(1.0, f32(index + 1u), 0.0);
        }
        sheet.count = 3u * frame;
        sheet.frame++;
    }";

/// Logs the sheet's frame less the triangle of the one hit, for [`LOGGED_FRAMES`].
const LOG_WGSL: &str = "
    @group(0) @binding(0) var<storage, read> sheet: array<u32>;
    @group(0) @binding(1) var<storage, read> hit: array<u32>;
    @group(0) @binding(2) var<storage, read_write> log: array<u32>;

    @compute @workgroup_size(1)
    fn append() {
        if log[0] < 6u {
            log[0]++;
            log[log[0]] = sheet[1] - hit[6];
        }
    }";

/// One triangle at `height`, which `down_at(0.0)` hits.
fn triangle_at(height: f32) -> [Vec3; 3] {
    [Vec3::NEG_X, Vec3::Z, Vec3::X].map(|corner| corner.with_y(height))
}

fn vertex_buffer(game: &Game, vertices: &[Vec3]) -> Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
    game.create_buffer(usage, bytemuck::cast_slice(vertices))
}

fn move_triangle(game: &Game, buffer: &Buffer, height: f32) {
    let queue = game.resource::<RenderQueue>();
    queue.write_buffer(buffer, 0, bytemuck::cast_slice(&triangle_at(height)));
}

fn height_of(hit: Option<RayHit>) -> Option<f32> {
    Some(RAY_HEIGHT - hit?.distance)
}

#[test]
fn rays_from_a_buffer_meet_the_triangles_that_a_pass_has_written_in_the_same_frame() {
    let passes = passes_around(RayGridSystems::Render);
    let mut game = Game::with_renderer(default(), (RayGridPlugin, passes));
    let sheet = game.zeroed_buffer(BufferKind::Asset, 16 * 31, BufferUsages::STORAGE);
    let vertices = GpuSlice::new(sheet.clone())
        .with_offset(16)
        .with_stride(16)
        .with_count(GpuCount::stored(sheet.clone(), 0));
    game.spawn(BufferRayTarget::new(vertices).with_read_back(ReadBack::Never));

    let ray = Ray::new(down_at(0.0).origin, Vec3::NEG_Y);
    let rays = game.create_storage_buffer(bytemuck::bytes_of(&ray));
    let hits = game.create_storage_buffer(&[0; 32]);
    game.spawn(BufferRays::new(rays, hits.clone(), 1));
    game.assert_used_gpu(Job::RayGrid);

    let log = game.create_storage_buffer(&[0; 4 * (1 + LOGGED_FRAMES as usize)]);
    game.insert_resource(UserPasses {
        before: UserPass {
            wgsl: RAISE_WGSL.into(),
            buffers: vec![sheet.clone()],
            ..default()
        },
        after: UserPass {
            wgsl: LOG_WGSL.into(),
            buffers: vec![sheet, hits.into(), log.clone().into()],
            ..default()
        },
    });
    // After frame `n`, the sheet says `n + 1`, and the top triangle is `n - 1`. A miss is -1.
    assert_eq!(
        game.read_log(&log, LOGGED_FRAMES),
        [2; LOGGED_FRAMES as usize]
    );
    assert_eq!(cast(game.world_mut(), down_at(0.0)), None);
    assert_eq!(game.errors(), []);
}

#[test]
fn batches_follow_the_triangles_and_their_transform_wherever_they_run() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let vertices = vertex_buffer(&game, &triangle_at(0.0));
    let indices = game.create_storage_buffer(bytemuck::cast_slice(&[1u32, 2, 0]));
    let sheet = BufferRayTarget::new(vertices.clone()).with_indices(indices);
    let sheet = game.spawn((sheet, Transform::from_xyz(5.0, 0.5, 0.0)));
    let batch = game.spawn(RayBatch::new([down_at(5.0)]));

    for (height, run_on) in [
        (1.0, RunOn::Cpu),
        (2.0, RunOn::OwnGpu),
        (3.0, RunOn::RenderGraph),
    ] {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        game.frames(3);
        move_triangle(&game, &vertices, height);
        let result = game.wait_for_matching::<RayBatchHits>(batch, |result| {
            height_of(result.hits.first().copied().flatten()) == Some(height + 0.5)
        });
        let hit = result.hits[0].unwrap();
        assert_eq!((hit.entity, hit.normal), (sheet, Vec3::Y));
    }

    game.remove::<BufferRayTarget>(sheet);
    game.wait_for_matching::<RayBatchHits>(batch, |result| result.hits[0].is_none());
    assert!(!game.has::<CpuTriangles>(sheet));
    game.assert_idle(Job::RayGrid);
    assert_eq!(game.errors(), []);
}

#[test]
fn by_default_a_shot_after_a_long_pause_meets_recent_triangles() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let vertices = vertex_buffer(&game, &triangle_at(1.0));
    let sheet = game.spawn(BufferRayTarget::new(vertices.clone()));
    game.wait_for::<CpuTriangles>(sheet);
    game.frames(70);

    move_triangle(&game, &vertices, 2.0);
    game.wait_for_matching::<CpuTriangles>(sheet, |copy| *copy.triangles == [triangle_at(2.0)]);
    assert_eq!(height_of(cast(game.world_mut(), down_at(0.0))), Some(2.0));
    assert_eq!(game.errors(), []);
}

#[test]
fn triangles_can_be_read_back_only_while_the_cpu_casts_and_old_ones_are_reported() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let vertices = vertex_buffer(&game, &triangle_at(1.0));
    let sheet = BufferRayTarget::new(vertices.clone()).with_read_back(ReadBack::WhileCast);
    let sheet = game.spawn(sheet);
    assert_eq!(wait_for_hit(&mut game, down_at(0.0)).entity, sheet);
    move_triangle(&game, &vertices, 2.0);
    game.wait_until(|world| height_of(cast(world, down_at(0.0))) == Some(2.0));

    game.frames(20);
    game.assert_idle(Job::RayGrid);
    assert_eq!(game.errors(), []);
    move_triangle(&game, &vertices, 3.0);
    assert_eq!(height_of(cast(game.world_mut(), down_at(0.0))), Some(2.0));
    assert!(game.error_of(sheet).contains("frames old"));
    game.wait_until(|world| height_of(cast(world, down_at(0.0))) == Some(3.0));

    game.component_mut::<BufferRayTarget>(sheet).read_back = ReadBack::Always;
    game.frames(70);
    move_triangle(&game, &vertices, 4.0);
    game.wait_for_matching::<CpuTriangles>(sheet, |copy| *copy.triangles == [triangle_at(4.0)]);
    assert_eq!(height_of(cast(game.world_mut(), down_at(0.0))), Some(4.0));

    game.component_mut::<BufferRayTarget>(sheet).read_back = ReadBack::Never;
    game.frames(1);
    assert_eq!(cast(game.world_mut(), down_at(0.0)), None);
    assert_eq!(game.errors().len(), 1);
}

#[test]
fn bad_buffers_and_triangles_are_reported_and_the_rest_still_hit() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let batch = game.spawn(RayBatch::new([down_at(0.0)]));
    let mut triangles = [triangle_at(1.0), triangle_at(2.0)];
    triangles[1][0].x = f32::NAN;
    let vertices = GpuSlice::new(vertex_buffer(&game, triangles.as_flattened()));

    let too_short = game.spawn(BufferRayTarget::new(vertices.clone().with_count(9)));
    assert!(game.error_of(too_short).contains("`vertices` has 72 bytes"));
    let nowhere = Transform::from_xyz(f32::NAN, 0.0, 0.0);
    let lost = game.spawn((
        BufferRayTarget::new(vertices.clone().with_count(3)),
        nowhere,
    ));
    assert!(game.error_of(lost).contains("not finite"));

    for read_back in [ReadBack::Never, ReadBack::Always] {
        let sheet = game.spawn(BufferRayTarget::new(vertices.clone()).with_read_back(read_back));
        assert!(
            game.error_of(sheet)
                .starts_with("1 triangles are not finite")
        );
        let result = game.wait_for_matching::<RayBatchHits>(batch, |result| {
            result.hits[0].is_some_and(|hit| hit.entity == sheet)
        });
        assert_eq!(height_of(result.hits[0]), Some(1.0));
        game.despawn(sheet);
    }
}
