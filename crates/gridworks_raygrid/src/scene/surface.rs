//! How a mesh looks where a ray has hit it. Start at [`Scene::surface_at`].
//!
//! `kernels/surface.wgsl` is the GPU's twin.

use super::sections::NO_MATERIAL;
use super::snapshot::Scene;
use crate::ray::{Hit, scale_to_unit_cube};
use glam::{Vec2, Vec3, Vec3A};
use gridworks_core::{MeshSurface, UvSet};

/// How a mesh looks at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    /// The unit normal that is interpolated from the vertices, in the world. Where the mesh has no
    /// normals, it is the triangle's.
    pub normal: Vec3,
    /// The texture coordinates of each [`UvSet`] that the mesh has.
    pub uvs: [Option<Vec2>; 2],
    /// The [material](crate::Section::material) of the triangle's section, if it has one.
    pub material: Option<u32>,
}

impl Scene {
    /// How the mesh looks at a hit. It is `None` if the scene has no such instance or triangle.
    pub fn surface_at(&self, hit: &Hit) -> Option<SurfacePoint> {
        let instance = self.data.instances.get(hit.instance as usize)?;
        // Only a GPU may know how many triangles a buffer has.
        let is_counted = instance.moving.is_none() || instance.surface.is_some();
        if is_counted && hit.triangle as usize >= instance.triangle_count() {
            return None;
        }

        let mut point = SurfacePoint {
            normal: hit.normal,
            uvs: [None; 2],
            material: None,
        };
        if let Some(sections) = &instance.sections {
            let material = sections.of(hit.triangle).material;
            point.material = (material != NO_MATERIAL).then_some(material);
        }
        if let Some(surface) = &instance.surface {
            let sets = [UvSet::First, UvSet::Second];
            point.uvs = sets.map(|set| surface.uv(set, hit.triangle, hit.barycentrics));
            point.normal = self.smooth_normal(surface, hit).unwrap_or(hit.normal);
        }
        Some(point)
    }

    /// As in a renderer, the normal of each corner is made a unit in the world before they are
    /// blended.
    fn smooth_normal(&self, surface: &MeshSurface, hit: &Hit) -> Option<Vec3> {
        let [a, b, c] = self.corner_normals_in_world(surface, hit)?.map(|normal| {
            // Scaled first, since the square of its length may not fit a float.
            scale_to_unit_cube(normal).normalize_or_zero()
        });
        let blend = a + (b - a) * hit.barycentrics[0] + (c - a) * hit.barycentrics[1];
        Some(blend.try_normalize()?.into())
    }

    /// The normals, of any length, at the corners of the triangle that was hit.
    fn corner_normals_in_world(&self, surface: &MeshSurface, hit: &Hit) -> Option<[Vec3A; 3]> {
        let local_normals = surface.corner_normals(hit.triangle)?;
        if let Some(mesh) = &self.data.instances[hit.instance as usize].moving {
            return Some(mesh.corner_normals(hit.triangle, local_normals));
        }
        let normal_matrix = self.data.inverses[hit.instance as usize].transpose();
        Some(local_normals.map(|normal| normal_matrix * Vec3A::from(normal)))
    }
}
