//! The search on the CPU's threads.
//!
//! [`index`] sorts the bodies into the grid that [`choose_grid`] picks. [`search`] then has
//! [`sweep`] test each against its neighbours, and [`crowd`] search those that have too many.
//! Where long, thin bodies would slow that, [`rods`] finds their pairs, and the grid the others'.

pub(crate) mod choose_grid;
mod crowd;
pub(crate) mod index;
mod layers;
mod query;
mod rods;
mod runs;
pub(crate) mod search;
mod summary;
mod sweep;
mod tree;
