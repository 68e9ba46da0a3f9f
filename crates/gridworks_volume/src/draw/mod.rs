//! Which chunks to draw, and their meshes.
//!
//! A far chunk takes one column for each of its cells, and rounds its heights. Each chunk is walled in
//! along its edges, so it fits beside a neighbour of any level and none has to know of another.

mod faces;
mod mesh;
mod reduce;
mod select;
mod tree;

pub use faces::Face;
pub use mesh::{ChunkMesh, MeshPart};
pub use select::{Detail, Viewer};
pub use tree::{Built, ChunkTree, Selection};
