//! Holds the CPU to brute force, and every GPU back end to the CPU.

mod backends;
mod body_tree;
mod crowds;
mod edge_cases;
mod gpu_buffers;
mod pair_sets;
mod random_scenes;
mod reference;
mod rods;
mod scenes;
mod searcher;
mod shapes;
mod slices;
