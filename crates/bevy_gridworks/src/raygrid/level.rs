//! What the plugin keeps of a baked glTF scene besides its grid: [`Level`].

use bevy::math::DAffine3;
use bevy::prelude::*;
use gridworks_core::{MeshDetails, MeshPart, TriangleMesh};
use gridworks_raygrid::{NO_MATERIAL, Section, Sections, Sides};
use std::collections::HashMap;
use std::sync::Arc;

/// The details of a baked scene, and what follows from them.
#[derive(Debug)]
pub(super) struct Level {
    pub details: MeshDetails,
    /// One for each of the details' parts.
    pub parts: Vec<LevelPart>,
    /// The sections of the scene as it was baked.
    pub sections: Arc<Sections>,
    /// For each node, the transform from the scene's space to its own.
    pub node_from_scene: Vec<DAffine3>,
}

/// The triangles of one primitive of one node.
#[derive(Debug)]
pub(super) struct LevelPart {
    /// It is in all layers, and has no owner.
    pub section: Section,
    /// One past the last triangle.
    pub end_triangle: u32,
    /// The corners of the box around the triangles, in the grid's space.
    pub low: Vec3,
    pub high: Vec3,
}

impl Level {
    /// Gives `None` for a mesh that is no scene, and so has no parts.
    pub fn new(details: MeshDetails, mesh: &TriangleMesh) -> Option<Self> {
        let list = sections_of(&details);
        let sections = Sections::new(list.clone()).ok()?;

        let mut parts = Vec::with_capacity(list.len());
        for (index, section) in list.into_iter().enumerate() {
            let end_triangle = match details.parts.get(index + 1) {
                Some(next) => next.first_triangle,
                None => mesh.indices().len() as u32,
            };
            parts.push(LevelPart::new(section, end_triangle, mesh));
        }

        let mut scene_from_node: Vec<DAffine3> = Vec::with_capacity(details.nodes.len());
        for node in &details.nodes {
            let scene_from_parent = match node.parent {
                Some(parent) => scene_from_node[parent as usize],
                None => DAffine3::IDENTITY,
            };
            scene_from_node.push(scene_from_parent * node.parent_from_node);
        }

        Some(Self {
            details,
            parts,
            sections: Arc::new(sections),
            node_from_scene: scene_from_node.iter().map(DAffine3::inverse).collect(),
        })
    }

    /// The name that Bevy gives the entity of the node at `place`.
    pub fn entity_name(&self, place: usize) -> Name {
        let node = &self.details.nodes[place];
        match &node.name {
            Some(name) => Name::new(name.clone()),
            None => Name::new(format!("GltfNode{}", node.index)),
        }
    }

    /// Whether the node at `place` has the transform that it was baked with, but for rounding.
    pub fn is_at_rest(&self, place: usize, transform: &Transform) -> bool {
        const ROUNDING: f32 = 16.0 * f32::EPSILON;

        let baked = self.details.nodes[place].parent_from_node;
        let now = transform.compute_affine().to_cols_array_2d();
        let mut columns = now.into_iter().zip(baked.to_cols_array_2d());
        columns.all(|(now, baked)| {
            let baked = Vec3::from(baked.map(|number| number as f32));
            baked.abs_diff_eq(now.into(), ROUNDING * baked.length())
        })
    }
}

impl LevelPart {
    fn new(section: Section, end_triangle: u32, mesh: &TriangleMesh) -> Self {
        let triangles = &mesh.indices()[section.first_triangle as usize..end_triangle as usize];
        let mut low = Vec3::MAX;
        let mut high = Vec3::MIN;
        for &vertex in triangles.as_flattened() {
            low = low.min(mesh.positions()[vertex as usize]);
            high = high.max(mesh.positions()[vertex as usize]);
        }
        Self {
            section,
            end_triangle,
            low,
            high,
        }
    }
}

/// A section for each part. Parts that look alike share their mask.
fn sections_of(details: &MeshDetails) -> Vec<Section> {
    let mut looks = HashMap::new();
    let mut sections = Vec::with_capacity(details.parts.len());
    for part in &details.parts {
        let entry = looks.entry((part.material, part.has_uv_set));
        let look = entry.or_insert_with(|| look_of(details, part));
        sections.push(Section {
            first_triangle: part.first_triangle,
            ..look.clone()
        });
    }
    sections
}

fn look_of(details: &MeshDetails, part: &MeshPart) -> Section {
    let mut section = Section {
        sides: Sides::Front,
        material: part.material.unwrap_or(NO_MATERIAL),
        ..default()
    };
    if let Some(index) = part.material {
        let material = &details.materials[index as usize];
        if material.is_double_sided {
            section.sides = Sides::Both;
        }
        if let Some(mask) = &material.mask {
            section.mask = Some(Arc::new(mask.for_uv_sets(part.has_uv_set)));
        }
    }
    section
}
