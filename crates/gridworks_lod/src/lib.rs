//! Octrees of filtered voxels from point clouds, on the GPU and the CPU
