//! Reads the elements of a glTF accessor as f64, one at a time and in any order.
//!
//! [`Accessor::open`] checks that they lie within the file, and [`Accessor::get`] gives one.

use super::buffers::Buffers;
use super::integer::{Integer, item};
use super::json;
use crate::error::Cause;
use crate::scalar::Scalar;
use std::borrow::Cow;

/// The most elements that an accessor may leave without data.
///
/// An accessor without a buffer view is all zeros, so the file's length does not bound its count.
const MAX_ZERO_COUNT: usize = 1 << 16;

/// Every number in a glTF's buffers is little-endian.
const IS_BIG_ENDIAN: bool = false;

/// An accessor whose elements have `N` numbers each, and lie within their buffer view.
pub struct Accessor<'a, const N: usize> {
    /// The accessor's index in the file, for messages.
    index: Integer,
    count: usize,
    scalar: Scalar,
    /// The stored integer that stands for 1, if the numbers are normalised.
    full_scale: Option<f64>,
    /// The stored elements, or `None` if they are all zeros.
    elements: Option<StoredElements<'a>>,
    /// The elements that a sparse accessor replaces, in ascending order.
    replacements: Vec<Replacement<'a>>,
}

/// The bytes of all elements of an accessor.
struct StoredElements<'a> {
    bytes: Cow<'a, [u8]>,
    /// The bytes from the start of one element to the start of the next.
    stride: usize,
}

/// The bytes that a sparse accessor has for one of its elements.
struct Replacement<'a> {
    element: usize,
    bytes: &'a [u8],
}

impl<'a, const N: usize> Accessor<'a, N> {
    /// Opens the accessor with `index`.
    ///
    /// Fails if it is missing, does not have `N` numbers an element, or reaches outside its data.
    pub fn open(buffers: &'a Buffers, index: Integer) -> Result<Self, Cause> {
        let declared = item(&buffers.root.accessors, index, "accessor")?;
        Self::from_views(buffers, index, declared)
            .map_err(|cause| format!("accessor {index}: {cause}").into())
    }

    fn from_views(
        buffers: &'a Buffers,
        index: Integer,
        declared: &json::Accessor,
    ) -> Result<Self, Cause> {
        check_shape(&declared.shape, N)?;
        let Integer(count) = declared.count;
        let scalar = scalar_of(declared.component_type)?;
        let element_bytes = N * scalar.size_bytes();

        let elements = stored_elements(buffers, declared, element_bytes)?;
        let replacements = match &declared.sparse {
            Some(sparse) => read_replacements(buffers, sparse, count, element_bytes)?,
            None => Vec::new(),
        };
        Ok(Self {
            index,
            count,
            scalar,
            full_scale: full_scale_of(declared)?,
            elements,
            replacements,
        })
    }

    /// Stands in for the accessor with `index`, with the numbers that a decoder gave for it.
    pub fn from_decoded(index: Integer, numbers: &[f32], full_scale: Option<f64>) -> Self {
        let bytes = numbers.iter().copied().flat_map(f32::to_le_bytes).collect();
        let elements = StoredElements {
            bytes: Cow::Owned(bytes),
            stride: N * size_of::<f32>(),
        };
        Self {
            index,
            count: numbers.len() / N,
            scalar: Scalar::F32,
            full_scale,
            elements: Some(elements),
            replacements: Vec::new(),
        }
    }

    /// How many elements there are. Allocate by this only after [`Self::check_is_stored`].
    pub fn count(&self) -> usize {
        self.count
    }

    /// Refuses an accessor that claims far more elements than the file stores for it.
    pub fn check_is_stored(&self) -> Result<(), Cause> {
        let zero_count = self.count.saturating_sub(self.replacements.len());
        if self.elements.is_none() && zero_count > MAX_ZERO_COUNT {
            let index = self.index;
            let message = format!(
                "accessor {index} has {zero_count} elements without data, and the limit is \
                 {MAX_ZERO_COUNT}"
            );
            return Err(message.into());
        }
        Ok(())
    }

    /// Refuses an accessor with fewer than `needed_count` elements.
    pub fn check_count_is_at_least(&self, needed_count: usize) -> Result<(), Cause> {
        let Self { index, count, .. } = *self;
        if count < needed_count {
            let message =
                format!("accessor {index} has {count} elements, and needs {needed_count}");
            return Err(message.into());
        }
        Ok(())
    }

    /// The greatest value of the accessor's type. Fails unless that is a type that indices have.
    pub fn greatest_index(&self) -> Result<u32, Cause> {
        let index = self.index;
        match self.scalar {
            Scalar::U8 => Ok(u8::MAX.into()),
            Scalar::U16 => Ok(u16::MAX.into()),
            Scalar::U32 => Ok(u32::MAX),
            _ => Err(format!("the indices of accessor {index} are not unsigned integers").into()),
        }
    }

    /// The numbers of the element with the index `element`, which must be below [`Self::count`].
    #[inline]
    pub fn get(&self, element: usize) -> [f64; N] {
        let mut numbers = [0.0; N];
        let Some(bytes) = self.bytes_from(element) else {
            return numbers;
        };
        for (component, number) in numbers.iter_mut().enumerate() {
            let start = component * self.scalar.size_bytes();
            *number = self.scalar.decode(&bytes[start..], IS_BIG_ENDIAN);
            if let Some(full_scale) = self.full_scale {
                *number = (*number / full_scale).max(-1.0);
            }
        }
        numbers
    }

    /// Bytes that start with those of an element, or `None` if the element is zeros.
    #[inline]
    fn bytes_from(&self, element: usize) -> Option<&[u8]> {
        let place = self
            .replacements
            .binary_search_by_key(&element, |replacement| replacement.element);
        if let Ok(place) = place {
            return Some(self.replacements[place].bytes);
        }
        let stored = self.elements.as_ref()?;
        Some(&stored.bytes[element * stored.stride..])
    }
}

/// Refuses an accessor's `type` unless its elements have `component_count` numbers each.
fn check_shape(shape: &str, component_count: usize) -> Result<(), Cause> {
    let expected_shape = match component_count {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    if shape != expected_shape {
        return Err(format!("its type is {shape}, and must be {expected_shape}").into());
    }
    Ok(())
}

fn scalar_of(component_type: Integer) -> Result<Scalar, Cause> {
    match component_type.get() {
        5120 => Ok(Scalar::I8),
        5121 => Ok(Scalar::U8),
        5122 => Ok(Scalar::I16),
        5123 => Ok(Scalar::U16),
        5125 => Ok(Scalar::U32),
        5126 => Ok(Scalar::F32),
        5130 => Ok(Scalar::F64),
        _ => Err(format!("{component_type} is no component type").into()),
    }
}

/// The stored integer that stands for 1, if the accessor is normalised.
pub fn full_scale_of(declared: &json::Accessor) -> Result<Option<f64>, Cause> {
    if !declared.normalized {
        return Ok(None);
    }
    Ok(match scalar_of(declared.component_type)? {
        Scalar::I8 => Some(i8::MAX.into()),
        Scalar::U8 => Some(u8::MAX.into()),
        Scalar::I16 => Some(i16::MAX.into()),
        Scalar::U16 => Some(u16::MAX.into()),
        _ => None,
    })
}

/// The elements in an accessor's buffer view, or `None` if it has no view.
fn stored_elements<'a>(
    buffers: &'a Buffers,
    declared: &json::Accessor,
    element_bytes: usize,
) -> Result<Option<StoredElements<'a>>, Cause> {
    let Some(view_index) = declared.buffer_view else {
        return Ok(None);
    };
    let view = item(&buffers.root.buffer_views, view_index, "buffer view")?;
    let stride = match view.byte_stride {
        Integer(0) => element_bytes,
        Integer(stride) => stride,
    };
    if stride < element_bytes {
        return Err(format!("its elements are longer than their stride of {stride}").into());
    }

    // The last element need not be followed by a whole stride.
    let length = match declared.count.get().checked_sub(1) {
        Some(last) => last.saturating_mul(stride).saturating_add(element_bytes),
        None => 0,
    };
    let bytes = part_of_view(buffers, view_index, declared.byte_offset, length)?;
    Ok(Some(StoredElements {
        bytes: Cow::Borrowed(bytes),
        stride,
    }))
}

/// What `sparse` replaces in an accessor of `element_count` elements, in ascending order.
fn read_replacements<'a>(
    buffers: &'a Buffers,
    sparse: &json::Sparse,
    element_count: usize,
    element_bytes: usize,
) -> Result<Vec<Replacement<'a>>, Cause> {
    let Integer(count) = sparse.count;
    let index_type = scalar_of(sparse.indices.component_type)?;
    let index_bytes = index_type.size_bytes();
    let indices = part_of_view(
        buffers,
        sparse.indices.buffer_view,
        sparse.indices.byte_offset,
        count.saturating_mul(index_bytes),
    )?;
    let values = part_of_view(
        buffers,
        sparse.values.buffer_view,
        sparse.values.byte_offset,
        count.saturating_mul(element_bytes),
    )?;

    let mut replacements = Vec::with_capacity(count);
    let indices = indices.chunks_exact(index_bytes);
    for (index, bytes) in indices.zip(values.chunks_exact(element_bytes)) {
        let element = index_type.decode(index, IS_BIG_ENDIAN) as usize;
        if element >= element_count {
            let message = format!("it replaces element {element}, and has only {element_count}");
            return Err(message.into());
        }
        replacements.push(Replacement { element, bytes });
    }
    replacements.sort_by_key(|replacement| replacement.element);
    Ok(replacements)
}

/// The `length` bytes from `offset` on in the buffer view with the index `view`.
fn part_of_view<'a>(
    buffers: &'a Buffers,
    view: Integer,
    offset: Integer,
    length: usize,
) -> Result<&'a [u8], Cause> {
    let end = offset.get().saturating_add(length);
    match buffers.view(view)?.get(offset.get()..end) {
        Some(part) => Ok(part),
        None => Err(format!("it reaches outside buffer view {view}").into()),
    }
}
