//! The crate's one error type, [`RayGridError`].

use crate::limits::{MAX_COORDINATE, MAX_INSTANCES, MAX_TRIANGLES};
use crate::limits::{MAX_MORPH_TARGETS, MAX_MOVING_INSTANCES};
use gridworks_gpu::{GpuError, JobError};

/// Why a grid could not be built or loaded, or a ray not cast.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum RayGridError {
    #[error("the mesh has {count} triangles, and the limit is {MAX_TRIANGLES}")]
    TooManyTriangles { count: usize },
    #[error("triangle {index} has a coordinate beyond {MAX_COORDINATE:e}, or a NaN")]
    TriangleTooFar { index: usize },
    #[error("the stored count of triangles is {count}, and its maximum is {max_count}")]
    TrianglesAboveMax { count: u32, max_count: u32 },
    #[error("no build is waiting for these words; give it those of its `wanted_ranges`")]
    BuildOutOfStep,
    #[error("`{name}` is {value}, and must be {expected}")]
    BadSetting {
        name: &'static str,
        value: f32,
        expected: &'static str,
    },
    #[error("the ray holds a NaN, has no direction, or has a coordinate beyond {MAX_COORDINATE:e}")]
    BadRay,
    #[error("the driver ended the ray's search early; cast it on the CPU")]
    UnfinishedRay,
    #[error(
        "the shape query holds a NaN or a negative size, lacks a direction or a rotation, or has a \
         coordinate beyond {MAX_COORDINATE:e}"
    )]
    BadShapeQuery,
    #[error("the shape query's search was ended early on the GPU; answer it on the CPU")]
    UnfinishedShapeQuery,
    #[error("the batch has {count} shape queries, and one on this device holds at most {limit}")]
    TooManyShapeQueries { count: usize, limit: usize },
    #[error("the GPU holds another scene than the one that is searched; update it first")]
    OtherScene,
    #[error("the scene has {count} instances, and the limit is {MAX_INSTANCES}")]
    TooManyInstances { count: usize },
    #[error("instance {index} has {triangle_count} triangles, and its surface has {surface_count}")]
    WrongSurface {
        index: usize,
        triangle_count: usize,
        surface_count: usize,
    },
    #[error("section {index} is out of order; they must start at 0 and ascend to {MAX_TRIANGLES}")]
    BadSection { index: usize },
    #[error("owner {owner} has two parents, or descends from a cycle of parents")]
    BadHierarchy { owner: u32 },
    #[error("the batch has {count} rays, and one on this device holds at most {limit}")]
    TooManyRays { count: usize, limit: usize },
    #[error("the stored count of casts is {excess_count} above its maximum; those are left out")]
    CountAboveMax { excess_count: u32 },
    #[error("the scene has {count} moving instances, and the limit is {MAX_MOVING_INSTANCES}")]
    TooManyMovingInstances { count: usize },
    #[error("the mesh has {count} morph targets, and the limit is {MAX_MORPH_TARGETS}")]
    TooManyMorphTargets { count: usize },
    #[error("{what} has {count} vertices, and its mesh has {vertex_count}")]
    WrongVertexCount {
        what: &'static str,
        count: usize,
        vertex_count: usize,
    },
    #[error("vertex {index} of {what} is not finite, or is beyond {MAX_COORDINATE:e}")]
    BadVertex { what: &'static str, index: usize },
    #[error("the pose has {count} joints, and the skin needs {needed}")]
    TooFewJoints { count: usize, needed: usize },
    #[error("joint {index} is not finite, or is beyond {MAX_COORDINATE:e}")]
    BadJoint { index: usize },
    #[error("morph weight {index} is not finite, or moves vertices beyond {MAX_COORDINATE:e}")]
    BadMorphWeight { index: usize },
    #[error("the pose is not finite, or may reach beyond {MAX_COORDINATE:e}")]
    PoseTooFar,
    #[error(
        "{bad_count} triangles are not finite, lie beyond {MAX_COORDINATE:e} or have an index that \
         names no vertex; nothing hits those"
    )]
    BadTriangles { bad_count: u32 },
    #[error("the stored count of corners is {excess_count} above its maximum; those are left out")]
    CornersAboveMax { excess_count: u32 },
    #[error("instance {index} has a buffer of triangles, but no `MovingMesh::from_triangles`")]
    MisplacedBuffer { index: u32 },
    #[error("the grid is damaged: {0}")]
    Damaged(&'static str),
    #[error(transparent)]
    Gpu(#[from] GpuError),
}

impl RayGridError {
    /// Whether the device has no room for the work, which the CPU may then do instead.
    pub fn is_too_small(&self) -> bool {
        match self {
            Self::TooManyRays { .. } | Self::TooManyShapeQueries { .. } => true,
            Self::Gpu(error) => error.is_too_small(),
            _ => false,
        }
    }
}

impl JobError for RayGridError {
    fn device_error(&self) -> Option<&GpuError> {
        match self {
            Self::Gpu(error) => Some(error),
            _ => None,
        }
    }
}
