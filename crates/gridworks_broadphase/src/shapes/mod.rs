//! Turned boxes, capsules and swept bodies, and the exact tests between them.
//!
//! A [`shape`] becomes a [`solid`] in double precision, and so does a plain box or sphere beside
//! it. [`gap`] finds the shortest way between two solids, and [`exact`] asks that of bodies. All of
//! it runs on the CPU, whichever back end has found that two bodies' boxes overlap.

mod exact;
mod gap;
pub(crate) mod shape;
pub(crate) mod solid;
