//! The rows of a scene's first buffer: its tree, and then the tables that filters read.
//!
//! `kernels/tree.wgsl`, `sections.wgsl`, `holes.wgsl`, `filter.wgsl` and `surface.wgsl` say what
//! each row holds. Start at [`Tables::new`].

use super::grid_pool::GridPool;
use super::word_blocks::WordBlock;
use crate::scene::instance::Instance;
use crate::scene::sections::Sections;
use crate::scene::snapshot::SceneData;
use bytemuck::{Pod, Zeroable};
use gridworks_core::{AlphaMask, MeshSurface};
use gridworks_gpu::Device;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(super) type Row = [u32; 4];

/// What stands for a missing surface or leaf. A missing row is 0, which is one of the tree's.
pub(super) const NO_INDEX: u32 = u32::MAX;

/// The bits in the flags of an instance's sections.
pub(super) const SOLID_SECTIONS: u32 = 1;
pub(super) const BOUNDED_SECTIONS: u32 = 2;

/// What comes ahead of the rows.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct TreeHeader {
    pub leaf_count: u32,
    pub slack: f32,
    pub first_family: u32,
    pub family_count: u32,
    /// It is 0 unless the scene keeps its surfaces.
    pub first_instance: u32,
    /// It is 1 if the scene's cells start with moving meshes.
    pub has_moving_meshes: u32,
    pub padding: [u32; 2],
}

/// What a placement says of its instance for the filters.
#[derive(Clone, Copy)]
pub(super) struct InstanceLinks {
    /// The key of the instance's owner.
    pub key: u32,
    /// The first row of its sections, or 0.
    pub sections: u32,
    /// The first word of its surface, or [`NO_INDEX`].
    pub surface: u32,
}

/// The surfaces and images that the GPU needs for `scene`, once each.
pub(super) fn distinct_blocks(scene: &SceneData, keeps_surfaces: bool) -> Vec<WordBlock<'_>> {
    let mut blocks = Vec::new();
    if scene.is_solid && !keeps_surfaces {
        return blocks;
    }

    let mut seen_sections = HashSet::new();
    for instance in &scene.instances {
        blocks.extend(needed_surface(instance, keeps_surfaces).map(WordBlock::Surface));
        if let Some(sections) = &instance.sections
            && sections.has_masks
            && seen_sections.insert(Arc::as_ptr(sections))
        {
            let masks = sections.list.iter().flat_map(|section| &section.mask);
            let textures = masks.flat_map(|mask| &mask.texture);
            blocks.extend(textures.map(|texture| WordBlock::Image(&texture.image)));
        }
    }

    let mut seen = HashSet::new();
    blocks.retain(|block| seen.insert(block.address()));
    blocks
}

fn needed_surface(instance: &Instance, keeps_surfaces: bool) -> Option<&Arc<MeshSurface>> {
    let surface = instance.surface.as_ref()?;
    let sections = instance.sections.as_ref();
    let is_needed = keeps_surfaces || sections.is_some_and(|sections| sections.has_masks);
    let has_attributes = surface.attributes().vertex_count() > 0;
    (is_needed && has_attributes).then_some(surface)
}

/// The rows of one scene, as far as they have been written.
pub(super) struct Tables<'a, D: Device> {
    scene: &'a SceneData,
    pool: &'a GridPool<D>,
    keeps_surfaces: bool,
    pub header: TreeHeader,
    rows: Vec<Row>,
    section_rows: HashMap<*const Sections, u32>,
    mask_rows: HashMap<*const AlphaMask, u32>,
}

impl<'a, D: Device> Tables<'a, D> {
    /// Writes the tree and the hierarchy. `pool` must hold the scene's [`distinct_blocks`].
    pub fn new(scene: &'a SceneData, pool: &'a GridPool<D>, keeps_surfaces: bool) -> Self {
        let mut rows: Vec<Row> = bytemuck::cast_slice(scene.tree.nodes_from_root()).to_vec();
        let families = scene.hierarchy.families();
        let header = TreeHeader {
            leaf_count: scene.tree.leaves().len() as u32,
            slack: scene.tree.slack(),
            first_family: rows.len() as u32,
            family_count: families.len() as u32,
            has_moving_meshes: u32::from(!scene.moving.is_empty()),
            ..Zeroable::zeroed()
        };
        for family in families {
            rows.push([family.owner, family.keys.first, family.keys.count, 0]);
        }

        Self {
            scene,
            pool,
            keeps_surfaces,
            header,
            rows,
            section_rows: HashMap::new(),
            mask_rows: HashMap::new(),
        }
    }

    /// Writes the rows that an instance needs, unless another has had the same.
    pub fn link(&mut self, instance: &Instance) -> InstanceLinks {
        let sections = match &instance.sections {
            Some(sections) => self.sections_row(sections),
            None => 0,
        };
        let surface = match needed_surface(instance, self.keeps_surfaces) {
            Some(surface) => self.pool.start_of_block(WordBlock::Surface(surface)),
            None => NO_INDEX,
        };
        InstanceLinks {
            key: self.key_of(instance.owner),
            sections,
            surface,
        }
    }

    /// The contents of the buffer.
    pub fn finish(mut self) -> Vec<Row> {
        if self.keeps_surfaces {
            self.push_instances();
        }
        let header: [Row; 2] = bytemuck::cast(self.header);
        [&header[..], &self.rows].concat()
    }

    fn key_of(&self, owner: u32) -> u32 {
        self.scene.hierarchy.keys_of(owner).first
    }

    fn next_row(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Writes a row for each instance, by which a shader finds the surface of a hit.
    fn push_instances(&mut self) {
        let scene = self.scene;
        let mut instance_rows = Vec::with_capacity(scene.instances.len());
        for instance in &scene.instances {
            let links = self.link(instance);
            instance_rows.push([NO_INDEX, links.sections, links.surface, NO_INDEX]);
        }
        for (index, leaf) in (0..).zip(scene.tree.leaves()) {
            if leaf.layers != 0 {
                let member = scene.members[leaf.instance_or_axis as usize];
                instance_rows[member.instance as usize][0] = index;
            }
        }
        for (index, member) in (0..).zip(&scene.moving.members) {
            instance_rows[member.instance as usize][3] = index;
        }

        self.header.first_instance = self.next_row();
        self.rows.extend(instance_rows);
    }

    fn sections_row(&mut self, sections: &Arc<Sections>) -> u32 {
        if let Some(&row) = self.section_rows.get(&Arc::as_ptr(sections)) {
            return row;
        }

        // Masks are written as they are met, so the sections' own rows have to wait.
        let mut own_rows = leading_rows(sections).to_vec();
        for section in &sections.list {
            let mask_row = match &section.mask {
                Some(mask) => self.mask_row(mask),
                None => 0,
            };
            let mask_and_sides = (mask_row << 2) | section.sides as u32;
            let key = self.key_of(section.owner);
            own_rows.push([section.layers, key, mask_and_sides, section.material]);
        }
        own_rows.extend(bytemuck::pod_collect_to_vec::<_, Row>(&sections.starts));

        let row = self.next_row();
        self.rows.extend(own_rows);
        self.section_rows.insert(Arc::as_ptr(sections), row);
        row
    }

    fn mask_row(&mut self, mask: &Arc<AlphaMask>) -> u32 {
        if let Some(&row) = self.mask_rows.get(&Arc::as_ptr(mask)) {
            return row;
        }

        let mut matrix = [0.0; 4];
        let mut numbers = [0.0, 0.0, mask.factor, mask.cutoff];
        let mut image_row = [0; 4];
        if let Some(texture) = &mask.texture {
            matrix = texture.uv_transform.matrix2.to_cols_array();
            numbers[..2].copy_from_slice(&texture.uv_transform.translation.to_array());

            let image = &texture.image;
            let first_word = self.pool.start_of_block(WordBlock::Image(image));
            let [wrap_u, wrap_v] = texture.wrap.map(|wrap| wrap as u8);
            let modes = [
                wrap_u,
                wrap_v,
                texture.uv_set as u8,
                texture.is_nearest.into(),
            ];
            image_row = [
                first_word,
                image.width(),
                image.height(),
                u32::from_le_bytes(modes),
            ];
        }

        let row = self.next_row();
        self.rows.extend([
            matrix.map(f32::to_bits),
            numbers.map(f32::to_bits),
            image_row,
        ]);
        self.mask_rows.insert(Arc::as_ptr(mask), row);
        row
    }
}

/// The rows that come ahead of an instance's first section: the counts, and the bounds.
fn leading_rows(sections: &Sections) -> [Row; 3] {
    let mut flags = 0;
    if sections.is_solid {
        flags |= SOLID_SECTIONS;
    }
    if sections.bounds.is_some() {
        flags |= BOUNDED_SECTIONS;
    }
    let counts = [
        sections.list.len() as u32,
        sections.first_marked,
        sections.starts.len() as u32,
        flags,
    ];

    let bounds = sections.bounds.unwrap_or_default();
    let low = bytemuck::cast(bounds.low.extend(0.0));
    let high = bytemuck::cast(bounds.high.extend(0.0));
    [counts, low, high]
}
