//! Draws a volume as a quadtree of chunks, each of which is a child entity with an ordinary mesh.
//!
//! [`show`] has the system. It tells each volume's [`drawing`] what has changed, and what the
//! [`cameras`] see. The drawing has [`meshes`] made on other threads, and spawns each as a
//! [`chunk`] with its [`materials`], which are the user's or those of a [`finish`].

mod cameras;
mod chunk;
pub(super) mod drawing;
mod erased_material;
mod finish;
pub(super) mod materials;
mod meshes;
pub(super) mod show;
pub(super) mod stand_in;
