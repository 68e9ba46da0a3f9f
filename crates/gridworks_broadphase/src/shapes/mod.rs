//! Turned boxes, capsules and swept bodies, and the exact tests between them.
//!
//! A [`shape`] becomes a [`solid`] in double precision, and so does a plain box or sphere beside
//! it. [`gap`] finds the shortest way between two solids, and [`exact`] asks that of bodies. All of
//! it runs on the CPU, also where [`refine`] applies it to the pairs of boxes that a GPU has found.

mod exact;
mod gap;
mod refine;
pub(crate) mod shape;
pub(crate) mod solid;
