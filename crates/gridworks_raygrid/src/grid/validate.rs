//! Checks that no ray can index out of a loaded grid, or stay in it for ever.
//!
//! The GPU's kernels rely on this, since they run without guards. Start at [`validate`].

use super::layout::{Layout, MAX_VOXELS};
use super::parts::{GridParts, ends_list, triangle_of};
use super::voxel_map::{Entry, block_entry_count, child_position};
use crate::limits::MAX_COORDINATE;
use glam::{UVec3, Vec3};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// This is smaller than any voxel that a build makes, and large enough that a walk's times are
/// never NaN.
const MIN_VOXEL_SIZE: f32 = 1e-21;

/// A grid is larger than its mesh, so its corner and its size may be beyond [`MAX_COORDINATE`].
const MAX_GRID_COORDINATE: f32 = 8.0 * MAX_COORDINATE;

/// The error says what is wrong with the grid.
type Validation = Result<(), &'static str>;

/// Checks a grid that is meant for a mesh of `triangle_count`.
pub(crate) fn validate(parts: &GridParts, triangle_count: usize) -> Validation {
    validate_layout(&parts.layout)?;
    validate_references(&parts.references, triangle_count)?;
    validate_cells(parts)?;
    validate_voxel_map(parts)
}

fn require(condition: bool, fault: &'static str) -> Validation {
    if condition { Ok(()) } else { Err(fault) }
}

fn validate_layout(layout: &Layout) -> Validation {
    let counts_fit =
        layout.shift < u16::BITS && layout.top_counts.max_element() <= MAX_VOXELS >> layout.shift;
    let has_cells = layout.top_counts.min_element() > 0;
    require(
        counts_fit && has_cells,
        "its size in voxels is out of range",
    )?;

    let size = layout.voxel_size * layout.voxel_counts().as_vec3();
    let has_volume = layout.voxel_size.cmpge(Vec3::splat(MIN_VOXEL_SIZE)).all();
    let bounds_fit = is_in_range(layout.corner) && is_in_range(size);
    require(bounds_fit && has_volume, "its bounds are out of range")?;

    let margin_fits = (0.0..=size.max_element()).contains(&layout.margin);
    require(margin_fits, "its margin is out of range")
}

fn is_in_range(vector: Vec3) -> bool {
    vector.abs().cmple(Vec3::splat(MAX_GRID_COORDINATE)).all()
}

fn validate_references(references: &[u32], triangle_count: usize) -> Validation {
    for &reference in references {
        let triangle_exists = (triangle_of(reference) as usize) < triangle_count;
        require(triangle_exists, "a list names a triangle that is not there")?;
    }
    if let Some(&last) = references.last() {
        require(ends_list(last), "the last list has no end")?;
    }
    Ok(())
}

fn validate_cells(parts: &GridParts) -> Validation {
    let voxel_counts = parts.layout.voxel_counts();
    for cell in &parts.cells {
        if cell.has_references() {
            let list_exists = (cell.first_reference as usize) < parts.references.len();
            require(list_exists, "a cell's list is not there")?;
        }
        for axis in 0..3 {
            let end = u32::from(cell.spans[axis][1]);
            require(end <= voxel_counts[axis], "a cell reaches outside")?;
        }
    }
    Ok(())
}

fn validate_voxel_map(parts: &GridParts) -> Validation {
    // The product may not fit 32 bits until this check has passed.
    let top_count = parts.layout.top_counts.as_u64vec3().element_product();
    let has_top_level = top_count <= parts.entries.len() as u64;
    require(has_top_level, "the voxel map is too short")?;

    let validator = MapValidator {
        parts,
        visited_count: AtomicUsize::new(top_count as usize),
    };
    let first_fault = (0..top_count as usize)
        .into_par_iter()
        .find_map_first(|top_index| validator.validate_top_cell(top_index).err());
    match first_fault {
        Some(fault) => Err(fault),
        None => Ok(()),
    }
}

/// Descends the voxel map, on any number of threads.
struct MapValidator<'a> {
    parts: &'a GridParts,
    /// How many entries have been reached. In a tree, that is never more than there are.
    visited_count: AtomicUsize,
}

impl MapValidator<'_> {
    fn validate_top_cell(&self, top_index: usize) -> Validation {
        let layout = &self.parts.layout;
        let corner = layout.top_cell(top_index) << layout.shift;
        self.validate_entry(Entry(self.parts.entries[top_index]), corner, layout.shift)
    }

    /// Checks an entry that covers `2^shift` voxels each way from `corner`.
    #[inline(always)]
    fn validate_entry(&self, entry: Entry, corner: UVec3, shift: u32) -> Validation {
        if !entry.is_leaf() {
            return self.validate_block(entry, corner, shift);
        }
        let Some(cell) = self.parts.cells.get(entry.index()) else {
            return Err("the voxel map names a cell that is not there");
        };

        let mut is_inside = true;
        for axis in 0..3 {
            let [first, end] = cell.spans[axis];
            is_inside &= u32::from(first) <= corner[axis];
            is_inside &= corner[axis] + (1 << shift) <= u32::from(end);
        }
        require(is_inside, "a voxel lies outside its cell")
    }

    fn validate_block(&self, block: Entry, corner: UVec3, shift: u32) -> Validation {
        let entries = &self.parts.entries;
        let Some(child_shift) = shift.checked_sub(block.levels()) else {
            return Err("the voxel map is too deep");
        };
        let child_count = block_entry_count(block.levels());
        let Some(children) = entries.get(block.index()..block.index() + child_count) else {
            return Err("the voxel map names a block that is not there");
        };

        // Blocks that are shared could make the work grow beyond any bound.
        let visited_before = self.visited_count.fetch_add(child_count, Ordering::Relaxed);
        let is_tree = visited_before + child_count <= entries.len();
        require(is_tree, "the voxel map is not a tree")?;

        for (child, &entry) in children.iter().enumerate() {
            let child_corner = corner + (child_position(child, block.levels()) << child_shift);
            self.validate_entry(Entry(entry), child_corner, child_shift)?;
        }
        Ok(())
    }
}
