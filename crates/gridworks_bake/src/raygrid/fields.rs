//! Writes and reads the fields of a `.raygrid` file one after another: plain values, arrays after
//! their counts, and texts.

use bytemuck::Pod;
use gridworks_formats::Cause;
use std::marker::PhantomData;

/// What stands for a missing index, and for the length of a missing text.
const NONE: u32 = u32::MAX;

const DAMAGED: &str = "the file is damaged: a count reaches past its end";

pub(super) fn index_or_none(index: Option<u32>) -> u32 {
    index.unwrap_or(NONE)
}

pub(super) fn optional_index(stored: u32) -> Option<u32> {
    (stored != NONE).then_some(stored)
}

/// The bytes that have been written so far.
#[derive(Default)]
pub(super) struct FieldWriter {
    pub bytes: Vec<u8>,
}

impl FieldWriter {
    pub fn value<T: Pod>(&mut self, value: T) {
        self.bytes.extend_from_slice(bytemuck::bytes_of(&value));
    }

    pub fn count(&mut self, count: usize) {
        self.value(count as u32);
    }

    pub fn array<T: Pod>(&mut self, items: &[T]) {
        self.count(items.len());
        self.bytes.extend_from_slice(bytemuck::cast_slice(items));
    }

    pub fn text(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.array(text.as_bytes()),
            None => self.value(NONE),
        }
    }
}

/// An array that still lies in its file, at any alignment.
#[derive(Clone, Copy)]
pub(super) struct StoredArray<'a, T> {
    bytes: &'a [u8],
    item: PhantomData<T>,
}

impl<T: Pod> StoredArray<'_, T> {
    pub fn to_vec(self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(self.bytes)
    }
}

/// The bytes that have yet to be read. Each method fails if there are too few.
pub(super) struct FieldReader<'a> {
    pub rest: &'a [u8],
}

impl<'a> FieldReader<'a> {
    pub fn value<T: Pod>(&mut self) -> Result<T, Cause> {
        let stored = self.items::<T>(1)?;
        Ok(bytemuck::pod_read_unaligned(stored.bytes))
    }

    /// An array whose count was stored elsewhere.
    pub fn items<T: Pod>(&mut self, count: u32) -> Result<StoredArray<'a, T>, Cause> {
        let length = size_of::<T>().saturating_mul(count as usize);
        Ok(StoredArray {
            bytes: self.rest.split_off(..length).ok_or(DAMAGED)?,
            item: PhantomData,
        })
    }

    pub fn array<T: Pod>(&mut self) -> Result<StoredArray<'a, T>, Cause> {
        let count = self.value()?;
        self.items(count)
    }

    /// A count, and then so many items, each of which `read_item` reads.
    pub fn list<T>(
        &mut self,
        mut read_item: impl FnMut(&mut Self) -> Result<T, Cause>,
    ) -> Result<Vec<T>, Cause> {
        // The list grows with what is read, and not with what the count claims.
        let mut list = Vec::new();
        for _ in 0..self.value::<u32>()? {
            list.push(read_item(self)?);
        }
        Ok(list)
    }

    pub fn text(&mut self) -> Result<Option<String>, Cause> {
        let Some(length) = optional_index(self.value()?) else {
            return Ok(None);
        };
        let text = String::from_utf8(self.items(length)?.to_vec());
        Ok(Some(
            text.or(Err("the file is damaged: a text is not UTF-8"))?,
        ))
    }
}
