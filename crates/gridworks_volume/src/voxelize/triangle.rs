//! The exact tests of one triangle against voxels, on the CPU.
//!
//! `kernels/mesh_triangle.wgsl` and `kernels/mark_tiles.wgsl` are the GPU's twins.

use super::grid::VOXEL_STEPS;
use glam::{I64Vec3, IVec3, UVec3};
use std::ops::Range;

const STEPS: i64 = VOXEL_STEPS as i64;
const HALF_VOXEL: i64 = STEPS / 2;
const Y_AXIS: usize = 1;

/// A triangle in steps from the corner of its grid.
pub(super) struct Triangle {
    corners: [I64Vec3; 3],
    /// It is never zero: a triangle without area has that of some plane through it.
    normal: I64Vec3,
    /// The first voxel that the triangle may pass through.
    first: I64Vec3,
    /// The voxel just past the last such one.
    end: I64Vec3,
}

impl Triangle {
    pub fn new(corners: [IVec3; 3], grid_size: UVec3) -> Self {
        let mut corners = corners.map(|corner| corner.as_i64vec3());
        let [a, b, c] = corners;
        let normal = normal_of(b - a, c - a);

        // A triangle between two voxels passes through neither, so it moves into the one behind it.
        for axis in 0..3 {
            let plane = a[axis];
            if plane % STEPS == 0 && b[axis] == plane && c[axis] == plane {
                let is_at_end = plane == STEPS * i64::from(grid_size[axis]);
                let moves_down = is_at_end || (plane > 0 && normal[axis] > 0);
                for corner in &mut corners {
                    corner[axis] += if moves_down { -1 } else { 1 };
                }
            }
        }

        let [a, b, c] = corners;
        Self {
            corners,
            normal,
            first: a.min(b).min(c) / STEPS,
            end: (a.max(b).max(c) + (STEPS - 1)) / STEPS,
        }
    }

    /// The Z of the voxels that the triangle may pass through.
    pub fn rows(&self) -> Range<u32> {
        self.first.z as u32..self.end.z as u32
    }

    /// Leaves out the voxels whose Z is not among `rows`.
    pub fn within(mut self, rows: Range<u32>) -> Self {
        self.first.z = self.first.z.max(rows.start.into());
        self.end.z = self.end.z.min(rows.end.into());
        self
    }

    /// Gives `visit` each voxel whose inside the triangle passes through.
    pub fn for_each_voxel(&self, mut visit: impl FnMut(UVec3)) {
        let depth_axis = self.normal.abs().max_position();
        let [u, v] = axes_across(depth_axis);
        for mut voxel in self.columns_along(depth_axis) {
            if !self.overlaps_along(depth_axis, voxel) {
                continue;
            }
            for depth in self.depths_of_plane(depth_axis, voxel) {
                voxel[depth_axis] = depth;
                if self.overlaps_along(u, voxel) && self.overlaps_along(v, voxel) {
                    visit(voxel.as_uvec3());
                }
            }
        }
    }

    /// For each column whose middle the triangle crosses, gives `visit` the first voxel whose
    /// middle lies above the crossing, or else the grid's highest.
    pub fn for_each_crossing(&self, grid_height: u32, mut visit: impl FnMut(UVec3)) {
        for voxel in self.columns_along(Y_AXIS) {
            if self.covers_middle(voxel) {
                let (distance, rise) = self.distance_along(Y_AXIS, voxel);
                let first_above = (-distance).div_euclid(rise) + 1;
                let y = first_above.min(i64::from(grid_height) - 1);
                visit(voxel.with_y(y).as_uvec3());
            }
        }
    }

    /// The lines of voxels along `axis` within the triangle's box, each as its voxel at 0.
    fn columns_along(&self, axis: usize) -> impl Iterator<Item = I64Vec3> {
        let [u, v] = axes_across(axis);
        (self.first[v]..self.end[v]).flat_map(move |along_v| {
            let start = I64Vec3::AXES[v] * along_v;
            (self.first[u]..self.end[u]).map(move |along_u| start + I64Vec3::AXES[u] * along_u)
        })
    }

    /// How far the middle of `voxel` lies beyond the plane along `axis`, and how much each further
    /// voxel adds to that. Both are multiplied by the normal's length along `axis`.
    #[inline]
    fn distance_along(&self, axis: usize, voxel: I64Vec3) -> (i64, i64) {
        let distance = self.normal.dot(middle_of(voxel) - self.corners[0]);
        let component = self.normal[axis];
        (distance * component.signum(), STEPS * component.abs())
    }

    /// The voxels along `axis` from `column` that the plane passes through, within the box.
    #[inline]
    fn depths_of_plane(&self, axis: usize, column: I64Vec3) -> Range<i64> {
        let (distance, rise) = self.distance_along(axis, column);
        let radius = HALF_VOXEL * self.normal.abs().element_sum();
        let first = (-radius - distance).div_euclid(rise) + 1;
        let last = (radius - distance - 1).div_euclid(rise);
        first.max(self.first[axis])..self.end[axis].min(last + 1)
    }

    /// Whether no edge parts the triangle from the inside of `voxel`, as seen along `axis`.
    #[inline]
    fn overlaps_along(&self, axis: usize, voxel: I64Vec3) -> bool {
        self.is_within_edges(axis, voxel, |[u, v]| {
            // An edge that is seen as a point parts nothing.
            (HALF_VOXEL * (u.abs() + v.abs())).max(1)
        })
    }

    /// Whether the middle of the column of `voxel` meets the triangle. Of two triangles that share
    /// an edge through that middle, just one does.
    #[inline]
    fn covers_middle(&self, voxel: I64Vec3) -> bool {
        self.is_within_edges(Y_AXIS, voxel, |[u, v]| {
            i64::from(v < 0 || (v == 0 && u > 0))
        })
    }

    /// Whether, as seen along `axis`, the middle of `voxel` lies on the inner side of each edge
    /// once that has been given the slack for its direction.
    #[inline]
    fn is_within_edges(
        &self,
        axis: usize,
        voxel: I64Vec3,
        slack_of: impl Fn([i64; 2]) -> i64,
    ) -> bool {
        let [u, v] = axes_across(axis);
        let winding = if self.normal[axis] < 0 { -1 } else { 1 };
        for index in 0..3 {
            let start = self.corners[index];
            let edge = (self.corners[(index + 1) % 3] - start) * winding;
            let offset = middle_of(voxel) - start;
            let side = edge[u] * offset[v] - edge[v] * offset[u];
            if side + slack_of([edge[u], edge[v]]) <= 0 {
                return false;
            }
        }
        true
    }
}

/// The normal of a triangle with these two edges. If it has no area, any plane through it will do.
fn normal_of(first: I64Vec3, second: I64Vec3) -> I64Vec3 {
    let normal = first.cross(second);
    if normal != I64Vec3::ZERO {
        return normal;
    }
    let mut line = I64Vec3::X;
    for edge in [second, first] {
        if edge != I64Vec3::ZERO {
            line = edge;
        }
    }
    let is_along_x = line.y == 0 && line.z == 0;
    line.cross(if is_along_x { I64Vec3::Y } else { I64Vec3::X })
}

/// The two axes that make a right-handed system with `axis` as the third.
#[inline]
fn axes_across(axis: usize) -> [usize; 2] {
    [(axis + 1) % 3, (axis + 2) % 3]
}

#[inline]
fn middle_of(voxel: I64Vec3) -> I64Vec3 {
    voxel * STEPS + HALF_VOXEL
}
