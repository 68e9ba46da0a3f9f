//! Drives each plugin through real frames. It is one binary, because every binary links the engine.

mod avian;
mod backends;
mod broadphase;
mod broadphase_bodies;
mod flood;
mod harness;
mod lod;
mod lod_live;
mod lod_recipes;
mod lod_viewing;
mod outline;
mod raygrid;
mod raygrid_scenes;
mod volume;
mod volume_bodies;
mod volume_files;
