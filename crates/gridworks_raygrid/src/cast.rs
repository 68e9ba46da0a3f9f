//! Casts on the CPU. `kernels/traverse.wgsl` is the GPU's twin.

use crate::ray::MISSED;
use crate::{Hit, Query, Ray, RayGrid, RayGridError};
use glam::{Affine3A, BVec3, IVec3, Mat3A, Vec3A, Vec3Swizzles, Vec4};

/// A direction's components are at least this share of its largest when it steps, so none divides by zero.
pub(crate) const MIN_SLOPE: f32 = 1e-18;
/// A range is cut off here, beyond any hit, so that it can be scaled without overflow.
pub(crate) const MAX_DISTANCE: f32 = 1e25;

/// A grid, `G`, placed in a scene.
#[derive(Debug)]
pub struct Instance<'a, G> {
    /// The grid.
    pub grid: &'a G,
    /// The inverse of its transform.
    pub local_from_world: Affine3A,
}

/// Casts against every instance of a scene.
pub fn cast<'a>(
    scene: impl IntoIterator<Item = Instance<'a, RayGrid>>,
    ray: &Ray,
    query: Query,
) -> Result<Option<Hit>, RayGridError> {
    if !ray.is_valid() {
        return Err(RayGridError::BadRay);
    }
    let mut best: Option<Hit> = None;
    for (Instance { grid, local_from_world }, instance) in scene.into_iter().zip(0..) {
        let local = Ray {
            origin: local_from_world.transform_point3(ray.origin),
            direction: local_from_world.transform_vector3(ray.direction),
            end: best.map_or(ray.end, |best| best.distance),
            ..*ray
        };
        if let Some(hit) = grid.cast(&local, query)?.filter(|hit| best.is_none_or(|best| hit.distance < best.distance))
        {
            let normal = (local_from_world.matrix3.transpose() * hit.normal).normalize_or_zero();
            best = Some(Hit { normal, instance, ..hit });
            if query == Query::Any {
                break;
            }
        }
    }
    Ok(best)
}

/// A ray that starts near the grid, where its rounding stays within the margin, and whose direction's
/// largest component is 1 or -1. Times are distances along that.
struct Probe {
    origin: Vec3A,
    direction: Vec3A,
    inverse: Vec3A,
    /// They shear space so that the ray runs from the origin along the third.
    rows: [Vec3A; 3],
    /// A distance along the caller's ray is `(time + advance) / length`.
    advance: f32,
    length: f32,
    start: f32,
    /// The best hit so far. Until there is one, its time is the end of the range.
    time: f32,
    triangle: u32,
    barycentrics: [f32; 2],
}

impl RayGrid {
    /// Casts a ray that is in the mesh's own space.
    #[inline]
    pub fn cast(&self, ray: &Ray, query: Query) -> Result<Option<Hit>, RayGridError> {
        let mut probe = self.probe(ray)?;
        self.traverse(&mut probe, query);
        Ok(self.hit(&probe))
    }

    /// As [`Self::cast`] for the nearest hit, by testing every triangle. It is for checking the grid.
    pub fn cast_without_grid(&self, ray: &Ray) -> Result<Option<Hit>, RayGridError> {
        let mut probe = self.probe(ray)?;
        self.triangles.iter().zip(0..).for_each(|(corners, triangle)| probe.test(corners, triangle));
        Ok(self.hit(&probe))
    }

    /// When a line enters the grid and when it leaves.
    fn clip(&self, origin: Vec3A, inverse: Vec3A) -> (f32, f32) {
        let layout = &self.parts.layout;
        let to_corner = Vec3A::from(layout.corner) - origin;
        let size = Vec3A::from(layout.voxel_size) * layout.voxel_counts().as_vec3a();
        let (low, high) = (to_corner * inverse, (to_corner + size) * inverse);
        (low.min(high).max_element(), low.max(high).min_element())
    }

    #[inline]
    fn probe(&self, ray: &Ray) -> Result<Probe, RayGridError> {
        if !ray.is_valid() {
            return Err(RayGridError::BadRay);
        }
        let (length, main) = (ray.direction.abs().max_element(), ray.direction.abs().max_position());
        let direction = Vec3A::from(ray.direction) / length;
        let inverse =
            Vec3A::select(direction.abs().cmplt(Vec3A::splat(MIN_SLOPE)), Vec3A::splat(MIN_SLOPE), direction).recip();
        let (enter, leave) = self.clip(ray.origin.into(), inverse);
        let advance = enter.min(leave).clamp(0.0, MAX_DISTANCE);
        let along = Vec3A::AXES[main] * direction[main];
        let across = |turn: usize| Vec3A::AXES[(main + turn) % 3] - along * direction[(main + turn) % 3];
        Ok(Probe {
            origin: Vec3A::from(ray.origin) + direction * advance,
            direction,
            inverse,
            rows: [across(1), across(2), along],
            advance,
            length,
            start: ray.start.clamp(0.0, MAX_DISTANCE) * length - advance,
            time: ray.end.clamp(-1.0, MAX_DISTANCE) * length - advance,
            triangle: MISSED,
            barycentrics: [0.0; 2],
        })
    }

    #[inline]
    fn traverse(&self, probe: &mut Probe, query: Query) {
        let (enter, leave) = self.clip(probe.origin, probe.inverse);
        let enter = enter.max(probe.start);
        if enter > leave.min(probe.time) {
            return;
        }
        let layout = &self.parts.layout;
        let (voxel_size, counts) = (Vec3A::from(layout.voxel_size), layout.voxel_counts());
        let (origin, per_unit) = (probe.origin - Vec3A::from(layout.corner), voxel_size.recip());
        let (start, velocity, last) = (origin * per_unit, probe.direction * per_unit, (counts - 1).as_vec3a());
        let voxel_at = |time: f32| (start + velocity * time).max(Vec3A::ZERO).min(last).as_ivec3();
        let rising = BVec3::from(<[bool; 3]>::from(probe.inverse.cmpgt(Vec3A::ZERO)));

        let mut voxel = voxel_at(enter);
        loop {
            let cell = self.parts.owner(voxel.as_uvec3());
            let far = IVec3::from([0, 1, 2].map(|axis| cell.spans[axis][usize::from(rising.test(axis))].into()));
            let times = (far.as_vec3a() * voxel_size - origin) * probe.inverse;
            let exit = times.min_element();
            for triangle in self.parts.list(cell) {
                probe.test(&self.triangles[triangle as usize], triangle);
            }
            if probe.time <= exit || (query == Query::Any && probe.triangle != MISSED) {
                return;
            }
            let crossed = BVec3::from(<[bool; 3]>::from(times.cmple(Vec3A::splat(exit))));
            let next = IVec3::select(crossed, IVec3::select(rising, far, far - 1), voxel_at(exit));
            // No step goes against the ray, and one axis always moves on, so the walk ends.
            voxel = IVec3::select(rising, voxel.max(next), voxel.min(next));
            if voxel.as_uvec3().cmpge(counts).any() {
                return;
            }
        }
    }

    #[inline]
    fn hit(&self, probe: &Probe) -> Option<Hit> {
        let [a, b, c] = self.triangles.get(probe.triangle as usize)?.map(Vec4::truncate);
        let normal = (b - a).cross(c - a);
        Some(Hit {
            // Scaled first, since the square of its length may not fit a float.
            normal: (normal / normal.abs().max_element()).normalize_or_zero(),
            distance: ((probe.time + probe.advance) / probe.length).max(0.0),
            barycentrics: probe.barycentrics,
            triangle: probe.triangle,
            instance: 0,
        })
    }
}

impl Probe {
    #[inline]
    fn test(&mut self, corners: &[Vec4; 3], triangle: u32) {
        let [a, b, c] = corners.map(|corner| Vec3A::from_vec4(corner) - self.origin);
        // From here on, a vector holds one number for each corner.
        let by_axis = Mat3A::from_cols(a, b, c).transpose();
        let (x, y) = (by_axis * self.rows[0], by_axis * self.rows[1]);
        // Each edge's side comes from comparing two products, which both of its triangles round alike.
        let (left, right) = (x.zxy() * y.yzx(), y.zxy() * x.yzx());
        if left.cmplt(right).any() & left.cmpgt(right).any() {
            return;
        }
        // Products that round to a tie would let a sliver be hit anywhere along its line.
        let straddles = |along: Vec3A| along.min_element() <= 0.0 && along.max_element() >= 0.0;
        let weights = (left - right).abs();
        if !(straddles(x) && straddles(y) && weights.element_sum() > 0.0) {
            return;
        }
        let weights = weights / weights.element_sum();
        let depths = by_axis * self.rows[2];
        let time = depths.x + (depths - depths.x).dot(weights);
        if time >= self.start && (time < self.time || (time == self.time && triangle < self.triangle)) {
            (self.time, self.triangle, self.barycentrics) = (time, triangle, [weights.y, weights.z]);
        }
    }
}
