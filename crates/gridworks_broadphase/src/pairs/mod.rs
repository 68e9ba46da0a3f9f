//! Pairs of indices: how they are sorted, and how they are packed into sets.
//!
//! A [`set`] is a [`plain`] list, or is [`packed`] into [`block`]s, each of which stores its
//! pairs as [`gaps`].

pub(crate) mod block;
mod gaps;
pub(crate) mod groups;
mod packed;
pub(crate) mod pair;
pub(crate) mod partners;
mod plain;
pub(crate) mod set;
