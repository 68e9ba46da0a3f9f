//! Triangles in f64, as the reader of each format gives them.

use glam::DVec3;
use gridworks_core::{Bounds, MeshDetails, UpAxis, VertexAttributes};

/// Triangles in their file's coordinates. Every index is in range.
#[derive(Default)]
pub(super) struct Surface {
    pub positions: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The axis that points up, or `None` if the format does not say.
    pub up: Option<UpAxis>,
    /// Whether a skin or morph targets can move some of the triangles.
    pub is_posable: bool,
    /// These are empty unless the details of a glTF were asked for.
    pub attributes: VertexAttributes,
    /// It has no surface yet.
    pub details: MeshDetails,
}

impl Surface {
    /// The positions of each triangle's corners.
    pub fn corner_positions(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles
            .iter()
            .map(|corners| corners.map(|index| self.positions[index as usize]))
    }

    /// The box around the vertices that triangles use, or `None` if there are no triangles.
    pub fn bounds(&self) -> Option<Bounds> {
        let mut is_used = vec![false; self.positions.len()];
        for &index in self.triangles.as_flattened() {
            is_used[index as usize] = true;
        }

        let used_indices = (0..self.positions.len()).filter(|&index| is_used[index]);
        Bounds::around(used_indices.map(|index| self.positions[index]))
    }
}

/// The triangles of a strip, all wound as its first one is.
#[cfg(any(feature = "gltf", feature = "ply"))]
pub(super) fn strip_triangles<T: Copy>(strip: &[T]) -> impl Iterator<Item = [T; 3]> {
    let windows = strip.array_windows().enumerate();
    windows.map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] })
}
