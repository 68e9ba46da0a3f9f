//! Triangles that may be any others in the next frame: [`LooseTriangles`].
//!
//! `kernels/moving/triangle_input.wgsl` is the GPU's twin.

use super::pose::{is_in_range, is_within_limit};
use crate::box_tree::node::{EMPTY_BOX, padded};
use crate::box_tree::triangles::{TriangleTree, box_if_in_range};
use crate::error::RayGridError;
use crate::grid::aabb::Aabb;
use crate::grid::ray_grid::Triangle;
use crate::limits::MAX_TRIANGLES;
use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;
use std::sync::Arc;

/// Fewer triangles are not worth another thread.
const MIN_TRIANGLES_PER_TASK: usize = 1 << 12;

/// Triangles that are not checked yet, and their transform, which is.
#[derive(Debug)]
pub(super) struct LooseTriangles {
    pub triangles: Arc<[[Vec3; 3]]>,
    pub world_from_local: Affine3A,
}

impl LooseTriangles {
    pub fn new(
        triangles: Arc<[[Vec3; 3]]>,
        world_from_local: Affine3A,
    ) -> Result<Self, RayGridError> {
        let count = triangles.len();
        if count > MAX_TRIANGLES {
            return Err(RayGridError::TooManyTriangles { count });
        }
        if !is_in_range(&world_from_local) {
            return Err(RayGridError::PoseTooFar);
        }
        Ok(Self {
            triangles,
            world_from_local,
        })
    }

    /// A box around the triangles that can be hit.
    pub fn bounds(&self) -> Aabb {
        let boxes = self
            .in_world()
            .filter_map(|corners| box_if_in_range(&corners));
        boxes.reduce_with(Aabb::union).map_or(EMPTY_BOX, padded)
    }

    /// How many triangles are not finite or lie too far out.
    pub fn bad_count(&self) -> usize {
        let is_bad = |corners: &Triangle| box_if_in_range(corners).is_none();
        self.in_world().filter(is_bad).count()
    }

    pub fn tree(&self) -> TriangleTree {
        let triangles: Vec<Triangle> = self.in_world().collect();
        TriangleTree::build_quickly(&triangles)
    }

    fn in_world(&self) -> impl IndexedParallelIterator<Item = Triangle> {
        let triangles = self.triangles.par_iter();
        triangles
            .with_min_len(MIN_TRIANGLES_PER_TASK)
            .map(|corners| corners.map(|corner| self.corner_in_world(corner)))
    }

    #[inline]
    fn corner_in_world(&self, corner: Vec3) -> Vec4 {
        if !is_within_limit(corner.into()) {
            return Vec4::NAN;
        }
        let in_world = self.world_from_local.transform_point3a(corner.into());
        in_world.extend(0.0)
    }
}
