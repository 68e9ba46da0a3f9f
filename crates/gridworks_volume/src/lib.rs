//! Voxel worlds from height and label maps, on the GPU and the CPU
