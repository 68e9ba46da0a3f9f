//! The moving instances of a scene, under a tree of their own: [`MovingScene`].

use super::lazy::get_or_make;
use super::mesh::MovingMesh;
use crate::box_tree::node::{BoxNode, fit_boxes};
use crate::box_tree::sah::{TreeLimits, link_boxes};
use crate::grid::aabb::Aabb;
use crate::limits::MAX_MOVING_INSTANCES;
use rayon::prelude::*;
use std::sync::OnceLock;

/// No path through the top level has more nodes than this.
pub(crate) const TOP_DEPTH: u32 = MAX_MOVING_INSTANCES.ilog2().div_ceil(2);

/// An instance with a moving mesh.
#[derive(Debug)]
pub(crate) struct MovingMember {
    /// The index of the instance in its scene.
    pub instance: u32,
    pub layers: u32,
    pub mesh: MovingMesh,
}

/// The moving instances that a cast can meet.
#[derive(Debug)]
pub(crate) struct MovingScene {
    /// They are in the order of their instances.
    pub members: Vec<MovingMember>,
    top_level: OnceLock<TopLevel>,
}

/// A tree with one moving instance in each leaf.
#[derive(Debug)]
pub(crate) struct TopLevel {
    pub nodes: Vec<BoxNode>,
    /// For each slot, the index among [`MovingScene::members`].
    pub members: Vec<u32>,
}

impl MovingScene {
    /// `members` are at most [`MAX_MOVING_INSTANCES`].
    pub fn new(mut members: Vec<MovingMember>) -> Self {
        members.retain(|member| {
            let is_empty = member.mesh.is_posed() && member.mesh.triangle_count() == 0;
            member.layers != 0 && !is_empty
        });
        Self {
            members,
            top_level: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The tree over the members, which is built when it is first needed.
    pub fn top_level(&self) -> &TopLevel {
        get_or_make(&self.top_level, || {
            let members = self.members.iter();
            let boxes: Vec<Aabb> = members.map(|member| member.mesh.bounds()).collect();
            let limits = TreeLimits {
                leaf_size: 1,
                depth: TOP_DEPTH,
            };
            let topology = link_boxes(boxes.par_iter().copied(), limits);

            let mut nodes = topology.nodes;
            let members = topology.items;
            fit_boxes(&mut nodes, |slots| boxes[members[slots.start] as usize]);
            TopLevel { nodes, members }
        })
    }

    /// The member in a slot of the [top level](Self::top_level).
    pub fn member_at(&self, top_level: &TopLevel, slot: usize) -> &MovingMember {
        &self.members[top_level.members[slot] as usize]
    }

    /// Notes of each mesh that it has been asked for.
    pub fn note_read(&self) {
        for member in &self.members {
            member.mesh.note_read();
        }
    }

    /// Builds the trees that many threads, casting in `layers`, would otherwise each build at once.
    pub fn prepare_for_threads(&self, layers: u32) {
        self.top_level();
        for member in &self.members {
            if !member.mesh.is_posed() && member.layers & layers != 0 {
                member.mesh.tree();
            }
        }
    }
}
