//! Lets the nodes of a baked glTF scene be moved, hidden and given layers one by one.
//!
//! `binding` gives a target an entity for each node: those of a `drawn` scene of the same file, or
//! `spawned` ones. `changes` notices what becomes of them, and `layout` then splits the target's
//! triangles into groups that move together. Each group is an instance of the one baked grid.

pub(super) mod binding;
pub(super) mod bound;
pub(super) mod changes;
mod drawn;
pub(super) mod entities;
mod layout;
mod spawned;
