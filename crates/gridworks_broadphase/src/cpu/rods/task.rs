//! A share of the search for the pairs of rods, and the scene that all shares are part of.

use super::collector::Collector;
use super::hull::{Hull, Piece};
use super::kind::{Kind, KindTable};
use crate::bodies::Bodies;
use glam::Vec3;

/// What all tasks of one search share.
pub(super) struct Scene<'a> {
    pub bodies: &'a Bodies,
    /// The hull of each body that takes part.
    pub hulls: &'a [Hull],
    pub collector: &'a Collector,
}

impl Scene<'_> {
    #[inline]
    pub fn hull(&self, piece: &Piece) -> &Hull {
        &self.hulls[piece.id as usize]
    }

    #[inline]
    pub fn kind(&self, id: u32) -> Kind {
        Kind::new(&self.bodies.get(id).filter, self.collector.is_crowded(id))
    }
}

/// The points whose product with `normal` is `offset`.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

/// One side of a plane, within the region that the plane has cut.
pub(super) struct Region<'a> {
    pub plane: Plane,
    pub is_above: bool,
    /// It is `None` for all of space.
    pub outer: Option<&'a Region<'a>>,
}

impl Region<'_> {
    /// Whether the region holds `point`. Of the two sides of a plane, exactly one does.
    pub fn holds(&self, point: Vec3) -> bool {
        let mut next = Some(self);
        while let Some(region) = next {
            let is_above = point.dot(region.plane.normal) > region.plane.offset;
            if is_above != region.is_above {
                return false;
            }
            next = region.outer;
        }
        true
    }
}

/// Pieces whose pairs are wanted.
pub(super) enum Task {
    /// The pairs within one group.
    Within(Vec<Piece>),
    /// The pairs of one piece from each group.
    Between([Vec<Piece>; 2]),
}

impl Task {
    pub fn groups(&self) -> &[Vec<Piece>] {
        match self {
            Self::Within(group) => std::slice::from_ref(group),
            Self::Between(groups) => groups,
        }
    }

    /// The groups from which the first and the second piece of a pair come.
    pub fn sides(&self) -> [&[Piece]; 2] {
        match self {
            Self::Within(group) => [group, group],
            Self::Between([first, second]) => [first, second],
        }
    }

    pub fn piece_count(&self) -> usize {
        self.groups().iter().map(Vec::len).sum()
    }

    /// How many pairs of pieces there are.
    pub fn test_count(&self) -> u64 {
        let [first, second] = self.sides().map(|side| side.len() as u64);
        match self {
            Self::Within(_) => first * first.saturating_sub(1) / 2,
            Self::Between(_) => first * second,
        }
    }

    /// The tasks below and above a plane.
    pub fn cut(self, scene: &Scene, plane: Plane) -> [Self; 2] {
        match self {
            Self::Within(group) => cut_group(scene, &group, plane).map(Self::Within),
            Self::Between(groups) => {
                let [[first_below, first_above], [second_below, second_above]] =
                    groups.map(|group| cut_group(scene, &group, plane));
                [
                    Self::Between([first_below, second_below]),
                    Self::Between([first_above, second_above]),
                ]
            }
        }
    }

    /// The tasks that have the same pairs, once the group on one side is replaced by its `parts`.
    pub fn part(self, side: usize, parts: [Vec<Piece>; 2]) -> Vec<Self> {
        let [first, second] = parts;
        match self {
            Self::Within(_) => vec![
                Self::Within(first.clone()),
                Self::Within(second.clone()),
                Self::Between([first, second]),
            ],
            Self::Between(mut groups) => {
                let other = std::mem::take(&mut groups[1 - side]);
                vec![
                    Self::Between([first, other.clone()]),
                    Self::Between([second, other]),
                ]
            }
        }
    }

    /// Drops the pieces whose kind allows no pair in this task.
    pub fn drop_excluded(&mut self, scene: &Scene) {
        let table_of =
            |group: &[Piece]| KindTable::new(group.iter().map(|piece| scene.kind(piece.id)));
        let keep_partners = |group: &mut Vec<Piece>, table: KindTable| {
            group.retain(|piece| table.has_partner_for(scene.kind(piece.id)));
        };
        match self {
            Self::Within(group) => {
                let table = table_of(group);
                keep_partners(group, table);
            }
            Self::Between([first, second]) => {
                keep_partners(first, table_of(second));
                keep_partners(second, table_of(first));
            }
        }
    }
}

/// Each piece is written to both sides, and kept on those that it reaches. A branch for that would
/// mostly be guessed wrong.
fn cut_group(scene: &Scene, group: &[Piece], plane: Plane) -> [Vec<Piece>; 2] {
    let mut sides = [group.to_vec(), group.to_vec()];
    let mut counts = [0; 2];
    for piece in group {
        let projection = scene.hull(piece).project(plane.normal);
        let parts = projection.cut(*piece, plane.offset);
        let is_reached = projection.sides(piece, plane.offset);
        for side in 0..2 {
            sides[side][counts[side]] = parts[side];
            counts[side] += usize::from(is_reached[side]);
        }
    }
    for (pieces, count) in sides.iter_mut().zip(counts) {
        pieces.truncate(count);
        pieces.shrink_to_fit();
    }
    sides
}
