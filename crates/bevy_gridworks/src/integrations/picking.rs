//! A back end for `bevy_picking` that casts at ray grids: [`RayGridPickingPlugin`].

use crate::raygrid::cast::RayGridCast;
use crate::raygrid::components::RayHit;
use crate::raygrid::filters::BackFaces;
use crate::raygrid::scene::RayScene;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::picking::PickingSystems;
use bevy::picking::backend::ray::RayMap;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Lets pointers hover over, click and drag every [`RayTarget`](crate::raygrid::RayTarget), as
/// Bevy's mesh picking does for meshes.
///
/// A pointer passes through what any ray does, such as holes and hidden meshes, and also heeds
/// `Pickable` and `RenderLayers`. The `extra` of its hit is a [`RayHit`]. Add it with
/// [`RayGridPlugin`](crate::raygrid::RayGridPlugin).
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn report(click: On<Pointer<Click>>) {
///     println!("{} was clicked at {:?}", click.entity, click.hit.position);
/// }
///
/// App::new()
///     .add_plugins((DefaultPlugins, RayGridPlugin, RayGridPickingPlugin))
///     .add_observer(report)
///     .run();
/// ```
#[derive(Default)]
pub struct RayGridPickingPlugin;

/// How pointers meet the targets.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayGridPickingSettings {
    /// Whether triangles are picked from behind.
    pub back_faces: BackFaces,
}

impl Plugin for RayGridPickingPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<RayGridPickingSettings>();
        app.add_systems(
            PreUpdate,
            pick.in_set(PickingSystems::Backend)
                .run_if(has_pointers_and_targets),
        );
    }
}

/// Casts the rays of pointers, by the rules of Bevy's picking.
#[derive(SystemParam)]
struct Picker<'w, 's> {
    rays: RayGridCast<'w>,
    settings: Res<'w, RayGridPickingSettings>,
    targets: Query<'w, 's, (Option<&'static Pickable>, Option<&'static RenderLayers>)>,
}

impl Picker<'_, '_> {
    /// The nearest hit on each target along `ray`, up to the first target that blocks the rest.
    fn picks(&self, ray: Ray3d, camera: Entity, layers: &RenderLayers) -> Vec<(Entity, HitData)> {
        let mut picks = Vec::new();
        while let Some(hit) = self.next_hit(ray, layers, &picks) {
            let data = HitData::new_with_extra(
                camera,
                hit.distance,
                Some(hit.point),
                Some(hit.normal),
                hit,
            );
            picks.push((hit.entity, data));
            if self.blocks_lower(hit.entity) {
                break;
            }
        }
        picks
    }

    /// The nearest hit on a target that is not among `picks` yet.
    fn next_hit(
        &self,
        ray: Ray3d,
        layers: &RenderLayers,
        picks: &[(Entity, HitData)],
    ) -> Option<RayHit> {
        self.rays
            .back_faces(self.settings.back_faces)
            .filter(|entity| self.can_pick(entity, layers) && !is_among(entity, picks))
            .nearest(ray)
    }

    fn can_pick(&self, entity: Entity, camera_layers: &RenderLayers) -> bool {
        let Ok((pickable, layers)) = self.targets.get(entity) else {
            return false;
        };
        let is_ignored = pickable == Some(&Pickable::IGNORE);
        !is_ignored && layers.unwrap_or_default().intersects(camera_layers)
    }

    fn blocks_lower(&self, entity: Entity) -> bool {
        match self.targets.get(entity) {
            Ok((Some(pickable), ..)) => pickable.should_block_lower,
            _ => true,
        }
    }
}

fn is_among(entity: Entity, picks: &[(Entity, HitData)]) -> bool {
    picks.iter().any(|(picked, _)| *picked == entity)
}

fn has_pointers_and_targets(pointer_rays: Res<RayMap>, scene: Res<RayScene>) -> bool {
    !pointer_rays.map.is_empty() && !scene.entities().is_empty()
}

fn pick(
    pointer_rays: Res<RayMap>,
    cameras: Query<(&Camera, Option<&RenderLayers>)>,
    picker: Picker,
    mut hits: MessageWriter<PointerHits>,
) {
    for (id, &ray) in pointer_rays.iter() {
        let Ok((camera, layers)) = cameras.get(id.camera) else {
            continue;
        };
        let picks = picker.picks(ray, id.camera, layers.unwrap_or_default());
        if !picks.is_empty() {
            hits.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
