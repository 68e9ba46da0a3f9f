//! Meshes and settings that are hard on a grid.

use glam::Vec3;
use gridworks_core::{TriangleMesh, random::Stream};
use gridworks_gpu::WgpuDevice;
use gridworks_raygrid::{ExpansionRule, GridSettings};
use proptest::prelude::*;
use std::sync::LazyLock;

pub static DEVICE: LazyLock<WgpuDevice> = LazyLock::new(|| WgpuDevice::request().unwrap());

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

/// A point in the cube from -1 to 1.
pub fn somewhere(stream: Stream, index: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| 2.0 * stream.unit(3 * index + axis) as f32 - 1.0))
}

pub fn slivers(count: u32, stream: Stream) -> Vec<[Vec3; 3]> {
    let sliver = |i| {
        let end = somewhere(stream, 2 * i).signum() + 0.2 * somewhere(stream, 2 * i + 1);
        [-end.signum(), end, end + 1e-3 * somewhere(stream, 2 * i)]
    };
    (0..count).map(sliver).collect()
}

/// Scattered, flat, on a lattice, degenerate, repeated, long and thin, or one giant among dwarfs; at any scale and place.
pub fn meshes() -> impl Strategy<Value = TriangleMesh> {
    let count = prop_oneof![1 => 0..3u32, 5 => 3..400u32];
    (0..7u32, count, 0..1000u64, -5..=5i32, prop::sample::select(&[0.0f32, 0.0, 300.0][..])).prop_map(
        |(kind, count, seed, power, offset)| {
            let stream = Stream(seed);
            let scattered = |i: u32, size: f32| {
                [1, 2, 3].map(|corner| somewhere(stream, 4 * i) + size * somewhere(stream, 4 * i + corner))
            };
            let triangle = |i: u32| match kind {
                0 => scattered(i, 0.2),
                1 => scattered(i, 0.1).map(|corner| corner.with_y(0.25)),
                2 => scattered(i, 0.3).map(|corner| (corner * 4.0).round() / 4.0),
                3 => scattered(i, 0.2).map(|corner| {
                    if i.is_multiple_of(3) { corner } else { scattered(i, 0.2)[(corner.x > 0.0) as usize] }
                }),
                4 => scattered(i % 5, 0.4),
                _ => scattered(i, if i == 0 { 3.0 } else { 0.1 })
                    .map(|corner| if i == 0 { corner } else { corner * 0.02 }),
            };
            let triangles = if kind == 6 { slivers(count, stream) } else { (0..count).map(triangle).collect() };
            let placed: Vec<_> =
                triangles.iter().map(|corners| corners.map(|corner| (corner + offset) * 10f32.powi(power))).collect();
            TriangleMesh::from_triangles(&placed).unwrap()
        },
    )
}

pub fn settings() -> impl Strategy<Value = GridSettings> {
    let of = |values: &'static [f32]| prop::sample::select(values);
    (of(&[0.0, 0.12, 2.0]), of(&[0.0, 2.4, 2.4, 12.0]), of(&[0.0, 0.995, 1.0]), any::<bool>(), 0..4u32).prop_map(
        |(top_density, leaf_density, merge_threshold, subset, expansion_rounds)| GridSettings {
            top_density,
            leaf_density,
            merge_threshold,
            expansion_rule: if subset { ExpansionRule::Subset } else { ExpansionRule::PerPrimitive },
            expansion_rounds,
        },
    )
}
