//! A camera as the choice of chunks needs it: what it sees, and how large that looks.

use glam::{Mat4, Vec3, Vec3Swizzles, Vec4};

/// A box in voxel space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

/// A camera, in a world's voxel space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewer {
    eye: Vec3,
    /// The pixels that a voxel covers at a distance of 1, or without perspective at any.
    zoom: f32,
    has_perspective: bool,
    /// A voxel's sides, as multiples of its width.
    voxel_shape: Vec3,
    /// The planes at the left, the right, the bottom and the top of the view. They face inward.
    side_planes: [Vec4; 4],
}

impl Viewer {
    /// Describes a camera by its projection and its place, for a picture `pixel_rows` high.
    pub fn new(clip_from_view: Mat4, view_from_voxels: Mat4, pixel_rows: f32) -> Self {
        let has_perspective = clip_from_view.w_axis.w == 0.0;
        // In perspective, the size of a voxel cancels out against its distance.
        let voxel_size = if has_perspective {
            1.0
        } else {
            view_from_voxels.x_axis.length()
        };

        let height_ratio = view_from_voxels.y_axis.length() / view_from_voxels.x_axis.length();
        let clip_from_voxels = clip_from_view * view_from_voxels;
        let x = clip_from_voxels.row(0);
        let y = clip_from_voxels.row(1);
        let w = clip_from_voxels.row(3);
        Self {
            eye: view_from_voxels.inverse().w_axis.truncate(),
            zoom: clip_from_view.y_axis.y.abs() * pixel_rows / 2.0 * voxel_size,
            has_perspective,
            voxel_shape: Vec3::new(1.0, height_ratio, 1.0),
            side_planes: [w + x, w - x, w + y, w - y],
        }
    }

    /// Whether any of `bounds` may be in view.
    pub(super) fn sees(&self, bounds: Bounds) -> bool {
        self.side_planes.iter().all(|plane| {
            let points_to_max = plane.truncate().cmpgt(Vec3::ZERO);
            let innermost_corner = Vec3::select(points_to_max, bounds.max, bounds.min);
            plane.dot(innermost_corner.extend(1.0)) >= 0.0
        })
    }

    /// How many columns away `bounds` are, along X and Z.
    pub(super) fn level_distance_to(&self, bounds: Bounds) -> f32 {
        let nearest = self.eye.max(bounds.min).min(bounds.max);
        self.eye.xz().distance(nearest.xz())
    }

    /// How many pixels wide the nearest voxel of `bounds` looks. In perspective it does not matter
    /// which way the camera is turned.
    pub(super) fn pixels_per_voxel(&self, bounds: Bounds) -> f32 {
        if self.has_perspective {
            let nearest = self.eye.max(bounds.min).min(bounds.max);
            let offset = (nearest - self.eye) * self.voxel_shape;
            self.zoom / offset.length().max(1.0)
        } else if self.sees(bounds) {
            self.zoom
        } else {
            0.0
        }
    }
}
