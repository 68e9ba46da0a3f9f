//! The index of points on the CPU. Start at [`index::NeighbourIndex`].

mod batch;
mod collectors;
pub(super) mod index;
mod node;
mod packet;
mod tree;
