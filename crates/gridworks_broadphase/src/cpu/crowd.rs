//! The pairs among bodies that lie too densely for the grid, and which of them to keep if there are
//! too many.
//!
//! Each body asks a tree for its partners. Start at [`Crowd::new`] and [`Crowd::all_pairs`].

use super::layers::LayerTable;
use super::tree::{Member, Tree};
use crate::bodies::Bodies;
use crate::pairs::block::{Block, BlockWriter, FIRSTS_PER_BLOCK};
use crate::pairs::pair::{Pair, ordered_pair};
use crate::pairs::set::PairSet;
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Past the limit on pairs, a body's partners are counted at least this far.
const MIN_COUNTED_PARTNERS: usize = 64;
/// A body's partners are counted at most this far, since counting is what passing the limit costs.
const MAX_COUNTED_PARTNERS: usize = 1024;
/// The count of a body that has more partners than were counted.
const UNCOUNTED: usize = usize::MAX;

/// Some of a search's bodies, in two trees, so that static ones are never compared.
pub(crate) struct Crowd<'a> {
    /// The members of both trees, in the order of their indices.
    members: Vec<Member>,
    moving_tree: Tree<'a>,
    static_tree: Tree<'a>,
}

/// What one body adds to the histogram of pairs.
struct BodyCounts {
    /// How many partners the body has in all.
    partner_count: usize,
    /// In how many pairs the body is the less crowded of the two.
    pair_count: usize,
}

impl<'a> Crowd<'a> {
    /// Builds the trees. `ids` are those of bodies that take part, in ascending order.
    pub fn new(bodies: &'a Bodies, ids: &[u32]) -> Self {
        let members = members_that_layers_allow(bodies, ids);
        let (moving_members, static_members) = members
            .iter()
            .partition(|member| member.body.filter.is_moving());
        Self {
            members,
            moving_tree: Tree::new(bodies, moving_members),
            static_tree: Tree::new(bodies, static_members),
        }
    }

    /// All pairs within the crowd, or `None` if there are more than `max_pairs`.
    pub fn all_pairs(&self, max_pairs: usize) -> Option<PairSet> {
        let pair_count = AtomicUsize::new(0);
        let blocks: Option<Vec<Block>> = self
            .members_by_block()
            .into_par_iter()
            .map(|members| self.write_block(members, &pair_count, max_pairs))
            .collect();
        blocks.map(PairSet::from_blocks)
    }

    /// The pairs that have one of `members` as their first index.
    ///
    /// It adds them to `pair_count`, and returns `None` once that has passed `max_pairs`.
    fn write_block(
        &self,
        members: &[Member],
        pair_count: &AtomicUsize,
        max_pairs: usize,
    ) -> Option<Block> {
        let mut writer = BlockWriter::default();
        let mut partners = Vec::new();
        for member in members {
            let search = self.find_partners(member, member.id + 1, max_pairs, &mut partners);
            if search.is_break() {
                return None;
            }
            let earlier_count = pair_count.fetch_add(partners.len(), Ordering::Relaxed);
            if earlier_count + partners.len() > max_pairs {
                return None;
            }

            partners.sort_unstable();
            for &partner in &partners {
                writer.push([member.id, partner]);
            }
        }
        Some(writer.finish())
    }

    /// At most `max_pairs` of the crowd's pairs: all those of the bodies with the fewest partners.
    ///
    /// A pair is thus left out only if both of its bodies are crowded. A floor keeps what stands on
    /// it alone.
    pub fn pairs_of_least_crowded(&self, max_pairs: usize) -> PairSet {
        let pairs_per_member = max_pairs / self.members.len().max(1);
        let max_counted = pairs_per_member.clamp(MIN_COUNTED_PARTNERS, MAX_COUNTED_PARTNERS);
        let partner_counts = self.count_partners(max_counted);
        let histogram = self.pairs_by_partner_count(&partner_counts, max_counted);

        // The pairs of all bodies with fewer partners than this fit.
        let too_many_partners = bins_that_fit(&histogram, max_pairs);

        let pairs = self
            .members
            .par_iter()
            .filter(|member| partner_counts[member.id as usize] < too_many_partners)
            .flat_map_iter(|member| self.pairs_with_more_crowded(member, &partner_counts))
            .collect();
        PairSet::new(pairs)
    }

    /// For each index up to the last member's, how many partners it has, or [`UNCOUNTED`] past
    /// `max_counted`.
    fn count_partners(&self, max_counted: usize) -> Vec<usize> {
        let counts: Vec<usize> = self
            .members
            .par_iter()
            .map_init(Vec::new, |partners, member| {
                match self.find_partners(member, 0, max_counted, partners) {
                    ControlFlow::Continue(()) => partners.len(),
                    ControlFlow::Break(()) => UNCOUNTED,
                }
            })
            .collect();

        let id_count = match self.members.last() {
            Some(last) => last.id as usize + 1,
            None => 0,
        };
        let mut counts_by_id = vec![0; id_count];
        for (member, count) in self.members.iter().zip(counts) {
            counts_by_id[member.id as usize] = count;
        }
        counts_by_id
    }

    /// For each number of partners up to `max_counted`, how many pairs there are whose less crowded
    /// body has that many.
    fn pairs_by_partner_count(&self, partner_counts: &[usize], max_counted: usize) -> Vec<usize> {
        let counts_by_body: Vec<BodyCounts> = self
            .members
            .par_iter()
            .filter(|member| partner_counts[member.id as usize] != UNCOUNTED)
            .map(|member| BodyCounts {
                partner_count: partner_counts[member.id as usize],
                pair_count: self.pairs_with_more_crowded(member, partner_counts).len(),
            })
            .collect();

        let mut histogram = vec![0; max_counted + 1];
        for counts in counts_by_body {
            histogram[counts.partner_count] += counts.pair_count;
        }
        histogram
    }

    /// The pairs of `member` with bodies that have more partners, or as many and a higher index.
    /// Over all members, that lists each pair once.
    fn pairs_with_more_crowded(
        &self,
        member: &Member,
        partner_counts: &[usize],
    ) -> impl ExactSizeIterator<Item = Pair> + use<> {
        let mut partners = Vec::new();
        let search = self.find_partners(member, 0, usize::MAX, &mut partners);
        debug_assert!(search.is_continue(), "there is no limit to break off at");

        let id = member.id;
        let crowding = (partner_counts[id as usize], id);
        partners.retain(|&partner| (partner_counts[partner as usize], partner) > crowding);
        partners
            .into_iter()
            .map(move |partner| ordered_pair(id, partner))
    }

    /// Replaces `partners` by those of `member` from `min_id` on.
    ///
    /// It breaks off once there are more than `max_count`.
    fn find_partners(
        &self,
        member: &Member,
        min_id: u32,
        max_count: usize,
        partners: &mut Vec<u32>,
    ) -> ControlFlow<()> {
        partners.clear();
        self.moving_tree
            .find_partners(member, min_id, max_count, partners)?;
        if member.body.filter.is_moving() {
            self.static_tree
                .find_partners(member, min_id, max_count, partners)?;
        }
        ControlFlow::Continue(())
    }

    /// The members whose pairs go in each block of a [`PairSet`].
    fn members_by_block(&self) -> Vec<&[Member]> {
        let mut blocks = Vec::new();
        let mut rest = &self.members[..];
        while !rest.is_empty() {
            let end_id = (blocks.len() as u32 + 1) * FIRSTS_PER_BLOCK;
            let member_count = rest.partition_point(|member| member.id < end_id);
            let (block, later) = rest.split_at(member_count);
            blocks.push(block);
            rest = later;
        }
        blocks
    }
}

/// How many of the first bins of a histogram hold no more than `max_count` together.
pub(crate) fn bins_that_fit(histogram: &[usize], max_count: usize) -> usize {
    let mut count = 0;
    for (bin, bin_count) in histogram.iter().enumerate() {
        count += bin_count;
        if count > max_count {
            return bin;
        }
    }
    histogram.len()
}

/// Those of the bodies `ids` whose layers allow a pair with any of them.
///
/// Bodies that layers keep from all others, as those of a pool are, need no place in a tree.
fn members_that_layers_allow(bodies: &Bodies, ids: &[u32]) -> Vec<Member> {
    let mut moving_layers = LayerTable::default();
    let mut static_layers = LayerTable::default();
    for &id in ids {
        let filter = bodies.get(id).filter;
        let layers = if filter.is_moving() {
            &mut moving_layers
        } else {
            &mut static_layers
        };
        layers.add(&filter);
    }
    let mut all_layers = static_layers;
    all_layers.add_all(&moving_layers);

    let mut members = Vec::new();
    for &id in ids {
        let body = bodies.get(id);
        let possible_partners = if body.filter.is_moving() {
            &all_layers
        } else {
            &moving_layers
        };
        if possible_partners.has_partner_for(&body.filter) {
            members.push(Member::new(id, body));
        }
    }
    members
}
