//! A grid with a transform, [`Instance`], and the box around it in the world.

use super::sections::Sections;
use crate::grid::aabb::Aabb;
use crate::grid::ray_grid::RayGrid;
use crate::grid::subgrid::Subgrid;
use crate::limits::MAX_COORDINATE;
use crate::moving::mesh::MovingMesh;
use crate::ray_filter::{ALL_LAYERS, NO_OWNER};
use crate::settings::GridSettings;
use glam::{Affine3A, Mat3A, Vec3A};
use gridworks_core::{MeshSurface, TriangleMesh};
use std::sync::{Arc, LazyLock};

/// A bound on how far taking a ray into a mesh's space can move it, as a share of the way that it
/// has come: 32 steps of an f32.
const TRANSFORM_ROUNDING: f32 = 1.0 / (1 << 18) as f32;

/// A bound on how far adding a translation can move a point, as a share of that translation.
const TRANSLATION_ROUNDING: f32 = 4.0 * f32::EPSILON;

/// A grid or a moving mesh, placed in a scene.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The grid, which any number of instances can share.
    pub grid: Arc<RayGrid>,
    /// The transform, which may mirror, shear, and scale each axis differently.
    pub world_from_local: Affine3A,
    /// A cast meets the instance if the cast's mask has one of these bits.
    pub layers: u32,
    /// The number by which a cast can ignore the instance, or [`NO_OWNER`].
    pub owner: u32,
    /// The attributes of the mesh's vertices, for holes and for the surface at a hit.
    pub surface: Option<Arc<MeshSurface>>,
    /// The layers, owners and materials of the mesh's triangles. Without them, all are solid.
    pub sections: Option<Arc<Sections>>,
    /// A mesh that changes its shape. It takes the place of the grid and the transform.
    pub moving: Option<MovingMesh>,
}

/// What a scene works out from an instance's transform.
pub(super) struct PreparedInstance {
    /// The inverse of the transform's matrix.
    pub inverse: Mat3A,
    /// The instance's boxes must count as wider by this share of their distance from a ray's origin.
    pub slack: f32,
}

impl Instance {
    /// An instance that is in every layer.
    pub fn new(grid: Arc<RayGrid>, world_from_local: Affine3A) -> Self {
        Self {
            grid,
            world_from_local,
            layers: ALL_LAYERS,
            owner: NO_OWNER,
            surface: None,
            sections: None,
            moving: None,
        }
    }

    /// An instance of a moving mesh that is in every layer. Its grid is empty.
    pub fn moving(mesh: MovingMesh) -> Self {
        static EMPTY_GRID: LazyLock<Arc<RayGrid>> = LazyLock::new(|| {
            let grid = RayGrid::build(TriangleMesh::default(), &GridSettings::default());
            Arc::new(grid.expect("an empty mesh is within all limits"))
        });
        Self {
            moving: Some(mesh),
            ..Self::new(EMPTY_GRID.clone(), Affine3A::IDENTITY)
        }
    }

    /// How many triangles the mesh has.
    pub fn triangle_count(&self) -> usize {
        match &self.moving {
            Some(mesh) => mesh.triangle_count(),
            None => self.grid.triangles.len(),
        }
    }

    /// The box, in the mesh's space, that the sections promise to keep within.
    #[inline]
    pub(crate) fn section_bounds(&self) -> Option<Aabb> {
        self.sections.as_ref()?.bounds
    }

    /// Gives `None` if the transform is not finite, cannot be inverted, or goes out of range.
    pub(super) fn prepare(&self) -> Option<PreparedInstance> {
        let matrix = self.world_from_local.matrix3;
        let inverse = Mat3A::from(matrix.as_dmat3().inverse().as_mat3());

        // Skeel's condition number is at most 3 for a rotation after any scale, and grows only with
        // shear.
        let abs_matrix = matrix.abs();
        let inverse_row_sums = inverse.abs() * Vec3A::ONE;
        let condition_number = (abs_matrix * inverse_row_sums).max_element();
        let slack = TRANSFORM_ROUNDING * condition_number;

        let bounds = self.box_in_world(self.grid.bounds, 0.0, slack);

        // A NaN fails each of these comparisons.
        let is_usable = is_within(abs_matrix * Vec3A::ONE, MAX_COORDINATE)
            && is_within(inverse_row_sums, MAX_COORDINATE)
            && is_within(bounds.low.abs(), 2.0 * MAX_COORDINATE)
            && is_within(bounds.high.abs(), 2.0 * MAX_COORDINATE)
            && slack < 1.0;
        if !is_usable {
            return None;
        }
        Some(PreparedInstance { inverse, slack })
    }

    /// The box in the world around what the instance shows of one subgrid, padded for rounding. It
    /// is `None` if that is nothing.
    pub(super) fn subgrid_box(&self, subgrid: &Subgrid, slack: f32) -> Option<Aabb> {
        let mut bounds = subgrid.bounds;
        if let Some(shown) = self.section_bounds() {
            bounds.low = bounds.low.max(shown.low);
            bounds.high = bounds.high.min(shown.high);
        }
        let is_empty = bounds.low.cmpgt(bounds.high).any();
        (!is_empty).then(|| self.box_in_world(bounds, subgrid.parts.layout.margin, slack))
    }

    fn box_in_world(&self, Aabb { low, high }: Aabb, margin: f32, slack: f32) -> Aabb {
        let matrix = self.world_from_local.matrix3;
        let translation = self.world_from_local.translation;
        let abs_matrix = matrix.abs();

        let reach = (abs_matrix * (-low).max(high)).max_element();
        let padding = slack * reach + TRANSLATION_ROUNDING * translation.abs();
        let local_half_size = (high - low) / 2.0 + margin;
        let half_size = abs_matrix * local_half_size + padding;
        let centre = matrix * low.midpoint(high) + translation;
        Aabb {
            low: centre - half_size,
            high: centre + half_size,
        }
    }
}

fn is_within(sizes: Vec3A, limit: f32) -> bool {
    sizes.cmple(Vec3A::splat(limit)).all()
}
