// The bindings of sweep, sift_crowded and sweep_crowded, after those of bodies.wgsl.

#define_import_path gridworks::broadphase::sweep_buffers

#import gridworks::broadphase::grid::{Entry, GpuGrid, StoredEntry, unpack_entry}
#import gridworks::broadphase::status::Status

@group(0) @binding(3) var<storage, read> grid: GpuGrid;
// Where each bucket's entries start, and then how many entries there are.
@group(0) @binding(4) var<storage, read> bucket_starts: array<u32>;
@group(0) @binding(5) var<storage, read> entries: array<StoredEntry>;
@group(0) @binding(6) var<storage, read_write> pairs: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> status: Status;
// The indices of the entries left for sweep_crowded. With filters, those left for sift_crowded
// follow from params.boxes.max_count on, and then the tables of layers.
@group(0) @binding(8) var<storage, read_write> crowded: array<u32>;

fn entry_at(index: u32) -> Entry {
    return unpack_entry(entries[index]);
}
