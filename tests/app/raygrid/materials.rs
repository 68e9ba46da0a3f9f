//! Materials that cast rays through `#import gridworks::raygrid`.

use super::characters::Character;
use crate::harness::{Game, PICTURE_SIDE};
use bevy::asset::uuid_handle;
use bevy::camera::ScalingMode;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, BufferUsages};
use bevy::render::renderer::RenderQueue;
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;
use bevy_gridworks::data::TriangleMesh;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::{RayGrid, RayGridMaterialPlugin, RaySceneBuffers};

/// The width and height of what the camera sees, in metres.
const VIEW_SIDE: f32 = 8.0;
/// The x of each place that is looked at, from left to right.
const COLUMNS: [f32; 4] = [-3.0, -1.0, 1.0, 3.0];
/// How far behind the quad a target is drawn green, and how far blue.
const NEAR: f32 = 2.0;
const FAR: f32 = 8.0;
/// Far more pictures than a pipeline or a new bind group takes. It only ends a test that fails.
const MAX_LOOKS: usize = 200;

/// A small triangle that faces the camera.
const TRIANGLE: [Vec3; 3] = [
    Vec3::new(-0.8, -0.8, 0.0),
    Vec3::new(0.8, -0.8, 0.0),
    Vec3::new(0.0, 0.8, 0.0),
];

const SHADER: Handle<Shader> = uuid_handle!("3f0c7a52-6d1e-4b89-a7c4-92e5d8b1f036");

/// Looks straight through the quad. A miss is red, a near hit green and a far hit blue.
const WGSL: &str = "
#import bevy_pbr::forward_io::VertexOutput
#import gridworks::raygrid::{RayGridRay, raygrid_nearest, raygrid_any, raygrid_is_hit}

const ALL_LAYERS: u32 = 0xffffffffu;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let ray = RayGridRay(in.world_position.xyz, 0.0, vec3(0.0, 0.0, -1.0), 100.0);
    if !raygrid_is_hit(raygrid_any(ray, ALL_LAYERS)) {
        return vec4(1.0, 0.0, 0.0, 1.0);
    }
    if raygrid_nearest(ray, ALL_LAYERS).distance < 5.0 {
        return vec4(0.0, 1.0, 0.0, 1.0);
    }
    return vec4(0.0, 0.0, 1.0, 1.0);
}
";

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct CastingMaterial {
    #[storage(100, read_only)]
    tree: Handle<ShaderBuffer>,
    #[storage(101, read_only)]
    placements: Handle<ShaderBuffer>,
    #[storage(102, read_only)]
    words: Handle<ShaderBuffer>,
    #[storage(103, read_only)]
    cells: Handle<ShaderBuffer>,
    #[storage(104, read_only)]
    triangles: Handle<ShaderBuffer>,
}

impl Material for CastingMaterial {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

/// A game whose camera sees nothing but a quad with the material, and that camera's picture.
fn game_with_quad() -> (Game, Handle<Image>) {
    let plugins = (
        RayGridPlugin,
        MaterialPlugin::<CastingMaterial>::default(),
        RayGridMaterialPlugin::<CastingMaterial>::default(),
    );
    let mut game = Game::with_renderer(default(), plugins);
    let mut shaders = game.world_mut().resource_mut::<Assets<Shader>>();
    let shader = Shader::from_wgsl(WGSL, "casting.wgsl");
    shaders.insert(&SHADER, shader).unwrap();

    let material = game.add_asset(CastingMaterial {
        tree: RaySceneBuffers::TREE,
        placements: RaySceneBuffers::PLACEMENTS,
        words: RaySceneBuffers::WORDS,
        cells: RaySceneBuffers::CELLS,
        triangles: RaySceneBuffers::TRIANGLES,
    });
    let quad = game.add_asset(Mesh::from(Rectangle::from_length(VIEW_SIDE)));
    game.spawn((Mesh3d(quad), MeshMaterial3d(material)));

    let projection = Projection::from(OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical {
            viewport_height: VIEW_SIDE,
        },
        ..OrthographicProjection::default_3d()
    });
    let eye = Transform::from_xyz(0.0, 0.0, 10.0);
    let picture = game.spawn_camera((eye, projection, Msaa::Off, Tonemapping::None));
    (game, picture)
}

/// A target with a new grid, of one [`TRIANGLE`].
fn new_target(game: &mut Game) -> RayTarget {
    let mesh = TriangleMesh::from_triangles(&[TRIANGLE]).unwrap();
    let grid = RayGrid::build(mesh, &default()).unwrap();
    RayTarget(game.add_asset(RayGridAsset::from(grid)))
}

fn behind(column: usize, distance: f32) -> Transform {
    Transform::from_xyz(COLUMNS[column], 0.0, -distance)
}

/// The strongest channel of the very next picture at each column, or `.` where that is black.
fn next_hues(game: &mut Game, picture: &Handle<Image>) -> String {
    let pixels = game.read_image_of_next_frame::<[u8; 4]>(picture);
    let middle_row = &pixels[PICTURE_SIDE / 2 * PICTURE_SIDE..];

    let mut hues = String::new();
    for x in COLUMNS {
        let index = (x / VIEW_SIDE + 0.5) * PICTURE_SIDE as f32;
        hues.push(match middle_row[index as usize] {
            [128..=255, ..] => 'r',
            [_, 128..=255, ..] => 'g',
            [_, _, 128..=255, _] => 'b',
            _ => '.',
        });
    }
    hues
}

/// Checks that the picture comes to show `after`, and until then shows nothing but `before`.
#[track_caller]
fn assert_changes(game: &mut Game, picture: &Handle<Image>, before: &str, after: &str) {
    for _ in 0..MAX_LOOKS {
        let hues = next_hues(game, picture);
        if hues == after {
            return;
        }
        assert_eq!(hues, before, "on the way to {after}");
    }
    panic!("the picture still shows {before}, and not {after}");
}

#[test]
fn a_material_hits_targets_as_they_come_move_and_go() {
    let (mut game, picture) = game_with_quad();
    assert_changes(&mut game, &picture, "....", "rrrr");

    let target = new_target(&mut game);
    let first = game.spawn((target.clone(), behind(0, NEAR)));
    assert_changes(&mut game, &picture, "rrrr", "grrr");

    // A move needs no new buffers, so it shows in its own frame.
    game.world_mut().entity_mut(first).insert(behind(1, FAR));
    assert_eq!(next_hues(&mut game, &picture), "rbrr");

    // These outgrow the tree and the placements, while the grids stay where they are.
    for _ in 0..100 {
        game.spawn((target.clone(), behind(2, FAR)));
    }
    assert_changes(&mut game, &picture, "rbrr", "rbbr");

    // This outgrows the buffers of the grids, in the same frame as a move.
    let other_target = new_target(&mut game);
    let last = game.spawn((other_target, behind(3, NEAR)));
    game.world_mut().entity_mut(first).insert(behind(2, NEAR));
    assert_changes(&mut game, &picture, "rbbr", "rrgg");

    game.world_mut().despawn(last);
    assert_changes(&mut game, &picture, "rrgg", "rrgr");
    assert_eq!(game.errors(), []);
}

#[test]
fn a_material_hits_a_character_and_a_buffers_triangles_in_the_frame_that_they_move() {
    let (mut game, picture) = game_with_quad();
    assert_changes(&mut game, &picture, "....", "rrrr");
    let character = Character::spawn(&mut game);
    let hip = character.joints[0];
    game.insert(hip, behind(0, NEAR) * Transform::from_xyz(0.0, -1.0, 0.0));
    assert_changes(&mut game, &picture, "rrrr", "grrr");
    game.insert(hip, behind(1, FAR) * Transform::from_xyz(0.0, -1.0, 0.0));
    assert_eq!(next_hues(&mut game, &picture), "rbrr");

    let corners = |column, distance| TRIANGLE.map(|corner| behind(column, distance) * corner);
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
    let vertices = game.create_buffer(usage, bytemuck::cast_slice(&corners(2, NEAR)));
    game.spawn(BufferRayTarget::new(vertices.clone()));
    assert_changes(&mut game, &picture, "rbrr", "rbgr");
    let queue = game.resource::<RenderQueue>();
    queue.write_buffer(&vertices, 0, bytemuck::cast_slice(&corners(3, FAR)));
    assert_eq!(next_hues(&mut game, &picture), "rbrb");
    assert_eq!(game.errors(), []);
}
