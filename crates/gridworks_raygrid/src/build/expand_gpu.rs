//! Stage 5 on a GPU: launches `kernels/expand_cells.wgsl` once for each pass.
//!
//! `expand` describes the method. Start at [`GpuExpander::build`].

use super::expand::{MAX_FACE_STEPS, expand_on_cpu, triangle_boxes};
use super::stages::build_unexpanded;
use crate::error::RayGridError;
use crate::grid::parts::{Cell, LAST_REFERENCE, NO_REFERENCES};
use crate::grid::ray_grid::RayGrid;
use crate::settings::{ExpansionRule, GridSettings};
use encase::ShaderType;
use glam::UVec3;
use gridworks_core::TriangleMesh;
use gridworks_gpu::{
    Buffer, Device, GpuError, KernelSource, Recorder, WgslFile, constants, wgsl_file,
};

const LIBRARY: &[WgslFile] = &[wgsl_file!("kernels/voxel_map.wgsl")];

// SAFETY: the kernel's loops end, and it has no workgroup memory. The PTX is made from it.
pub(crate) const EXPAND_CELLS: KernelSource = unsafe {
    KernelSource::trusted(
        "gridworks.raygrid.expand_cells",
        constants![NO_REFERENCES, LAST_REFERENCE, MAX_FACE_STEPS],
        wgsl_file!("kernels/expand_cells.wgsl"),
        LIBRARY,
    )
    .with_ptx(include_str!("../kernels/raygrid.ptx"))
};

#[derive(Clone, Copy, Debug, Default, ShaderType)]
struct ExpandParams {
    top_counts: UVec3,
    shift: u32,
    cell_count: u32,
    axis: u32,
    /// 1 for [`ExpansionRule::PerPrimitive`], and 0 for [`ExpansionRule::Subset`].
    is_per_primitive: u32,
}

/// Builds grids with the expansion on a GPU. They equal those of [`RayGrid::build`], byte for byte.
pub struct GpuExpander<D: Device> {
    device: D,
    expand_cells: D::Kernel,
}

impl<D: Device> GpuExpander<D> {
    /// Builds the kernel.
    ///
    /// # Errors
    /// If the device refuses the kernel.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            expand_cells: device.compile(&EXPAND_CELLS)?,
        })
    }

    /// Builds a grid, and waits for the device. A grid that the device has no room for is expanded
    /// on the CPU.
    ///
    /// # Errors
    /// If [`RayGrid::build`] would refuse the mesh or the settings, or the device fails.
    pub fn build(
        &self,
        mesh: TriangleMesh,
        settings: &GridSettings,
    ) -> Result<RayGrid, RayGridError> {
        let mut grid = build_unexpanded(mesh, settings)?;
        match self.expanded_cells(&grid, settings) {
            Ok(cells) => grid.subgrids[0].parts.cells = cells,
            Err(error) if error.is_too_small() => expand_on_cpu(&mut grid, settings),
            Err(error) => return Err(error.into()),
        }
        Ok(grid)
    }

    fn expanded_cells(
        &self,
        grid: &RayGrid,
        settings: &GridSettings,
    ) -> Result<Vec<Cell>, GpuError> {
        let device = &self.device;
        let parts = &grid.subgrids[0].parts;
        let cell_count = parts.cells.len();
        let rule = settings.expansion_rule;

        let entries = Buffer::from_slice(device, "gridworks.raygrid.entries", &parts.entries)?;
        let references =
            Buffer::from_slice(device, "gridworks.raygrid.references", &parts.references)?;
        let triangle_boxes = Buffer::from_slice(
            device,
            "gridworks.raygrid.triangle_boxes",
            &triangle_boxes(grid, rule),
        )?;
        let blocked_faces: Buffer<D, u32> =
            Buffer::with_capacity(device, "gridworks.raygrid.blocked_faces", cell_count)?;
        let mut cells = Buffer::from_slice(device, "gridworks.raygrid.cells", &parts.cells)?;
        let mut grown_cells =
            Buffer::with_capacity(device, "gridworks.raygrid.grown_cells", cell_count)?;

        device.run(|recorder| {
            recorder.clear(&blocked_faces, blocked_faces.capacity_bytes());
            for pass in 0..3 * settings.expansion_rounds {
                let params = ExpandParams {
                    top_counts: parts.layout.top_counts,
                    shift: parts.layout.shift,
                    cell_count: cell_count as u32,
                    axis: pass % 3,
                    is_per_primitive: u32::from(rule == ExpansionRule::PerPrimitive),
                };
                let buffers: [&D::Storage; 6] = [
                    &entries,
                    &cells,
                    &references,
                    &triangle_boxes,
                    &grown_cells,
                    &blocked_faces,
                ];
                recorder.launch(&self.expand_cells, params.cell_count, &params, &buffers);
                std::mem::swap(&mut cells, &mut grown_cells);
            }
            Ok::<_, GpuError>(())
        })?;
        cells.read(cell_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridworks_gpu::assert_uniform_layout;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::testing::layout::assert_in_ptx;

    #[test]
    fn params_have_the_same_layout_in_every_language() {
        assert_in_ptx(&EXPAND_CELLS);
        assert_uniform_layout!(
            EXPAND_CELLS,
            ExpandParams {
                top_counts,
                shift,
                cell_count,
                axis,
                is_per_primitive
            }
        );
    }

    #[test]
    fn the_kernel_is_portable() {
        assert_portable(&EXPAND_CELLS);
    }
}
