//! A GPU builds the same bytes as the CPU, or leaves the work to it.

use crate::shapes::{Triangle, ball, mesh_of, pile, quad, slivers};
use crate::strategies::{config, meshes, settings};
use glam::Vec3;
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_gpu::testing::{backends, baseline_device, devices};
use gridworks_gpu::{
    AnyDevice, Backend, Buffer, BufferSlice, Choice, Count, Device, GpuError, Place, Readback,
    Recorder, wgpu,
};
use gridworks_raygrid::{
    ExpansionRule, GpuGridBuilder, GridBuilder, GridParts, GridPlan, GridSettings, RayGrid,
    RayGridError,
};
use proptest::prelude::*;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Builds every subgrid on the builder's device, however small it is.
fn build_all_subgrids<D: Device>(
    builder: &mut GpuGridBuilder<D>,
    mesh: &TriangleMesh,
    settings: &GridSettings,
) -> RayGrid {
    let mut plan = GridPlan::new(mesh.clone(), settings).unwrap();
    for subgrid in 0..plan.subgrid_count() {
        let triangles = plan.triangles(subgrid);
        let buffer = Buffer::from_slice(builder.device(), "test.triangles", triangles).unwrap();
        let slice = BufferSlice::new(&*buffer, triangles.len() as u32);
        let parts = builder.build_from_buffer(slice, settings).unwrap();
        plan.insert(subgrid, parts).unwrap();
    }
    plan.finish()
}

#[track_caller]
fn assert_same_grid(found: &RayGrid, expected: &RayGrid) {
    assert_eq!(found.subgrids().len(), expected.subgrids().len());
    for (found, expected) in found.subgrids().zip(expected.subgrids()) {
        assert_eq!(found.layout, expected.layout);
        assert_eq!(found.cells.len(), expected.cells.len());
        assert!(found.references == expected.references);
        assert!(found.entries == expected.entries);
        assert!(found.cells == expected.cells);
    }
}

/// All tests share the builders, so each also runs on buffers that another has left dirty.
#[track_caller]
fn assert_builds_alike(mesh: &TriangleMesh, settings: &GridSettings) {
    static BUILDERS: LazyLock<Mutex<Vec<GpuGridBuilder<AnyDevice>>>> = LazyLock::new(|| {
        let builders = devices().iter().map(GpuGridBuilder::new);
        Mutex::new(builders.map(Result::unwrap).collect())
    });
    let expected = RayGrid::build(mesh.clone(), settings).unwrap();
    let mut builders = BUILDERS.lock().unwrap_or_else(PoisonError::into_inner);
    for builder in builders.iter_mut() {
        assert_same_grid(&build_all_subgrids(builder, mesh, settings), &expected);
    }
}

fn ball_on_plane(split_count: usize, plane_side: f32) -> Vec<Triangle> {
    let plane = quad(1, 0.0).map(|corners| corners.map(|corner| corner * plane_side / 2.0));
    [&ball(split_count)[..], &plane].concat()
}

fn only_subgrid(triangles: &[Triangle]) -> GridParts {
    let grid = RayGrid::build(mesh_of(triangles), &GridSettings::default()).unwrap();
    assert_eq!(grid.subgrids().len(), 1);
    grid.subgrids().next().unwrap().clone()
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn a_gpu_builds_the_same_bytes_as_the_cpu(mesh in meshes(), settings in settings()) {
        assert_builds_alike(&mesh, &settings);
    }
}

#[test]
fn deep_octrees_and_subgrids_are_built_alike() {
    for plane_side in [50.0, 1e5] {
        let mesh = mesh_of(&ball_on_plane(4, plane_side));
        assert_builds_alike(&mesh, &GridSettings::default());
    }
}

#[test]
fn a_list_longer_than_any_loop_is_built_alike() {
    let settings = GridSettings {
        top_density: 0.0,
        leaf_density: 0.0,
        ..Default::default()
    };
    assert_builds_alike(&mesh_of(&pile()), &settings);
}

#[test]
fn a_mesh_beyond_the_budget_is_built_alike() {
    let settings = GridSettings {
        top_density: 50.0,
        leaf_density: 1e4,
        merge_threshold: 0.0,
        expansion_rounds: 0,
        ..Default::default()
    };
    assert_builds_alike(&mesh_of(&slivers(1000, Stream(2))), &settings);
}

#[test]
fn the_least_device_builds_step_by_step_without_waiting() {
    let device = baseline_device();
    let triangles = slivers(300, Stream(1));
    let buffer = Buffer::from_slice(device, "test.triangles", &triangles).unwrap();
    let slice = BufferSlice::new(&*buffer, triangles.len() as u32);
    let settings = GridSettings {
        expansion_rule: ExpansionRule::Subset,
        ..Default::default()
    };

    let mut builder = GpuGridBuilder::new(device).unwrap();
    let mut readback = Readback::new(device);
    let mut last_words: Option<Vec<Vec<u32>>> = None;
    while !builder.is_finished() {
        let submitted = device.submit(|recorder| {
            match &last_words {
                Some(words) => builder.record_step(recorder, words)?,
                None => builder.record_start(recorder, slice, &settings)?,
            }
            readback.request_ranges(recorder, 0, (), &builder.wanted_ranges())?;
            // The triangles have been copied, so the caller may do this.
            recorder.clear(&buffer, buffer.capacity_bytes());
            Ok::<_, RayGridError>(())
        });
        submitted.unwrap();

        // This stands for the frames that pass.
        while !readback.have_all_arrived() {
            device.raw().poll(wgpu::PollType::Poll).unwrap();
            std::thread::yield_now();
        }
        last_words = Some(readback.take().unwrap().words().unwrap());
    }

    let parts = builder.take_grid(last_words.unwrap()).unwrap();
    let grid = RayGrid::from_subgrids(mesh_of(&triangles), vec![parts]).unwrap();
    let expected = RayGrid::build(mesh_of(&triangles), &settings).unwrap();
    assert_same_grid(&grid, &expected);
}

#[test]
fn triangles_are_read_in_place_with_a_stored_count() {
    let triangles = ball(2);
    // Each item has a word ahead of its triangle, and one after it.
    let mut words = Vec::new();
    for corners in &triangles {
        words.push(f32::NAN);
        words.extend(bytemuck::cast_slice::<Vec3, f32>(corners));
        words.push(f32::NAN);
    }

    for device in devices() {
        let buffer = Buffer::from_slice(device, "test.items", &words).unwrap();
        let counts = Buffer::from_slice(device, "test.counts", &[100u32, 129]).unwrap();
        let mut builder = GpuGridBuilder::new(device).unwrap();
        let mut build_with_count_at = |word| {
            let count = Count::Indirect {
                storage: &*counts,
                word,
                max: 128,
            };
            let slice = BufferSlice::new(&*buffer, count);
            let slice = slice.with_offset(4).with_stride(44);
            builder.build_from_buffer(slice, &GridSettings::default())
        };

        let above_max = RayGridError::TrianglesAboveMax {
            count: 129,
            max_count: 128,
        };
        assert_eq!(build_with_count_at(1), Err(above_max));
        assert!(build_with_count_at(0).unwrap() == only_subgrid(&triangles[..100]));
    }
}

#[test]
fn a_bad_triangle_in_a_buffer_is_named() {
    for device in devices() {
        let mut builder = GpuGridBuilder::new(device).unwrap();
        for bad in [f32::NAN, f32::NEG_INFINITY, 2e12] {
            let mut triangles = ball(3);
            triangles[300][2].y = bad;
            triangles[400][0].x = bad;
            let buffer = Buffer::from_slice(device, "test.triangles", &triangles).unwrap();
            let slice = BufferSlice::new(&*buffer, triangles.len() as u32);
            let built = builder.build_from_buffer(slice, &GridSettings::default());
            assert_eq!(built, Err(RayGridError::TriangleTooFar { index: 300 }));
        }

        let stepped = device.submit(|recorder| builder.record_step(recorder, &[vec![0; 12]]));
        assert_eq!(stepped, Err(RayGridError::BuildOutOfStep));
    }
}

#[test]
fn the_cpu_builds_what_a_device_has_no_room_for() {
    let mesh = mesh_of(&ball(3));
    let settings = GridSettings::default();
    let expected = RayGrid::build(mesh.clone(), &settings).unwrap();
    for device in devices() {
        // These fail at the upload and while splitting.
        for max_bytes in [2048, 32 << 10] {
            let device = device.with_max_buffer_bytes(max_bytes);
            let mut builder = GpuGridBuilder::new(&device).unwrap();
            assert_same_grid(&builder.build(mesh.clone(), &settings).unwrap(), &expected);
        }
    }
}

#[test]
fn a_grid_builder_uses_the_place_that_is_chosen() {
    let mesh = mesh_of(&ball(2));
    let settings = GridSettings::default();
    let expected = RayGrid::build(mesh.clone(), &settings).unwrap();
    for backend in backends() {
        let builder = GridBuilder::default();
        // The CPU is the quicker for so small a mesh.
        for (place, gpu_count) in [(Place::Fastest, 0), (Place::Gpu, 1), (Place::Cpu, 1)] {
            builder.choose(backend.into(), place);
            assert_same_grid(&builder.build(mesh.clone(), &settings).unwrap(), &expected);
            assert_eq!(builder.gpu_subgrid_count(), gpu_count);
        }
        assert!(!builder.has_fallback());
    }
}

#[test]
fn a_grid_builder_without_its_device_says_so_once_and_uses_the_cpu() {
    let builder = GridBuilder::default();
    let missing = Choice {
        backend: Backend::Wgpu,
        card: Some(999),
    };
    builder.choose(missing, Place::Gpu);

    let build = || builder.build(mesh_of(&ball(1)), &GridSettings::default());
    assert!(build().is_ok());
    let cause = builder.take_fallback().cause;
    assert!(matches!(cause, Some(GpuError::NoDevice { .. })));
    assert!(build().is_ok());
    assert!(!builder.has_fallback());
    assert!(builder.open().is_err());
}
