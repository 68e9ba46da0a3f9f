//! Keeps a scene's moving meshes in its buffer of cells: [`GpuMoving`].

use super::build::{TreeBuild, TreeBuilder};
use super::head::{head_rows, record_row};
use super::input::{BufferTriangles, TriangleSummary};
use super::layout::{InstanceTriangles, MeshPlace, MovingLayout};
use super::posing::{PlacedPose, Poser};
use super::rows::{Row, bytes_of};
use crate::box_tree::node::BoxNode;
use crate::error::RayGridError;
use crate::moving::loose::LooseTriangles;
use crate::moving::mesh::{MeshData, Source};
use crate::moving::scene::{MovingMember, MovingScene};
use gridworks_gpu::{Buffer, BufferSlice, Device, GpuError, Recorder};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// What one update of the moving meshes works on.
pub(crate) struct MovingUpdate<'a, D: Device> {
    pub scene: &'a MovingScene,
    pub buffers: &'a InstanceTriangles<'a, D>,
    /// The index of the first member's placement.
    pub first_leaf: u32,
    /// The scene's buffer of cells, which has room for the layout.
    pub cells: &'a D::Storage,
}

/// The kernels are built when a scene first needs them, so rigid scenes do without.
pub(crate) struct GpuMoving<D: Device> {
    device: D,
    poser: Option<Poser<D>>,
    builder: Option<TreeBuilder<D>>,
    /// A root without children, which stands in for the meshes after a failure.
    empty_root: Buffer<D, BoxNode>,
    pub layout: MovingLayout,
    /// The meshes that the cells hold, by their roots. One from a buffer may change at any time,
    /// and is not among them.
    held: HashMap<u32, Weak<MeshData>>,
    /// There is one for each of the last update's buffers.
    pub summaries: Vec<Buffer<D, TriangleSummary>>,
}

impl<D: Device> GpuMoving<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        let label = "gridworks.raygrid.empty_root";
        Ok(Self {
            device: device.clone(),
            poser: None,
            builder: None,
            empty_root: Buffer::from_slice(device, label, &[BoxNode::EMPTY])?,
            layout: MovingLayout::default(),
            held: HashMap::new(),
            summaries: Vec::new(),
        })
    }

    /// Builds every kernel, which the device then keeps.
    pub fn compile(&self) -> Result<(), GpuError> {
        Poser::new(&self.device)?;
        TreeBuilder::new(&self.device)?;
        Ok(())
    }

    /// Notes that the cells no longer hold any mesh.
    pub fn forget_cells(&mut self) {
        self.layout = MovingLayout::default();
        self.held.clear();
        if let Some(poser) = &mut self.poser {
            poser.forget_places();
        }
    }

    /// Frees all that moving meshes have needed.
    pub fn release(&mut self) {
        self.forget_cells();
        self.poser = None;
        self.builder = None;
        self.summaries.clear();
    }

    /// Records all that brings the meshes into the cells. Without a `new_layout`, the scene and the
    /// layout are those of the last update, and only the buffers' trees are built again.
    ///
    /// It fails if the device refuses a kernel or has no room. The cells then hold no moving mesh.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
        new_layout: Option<MovingLayout>,
    ) -> Result<(), RayGridError> {
        let result = self.record_changes(recorder, update, new_layout);
        if result.is_err() && !update.scene.is_empty() {
            let bytes = self.empty_root.capacity_bytes();
            recorder.copy(&self.empty_root, update.cells, bytes);
            self.forget_cells();
        }
        result
    }

    fn record_changes(
        &mut self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
        new_layout: Option<MovingLayout>,
    ) -> Result<(), RayGridError> {
        if let Some(layout) = new_layout {
            self.layout = layout;
            self.record_head(recorder, update)?;
            self.record_poses(recorder, update)?;
        }
        self.record_builds(recorder, update)?;

        self.held.clear();
        for (member, place) in update.scene.members.iter().zip(&self.layout.places) {
            if place.buffer.is_none() {
                let mesh = Arc::downgrade(&member.mesh.data);
                self.held.insert(place.root, mesh);
            }
        }
        Ok(())
    }

    fn is_held(&self, member: &MovingMember, place: &MeshPlace) -> bool {
        let held = self.held.get(&place.root).map(Weak::as_ptr);
        place.buffer.is_none() && held == Some(Arc::as_ptr(&member.mesh.data))
    }

    fn record_head(
        &self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
    ) -> Result<(), GpuError> {
        if update.scene.is_empty() {
            return Ok(());
        }
        // An upload straight to the cells would land ahead of passes that need the last scene.
        let rows = head_rows(update.scene, &self.layout, update.first_leaf);
        let head = Buffer::<D, Row>::from_slice(&self.device, "gridworks.raygrid.head", &rows)?;
        recorder.copy(&head, update.cells, bytes_of(rows.len()));
        Ok(())
    }

    fn record_poses(
        &mut self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
    ) -> Result<(), GpuError> {
        let mut poses = Vec::new();
        for (index, member) in update.scene.members.iter().enumerate() {
            let place = self.layout.places[index];
            if let (Source::Pose(pose), Some(rest)) = (&member.mesh.data.source, place.rest) {
                poses.push(PlacedPose {
                    pose,
                    record_row: record_row(update.scene, index),
                    rest,
                    is_current: self.is_held(member, &place),
                });
            }
        }
        if poses.is_empty() {
            self.poser = None;
            return Ok(());
        }

        let poser = match &mut self.poser {
            Some(poser) => poser,
            None => self.poser.insert(Poser::new(&self.device)?),
        };
        poser.record(recorder, update.cells, &poses)
    }

    /// Builds the tree of each buffer, and of all other loose triangles that are new.
    fn record_builds(
        &mut self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
    ) -> Result<(), RayGridError> {
        self.summaries.truncate(update.buffers.len());
        while self.summaries.len() < update.buffers.len() {
            self.summaries.push(self.new_summary()?);
        }

        let mut has_loose_triangles = false;
        let mut is_built = vec![false; update.buffers.len()];
        for (index, member) in update.scene.members.iter().enumerate() {
            let Source::Loose(loose) = &member.mesh.data.source else {
                continue;
            };
            has_loose_triangles = true;
            let place = self.layout.places[index];
            if !self.is_held(member, &place) {
                self.record_build(recorder, update, loose, place)?;
            }
            if let Some(buffer) = place.buffer {
                is_built[buffer] = true;
            }
        }

        // An instance that is in no layer gets no tree, and so has no fault.
        for (summary, is_built) in self.summaries.iter().zip(is_built) {
            if !is_built {
                recorder.clear(summary, summary.capacity_bytes());
            }
        }
        if !has_loose_triangles {
            self.builder = None;
        }
        Ok(())
    }

    fn record_build(
        &mut self,
        recorder: &mut impl Recorder<D>,
        update: &MovingUpdate<D>,
        loose: &LooseTriangles,
        place: MeshPlace,
    ) -> Result<(), RayGridError> {
        let uploaded;
        let unread_summary;
        let (triangles, summary) = match place.buffer {
            Some(index) => (update.buffers[index].1, &self.summaries[index]),
            None => {
                let corners = loose.triangles.as_flattened();
                uploaded = Buffer::from_slice(&self.device, "gridworks.raygrid.corners", corners)?;
                unread_summary = self.new_summary()?;
                let vertices = BufferSlice::new(&*uploaded, corners.len() as u32);
                (BufferTriangles::new(vertices), &unread_summary)
            }
        };
        let build = TreeBuild {
            triangles,
            world_from_local: loose.world_from_local,
            cells: update.cells,
            place,
            summary,
        };

        let builder = match &mut self.builder {
            Some(builder) => builder,
            None => self.builder.insert(TreeBuilder::new(&self.device)?),
        };
        builder.record(recorder, &build)
    }

    fn new_summary(&self) -> Result<Buffer<D, TriangleSummary>, GpuError> {
        Buffer::new(&self.device, "gridworks.raygrid.triangle_summary")
    }
}
