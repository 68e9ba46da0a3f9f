// Ahead of every kernel: where an invocation is, and a prefix sum within its workgroup.

const U32_MAX: u32 = 0xffffffffu;

struct Invocation {
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

// A launch of more than 65,535 workgroups is folded into two axes.
fn group_index(at: Invocation) -> u32 {
    return at.group.y * at.groups.x + at.group.x;
}

fn item_index(at: Invocation) -> u32 {
    return group_index(at) * GROUP_SIZE + at.lane;
}

fn div_ceil(count: u32, divisor: u32) -> u32 {
    return count / divisor + u32(count % divisor != 0u);
}

// A sum that is too large stays at U32_MAX, where the host can see it, and never wraps.
fn add_saturating(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

struct Prefix {
    before: u32,
    total: u32,
}

// Rows of 16 with a word of padding, which keeps the lanes that add up the rows in different banks.
var<workgroup> prefix_rows: array<u32, 16 * 17>;

// The sum of `value` over the earlier lanes and over all. Every lane must call it.
fn group_prefix(lane: u32, value: u32) -> Prefix {
    let row = lane / 16u;
    workgroupBarrier();
    prefix_rows[lane + row] = value;
    workgroupBarrier();
    if lane < 16u {
        var sum = 0u;
        for (var i = 0u; i < 16u; i++) {
            let own = prefix_rows[lane * 17u + i];
            prefix_rows[lane * 17u + i] = sum;
            sum = add_saturating(sum, own);
        }
        prefix_rows[lane * 17u + 16u] = sum;
    }
    workgroupBarrier();
    var prefix = Prefix(prefix_rows[lane + row], 0u);
    for (var i = 0u; i < 16u; i++) {
        if i == row {
            prefix.before = add_saturating(prefix.before, prefix.total);
        }
        prefix.total = add_saturating(prefix.total, prefix_rows[i * 17u + 16u]);
    }
    return prefix;
}
