//! The search of a tree of boxes for any query, nearest first: [`TreeWalk`].

use super::node::{BoxNode, Child, MAX_DEPTH};
use crate::heading::lesser;
use glam::Vec4;
use std::ops::Range;

/// Each node on the way down leaves up to three children for later.
const STACK_CAPACITY: usize = 3 * MAX_DEPTH as usize;

/// A child that the query meets.
#[derive(Clone, Copy)]
struct Candidate {
    child: Child,
    key: f32,
}

impl Candidate {
    const ROOT: Self = Self {
        child: Child::ROOT,
        key: 0.0,
    };
}

/// How far one query has come through one tree.
pub(crate) struct TreeWalk {
    /// The children that are left for later. The next one is the last.
    stack: [Candidate; STACK_CAPACITY],
    count: usize,
}

impl TreeWalk {
    /// Starts at the root, whose key is 0.
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            stack: [Candidate::ROOT; STACK_CAPACITY],
            count: 1,
        }
    }

    /// Finds the slots of the next leaf whose key is at most `limit`, which may shrink from call to
    /// call.
    ///
    /// `keys_of` gives a key for each of a node's children, such as the time at which a ray enters
    /// its box, or infinity if the query does not meet that. The child with the least comes first.
    #[inline(always)]
    pub fn next_leaf(
        &mut self,
        nodes: &[BoxNode],
        limit: f32,
        keys_of: impl Fn(&BoxNode) -> Vec4,
    ) -> Option<Range<usize>> {
        let limit = lesser(limit, f32::MAX);
        let mut child = self.pop(limit)?;
        while !child.is_leaf() {
            let node = &nodes[child.node_index()];
            let keys = keys_of(node);
            let met_places = keys.cmple(Vec4::splat(limit)).bitmask();
            child = if met_places == 0 {
                self.pop(limit)?
            } else {
                self.choose_child(node, keys.to_array(), met_places)
            };
        }
        Some(child.slots())
    }

    #[inline(always)]
    fn pop(&mut self, limit: f32) -> Option<Child> {
        while self.count > 0 {
            self.count -= 1;
            let candidate = self.stack[self.count];
            if candidate.key <= limit {
                return Some(candidate.child);
            }
        }
        None
    }

    /// Gives the child with the least key, among those with a bit in `places`, and stacks the rest.
    #[inline(always)]
    fn choose_child(&mut self, node: &BoxNode, keys: [f32; 4], mut places: u32) -> Child {
        let lowest_of = |places: u32| {
            let place = places.trailing_zeros() as usize % 4;
            Candidate {
                child: node.children[place],
                key: keys[place],
            }
        };

        let first_sibling = self.count;
        let mut nearest = lowest_of(places);
        places &= places - 1;
        while places != 0 {
            let mut other = lowest_of(places);
            places &= places - 1;
            if other.key < nearest.key {
                std::mem::swap(&mut other, &mut nearest);
            }

            let mut index = self.count;
            while index > first_sibling && self.stack[index - 1].key < other.key {
                self.stack[index] = self.stack[index - 1];
                index -= 1;
            }
            self.stack[index] = other;
            self.count += 1;
        }
        nearest.child
    }
}
