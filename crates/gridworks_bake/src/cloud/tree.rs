//! From sorted runs to the file's nodes, each written after its children.

use super::runs::{Ranges, Runs, count_of};
use super::vlod::{self, Entry, Header};
use super::{Bake, Stage, Survey};
use gridworks_formats::Cause;
use gridworks_lod::{MAX_DEPTH, Node, Octree, Point, Voxelized, morton};
use rayon::prelude::*;
use std::io::{BufWriter, Seek, SeekFrom, Write};

struct Writer<'a, 'b> {
    bake: &'a mut Bake<'b>,
    runs: Runs,
    batch_points: u64,
    file: BufWriter<&'a mut std::fs::File>,
    /// Its counts grow as nodes are written.
    header: Header,
    written_bytes: u64,
    written_points: u64,
}

pub(super) fn write(
    bake: &mut Bake,
    survey: &Survey,
    mut runs: Runs,
    batch_points: u64,
    file: &mut std::fs::File,
) -> Result<Header, Cause> {
    let Survey { cube, bounds, up, has_color, count, .. } = *survey;
    let root = Entry { point_count: count, ..Default::default() };
    let header = Header { cube, bounds, up, has_color, node_count: 0, voxel_count: 0, root };
    let (ranges, written_bytes) = (runs.finish()?, Header::BYTES as u64);
    let mut writer =
        Writer { bake, runs, batch_points, file: BufWriter::new(file), header, written_bytes, written_points: 0 };
    writer.file.seek(SeekFrom::Start(written_bytes))?;
    writer.header.root = writer.node(ranges, 0)?.0;
    writer.file.rewind()?;
    writer.file.write_all(&writer.header.to_bytes())?;
    writer.file.flush()?;
    Ok(writer.header)
}

fn content<'a>(octree: &'a Octree, node: &Node) -> &'a [Point] {
    let (samples, range) = if node.is_leaf() {
        (&octree.points, node.points.clone())
    } else {
        (&octree.voxels, node.voxels(&octree.nodes))
    };
    &samples[range.start as usize..range.end as usize]
}

impl Writer<'_, '_> {
    /// Writes a node and all below it. Returns its entry, and its points or voxels.
    fn node(&mut self, mut ranges: Ranges, level: u32) -> Result<(Entry, Vec<Point>), Cause> {
        let count = count_of(&ranges);
        if count <= self.batch_points {
            let points = self.runs.take(&ranges)?;
            return self.whole_node(points, level);
        }
        if level == MAX_DEPTH {
            return Err(
                format!("{count} points lie in one place, and the memory holds {} at once", self.batch_points).into()
            );
        }
        let (mut children, mut contents) = ([None; 8], Vec::new());
        for (octant, child) in children.iter_mut().enumerate() {
            let own = self.runs.split_off(&mut ranges, level, octant)?;
            if count_of(&own) > 0 {
                let (entry, content) = self.node(own, level + 1)?;
                *child = Some(entry);
                contents.push(content);
            }
        }
        let contents: Vec<_> = contents.iter().map(Vec::as_slice).collect();
        let Voxelized { voxels, counts } = Voxelized::new(level, &contents, self.bake.settings.filter);
        children.iter_mut().flatten().zip(counts).for_each(|(child, count)| child.stand_in_count = count);
        Ok((self.record(&children, voxels.len(), &vlod::compress(&voxels))?, voxels))
    }

    fn whole_node(&mut self, mut points: Vec<Point>, level: u32) -> Result<(Entry, Vec<Point>), Cause> {
        if points.len() <= self.bake.settings.max_leaf_points as usize {
            morton::sort(&mut points);
            return Ok((self.record(&[None; 8], points.len(), &vlod::compress(&points))?, points));
        }
        // It is built within the whole root, where each node above it has just the one child.
        let octree = (self.bake.build)(points, self.bake.settings)?;
        let compress =
            |node: &Node| if node.level < level { Vec::new() } else { vlod::compress(content(&octree, node)) };
        let compressed: Vec<_> = octree.nodes.par_iter().map(compress).collect();
        Ok((
            self.built_node(&octree, &compressed, level as usize)?,
            content(&octree, &octree.nodes[level as usize]).to_vec(),
        ))
    }

    fn built_node(&mut self, octree: &Octree, compressed: &[Vec<u8>], index: usize) -> Result<Entry, Cause> {
        let (node, mut children) = (&octree.nodes[index], [None; 8]);
        for (entry, child) in children.iter_mut().zip(node.children) {
            if let Some(child) = child.map(|child| child.get() as usize) {
                let stand_in_count = octree.nodes[child].stand_ins.len() as u32;
                *entry = Some(Entry { stand_in_count, ..self.built_node(octree, compressed, child)? });
            }
        }
        self.record(&children, content(octree, node).len(), &compressed[index])
    }

    fn record(
        &mut self,
        children: &[Option<Entry>; 8],
        sample_count: usize,
        compressed: &[u8],
    ) -> Result<Entry, Cause> {
        let (entry, bytes) = vlod::node_bytes(self.written_bytes, children, sample_count, compressed)?;
        self.file.write_all(&bytes)?;
        self.written_bytes += bytes.len() as u64;
        self.header.node_count += 1;
        if children.iter().any(Option::is_some) {
            self.header.voxel_count += sample_count as u64;
        } else {
            self.written_points += sample_count as u64;
            (self.bake.progress)(Stage::Building, self.written_points, self.header.root.point_count);
        }
        Ok(entry)
    }
}
