//! The grid of voxels around a mesh, and the rounding of its vertices.

use crate::bricks::brick::BRICK_SIDE;
use crate::error::VolumeError;
use crate::limits::{MAX_MESH_SIDE, MAX_MESH_VOXELS};
use glam::{IVec3, UVec3, Vec3};
use gridworks_core::TriangleMesh;

/// Vertices are rounded to a lattice with this many steps to a voxel.
pub(super) const VOXEL_STEPS: u32 = 16;

/// No vertex lies further from the mesh's origin than this many steps.
const MAX_STEPS: f32 = (1 << 29) as f32;

/// How a mesh becomes voxels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Voxelization {
    /// The side of a voxel, in the mesh's units. Voxel 0 starts at the mesh's origin.
    pub voxel_size: f64,
    /// Whether the voxels that the mesh encloses are kept too, and not only those of its surface.
    pub is_filled: bool,
    /// The id of all voxels.
    pub id: u16,
}

impl Default for Voxelization {
    fn default() -> Self {
        Self {
            voxel_size: 1.0,
            is_filled: false,
            id: 1,
        }
    }
}

/// A mesh in its grid of voxels, which is ready to be voxelized.
///
/// The surface gets every voxel whose inside a triangle passes through. A triangle that lies just
/// between two voxels gets the one behind it.
///
/// ```
/// use glam::Vec3;
/// use gridworks_core::TriangleMesh;
/// use gridworks_volume::{MeshGrid, Voxelization};
///
/// let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z * 4.0, Vec3::X * 4.0]])?;
/// let bricks = MeshGrid::new(&mesh, Voxelization::default())?.voxelize();
/// assert_eq!(bricks.voxel_count(), 4 + 3 + 2 + 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MeshGrid<'a> {
    pub(super) mesh: &'a TriangleMesh,
    pub(super) options: Voxelization,
    pub(super) steps_per_unit: f32,
    min: IVec3,
    size: UVec3,
}

impl<'a> MeshGrid<'a> {
    /// Lays the smallest grid around `mesh`.
    ///
    /// # Errors
    /// Fails if the mesh has no triangles, if the id is 0, if the size of a voxel is bad, or if the
    /// grid would exceed [`MAX_MESH_SIDE`] or [`MAX_MESH_VOXELS`].
    pub fn new(mesh: &'a TriangleMesh, options: Voxelization) -> Result<Self, VolumeError> {
        let bounds = mesh.bounds().ok_or(VolumeError::NoTriangles)?;
        if options.id == 0 {
            return Err(VolumeError::UnreachableClass { class: 0 });
        }
        let voxel_size = options.voxel_size;
        let steps_per_unit = (f64::from(VOXEL_STEPS) / voxel_size) as f32;
        let low = rounded_steps(bounds.min.as_vec3(), steps_per_unit);
        let high = rounded_steps(bounds.max.as_vec3(), steps_per_unit);
        let is_in_range = low.abs().max(high.abs()).max_element() <= MAX_STEPS;
        if !steps_per_unit.is_normal() || steps_per_unit < 0.0 || !is_in_range {
            return Err(VolumeError::BadMeshVoxelSize { voxel_size });
        }

        let min = (low / VOXEL_STEPS as f32).floor().as_ivec3();
        let end = (high / VOXEL_STEPS as f32).ceil().as_ivec3();
        let size = (end - min).as_uvec3().max(UVec3::ONE);
        if size.max_element() > MAX_MESH_SIDE
            || size.as_u64vec3().element_product() > MAX_MESH_VOXELS
        {
            return Err(VolumeError::MeshTooLarge { size: size.into() });
        }
        Ok(Self {
            mesh,
            options,
            steps_per_unit,
            min,
            size,
        })
    }

    /// The first voxel of the grid.
    pub fn min(&self) -> IVec3 {
        self.min
    }

    /// How many voxels the grid has along X, Y and Z.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// How many bricks the grid has along X, Y and Z.
    pub(super) fn size_in_bricks(&self) -> UVec3 {
        (self.size + (BRICK_SIDE - 1)) / BRICK_SIDE
    }

    /// The corner of the grid, in steps from the mesh's origin.
    pub(super) fn origin(&self) -> IVec3 {
        self.min * VOXEL_STEPS as i32
    }

    /// The corners of triangle number `index`, in steps from the corner of the grid.
    #[inline]
    pub(super) fn corners(&self, index: usize) -> [IVec3; 3] {
        self.mesh.indices()[index].map(|vertex| {
            let position = self.mesh.positions()[vertex as usize];
            rounded_steps(position, self.steps_per_unit).as_ivec3() - self.origin()
        })
    }
}

/// Rounds as WGSL does. A single product is the same on every device, as a sum after it is not.
#[inline]
fn rounded_steps(position: Vec3, steps_per_unit: f32) -> Vec3 {
    (position * steps_per_unit).map(f32::round_ties_even)
}
