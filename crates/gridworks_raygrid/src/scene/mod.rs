//! Grids placed in the world, under a tree of their boxes, and what decides which of them a ray
//! meets.

pub(crate) mod filter;
pub(crate) mod hierarchy;
pub(crate) mod instance;
pub(crate) mod sections;
pub(crate) mod snapshot;
pub(crate) mod surface;
pub(crate) mod tree;
