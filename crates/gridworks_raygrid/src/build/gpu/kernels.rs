//! The kernels of a build: their sources, and [`Kernels`] once they are compiled.

use crate::build::expand::MAX_FACE_STEPS;
use crate::build::footprint::{CORNER_BITS, NORMAL_BITS};
use crate::build::merge::{ALIGNED_ROUNDS, MAX_MERGED_REFERENCES};
use crate::build::split::{CROWD_DIVISOR, MAX_SHORT_LIST, MIN_CROWD};
use crate::grid::parts::{LAST_REFERENCE, NO_REFERENCES};
use crate::limits::MAX_COORDINATE;
use gridworks_gpu::{Device, GpuError, KernelSource, WgslFile, constants, wgsl_file};

const MAX_COORDINATE_BITS: u32 = MAX_COORDINATE.to_bits();

const CONSTANTS: &[(&str, u32)] = constants![
    ALIGNED_ROUNDS,
    CORNER_BITS,
    CROWD_DIVISOR,
    LAST_REFERENCE,
    MAX_COORDINATE_BITS,
    MAX_FACE_STEPS,
    MAX_MERGED_REFERENCES,
    MAX_SHORT_LIST,
    MIN_CROWD,
    NORMAL_BITS,
    NO_REFERENCES,
];

const LIBRARY: &[WgslFile] = &[
    wgsl_file!("kernels/build/ascending.wgsl"),
    wgsl_file!("kernels/build/blocks.wgsl"),
    wgsl_file!("kernels/build/counts.wgsl"),
    wgsl_file!("kernels/build/encoding.wgsl"),
    wgsl_file!("kernels/build/flattening.wgsl"),
    wgsl_file!("kernels/build/footprint.wgsl"),
    wgsl_file!("kernels/build/integers.wgsl"),
    wgsl_file!("kernels/build/merging.wgsl"),
    wgsl_file!("kernels/build/splitting.wgsl"),
    wgsl_file!("kernels/voxel_map.wgsl"),
];

const PTX: &str = include_str!("../../kernels/raygrid.ptx");

const fn source(label: &'static str, root: WgslFile) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it. The PTX
    // is made from them.
    unsafe { KernelSource::trusted(label, CONSTANTS, root, LIBRARY).with_ptx(PTX) }
}

/// Declares each kernel once, by the name that its file, its entry point and its field share.
macro_rules! kernels {
    ($($name:ident),* $(,)?) => {
        /// The sources of all kernels of a build.
        pub(crate) const BUILD_KERNELS: &[KernelSource] = &[$(kernels!(@source $name)),*];

        /// The compiled kernels of a build.
        pub(super) struct Kernels<D: Device> {
            $(pub $name: D::Kernel,)*
        }

        impl<D: Device> Kernels<D> {
            pub fn new(device: &D) -> Result<Self, GpuError> {
                Ok(Self {
                    $($name: device.compile(&kernels!(@source $name))?,)*
                })
            }
        }
    };
    (@source $name:ident) => {
        source(
            concat!("gridworks.raygrid.", stringify!($name)),
            wgsl_file!(concat!("kernels/build/", stringify!($name), ".wgsl")),
        )
    };
}

kernels![
    bound_triangles,
    place_triangles,
    test_blocks,
    plant_roots,
    bin_triangles,
    plan_splits,
    test_octants,
    split_nodes,
    split_references,
    make_cells,
    box_triangles,
    find_partners,
    pair_cells,
    merge_pairs,
    flag_cells,
    compact_cells,
    renumber_leaves,
    collapse_nodes,
    fill_blocks,
    compress_lists,
    compress_cells,
    expand_cells,
];
