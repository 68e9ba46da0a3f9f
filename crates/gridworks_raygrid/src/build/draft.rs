//! A grid while it is being built, [`Draft`], and stage 5, which compresses its lists.

use crate::grid::layout::Layout;
use crate::grid::parts::{Cell, LAST_REFERENCE, NO_REFERENCES, Spans};

/// A grid whose cells still tile it, and whose voxel map still consists of octrees.
pub(super) struct Draft {
    pub layout: Layout,
    pub entries: Vec<u32>,
    pub cells: Vec<DraftCell>,
    /// The cells' lists. Those that no cell names any more stay in here until compression.
    pub references: Vec<u32>,
}

/// A cell that knows the length of its list.
#[derive(Clone, Copy)]
pub(super) struct DraftCell {
    pub spans: Spans,
    pub first_reference: u32,
    pub reference_count: u32,
}

/// Cells and lists in their final form.
pub(super) struct CompressedCells {
    pub cells: Vec<Cell>,
    pub references: Vec<u32>,
}

impl Draft {
    /// The triangles that touch a cell, in ascending order.
    pub fn list(&self, cell: &DraftCell) -> &[u32] {
        let from_first = &self.references[cell.first_reference as usize..];
        &from_first[..cell.reference_count as usize]
    }

    /// Packs the lists, and marks the end of each so that a cell fits 16 bytes.
    pub fn compress(&self) -> CompressedCells {
        let mut reference_count = 0;
        for cell in &self.cells {
            reference_count += cell.reference_count as usize;
        }

        let mut cells = Vec::with_capacity(self.cells.len());
        let mut references = Vec::with_capacity(reference_count);
        for cell in &self.cells {
            let mut first_reference = NO_REFERENCES;
            if let Some((last, others)) = self.list(cell).split_last() {
                first_reference = references.len() as u32;
                references.extend_from_slice(others);
                references.push(last | LAST_REFERENCE);
            }
            cells.push(Cell {
                spans: cell.spans,
                first_reference,
            });
        }
        CompressedCells { cells, references }
    }
}
