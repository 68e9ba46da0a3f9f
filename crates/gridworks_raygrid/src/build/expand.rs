//! Stage 6: grows each cell's box over space that holds nothing missing from its list.
//!
//! The lists and the voxel map do not change, so cells come to overlap. A round has one pass for
//! each axis, in which both faces of every cell look at the neighbours that cover them.
//!
//! All of it is decided in integers, and `kernels/build/expand_cells.wgsl` takes the very same
//! steps, so every back end gives the same boxes. Start at [`expand`].

use crate::grid::parts::{Cell, GridParts, Spans};
use crate::settings::{ExpansionRule, GridSettings};
use glam::U16Vec3;
use rayon::prelude::*;

/// A face does not grow if that takes a look at more neighbours and references than this. The limit
/// keeps one huge cell from holding up a pass, and an invocation within the loops that software
/// Vulkan allows.
pub(super) const MAX_FACE_STEPS: u32 = 1024;

/// This is further than any face can grow.
const UNBOUNDED: u16 = u16::MAX;

/// This stands for the triangle after the last of a list, and is greater than any real one.
const END_OF_LIST: u32 = u32::MAX;

/// Expands the cells of a grid in place. `triangle_boxes` are the voxels that each triangle's
/// bounds touch.
pub(super) fn expand(parts: &mut GridParts, triangle_boxes: &[Spans], settings: &GridSettings) {
    let rule = settings.expansion_rule;
    let mut blocked_faces = vec![0u8; parts.cells.len()];
    let mut grown_cells = Vec::new();

    for _ in 0..settings.expansion_rounds {
        for axis in 0..3 {
            let pass = Pass {
                parts,
                triangle_boxes,
                rule,
            };
            match axis {
                0 => pass.grow_cells::<0, 1, 2>(&mut blocked_faces, &mut grown_cells),
                1 => pass.grow_cells::<1, 2, 0>(&mut blocked_faces, &mut grown_cells),
                _ => pass.grow_cells::<2, 0, 1>(&mut blocked_faces, &mut grown_cells),
            }
            std::mem::swap(&mut parts.cells, &mut grown_cells);
        }
    }
}

/// How far a face can move. The default is not at all.
#[derive(Clone, Copy, Default)]
struct Growth {
    voxels: u16,
    /// Whether that is as far as the neighbours reach, so that the face may grow again.
    is_full: bool,
}

/// The upper or the lower face of a cell, by its plane along the axis of the pass.
#[derive(Clone, Copy)]
struct Face<const IS_UPPER: bool> {
    plane: u16,
}

impl<const IS_UPPER: bool> Face<IS_UPPER> {
    /// The layer of voxels just beyond the face, unless that is outside a grid of `voxel_count`.
    #[inline(always)]
    fn next_layer(self, voxel_count: u32) -> Option<u16> {
        let layer = if IS_UPPER {
            self.plane
        } else {
            self.plane.checked_sub(1)?
        };
        if u32::from(layer) >= voxel_count {
            return None;
        }
        Some(layer)
    }

    /// How many voxels the face can move before it enters `span`.
    #[inline(always)]
    fn distance_to_near_side(self, span: [u16; 2]) -> u16 {
        if IS_UPPER {
            span[0].saturating_sub(self.plane)
        } else {
            self.plane.saturating_sub(span[1])
        }
    }

    /// How many voxels the face can move before it leaves `span`.
    #[inline(always)]
    fn distance_to_far_side(self, span: [u16; 2]) -> u16 {
        if IS_UPPER {
            span[1].saturating_sub(self.plane)
        } else {
            self.plane.saturating_sub(span[0])
        }
    }
}

/// What one pass reads. In its methods, faces move along `AXIS` and extend along `U` and `V`.
struct Pass<'a> {
    parts: &'a GridParts,
    triangle_boxes: &'a [Spans],
    rule: ExpansionRule,
}

impl Pass<'_> {
    /// Fills `grown_cells` with every cell, grown along one axis.
    fn grow_cells<const AXIS: usize, const U: usize, const V: usize>(
        &self,
        blocked_faces: &mut [u8],
        grown_cells: &mut Vec<Cell>,
    ) {
        let cells = self.parts.cells.par_iter();
        cells
            .zip(blocked_faces)
            .map(|(cell, blocked_faces)| self.grow_cell::<AXIS, U, V>(cell, blocked_faces))
            .collect_into_vec(grown_cells);
    }

    /// Grows both faces of a cell. `blocked_faces` has a bit for each face that has been stopped,
    /// since what has stopped a face is still in its way in later rounds.
    #[inline(always)]
    fn grow_cell<const AXIS: usize, const U: usize, const V: usize>(
        &self,
        cell: &Cell,
        blocked_faces: &mut u8,
    ) -> Cell {
        let lower_bit = 1 << (2 * AXIS);
        let upper_bit = 2 << (2 * AXIS);

        let mut lower = Growth::default();
        if *blocked_faces & lower_bit == 0 {
            let growth = self.face_growth::<AXIS, U, V, false>(cell);
            lower = growth.unwrap_or_default();
        }
        let mut upper = Growth::default();
        if *blocked_faces & upper_bit == 0 {
            let growth = self.face_growth::<AXIS, U, V, true>(cell);
            upper = growth.unwrap_or_default();
        }

        *blocked_faces |= lower_bit * u8::from(!lower.is_full);
        *blocked_faces |= upper_bit * u8::from(!upper.is_full);

        let mut grown = *cell;
        grown.spans[AXIS][0] -= lower.voxels;
        grown.spans[AXIS][1] += upper.voxels;
        grown
    }

    /// How far a face can move, or `None` if it cannot. It visits the neighbours that cover the
    /// face in rows along `U`.
    #[inline(always)]
    fn face_growth<const AXIS: usize, const U: usize, const V: usize, const IS_UPPER: bool>(
        &self,
        cell: &Cell,
    ) -> Option<Growth> {
        let spans = cell.spans;
        let face = Face::<IS_UPPER> {
            plane: spans[AXIS][usize::from(IS_UPPER)],
        };
        let mut voxel = [spans[0][0], spans[1][0], spans[2][0]];
        voxel[AXIS] = face.next_layer(self.parts.layout.voxel_counts()[AXIS])?;

        // The face may go no further than every neighbour reaches, and a triangle may stop it
        // sooner.
        let mut reach = UNBOUNDED;
        let mut growth = UNBOUNDED;
        let mut row_end = UNBOUNDED;
        let mut steps_left = MAX_FACE_STEPS;
        while voxel[V] < spans[V][1] {
            steps_left = steps_left.checked_sub(1)?;
            let neighbour = self.parts.cell_at(U16Vec3::from(voxel).as_uvec3());
            reach = reach.min(face.distance_to_far_side(neighbour.spans[AXIS]));
            growth = growth.min(reach);

            if neighbour.has_references() {
                let free_voxels = self.distance_to_new_triangle::<AXIS, U, V, IS_UPPER>(
                    cell,
                    face,
                    neighbour,
                    &mut steps_left,
                )?;
                growth = growth.min(free_voxels);
            }

            voxel[U] = neighbour.spans[U][1];
            row_end = row_end.min(neighbour.spans[V][1]);
            if voxel[U] >= spans[U][1] {
                voxel[U] = spans[U][0];
                voxel[V] = row_end;
                row_end = UNBOUNDED;
            }
        }
        Some(Growth {
            voxels: growth,
            is_full: growth == reach,
        })
    }

    /// How far a face can move before it meets a triangle that `neighbour` lists and `cell` does
    /// not. Gives `None` if it cannot move at all, or the steps run out.
    #[inline(always)]
    fn distance_to_new_triangle<
        const AXIS: usize,
        const U: usize,
        const V: usize,
        const IS_UPPER: bool,
    >(
        &self,
        cell: &Cell,
        face: Face<IS_UPPER>,
        neighbour: &Cell,
        steps_left: &mut u32,
    ) -> Option<u16> {
        let mut distance = UNBOUNDED;

        // Both lists ascend, so they are read side by side.
        let mut cell_list = self.parts.list(cell);
        let mut cell_triangle = cell_list.next().unwrap_or(END_OF_LIST);
        for triangle in self.parts.list(neighbour) {
            *steps_left = steps_left.checked_sub(1)?;
            while cell_triangle < triangle {
                *steps_left = steps_left.checked_sub(1)?;
                cell_triangle = cell_list.next().unwrap_or(END_OF_LIST);
            }
            if cell_triangle == triangle {
                continue;
            }
            if self.rule == ExpansionRule::Subset {
                return None;
            }

            let triangle_box = self.triangle_boxes[triangle as usize];
            let is_ahead_of_face = spans_overlap(triangle_box[U], cell.spans[U])
                & spans_overlap(triangle_box[V], cell.spans[V]);
            if is_ahead_of_face {
                distance = distance.min(face.distance_to_near_side(triangle_box[AXIS]));
                if distance == 0 {
                    return None;
                }
            }
        }
        Some(distance)
    }
}

#[inline(always)]
fn spans_overlap(a: [u16; 2], b: [u16; 2]) -> bool {
    (a[0] < b[1]) & (b[0] < a[1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::layout::Layout;
    use crate::grid::parts::{LAST_REFERENCE, NO_REFERENCES};
    use crate::grid::voxel_map::Entry;
    use bytemuck::Zeroable;
    use glam::{UVec3, Vec3};

    /// Five cells of one voxel along x, whose lists are `[1, 2]`, `[1]`, `[]`, `[]` and `[3]`.
    fn row_of_cells() -> GridParts {
        let mut parts = GridParts {
            layout: Layout {
                voxel_size: Vec3::ONE,
                top_counts: UVec3::new(5, 1, 1),
                ..Layout::zeroed()
            },
            entries: Vec::new(),
            cells: Vec::new(),
            references: vec![
                1,
                2 | LAST_REFERENCE,
                1 | LAST_REFERENCE,
                3 | LAST_REFERENCE,
            ],
        };
        for (x, first_reference) in (0..).zip([0, 2, NO_REFERENCES, NO_REFERENCES, 3]) {
            parts.entries.push(Entry::leaf(parts.cells.len()).0);
            parts.cells.push(Cell {
                spans: [[x, x + 1], [0, 1], [0, 1]],
                first_reference,
            });
        }
        parts
    }

    fn x_spans_after(expansion_rounds: u32) -> Vec<[u16; 2]> {
        let settings = GridSettings {
            expansion_rule: ExpansionRule::Subset,
            expansion_rounds,
            ..Default::default()
        };
        let mut parts = row_of_cells();
        expand(&mut parts, &[], &settings);
        parts.cells.iter().map(|cell| cell.spans[0]).collect()
    }

    #[test]
    fn a_row_of_cells_grows_over_subsets_round_by_round() {
        assert_eq!(x_spans_after(1), [[0, 2], [1, 3], [2, 4], [2, 4], [3, 5]]);
        assert_eq!(x_spans_after(3), [[0, 4], [1, 4], [2, 4], [2, 4], [2, 5]]);
    }
}
