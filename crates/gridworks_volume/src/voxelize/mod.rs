//! Turns a mesh into bricks: the voxels that its triangles pass through, and those it encloses.
//!
//! A triangle is tested against the voxels along its plane, by that plane and by its edges in the
//! three projections. A closed mesh is filled by the parity of the crossings in each column (both
//! after Schwarz and Seidel, "Fast Parallel Surface and Solid Voxelization on GPUs", 2010).
//!
//! Unlike there, vertices are rounded to a sixteenth of a voxel and every test is exact, so all
//! back ends give the same bricks. Start at [`MeshGrid::new`](grid::MeshGrid::new).

mod cpu;
pub(crate) mod gpu;
pub(crate) mod grid;
pub(crate) mod kernels;
mod triangle;
