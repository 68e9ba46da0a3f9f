//! The chunks that a renderer holds, if it does only what each selection says.

use crate::common::fixed_cases;
use glam::{Mat4, Vec3, Vec3Swizzles};
use gridworks_volume::draw::{Built, ChunkTree, Detail, Selection, Viewer};
use gridworks_volume::{ChunkKey, ColumnRect};
use proptest::prelude::*;
use std::collections::{BTreeSet, VecDeque};

const BUILT: Built = Built {
    triangle_count: 6000,
    heights: Some([0, 9]),
};
const EMPTY: Built = Built {
    triangle_count: 0,
    heights: None,
};
const DETAIL: Detail = Detail {
    cell_pixels: 2.0,
    max_triangles: 400_000,
    view_distance: 4096.0,
};
const NEAR_THE_CORNER: Vec3 = Vec3::new(10.0, 20.0, 10.0);

/// The renderer starts to mesh up to this many of the missing chunks in a frame.
const MAX_REQUESTS_PER_FRAME: usize = 12;

fn parent(key: ChunkKey) -> ChunkKey {
    let [x, z] = key.index;
    ChunkKey {
        level: key.level + 1,
        index: [x / 2, z / 2],
    }
}

fn viewer_at(eye: Vec3) -> Viewer {
    let clip_from_view = Mat4::perspective_infinite_reverse_rh(0.8, 1.8, 0.1);
    let view_from_voxels = Mat4::look_to_rh(eye, Vec3::new(1.0, -0.1, 1.0), Vec3::Y);
    Viewer::new(clip_from_view, view_from_voxels, 1080.0)
}

/// Keeps track of chunks as a renderer would, and checks each selection against what it has.
struct Renderer {
    size: [u32; 2],
    tree: ChunkTree,
    held: BTreeSet<ChunkKey>,
    shown: BTreeSet<ChunkKey>,
    meshing: VecDeque<ChunkKey>,
}

impl Renderer {
    fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            tree: ChunkTree::new(ColumnRect::of_size(size)),
            held: BTreeSet::new(),
            shown: BTreeSet::new(),
            meshing: VecDeque::new(),
        }
    }

    /// Runs a frame, before which up to `finished_count` of the chunks being meshed arrive.
    fn frame(&mut self, eye: Vec3, detail: Detail, finished_count: usize) -> Selection {
        self.finish_meshes(finished_count);
        let selection = self.tree.select(&[viewer_at(eye)], detail);
        self.apply(&selection);

        assert_eq!(selection.shown_count, self.shown.len());
        assert!(selection.triangles_in_view <= detail.max_triangles.into());
        if !self.held.is_empty() {
            let root = ChunkKey::root(self.size);
            assert_eq!(self.count_covering(root), self.shown.len());
        }
        selection
    }

    fn finish_meshes(&mut self, count: usize) {
        let count = count.min(self.meshing.len());
        for key in self.meshing.drain(..count) {
            let has_place = key == ChunkKey::root(self.size) || self.held.contains(&parent(key));
            let is_placeholder = self.size == ColumnRect::ENDLESS.size() && key.level > 6;
            let built = if is_placeholder { EMPTY } else { BUILT };
            let was_inserted = self.tree.insert(key, built);
            assert_eq!(was_inserted, has_place);
            if was_inserted {
                self.held.insert(key);
            }
        }
    }

    fn apply(&mut self, selection: &Selection) {
        for &key in &selection.revealed {
            assert!(self.held.contains(&key));
            assert!(!self.shown.contains(&key));
            self.shown.insert(key);
        }
        for key in &selection.hidden {
            assert!(self.shown.contains(key));
            self.shown.remove(key);
        }
        for key in &selection.dropped {
            assert!(self.held.contains(key));
            self.held.remove(key);
            self.shown.remove(key);
        }

        for key in &selection.missing {
            assert!(!self.held.contains(key));
        }
        for &key in selection.missing.iter().take(MAX_REQUESTS_PER_FRAME) {
            if !self.meshing.contains(&key) {
                self.meshing.push_back(key);
            }
        }
    }

    /// Counts the topmost shown chunks within `key`. It panics at a hole.
    fn count_covering(&self, key: ChunkKey) -> usize {
        if self.shown.contains(&key) {
            return 1;
        }
        assert!(key.level > 0, "nothing covers {key:?}");
        key.children(self.size)
            .map(|child| self.count_covering(child))
            .sum()
    }

    /// Runs frames until no chunk is missing, and returns the last selection.
    fn settle(&mut self, eye: Vec3, detail: Detail) -> Selection {
        for _ in 0..200 {
            let selection = self.frame(eye, detail, 5);
            if selection.missing.is_empty() {
                return selection;
            }
        }
        panic!("the selection never comes to rest");
    }
}

#[test]
fn a_selection_uses_its_budget_near_the_viewer_and_comes_to_rest() {
    let mut renderer = Renderer::new([5000, 3000]);
    let settled = renderer.settle(NEAR_THE_CORNER, DETAIL);
    assert!(settled.triangles_in_view > 300_000);
    assert!(renderer.shown.contains(&ChunkKey::holding([10, 10])));

    // A chunk that is meshed again keeps its place and its children.
    renderer.meshing = renderer.held.iter().copied().collect();
    let after_remeshing = renderer.frame(NEAR_THE_CORNER, DETAIL, usize::MAX);
    let no_change = Selection {
        shown_count: settled.shown_count,
        triangles_in_view: settled.triangles_in_view,
        ..Default::default()
    };
    assert_eq!(after_remeshing, no_change);

    // What can no longer be afforded is let go, but for the children of a few chunks.
    let half_the_budget = Detail {
        max_triangles: 200_000,
        ..DETAIL
    };
    let reduced = renderer.frame(NEAR_THE_CORNER, half_the_budget, 0);
    assert!(reduced.missing.is_empty());
    assert!(!reduced.dropped.is_empty());

    let spare_count = renderer
        .held
        .iter()
        .filter(|&&key| renderer.shown.contains(&parent(key)))
        .count();
    assert!((1..=32).contains(&spare_count), "{spare_count}");
}

#[test]
fn an_endless_world_is_fine_around_the_viewer_and_ends_past_the_view_distance() {
    let world = ColumnRect::ENDLESS;
    let mut renderer = Renderer {
        tree: ChunkTree::new(world),
        ..Renderer::new(world.size())
    };
    for eye in [Vec3::new(0.0, 20.0, 0.0), Vec3::new(-3e6, 20.0, 7e5)] {
        renderer.settle(eye, DETAIL);
        let column = eye.xz().as_ivec2();
        for key in &renderer.shown {
            let columns = key.columns(world);
            let distance = column
                .clamp(columns.min, columns.end)
                .chebyshev_distance(column);
            assert!(key.level > 0 || distance < 1000, "{key:?}");
            assert!(key.level == 0 || !columns.contains(column), "{key:?}");
            assert!(key.level <= 6 || distance > 2800, "{key:?}");
            assert!(key.level > 6 || distance < 14_000, "{key:?}");
        }
    }
}

/// A place at which the viewer stays for a while.
#[derive(Debug)]
struct Stop {
    eye: Vec3,
    frame_count: usize,
    meshes_per_frame: usize,
}

prop_compose! {
    fn any_stop()(
        place in [-500.0..6500f32, -500.0..6500.0],
        frame_count in 1..40usize,
        meshes_per_frame in 0..8usize,
    ) -> Stop {
        let eye = Vec3::new(place[0], 20.0, place[1]);
        Stop { eye, frame_count, meshes_per_frame }
    }
}

proptest! {
    #![proptest_config(fixed_cases(24))]

    #[test]
    fn the_world_stays_covered_once_while_the_viewer_jumps_and_chunks_come_late(
        size in [1..6000u32, 1..6000],
        stops in prop::collection::vec(any_stop(), 1..8),
    ) {
        let mut renderer = Renderer::new(size);
        for stop in stops {
            for _ in 0..stop.frame_count {
                renderer.frame(stop.eye, DETAIL, stop.meshes_per_frame);
            }
        }
        renderer.settle(NEAR_THE_CORNER, DETAIL);
        prop_assert!(renderer.shown.contains(&ChunkKey::holding([0, 0])));
    }
}
