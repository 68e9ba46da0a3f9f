// The build's kernels for CUDA. Each has the name, the arguments and the contract of its WGSL twin.

#include "prelude.cuh"
#include "filter_voxels.cuh"
#include "find_voxels.cuh"
#include "sort_points.cuh"
#include "split_nodes.cuh"
