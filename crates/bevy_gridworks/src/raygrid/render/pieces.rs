//! The buffers of the pieces that a frame's batches are cut into.

/// Buffers of the kind `T`, which are kept from frame to frame.
///
/// All of a frame's uploads land before any of its passes, so no two of its pieces share buffers.
pub(super) struct Pieces<T> {
    buffers: Vec<T>,
    /// How many of `buffers` this frame has used so far.
    used_count: usize,
}

impl<T> Pieces<T> {
    pub fn new() -> Self {
        Self {
            buffers: Vec::new(),
            used_count: 0,
        }
    }

    pub fn holds_buffers(&self) -> bool {
        !self.buffers.is_empty()
    }

    /// Frees the buffers that the last frame has not used, and offers this frame the others.
    pub fn begin_frame(&mut self) {
        self.buffers.truncate(self.used_count);
        self.used_count = 0;
    }

    /// Buffers for `count` more pieces of this frame. `make` adds any that are lacking.
    pub fn take<E>(
        &mut self,
        count: usize,
        make: impl Fn() -> Result<T, E>,
    ) -> Result<&mut [T], E> {
        let taken = self.used_count..self.used_count + count;
        while self.buffers.len() < taken.end {
            self.buffers.push(make()?);
        }
        self.used_count = taken.end;
        Ok(&mut self.buffers[taken])
    }
}
