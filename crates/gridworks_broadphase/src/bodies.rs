//! What is searched, and the exact rule for a pair. `kernels/bodies.wgsl` is the GPU's twin.
//!
//! Two bodies are a pair if they share a point at one time, each is in a layer of the other's mask,
//! and they are not both static. Start at [`Bodies`].

use crate::aabb::Aabb;
use crate::limits::MAX_RADIUS;
use crate::shapes::shape::Shape;
use bytemuck::{Pod, Zeroable};

/// How many layers there are: one for each bit of [`BodyFilter::layers`].
pub(crate) const LAYER_COUNT: u32 = 32;

/// What decides, beside its box, which others a body pairs with.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct BodyFilter {
    /// A bit for each layer that the body is in. A body in none is not there at all, whatever its
    /// box holds.
    pub layers: u32,
    /// The layers that the body pairs with. Each of a pair must be in the other's mask.
    pub mask: u32,
    /// The body is all within this distance of its box. A sphere is a box of no size with a radius.
    pub radius: f32,
    /// Not 0 for a static body. Two of those are no pair, and are never compared.
    pub is_static: u32,
}

impl BodyFilter {
    /// A moving box in the first layer that pairs with all.
    pub const PLAIN: Self = Self {
        layers: 1,
        mask: u32::MAX,
        radius: 0.0,
        is_static: 0,
    };

    /// Marks an index that is not in use.
    pub const ABSENT: Self = Self {
        layers: 0,
        ..Self::PLAIN
    };

    /// Whether an overlap of two such bodies is a pair without a further look.
    #[inline]
    pub(crate) fn is_simple(&self) -> bool {
        self.mask == u32::MAX && self.radius == 0.0
    }

    /// Whether the body is in any layer.
    #[inline]
    pub(crate) fn is_present(&self) -> bool {
        self.layers != 0
    }

    #[inline]
    pub(crate) fn is_moving(&self) -> bool {
        self.is_static == 0
    }
}

impl Default for BodyFilter {
    fn default() -> Self {
        Self::PLAIN
    }
}

/// One box, with its layers and its radius.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The box, which is the whole body unless that has a radius.
    pub aabb: Aabb,
    /// The body's layers, mask and radius, and whether it is static.
    pub filter: BodyFilter,
}

impl From<Aabb> for Body {
    fn from(aabb: Aabb) -> Self {
        Self {
            aabb,
            filter: BodyFilter::PLAIN,
        }
    }
}

impl Body {
    /// Whether the body has a [valid](Aabb::is_valid) box, and a radius from 0 to [`MAX_RADIUS`].
    /// Any other body pairs with nothing.
    #[inline]
    pub fn is_valid(&self) -> bool {
        let has_valid_radius = (0.0..=MAX_RADIUS).contains(&self.filter.radius);
        self.aabb.is_valid() & has_valid_radius
    }

    /// Whether the body is present and valid.
    #[inline]
    pub(crate) fn takes_part(&self) -> bool {
        self.filter.is_present() & self.is_valid()
    }

    /// The box around the body, radius included.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        let mut bounds = self.aabb;
        for axis in 0..3 {
            bounds.min[axis] -= self.filter.radius;
            bounds.max[axis] += self.filter.radius;
        }
        bounds
    }

    /// Whether two valid bodies share a point.
    #[inline]
    pub(crate) fn reaches(&self, other: &Self) -> bool {
        let reach = self.filter.radius + other.filter.radius;
        self.bounds().overlaps(&other.bounds()) && self.aabb.is_within_reach(&other.aabb, reach)
    }

    /// Whether layers and radii allow a pair of two valid bodies whose bounds overlap.
    #[inline]
    pub(crate) fn accepts(&self, other: &Self) -> bool {
        let filter = self.filter;
        let other_filter = other.filter;
        if filter.layers & other_filter.mask == 0 || other_filter.layers & filter.mask == 0 {
            return false;
        }

        let reach = filter.radius + other_filter.radius;
        self.aabb.is_within_reach(&other.aabb, reach)
    }
}

/// The bodies of a search. A pair holds their indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bodies {
    /// The box of each body.
    pub boxes: Vec<Aabb>,
    /// The filter of each body. Bodies past its end are [`BodyFilter::PLAIN`], so it may be empty.
    pub filters: Vec<BodyFilter>,
    /// The exact shape of each body that is turned, is a capsule or is swept. The box of such a
    /// body is its shape's [bounds](Shape::bounds), as [`Self::set_shape`] makes it.
    ///
    /// Bodies past its end are plain, so it may be empty, and then costs nothing.
    pub shapes: Vec<Option<Box<Shape>>>,
}

impl From<Vec<Aabb>> for Bodies {
    fn from(boxes: Vec<Aabb>) -> Self {
        Self {
            boxes,
            ..Self::default()
        }
    }
}

impl Bodies {
    /// The body at `index`.
    ///
    /// # Panics
    /// If there is no box at `index`.
    #[inline]
    pub fn get(&self, index: u32) -> Body {
        Body {
            aabb: self.boxes[index as usize],
            filter: self
                .filters
                .get(index as usize)
                .copied()
                .unwrap_or_default(),
        }
    }

    /// The shape of the body at `index`, unless that is plain.
    #[inline]
    pub fn shape(&self, index: u32) -> Option<&Shape> {
        self.shapes.get(index as usize)?.as_deref()
    }

    /// Gives the body at `index` a shape, and the box around that.
    ///
    /// # Panics
    /// If there is no box at `index`.
    pub fn set_shape(&mut self, index: u32, shape: Shape) {
        self.boxes[index as usize] = shape.bounds();
        if let Some(filter) = self.filters.get_mut(index as usize) {
            filter.radius = 0.0;
        }
        self.store_shape(index, Some(&shape));
    }

    /// Adds a body that has a shape. The radius of `filter` is not read.
    pub fn push_shape(&mut self, shape: Shape, filter: BodyFilter) {
        let index = self.boxes.len();
        self.resize(index + 1);
        self.filters[index] = filter;
        self.set_shape(index as u32, shape);
    }

    /// Replaces the shape of the body at `index`, and nothing else of it.
    pub(crate) fn store_shape(&mut self, index: u32, shape: Option<&Shape>) {
        let index = index as usize;
        if index >= self.shapes.len() {
            if shape.is_none() {
                return;
            }
            self.shapes.resize(self.boxes.len(), None);
        }
        match (&mut self.shapes[index], shape) {
            // That saves an allocation.
            (Some(stored), Some(shape)) => **stored = *shape,
            (stored, shape) => *stored = shape.copied().map(Box::new),
        }
    }

    /// Sets the number of bodies. Any new ones are [absent](BodyFilter::ABSENT).
    pub fn resize(&mut self, count: usize) {
        self.filters.resize(self.boxes.len(), BodyFilter::PLAIN);
        self.filters.resize(count, BodyFilter::ABSENT);
        self.boxes.resize(count, Aabb::zeroed());
        if !self.shapes.is_empty() {
            self.shapes.resize(count, None);
        }
    }
}
