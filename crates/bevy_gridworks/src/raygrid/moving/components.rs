//! The components of targets that change their shape.

use super::content::Posable;
use crate::core::buffer_component::BufferComponent;
use crate::core::gpu_slice::GpuSlice;
use crate::core::job::Job;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Marks a mesh with a skin or morph targets that rays hit in its pose.
///
/// A [`MeshRayTarget`](crate::raygrid::MeshRayTarget) adds it once the mesh is ready, where a rigid
/// mesh gets a [`RayTarget`](crate::raygrid::RayTarget).
#[derive(Component, Debug)]
pub struct PosedRayTarget(pub(in crate::raygrid) Arc<Posable>);

/// Triangles in your GPU buffers that rays hit, placed by the entity's transform. They may be any
/// others in each frame. It draws nothing.
///
/// Casts in the render graph meet the triangles as your passes have left them by
/// [`RayGridSystems::Upload`](crate::raygrid::RayGridSystems::Upload). All others meet the
/// [`CpuTriangles`], which are a few frames old.
///
/// A triangle that is not finite, or has an index that names no vertex, is never hit. That is
/// reported a few frames later, and so is a stored count above its maximum.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy::render::storage::ShaderBuffer;
/// use bevy_gridworks::prelude::*;
///
/// /// `particles` holds structs of 32 bytes that start with a position.
/// fn cloth(particles: Handle<ShaderBuffer>, indices: Handle<ShaderBuffer>) -> BufferRayTarget {
///     BufferRayTarget::new(GpuSlice::new(particles).with_stride(32)).with_indices(indices)
/// }
/// ```
#[derive(Component, Clone, Debug)]
#[require(Transform)]
pub struct BufferRayTarget {
    /// The positions, of three `f32` each. Without indices, three of them make a triangle. With
    /// indices, the most that the count can be is used.
    pub vertices: GpuSlice,
    /// The `u32` indices of vertices, three of which make a triangle.
    pub indices: Option<GpuSlice>,
    /// When the triangles are read back, for the casts outside the render graph.
    pub read_back: ReadBack,
}

impl BufferRayTarget {
    /// Triangles of three vertices each.
    pub fn new(vertices: impl Into<GpuSlice>) -> Self {
        Self {
            vertices: vertices.into(),
            indices: None,
            read_back: ReadBack::default(),
        }
    }

    /// Makes each three of `indices` a triangle.
    pub fn with_indices(mut self, indices: impl Into<GpuSlice>) -> Self {
        self.indices = Some(indices.into());
        self
    }

    /// Sets when the triangles are read back.
    pub fn with_read_back(mut self, read_back: ReadBack) -> Self {
        self.read_back = read_back;
        self
    }
}

impl BufferComponent for BufferRayTarget {
    const JOB: Job = Job::RayGrid;
    const NAME: &'static str = "`BufferRayTarget`";

    fn has_raw_buffer(&self) -> bool {
        let has_raw_indices = self.indices.as_ref().is_some_and(GpuSlice::has_raw_buffer);
        self.vertices.has_raw_buffer() || has_raw_indices
    }
}

/// When the triangles of a [`BufferRayTarget`] are read back into its [`CpuTriangles`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
pub enum ReadBack {
    /// Once at the start, and then for 60 frames after each cast outside the render graph. That
    /// suits picking and aiming. The first cast after a pause meets old triangles, which is
    /// reported.
    WhileCast,
    /// In every frame. That suits casts that come now and then, such as shots.
    #[default]
    Always,
    /// Never, so that casts outside the render graph pass through the target.
    Never,
}

/// The triangles of a [`BufferRayTarget`] as they were last read back. Single casts, picking, and
/// batches outside the render graph meet these, under the entity's present transform.
///
/// It is added when the first have arrived. Until then those casts pass through the target, as they
/// do through a mesh that is still loading.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct CpuTriangles {
    /// The `FrameCount` of the frame in which the buffers held them.
    pub frame: u32,
    /// The corners of each triangle, in the entity's space.
    pub triangles: Arc<[[Vec3; 3]]>,
}
