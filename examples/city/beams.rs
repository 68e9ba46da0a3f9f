//! Ray grids: a lamp circles each target, and marks where its rays hit.

use bevy::prelude::*;
use bevy_gridworks::prelude::*;

const RAY_COUNT: u32 = 4000;
const LIGHT: Color = Color::srgb(1.0, 0.82, 0.25);

/// The sphere around a target, in world space.
#[derive(Component)]
pub struct Reach {
    pub center: Vec3,
    pub radius: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (show_targets, aim_lamps, draw_hits).chain());
}

fn show_targets(
    mut commands: Commands,
    targets: Query<(Entity, &RayTarget, &Transform), Without<Mesh3d>>,
    grids: Res<Assets<RayGridAsset>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (entity, target, transform) in &targets {
        let Some((asset, bounds)) = grids.get(&target.0).and_then(|asset| Some((asset, asset.grid().mesh().bounds()?)))
        else {
            continue;
        };
        // Tinted by height, so that floors stand out from walls.
        let share = |corner: Vec3| ((f64::from(corner.y) - bounds.min.y) / bounds.size().y.max(1e-30)) as f32;
        let tint = |corner| LinearRgba::rgb(0.02, 0.09, 0.2).mix(&LinearRgba::rgb(0.42, 0.46, 0.52), share(corner));
        let colors: Vec<_> =
            asset.grid().mesh().triangles().flatten().map(|corner| tint(corner).to_f32_array()).collect();
        let material = StandardMaterial { double_sided: true, cull_mode: None, ..default() };
        commands.entity(entity).insert((
            Mesh3d(meshes.add(asset.to_mesh().with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors))),
            MeshMaterial3d(materials.add(material)),
            Reach {
                center: *transform * bounds.center().as_vec3(),
                radius: bounds.size().length() as f32 / 2.0 * transform.scale.x,
            },
            RayBatch::default(),
        ));
    }
}

fn aim_lamps(mut lamps: Query<(&Reach, &mut RayBatch)>, time: Res<Time>) {
    for (reach, mut batch) in &mut lamps {
        let offset = Quat::from_rotation_y(0.25 * time.elapsed_secs()) * Vec3::new(1.15, 1.4, 0.45);
        let lamp = Transform::from_translation(reach.center + offset * reach.radius).looking_at(reach.center, Vec3::Y);
        // A sunflower's pattern fills the cone evenly.
        let spread =
            |index: u32| Vec2::from_angle(index as f32 * 2.399_963) * 0.42 * (index as f32 / RAY_COUNT as f32).sqrt();
        let ray = |index| {
            Ray3d::new(lamp.translation, lamp.rotation * Dir3::new_unchecked(spread(index).extend(-1.0).normalize()))
        };
        batch.rays = (0..RAY_COUNT).map(ray).collect();
    }
}

fn draw_hits(lamps: Query<(&Reach, &RayBatch, &RayBatchHits)>, mut gizmos: Gizmos) {
    for (reach, batch, RayBatchHits { hits, .. }) in &lamps {
        for (index, (ray, hit)) in batch.rays.iter().zip(hits).enumerate() {
            let Some(hit) = hit else { continue };
            let facing = hit.normal * -hit.normal.dot(*ray.direction).signum();
            gizmos.ray(hit.point, facing * reach.radius * 0.01, LIGHT);
            if index % 29 == 0 {
                gizmos.line_gradient(ray.origin, hit.point, LIGHT.with_alpha(0.5), LIGHT.with_alpha(0.12));
            }
        }
    }
}
