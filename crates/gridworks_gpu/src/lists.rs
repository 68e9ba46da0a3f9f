//! Joins constant lists while a program is compiled.

/// The items of `first`, which is not empty, then those of `second`. There are `COUNT` in all.
#[doc(hidden)]
pub const fn join_lists<T: Copy, const COUNT: usize>(first: &[T], second: &[T]) -> [T; COUNT] {
    let mut items = [first[0]; COUNT];
    let (head, tail) = items.split_at_mut(first.len());
    head.copy_from_slice(first);
    tail.copy_from_slice(second);
    items
}
