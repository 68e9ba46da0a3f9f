//! The cut through the quadtree of chunks that a frame draws.
//!
//! From the root down, the chunk whose cells look largest is split next, until the cells are small enough or
//! the triangles run out. A chunk stands in for its children until all of them are built, so there is never a hole.

use crate::ChunkKey;
use glam::{Mat4, Vec3, Vec3Swizzles, Vec4};
use std::collections::BinaryHeap;

/// All around the viewers there may be this many times the triangles that one may see. In most views it is
/// this limit that ends the splitting, so turning changes nothing.
const ALL_AROUND: f64 = 2.5;
/// Against that limit, a chunk counts as at least this many triangles, for its entities and its draws.
const MIN_CHUNK_TRIANGLES: u32 = 4096;
/// A chunk that is split stays so until it looks this much smaller, so that none flickers.
const HYSTERESIS: f32 = 1.15;
/// Of the chunks that there are no triangles to split, this many keep their children, for when there are again.
const MAX_SPARE: u32 = 8;

/// A camera, in a world's voxel space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewer {
    eye: Vec3,
    /// The pixels that a voxel covers at a distance of 1, or without perspective at any.
    zoom: f32,
    has_perspective: bool,
    sides: [Vec4; 4],
}

impl Viewer {
    /// For a picture that is `pixel_rows` high.
    pub fn new(clip_from_view: Mat4, view_from_voxels: Mat4, pixel_rows: f32) -> Self {
        let (clip, has_perspective) = (clip_from_view * view_from_voxels, clip_from_view.w_axis.w == 0.0);
        let scale = if has_perspective { 1.0 } else { view_from_voxels.x_axis.length() };
        Self {
            eye: view_from_voxels.inverse().w_axis.truncate(),
            zoom: clip_from_view.y_axis.y.abs() * pixel_rows / 2.0 * scale,
            has_perspective,
            sides: [clip.row(0), -clip.row(0), clip.row(1), -clip.row(1)].map(|side| clip.row(3) + side),
        }
    }

    fn sees(&self, [min, max]: [Vec3; 2]) -> bool {
        self.sides
            .iter()
            .all(|side| side.dot(Vec3::select(side.truncate().cmpgt(Vec3::ZERO), max, min).extend(1.0)) >= 0.0)
    }

    fn pixels_per_voxel(&self, bounds @ [min, max]: [Vec3; 2]) -> f32 {
        match self.has_perspective {
            true => self.zoom / self.eye.distance(self.eye.max(min).min(max)).max(1.0),
            false if self.sees(bounds) => self.zoom,
            false => 0.0,
        }
    }
}

/// How fine a world is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// A chunk whose cells look wider than this is split, while there are triangles left.
    pub cell_pixels: f32,
    /// The most triangles in the view of any one viewer.
    pub max_triangles: u32,
}

/// What is known of a chunk once its mesh is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Built {
    /// Of its mesh.
    pub triangle_count: u32,
    /// [`ChunkMesh::heights`](super::ChunkMesh::heights).
    pub heights: Option<[i32; 2]>,
    /// Whether the last selection split it.
    pub is_split: bool,
}

/// What to do with each chunk. Any other can be dropped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// To draw. Once the root is built, they cover the world once.
    pub shown: Vec<ChunkKey>,
    /// To hide, since their children are drawn.
    pub split: Vec<ChunkKey>,
    /// To hide, until their siblings are built or there are triangles to spare.
    pub waiting: Vec<ChunkKey>,
    /// To build, the most needed first.
    pub missing: Vec<ChunkKey>,
    /// The most triangles that any viewer has in view.
    pub triangles_in_view: u64,
}

struct Candidate {
    key: ChunkKey,
    built: Built,
    bounds: [Vec3; 2],
}

impl Candidate {
    fn new(key: ChunkKey, size: [u32; 2], built: Built) -> Self {
        // A coarse chunk may have missed all that stands in it, at any height.
        let [bottom, top] = built.heights.unwrap_or([i16::MIN.into(), i16::MAX.into()]);
        let corner = |column: glam::UVec2, height: i32| column.as_vec2().extend(height as f32).xzy();
        Self { key, built, bounds: [corner(key.corner(), bottom), corner(key.end(size), top)] }
    }

    /// Adds its triangles, times `sign`, to those in each viewer's view and then to those all around.
    fn count(&self, sign: i64, viewers: &[Viewer], totals: &mut [i64]) {
        let own = self.built.triangle_count;
        let seen = viewers.iter().map(|viewer| if viewer.sees(self.bounds) { own } else { 0 });
        totals
            .iter_mut()
            .zip(seen.chain([own.max(MIN_CHUNK_TRIANGLES)]))
            .for_each(|(total, own)| *total += sign * i64::from(own));
    }
}

/// Chooses the chunks of a world of `size` columns. Without viewers, that is the root.
pub fn select(
    size: [u32; 2],
    viewers: &[Viewer],
    detail: Detail,
    built: impl Fn(ChunkKey) -> Option<Built>,
) -> Selection {
    let (root, mut selection) = (ChunkKey::root(size), Selection::default());
    let Some(root) = built(root).map(|built| Candidate::new(root, size, built)) else {
        return Selection { missing: vec![root], ..selection };
    };
    let cell_pixels = |own: &Candidate| {
        let per_voxel = viewers.iter().map(|viewer| viewer.pixels_per_voxel(own.bounds)).fold(0.0, f32::max);
        per_voxel * own.key.step() as f32 * if own.built.is_split { HYSTERESIS } else { 1.0 }
    };
    let all_around = (f64::from(detail.max_triangles) * ALL_AROUND) as i64;
    let limits: Vec<_> = viewers.iter().map(|_| detail.max_triangles.into()).chain([all_around]).collect();
    let (mut totals, mut tried) = (vec![0; limits.len()], Vec::new());
    root.count(1, viewers, &mut totals);

    // The bits of a float that is not negative sort as it does.
    let mut queue = BinaryHeap::from([(cell_pixels(&root).to_bits(), 0)]);
    let (mut candidates, mut is_full) = (vec![root], false);
    // Triangles that the missing chunks are expected to add. Without them, far more would be built than can be shown.
    let (mut expected, mut spare_count) = (0, 0);
    while let Some((pixels, index)) = queue.pop() {
        let (key, first_child) = (candidates[index].key, candidates.len());
        if key.level == 0 || f32::from_bits(pixels) <= detail.cell_pixels || (is_full && spare_count >= MAX_SPARE) {
            selection.shown.push(key);
            continue;
        }
        let children = key.children(size);
        candidates.extend(children.clone().filter_map(|child| Some(Candidate::new(child, size, built(child)?))));
        let is_built = candidates.len() - first_child == children.clone().count();
        if is_built && !is_full {
            tried.clone_from(&totals);
            candidates[index].count(-1, viewers, &mut tried);
            candidates[first_child..].iter().for_each(|child| child.count(1, viewers, &mut tried));
            is_full = tried.iter().zip(&limits).any(|(total, limit)| total > limit);
            if !is_full {
                std::mem::swap(&mut totals, &mut tried);
                selection.split.push(key);
                queue.extend(
                    (first_child..candidates.len()).map(|child| (cell_pixels(&candidates[child]).to_bits(), child)),
                );
                continue;
            }
        }
        if !is_full && totals[viewers.len()] + expected <= all_around {
            selection.missing.extend(children.filter(|&child| built(child).is_none()));
            expected += 3 * i64::from(candidates[index].built.triangle_count.max(MIN_CHUNK_TRIANGLES));
        } else {
            spare_count += u32::from(candidates.len() > first_child);
        }
        selection.shown.push(key);
        selection.waiting.extend(candidates.drain(first_child..).map(|child| child.key));
    }
    Selection { triangles_in_view: totals[..viewers.len()].iter().max().map_or(0, |&total| total as u64), ..selection }
}
