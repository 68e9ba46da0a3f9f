//! The pairs of rods: long, thin bodies in any direction, whose bounds no grid tells apart.
//!
//! Each body gets a [`hull`] along its length. A [`task`] is a group of hulls, or two groups, whose
//! pairs are wanted, and [`split`] makes it smaller until a [`leaf`] can test them all. A plane
//! cuts a rod into two pieces, so a pair may meet in several leaves. It counts in the one that
//! holds a certain point of both bodies (Dittrich and Seeger 2000).
//!
//! Rods that lie in a few directions are first parted by those. A plane then cuts none, and the
//! work is that of a sort. Rods that cross a whole scene in every direction take work that grows as
//! their number to the power 1.5, or as their pairs if that is more.
//!
//! [`cost`] says whether an index needs all this, and [`search`] does it.

mod collector;
mod cost;
mod hull;
mod kind;
mod leaf;
pub(crate) mod search;
mod split;
mod task;
#[cfg(test)]
mod tests;
