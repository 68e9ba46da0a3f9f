//! What a game spawns to be hit and to cast, and the hits that it reads.

use super::asset::RayGridAsset;
use bevy::asset::AsAssetId;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Something that rays hit, placed by its transform. It draws nothing.
///
/// Any number of targets can share one grid, under any scale but 0. A mesh in map coordinates is
/// first lined up with scans and maps, by [`GeoOrigin`](crate::GeoOrigin).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     let rock = RayTarget(assets.load("rock.raygrid.ron"));
///     commands.spawn((rock, Transform::from_xyz(5.0, 0.0, 0.0)));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayTarget(pub Handle<RayGridAsset>);

impl AsAssetId for RayTarget {
    type Asset = RayGridAsset;

    fn as_asset_id(&self) -> AssetId<RayGridAsset> {
        self.0.id()
    }
}

/// Makes the `Mesh3d` of this entity and of each descendant a [`RayTarget`], so one on a glTF
/// scene's root is enough. For a descendant that has its own, that one counts.
///
/// A grid is built in the background, once for all entities that share the mesh, and again when the
/// mesh changes. Until then, rays meet the old one. The mesh must keep its data in the main world.
///
/// A mesh with a skin or morph targets becomes a [`PosedRayTarget`](super::PosedRayTarget) instead,
/// and is hit in the pose that it has in each frame.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
///     let cube = Mesh3d(meshes.add(Cuboid::default()));
///     commands.spawn((cube, MeshRayTarget::default()));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[require(Transform)]
#[type_path = "bevy_gridworks::raygrid::meshes"]
pub struct MeshRayTarget {
    /// Whether a mesh with a skin or morph targets counts as a rigid one. Rays then hit its rest
    /// pose, however it is drawn.
    pub rest_pose: bool,
}

/// Where the mesh of a [`RayTarget`] in map coordinates lies in its entity's space.
///
/// It is added once that is known. Give it to a child that draws [`RayGridAsset::to_mesh`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, Reflect)]
#[reflect(Component, Default)]
pub struct RayTargetPlacement(pub Transform);

/// The layers that a target is in, with a bit for each.
///
/// It also holds for descendants that have none themselves. Any other target is in all layers.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// const WALLS: RayLayers = RayLayers(0b10);
///
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     commands.spawn((RayTarget(assets.load("walls.glb")), WALLS));
/// }
///
/// fn is_behind_a_wall(rays: &RayGridCast, sight: Ray3d) -> bool {
///     rays.in_layers(WALLS).any(sight).is_some()
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayLayers(pub u32);

impl RayLayers {
    /// All 32 layers.
    pub const ALL: Self = Self(gridworks_raygrid::ALL_LAYERS);
}

impl Default for RayLayers {
    fn default() -> Self {
        Self::ALL
    }
}

/// Lets rays and pointers hit this entity and its descendants while they are hidden, as suits a
/// mesh that is only there to be hit. Without it, they pass through all that `Visibility` hides.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct HitWhenHidden;

/// The material whose holes and sides rays heed on this entity's mesh, in place of the
/// `StandardMaterial` that draws it. Use it for a mesh that a material of your own draws.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayMaterial(pub Handle<StandardMaterial>);

/// Which entities the nodes of a [`RayTarget`] that was baked from a glTF follow.
///
/// A node takes its entity's transform, `Visibility` and [`RayLayers`], and is gone once that is
/// despawned. A target without this component has the default.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn_on_server(mut commands: Commands, assets: Res<AssetServer>) {
///     commands.spawn((RayTarget(assets.load("level.raygrid.ron")), RayNodes::Spawned));
/// }
///
/// fn open_doors(nodes: Query<(&Name, &mut Transform), Added<Name>>) {
///     for (name, mut transform) in nodes {
///         if name.starts_with("Door") {
///             transform.rotate_y(1.5);
///         }
///     }
/// }
/// ```
#[derive(
    Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize,
)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
pub enum RayNodes {
    /// Those of a scene that Bevy has spawned from a file of the same name, while it stands at the
    /// target's place. Without one, the nodes stay as they were baked.
    #[default]
    Drawn,
    /// Descendants that the plugin spawns, with the names that Bevy would give them. This suits an
    /// app that draws nothing.
    Spawned,
    /// None, so the nodes stay as they were baked.
    Fixed,
}

/// Where a ray met a target. [`RaySurfaces`](super::RaySurfaces) tells how that looks there.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[non_exhaustive]
pub struct RayHit {
    /// The entity with the [`RayTarget`].
    pub entity: Entity,
    /// How far the hit is from the ray's origin.
    pub distance: f32,
    /// Where the hit is, in world space.
    pub point: Vec3,
    /// The unit normal of the triangle's front, in world space.
    pub normal: Vec3,
    /// The triangle's index in [`RayGrid::mesh`](super::RayGrid::mesh).
    pub triangle: u32,
    /// The weights of the triangle's second and third corner.
    pub barycentrics: Vec2,
}
