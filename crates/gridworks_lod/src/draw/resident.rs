use crate::{LodError, Node, Octree, Point};
use gridworks_gpu::{Buffer, WgpuDevice};
use std::ops::Range;

pub(super) type Page = Buffer<WgpuDevice, Point>;

/// An octree whose points and voxels are on a GPU, in as many buffers as they need.
pub struct ResidentOctree {
    pub(super) nodes: Vec<Node>,
    /// Every page but the last is full, and of one size.
    pub(super) voxel_pages: Vec<Page>,
    /// `None` where points and voxels share their pages.
    pub(super) point_pages: Option<Vec<Page>>,
}

impl ResidentOctree {
    /// Keeps a build where it is: the result of [`GpuLod::take_samples`](crate::GpuLod::take_samples), and its nodes.
    pub fn from_build(nodes: Vec<Node>, [points, voxels]: [Page; 2]) -> Self {
        Self { nodes, voxel_pages: vec![voxels], point_pages: Some(vec![points]) }
    }

    /// Uploads an octree of any size.
    pub fn upload(device: &WgpuDevice, octree: &Octree) -> Result<Self, LodError> {
        let pages = |label, samples: &[Point]| {
            samples
                .chunks(Page::max_capacity(device))
                .map(|page| Page::from_slice(device, label, page))
                .collect::<Result<_, _>>()
        };
        Ok(Self {
            nodes: octree.nodes.clone(),
            voxel_pages: pages("gridworks.lod.voxels", &octree.voxels)?,
            point_pages: Some(pages("gridworks.lod.points", &octree.points)?),
        })
    }

    /// As [`Octree::nodes`].
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The pages that a range of points or voxels touches, each with its part of the range.
    pub(super) fn pieces(&self, of_points: bool, range: Range<u32>) -> impl Iterator<Item = (&Page, Range<u32>)> {
        let pages = self.point_pages.as_ref().filter(|_| of_points).unwrap_or(&self.voxel_pages);
        pages.iter().zip(0u32..).filter_map(move |(page, index)| {
            let capacity = pages[0].capacity() as u32;
            let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(index * capacity).min(capacity));
            (start < end).then_some((page, start..end))
        })
    }
}
