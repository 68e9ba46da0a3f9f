//! One ray through one grid, on the CPU. `kernels/walk.wgsl` is the GPU's twin.

use crate::ray::MISSED;
use crate::{Hit, Query, Ray, RayGrid, RayGridError};
use glam::{Mat3A, Vec3A, Vec3Swizzles, Vec4};
use std::ops::ControlFlow;

/// A direction's components are at least this share of its largest when it steps, so none divides by zero.
pub(crate) const MIN_SLOPE: f32 = 1e-18;
/// A range is cut off here, beyond any hit, so that it can be scaled without overflow.
pub(crate) const MAX_DISTANCE: f32 = 1e25;
/// A walk covers this share more than its range, so that rounding loses no hit at either end.
pub(crate) const RANGE_SLACK: f32 = 1.0 / (1 << 20) as f32;

/// A direction whose largest component is 1 or -1. Times are distances along it.
#[derive(Clone, Copy)]
pub(crate) struct Heading {
    pub direction: Vec3A,
    pub inverse: Vec3A,
    /// What the caller's direction was divided by.
    pub length: f32,
}

impl Heading {
    #[inline]
    pub fn new(direction: Vec3A) -> Self {
        let (length, least) = (direction.abs().max_element(), Vec3A::splat(MIN_SLOPE));
        let direction = direction / length;
        Self { direction, inverse: Vec3A::select(direction.abs().cmplt(least), least, direction).recip(), length }
    }

    /// When a line from the origin enters a box and when it leaves.
    #[inline]
    pub fn clip(&self, low: Vec3A, high: Vec3A) -> (f32, f32) {
        let (low, high) = (low * self.inverse, high * self.inverse);
        (low.min(high).max_element(), low.max(high).min_element())
    }
}

/// A ray that starts near the grid, where its rounding stays within the margin.
struct Probe {
    origin: Vec3A,
    heading: Heading,
    /// They shear space so that the ray runs from the origin along the third.
    rows: [Vec3A; 3],
    /// A distance along the caller's ray is `(time + advance) / length`.
    advance: f32,
    /// The range, in distances.
    start: f32,
    end: f32,
}

/// Where a probe meets a triangle.
#[derive(Clone, Copy)]
struct Crossing {
    time: f32,
    triangle: u32,
    barycentrics: [f32; 2],
}

impl Crossing {
    const NONE: Self = Self { time: f32::INFINITY, triangle: MISSED, barycentrics: [0.0; 2] };

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        (self.time, self.triangle) < (other.time, other.triangle)
    }
}

impl RayGrid {
    /// Casts a ray that is in the mesh's own space.
    #[inline]
    pub fn cast(&self, ray: &Ray, query: Query) -> Result<Option<Hit>, RayGridError> {
        Ok(self.first_hit(&ray.checked()?, query).map(Hit::with_unit_normal))
    }

    /// Every hit, nearest first, by testing every triangle. It is for checking the grid.
    pub fn cast_without_grid(&self, ray: &Ray) -> Result<Vec<Hit>, RayGridError> {
        let probe = self.probe(&ray.checked()?);
        let crossings = self.triangles.iter().zip(0..).filter_map(|(corners, triangle)| probe.test(corners, triangle));
        Ok(self.in_order(&probe, crossings.collect()).map(Hit::with_unit_normal).collect())
    }

    /// Takes a checked ray, and gives a normal of any length.
    #[inline]
    pub(crate) fn first_hit(&self, ray: &Ray, query: Query) -> Option<Hit> {
        let (probe, mut best) = (self.probe(ray), Crossing::NONE);
        self.walk(&probe, |crossing| {
            if crossing.precedes(&best) {
                best = crossing;
            }
            if query == Query::Any { ControlFlow::Break(()) } else { ControlFlow::Continue(best.time) }
        });
        (best.triangle != MISSED).then(|| self.hit(&probe, best))
    }

    /// As [`Self::first_hit`], for every hit.
    pub(crate) fn all_hits(&self, ray: &Ray) -> Vec<Hit> {
        let (probe, mut crossings) = (self.probe(ray), Vec::new());
        self.walk(&probe, |crossing| {
            crossings.push(crossing);
            ControlFlow::Continue(f32::INFINITY)
        });
        self.in_order(&probe, crossings).collect()
    }

    /// A triangle is met in each cell that lists it, always at the same time.
    fn in_order(&self, probe: &Probe, mut crossings: Vec<Crossing>) -> impl Iterator<Item = Hit> {
        crossings.sort_unstable_by(|a, b| b.precedes(a).cmp(&a.precedes(b)));
        crossings.dedup_by_key(|crossing| crossing.triangle);
        crossings.into_iter().map(|crossing| self.hit(probe, crossing))
    }

    #[inline]
    fn probe(&self, ray: &Ray) -> Probe {
        let (layout, heading) = (&self.parts.layout, Heading::new(ray.direction.into()));
        let to_corner = Vec3A::from(layout.corner) - Vec3A::from(ray.origin);
        let size = Vec3A::from(layout.voxel_size) * layout.voxel_counts().as_vec3a();
        let (enter, leave) = heading.clip(to_corner, to_corner + size);
        let advance = enter.min(leave).clamp(0.0, MAX_DISTANCE);
        let (direction, main) = (heading.direction, heading.direction.abs().cmpeq(Vec3A::ONE).bitmask());
        let main = Vec3A::AXES[(main | 4).trailing_zeros() as usize];
        let along = main * direction;
        let across = |axis: Vec3A| axis - along * axis.dot_into_vec(direction);
        Probe {
            origin: Vec3A::from(ray.origin) + direction * advance,
            heading,
            rows: [across(main.zxy()), across(main.yzx()), along],
            advance,
            start: ray.start,
            end: ray.end,
        }
    }

    /// Gives `met` the crossings of each cell on the way. It answers with a time, beyond which it wants none.
    #[inline]
    fn walk(&self, probe: &Probe, mut met: impl FnMut(Crossing) -> ControlFlow<(), f32>) {
        let (layout, heading) = (&self.parts.layout, &probe.heading);
        let (voxel_size, counts) = (Vec3A::from(layout.voxel_size), layout.voxel_counts().as_vec3a());
        // Space is measured in voxels, and mirrored so that the ray rises on every axis.
        let rising = heading.inverse.cmpgt(Vec3A::ZERO);
        let mirrored = |vector: Vec3A| Vec3A::select(rising, vector, -vector);
        let start = mirrored((probe.origin - Vec3A::from(layout.corner)) / voxel_size);
        let (velocity, inverse) = (heading.direction.abs() / voxel_size, heading.inverse.abs() * voxel_size);
        let last = Vec3A::select(rising, counts, Vec3A::ZERO);
        let first = last - counts;

        let time_at = |distance: f32, slack: f32| distance * heading.length * (1.0 + slack) - probe.advance;
        let mut exit = ((first - start) * inverse).max_element().max(time_at(probe.start, -RANGE_SLACK));
        let mut limit = ((last - start) * inverse).min_element().min(time_at(probe.end, RANGE_SLACK) + layout.margin);
        let mut at = (start + velocity * exit).max(first + 0.5).min(last - 0.5);
        // The limit is worked out as the exit of a cell on the boundary is, so no step leaves the grid.
        while exit < limit {
            let cell = self.parts.owner(at.abs().as_uvec3());
            let side = |end: usize| Vec3A::from(cell.spans.map(|span| f32::from(span[end])));
            let far = Vec3A::select(rising, side(1), -side(0));
            let times = (far - start) * inverse;
            exit = times.min_element();
            // No step goes against the ray, and one axis always moves on, so the walk ends.
            let within = (start + velocity * exit).max(at).min(far - 0.5);
            at = Vec3A::select(times.cmpgt(Vec3A::splat(exit)), within, far + 0.5);
            for triangle in self.parts.list(cell) {
                match probe.test(&self.triangles[triangle as usize], triangle).map(&mut met) {
                    Some(ControlFlow::Break(())) => return,
                    Some(ControlFlow::Continue(time)) => limit = limit.min(time),
                    None => {}
                }
            }
        }
    }

    #[inline]
    fn hit(&self, probe: &Probe, Crossing { time, triangle, barycentrics }: Crossing) -> Hit {
        let [a, b, c] = self.triangles[triangle as usize].map(Vec3A::from_vec4);
        Hit { normal: (b - a).cross(c - a).into(), distance: probe.distance(time), barycentrics, triangle, instance: 0 }
    }
}

impl Probe {
    #[inline]
    fn distance(&self, time: f32) -> f32 {
        (time + self.advance) / self.heading.length
    }

    #[inline]
    fn test(&self, corners: &[Vec4; 3], triangle: u32) -> Option<Crossing> {
        let [a, b, c] = corners.map(|corner| Vec3A::from_vec4(corner) - self.origin);
        // From here on, a vector holds one number for each corner.
        let by_axis = Mat3A::from_cols(a, b, c).transpose();
        let (x, y) = (by_axis * self.rows[0], by_axis * self.rows[1]);
        // Each edge's side comes from comparing two products, which both of its triangles round alike.
        let (left, right) = (x.zxy() * y.yzx(), y.zxy() * x.yzx());
        if left.cmplt(right).any() & left.cmpgt(right).any() {
            return None;
        }
        // Products that round to a tie would let a sliver be hit anywhere along its line.
        let straddles = |along: Vec3A| along.cmple(Vec3A::ZERO).any() & along.cmpge(Vec3A::ZERO).any();
        let areas = (left - right).abs();
        let (weights, depths) = (areas / areas.element_sum(), by_axis * self.rows[2]);
        let time = depths.x + (depths - depths.x).dot(weights);
        // Without an area the time is NaN, which is in no range.
        let is_hit = straddles(x) & straddles(y) & (self.start..=self.end).contains(&self.distance(time));
        is_hit.then_some(Crossing { time, triangle, barycentrics: [weights.y, weights.z] })
    }
}
