use serde::{Deserialize, Serialize};

/// Which steps a flood takes. Neither is exact: a few texels get a site that is not quite the nearest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FloodMode {
    /// A step of 1, then the halving steps. Best for scattered points.
    #[default]
    Jump,
    /// The halving steps, then steps of 2 and 1. Best for shapes.
    JumpRefined,
}

impl FloodMode {
    /// The length of each step, in order.
    pub(crate) fn steps(self, [width, height]: [u32; 2]) -> Vec<u32> {
        let halving = (0..width.max(height).next_power_of_two().ilog2()).rev().map(|bit| 1 << bit);
        match self {
            Self::Jump => [1].into_iter().chain(halving).collect(),
            Self::JumpRefined => halving.chain([2, 1]).collect(),
        }
    }
}

#[test]
fn steps_start_at_half_the_longest_side_rounded_up() {
    assert_eq!(FloodMode::Jump.steps([3, 9]), [1, 8, 4, 2, 1]);
    assert_eq!(FloodMode::JumpRefined.steps([8, 8]), [4, 2, 1, 2, 1]);
}
