//! The CPU against the rule and against brute force, and the GPU against the CPU.

use gridworks_core::random::Stream;
use gridworks_flood::{Field, FloodError, FloodMode, GpuFlood, MAX_LABEL, MAX_SIDE, Site, Sites, flood};
use gridworks_gpu::{Device, WgpuDevice};
use proptest::prelude::*;
use std::sync::{LazyLock, Mutex};

static DEVICE: LazyLock<WgpuDevice> = LazyLock::new(|| WgpuDevice::request().unwrap());
/// Shared, so that every test also runs on buffers that another size has left dirty.
static GPU: LazyLock<Mutex<GpuFlood<WgpuDevice>>> = LazyLock::new(|| Mutex::new(GpuFlood::new(&*DEVICE).unwrap()));

fn flood_on<D: Device>(device: &D, gpu: &mut GpuFlood<D>, sites: &Sites, mode: FloodMode) -> Field {
    gpu.upload(sites).unwrap();
    let run = device.run(|recorder| {
        gpu.record(recorder, mode);
        Ok::<_, FloodError>(())
    });
    run.and_then(|_| gpu.read_field()).unwrap()
}

/// The field, once every back end has given the same one.
fn agreed(sites: &Sites, mode: FloodMode) -> Field {
    let field = flood(sites, mode);
    let on_gpu = flood_on(&*DEVICE, &mut GPU.lock().unwrap(), sites, mode);
    assert!(on_gpu == field, "wgpu differs from the CPU at {:?}", sites.size());
    field
}

fn scatter(size: [u32; 2], count: u32, seed: u64) -> Vec<Site> {
    let bits = |i| Stream(seed).bits(i);
    (0..count).map(|i| Site { texel: [bits(2 * i) % size[0], bits(2 * i + 1) % size[1]], label: i }).collect()
}

fn square(a: [u32; 2], b: [u32; 2]) -> u32 {
    a[0].abs_diff(b[0]).pow(2) + a[1].abs_diff(b[1]).pow(2)
}

fn texels([width, height]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

/// The `Jump` rule, word for word.
fn by_the_rule(size: [u32; 2], points: &[Site]) -> Vec<Option<[u32; 2]>> {
    let mut known: Vec<_> = texels(size).map(|at| points.iter().any(|site| site.texel == at).then_some(at)).collect();
    let longest = size[0].max(size[1]) as i32;
    for length in [1].into_iter().chain([64, 32, 16, 8, 4, 2, 1].into_iter().filter(|&length| length < longest)) {
        let nearest = |at: [u32; 2]| {
            let offsets = (0..9).map(|i| [(i % 3 - 1) * length, (i / 3 - 1) * length]);
            let neighbours = offsets.map(|by| [0, 1].map(|axis| at[axis].wrapping_add_signed(by[axis])));
            let sites = neighbours
                .filter(|&[x, y]| x < size[0] && y < size[1])
                .filter_map(|[x, y]| known[(y * size[0] + x) as usize]);
            sites.min_by_key(|&site| (square(site, at), site[1], site[0]))
        };
        known = texels(size).map(nearest).collect();
    }
    known
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_size_follows_the_rule(width in 1..90u32, height in 1..90u32, count in 0..40u32, seed in 0..1000u64) {
        let points = scatter([width, height], count, seed);
        let sites = Sites::from_points([width, height], points.clone()).unwrap();
        let found: Vec<_> = agreed(&sites, FloodMode::Jump).texels().map(|nearest| Some(nearest?.site)).collect();
        prop_assert_eq!(found, by_the_rule([width, height], &points));
        agreed(&sites, FloodMode::JumpRefined);
    }
}

#[test]
fn nearly_every_texel_has_its_true_nearest_site() {
    let (size, points) = ([480, 270], scatter([480, 270], 150, 5));
    for mode in [FloodMode::Jump, FloodMode::JumpRefined] {
        let field = agreed(&Sites::from_points(size, points.clone()).unwrap(), mode);
        let exact = |at| points.iter().map(|site| square(site.texel, at)).min();
        let wrong = texels(size).filter(|&at| field.nearest(at).map(|nearest| nearest.squared_distance) != exact(at));
        assert!(wrong.count() <= 13, "more than 0.01% of texels are wrong in {mode:?}");
    }
}

#[test]
fn a_mask_without_sites_has_none_everywhere() {
    let field = agreed(&Sites::from_mask([33, 7], |_, _| None).unwrap(), FloodMode::Jump);
    assert!(field.texels().all(|nearest| nearest.is_none()));
    assert_eq!(field.to_images().distance, [f32::MAX; 33 * 7]);
}

#[test]
fn an_outline_two_wide_around_one_texel_has_twelve() {
    let field =
        agreed(&Sites::from_mask([9, 9], |x, y| (x == 4 && y == 4).then_some(0)).unwrap(), FloodMode::JumpRefined);
    assert_eq!(field.texels().flatten().filter(|nearest| (1..=4).contains(&nearest.squared_distance)).count(), 12);
}

#[test]
fn a_site_at_the_origin_reaches_the_end_of_the_longest_field() {
    for size in [[MAX_SIDE, 2], [2, MAX_SIDE]] {
        let sites = Sites::from_points(size, [9, 4].map(|label| Site { texel: [0, 0], label }).into()).unwrap();
        let far = agreed(&sites, FloodMode::Jump).nearest(size.map(|side| side - 1)).unwrap();
        assert_eq!((far.site, far.label, far.squared_distance), ([0, 0], 4, (MAX_SIDE - 1).pow(2) + 1));
    }
}

#[test]
fn bad_sites_and_sizes_are_named() {
    let site = |x, label| vec![Site { texel: [0, 0], label: 0 }, Site { texel: [x, 0], label }];
    assert!(matches!(Sites::from_points([4, 4], site(4, 0)), Err(FloodError::SiteOutside { index: 1, .. })));
    assert!(matches!(
        Sites::from_points([4, 4], site(3, MAX_LABEL + 1)),
        Err(FloodError::LabelTooHigh { index: 1, .. })
    ));
    assert!(matches!(Sites::from_mask([0, 4], |_, _| None), Err(FloodError::BadSize { .. })));
    assert!(matches!(Sites::from_mask([u32::MAX, 4], |_, _| None), Err(FloodError::BadSize { .. })));
}
