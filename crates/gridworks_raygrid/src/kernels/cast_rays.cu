// A batch's kernels for CUDA. Each has the name, the arguments and the contract of its WGSL twin.
#include "traverse.cuh"

// More registers would leave too few warps to hide the loads, and fewer would spill.
constexpr u32 GROUPS_PER_PROCESSOR = 14;
// A warp takes this many rays from the queue at a time.
constexpr u32 RUN_RAYS = 64;
// After this many rounds on one run, it leaves the rays that it holds to `cast_long_rays`.
constexpr u32 ROUNDS_PER_RUN = 2048;

struct CastParams {
    u32 ray_count, rays_per_lane, layers, any_hit, is_binned;
};

struct Queue {
    u32 long_count, taken_count, bin_counts[GROUP_SIZE], placed_counts[GROUP_SIZE];

    u32* words() { return (u32*)(this + 1); }
};

template <class Each> inline void for_own_rays(const CastParams& params, Each each) {
#pragma unroll
    for (u32 step = 0; step < RAYS_PER_TILE; step += GROUP_SIZE) {
        u32 index = blockIdx.x * RAYS_PER_TILE + step + threadIdx.x;
        if (index < params.ray_count) each(index);
    }
}

inline u32 bin_of(const Node& root, Vec3 origin) {
    Vec3 size = root.high - root.low, offset = origin - root.low;
    u32 bin = 1;
#pragma unroll
    for (u32 bins = 1; bins < GROUP_SIZE; bins *= 2) {
        Vec3 axis = main_axis(size, greatest(size)), half = size * axis * 0.5f;
        bool is_upper = dot(offset, axis) > greatest(half);
        bin = 2 * bin + is_upper;
        offset = fma(half, splat(-float(is_upper)), offset);
        size = size - half;
    }
    return bin - GROUP_SIZE;
}

KERNEL count_bins(CastParams params, const Node* nodes, const Ray* rays, Queue* queue) {
    __shared__ u32 counts[GROUP_SIZE];
    counts[threadIdx.x] = 0;
    __syncthreads();
    Node root = load_rows(nodes + 1);
    for_own_rays(params, [&](u32 index) {
        u32 bin = bin_of(root, load_rows(rays + index).origin);
        queue->words()[index] = bin;
        atomicAdd(counts + bin, 1);
    });
    __syncthreads();
    atomicAdd(queue->bin_counts + threadIdx.x, counts[threadIdx.x]);
}

KERNEL order_rays(CastParams params, const Node*, const Ray*, Queue* queue) {
    __shared__ u32 counts[GROUP_SIZE];
    counts[threadIdx.x] = 0;
    u32 bin_start = group_prefix(queue->bin_counts[threadIdx.x]).before;
    auto next_place = [&](u32 index) { return atomicAdd(counts + __ldg(queue->words() + index), 1); };
    for_own_rays(params, next_place);
    __syncthreads();
    counts[threadIdx.x] = bin_start + atomicAdd(queue->placed_counts + threadIdx.x, counts[threadIdx.x]);
    __syncthreads();
    for_own_rays(params, [&](u32 index) { queue->words()[params.ray_count + next_place(index)] = index; });
}

// Rays and outcomes pass through once, so they are marked to leave the cache first.
inline Ray read_ray(const Ray* from) {
    float4 origin = __ldcs((const float4*)from), direction = __ldcs((const float4*)from + 1);
    return {xyz(origin), origin.w, xyz(direction), direction.w};
}

inline void write_outcome(Hit* to, const Hit& hit) {
    __stcs((uint4*)to, ((const uint4*)&hit)[0]);
    __stcs((uint4*)to + 1, ((const uint4*)&hit)[1]);
}

// Each warp works until the queue is empty, and shares out its run of rays by ballot.
extern "C" __global__ __launch_bounds__(LANE_COUNT, GROUPS_PER_PROCESSOR) void cast_rays(
    CastParams params, const Node* nodes, const Placement* placements, const u32* words, const uint4* cells,
    const float4* triangles, const Ray* rays, Hit* outcomes, Queue* queue) {
    SceneBuffers scene = {nodes, placements, words, cells, triangles};
    u32 next = 0, end = 0, round = 0, index = U32_MAX, leaf = NO_LEAF, instance = MISSED;
    Search search = {0, 0};
    Walk walk;
    while (true) {
        if (++round % ROUNDS_PER_RUN == 0 && index != U32_MAX) {
            queue->words()[atomicAdd(&queue->long_count, 1)] = index;
            index = U32_MAX;
            search.node = 0;
            walk.triangle = MISSED;
            walk.stop();
        }
        bool is_idle = !walk.is_walking();
        if (is_idle & (walk.triangle != MISSED)) {
            Hit hit = walk.hit(scene, leaf);
            if (replaces(hit, walk.range_end, instance)) {
                write_outcome(outcomes + index, hit);
                walk.range_end = hit.distance;
                instance = hit.instance;
            }
            if (params.any_hit) search.node = 0;
            walk.triangle = MISSED;
        }
        bool is_new = is_idle & (search.node == 0);
        if (is_new & (index != U32_MAX) & (instance == MISSED)) write_outcome(outcomes + index, no_hit(MISSED));

        u32 wanting = __ballot_sync(WHOLE_WARP, is_new);
        if (next >= end && end < params.ray_count) {
            u32 run = min(RUN_RAYS, WARP_SIZE * params.rays_per_lane);
            if (warp_lane() == 0) next = atomicAdd(&queue->taken_count, run);
            next = __shfl_sync(WHOLE_WARP, next, 0);
            end = min(next + run, params.ray_count);
            round = 0;
        }
        if (wanting == WHOLE_WARP && next >= end) return;
        if (is_new) {
            u32 place = next + count_earlier(wanting);
            index = place >= end       ? U32_MAX
                    : params.is_binned ? __ldg(queue->words() + params.ray_count + place)
                                       : place;
            search = {place < end, 0};
            instance = MISSED;
        }
        next += __popc(wanting);

        if (is_idle & (search.node != 0)) {
            Ray given = read_ray(rays + index), ray = with_finite_range(given);
            walk.range_end = ray.end = is_new ? ray.end : walk.range_end;
            if (is_valid(given)) {
                leaf = search.next_leaf(scene, ray, params.layers, NODES_PER_ROUND);
            } else {
                write_outcome(outcomes + index, no_hit(BAD_RAY));
                search.node = 0;
                index = U32_MAX;
                leaf = NO_LEAF;
            }
            if (leaf != NO_LEAF) walk.begin(scene, ray, leaf);
        }
        __syncwarp();
#pragma unroll 1
        for (u32 turn = 0; turn < TURNS_PER_ROUND; turn++) {
            if ((walk.place == NO_REFERENCES) & (walk.exit < walk.limit)) walk.step(scene);
            // Lists average more than one triangle, so two tests to a step keep more lanes busy.
            walk.test_next(scene, params.any_hit);
            walk.test_next(scene, params.any_hit);
        }
    }
}

// Whether a thread that is still in the running has the least key of its group.
inline bool stays_in(bool is_in, u32 key) {
    __shared__ u32 least_key;
    __syncthreads();
    if (threadIdx.x == 0) least_key = U32_MAX;
    __syncthreads();
    if (is_in) atomicMin(&least_key, key);
    __syncthreads();
    return is_in & (least_key == key);
}

inline u32 ordered_bits(float value) {
    u32 magnitude = __float_as_uint(fabsf(value));
    return value < 0 ? 0x80000000u - magnitude : 0x80000000u + magnitude;
}

KERNEL cast_long_rays(CastParams params, const Node* nodes, const Placement* placements, const u32* words,
                      const uint4* cells, const float4* triangles, const Ray* rays, Hit* outcomes, Queue* queue) {
    SceneBuffers scene = {nodes, placements, words, cells, triangles};
    for (u32 place = blockIdx.x; place < queue->long_count; place += gridDim.x) {
        u32 index = queue->words()[place];
        Ray ray = with_finite_range(read_ray(rays + index));
        Hit best = no_hit(MISSED);
        u32 instance = MISSED;
        float time = 0;
        for (Search search = {1, 0}; search.node != 0;) {
            u32 leaf = search.next_leaf(scene, ray, params.layers, U32_MAX);
            if (leaf == NO_LEAF) continue;
            Walk walk;
            walk.begin(scene, ray, leaf);
            u32 first = placements[leaf].first_triangle, count = placements[leaf].triangle_count;
            for (u32 triangle = threadIdx.x; triangle < count; triangle += GROUP_SIZE)
                walk.test(scene, first + triangle);
            if (walk.triangle == MISSED) continue;
            Hit hit = walk.hit(scene, leaf);
            if (replaces(hit, ray.end, instance)) {
                best = hit;
                instance = hit.instance;
                time = walk.time;
                ray.end = hit.distance;
            }
        }
        bool is_in = stays_in(true, instance == MISSED ? U32_MAX : ordered_bits(best.distance));
        is_in = stays_in(stays_in(stays_in(is_in, instance), ordered_bits(time)), best.triangle);
        if (stays_in(is_in, threadIdx.x)) write_outcome(outcomes + index, best);
    }
}
