//! Ray grids as a back end of Bevy's picking.

use super::characters::Character;
use super::fixtures::spawn_cubes;
use crate::harness::{Game, PICTURE_SIDE};
use bevy::camera::NormalizedRenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::picking::pointer::{Location, PointerId, PointerInteraction, PointerLocation};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_gridworks::prelude::*;

/// The place of a unit cube whose face towards the camera is at `z`.
fn with_front_at(z: f32) -> Transform {
    Transform::from_xyz(0.0, 0.0, z - 0.5)
}

#[test]
fn a_pointer_picks_what_its_camera_can_see() {
    let mut game = Game::with_renderer(default(), (RayGridPlugin, RayGridPickingPlugin));
    let picture = game.spawn_camera(Transform::from_xyz(0.1, 0.2, 20.0));
    let places = [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0].map(with_front_at);
    let [
        all_holes,
        hidden,
        elsewhere,
        ignored,
        glass,
        solid,
        _covered,
    ] = spawn_cubes(&mut game, places);
    let net = game.add_asset(StandardMaterial {
        base_color: Color::NONE,
        alpha_mode: AlphaMode::Mask(0.5),
        ..default()
    });
    game.insert(all_holes, RayMaterial(net));
    game.insert(solid, (Visibility::Hidden, HitWhenHidden));
    game.insert(hidden, Visibility::Hidden);
    game.insert(elsewhere, RenderLayers::layer(3));
    game.insert(ignored, Pickable::IGNORE);
    let see_through = Pickable {
        should_block_lower: false,
        is_hoverable: true,
    };
    game.insert(glass, see_through);

    // Bevy makes no ray for any pointer without a primary window.
    game.spawn(PrimaryWindow);
    let location = Location {
        target: NormalizedRenderTarget::Image(picture.into()),
        position: Vec2::splat(PICTURE_SIDE as f32 / 2.0),
    };
    let pointer = game.spawn((PointerId::Touch(7), PointerLocation::new(location)));
    game.frames(4);

    let interaction: PointerInteraction = game.wait_for(pointer);
    let mut picked = Vec::new();
    for (entity, hit) in interaction.iter() {
        assert_eq!(hit.normal, Some(Vec3::Z));
        assert_eq!(hit.extra_as::<RayHit>().unwrap().entity, *entity);
        let front_z = hit.position.unwrap().z.round();
        picked.push((*entity, front_z));
    }
    assert_eq!(picked, [(glass, 5.0), (solid, 3.0)]);
}

#[test]
fn a_pointer_picks_a_character_in_its_pose_and_a_buffers_triangles() {
    let mut game = Game::with_renderer(default(), (RayGridPlugin, RayGridPickingPlugin));
    let picture = game.spawn_camera(Transform::from_xyz(0.1, 0.2, 20.0));
    let character = Character::spawn(&mut game);
    let corners = [Vec3::NEG_X, Vec3::X, Vec3::Y].map(|corner| corner.with_z(-5.0));
    let sheet = game.create_storage_buffer(bytemuck::cast_slice(&corners));
    let sheet = game.spawn(BufferRayTarget::new(sheet));

    game.spawn(PrimaryWindow);
    let location = Location {
        target: NormalizedRenderTarget::Image(picture.into()),
        position: Vec2::splat(PICTURE_SIDE as f32 / 2.0),
    };
    let pointer = game.spawn((PointerId::Touch(7), PointerLocation::new(location)));
    for (x, expected) in [(0.0, character.body), (3.0, sheet), (0.0, character.body)] {
        game.insert(character.joints[0], Transform::from_xyz(x, -1.0, 0.0));
        game.wait_for_matching::<PointerInteraction>(pointer, |interaction| {
            interaction.first().is_some_and(|pick| pick.0 == expected)
        });
    }
    assert_eq!(game.errors(), []);
}
