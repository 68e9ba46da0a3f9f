//! The broad phase's system sets.

use crate::core::sets::JobSystems;
use bevy::prelude::*;

/// Where the broad phase runs in a frame. The first three are its part of each of
/// [`GridworksSystems`](crate::GridworksSystems), and the others are steps within those.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BroadphaseSystems {
    /// In `PreUpdate`: pairs from the render graph reach [`Overlaps`](super::Overlaps).
    Receive,
    /// In `PostUpdate`: measures the meshes and sprites of fitted bodies, and then searches.
    Submit,
    /// In the render graph: finds the pairs of entities, and then those of buffers.
    Render,
    /// Within `Submit`, after transforms propagate: takes the boxes. Outside the render graph, it
    /// also finds their pairs at once.
    Search,
    /// Within `Render`: runs each [`BufferSearch`](super::BufferSearch). Passes that fill its boxes
    /// go before it, and those that read its pairs go after.
    SearchBuffers,
    /// Within `Render`: builds the index of each [`BufferNeighbours`](super::BufferNeighbours), and
    /// answers its batch. Passes that move its points go before it, and those that search go after.
    IndexBuffers,
}

impl JobSystems for BroadphaseSystems {
    const RECEIVE: Self = Self::Receive;
    const SUBMIT: Self = Self::Submit;
    const RENDER: Self = Self::Render;
}
