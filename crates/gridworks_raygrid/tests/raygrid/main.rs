//! Tests of grids, scenes and casts through the crate's public interface, on every back end.

// What the tests share.
mod backends;
mod dressed;
mod shapes;
mod skins;
mod strategies;

mod building;
mod casting;
mod filters;
mod gpu_builds;
mod gpu_scenes;
mod large_meshes;
mod moving;
mod scenes;
mod shape_queries;
mod slices;
mod subgrids;
mod triangle_buffers;
mod user_shader;
