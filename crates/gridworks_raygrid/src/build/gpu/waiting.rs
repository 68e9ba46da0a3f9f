//! Drives the steps of a [`GpuGridBuilder`], and waits for the device between them.

use super::steps::GpuGridBuilder;
use crate::build::plan::GridPlan;
use crate::error::RayGridError;
use crate::grid::parts::GridParts;
use crate::grid::ray_grid::RayGrid;
use crate::settings::GridSettings;
use glam::Vec3;
use gridworks_core::TriangleMesh;
use gridworks_gpu::{Buffer, BufferSlice, Device};

/// For fewer triangles, the round trips to a GPU take longer than a build on the CPU.
pub(crate) const MIN_GPU_TRIANGLES: usize = 8000;

impl<D: Device> GpuGridBuilder<D> {
    /// Builds a mesh's grid, and waits for the device.
    ///
    /// The CPU builds a subgrid that the device has no room for, and the small ones of a mesh that
    /// has several.
    ///
    /// # Errors
    /// If [`RayGrid::build`] would refuse the mesh or the settings, or the device fails.
    pub fn build(
        &mut self,
        mesh: TriangleMesh,
        settings: &GridSettings,
    ) -> Result<RayGrid, RayGridError> {
        let mut plan = GridPlan::new(mesh, settings)?;
        for subgrid in 0..plan.subgrid_count() {
            let triangles = plan.triangles(subgrid);
            if plan.subgrid_count() > 1 && triangles.len() < MIN_GPU_TRIANGLES {
                continue;
            }
            match self.build_subgrid(triangles, settings) {
                Ok(parts) => plan.insert(subgrid, parts)?,
                Err(error) if error.is_too_small() => self.release()?,
                Err(error) => return Err(error),
            }
        }
        Ok(plan.finish())
    }

    /// Builds one subgrid over triangles that are on the device, and waits for it.
    ///
    /// # Errors
    /// If any of the [steps](Self::record_step) fails, or the device does.
    pub fn build_from_buffer(
        &mut self,
        triangles: BufferSlice<D>,
        settings: &GridSettings,
    ) -> Result<GridParts, RayGridError> {
        let device = self.device().clone();
        device.submit(|recorder| self.record_start(recorder, triangles, settings))?;
        loop {
            let words = device.read_all(&self.wanted_ranges())?;
            if self.is_finished() {
                return self.take_grid(words);
            }
            device.submit(|recorder| self.record_step(recorder, &words))?;
        }
    }

    /// Uploads `triangles`, and builds one subgrid over them.
    pub(crate) fn build_subgrid(
        &mut self,
        triangles: &[[Vec3; 3]],
        settings: &GridSettings,
    ) -> Result<GridParts, RayGridError> {
        let label = "gridworks.raygrid.build.triangles";
        let buffer = Buffer::from_slice(self.device(), label, triangles)?;
        self.build_from_buffer(BufferSlice::new(&*buffer, triangles.len() as u32), settings)
    }
}
