//! The flood's kernels. Each is compiled when it is first needed, since a field uses few of them.

use crate::limits::{MAX_LABEL, MAX_SIDE, NO_LIMIT, NONE};
use crate::output::Output;
use crate::params::{KNOWN_SITES, LABELS_FOR_INSIDE};
use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{Device, GpuError, KernelSource, WgpuDevice, WgslFile, wgsl_file};
use std::collections::hash_map::{Entry, HashMap};

/// The texels that one invocation of `jump` takes. This number measures fastest.
pub(crate) const STRIP_TEXELS: u32 = 4;
/// In `jump`, this lifts the key of no site to the largest that a site can have, or just above,
/// without an overflow.
const NONE_BASE: u32 = NO_LIMIT + 1 - 4 * MAX_SIDE;
/// Each pass of the exact transform solves texels this many times closer together than the last.
pub(crate) const SPLIT: u32 = 8;

const PTX: &str = include_str!("kernels/flood.ptx");

type Constants = &'static [(&'static str, u32)];

/// The constants of every kernel, and one more that selects a variant.
const fn constants_with(name: &'static str, is_set: bool) -> [(&'static str, u32); 14] {
    [
        (name, is_set as u32),
        ("NONE", NONE),
        ("NONE_BASE", NONE_BASE),
        ("NO_LIMIT", NO_LIMIT),
        ("MAX_LABEL", MAX_LABEL),
        ("MAX_SIDE", MAX_SIDE),
        ("STRIP_TEXELS", STRIP_TEXELS),
        ("SPLIT", SPLIT),
        ("KNOWN_SITES", KNOWN_SITES),
        ("LABELS_FOR_INSIDE", LABELS_FOR_INSIDE),
        ("OUTPUT_SITE", Output::Site as u32),
        ("OUTPUT_LABEL", Output::Label as u32),
        ("OUTPUT_SIGNED_DISTANCE", Output::SignedDistance as u32),
        ("OUTPUT_DIRECTION", Output::Direction as u32),
    ]
}

const MAY_WRAP: Constants = &constants_with("WRAPS", true);
const NEVER_WRAPS: Constants = &constants_with("WRAPS", false);
const READS_LABELS: Constants = &constants_with("FROM_LABELS", true);
const READS_SITES: Constants = &constants_with("FROM_LABELS", false);

const FIELD: WgslFile = wgsl_file!("kernels/field.wgsl");
const LABELS: WgslFile = wgsl_file!("kernels/labels.wgsl");
const LINE: WgslFile = wgsl_file!("kernels/line.wgsl");
const SITE_SUMMARY: WgslFile = wgsl_file!("kernels/site_summary.wgsl");
const LIBRARY: &[WgslFile] = &[FIELD, LABELS, LINE, SITE_SUMMARY];

// `write_image` has a library for each type of image.
const SCALAR_2D: &[WgslFile] = &[FIELD, LABELS, wgsl_file!("kernels/image/scalar_2d.wgsl")];
const VECTOR_2D: &[WgslFile] = &[FIELD, LABELS, wgsl_file!("kernels/image/vector_2d.wgsl")];
const SCALAR_3D: &[WgslFile] = &[FIELD, LABELS, wgsl_file!("kernels/image/scalar_3d.wgsl")];
const VECTOR_3D: &[WgslFile] = &[FIELD, LABELS, wgsl_file!("kernels/image/vector_3d.wgsl")];

/// One of the flood's kernels, with its variant. The header of its WGSL file says what it does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    ClearLabels,
    PlaceSites,
    ReadSites,
    ReadMask,
    ReadTexture,
    Jump { from_labels: bool },
    JumpAny,
    SolveRows,
    SeedLines { wraps: bool },
    RefineLines { wraps: bool },
    WriteImage { is_3d: bool, is_vector: bool },
}

impl Kernel {
    fn source(self) -> KernelSource {
        match self {
            Self::ClearLabels => {
                let root = wgsl_file!("kernels/clear_labels.wgsl");
                buffer_kernel("gridworks.flood.clear_labels", NEVER_WRAPS, root)
            }
            Self::PlaceSites => {
                let root = wgsl_file!("kernels/place_sites.wgsl");
                buffer_kernel("gridworks.flood.place_sites", NEVER_WRAPS, root)
            }
            Self::ReadSites => {
                let root = wgsl_file!("kernels/read_sites.wgsl");
                buffer_kernel("gridworks.flood.read_sites", NEVER_WRAPS, root)
            }
            Self::ReadMask => {
                let root = wgsl_file!("kernels/read_mask.wgsl");
                buffer_kernel("gridworks.flood.read_mask", NEVER_WRAPS, root)
            }
            Self::ReadTexture => {
                let root = wgsl_file!("kernels/read_texture.wgsl");
                wgsl_kernel("gridworks.flood.read_texture", NEVER_WRAPS, root, LIBRARY)
            }
            Self::Jump { from_labels } => {
                jump(from_labels).cuda_resident_groups(4).cuda_loads_early()
            }
            Self::JumpAny => {
                let root = wgsl_file!("kernels/jump_any.wgsl");
                buffer_kernel("gridworks.flood.jump_any", MAY_WRAP, root)
            }
            Self::SolveRows => {
                let root = wgsl_file!("kernels/solve_rows.wgsl");
                buffer_kernel("gridworks.flood.solve_rows", MAY_WRAP, root).per_group(1)
            }
            Self::SeedLines { wraps } => seed_lines(wraps).cuda_resident_groups(4),
            Self::RefineLines { wraps } => refine_lines(wraps).cuda_resident_groups(6),
            Self::WriteImage { is_3d, is_vector } => write_image(is_3d, is_vector),
        }
    }
}

/// A kernel that runs only through wgpu.
const fn wgsl_kernel(
    label: &'static str,
    constants: Constants,
    root: WgslFile,
    library: &'static [WgslFile],
) -> KernelSource {
    // SAFETY: the kernels' loops end, and they write workgroup memory before they read it.
    unsafe { KernelSource::trusted(label, constants, root, library) }
}

/// A kernel that takes no texture, and so also runs on CUDA.
const fn buffer_kernel(label: &'static str, constants: Constants, root: WgslFile) -> KernelSource {
    let source = wgsl_kernel(label, constants, root, LIBRARY);
    // SAFETY: the PTX is made from these kernels.
    unsafe { source.with_ptx(PTX) }
}

const fn jump(from_labels: bool) -> KernelSource {
    let label = "gridworks.flood.jump";
    let root = wgsl_file!("kernels/jump.wgsl");
    if from_labels {
        buffer_kernel(label, READS_LABELS, root).cuda_entry("jump_from_labels")
    } else {
        buffer_kernel(label, READS_SITES, root)
    }
}

const fn seed_lines(wraps: bool) -> KernelSource {
    let label = "gridworks.flood.seed_lines";
    let root = wgsl_file!("kernels/seed_lines.wgsl");
    if wraps {
        buffer_kernel(label, MAY_WRAP, root).cuda_entry("seed_lines_wrapping")
    } else {
        buffer_kernel(label, NEVER_WRAPS, root)
    }
}

const fn refine_lines(wraps: bool) -> KernelSource {
    let label = "gridworks.flood.refine_lines";
    let root = wgsl_file!("kernels/refine_lines.wgsl");
    if wraps {
        buffer_kernel(label, MAY_WRAP, root).cuda_entry("refine_lines_wrapping")
    } else {
        buffer_kernel(label, NEVER_WRAPS, root)
    }
}

const fn write_image(is_3d: bool, is_vector: bool) -> KernelSource {
    let root = wgsl_file!("kernels/write_image.wgsl");
    let library = match (is_3d, is_vector) {
        (false, false) => SCALAR_2D,
        (false, true) => VECTOR_2D,
        (true, false) => SCALAR_3D,
        (true, true) => VECTOR_3D,
    };
    wgsl_kernel("gridworks.flood.write_image", MAY_WRAP, root, library)
}

/// Every kernel that takes no texture, and so also runs on CUDA.
const BUFFER_KERNELS: &[Kernel] = &[
    Kernel::ClearLabels,
    Kernel::PlaceSites,
    Kernel::ReadSites,
    Kernel::ReadMask,
    Kernel::Jump { from_labels: false },
    Kernel::Jump { from_labels: true },
    Kernel::JumpAny,
    Kernel::SolveRows,
    Kernel::SeedLines { wraps: false },
    Kernel::SeedLines { wraps: true },
    Kernel::RefineLines { wraps: false },
    Kernel::RefineLines { wraps: true },
];

/// Every other kernel.
const TEXTURE_KERNELS: &[Kernel] = &[
    Kernel::ReadTexture,
    Kernel::WriteImage {
        is_3d: false,
        is_vector: false,
    },
    Kernel::WriteImage {
        is_3d: false,
        is_vector: true,
    },
    Kernel::WriteImage {
        is_3d: true,
        is_vector: false,
    },
    Kernel::WriteImage {
        is_3d: true,
        is_vector: true,
    },
];

/// Compiles all of the flood's kernels for `device`, so that no flood on it has to.
///
/// A flood otherwise compiles each kernel when it first needs it. This fails if one is refused.
pub fn compile_kernels(device: &WgpuDevice) -> Result<(), GpuError> {
    for kernel in BUFFER_KERNELS.iter().chain(TEXTURE_KERNELS) {
        device.compile(&kernel.source())?;
    }
    Ok(())
}

/// The kernels that `gridworks_ptx` translates for CUDA.
#[doc(hidden)]
pub fn kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    let kernels = BUFFER_KERNELS.iter();
    kernels.map(|kernel| kernel.source().text()).collect()
}

/// The kernels that have been compiled for one device so far.
pub(crate) struct Kernels<D: Device> {
    device: D,
    compiled: HashMap<Kernel, D::Kernel>,
}

impl<D: Device> Kernels<D> {
    pub fn new(device: &D) -> Self {
        Self {
            device: device.clone(),
            compiled: HashMap::new(),
        }
    }

    /// Returns the kernel, and compiles it if this is its first use.
    pub fn get(&mut self, kernel: Kernel) -> Result<&D::Kernel, GpuError> {
        match self.compiled.entry(kernel) {
            Entry::Occupied(entry) => Ok(entry.into_mut()),
            Entry::Vacant(entry) => {
                let compiled = self.device.compile(&kernel.source())?;
                Ok(entry.insert(compiled))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::{FieldParams, JumpParams, MaskParams, SitesParams};
    use crate::slices::SiteSummary;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;
    use gridworks_gpu::{assert_layout, assert_uniform_layout};

    #[test]
    fn params_have_the_same_layout_in_every_language() {
        assert_uniform_layout!(
            Kernel::Jump { from_labels: true }.source(),
            JumpParams {
                width,
                height,
                log_spacing,
                item_count,
                input_kind
            }
        );
        assert_uniform_layout!(
            Kernel::JumpAny.source(),
            FieldParams {
                size,
                item_count,
                wraps,
                max_square,
                shifts,
                axis,
                spacing,
                input_kind,
                output,
                channel,
                threshold
            }
        );
    }

    #[test]
    fn the_structs_of_slices_have_the_same_layout_in_every_language() {
        let read_mask = Kernel::ReadMask.source();
        assert_uniform_layout!(read_mask, MaskParams { mask, no_site });
        assert_layout!(
            read_mask,
            SiteSummary {
                invalid_count,
                excess_count
            }
        );
        assert_uniform_layout!(
            Kernel::ReadSites.source(),
            SitesParams {
                positions,
                site_labels,
                to_column,
                to_row,
                to_layer,
                size,
                has_z,
                wraps,
                has_labels
            }
        );
    }

    #[test]
    fn every_kernel_over_buffers_is_portable_and_is_in_the_ptx() {
        for kernel in BUFFER_KERNELS {
            assert_portable(&kernel.source());
            assert_in_ptx(&kernel.source());
        }
    }

    #[test]
    fn every_kernel_that_takes_a_texture_is_portable() {
        assert_portable(&Kernel::ReadTexture.source());
        for is_3d in [false, true] {
            for is_vector in [false, true] {
                assert_portable(&Kernel::WriteImage { is_3d, is_vector }.source());
            }
        }
    }
}
