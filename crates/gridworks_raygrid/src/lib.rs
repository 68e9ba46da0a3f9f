//! Ray casts through irregular grids, on the GPU and the CPU
