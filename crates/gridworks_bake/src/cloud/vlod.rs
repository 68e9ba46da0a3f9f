//! The `.vlod` file. The manual's page on files gives the layout.
//!
//! Each node holds the entries of its children, so the index is read a page at a time along with the
//! nodes, and opening a file costs its header alone.

use super::packing;
use crate::framing::{self, CUT_OFF};
use bytemuck::{Pod, Zeroable};
use gridworks_core::{Bounds, UpAxis};
use gridworks_formats::Cause;
use gridworks_lod::draw::{Child, Content};
use gridworks_lod::{CloudFacts, MAX_DEPTH, RootCube};
use std::io::{Read, Seek, SeekFrom};

/// The version that a bake writes.
pub const VERSION: u32 = 1;
/// The longest description of a coordinate system.
pub const MAX_CRS_BYTES: usize = 60_000;
const MAGIC: [u8; 8] = *b"GWVOXLOD";
const Z_IS_UP: u32 = 1;
const HAS_COLOR: u32 = 2;
const HAS_INTENSITY: u32 = 4;

/// Where a node is, and what to expect of it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Entry {
    /// From the start of the file. A parent stores it as the distance back from its own.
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
    /// What holds for all its points.
    pub facts: CloudFacts,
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
    unit: f64,
    usual_heights: [f64; 2],
    usual_intensities: [f64; 2],
    node_count: u64,
    voxel_count: u64,
    root: Entry,
    crs_bytes: u64,
}

/// Whether a file that starts with `bytes` means to be a `.vlod`.
pub fn is_baked(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

impl Header {
    /// The most that it takes at the start of a file.
    pub const MAX_BYTES: usize = size_of::<StoredHeader>() + MAX_CRS_BYTES + 4;

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Cause> {
        let Self { ref facts, node_count, voxel_count, root } = *self;
        let CloudFacts { cube, bounds, unit, usual_heights, usual_intensities, .. } = *facts;
        let crs = facts.crs.as_deref().unwrap_or_default().as_bytes();
        if crs.len() > MAX_CRS_BYTES {
            return Err(
                format!("the coordinate system takes {} bytes, and the limit is {MAX_CRS_BYTES}", crs.len()).into()
            );
        }
        let flags =
            [(facts.up == UpAxis::Z, Z_IS_UP), (facts.has_color, HAS_COLOR), (facts.has_intensity, HAS_INTENSITY)];
        let stored = StoredHeader {
            magic: MAGIC,
            version: VERSION,
            flags: flags.iter().map(|&(is_set, flag)| u32::from(is_set) * flag).sum(),
            corner: cube.corner().into(),
            side: cube.side(),
            bounds: bounds.map_or_else(Default::default, |bounds| [bounds.min.into(), bounds.max.into()]),
            unit,
            usual_heights,
            usual_intensities,
            node_count,
            voxel_count,
            root,
            crs_bytes: crs.len() as u64,
        };
        Ok(framing::sealed(&[bytemuck::bytes_of(&stored), crs]))
    }

    /// Reads the header of a whole file, and checks that the file is not cut off.
    pub fn read(mut file: impl Read + Seek) -> Result<Self, Cause> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.by_ref().take(Self::MAX_BYTES as u64).read_to_end(&mut bytes)?;
        let header = Self::from_bytes(&bytes)?;
        let is_whole = header.root.offset.saturating_add(header.root.bytes.into()) <= file.seek(SeekFrom::End(0))?;
        if is_whole { Ok(header) } else { Err(CUT_OFF.into()) }
    }

    /// Reads and checks the first [`Self::MAX_BYTES`] of a file, or as many as it has.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Cause> {
        let stored: StoredHeader = framing::header(bytes, MAGIC, VERSION, "a .vlod file")?;
        let StoredHeader { flags, bounds: [min, max], unit, node_count, voxel_count, root, .. } = stored;
        let damaged = "the file's header is damaged";
        let crs_bytes = Some(stored.crs_bytes).filter(|&bytes| bytes <= MAX_CRS_BYTES as u64).ok_or(damaged)?;
        let (content, rest) = bytes.split_at_checked(size_of::<StoredHeader>() + crs_bytes as usize).ok_or(CUT_OFF)?;
        let is_unchanged = rest.get(..4).ok_or(CUT_OFF)? == crc32fast::hash(content).to_le_bytes();
        let bounds = Bounds { min: min.into(), max: max.into() };
        let mut numbers = stored.usual_heights.into_iter().chain(stored.usual_intensities).chain([unit]);
        let is_finite = numbers.all(f64::is_finite) && bounds.size().is_finite();
        let is_sound = is_unchanged && is_finite && bounds.min.cmple(bounds.max).all() && unit > 0.0;

        let mut facts = CloudFacts::default();
        facts.cube = RootCube::new(stored.corner.into(), stored.side).ok().filter(|_| is_sound).ok_or(damaged)?;
        facts.bounds = (root.point_count > 0).then_some(bounds);
        facts.up = if flags & Z_IS_UP == 0 { UpAxis::Y } else { UpAxis::Z };
        facts.crs = (crs_bytes > 0).then(|| String::from_utf8_lossy(&content[size_of::<StoredHeader>()..]).into());
        (facts.has_color, facts.has_intensity) = (flags & HAS_COLOR != 0, flags & HAS_INTENSITY != 0);
        (facts.unit, facts.usual_heights, facts.usual_intensities) =
            (unit, stored.usual_heights, stored.usual_intensities);
        Ok(Self { facts, node_count, voxel_count, root })
    }
}

/// What a node at `offset` has ahead of its `packed` samples, and its entry, which lacks the count of stand-ins.
pub(super) fn node_start(
    offset: u64,
    children: &[Option<Entry>; 8],
    sample_count: usize,
    packed: &[u8],
) -> Result<(Entry, Vec<u8>), Cause> {
    let octants = children.iter().rev().fold(0u8, |octants, child| (octants << 1) | u8::from(child.is_some()));
    let entries: Vec<_> =
        children.iter().flatten().map(|&child| Entry { offset: offset - child.offset, ..child }).collect();
    let (start, mut hasher) = ([&[octants], bytemuck::cast_slice(&entries)].concat(), crc32fast::Hasher::new());
    [&start, packed].iter().for_each(|part| hasher.update(part));
    let below = entries.iter().map(|child| child.point_count).reduce(|a, b| a + b);
    let entry = Entry {
        offset,
        point_count: below.unwrap_or(sample_count as u64),
        bytes: (start.len() + packed.len()).try_into().map_err(|_| "a leaf is larger than 4 GiB")?,
        checksum: hasher.finalize(),
        sample_count: sample_count as u32,
        stand_in_count: 0,
    };
    Ok((entry, start))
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
            let is_sound = child.offset > 0 && child.sample_count > 0 && level < MAX_DEPTH;
            let offset = self.offset.checked_sub(child.offset).filter(|_| is_sound)?;
            children[octant] = Some(Entry { offset, ..child }.into());
        }
        let is_sound = u64::from(self.sample_count) == if octants == 0 { self.point_count } else { stand_in_count };
        is_sound
            .then(|| packing::unpack(bytes, self.sample_count as usize))?
            .map(|samples| Content { samples, children })
    }
}
