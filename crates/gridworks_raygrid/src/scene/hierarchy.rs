//! Which owners descend from which, so that a ray can ignore a whole family: [`Hierarchy`].
//!
//! Each owner gets a *key*, its place in a depth-first order. The keys of an owner and all of its
//! descendants are then one range. `kernels/filter.wgsl` is the GPU's twin of the lookup.

use crate::error::RayGridError;
use crate::ray_filter::NO_OWNER;

/// The keys of an owner and its descendants. The first is the owner's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyRange {
    pub first: u32,
    pub count: u32,
}

impl KeyRange {
    #[inline]
    pub fn contains(self, key: u32) -> bool {
        key.wrapping_sub(self.first) < self.count
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Family {
    pub owner: u32,
    pub keys: KeyRange,
}

/// The parents of the owners of a scene's instances. An owner is any number below 2^31 that the
/// caller chooses, and need not be here if it has neither a parent nor a child.
#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    /// In the order of the owners.
    families: Vec<Family>,
}

/// That an owner has a parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParentLink {
    /// The parent.
    pub parent: u32,
    /// The owner whose parent that is.
    pub child: u32,
}

/// What is left to do for an owner in a depth-first walk.
enum Visit {
    Enter(u32),
    Leave(u32),
}

impl Hierarchy {
    /// Joins the links, which may be in any order and may repeat.
    ///
    /// # Errors
    /// If an owner has two parents, or is its own ancestor.
    pub fn new(mut links: Vec<ParentLink>) -> Result<Self, RayGridError> {
        links.sort_unstable();
        links.dedup();
        let mut hierarchy = Self::unnumbered(&links);

        let mut pending = hierarchy.roots(&links)?;
        let mut next_key = 0;
        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(owner) => {
                    hierarchy.keys_mut(owner).first = next_key;
                    next_key += 1;
                    pending.push(Visit::Leave(owner));
                    let children = links_from(&links, owner).iter();
                    pending.extend(children.map(|link| Visit::Enter(link.child)));
                }
                Visit::Leave(owner) => {
                    let keys = hierarchy.keys_mut(owner);
                    keys.count = next_key - keys.first;
                }
            }
        }

        // No root leads into a cycle.
        let mut families = hierarchy.families.iter();
        match families.find(|family| family.keys.count == 0) {
            Some(&Family { owner, .. }) => Err(RayGridError::BadHierarchy { owner }),
            None => Ok(hierarchy),
        }
    }

    /// Every owner that a link names, without keys.
    fn unnumbered(links: &[ParentLink]) -> Self {
        let mut owners = Vec::with_capacity(2 * links.len());
        for link in links {
            owners.extend([link.parent, link.child]);
        }
        owners.sort_unstable();
        owners.dedup();

        let keys = KeyRange { first: 0, count: 0 };
        let families = owners.into_iter().map(|owner| Family { owner, keys });
        Self {
            families: families.collect(),
        }
    }

    /// A visit to each owner that has no parent. Fails if any has two.
    fn roots(&self, links: &[ParentLink]) -> Result<Vec<Visit>, RayGridError> {
        let mut children: Vec<u32> = links.iter().map(|link| link.child).collect();
        children.sort_unstable();
        if let Some(&[owner, _]) = children.array_windows().find(|[a, b]| a == b) {
            return Err(RayGridError::BadHierarchy { owner });
        }

        let mut roots = Vec::new();
        for family in &self.families {
            if children.binary_search(&family.owner).is_err() {
                roots.push(Visit::Enter(family.owner));
            }
        }
        Ok(roots)
    }

    fn keys_mut(&mut self, owner: u32) -> &mut KeyRange {
        let index = self.families.partition_point(|family| family.owner < owner);
        &mut self.families[index].keys
    }

    pub(crate) fn families(&self) -> &[Family] {
        &self.families
    }

    /// The keys of `owner` and its descendants. Those of [`NO_OWNER`] are none.
    #[inline]
    pub(crate) fn keys_of(&self, owner: u32) -> KeyRange {
        let families = &self.families;
        if owner != NO_OWNER
            && let Ok(index) = families.binary_search_by_key(&owner, |family| family.owner)
        {
            return families[index].keys;
        }

        // Any other owner stands alone, after all that are listed.
        let first = owner.saturating_add(families.len() as u32);
        KeyRange {
            first,
            count: u32::from(first != NO_OWNER),
        }
    }
}

/// Those of the sorted `links` that have this parent.
fn links_from(links: &[ParentLink], parent: u32) -> &[ParentLink] {
    let first = links.partition_point(|link| link.parent < parent);
    let end = links.partition_point(|link| link.parent <= parent);
    &links[first..end]
}
