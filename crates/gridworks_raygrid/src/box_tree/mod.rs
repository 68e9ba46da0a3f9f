//! Trees of boxes with four children to a node, for geometry that a baked grid does not suit.
//!
//! `node` is the layout, which the CPU and GPUs share. `sah` builds a good tree slowly, and
//! `morton` a fair one quickly. `walk` searches a tree for any query, `triangles` puts triangles
//! under one, `rays` casts at those, and `lazy` gives a rigid mesh its tree when that is needed.

pub(crate) mod lazy;
pub(crate) mod morton;
pub(crate) mod node;
pub(crate) mod rays;
pub(crate) mod sah;
#[cfg(test)]
mod tests;
pub(crate) mod triangles;
pub(crate) mod walk;
