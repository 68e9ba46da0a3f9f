//! Voxel worlds from recipes: their layers, how their maps line up, and their saved edits.

mod blocks;
mod carried_edits;
mod heights;
mod lining_up;
mod models;
mod recipes;
mod saved_edits;
mod site;
mod tiles;
mod worlds;
