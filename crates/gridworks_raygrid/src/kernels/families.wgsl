// The lookup of an owner's descendants. `scene/hierarchy.rs` is the CPU's twin.
//
// A family's row has its owner, its first key and its count of keys, and the owners ascend.

#define_import_path gridworks::raygrid::families

#import gridworks::constants::RAYGRID_NO_OWNER
#import gridworks::raygrid::tree::raygrid_tree

// The first key of an owner and its descendants, and how many there are. It loops up to 32 times.
fn raygrid_keys_of(owner: u32) -> vec2u {
    let family_count = raygrid_tree.header.family_count;
    var low = 0u;
    var high = select(family_count, 0u, owner == RAYGRID_NO_OWNER);
    while low < high {
        let middle = (low + high) / 2u;
        let family = raygrid_tree.rows[raygrid_tree.header.first_family + middle];
        if family.x == owner {
            return family.yz;
        }
        low = select(low, middle + 1u, family.x < owner);
        high = select(middle, high, family.x < owner);
    }

    // Any other owner stands alone, after all that are listed.
    let has_key = owner < RAYGRID_NO_OWNER - family_count;
    return vec2(family_count + owner, u32(has_key));
}
