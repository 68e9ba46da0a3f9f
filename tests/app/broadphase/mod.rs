//! Tests of `BroadphasePlugin`, which finds the pairs of boxes that overlap.

mod avian;
mod buffer_neighbours;
mod buffers;
mod exact;
mod fixtures;
mod limits;
mod messages;
mod nearest;
mod pairs;
mod shapes;
mod ticks;
mod triggers;
