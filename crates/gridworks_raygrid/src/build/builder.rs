//! Builds each grid on the CPU or on a GPU that is opened for it: [`GridBuilder`].

use super::gpu::steps::GpuGridBuilder;
use super::gpu::waiting::MIN_GPU_TRIANGLES;
use super::plan::GridPlan;
use crate::error::RayGridError;
use crate::grid::parts::GridParts;
use crate::grid::ray_grid::RayGrid;
use crate::settings::GridSettings;
use glam::Vec3;
use gridworks_core::TriangleMesh;
use gridworks_gpu::{AnyDevice, Backend, Choice, Fallback, GpuError, Place};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Opening a device and compiling the kernels takes about as long as the CPU takes for this many
/// triangles. So it is put off until that many have come by that a GPU would build sooner.
const OPENING_TRIANGLES: usize = 300_000;

/// Builds grids wherever that is quickest, and on the CPU after any error of a GPU. Every back end
/// gives the same grid.
///
/// A build waits for the GPU, which is one of the builder's own. So in a game, share a builder
/// among background threads. Only [`Self::build`], [`Self::open`] and [`Self::close`] ever wait.
///
/// ```
/// # use glam::Vec3;
/// # use gridworks_core::TriangleMesh;
/// use gridworks_raygrid::{GridBuilder, GridSettings};
///
/// let builder = GridBuilder::default();
/// let mesh = TriangleMesh::from_triangles(&[[Vec3::ZERO, Vec3::Z, Vec3::X]])?;
/// let grid = builder.build(mesh, &GridSettings::default())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct GridBuilder {
    /// This is never held for long.
    status: Mutex<Status>,
    /// This is held for as long as the device works. Its holder starts nothing on rayon's threads,
    /// which might take up another build meanwhile and wait for it.
    gpu: Mutex<Gpu>,
}

/// Where the builds are to run.
#[derive(Clone, Copy, PartialEq)]
struct Wish {
    choice: Choice,
    place: Place,
}

impl Default for Wish {
    fn default() -> Self {
        Self {
            choice: Choice::default(),
            place: Place::Fastest,
        }
    }
}

#[derive(Default)]
struct Status {
    wish: Wish,
    fallback: Fallback,
    gpu_subgrid_count: u64,
}

#[derive(Default)]
struct Gpu {
    /// The wish that `state` has come from.
    wish: Wish,
    state: GpuState,
}

enum GpuState {
    /// The CPU has built `passed_count` triangles that a GPU would have built sooner.
    Closed { passed_count: usize },
    Ready {
        builder: Box<GpuGridBuilder<AnyDevice>>,
        has_worked: bool,
    },
    /// There is no device, or it cannot do this job.
    LeftToCpu,
}

impl Default for GpuState {
    fn default() -> Self {
        Self::Closed { passed_count: 0 }
    }
}

impl GridBuilder {
    /// Sets the back end, the card and the place of later builds. By default, they are automatic
    /// and [`Place::Fastest`], which takes a GPU for large meshes unless its driver is software.
    pub fn choose(&self, choice: Choice, place: Place) {
        let place = match choice.backend {
            Backend::Cpu => Place::Cpu,
            _ => place,
        };
        lock(&self.status).wish = Wish { choice, place };
    }

    /// Builds a mesh's grid.
    ///
    /// # Errors
    /// If [`RayGrid::build`] would refuse the mesh or the settings. A device's errors go to
    /// [`Self::take_fallback`].
    pub fn build(
        &self,
        mesh: TriangleMesh,
        settings: &GridSettings,
    ) -> Result<RayGrid, RayGridError> {
        let mut plan = GridPlan::new(mesh, settings)?;
        let wish = lock(&self.status).wish;
        let takes_any_size = wish.place == Place::Gpu && plan.subgrid_count() == 1;

        for subgrid in 0..plan.subgrid_count() {
            let triangles = plan.triangles(subgrid);
            let suits_gpu = takes_any_size || triangles.len() >= MIN_GPU_TRIANGLES;
            if wish.place == Place::Cpu || !suits_gpu {
                continue;
            }
            let Some(parts) = self.try_on_gpu(wish, triangles, settings) else {
                continue;
            };
            match plan.insert(subgrid, parts) {
                Ok(()) => lock(&self.status).gpu_subgrid_count += 1,
                Err(error) => self.fall_back(&mut lock(&self.gpu), error),
            }
        }
        Ok(plan.finish())
    }

    /// Opens the chosen device now, and not when a build first wants it.
    ///
    /// # Errors
    /// If a back end is chosen by name and has no device, or the device refuses the kernels.
    pub fn open(&self) -> Result<(), RayGridError> {
        let wish = lock(&self.status).wish;
        let mut gpu = lock(&self.gpu);
        gpu.wish = wish;
        gpu.state = self.open_device(wish)?;
        Ok(())
    }

    /// Waits until no thread is inside the GPU's driver, and leaves all further work to the CPU.
    /// Call it before the program exits during a build, which some drivers do not survive.
    pub fn close(&self) {
        self.choose(Choice::default(), Place::Cpu);
        lock(&self.gpu).state = GpuState::LeftToCpu;
    }

    /// Whether [`Self::take_fallback`] has anything to tell.
    pub fn has_fallback(&self) -> bool {
        lock(&self.status).fallback != Fallback::default()
    }

    /// Returns why work has fallen back to the CPU since the last call, if it has.
    pub fn take_fallback(&self) -> Fallback {
        std::mem::take(&mut lock(&self.status).fallback)
    }

    /// How many subgrids a GPU has built so far. Most meshes have one.
    pub fn gpu_subgrid_count(&self) -> u64 {
        lock(&self.status).gpu_subgrid_count
    }

    /// Gives `None` if the CPU has to build the subgrid.
    fn try_on_gpu(
        &self,
        wish: Wish,
        triangles: &[[Vec3; 3]],
        settings: &GridSettings,
    ) -> Option<GridParts> {
        let mut gpu = lock(&self.gpu);
        if wish != lock(&self.status).wish {
            // The wish has changed during the wait, perhaps because the program is ending.
            return None;
        }
        if gpu.wish != wish {
            gpu.wish = wish;
            gpu.state = GpuState::default();
        }

        match self.build_when_open(&mut gpu, triangles, settings) {
            Ok(parts) => parts,
            Err(error) => {
                self.fall_back(&mut gpu, error);
                None
            }
        }
    }

    fn build_when_open(
        &self,
        gpu: &mut Gpu,
        triangles: &[[Vec3; 3]],
        settings: &GridSettings,
    ) -> Result<Option<GridParts>, RayGridError> {
        if let GpuState::Closed { passed_count } = &mut gpu.state {
            *passed_count += triangles.len();
            if *passed_count >= OPENING_TRIANGLES || gpu.wish.place == Place::Gpu {
                gpu.state = self.open_device(gpu.wish)?;
            }
        }
        let GpuState::Ready {
            builder,
            has_worked,
        } = &mut gpu.state
        else {
            return Ok(None);
        };

        let built = builder.build_subgrid(triangles, settings);
        // The next mesh may be a long way off, and the renderer needs the memory.
        let released = builder.release();
        let parts = built?;
        released?;
        *has_worked = true;
        Ok(Some(parts))
    }

    fn open_device(&self, wish: Wish) -> Result<GpuState, RayGridError> {
        let opened = match wish.place {
            Place::Cpu => return Ok(GpuState::LeftToCpu),
            Place::Fastest => wish.choice.open_hardware()?,
            Place::Gpu => wish.choice.open()?,
        };
        lock(&self.status).fallback.notice = opened.notice;

        let Some(device) = opened.device else {
            return Ok(GpuState::LeftToCpu);
        };
        let is_software = matches!(&device, AnyDevice::Wgpu(device) if device.is_software());
        if is_software && wish.place == Place::Fastest {
            return Ok(GpuState::LeftToCpu);
        }
        Ok(GpuState::Ready {
            builder: Box::new(GpuGridBuilder::new(&device)?),
            has_worked: false,
        })
    }

    /// Notes why the CPU builds a subgrid, and decides whether later ones try a GPU again.
    fn fall_back(&self, gpu: &mut Gpu, error: RayGridError) {
        let is_device_error = matches!(error, RayGridError::Gpu(_));
        let error = match error {
            RayGridError::Gpu(error) => error,
            // The input has been checked, so the device has given a wrong result.
            other => GpuError::Driver(other.to_string()),
        };
        if let Some(cause) = Fallback::caused_by(&error).cause {
            lock(&self.status).fallback.cause = Some(cause);
        }

        match gpu.state {
            GpuState::Ready { .. } if error.is_too_small() => {}
            GpuState::Ready {
                has_worked: true, ..
            } if is_device_error => gpu.state = GpuState::default(),
            _ => gpu.state = GpuState::LeftToCpu,
        }
    }
}

/// A panic under a lock leaves nothing that the next holder could not use.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
