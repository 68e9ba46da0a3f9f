//! What keeps two bodies from being a wanted pair, wherever they lie. Start at [`Kind::allows`].

use crate::bodies::BodyFilter;
use crate::cpu::layers::LayerTable;

const STATIC: usize = 1;
const CROWDED: usize = 2;
/// How many sets of those two there are.
const STATE_COUNT: usize = 4;

/// All of a body that decides its pairs, apart from its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    /// Two bodies that share a bit of this are no wanted pair.
    state: usize,
    layers: u32,
    mask: u32,
}

impl Kind {
    #[inline]
    pub fn new(filter: &BodyFilter, is_crowded: bool) -> Self {
        Self {
            state: STATIC * usize::from(!filter.is_moving()) + CROWDED * usize::from(is_crowded),
            layers: filter.layers,
            mask: filter.mask,
        }
    }

    #[inline]
    pub fn allows(self, other: Self) -> bool {
        self.state & other.state == 0
            && self.layers & other.mask != 0
            && other.layers & self.mask != 0
    }

    fn filter(self) -> BodyFilter {
        BodyFilter {
            layers: self.layers,
            mask: self.mask,
            ..BodyFilter::PLAIN
        }
    }
}

/// The kinds of a whole group.
#[derive(Default)]
pub(super) struct KindTable {
    by_state: [LayerTable; STATE_COUNT],
}

impl KindTable {
    pub fn new(kinds: impl Iterator<Item = Kind>) -> Self {
        let mut table = Self::default();
        let mut last_kind = None;
        for kind in kinds {
            if last_kind != Some(kind) {
                table.by_state[kind.state].add(&kind.filter());
            }
            last_kind = Some(kind);
        }
        table
    }

    /// Whether `kind` allows a pair with any in the group.
    pub fn has_partner_for(&self, kind: Kind) -> bool {
        let mut tables = self.by_state.iter().enumerate();
        tables
            .any(|(state, table)| state & kind.state == 0 && table.has_partner_for(&kind.filter()))
    }
}
