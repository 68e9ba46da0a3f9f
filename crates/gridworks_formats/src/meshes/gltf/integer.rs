//! The indices, counts and sizes in a glTF's JSON.

use crate::error::Cause;
use serde::Deserialize;
use std::fmt;

/// An index, a count or a size. The specification lets one be written as `3.0` or `3e0` too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Integer(pub usize);

impl Integer {
    pub fn get(self) -> usize {
        self.0
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

impl TryFrom<f64> for Integer {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let integer = number as usize;
        if integer as f64 != number {
            return Err(format!("{number:?} is no index, count or size"));
        }
        Ok(Self(integer))
    }
}

/// The item at `index` of one of the file's lists, or else an error that calls the item a `kind`.
pub fn item<'a, T>(items: &'a [T], index: Integer, kind: &str) -> Result<&'a T, Cause> {
    match items.get(index.get()) {
        Some(item) => Ok(item),
        None => Err(format!("the file names {kind} {index}, which is not there").into()),
    }
}
