//! Checked triangle meshes in f32, and the f64 anchor that puts one in its place.
//!
//! Start at [`TriangleMesh::new`].

use crate::bounds::Bounds;
use crate::placing::NEAR;
use crate::up_axis::UpAxis;
use glam::{DVec3, Vec3};

/// An anchor's coordinates are multiples of this, so that they are easy to read and to type.
const ANCHOR_STEP: f64 = 100.0;

/// Where the vertices of a [`TriangleMesh`] belong.
///
/// The vertices are f32 offsets from `anchor`, in its axes and units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshPlacement {
    /// The coordinates of the mesh's zero, in its file's axes and units.
    pub anchor: DVec3,
    /// The axis of the vertices and of the anchor that points up.
    pub up: UpAxis,
    /// The coordinate system, as WKT or as a code such as `EPSG:25832`. It gives the units, which
    /// are otherwise metres.
    pub crs: Option<String>,
}

impl MeshPlacement {
    /// The anchor of a mesh that fills `bounds`: zero if f32 is fine enough there, or else a round
    /// point near its centre.
    pub fn anchor_for(bounds: Bounds) -> DVec3 {
        let center = bounds.center();
        if center.abs().max_element() <= NEAR {
            return DVec3::ZERO;
        }
        // Adding zero turns -0 into 0.
        (center / ANCHOR_STEP).round() * ANCHOR_STEP + 0.0
    }
}

/// Why some data makes no [`TriangleMesh`], or no surface or image for one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum MeshError {
    #[error("vertex {index} is not finite")]
    NonFiniteVertex { index: usize },
    #[error("triangle {triangle} names vertex {index}, and there are only {vertex_count}")]
    IndexOutOfRange {
        triangle: usize,
        index: u32,
        vertex_count: usize,
    },
    #[error("an attribute has {count} values, and another has {vertex_count}")]
    UnevenAttributes { count: usize, vertex_count: usize },
    #[error(
        "an image of {width} x {height} texels has {alpha_count} alphas; it needs one for each, \
         and sides from 1 to 16384"
    )]
    BadImage {
        width: u32,
        height: u32,
        alpha_count: usize,
    },
}

/// Fails if an index is not below `vertex_count`.
pub(crate) fn check_indices(indices: &[[u32; 3]], vertex_count: usize) -> Result<(), MeshError> {
    for (triangle, corners) in indices.iter().enumerate() {
        for &index in corners {
            if index as usize >= vertex_count {
                return Err(MeshError::IndexOutOfRange {
                    triangle,
                    index,
                    vertex_count,
                });
            }
        }
    }
    Ok(())
}

/// Indexed triangles whose vertices are finite and whose indices are in range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TriangleMesh {
    positions: Vec<Vec3>,
    indices: Vec<[u32; 3]>,
}

impl TriangleMesh {
    /// Makes a mesh from its vertices and three indices for each triangle.
    ///
    /// # Errors
    /// If a vertex is not finite, or an index names no vertex.
    pub fn new(positions: Vec<Vec3>, indices: Vec<[u32; 3]>) -> Result<Self, MeshError> {
        for (index, position) in positions.iter().enumerate() {
            if !position.is_finite() {
                return Err(MeshError::NonFiniteVertex { index });
            }
        }

        check_indices(&indices, positions.len())?;
        Ok(Self { positions, indices })
    }

    /// Makes a mesh whose triangles share no vertex.
    ///
    /// # Errors
    /// If a corner is not finite.
    pub fn from_triangles(triangles: &[[Vec3; 3]]) -> Result<Self, MeshError> {
        let positions = triangles.as_flattened().to_vec();
        let indices = (0..triangles.len() as u32)
            .map(|triangle| [3 * triangle, 3 * triangle + 1, 3 * triangle + 2])
            .collect();
        Self::new(positions, indices)
    }

    /// The position of each vertex.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Three vertex indices for each triangle.
    pub fn indices(&self) -> &[[u32; 3]] {
        &self.indices
    }

    /// The corners of each triangle.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
        self.indices
            .iter()
            .map(|corners| corners.map(|index| self.positions[index as usize]))
    }

    /// The box around the triangles, or `None` if there are none. Vertices that no triangle uses
    /// are left out.
    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::around(self.triangles().flatten().map(Vec3::as_dvec3))
    }
}
