//! Drops the layout of a level when one of its entities changes in more than a mover's transform.

use super::bound::BoundNodes;
use super::entities::LevelMember;
use crate::raygrid::lineage::{ChangedTraits, RemovedTraits};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// Watches the entities that targets follow.
#[derive(SystemParam)]
pub(in crate::raygrid) struct MemberChanges<'w, 's> {
    members: Query<'w, 's, &'static LevelMember>,
    moved: Query<'w, 's, (&'static LevelMember, &'static Transform), Changed<Transform>>,
    changed: Query<'w, 's, &'static LevelMember, ChangedTraits>,
    disabled: Query<'w, 's, &'static LevelMember, Added<Disabled>>,
    enabled: RemovedComponents<'w, 's, Disabled>,
    removed: RemovedTraits<'w, 's>,
}

impl MemberChanges<'_, '_> {
    /// The targets of the entities that have changed since the last call, but for their transforms.
    fn changed_targets(&mut self) -> Vec<Entity> {
        let lacking = self.removed.read().chain(self.enabled.read());
        let lacking = self.members.iter_many(lacking);
        let members = lacking.chain(&self.changed).chain(&self.disabled);
        members.map(|member| member.target).collect()
    }
}

pub(in crate::raygrid) fn have_members_changed(mut changes: MemberChanges) -> bool {
    !changes.changed_targets().is_empty() || !changes.moved.is_empty()
}

pub(in crate::raygrid) fn forget_stale_layouts(
    mut changes: MemberChanges,
    mut targets: Query<&mut BoundNodes, Allow<Disabled>>,
) {
    for target in changes.changed_targets() {
        if let Ok(mut bound) = targets.get_mut(target) {
            bound.forget_layout();
        }
    }

    for (member, transform) in &changes.moved {
        if let Some(place) = member.node
            && let Ok(mut bound) = targets.get_mut(member.target)
            && !bound.allows_transform(place, transform)
        {
            bound.forget_layout();
        }
    }
}

/// An observer, since a despawned entity no longer says whose it was.
pub(in crate::raygrid) fn forget_despawned_member(
    removed: On<Remove, LevelMember>,
    members: Query<&LevelMember, Allow<Disabled>>,
    mut targets: Query<&mut BoundNodes, Allow<Disabled>>,
) {
    if let Ok(member) = members.get(removed.entity)
        && let Ok(mut bound) = targets.get_mut(member.target)
    {
        bound.forget_layout();
    }
}
