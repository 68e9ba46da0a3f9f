//! Skins meshes on a GPU and refits their trees, all in one launch for each level: [`Poser`].
//!
//! `kernels/moving/poses.wgsl` describes the tasks.

use super::params::PoseParams;
use super::rest::{RestPlace, levels_of, rest_rows};
use super::rows::{Row, bytes_of};
use super::sources::{NODES_PER_GROUP, POSE_VERTICES, REFIT_NODES, VERTICES_PER_GROUP};
use crate::moving::posable::PosableMesh;
use crate::moving::pose::Pose;
use gridworks_gpu::{Buffer, Device, GpuError, Recorder};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// A pose, and where it goes.
pub(super) struct PlacedPose<'a> {
    pub pose: &'a Pose,
    /// The row of the mesh's record in the head.
    pub record_row: u32,
    pub rest: RestPlace,
    /// Whether the cells hold this pose at this place already.
    pub is_current: bool,
}

/// A mesh at rest in a buffer of its own, from which it is copied to wherever a layout wants it.
struct UploadedMesh<D: Device> {
    rows: Buffer<D, Row>,
    levels: Vec<Range<usize>>,
    /// Where the cells hold it.
    place: Option<RestPlace>,
    /// This keeps the mesh's address from being used again.
    _allocation: Weak<PosableMesh>,
}

pub(super) struct Poser<D: Device> {
    device: D,
    pose_vertices: D::Kernel,
    refit_nodes: D::Kernel,
    /// The meshes of the last poses, by their addresses.
    meshes: HashMap<usize, UploadedMesh<D>>,
}

impl<D: Device> Poser<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            device: device.clone(),
            pose_vertices: device.compile(&POSE_VERTICES)?,
            refit_nodes: device.compile(&REFIT_NODES)?,
            meshes: HashMap::new(),
        })
    }

    /// Notes that the cells no longer hold any mesh.
    pub fn forget_places(&mut self) {
        for mesh in self.meshes.values_mut() {
            mesh.place = None;
        }
    }

    /// Records all that brings `poses` into `cells`, which must hold their head by then. It fails
    /// if the device has no room.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        cells: &D::Storage,
        poses: &[PlacedPose],
    ) -> Result<(), GpuError> {
        self.record_meshes(recorder, cells, poses)?;

        let mut work = PoseWork::default();
        for placed in poses.iter().filter(|placed| !placed.is_current) {
            work.add(placed, &self.meshes[&address_of(placed.pose)].levels);
        }
        if work.vertex_tasks.is_empty() {
            return Ok(());
        }

        let mut rows = Vec::new();
        let mut launches = vec![(&self.pose_vertices, append(&mut rows, &work.vertex_tasks))];
        for tasks in work.level_tasks.iter().rev() {
            launches.push((&self.refit_nodes, append(&mut rows, tasks)));
        }
        // An upload to an older buffer would land ahead of passes that still need its contents.
        let buffer = Buffer::from_slice(&self.device, "gridworks.raygrid.pose_tasks", &rows)?;
        for (kernel, params) in launches {
            recorder.launch(kernel, params.task_count, &params, &[cells, &buffer]);
        }
        Ok(())
    }

    /// Puts the mesh of each pose at its place, and drops all other meshes.
    fn record_meshes(
        &mut self,
        recorder: &mut impl Recorder<D>,
        cells: &D::Storage,
        poses: &[PlacedPose],
    ) -> Result<(), GpuError> {
        let mut earlier_meshes = std::mem::take(&mut self.meshes);
        for placed in poses {
            let address = address_of(placed.pose);
            if self.meshes.contains_key(&address) {
                continue;
            }
            let mut mesh = match earlier_meshes.remove(&address) {
                Some(mesh) => mesh,
                None => self.upload(&placed.pose.mesh)?,
            };
            if mesh.place != Some(placed.rest) {
                let offset = bytes_of(placed.rest.first_vertex);
                recorder.copy_range(&mesh.rows, 0, cells, offset, mesh.rows.capacity_bytes());
                mesh.place = Some(placed.rest);
            }
            self.meshes.insert(address, mesh);
        }
        Ok(())
    }

    fn upload(&self, mesh: &Arc<PosableMesh>) -> Result<UploadedMesh<D>, GpuError> {
        let label = "gridworks.raygrid.rest_pose";
        Ok(UploadedMesh {
            rows: Buffer::from_slice(&self.device, label, &rest_rows(mesh))?,
            levels: levels_of(&mesh.topology.nodes),
            place: None,
            _allocation: Arc::downgrade(mesh),
        })
    }
}

fn address_of(pose: &Pose) -> usize {
    Arc::as_ptr(&pose.mesh).addr()
}

/// Appends the tasks of one launch, and gives its parameters.
fn append(rows: &mut Vec<Row>, tasks: &[Row]) -> PoseParams {
    let params = PoseParams {
        first_task: rows.len() as u32,
        task_count: tasks.len() as u32,
    };
    rows.extend(tasks);
    params
}

/// A task for each workgroup of one frame.
#[derive(Default)]
struct PoseWork {
    vertex_tasks: Vec<Row>,
    /// The tasks for each level of the trees, from the roots down.
    level_tasks: Vec<Vec<Row>>,
}

impl PoseWork {
    fn add(&mut self, placed: &PlacedPose, levels: &[Range<usize>]) {
        let record_row = placed.record_row;
        let vertices = 0..placed.pose.mesh.skin.len();
        let tasks = tasks_over(record_row, vertices, VERTICES_PER_GROUP);
        self.vertex_tasks.extend(tasks);

        let level_count = self.level_tasks.len().max(levels.len());
        self.level_tasks.resize(level_count, Vec::new());
        for (tasks, nodes) in self.level_tasks.iter_mut().zip(levels) {
            tasks.extend(tasks_over(record_row, nodes.clone(), NODES_PER_GROUP));
        }
    }
}

/// Cuts some items of one pose into tasks.
fn tasks_over(record_row: u32, items: Range<usize>, per_task: u32) -> impl Iterator<Item = Row> {
    let end = items.end as u32;
    let firsts = (items.start as u32..end).step_by(per_task as usize);
    firsts.map(move |first| [record_row, first, per_task.min(end - first), 0])
}
