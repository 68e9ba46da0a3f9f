//! Holds the CPU's index of points to brute force, and every GPU back end to the CPU.

mod gpu_index;
mod on_cpu;
mod on_gpu;
mod scenes;
mod user_shader;
