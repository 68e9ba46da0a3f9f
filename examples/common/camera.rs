//! Places a flying camera so that it sees all of some data. Start at [`Framing::of`].

use bevy::camera_controller::free_camera::FreeCamera;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

/// The tangents of half the default camera's field of view, across and up, at 16:9.
const HALF_VIEW_TANGENTS: Vec2 = Vec2::new(0.73, 0.41);
/// How many columns of a voxel world are sampled along each side to find its height.
const SAMPLES_PER_SIDE: i32 = 32;

/// An axis-aligned box in world space.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The box around a voxel world's surface, from a sample of its columns.
    pub fn of_ground(voxels: &VolumeVoxels) -> Self {
        let size = UVec2::from(voxels.size()).as_vec2();
        let first = voxels.columns().min;
        let mut tops = Vec::new();
        for z in 0..SAMPLES_PER_SIDE {
            for x in 0..SAMPLES_PER_SIDE {
                let column = IVec2::new(x, z).as_vec2() * size / SAMPLES_PER_SIDE as f32;
                if let Some(top) = voxels.top(first + column.as_ivec2()) {
                    tops.push(top);
                }
            }
        }
        let lowest = tops.iter().copied().min().unwrap_or(0) as f32;
        let highest = tops.iter().copied().max().unwrap_or(0) as f32;

        let corner = Vec3::new(first.x as f32, 0.0, first.y as f32);
        let world_from_voxels = voxels.world_from_voxels();
        Self {
            min: world_from_voxels.transform_point3(corner + Vec3::Y * lowest),
            max: world_from_voxels.transform_point3(corner + Vec3::new(size.x, highest, size.y)),
        }
    }

    pub fn center(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// Half the length of the diagonal.
    pub fn radius(self) -> f32 {
        self.min.distance(self.max) / 2.0
    }
}

/// A place from which a camera sees all of a box.
pub struct Framing {
    pub transform: Transform,
    /// The distance from the camera to the middle of the box.
    pub distance: f32,
}

impl Framing {
    pub fn of(bounds: Bounds) -> Self {
        let size = if bounds.min == bounds.max {
            Vec3::ONE
        } else {
            bounds.max - bounds.min
        };

        // Flat things are seen from higher up.
        let tallness = size.y / size.max_element();
        let direction = Vec3::new(0.4, 1.3 - 1.2 * tallness, 1.0).normalize();
        let view = Transform::from_translation(direction).looking_at(Vec3::ZERO, Vec3::Y);
        let view_from_world = view.rotation.inverse();

        // Back away until each of the eight corners is in view.
        let mut distance: f32 = 0.0;
        for index in 0..8 {
            let unit_corner = IVec3::new(index & 1, (index >> 1) & 1, index >> 2).as_vec3() - 0.5;
            let corner = view_from_world * (size * unit_corner);
            let depth_needed = (corner.xy().abs() / HALF_VIEW_TANGENTS).max_element();
            distance = distance.max(corner.z + depth_needed);
        }

        let center = bounds.center();
        let position = center + direction * distance;
        Self {
            transform: Transform::from_translation(position).looking_at(center, Vec3::Y),
            distance,
        }
    }

    /// The components that put a camera here, with clipping planes and speeds to suit the box.
    pub fn camera(&self) -> impl Bundle + use<> {
        let projection = Projection::Perspective(PerspectiveProjection {
            near: self.distance / 1e4,
            far: self.distance * 100.0,
            ..default()
        });
        (self.transform, projection, self.controls())
    }

    /// Flying controls that cross the box in a few seconds.
    pub fn controls(&self) -> FreeCamera {
        FreeCamera {
            walk_speed: self.distance / 5.0,
            run_speed: self.distance,
            ..default()
        }
    }
}
