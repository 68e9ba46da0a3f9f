//! Writes a `.vlod`'s nodes, each after its children.

use super::packing::pack;
use super::vlod::{self, Entry, Header};
use gridworks_formats::Cause;
use gridworks_lod::{CloudFacts, Filter, GRID_LEVELS, Node, Octree, SampleSlice, Samples, Voxelized};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};

const BUFFER_BYTES: usize = 1 << 21;

/// A node and all below it, packed and ready to be written.
pub(super) struct Subtree {
    nodes: Vec<Node>,
    /// For each node, its samples and how many they are.
    packed: Vec<(Vec<u8>, usize)>,
    top: usize,
    top_content: Samples,
}

fn packed(content: SampleSlice, spacings: [f64; 3]) -> (Vec<u8>, usize) {
    let mut bytes = Vec::with_capacity(size_of_val(content.records) * 3 / 4);
    pack(content, spacings, &mut bytes);
    (bytes, content.len())
}

fn cell_sizes(level: u32) -> [f64; 3] {
    [f64::from(1 << (32 - GRID_LEVELS - level)); 3]
}

impl Subtree {
    /// From the node of `octree` at `level`, above which each node has just the one child.
    ///
    /// `spacings` are those of the grid that the points lie on, in steps of a position.
    pub fn new(octree: &Octree, level: u32, spacings: [f64; 3]) -> Self {
        let pack = |node: &Node| match node.level < level {
            true => Default::default(),
            false => packed(octree.content(node), if node.is_leaf() { spacings } else { cell_sizes(node.level) }),
        };
        let (packed, top) = (octree.nodes.par_iter().map(pack).collect(), level as usize);
        Self { nodes: octree.nodes.clone(), packed, top, top_content: octree.content(&octree.nodes[top]).into() }
    }

    /// A leaf, at any level.
    pub fn leaf(points: Samples, spacings: [f64; 3]) -> Self {
        Self {
            nodes: vec![Node::default()],
            packed: vec![packed(points.as_slice(), spacings)],
            top: 0,
            top_content: points,
        }
    }
}

pub(super) struct Writer<'a> {
    file: BufWriter<&'a mut File>,
    /// Its counts grow as nodes are written.
    header: Header,
    written_bytes: u64,
    /// The nodes that are written and whose parents are not, with their content.
    orphans: Vec<(Entry, Samples)>,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a mut File, facts: &CloudFacts) -> Result<Self, Cause> {
        let header = Header { facts: facts.clone(), node_count: 0, voxel_count: 0, root: Entry::default() };
        // It gets its header last, so that a file that was left half written is never taken for a cloud.
        let (mut file, room) = (BufWriter::with_capacity(BUFFER_BYTES, file), vec![0; header.to_bytes()?.len()]);
        file.write_all(&room)?;
        Ok(Self { file, header, written_bytes: room.len() as u64, orphans: Vec::new() })
    }

    /// Returns how many points that was.
    pub fn add(&mut self, subtree: Subtree) -> Result<u64, Cause> {
        let entry = self.add_below(&subtree, subtree.top)?;
        self.orphans.push((entry, subtree.top_content));
        Ok(entry.point_count)
    }

    /// Makes a node at `level` of the last ones that were added, one for each of `octants`.
    pub fn join(&mut self, level: u32, octants: &[usize], filter: Filter) -> Result<(), Cause> {
        let (own, mut children) = (self.orphans.split_off(self.orphans.len() - octants.len()), [None; 8]);
        let contents: Vec<_> = own.iter().map(|(_, content)| content.as_slice()).collect();
        let Voxelized { voxels, counts } = Voxelized::new(level, &contents, filter);
        for ((&octant, &(entry, _)), stand_in_count) in octants.iter().zip(&own).zip(counts) {
            children[octant] = Some(Entry { stand_in_count, ..entry });
        }
        let entry = self.write_node(&children, &packed(voxels.as_slice(), cell_sizes(level)))?;
        self.orphans.push((entry, voxels));
        Ok(())
    }

    /// The last node is the root.
    pub fn finish(mut self) -> Result<Header, Cause> {
        self.header.root = self.orphans.pop().ok_or("there is no node")?.0;
        self.file.rewind()?;
        self.file.write_all(&self.header.to_bytes()?)?;
        self.file.flush()?;
        Ok(self.header)
    }

    fn add_below(&mut self, subtree: &Subtree, index: usize) -> Result<Entry, Cause> {
        let mut children = [None; 8];
        for (entry, child) in children.iter_mut().zip(subtree.nodes[index].children) {
            if let Some(child) = child.map(|child| child.get() as usize) {
                let stand_in_count = subtree.nodes[child].stand_ins.len() as u32;
                *entry = Some(Entry { stand_in_count, ..self.add_below(subtree, child)? });
            }
        }
        self.write_node(&children, &subtree.packed[index])
    }

    fn write_node(
        &mut self,
        children: &[Option<Entry>; 8],
        (packed, count): &(Vec<u8>, usize),
    ) -> Result<Entry, Cause> {
        let (entry, start) = vlod::node_start(self.written_bytes, children, *count, packed)?;
        [&start, packed].iter().try_for_each(|part| self.file.write_all(part))?;
        self.written_bytes += u64::from(entry.bytes);
        self.header.node_count += 1;
        self.header.voxel_count += if children.iter().any(Option::is_some) { *count as u64 } else { 0 };
        Ok(entry)
    }
}
