// A search in the ascending numbers that a kernel has as its first buffer.
//
// With the starts of runs there, it lets one invocation take one item of a run, however long.

#define_import_path gridworks::raygrid::build::ascending

@group(0) @binding(1) var<storage, read> ascending: array<u32>;

// How many of the first `count` numbers are at most `value`.
fn count_at_most(value: u32, count: u32) -> u32 {
    var low = 0u;
    var high = count;
    while low < high {
        let middle = low + (high - low) / 2u;
        let is_at_most = ascending[middle] <= value;
        low = select(low, middle + 1u, is_at_most);
        high = select(middle, high, is_at_most);
    }
    return low;
}

// The run that holds an item, if the numbers are the starts of `run_count` runs.
fn run_holding(item: u32, run_count: u32) -> u32 {
    return count_at_most(item, run_count) - 1u;
}
