//! A hint that memory will soon be read: [`prefetch`].

/// Starts to load one word of an item, which need not exist. Where the processor has no such hint,
/// it does nothing.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize, word: usize) {
    let item = items.as_ptr().wrapping_add(index);
    let _address = item.cast::<u32>().wrapping_add(word);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction. It reads nothing that the program sees, and faults
    // at no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
