//! Bevy plugins for voxel LOD, voxel worlds, a broad phase, distance fields and ray grids on the GPU
