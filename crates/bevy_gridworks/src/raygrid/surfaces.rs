//! Tells how a target looks where a ray has hit it. Start at [`RaySurfaces`].

use super::batch::RayBatchHits;
use super::components::RayHit;
use super::gltf_labels::primitive_of;
use super::holes::materials::MaterialHandles;
use super::level::Level;
use super::nodes::bound::BoundNodes;
use super::scene::RayScene;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How a target looks where a ray has hit it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RaySurface {
    /// The unit normal that is interpolated from the vertices, in world space. Where the mesh has
    /// no normals, it is the triangle's.
    pub normal: Vec3,
    /// The mesh's first texture coordinates, if it has any.
    pub uv: Option<Vec2>,
    /// The mesh's second texture coordinates, such as those of a light map.
    pub second_uv: Option<Vec2>,
    /// The entity whose `Mesh3d` draws the triangle. For a baked scene that is one of the drawn
    /// scene that it follows.
    pub mesh_entity: Option<Entity>,
    /// The material of `mesh_entity`.
    pub material: Option<AssetId<StandardMaterial>>,
    /// The index of the material in its glTF file.
    pub material_index: Option<u32>,
    /// The entity of the glTF node.
    pub node: Option<Entity>,
    /// The index of the node in its glTF file. Only a baked scene knows it.
    pub node_index: Option<u32>,
}

/// Gives the texture coordinates, smooth normal, material and glTF node of a hit. A cast does not
/// work those out, so that it costs nothing where they are not needed.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn shoot(rays: RayGridCast, surfaces: RaySurfaces) {
///     if let Some(hit) = rays.nearest(Ray3d::new(Vec3::Y, Dir3::NEG_Z))
///         && let Some(surface) = surfaces.of(&hit)
///     {
///         info!("{:?} at {:?}", surfaces.node_name(&hit), surface.uv);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct RaySurfaces<'w, 's> {
    scene: Res<'w, RayScene>,
    meshes: Query<'w, 's, (&'static Mesh3d, Option<&'static ChildOf>)>,
    bound: Query<'w, 's, &'static BoundNodes>,
    names: Query<'w, 's, &'static Name>,
    materials: MaterialHandles<'w, 's>,
}

impl RaySurfaces<'_, '_> {
    /// The surface at a hit, on the targets as they stand now. It is `None` if the hit's target or
    /// triangle is gone.
    pub fn of(&self, hit: &RayHit) -> Option<RaySurface> {
        self.in_scene(&self.scene, hit)
    }

    /// The surface at the hit of the ray with this index, on the targets as they stood when the
    /// batch was cast. It is `None` if the ray has hit nothing.
    pub fn in_batch(&self, batch: &RayBatchHits, index: usize) -> Option<RaySurface> {
        self.in_scene(&batch.scene, batch.hits.get(index)?.as_ref()?)
    }

    /// The name of the glTF node that was hit.
    pub fn node_name(&self, hit: &RayHit) -> Option<&str> {
        let Some(level) = self.scene.level_of(hit.entity) else {
            let name = self.names.get(self.node_of_mesh(hit.entity)?).ok()?;
            return Some(name.as_str());
        };
        let part = level.details.part_of(hit.triangle)?;
        level.details.nodes[part.node as usize].name.as_deref()
    }

    /// The name of the material that was hit in a baked scene. A mesh that Bevy has loaded has
    /// that as its `GltfMaterialName`.
    pub fn material_name(&self, hit: &RayHit) -> Option<&str> {
        let details = &self.scene.level_of(hit.entity)?.details;
        let index = details.part_of(hit.triangle)?.material?;
        details.materials[index as usize].name.as_deref()
    }

    fn in_scene(&self, scene: &RayScene, hit: &RayHit) -> Option<RaySurface> {
        let point = scene.surface_at(&scene.raw_hit(hit)?)?;
        let mut surface = RaySurface {
            normal: point.normal,
            uv: point.uvs[0],
            second_uv: point.uvs[1],
            material_index: point.material,
            ..default()
        };

        if let Some(level) = scene.level_of(hit.entity) {
            self.add_baked_part(level, hit, &mut surface);
        } else if self.meshes.contains(hit.entity) {
            surface.mesh_entity = Some(hit.entity);
            surface.node = self.node_of_mesh(hit.entity);
        }

        let material = surface.mesh_entity.and_then(|mesh| self.materials.of(mesh));
        surface.material = material.map(Handle::id);
        Some(surface)
    }

    fn add_baked_part(&self, level: &Arc<Level>, hit: &RayHit, surface: &mut RaySurface) {
        let parts = &level.details.parts;
        // The first part starts at triangle 0.
        let index = parts.partition_point(|part| part.first_triangle <= hit.triangle) - 1;
        let part = parts[index];
        surface.node_index = Some(level.details.nodes[part.node as usize].index);
        surface.uv = surface.uv.filter(|_| part.has_uv_set[0]);
        surface.second_uv = surface.second_uv.filter(|_| part.has_uv_set[1]);

        if let Ok(BoundNodes { entities, .. }) = self.bound.get(hit.entity)
            && Arc::ptr_eq(&entities.level, level)
        {
            surface.node = entities.nodes[part.node as usize];
            surface.mesh_entity = entities.meshes[index];
        }
    }

    /// Bevy spawns each primitive of a glTF as a child of its node.
    fn node_of_mesh(&self, entity: Entity) -> Option<Entity> {
        let (mesh, child_of) = self.meshes.get(entity).ok()?;
        primitive_of(&mesh.0)?;
        Some(child_of?.parent())
    }
}
