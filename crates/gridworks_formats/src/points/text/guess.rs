//! Tells intensity, colour and normals apart in columns that have no names.

use super::cells::Numbers;
use crate::Cause;
use crate::points::fields::{Field, Layout};

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Intensity,
    Color,
    Normal,
}

impl Group {
    fn fields(self) -> &'static [Option<Field>] {
        match self {
            Self::Intensity => &[Some(Field::Intensity)],
            Self::Color => &[Some(Field::Red), Some(Field::Green), Some(Field::Blue)],
            Self::Normal => &[None; 3],
        }
    }

    fn names(self) -> &'static str {
        ["i", "r g b", "nx ny nz"][self as usize]
    }

    /// How well it suits the columns from `first` on: 0 is not at all.
    fn fit(self, rows: &[Vec<f64>], first: usize) -> u32 {
        let triples = || rows.iter().map(|row| &row[first..first + 3]);
        let all = |test: &dyn Fn(f64) -> bool| triples().flatten().all(|&value| test(value));
        let length = |triple: &[f64]| triple.iter().map(|value| value * value).sum::<f64>();
        // Programs write zeros where they have found no normal.
        let are_normals = || {
            triples().map(length).all(|square| square == 0.0 || (square - 1.0).abs() < 0.02)
                && !all(&|value| value == 0.0)
        };
        let are_whole_up_to = |most: f64| all(&|value| value.fract() == 0.0 && (0.0..=most).contains(&value));
        match self {
            Self::Intensity => 1,
            Self::Normal => 2 * u32::from(are_normals()),
            Self::Color if are_whole_up_to(255.0) || (all(&|value| (0.0..=1.0).contains(&value)) && !are_normals()) => {
                2
            }
            Self::Color => are_whole_up_to(65_535.0).into(),
        }
    }
}

/// Every order of distinct groups that fills the columns from `first` on, with how well it suits them.
fn orders(rows: &[Vec<f64>], first: usize, before: &[Group]) -> Vec<(u32, Vec<Group>)> {
    if first == rows[0].len() {
        return vec![(1, before.to_vec())];
    }
    let unused = [Group::Intensity, Group::Color, Group::Normal].into_iter().filter(|group| !before.contains(group));
    let fitting = unused.filter(|group| first + group.fields().len() <= rows[0].len());
    let finish = |group: Group| {
        let (fit, rest) =
            (group.fit(rows, first), orders(rows, first + group.fields().len(), &[before, &[group]].concat()));
        rest.into_iter().map(move |(rest_fit, order)| (fit * rest_fit, order))
    };
    fitting.flat_map(finish).filter(|&(fit, _)| fit > 0).collect()
}

/// x, y and z come first. PTS puts intensity next, which settles a tie.
pub(super) fn layout<'a>(
    lines: impl Iterator<Item = impl Iterator<Item = &'a str>>,
    is_pts: bool,
) -> Result<Layout, Cause> {
    let mut rows: Vec<Vec<f64>> =
        lines.map(|cells| cells.map_while(|cell| Numbers::default().parse(cell).ok()).collect()).collect();
    // The lines of another width are reported, with their numbers, when they are read.
    let mut widths: Vec<_> = rows.iter().map(Vec::len).filter(|&width| width >= 3).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() / 2).copied().unwrap_or(3);
    rows.retain(|row| row.len() == width);

    let mut found = if rows.is_empty() { vec![(1, Vec::new())] } else { orders(&rows, 3, &[]) };
    let rank = |(fit, order): &(u32, Vec<Group>)| (*fit, is_pts && order.first() == Some(&Group::Intensity));
    let best = found.iter().map(rank).max();
    found.retain(|order| Some(rank(order)) == best);
    let is_numbered = width > 3 && rows.len() > 2 && rows.is_sorted_by(|row, next| next[0] == row[0] + 1.0);

    let spelled = |order: &[Group]| {
        ["x y z"].into_iter().chain(order.iter().map(|group| group.names())).collect::<Vec<_>>().join(" ")
    };
    let mut readings: Vec<_> = found.iter().map(|(_, order)| spelled(order)).collect();
    readings.extend((is_numbered || found.is_empty()).then(|| {
        format!("{}x y z", if is_numbered { "_ " } else { "" }) + &" _".repeat(width - 3 - usize::from(is_numbered))
    }));
    match &found[..] {
        [(_, order)] if !is_numbered => {
            let fields =
                Field::POSITION.map(Some).into_iter().chain(order.iter().flat_map(|group| group.fields()).copied());
            Ok(Layout::new(fields.collect()).ok_or("there is no x, y and z")?)
        }
        _ => Err(format!(
            "it is not clear what the {width} columns hold; add a header, or set `columns` to such as \"{}\"",
            readings.join("\" or \"")
        )
        .into()),
    }
}
