//! Tests of shape casts, overlap tests and closest points.

// What the tests share.
mod backends;
mod cases;

mod against_parry;
mod batches;
mod contacts;
