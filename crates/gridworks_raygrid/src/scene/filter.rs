//! Decides which instances and triangles a cast meets. Start at [`SceneData::resolve`].
//!
//! `kernels/filter.wgsl` is the GPU's twin.

use super::hierarchy::{Hierarchy, KeyRange};
use super::instance::Instance;
use super::sections::{Section, Sides};
use super::snapshot::SceneData;
use crate::ray_filter::{BackFaces, CastFilter};

/// A [`CastFilter`] whose ignored owner has been looked up in one scene.
#[derive(Clone, Copy)]
pub(crate) struct SceneFilter {
    pub layers: u32,
    pub ignored: KeyRange,
    pub back_faces: BackFaces,
}

impl SceneFilter {
    #[inline]
    fn ignores(&self, hierarchy: &Hierarchy, owner: u32) -> bool {
        self.ignored.count > 0 && self.ignored.contains(hierarchy.keys_of(owner).first)
    }
}

impl SceneData {
    /// Prepares a filter for the casts at this scene.
    #[inline]
    pub fn resolve(&self, filter: CastFilter) -> SceneFilter {
        SceneFilter {
            layers: filter.layers,
            ignored: self.hierarchy.keys_of(filter.ignored),
            back_faces: filter.back_faces,
        }
    }

    /// Whether a cast does not ignore an instance's owner. Its layers are left to the tree.
    #[inline]
    pub fn admits(&self, instance: u32, filter: &SceneFilter) -> bool {
        filter.ignored.count == 0
            || !filter.ignores(&self.hierarchy, self.instances[instance as usize].owner)
    }

    /// What a cast must ask about each triangle of an instance, or `None` if it meets them all.
    #[inline]
    pub fn triangle_filter(
        &self,
        instance: u32,
        filter: &SceneFilter,
    ) -> Option<TriangleFilter<'_>> {
        let instance = &self.instances[instance as usize];
        let heeds_sections = match &instance.sections {
            Some(sections) => !sections.is_solid || filter.ignored.count > 0,
            None => false,
        };
        if !heeds_sections && filter.back_faces == BackFaces::Hit {
            return None;
        }
        Some(TriangleFilter {
            hierarchy: &self.hierarchy,
            instance,
            filter: *filter,
        })
    }
}

/// Tells which triangles of one instance a cast meets.
#[derive(Clone, Copy)]
pub(crate) struct TriangleFilter<'a> {
    hierarchy: &'a Hierarchy,
    instance: &'a Instance,
    filter: SceneFilter,
}

impl TriangleFilter<'_> {
    /// Whether a triangle is in the cast's layers, and has no owner that the cast ignores.
    pub fn has_triangle(&self, triangle: u32) -> bool {
        let Some(section) = self.section_of(triangle) else {
            return true;
        };
        let is_in_layers = section.layers & self.filter.layers != 0;
        is_in_layers && !self.filter.ignores(self.hierarchy, section.owner)
    }

    /// Whether a ray that meets a triangle at these barycentrics, on its back or on its front, has
    /// hit it.
    pub fn stops_ray(&self, triangle: u32, barycentrics: [f32; 2], is_back: bool) -> bool {
        let section = self.section_of(triangle);
        let sides = match self.filter.back_faces {
            BackFaces::Hit => Sides::Both,
            BackFaces::Cull => Sides::Front,
            BackFaces::AsDrawn => section.map_or(Sides::Both, |section| section.sides),
        };
        let only_other_side = if is_back { Sides::Front } else { Sides::Back };
        if sides == only_other_side || !self.has_triangle(triangle) {
            return false;
        }

        match section.and_then(|section| section.mask.as_ref()) {
            Some(mask) => !mask.is_hole(self.instance.surface.as_deref(), triangle, barycentrics),
            None => true,
        }
    }

    fn section_of(&self, triangle: u32) -> Option<&Section> {
        Some(self.instance.sections.as_ref()?.of(triangle))
    }
}
