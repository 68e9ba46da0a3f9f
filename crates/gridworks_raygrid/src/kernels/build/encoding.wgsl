// Makes entries and spans, which `voxel_map.wgsl` takes apart.

#define_import_path gridworks::raygrid::build::encoding

// The entry that names a cell if `levels` is 0, and otherwise a block.
fn make_entry(index: u32, levels: u32) -> u32 {
    return (index << 2u) | levels;
}

// The spans from the voxel `first` up to, but not including, `end`.
fn make_spans(first: vec3u, end: vec3u) -> vec3u {
    return first | (end << vec3(16u));
}
