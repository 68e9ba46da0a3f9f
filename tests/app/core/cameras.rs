//! Everything that is drawn, in every kind of camera.

use crate::harness::{Game, PICTURE_SIDE, headless_engine};
use crate::lod::fixtures::{red_wall, spawn_cloud};
use crate::volume::fixtures::{meadow, settle_volume, spawn_volume};
use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::app::Plugins;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{Hdr, MainPassResolutionOverride, RenderTarget};
use bevy::core_pipeline::Core3d;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::material::OpaqueRendererMethod;
use bevy::pbr::ScreenSpaceTransmission;
use bevy::prelude::*;
use bevy::render::camera::TemporalJitter;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::view::ExtractedView;
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy_gridworks::prelude::*;

/// From here the red wall fills the middle of the picture, from pixel 13 to 51 each way.
pub const EYE: Transform = Transform::from_xyz(15.0, 15.0, 60.0);

fn game_with_red_wall<M>(plugins: impl Plugins<M>) -> Game {
    let mut game = Game::with_renderer(default(), (GridworksPlugins, plugins));
    game.set_ambient_light(1000.0);
    let cloud = spawn_cloud(&mut game, CloudAsset::new(&red_wall(300)).unwrap());
    game.wait_for::<VoxelCloudInfo>(cloud);
    game
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum CameraKind {
    Default,
    NoMsaa,
    Hdr,
    DepthPrepass,
    Taa,
    Deferred,
}

impl CameraKind {
    /// Every kind. `Deferred` is last, because the test changes a material for it.
    const ALL: [Self; 6] = [
        Self::Default,
        Self::NoMsaa,
        Self::Hdr,
        Self::DepthPrepass,
        Self::Taa,
        Self::Deferred,
    ];

    fn apply(self, game: &mut Game, camera: Entity) {
        match self {
            Self::Default => {}
            Self::NoMsaa => game.insert(camera, Msaa::Off),
            Self::Hdr => game.insert(camera, Hdr),
            Self::DepthPrepass => game.insert(camera, DepthPrepass),
            Self::Taa => game.insert(camera, (Msaa::Off, TemporalAntiAliasing::default())),
            Self::Deferred => game.insert(camera, (Msaa::Off, DepthPrepass, DeferredPrepass)),
        }
    }
}

/// Spawns a blue cube with a green outline before the wall's middle, and returns its material.
pub fn spawn_outlined_cube(game: &mut Game) -> Handle<StandardMaterial> {
    let mesh = game.add_asset(Cuboid::from_length(6.0).into());
    let material = game.add_asset(StandardMaterial {
        reflectance: 0.0,
        ..Color::from(LinearRgba::BLUE).into()
    });
    game.spawn((
        Mesh3d(mesh),
        MeshMaterial3d(material.clone()),
        FloodOutline::new(LinearRgba::GREEN, 4.0),
        Transform::from_xyz(15.0, 15.0, 4.0),
    ));
    material
}

/// Spawns a camera that sees nothing, and draws over `picture` without clearing it.
fn spawn_overlay_camera(game: &mut Game, picture: &Handle<Image>, msaa: Msaa) -> Entity {
    let camera = Camera {
        order: 1,
        clear_color: ClearColorConfig::None,
        ..default()
    };
    game.spawn((
        Camera3d::default(),
        camera,
        RenderTarget::Image(picture.clone().into()),
        RenderLayers::layer(1),
        Tonemapping::None,
        msaa,
    ))
}

#[test]
fn a_cloud_a_volume_and_an_outline_show_in_every_kind_of_camera_and_under_a_second_one() {
    let mut game = game_with_red_wall(());
    // The volume's top edge runs across the wall's foot.
    let volume = spawn_volume(&mut game, meadow(30), Transform::from_xyz(0.0, 2.0, 1.0));
    let cube_material = spawn_outlined_cube(&mut game);
    // The cube, its outline, the wall, the volume and the background.
    let places = [[32, 32], [32, 25], [32, 17], [32, 56], [4, 4]];

    for kind in CameraKind::ALL {
        if kind == CameraKind::Deferred {
            let mut materials = game.resource_mut::<Assets<StandardMaterial>>();
            let mut material = materials.get_mut(&cube_material).unwrap();
            material.opaque_render_method = OpaqueRendererMethod::Deferred;
        }
        let picture = game.spawn_camera((EYE, Tonemapping::None));
        let camera = game.single_with::<Camera>();
        kind.apply(&mut game, camera);
        settle_volume(&mut game, volume);
        game.frames(6);
        assert_eq!(game.hues(&picture, &places), "bgrg.", "{kind:?}");

        let msaa: Msaa = game.wait_for(camera);
        let overlay_camera = spawn_overlay_camera(&mut game, &picture, msaa);
        if kind == CameraKind::Hdr {
            game.insert(overlay_camera, Hdr);
        }
        game.frames(6);
        let hues = game.hues(&picture, &places);
        assert_eq!(hues, "bgrg.", "{kind:?}, under a second camera");

        for camera in game.entities_with::<Camera>() {
            game.despawn(camera);
        }
    }
    assert_eq!(game.errors(), []);
}

#[test]
fn a_cloud_shows_through_glass() {
    let mut game = game_with_red_wall(());
    let pane = game.add_asset(Rectangle::new(8.0, 8.0).into());
    let glass = game.add_asset(StandardMaterial {
        specular_transmission: 1.0,
        perceptual_roughness: 0.0,
        reflectance: 0.0,
        ..default()
    });
    game.spawn((
        Mesh3d(pane),
        MeshMaterial3d(glass),
        Transform::from_xyz(15.0, 15.0, 20.0),
    ));
    let picture = game.spawn_camera((
        EYE,
        Tonemapping::None,
        Msaa::Off,
        ScreenSpaceTransmission::default(),
    ));
    game.frames(6);
    assert_eq!(game.hues(&picture, &[[32, 32], [32, 17], [4, 4]]), "rr.");
}

#[test]
fn clouds_are_drawn_before_the_sky_whatever_order_the_schedule_would_pick() {
    let engine = headless_engine(default(), default()).disable::<PipelinedRenderingPlugin>();
    let mut app = App::new();
    app.add_plugins((engine, VoxelLodPlugin));
    app.finish();

    let graph = app.sub_app(RenderApp).get_schedule(Core3d).unwrap().graph();
    let (draw_clouds, ..) = graph
        .systems
        .iter()
        .find(|(_, system, _)| system.name().ends_with("draw_clouds"))
        .unwrap();
    let mut later_names = Vec::new();
    for node in graph.dependency().neighbors(draw_clouds.into()) {
        later_names.push(graph.get_node_name(&node));
    }

    for pass in ["render_sky", "main_transmissive_pass_3d"] {
        let is_later = later_names.iter().any(|name| name.contains(pass));
        assert!(is_later, "{later_names:?}");
    }
}

#[test]
fn a_cloud_follows_the_jitter_of_the_main_pass() {
    let mut game = game_with_red_wall(());
    let jitter = TemporalJitter {
        offset: Vec2::new(-10.0, 0.0),
    };
    let picture = game.spawn_camera((EYE, Msaa::Off, jitter));
    assert_eq!(game.hues(&picture, &[[18, 32], [26, 32], [58, 32]]), ".rr");
}

#[test]
fn a_cloud_follows_the_resolution_of_the_main_pass() {
    let mut game = game_with_red_wall(half_resolution_plugin);
    let picture = game.spawn_camera((EYE, Msaa::Off));
    assert_eq!(game.hues(&picture, &[[8, 8], [24, 24], [32, 32]]), "rr.");
}

fn half_resolution_plugin(app: &mut App) {
    let system = halve_resolution.in_set(RenderSystems::PrepareAssets);
    app.sub_app_mut(RenderApp).add_systems(Render, system);
}

fn halve_resolution(
    mut commands: Commands,
    views: Query<Entity, (With<ExtractedView>, With<Camera3d>)>,
) {
    let size = UVec2::splat(PICTURE_SIDE as u32 / 2);
    for view in &views {
        commands
            .entity(view)
            .insert(MainPassResolutionOverride(size));
    }
}

/// `scripts/test` finds these tests by the module's name, and runs them where there is a card.
mod on_a_card {
    use super::*;
    use crate::harness::pixel_index;
    use bevy::light::Atmosphere;
    use bevy::light::atmosphere::ScatteringMedium;
    use bevy::pbr::AtmosphereSettings;

    #[test]
    #[ignore = "it needs an NVIDIA card, since Mesa's software driver crashes on Bevy's sky"]
    fn a_cloud_lies_in_the_haze_of_the_sky() {
        let mut game = game_with_red_wall(());
        let medium = game.add_asset(ScatteringMedium::default());
        game.spawn(Atmosphere::earth(medium));
        let sun = DirectionalLight {
            illuminance: 40_000.0,
            ..default()
        };
        game.spawn((sun, Transform::default().looking_to(Vec3::NEG_Y, Vec3::X)));
        let picture = game.spawn_camera((
            EYE,
            Tonemapping::None,
            Msaa::Off,
            AtmosphereSettings::default(),
        ));
        game.frames(6);

        let pixels = game.read_image::<[u8; 4]>(&picture);
        let [_, _, sky_blue, _] = pixels[pixel_index([4, 4])];
        let [wall_red, _, wall_blue, _] = pixels[pixel_index([32, 17])];
        assert!(sky_blue > 100, "{sky_blue}");
        assert!(wall_red > 200, "{wall_red}");
        // Drawn after the sky's pass, the wall would be pure red. With that pass blind to it, it
        // would be washed out.
        assert!((1..60).contains(&wall_blue), "{wall_blue}");
    }
}
