// Measures the deepest overlap and the pile's height. It asks the index, not the solver's lists, so
// that it also sees any contact which the solver has missed.

#import gridworks::neighbours::{
    neighbours_get, neighbours_index_of, neighbours_nearest, neighbours_query_of,
}
#import "sand/grain.wgsl"::{Gauges, Grain, Settings, partner_count}
#import "sand/ground.wgsl"::touch_ground

// A slower grain counts as resting.
const RESTING_SPEED: f32 = 1.0;

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var field: texture_3d<f32>;
@group(0) @binding(2) var<storage, read> grains: array<Grain>;
@group(0) @binding(3) var<storage, read_write> gauges: Gauges;

@compute @workgroup_size(128)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= settings.count {
        return;
    }
    let grain = grains[neighbours_index_of(slot)];

    var query = neighbours_query_of(slot);
    query.radius = 1.0;
    var nearest = neighbours_nearest(query, 1u);
    var overlap = max(touch_ground(field, settings, grain.position).overlap, 0.0);
    if nearest.count > 0u {
        overlap = max(overlap, 1.0 - sqrt(neighbours_get(&nearest, 0u).distance_squared));
    }

    // Few grains set a record, so most need not queue for the gauge.
    let overlap_bits = bitcast<u32>(overlap);
    if overlap_bits > atomicLoad(&gauges.deepest_overlap) {
        atomicMax(&gauges.deepest_overlap, overlap_bits);
    }
    let height_bits = bitcast<u32>(max(grain.position.y + 0.5, 0.0));
    if length(grain.velocity) > RESTING_SPEED {
        atomicAdd(&gauges.moving_count, 1u);
    } else if partner_count(grain) >= 3u && height_bits > atomicLoad(&gauges.pile_height) {
        atomicMax(&gauges.pile_height, height_bits);
    }
}
