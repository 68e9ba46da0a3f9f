//! Runs of a mesh's triangles that rays treat differently: [`Sections`].
//!
//! A triangle's section is found without a search, by counting the bits that mark where sections
//! start. `kernels/sections.wgsl` is the GPU's twin.

use crate::error::RayGridError;
use crate::grid::aabb::Aabb;
use crate::limits::MAX_TRIANGLES;
use crate::ray_filter::{ALL_LAYERS, NO_OWNER};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use gridworks_core::AlphaMask;
use std::sync::Arc;

/// The material of a [`Section`] that has none.
pub const NO_MATERIAL: u32 = u32::MAX;

/// The sides of a triangle that its material draws. Its corners run anticlockwise on its front.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sides {
    /// The front and the back.
    #[default]
    Both = 0,
    /// Only the front.
    Front = 1,
    /// Only the back.
    Back = 2,
}

/// How rays treat the triangles from one on, up to the first of the next section.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// The index of the first triangle.
    pub first_triangle: u32,
    /// A cast must meet one of these layers, and one of the instance's too.
    pub layers: u32,
    /// A cast may ignore this owner, or the instance's.
    pub owner: u32,
    /// The sides that [`BackFaces::AsDrawn`](crate::BackFaces::AsDrawn) hits.
    pub sides: Sides,
    /// The holes that let rays through, by the instance's surface.
    pub mask: Option<Arc<AlphaMask>>,
    /// A number of the caller's, which a hit's surface gives back, or [`NO_MATERIAL`].
    pub material: u32,
}

impl Default for Section {
    /// A section from triangle 0 on that changes nothing.
    fn default() -> Self {
        Self {
            first_triangle: 0,
            layers: ALL_LAYERS,
            owner: NO_OWNER,
            sides: Sides::Both,
            mask: None,
            material: NO_MATERIAL,
        }
    }
}

/// Where sections start among 32 triangles.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct Starts {
    /// The index of the section that the triangle before these is in.
    section_before: u32,
    /// A bit for each triangle that starts a section, the first one lowest.
    bits: u32,
}

/// All sections of a mesh. Any number of instances can share them.
#[derive(Clone, Debug)]
pub struct Sections {
    pub(crate) list: Vec<Section>,
    /// The first triangle that `starts` cover. They reach from the second section to the last.
    pub(crate) first_marked: u32,
    pub(crate) starts: Vec<Starts>,
    /// Whether no section has a mask, and all are in all layers.
    pub(crate) is_solid: bool,
    pub(crate) has_masks: bool,
    pub(crate) bounds: Option<Aabb>,
}

impl Sections {
    /// Joins the sections of a mesh.
    ///
    /// # Errors
    /// Unless the first starts at triangle 0, and each other one later than the one before it and
    /// within [`MAX_TRIANGLES`].
    pub fn new(list: Vec<Section>) -> Result<Self, RayGridError> {
        check_order(&list)?;

        let first_marked = list.get(1).map_or(0, |second| second.first_triangle);
        let mut starts: Vec<Starts> = Vec::new();
        for (section_before, section) in (0..).zip(&list[1..]) {
            let offset = section.first_triangle - first_marked;
            let index = (offset / u32::BITS) as usize;
            let unmarked = Starts {
                section_before,
                bits: 0,
            };
            starts.resize(index + 1, unmarked);
            starts[index].bits |= 1 << (offset % u32::BITS);
        }

        let has_masks = list.iter().any(|section| section.mask.is_some());
        let has_all_layers = list.iter().all(|section| section.layers == ALL_LAYERS);
        Ok(Self {
            list,
            first_marked,
            starts,
            is_solid: has_all_layers && !has_masks,
            has_masks,
            bounds: None,
        })
    }

    /// Promises that all triangles in any layer lie in this box, in the mesh's space. An instance
    /// that shows a small part of a large mesh then costs little more than that part alone.
    pub fn within(mut self, low: Vec3, high: Vec3) -> Self {
        let bounds = Aabb {
            low: low.into(),
            high: high.into(),
        };
        let is_finite = low.is_finite() && high.is_finite();
        self.bounds = is_finite.then_some(bounds);
        self
    }

    /// The sections, in their order.
    pub fn list(&self) -> &[Section] {
        &self.list
    }

    /// The section that a triangle is in.
    #[inline]
    pub fn of(&self, triangle: u32) -> &Section {
        let Some(offset) = triangle.checked_sub(self.first_marked) else {
            return &self.list[0];
        };
        let Some(starts) = self.starts.get((offset / u32::BITS) as usize) else {
            return &self.list[self.list.len() - 1];
        };
        let bits_up_to_triangle = starts.bits << (u32::BITS - 1 - offset % u32::BITS);
        &self.list[(starts.section_before + bits_up_to_triangle.count_ones()) as usize]
    }
}

impl From<Section> for Sections {
    /// One section for the whole mesh, whatever its `first_triangle` is.
    fn from(section: Section) -> Self {
        let whole = Section {
            first_triangle: 0,
            ..section
        };
        Self::new(vec![whole]).expect("it starts at triangle 0")
    }
}

fn check_order(list: &[Section]) -> Result<(), RayGridError> {
    if list.first().is_none_or(|first| first.first_triangle != 0) {
        return Err(RayGridError::BadSection { index: 0 });
    }
    for (index, [before, section]) in (1..).zip(list.array_windows()) {
        let allowed = before.first_triangle + 1..=MAX_TRIANGLES as u32;
        if !allowed.contains(&section.first_triangle) {
            return Err(RayGridError::BadSection { index });
        }
    }
    Ok(())
}
