use crate::harness::Game;
use bevy::asset::RenderAssetUsages;
use bevy::image::ToExtents;
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureFormat};
use bevy_gridworks::prelude::*;

fn field(size: UVec2, points: [Vec2; 2]) -> DistanceField {
    DistanceField::from_points(size, points.into_iter().zip(7..).map(|(position, label)| FieldSite { position, label }))
}

fn assert_shows(game: &mut Game, entity: Entity, size: UVec2, points: [Vec2; 2]) {
    let images: DistanceFieldImages = game.wait_for(entity);
    let sites = game.read_image::<[f32; 2]>(&images.site);
    let [labels, distances] = [&images.label, &images.distance].map(|image| game.read_image::<f32>(image));
    assert_eq!(sites.len(), size.element_product() as usize);
    for (index, site) in sites.into_iter().enumerate() {
        let texel = UVec2::new(index as u32 % size.x, index as u32 / size.x).as_vec2();
        let nearest = points.map(|point| point.floor().distance(texel)).into_iter().fold(f32::MAX, f32::min);
        assert_eq!(Vec2::from(site), points[labels[index] as usize - 7].floor());
        assert!((distances[index] - nearest).abs() < 1e-3 && (Vec2::from(site).distance(texel) - nearest).abs() < 1e-3);
    }
}

#[test]
fn fields_follow_their_sites_and_sizes_on_each_back_end() {
    let mut game = Game::with_renderer(default(), FloodPlugin);
    let entities = [(); 2].map(|()| game.spawn(DistanceField::default()));
    for (run_on, size) in [
        (RunOn::RenderGraph, UVec2::new(64, 37)),
        (RunOn::Cpu, UVec2::new(128, 21)),
        (RunOn::RenderGraph, UVec2::new(128, 21)),
    ] {
        game.world_mut().resource_mut::<FloodSettings>().run_on = run_on;
        let shift = if run_on == RunOn::Cpu { 9.0 } else { 0.0 };
        let points = [
            [Vec2::new(0.5 + shift, 0.5), Vec2::new(50.2, 20.9)],
            [Vec2::new(63.9, 3.0), Vec2::new(8.0, 11.0 + shift)],
        ];
        entities
            .into_iter()
            .zip(points)
            .for_each(|(entity, points)| _ = game.world_mut().entity_mut(entity).insert(field(size, points)));
        entities.into_iter().zip(points).for_each(|(entity, points)| assert_shows(&mut game, entity, size, points));
    }
    game.assert_used_gpu(Job::Flood);
    game.assert_idle(Job::Flood);
    assert_eq!(game.errors(), []);
}

#[test]
fn a_field_follows_its_mask() {
    let mut game = Game::with_renderer(default(), FloodPlugin);
    let extent = UVec2::new(64, 9).to_extents();
    let mask =
        game.add(Image::new_fill(extent, TextureDimension::D2, &[0], TextureFormat::R8Unorm, RenderAssetUsages::all()));
    let entity = game.spawn(DistanceField::from_mask(mask.clone()));
    let images: DistanceFieldImages = game.wait_for(entity);
    assert_eq!(game.read_image::<f32>(&images.distance), [f32::MAX; 64 * 9]);

    game.world_mut().resource_mut::<Assets<Image>>().get_mut(&mask).unwrap().set_color_at(4, 4, Color::WHITE).unwrap();
    assert_eq!(
        game.read_image::<f32>(&images.distance).iter().filter(|distance| (0.5..2.1).contains(*distance)).count(),
        12
    );
}

#[test]
fn a_bad_field_is_reported_and_keeps_its_last_result() {
    let mut game = Game::with_renderer(default(), FloodPlugin);
    let (size, points) = (UVec2::new(64, 8), [Vec2::ONE, Vec2::new(40.0, 2.0)]);
    let entity = game.spawn(field(size, points));
    game.frames(2);
    game.world_mut().entity_mut(entity).insert(field(size, [Vec2::ONE, Vec2::NAN]));
    assert!(game.error_of(entity).starts_with("site 1 is not finite"));
    assert_shows(&mut game, entity, size, points);

    let empty = game.spawn(DistanceField::from_points(UVec2::new(0, 5), []));
    assert!(game.error_of(empty).contains("0 x 5"));
}

#[test]
fn without_a_renderer_a_field_is_ready_in_the_same_frame() {
    let mut game = Game::without_renderer(default(), FloodPlugin);
    let entity = game.spawn(field(UVec2::new(9, 7), [Vec2::ZERO, Vec2::new(8.0, 0.0)]));
    game.frames(1);
    let nearest = game.world().get::<DistanceFieldValues>(entity).unwrap().nearest([3, 4]).unwrap();
    assert_eq!((nearest.label, nearest.distance()), (7, 5.0));
}
