//! The holes and sides of `StandardMaterial`, held to the picture that Bevy draws.

use super::fixtures::{cast, wait_for_hit};
use crate::harness::{Game, PICTURE_SIDE};
use bevy::asset::RenderAssetUsages;
use bevy::camera::ScalingMode;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_gridworks::prelude::*;

/// A white image of 3 x 2 texels with uneven alphas, which repeats along u and is mirrored along v.
fn lace() -> Image {
    let texels = [0, 255, 90, 255, 30, 200].map(|alpha| [255, 255, 255, alpha]);
    let size = Extent3d {
        width: 3,
        height: 2,
        ..default()
    };
    let mut image = Image::new(
        size,
        TextureDimension::D2,
        texels.concat(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::MirrorRepeat,
        ..ImageSamplerDescriptor::linear()
    });
    image
}

/// Spawns a square from -1 to 1 in x and y with holes, and gives its material too.
fn spawn_curtain(game: &mut Game, image: Image) -> (Entity, Handle<StandardMaterial>) {
    let image = game.add_asset(image);
    let material = game.add_asset(StandardMaterial {
        base_color: Color::WHITE.with_alpha(0.9),
        base_color_texture: Some(image),
        alpha_mode: AlphaMode::Mask(0.45),
        uv_transform: Affine2::from_scale_angle_translation(Vec2::splat(2.0), 0.4, Vec2::X / 7.0),
        unlit: true,
        ..default()
    });
    let mesh = Mesh3d(game.add_asset(Mesh::from(Rectangle::new(2.0, 2.0))));
    let curtain = game.spawn((
        mesh,
        MeshMaterial3d(material.clone()),
        MeshRayTarget::default(),
    ));
    (curtain, material)
}

/// A ray through the centre of each pixel of a camera that sees just the curtain.
fn pixel_rays() -> Vec<Ray3d> {
    let coordinate = |pixel: usize| (2 * pixel + 1) as f32 / PICTURE_SIDE as f32 - 1.0;
    let mut rays = Vec::new();
    for y in 0..PICTURE_SIDE {
        for x in 0..PICTURE_SIDE {
            let origin = Vec3::new(coordinate(x), -coordinate(y), 3.0);
            rays.push(Ray3d::new(origin, Dir3::NEG_Z));
        }
    }
    rays
}

#[test]
fn rays_pass_through_a_mask_wherever_bevy_draws_nothing() {
    let mut game = Game::with_renderer(default(), RayGridPlugin);
    let (curtain, material) = spawn_curtain(&mut game, lace());
    let picture = game.spawn_camera(Transform::from_xyz(0.0, 0.0, 3.0));
    let camera = game.single_with::<Camera>();
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical {
            viewport_height: 2.0,
        },
        ..OrthographicProjection::default_3d()
    };
    game.insert(camera, (Projection::from(projection), Msaa::Off));
    game.wait_for::<RayTarget>(curtain);
    game.frames(3);
    let pixels = game.read_image(&picture);
    let is_drawn: Vec<bool> = pixels.iter().map(is_bright).collect();
    let drawn_count = is_drawn.iter().filter(|&&is_drawn| is_drawn).count();
    assert!((is_drawn.len() / 4..3 * is_drawn.len() / 4).contains(&drawn_count));

    for run_on in [RunOn::Cpu, RunOn::RenderGraph] {
        game.resource_mut::<RayGridSettings>().run_on = run_on;
        let batch = game.spawn(RayBatch::new(pixel_rays()));
        let has_hits = |results: &RayBatchHits| results.hits.iter().any(Option::is_some);
        let results = game.wait_for_matching(batch, has_hits);
        let pairs = results.hits.iter().zip(&is_drawn);
        let wrong_count = pairs
            .filter(|&(hit, &drawn)| hit.is_some() != drawn)
            .count();
        assert!(wrong_count <= is_drawn.len() / 200, "{wrong_count}");
        game.despawn(batch);
    }

    let hole = pixel_rays()[is_drawn.iter().position(|is_drawn| !is_drawn).unwrap()];
    game.set_asset(&material, StandardMaterial::default());
    wait_for_hit(&mut game, hole);
    assert_eq!(game.errors(), []);
}

fn is_bright(pixel: &[u8; 4]) -> bool {
    pixel[0] > 128
}

#[test]
fn a_mask_that_cannot_be_read_is_reported_and_sides_are_hit_as_asked() {
    let mut game = Game::without_renderer(default(), (bevy::mesh::MeshPlugin, RayGridPlugin));
    game.init_asset::<Image>().init_asset::<StandardMaterial>();
    let without_data = Image {
        data: None,
        ..lace()
    };
    let (curtain, _) = spawn_curtain(&mut game, without_data);
    assert!(game.error_of(curtain).contains("MAIN_WORLD"));

    let at_front = Ray3d::new(Vec3::Z, Dir3::NEG_Z);
    let at_back = Ray3d::new(Vec3::NEG_Z, Dir3::Z);
    assert!(cast(game.world_mut(), at_back).is_some());
    let sides_hit = |game: &mut Game, back_faces| {
        game.frames(2);
        game.run_system(move |rays: RayGridCast| {
            [at_front, at_back].map(|ray| rays.back_faces(back_faces).any(ray).is_some())
        })
    };
    assert_eq!(sides_hit(&mut game, BackFaces::AsDrawn), [true, false]);

    // Bevy then culls what was the front.
    game.insert(curtain, Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
    assert_eq!(sides_hit(&mut game, BackFaces::AsDrawn), [false, true]);

    let double_sided = game.add_asset(StandardMaterial {
        cull_mode: None,
        ..default()
    });
    game.insert(curtain, RayMaterial(double_sided));
    assert_eq!(sides_hit(&mut game, BackFaces::AsDrawn), [true, true]);
    assert_eq!(sides_hit(&mut game, BackFaces::Cull), [true, false]);
}
