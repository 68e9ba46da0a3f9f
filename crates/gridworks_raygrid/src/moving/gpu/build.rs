//! Builds a tree over triangles from nothing, on a GPU: [`TreeBuilder`].
//!
//! The triangles are measured, sorted along a curve and gathered in that order. Runs of them become
//! leaves, whose boxes are merged into a pyramid, and then every node links itself.
//! `box_tree/morton.rs` is the CPU's twin.

use super::input::{BufferTriangles, TriangleSummary};
use super::layout::MeshPlace;
use super::params::{BuildParams, MergeParams};
use super::rows::rows_of;
use super::sources::{
    BOXES_PER_TILE, FIT_LEAVES, GATHER_TRIANGLES, LINK_NODES, MEASURE_TRIANGLES, MERGE_BOXES,
    STATE_WORDS, TRIANGLE_COUNT_WORD, WRITE_KEYS,
};
use crate::box_tree::morton::{leaf_count, node_count};
use crate::error::RayGridError;
use glam::Affine3A;
use gridworks_gpu::{Buffer, Count, Device, GpuError, Recorder, Sort};

/// One tree to build, and where it goes.
pub(super) struct TreeBuild<'a, D: Device> {
    pub triangles: BufferTriangles<'a, D>,
    pub world_from_local: Affine3A,
    pub cells: &'a D::Storage,
    pub place: MeshPlace,
    pub summary: &'a Buffer<D, TriangleSummary>,
}

/// The kernels of a build, and up to 51 bytes of scratch space for each triangle of the largest.
pub(super) struct TreeBuilder<D: Device> {
    device: D,
    measure_triangles: D::Kernel,
    write_keys: D::Kernel,
    gather_triangles: D::Kernel,
    fit_leaves: D::Kernel,
    merge_boxes: D::Kernel,
    link_nodes: D::Kernel,
    sort: Sort<D>,
    state: Buffer<D, u32>,
    keys: Buffer<D, u32>,
    order: Buffer<D, u32>,
    leaves: Buffer<D, [u32; 2]>,
    pyramid: Buffer<D, [f32; 8]>,
}

impl<D: Device> TreeBuilder<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            device: device.clone(),
            measure_triangles: device.compile(&MEASURE_TRIANGLES)?,
            write_keys: device.compile(&WRITE_KEYS)?,
            gather_triangles: device.compile(&GATHER_TRIANGLES)?,
            fit_leaves: device.compile(&FIT_LEAVES)?,
            merge_boxes: device.compile(&MERGE_BOXES)?,
            link_nodes: device.compile(&LINK_NODES)?,
            sort: Sort::new(device)?,
            state: Buffer::with_capacity(device, "gridworks.raygrid.tree_state", STATE_WORDS)?,
            keys: Buffer::new(device, "gridworks.raygrid.tree_keys")?,
            order: Buffer::new(device, "gridworks.raygrid.tree_order")?,
            leaves: Buffer::new(device, "gridworks.raygrid.tree_leaves")?,
            pyramid: Buffer::new(device, "gridworks.raygrid.tree_pyramid")?,
        })
    }

    /// It fails if the triangles fail their check, or if the device has no room.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        build: &TreeBuild<D>,
    ) -> Result<(), RayGridError> {
        let capacity = build.triangles.capacity();
        let leaf_capacity = leaf_count(capacity);
        let params = BuildParams {
            rows: rows_of(&build.world_from_local),
            root: build.place.root,
            first_vertex: build.place.first_vertex,
            pyramid_width: leaf_capacity.next_power_of_two(),
            ..build.triangles.params(&self.device)?
        };
        self.keys.reserve(capacity as usize)?;
        self.order.reserve(capacity as usize)?;
        self.leaves.reserve(leaf_capacity as usize)?;
        self.pyramid.reserve(2 * params.pyramid_width as usize)?;

        self.record_gathering(recorder, build, &params)?;

        let buffers = [
            build.cells,
            &self.state,
            &self.keys,
            &self.leaves,
            &self.pyramid,
        ];
        recorder.launch(&self.fit_leaves, leaf_capacity, &params, &buffers);
        self.record_pyramid(recorder, leaf_capacity);

        let buffers = [build.cells, &self.state, &self.leaves, &self.pyramid];
        recorder.launch(&self.link_nodes, node_count(capacity), &params, &buffers);
        Ok(())
    }

    /// Records the passes that put the triangles into their slots, and leave their sorted keys.
    fn record_gathering(
        &mut self,
        recorder: &mut impl Recorder<D>,
        build: &TreeBuild<D>,
        params: &BuildParams,
    ) -> Result<(), GpuError> {
        let capacity = build.triangles.capacity();
        // The first lane writes the counts, even without triangles.
        let lane_count = capacity.max(1);
        let vertices = build.triangles.vertices.storage;
        let corners = build.triangles.corners();
        let indices = corners.storage;

        recorder.clear(&self.state, self.state.capacity_bytes());
        let buffers = [vertices, indices, corners.count_storage(), &self.state];
        recorder.launch(&self.measure_triangles, lane_count, params, &buffers);
        let buffers = [vertices, indices, &self.state, &self.keys, &self.order];
        recorder.launch(&self.write_keys, capacity, params, &buffers);

        let count = match corners.count {
            Count::Known(_) => Count::Known(capacity),
            Count::Indirect { .. } => Count::Indirect {
                storage: &*self.state,
                word: TRIANGLE_COUNT_WORD,
                max: capacity,
            },
        };
        self.sort.record(recorder, &self.keys, &self.order, count)?;

        let buffers = [
            vertices,
            indices,
            &self.state,
            &self.order,
            build.cells,
            build.summary,
        ];
        recorder.launch(&self.gather_triangles, lane_count, params, &buffers);
        Ok(())
    }

    fn record_pyramid(&self, recorder: &mut impl Recorder<D>, leaf_capacity: u32) {
        let mut width = leaf_capacity.next_power_of_two();
        let mut box_count = leaf_capacity;
        while width > 1 {
            let params = MergeParams { width };
            recorder.launch(&self.merge_boxes, box_count, &params, &[&self.pyramid]);
            width /= BOXES_PER_TILE;
            box_count = box_count.div_ceil(BOXES_PER_TILE);
        }
    }
}
