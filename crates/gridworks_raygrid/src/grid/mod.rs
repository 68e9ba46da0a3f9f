//! A built grid: what it holds, how that is encoded, and how a loaded one is checked.
//!
//! Space is divided into *voxels*, which are never stored. A *cell* is a box of voxels with a list
//! of the triangles that touch it, and an item of such a list is a *reference*. The *voxel map*
//! leads from a voxel to its cell: a uniform level of *top cells*, with a shallow tree in each.

pub(crate) mod aabb;
pub(crate) mod layout;
pub(crate) mod parts;
pub(crate) mod ray_grid;
pub(crate) mod subgrid;
mod tiling;
pub(crate) mod validate;
pub(crate) mod voxel_map;
