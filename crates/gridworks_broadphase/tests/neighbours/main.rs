//! Holds the CPU's index of points to brute force, and every GPU back end to the CPU.

mod on_cpu;
mod scenes;
