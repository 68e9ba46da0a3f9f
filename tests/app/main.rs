//! Drives each plugin through real frames. It is one binary, because every binary links the engine.

mod broadphase;
mod flood;
mod harness;
mod lod;
mod raygrid;
mod volume;
