// Takes the normals of a moving mesh from its rest pose to the world. `moving/pose.rs` is the CPU's
// twin, and `poses.wgsl` describes the rows of a pose.

#define_import_path gridworks::raygrid::moving::normals

#import gridworks::constants::{
    RAYGRID_INSTANCE_BIT, RAYGRID_NORMAL_BITS, RAYGRID_NORMAL_STEPS, RAYGRID_REST_VERTEX_ROWS,
}
#import gridworks::raygrid::grids::raygrid_cells
#import gridworks::raygrid::vectors::raygrid_scale_to_unit_cube

// What a morph target adds to a normal.
fn raygrid_unpack_normal(word: u32) -> vec3f {
    let shifts = vec3(0u, RAYGRID_NORMAL_BITS, 2u * RAYGRID_NORMAL_BITS);
    let steps = (vec3(word) >> shifts) & vec3((1u << RAYGRID_NORMAL_BITS) - 1u);
    return vec3f(steps) / f32(RAYGRID_NORMAL_STEPS) - 2.0;
}

// One row of the weighted sum of four joints, whose matrices start at `joint_rows`.
fn raygrid_blended_row(joint_rows: vec4u, weights: vec4f, row: u32) -> vec3f {
    return weights.x * bitcast<vec3f>(raygrid_cells[joint_rows.x + row].xyz)
        + weights.y * bitcast<vec3f>(raygrid_cells[joint_rows.y + row].xyz)
        + weights.z * bitcast<vec3f>(raygrid_cells[joint_rows.z + row].xyz)
        + weights.w * bitcast<vec3f>(raygrid_cells[joint_rows.w + row].xyz);
}

// The unit normal in the world, or zero, of a vertex of the mesh that `child` stands for.
fn raygrid_posed_normal(child: u32, vertex: u32, rest_normal: vec3f) -> vec3f {
    let pose = raygrid_cells[(child & ~RAYGRID_INSTANCE_BIT) + 2u];
    var normal = rest_normal;
    for (var row = pose.z; row < pose.w; row++) {
        let morph = raygrid_cells[row];
        normal += bitcast<f32>(morph.y) * raygrid_unpack_normal(raygrid_cells[morph.x + vertex].w);
    }

    // Triangles without a rest pose have one joint, which is their transform.
    var joint_rows = vec4(pose.w);
    var weights = vec4(1.0, 0.0, 0.0, 0.0);
    if pose.x != 0u {
        let rest_row = pose.x + RAYGRID_REST_VERTEX_ROWS * vertex;
        joint_rows += 3u * raygrid_cells[rest_row + 1u];
        weights = bitcast<vec4f>(raygrid_cells[rest_row + 2u]);
    }
    let x = raygrid_blended_row(joint_rows, weights, 0u);
    let y = raygrid_blended_row(joint_rows, weights, 1u);
    let z = raygrid_blended_row(joint_rows, weights, 2u);

    // The cofactors are the inverse's transpose, times the determinant.
    let scaled = vec3(dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal));
    let in_world = raygrid_scale_to_unit_cube(scaled) * sign(dot(cross(y, z), x));
    return in_world * inverseSqrt(max(dot(in_world, in_world), 0.5));
}
