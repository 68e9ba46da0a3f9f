// One query's search of a whole scene, nearest first. `shapes/search.rs` is the CPU's twin.
//
// Several lanes can share one query. They go down the trees together, and part at each node where
// the query meets more than one child, until each is alone with its subtrees.

#define_import_path gridworks::raygrid::shapes::search

#import gridworks::constants::{MAX_TURNS, NODE_TURNS, SHARES_QUERIES, TAKES_SOLIDS}
#import gridworks::raygrid::box_tree::{
    RAYGRID_NO_CHILD, RayGridStack, raygrid_child_at, raygrid_choose_child, raygrid_first_slot,
    raygrid_is_leaf, raygrid_is_spent, raygrid_pop_child, raygrid_rest_of_leaf,
}
#import gridworks::raygrid::filter::{RayGridFilter, raygrid_admits, raygrid_has_triangle}
#import gridworks::raygrid::moving::meshes::{
    raygrid_has_moving_meshes, raygrid_is_mesh, raygrid_is_node, raygrid_moving_mesh,
    raygrid_moving_root,
}
#import gridworks::raygrid::shapes::face::{Corners, measured_from, new_face, squared_distance}
#import gridworks::raygrid::shapes::meshes::{
    Mesh, children_of, corners_from, frame_of, moving_mesh, moving_top_level, rigid_mesh, slabs_of,
    triangle_in,
}
#import gridworks::raygrid::shapes::probe::{
    Probe, TriangleId, reach_of, seeks_point, test_point, test_solid,
}
#import gridworks::raygrid::shapes::reach::{Reach, UNMET, key_of_box, keys_of_boxes, world_frame}
#import gridworks::raygrid::tree::{
    RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, RayGridSearch, raygrid_skip_subtree, raygrid_tree,
    raygrid_tree_node,
}

// One lane's place among those that still go together.
struct Share {
    index: u32,
    count: u32,
}

struct Search {
    cast_filter: RayGridFilter,
    share: Share,
    // The way through the tree of the rigid instances.
    top: RayGridSearch,
    turn_count: u32,
}

// Deals out the children that a query meets among the lanes, and gives those of this lane.
fn take_share(search: ptr<function, Search>, is_met: vec4<bool>) -> vec4<bool> {
    let share = (*search).share;
    if (SHARES_QUERIES == 0u) | (share.count == 1u) {
        return is_met;
    }
    let met = select(vec4(0u), vec4(1u), is_met);
    let ranks = vec4(0u, met.x, met.x + met.y, met.x + met.y + met.z);
    let way_count = clamp(ranks.w + met.w, 1u, share.count);
    let way = share.index % way_count;
    let count = (share.count - way + way_count - 1u) / way_count;
    (*search).share = Share(share.index / way_count, count);
    return is_met & (ranks % vec4(way_count) == vec4(way));
}

fn key_of_top_node(search: ptr<function, Search>, reach: Reach, is_point: bool, index: u32) -> f32 {
    let node = raygrid_tree_node(index);
    let is_in_layers = (node.layers & (*search).cast_filter.layers) != 0u;
    return select(UNMET, key_of_box(reach, is_point, node.low, node.high), is_in_layers);
}

// Gives the leaf of the next rigid instance that may hold a better hit, or RAYGRID_NO_LEAF.
fn next_rigid_leaf(search: ptr<function, Search>, probe: ptr<function, Probe>) -> u32 {
    let reach = reach_of(probe, world_frame());
    let is_point = seeks_point((*probe).kind);
    let limit = (*probe).best.distance;
    let leaf_count = raygrid_tree.header.leaf_count;

    var leaf = RAYGRID_NO_LEAF;
    while ((*search).top.node != 0u) & (leaf == RAYGRID_NO_LEAF) & has_turns(search) {
        (*search).turn_count++;
        let top = (*search).top;
        (*search).top = raygrid_skip_subtree(top);
        if key_of_top_node(search, reach, is_point, top.node) > limit {
            continue;
        }
        if top.node >= leaf_count {
            let is_admitted = raygrid_admits((*search).cast_filter, top.node - leaf_count);
            leaf = select(RAYGRID_NO_LEAF, top.node - leaf_count, is_admitted);
            continue;
        }

        let first_key = key_of_top_node(search, reach, is_point, 2u * top.node);
        let second_key = key_of_top_node(search, reach, is_point, 2u * top.node + 1u);
        let is_met = take_share(search, vec4(first_key, second_key, UNMET, UNMET) <= vec4(limit));
        if any(is_met) {
            let takes_second = is_met.y & (!is_met.x | (second_key < first_key));
            let trail = 2u * top.trail + u32(is_met.x & is_met.y);
            (*search).top = RayGridSearch(2u * top.node + u32(takes_second), trail);
        }
    }
    return leaf;
}

fn has_turns(search: ptr<function, Search>) -> bool {
    return (*search).turn_count < MAX_TURNS;
}

// The square of a triangle's distance from a point. A test of its box would save nothing, since
// some lane of the warp nearly always passes.
fn key_of_triangle(mesh: Mesh, reach: Reach, local: Corners, position: vec3f) -> f32 {
    var corners = measured_from(local, reach.origin);
    var factor = reach.even_scale;
    if reach.even_scale == 0.0 {
        corners = corners_from(mesh, local, position);
        factor = 1.0;
    }
    return factor * squared_distance(corners);
}

fn test_slot(
    search: ptr<function, Search>,
    probe: ptr<function, Probe>,
    mesh: Mesh,
    reach: Reach,
    slot: u32,
) {
    let found = triangle_in(mesh, slot);
    let local = found.corners;
    let is_point = seeks_point((*probe).kind);
    var key: f32;
    if is_point {
        key = key_of_triangle(mesh, reach, local, (*probe).position);
    } else {
        let low = min(min(local.a, local.b), local.c);
        key = key_of_box(reach, false, low, max(max(local.a, local.b), local.c));
    }
    if key > (*probe).best.distance {
        return;
    }
    if !raygrid_has_triangle((*search).cast_filter, mesh.leaf, found.index) {
        return;
    }

    let id = TriangleId(mesh.instance, found.index, mesh, slot);
    if is_point {
        test_point(probe, key, id);
    } else {
        test_solid(probe, new_face(corners_from(mesh, local, (*probe).position)), key, id);
    }
}

// Goes from the top level of the moving meshes into one of them. It gives the child to go on with.
fn enter_moving_mesh(cast_filter: RayGridFilter, mesh: ptr<function, Mesh>, child: u32) -> u32 {
    let moving = raygrid_moving_mesh(child);
    *mesh = moving_mesh(moving);
    let is_in_layers = (moving.layers & cast_filter.layers) != 0u;
    let is_admitted = raygrid_admits(cast_filter, moving.leaf);
    return select(RAYGRID_NO_CHILD, moving.root, is_in_layers & is_admitted);
}

// Searches one rigid mesh or all moving ones, and returns whether it has come to the end.
fn search_tree(
    search: ptr<function, Search>,
    probe: ptr<function, Probe>,
    stack: ptr<function, RayGridStack>,
    first_mesh: Mesh,
    root: u32,
) -> bool {
    let reach = reach_of(probe, frame_of(first_mesh));
    let is_point = seeks_point((*probe).kind);
    var mesh = first_mesh;
    var depth = 0u;
    var child = root;
    while has_turns(search) {
        // The lanes of a warp get a few turns to find a leaf, and then test triangles together.
        let limit = (*probe).best.distance;
        for (var turn = 0u; turn < NODE_TURNS; turn++) {
            (*search).turn_count++;
            if raygrid_is_spent(child) & (depth > 0u) {
                let popped = raygrid_pop_child(stack, &depth, limit);
                if popped.is_wanted {
                    child = raygrid_child_at(children_of(mesh, popped.node), popped.place);
                }
            }
            if first_mesh.is_moving & raygrid_is_mesh(child) {
                child = enter_moving_mesh((*search).cast_filter, &mesh, child);
            }
            if raygrid_is_node(child) {
                let on_x = slabs_of(mesh, child, 0u);
                let on_y = slabs_of(mesh, child, 1u);
                let on_z = slabs_of(mesh, child, 2u);
                let children = children_of(mesh, child);
                let keys = keys_of_boxes(reach, is_point, on_x, on_y, on_z);
                let is_used = children != vec4(RAYGRID_NO_CHILD);
                let is_met = take_share(search, (keys <= vec4(limit)) & is_used);
                child = raygrid_choose_child(stack, &depth, child, children, keys, is_met);
            }
            if raygrid_is_leaf(child) & (!raygrid_is_spent(child) | (depth == 0u)) {
                break;
            }
        }

        if raygrid_is_spent(child) & (depth == 0u) {
            return true;
        }
        while raygrid_is_leaf(child) & !raygrid_is_spent(child) {
            (*search).turn_count++;
            test_slot(search, probe, mesh, reach, raygrid_first_slot(child));
            child = raygrid_rest_of_leaf(child);
        }
    }
    return false;
}

// Searches the scene, and returns whether it has come to the end. It has not if it has run out of
// turns, or if a driver has cut a loop short, which then ends all loops around that.
fn search_scene(probe: ptr<function, Probe>, cast_filter: RayGridFilter, share: Share) -> bool {
    var search = Search(cast_filter, share, RAYGRID_FROM_ROOT, 0u);
    var stack: RayGridStack;

    // Lanes that share a query first part between the rigid meshes and the moving ones.
    let has_rigid = (raygrid_tree_node(1u).layers & cast_filter.layers) != 0u;
    let parts = take_share(&search, vec4(has_rigid, raygrid_has_moving_meshes(), false, false));
    search.top.node = u32(parts.x);
    var awaits_moving = parts.y;

    while has_turns(&search) {
        let leaf = next_rigid_leaf(&search, probe);
        var mesh = moving_top_level();
        var root = 0u;
        if leaf != RAYGRID_NO_LEAF {
            mesh = rigid_mesh(leaf);
        } else if awaits_moving & (search.top.node == 0u) {
            awaits_moving = false;
            root = raygrid_moving_root();
        } else {
            return search.top.node == 0u;
        }

        // The search for points is short enough to have a copy that is compiled for rigid meshes.
        var is_finished: bool;
        if (TAKES_SOLIDS == 0u) & (leaf != RAYGRID_NO_LEAF) {
            is_finished = search_tree(&search, probe, &stack, rigid_mesh(leaf), 0u);
        } else {
            is_finished = search_tree(&search, probe, &stack, mesh, root);
        }
        if !is_finished {
            return false;
        }
    }
    return false;
}
