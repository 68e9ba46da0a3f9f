//! Voxels as sparse bricks of 8 x 8 x 8, in two arrays that a GPU takes as they are.
//!
//! Start at [`Bricks`](set::Bricks).

pub(crate) mod brick;
mod gathering;
pub(crate) mod set;
