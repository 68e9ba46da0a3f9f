//! The `.vlod` file. The manual's page on files gives the layout.
//!
//! Each node holds the entries of its children, so the index is read a page at a time along with the
//! nodes, and opening a file costs its header alone.

use bytemuck::{Pod, Zeroable};
use gridworks_core::{Bounds, UpAxis};
use gridworks_formats::Cause;
use gridworks_lod::draw::{Child, Content};
use gridworks_lod::{MAX_DEPTH, Point, RootCube};

/// The version that a bake writes.
pub const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"GWVOXLOD";
const Z_IS_UP: u32 = 1;
const HAS_COLOR: u32 = 2;
/// LZ4 cannot shrink anything by more than this.
const MAX_COMPRESSION: u64 = 256;
const POINT_BYTES: usize = size_of::<Point>();

/// Where a node is, and what to expect of it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Entry {
    /// From the start of the file.
    pub offset: u64,
    /// Of all the leaves below it.
    pub point_count: u64,
    /// Its size in the file.
    pub bytes: u32,
    pub(super) checksum: u32,
    pub(super) sample_count: u32,
    pub(super) stand_in_count: u32,
}

impl From<Entry> for Child<Entry> {
    fn from(key: Entry) -> Self {
        Self { key, sample_count: key.sample_count, stand_in_count: key.stand_in_count }
    }
}

/// What a file says of itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// What the points' positions are fractions of.
    pub cube: RootCube,
    /// The box around the points. `None` if there are none.
    pub bounds: Option<Bounds>,
    /// The axis that points up.
    pub up: UpAxis,
    /// False if the colours are shading that the bake made up.
    pub has_color: bool,
    /// Leaves included.
    pub node_count: u64,
    /// Over all inner nodes.
    pub voxel_count: u64,
    /// The root, which is the last node of the file.
    pub root: Entry,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StoredHeader {
    magic: [u8; 8],
    version: u32,
    flags: u32,
    corner: [f64; 3],
    side: f64,
    bounds: [[f64; 3]; 2],
    node_count: u64,
    voxel_count: u64,
    root: Entry,
}

impl Header {
    /// Its size at the start of the file.
    pub const BYTES: usize = size_of::<StoredHeader>() + 4;

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let stored = StoredHeader {
            magic: MAGIC,
            version: VERSION,
            flags: (u32::from(self.up == UpAxis::Z) * Z_IS_UP) | (u32::from(self.has_color) * HAS_COLOR),
            corner: self.cube.corner().into(),
            side: self.cube.side(),
            bounds: self.bounds.map_or_else(Default::default, |bounds| [bounds.min.into(), bounds.max.into()]),
            node_count: self.node_count,
            voxel_count: self.voxel_count,
            root: self.root,
        };
        let bytes = bytemuck::bytes_of(&stored);
        [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
    }

    /// Reads and checks the first [`Self::BYTES`] of a file, or as many as it has.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Cause> {
        if !bytes.starts_with(&MAGIC) {
            return Err(if bytes.is_empty() { "the file is empty" } else { "not a .vlod file" }.into());
        }
        let (content, checksum) =
            bytes.get(..Self::BYTES).ok_or("the file is cut off")?.split_at(size_of::<StoredHeader>());
        let StoredHeader { version, flags, corner, side, bounds: [min, max], node_count, voxel_count, root, .. } =
            bytemuck::pod_read_unaligned(content);
        if version != VERSION {
            return Err(format!("the file is of version {version}, and this Gridworks reads {VERSION}").into());
        }
        let (cube, bounds) = (RootCube::new(corner.into(), side), Bounds { min: min.into(), max: max.into() });
        let is_sound = crc32fast::hash(content).to_le_bytes() == checksum && bounds.size().is_finite();
        Ok(Self {
            cube: cube.ok().filter(|_| is_sound).ok_or("the file's header is damaged")?,
            bounds: (root.point_count > 0).then_some(bounds),
            up: if flags & Z_IS_UP == 0 { UpAxis::Y } else { UpAxis::Z },
            has_color: flags & HAS_COLOR != 0,
            node_count,
            voxel_count,
            root,
        })
    }
}

/// Each byte of a point goes to a plane of its own, as its difference from the point before. Neighbours in
/// Morton order share their high bytes, and voxels have no low ones, so those planes are mostly zeros.
pub(super) fn compress(samples: &[Point]) -> Vec<u8> {
    let bytes: &[[u8; POINT_BYTES]] = bytemuck::cast_slice(samples);
    let mut planes = Vec::with_capacity(size_of_val(samples));
    for plane in 0..POINT_BYTES {
        let mut before = 0;
        planes.extend(
            bytes.iter().map(|sample| sample[plane].wrapping_sub(std::mem::replace(&mut before, sample[plane]))),
        );
    }
    lz4_flex::block::compress(&planes)
}

fn decompress(compressed: &[u8], count: usize) -> Option<Vec<Point>> {
    let planes = lz4_flex::block::decompress(compressed, count * POINT_BYTES)
        .ok()
        .filter(|planes| planes.len() == count * POINT_BYTES)?;
    let mut bytes = [0u8; POINT_BYTES];
    let sample = |index: usize| {
        bytes = std::array::from_fn(|plane| bytes[plane].wrapping_add(planes[plane * count + index]));
        bytemuck::cast(bytes)
    };
    Some((0..count).map(sample).collect())
}

/// A node as it goes at `offset`, and its entry, which lacks the count of stand-ins.
pub(super) fn node_bytes(
    offset: u64,
    children: &[Option<Entry>; 8],
    sample_count: usize,
    compressed: &[u8],
) -> Result<(Entry, Vec<u8>), Cause> {
    let octants = children.iter().rev().fold(0u8, |octants, child| (octants << 1) | u8::from(child.is_some()));
    let entries: Vec<Entry> = children.iter().flatten().copied().collect();
    let bytes = [&[octants], bytemuck::cast_slice(&entries), compressed].concat();
    let entry = Entry {
        offset,
        point_count: if octants == 0 {
            sample_count as u64
        } else {
            entries.iter().map(|child| child.point_count).sum()
        },
        bytes: bytes.len().try_into().map_err(|_| "a leaf is larger than 4 GiB")?,
        checksum: crc32fast::hash(&bytes),
        sample_count: sample_count as u32,
        stand_in_count: 0,
    };
    Ok((entry, bytes))
}

impl Entry {
    /// Reads and checks the node, which is at `level`, from the file's bytes at its place, or as many as there are.
    pub fn read(&self, level: u32, bytes: &[u8]) -> Result<Content<Entry>, Cause> {
        let fault = |what: &str| format!("the node at byte {} is {what}", self.offset);
        let bytes = bytes.get(..self.bytes as usize).ok_or_else(|| fault("cut off"))?;
        Ok(Some(bytes)
            .filter(|bytes| crc32fast::hash(bytes) == self.checksum)
            .and_then(|bytes| self.content(level, bytes))
            .ok_or_else(|| fault("damaged"))?)
    }

    fn content(&self, level: u32, mut bytes: &[u8]) -> Option<Content<Entry>> {
        let (octants, mut children) = (*bytes.split_off_first()?, [None; 8]);
        let mut stand_in_count = 0u64;
        for octant in (0..8).filter(|octant| octants >> octant & 1 != 0) {
            let child: Entry = bytemuck::pod_read_unaligned(bytes.split_off(..size_of::<Entry>())?);
            stand_in_count += u64::from(child.stand_in_count);
            // A child lies before its parent, so no walk goes round in a circle.
            children[octant] = Some(
                Some(child.into())
                    .filter(|_| child.offset < self.offset && child.sample_count > 0 && level < MAX_DEPTH)?,
            );
        }
        let count = u64::from(self.sample_count);
        let is_sound = count == if octants == 0 { self.point_count } else { stand_in_count };
        let could_fit = count * POINT_BYTES as u64 <= MAX_COMPRESSION * bytes.len() as u64;
        (is_sound && could_fit).then(|| decompress(bytes, count as usize))?.map(|samples| Content { samples, children })
    }
}
