//! Many columns of different lengths, kept in two allocations.

/// A list of columns, each of which is a list of items such as runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PackedColumns<T> {
    /// Where each column starts in `items`, and then where the last one ends.
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T> PackedColumns<T> {
    /// An empty list with room for `column_count` columns of two items each.
    pub fn with_capacity(column_count: usize) -> Self {
        let mut starts = Vec::with_capacity(column_count + 1);
        starts.push(0);
        Self {
            starts,
            items: Vec::with_capacity(2 * column_count),
        }
    }

    /// A list of `column_count` columns without any item.
    pub fn empty(column_count: usize) -> Self {
        Self {
            starts: vec![0; column_count + 1],
            items: Vec::new(),
        }
    }

    /// Adds a column at the end.
    #[inline]
    pub fn push(&mut self, column: impl IntoIterator<Item = T>) {
        self.items.extend(column);
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    pub fn column(&self, index: usize) -> &[T] {
        let start = self.starts[index] as usize;
        let end = self.starts[index + 1] as usize;
        &self.items[start..end]
    }
}
