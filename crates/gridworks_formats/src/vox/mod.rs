//! MagicaVoxel's `.vox` files: models, the scene graph that places them, and their palette.
//!
//! dot_vox decodes the chunks. It passes over those that are damaged and forgets the ids of nodes,
//! so the container is first walked here. Start at [`File::voxels`](crate::File::voxels).

mod chunks;
mod graph;
mod materials;
mod placement;
mod scene;

pub use materials::VoxMaterial;
pub use scene::{MAX_VOX_VOXELS, VoxScene};

pub(crate) use scene::read;
