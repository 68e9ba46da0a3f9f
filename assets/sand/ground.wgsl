// Finds where a grain touches the ground, from the image of a signed distance field.

#import "sand/grain.wgsl"::Settings

struct Touch {
    // It points at the grain.
    normal: vec3f,
    // It is negative if there is a gap.
    overlap: f32,
}

// The field measures between the middles of texels, and the surface lies half a texel nearer.
fn texel_distance(field: texture_3d<f32>, texel: vec3i) -> f32 {
    let last = vec3i(textureDimensions(field)) - 1;
    let distance = textureLoad(field, clamp(texel, vec3(0), last), 0).r;
    return distance - 0.5 * sign(distance);
}

// The distances of a square of texels along x and y.
fn square_of_distances(field: texture_3d<f32>, texel: vec3i) -> vec4f {
    return vec4(
        texel_distance(field, texel),
        texel_distance(field, texel + vec3(1, 0, 0)),
        texel_distance(field, texel + vec3(0, 1, 0)),
        texel_distance(field, texel + vec3(1, 1, 0)),
    );
}

fn touch_ground(field: texture_3d<f32>, settings: Settings, position: vec3f) -> Touch {
    let place = (position - settings.field_corner) / settings.texel_size - 0.5;
    let texel = vec3i(floor(place));
    // Most grains are far from the ground, and need only this one texel.
    if texel_distance(field, texel) > 3.0 {
        return Touch(vec3(0.0, 1.0, 0.0), -1.0);
    }

    // Interpolate along z, y and x in turn. Each step also gives the slope along its axis.
    let weights = fract(place);
    let back = square_of_distances(field, texel);
    let front = square_of_distances(field, texel + vec3(0, 0, 1));
    let square = mix(back, front, weights.z);
    let row = mix(square.xy, square.zw, weights.y);
    let distance = mix(row.x, row.y, weights.x);

    let y_slopes = square.zw - square.xy;
    let z_slopes = mix((front - back).xy, (front - back).zw, weights.y);
    let slope = vec3(
        row.y - row.x,
        mix(y_slopes.x, y_slopes.y, weights.x),
        mix(z_slopes.x, z_slopes.y, weights.x),
    );
    return Touch(slope / max(length(slope), 1e-6), 0.5 - distance * settings.texel_size);
}
