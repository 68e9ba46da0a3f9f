// What the volume's kernels share. On the device, `Column` is eight 16-bit halves of a vec4u.

struct Region {
    corner: vec2u,
    size: vec2u,
}

struct Column {
    bottom: i32,
    last: u32,
    hollow_first: u32,
    hollow_count: u32,
    id: u32,
    roof_id: u32,
    roof_first: u32,
    step: u32,
}

fn pack_column(column: Column) -> vec4u {
    let low = vec4(u32(column.bottom) & 0xffffu, column.hollow_first, column.id, column.roof_first);
    return low | (vec4(column.last, column.hollow_count, column.roof_id, column.step) << vec4(16u));
}

fn unpack_column(packed: vec4u) -> Column {
    let low = packed & vec4(0xffffu);
    let high = packed >> vec4(16u);
    return Column(i32(packed.x << 16u) >> 16u, high.x, low.y, high.y, low.z, high.z, low.w, high.w);
}
