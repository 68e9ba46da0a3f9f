//! A user's shader that searches through `neighbours_wgsl`.

use crate::gpu_index::{GpuIndex, on_cpu};
use crate::scenes::{Scene, cloud, layered};
use gridworks_broadphase::neighbours::{
    IndexSettings, NeighbourBatch, NeighbourError, PointSlices, neighbours_wgsl,
};
use gridworks_gpu::testing::baseline_device;
use gridworks_gpu::{BufferSlice, Device, KernelSource, Recorder, WgpuDevice, WgslFile};

const MASK: u32 = 5;

const USER_SHADER: &str = "
    struct Seen { count: u32, index_sum: u32, plain_count: u32, third: u32, is_capped: u32 }
    @group(0) @binding(0) var<uniform> radius: f32;
    @group(0) @binding(4) var<storage, read_write> results: array<Seen>;

    @compute @workgroup_size(256)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x >= neighbours_point_count() {
            return;
        }
        var query = neighbours_query_of(id.x);
        query.radius = radius;
        query.mask = 5u;

        var seen: Seen;
        var search = neighbours_within(query);
        while neighbours_next_group(&search) {
            while neighbours_next_in_group(&search) {
                seen.count += 1u;
                seen.index_sum += neighbours_index_of(search.found.slot) + search.found.index;
            }
        }
        seen.is_capped = u32(neighbours_is_capped(&search));

        search = neighbours_within(query);
        while neighbours_next(&search) {
            seen.plain_count += 1u;
        }

        var nearest = neighbours_nearest(query, 7u);
        seen.third = neighbours_get(&nearest, 2u).index;
        results[neighbours_index_of(id.x)] = seen;
    }";

/// What the shader's `Seen` holds for each point.
fn run_user_shader(gpu: &GpuIndex<WgpuDevice>, scene: &Scene, radius: f32) -> Vec<[u32; 5]> {
    let root = WgslFile::from_text((neighbours_wgsl(0, 1) + USER_SHADER).leak());
    let source = KernelSource::new("test.main", &[], root, &[]);
    let kernel = gpu.device.compile(&source).unwrap();

    let count = scene.positions.len();
    let results = gpu.upload(&vec![[0u32; 5]; count]);
    let [items, words, summary] = gpu.index.buffers().unwrap();
    let ran = gpu.device.run(|recorder| {
        recorder.launch(
            &kernel,
            count as u32,
            &radius,
            &[items, words, summary, &results],
        );
        Ok::<_, NeighbourError>(())
    });
    ran.unwrap();
    results.read(count).unwrap()
}

#[test]
fn a_users_shader_finds_what_the_cpu_does() {
    let scene = layered();
    let found = on_cpu(&scene, NeighbourBatch::within(2.5, 100).with_mask(MASK));
    let mut expected = Vec::new();
    for neighbours in found.iter() {
        let count = neighbours.len() as u32;
        let index_sum: u32 = neighbours.iter().map(|neighbour| neighbour.index).sum();
        let third = neighbours
            .get(2)
            .map_or(u32::MAX, |neighbour| neighbour.index);
        expected.push([count, 2 * index_sum, count, third, 0]);
    }

    let mut gpu = GpuIndex::new(baseline_device());
    for settings in [IndexSettings::default(), IndexSettings::grid(2.5)] {
        gpu.build(&scene, settings);
        assert_eq!(run_user_shader(&gpu, &scene, 2.5), expected);
        assert_eq!(gpu.summary().invalid_query_count, 0);
    }
}

#[test]
fn a_users_shader_learns_of_the_cap_and_a_rebuild_keeps_the_report() {
    let scene = cloud(300);
    let mut gpu = GpuIndex::new(baseline_device());
    let settings = IndexSettings::default().with_max_tests(100);
    gpu.build(&scene, settings);
    for [count, _, _, _, is_capped] in run_user_shader(&gpu, &scene, 100.0) {
        assert!(count < 132 && is_capped == 1);
    }
    let capped = gpu.summary().check();
    assert!(matches!(
        capped,
        Err(NeighbourError::Capped { count: 600.. })
    ));

    let positions = gpu.upload(&scene.positions);
    let points = PointSlices::from(BufferSlice::<WgpuDevice>::new(&positions, 300));
    let index = &mut gpu.index;
    gpu.device
        .run(|recorder| index.record_rebuild(recorder, points, settings))
        .unwrap();
    assert_eq!(gpu.summary().check(), capped);
}

#[test]
fn a_radius_past_the_grids_finds_nothing_and_is_reported() {
    let scene = cloud(20);
    let mut gpu = GpuIndex::new(baseline_device());
    for radius in [2.1, -1.0, f32::NAN] {
        gpu.build(&scene, IndexSettings::grid(2.0));
        assert_eq!(
            run_user_shader(&gpu, &scene, radius)[0],
            [0, 0, 0, u32::MAX, 0]
        );
        let error = NeighbourError::InvalidQueries { count: 3 * 20 };
        assert_eq!(gpu.summary().check(), Err(error));
    }
}
