//! The searches as plain WGSL, for a user's shader: [`neighbours_wgsl`].
//!
//! It is `kernels/nearest.wgsl` and all that this imports. Those files share a namespace with the
//! user's code, so all their top-level names start with `neighbour`, and none imports the prelude.

use super::kernels::{LIBRARY, NEAREST, SearchForm, constants};
use gridworks_gpu::link_wgsl;

/// Plain WGSL that lets a compute or fragment shader search a
/// [`GpuNeighbours`](crate::neighbours::GpuNeighbours). Put it ahead of your shader's text.
///
/// It declares three storage buffers in `group`, from `first_binding` on, of which the last is
/// written. Bind the whole of each of [`buffers`](crate::neighbours::GpuNeighbours::buffers) to
/// them, in order. All of its names start with `neighbour`, in some case, and these are for use:
///
/// ```wgsl
/// struct NeighbourQuery { position: vec3f, radius: f32, mask: u32, excluded: u32, slot: u32 }
///
/// fn neighbours_point_count() -> u32
/// fn neighbours_index_of(slot: u32) -> u32
/// fn neighbours_query_of(slot: u32) -> NeighbourQuery
/// fn neighbours_query_at(position: vec3f) -> NeighbourQuery
///
/// // A search's `found` has `position`, `distance_squared`, `index` and `slot`.
/// fn neighbours_within(query: NeighbourQuery) -> NeighbourSearch
/// fn neighbours_next_group(search: ptr<function, NeighbourSearch>) -> bool
/// fn neighbours_next_in_group(search: ptr<function, NeighbourSearch>) -> bool
/// fn neighbours_next(search: ptr<function, NeighbourSearch>) -> bool
/// fn neighbours_is_capped(search: ptr<function, NeighbourSearch>) -> bool
///
/// // A list has `count` and `is_capped`, and a `Neighbour` has `index` and `distance_squared`.
/// fn neighbours_nearest(query: NeighbourQuery, k: u32) -> NeighbourList
/// fn neighbours_get(list: ptr<function, NeighbourList>, rank: u32) -> Neighbour
/// ```
///
/// The index sorts its points into slots. Give each invocation a slot, not an index: invocations
/// side by side then read the same points, which is several times as fast.
///
/// ```wgsl
/// var search = neighbours_within(neighbours_query_of(slot));
/// while neighbours_next_group(&search) {
///     while neighbours_next_in_group(&search) {
///         density += weight(search.found.distance_squared);
///     }
/// }
/// densities[neighbours_index_of(slot)] = density;
/// ```
///
/// One loop over `neighbours_next` finds the same points, but is slower on a card. `k` is at most
/// [`MAX_SHADER_K`](crate::neighbours::MAX_SHADER_K), and is best a constant.
pub fn neighbours_wgsl(group: u32, first_binding: u32) -> String {
    let constants = constants(SearchForm {
        group,
        first_binding,
        ..SearchForm::GENERAL
    });
    link_wgsl("gridworks.neighbours.search", NEAREST, LIBRARY, &constants)
        .expect("the search imports only its library and its constants")
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridworks_gpu::testing::assert_portable;
    use gridworks_gpu::wgpu::naga;
    use gridworks_gpu::{KernelSource, WgslFile};

    const ENTRY_POINT: &str = "
        @group(0) @binding(0) var<storage, read_write> result: u32;

        @compute @workgroup_size(1)
        fn main() {
            var search = neighbours_within(neighbours_query_at(vec3(0.0)));
            while neighbours_next(&search) {
                var list = neighbours_nearest(neighbours_query_of(search.found.slot), 3u);
                result += neighbours_get(&list, result).index;
            }
        }";

    #[test]
    fn the_public_functions_are_portable() {
        let text = neighbours_wgsl(1, 2) + ENTRY_POINT;
        let root = WgslFile::from_text(text.leak());
        assert_portable(&KernelSource::new("test.main", &[], root, &[]));
    }

    #[test]
    fn every_name_has_the_prefix() {
        let module = naga::front::wgsl::parse_str(&neighbours_wgsl(0, 0)).unwrap();
        let mut names = Vec::new();
        names.extend(module.constants.iter().map(|(_, item)| &item.name));
        names.extend(module.global_variables.iter().map(|(_, item)| &item.name));
        names.extend(module.functions.iter().map(|(_, item)| &item.name));
        names.extend(module.types.iter().map(|(_, item)| &item.name));
        for name in names.into_iter().flatten() {
            assert!(name.to_lowercase().starts_with("neighbour"), "{name}");
        }
    }
}
