//! Reading a volume's voxels: heights, ids and rays in systems, and regions on the GPU.

use super::fixtures::{GREEN, RED, WATER, edit, id_at_point, meadow, recipe, spawn_volume};
use crate::harness::Game;
use bevy::image::ToExtents;
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureFormat};
use bevy_gridworks::data::Map;
use bevy_gridworks::flood::FieldSample;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Layer, Texel, VolumeInput, VolumeRecipe, map_of_image};

/// Ground of 8 x 8 texels that rises by 1 with each column, under water up to a height of 2.
fn flooded_ramp() -> VolumeInput {
    let mut heights = Vec::new();
    for index in 0..64u16 {
        let column = index % 8;
        heights.extend((100 * column).to_ne_bytes());
    }
    let image = Image::new(
        UVec2::splat(8).to_extents(),
        TextureDimension::D2,
        heights,
        TextureFormat::R16Uint,
        default(),
    );

    let ramp = Layer {
        height_scale: 0.01,
        ..Layer::new("ramp")
    };
    let water = Layer {
        ids: f64::from(WATER).into(),
        ..Layer::new(2.0)
    };
    let recipe = VolumeRecipe {
        layers: vec![ramp, water],
        voxel_size: Some(0.5),
        ..recipe()
    };
    let map = map_of_image(&image).unwrap();
    recipe.with_maps([("ramp", map)]).unwrap()
}

#[test]
fn queries_take_points_of_the_world_without_a_renderer() {
    let mut game = Game::without_renderer(default(), VolumePlugin);
    // The maps' columns run along -Z, a unit apart.
    let place = Transform::from_xyz(10.0, 100.0, 0.0)
        .with_rotation(Quat::from_rotation_y(90f32.to_radians()))
        .with_scale(Vec3::splat(2.0));
    let volume = spawn_volume(&mut game, flooded_ramp(), place);
    game.frames(2);
    let voxels: VolumeVoxels = game.wait_for(volume);

    for (z, expected) in [
        (0.5, None),
        (-0.5, Some(100.0)),
        (-3.5, Some(106.0)),
        (-7.5, Some(114.0)),
        (f32::NAN, None),
    ] {
        let height = voxels.ground_height(Vec2::new(11.0, z));
        assert_eq!(height.map(f32::round), expected, "at z = {z}");
    }
    for (y, expected) in [(99.5, Some(GREEN)), (100.5, Some(WATER)), (104.5, None)] {
        let id = id_at_point(&voxels, Vec3::new(11.5, y, -0.5));
        assert_eq!(id, expected, "at y = {y}");
    }

    let ray = Ray3d::new(Vec3::new(11.5, 103.5, 5.0), Dir3::NEG_Z);
    let hit = voxels.cast_ray(ray, 100.0).unwrap();
    assert_eq!(hit.voxel, IVec3::new(2, 3, 1));
    assert_eq!(hit.face, IVec3::NEG_X);
    assert_eq!(hit.id, GREEN);
    let expected_point = Vec3::new(11.5, 103.5, -2.0);
    assert!(hit.point.distance(expected_point) < 1e-3, "{hit:?}");
    assert!(hit.normal.distance(Vec3::Z) < 1e-3, "{hit:?}");

    let hit_on_any_class = voxels.cast_ray_where(ray, 100.0, |_| true).unwrap();
    assert_eq!(hit_on_any_class.id, WATER);
    assert_eq!(voxels.cast_ray(ray, 6.9), None);
}

#[test]
fn voxels_lie_alike_on_all_axes_and_may_have_a_height_of_their_own() {
    let mut game = Game::without_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(8), ());
    let voxels: VolumeVoxels = game.wait_for(volume);
    assert_eq!(voxels.voxel_at(Vec3::splat(2.5)), IVec3::splat(2));
    assert_eq!(voxels.center_of(IVec3::ZERO), Vec3::splat(0.5));

    let coarse = VolumeRecipe {
        layers: vec![Layer::new("a")],
        voxel_size: Some(30.0),
        voxel_height: Some(0.5),
        ..default()
    };
    let coarse = coarse.with_maps([("a", Map::from_fn(2, 2, |_, _| 412.4))]);
    let volume = spawn_volume(&mut game, coarse.unwrap(), ());
    let voxels: VolumeVoxels = game.wait_for(volume);
    assert_eq!([voxels.voxel_size(), voxels.voxel_height()], [30.0, 0.5]);
    assert_eq!(voxels.ground_height(Vec2::splat(59.0)), Some(412.5));
}

/// Level ground, except for one texel whose bottom is above its top.
fn texel_with_one_mistake(x: u32, z: u32) -> Texel {
    let bottom = if x == 2 && z == 2 { 5 } else { 0 };
    Texel::new(GREEN, bottom, 1)
}

#[test]
fn a_bad_texel_from_a_function_is_reported_once() {
    let mut game = Game::without_renderer(default(), VolumePlugin);
    let input = recipe().with_function([512; 2], 0, |chunk| {
        vec![chunk.layer(texel_with_one_mistake)]
    });
    let volume = spawn_volume(&mut game, input.unwrap(), ());

    let voxels: VolumeVoxels = game.wait_for(volume);
    assert_eq!(voxels.top(IVec2::splat(2)), None);
    assert_eq!(
        game.error_of(volume),
        "layer 1: at [2, 2] the bottom, 5, is above the top, 1"
    );
}

const REGION_MIN: IVec3 = IVec3::new(-4, -7, 10);
const REGION_SIZE: UVec3 = UVec3::new(64, 16, 12);

/// What the region's `field` holds in the middle of voxel (20, 7, 16), above the meadow.
fn sample_above_meadow(world: &World, field: Entity) -> Option<FieldSample> {
    let place_in_region = Vec3::new(24.5, 14.5, 6.5);
    let values = world.get::<DistanceFieldValues>(field)?;
    values.at(place_in_region - REGION_SIZE.as_vec3() / 2.0)
}

#[test]
fn a_region_follows_edits_on_the_gpu_and_feeds_a_field() {
    let mut game = Game::with_renderer(default(), (VolumePlugin, FloodPlugin));
    let volume = spawn_volume(&mut game, meadow(40), ());
    let kept_image = game.reserve_asset::<Image>();
    let gpu_only_image = game.reserve_asset::<Image>();
    game.spawn(VoxelRegion {
        keeps_data: false,
        ..VoxelRegion::new(volume, REGION_MIN, REGION_SIZE, gpu_only_image.clone())
    });
    let kept_region = VoxelRegion::new(volume, REGION_MIN, REGION_SIZE, kept_image.clone());
    let field = DistanceField {
        axes: FieldAxes::Xyz,
        outputs: FieldOutputs::VALUES,
        ..FieldSites::Labels(kept_image.clone()).into()
    };
    let field = game.spawn((kept_region, field));

    let sample = game.wait_for_some(|world| sample_above_meadow(world, field));
    assert_eq!(sample.distance, 8.0);
    assert_eq!(sample.label, u32::from(GREEN));

    let nearer_voxel = VoxelShape::Voxel(IVec3::new(20, 4, 16));
    edit(&mut game, volume, Brush::Set(RED), nearer_voxel);
    game.wait_until(|world| match sample_above_meadow(world, field) {
        Some(sample) => sample.distance == 3.0 && sample.label == u32::from(RED),
        None => false,
    });

    let voxels: VolumeVoxels = game.wait_for(volume);
    let expected = voxels.region(REGION_MIN, REGION_SIZE).unwrap().ids::<u32>();
    assert!(game.read_image::<u32>(&gpu_only_image) == expected);
    assert!(game.read_image::<u32>(&kept_image) == expected);
    assert!(game.asset(&gpu_only_image).data.is_none());

    let huge = VoxelRegion::new(volume, REGION_MIN, UVec3::splat(2000), kept_image);
    let huge = game.spawn(huge);
    assert!(game.error_of(huge).contains("2000 x 2000 x 2000 must hold"));
}
