//! A column as a list of runs, and how two such columns are combined.

use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The id of no voxel. In an edit, a run of it takes voxels away.
pub(crate) const AIR: u16 = 0;

/// Voxels of one id, one above the other. A column's runs go from the bottom up.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Run {
    /// The height of the lowest voxel.
    pub bottom: i32,
    /// The height just above the highest voxel.
    pub end: i32,
    /// The id of all the voxels.
    pub id: u16,
    padding: u16,
}

impl Run {
    pub(crate) fn new(bottom: i32, end: i32, id: u16) -> Self {
        Self {
            bottom,
            end,
            id,
            padding: 0,
        }
    }

    /// Whether the run holds the voxel at `height`.
    #[inline]
    pub fn holds(&self, height: i32) -> bool {
        self.bottom <= height && height < self.end
    }

    /// The part of the run that lies within `heights`. It may be empty.
    #[inline]
    pub(super) fn within(self, heights: &Range<i32>) -> Self {
        let bottom = self.bottom.max(heights.start);
        Self::new(bottom, self.end.min(heights.end), self.id)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.bottom >= self.end
    }
}

/// Puts `run` on top of `column`, as a part of the run below if it continues that.
#[inline]
pub(crate) fn push_joined(column: &mut Vec<Run>, run: Run) {
    if let Some(below) = column.last_mut()
        && below.end == run.bottom
        && below.id == run.id
    {
        below.end = run.end;
    } else if !run.is_empty() {
        column.push(run);
    }
}

/// How many voxels `runs` hold.
pub(super) fn count_voxels(runs: &[Run]) -> u64 {
    runs.iter().map(|run| (run.end - run.bottom) as u64).sum()
}

/// The column that has at each height what `rule` makes of the ids of `first` and `second` there.
///
/// `None` stands for air. Where both columns have air, so has the result, and `rule` is not asked.
pub(super) fn combine(
    mut first: &[Run],
    mut second: &[Run],
    rule: impl Fn(Option<u16>, Option<u16>) -> Option<u16>,
) -> Vec<Run> {
    let mut column = Vec::new();
    let mut height = i32::MIN;
    while height < i32::MAX {
        first = without_runs_below(first, height);
        second = without_runs_below(second, height);
        let in_first = Stretch::starting_at(height, first);
        let in_second = Stretch::starting_at(height, second);
        let end = in_first.end.min(in_second.end);

        let has_any_id = in_first.id.is_some() || in_second.id.is_some();
        if has_any_id && let Some(id) = rule(in_first.id, in_second.id) {
            push_joined(&mut column, Run::new(height, end, id));
        }
        height = end;
    }
    column
}

/// Drops the runs that end at or below `height`.
#[inline]
fn without_runs_below(mut runs: &[Run], height: i32) -> &[Run] {
    while let [lowest, rest @ ..] = runs
        && lowest.end <= height
    {
        runs = rest;
    }
    runs
}

/// Heights over which a column has one id, or air.
struct Stretch {
    id: Option<u16>,
    /// The height at which the column next changes.
    end: i32,
}

impl Stretch {
    /// What `runs` hold from `height` up. None of them may end at or below `height`.
    #[inline]
    fn starting_at(height: i32, runs: &[Run]) -> Self {
        match runs.first() {
            Some(run) if run.holds(height) => Self {
                id: Some(run.id),
                end: run.end,
            },
            Some(run_above) => Self {
                id: None,
                end: run_above.bottom,
            },
            None => Self {
                id: None,
                end: i32::MAX,
            },
        }
    }
}
