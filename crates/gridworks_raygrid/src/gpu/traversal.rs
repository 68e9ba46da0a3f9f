//! The traversal as plain WGSL, for a user's shader: [`traversal_wgsl`].
//!
//! It is `kernels/traverse.wgsl` and all that this imports. Those files share a namespace with the
//! user's code, so all their top-level names start with `raygrid`, and none imports the prelude.

use super::sources::{CONSTANTS, LIBRARY};
use gridworks_gpu::{WgslFile, link_wgsl, wgsl_file};

const TRAVERSE: WgslFile = wgsl_file!("kernels/traverse.wgsl");

/// Plain WGSL that lets a shader of any stage cast rays at a [`GpuScene`](crate::GpuScene). Put it
/// ahead of your shader's text.
///
/// It declares [`SCENE_BUFFER_COUNT`](crate::SCENE_BUFFER_COUNT) read-only storage buffers in
/// `group`, from `first_binding` on. Bind the whole of each of
/// [`GpuScene::buffers`](crate::GpuScene::buffers) to them, in order. All of its names start with
/// `raygrid`, in some case, and these are for use:
///
/// ```wgsl
/// struct RayGridRay { origin: vec3f, start: f32, direction: vec3f, end: f32 }
/// struct RayGridHit {
///     normal: vec3f, distance: f32, barycentrics: vec2f, triangle: u32, instance: u32,
/// }
///
/// fn raygrid_nearest(ray: RayGridRay, layers: u32) -> RayGridHit
/// fn raygrid_any(ray: RayGridRay, layers: u32) -> RayGridHit
/// fn raygrid_is_hit(hit: RayGridHit) -> bool
///
/// fn raygrid_filter(layers: u32, ignored: u32, back_faces: u32) -> RayGridFilter
/// fn raygrid_nearest_with(ray: RayGridRay, cast_filter: RayGridFilter) -> RayGridHit
/// fn raygrid_any_with(ray: RayGridRay, cast_filter: RayGridFilter) -> RayGridHit
///
/// struct RayGridSurface { normal: vec3f, material: u32, uv: vec2f }
/// fn raygrid_surface(hit: RayGridHit) -> RayGridSurface
/// ```
///
/// The structs are [`Ray`](crate::Ray) and [`Outcome`](crate::Outcome). Without a hit, `triangle`
/// is `RAYGRID_MISSED`, `RAYGRID_BAD_RAY`, or `RAYGRID_UNFINISHED` for a ray that was not done
/// after a million turns of a loop, or after as many as the driver allows. For many rays that go
/// different ways, a [`Batch`](crate::Batch) is twice as fast.
///
/// A filter is a [`CastFilter`](crate::CastFilter). Its `ignored` may be `RAYGRID_NO_OWNER`, and its
/// `back_faces` is `RAYGRID_HIT_BACK_FACES`, `RAYGRID_CULL_BACK_FACES` or `RAYGRID_DRAWN_FACES`.
///
/// A surface is a [`SurfacePoint`](crate::SurfacePoint), if the scene
/// [keeps its surfaces](crate::GpuScene::keep_surfaces). What is missing is the hit's normal,
/// `RAYGRID_NO_MATERIAL` and zero.
pub fn traversal_wgsl(group: u32, first_binding: u32) -> String {
    let mut constants = CONSTANTS.to_vec();
    for (name, value) in &mut constants {
        match *name {
            "RAYGRID_GROUP" => *value = group,
            "RAYGRID_BINDING" => *value = first_binding,
            _ => {}
        }
    }
    link_wgsl("gridworks.raygrid.traversal", TRAVERSE, LIBRARY, &constants)
        .expect("the traversal imports only its library and its constants")
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridworks_gpu::KernelSource;
    use gridworks_gpu::testing::{assert_imports, assert_portable};
    use gridworks_gpu::wgpu::naga::{self, BinaryOperator, Expression, MathFunction};

    const ENTRY_POINTS: &str = "
        @group(0) @binding(0) var<uniform> ray: RayGridRay;
        @group(0) @binding(1) var<storage, read_write> hit: RayGridHit;

        @compute @workgroup_size(1)
        fn nearest() {
            hit = raygrid_nearest_with(ray, raygrid_filter(1u, 7u, RAYGRID_DRAWN_FACES));
            hit.normal = raygrid_surface(hit).normal;
        }

        @vertex
        fn place() -> @builtin(position) vec4f {
            return vec4f(raygrid_nearest(ray, 1u).normal, 1.0);
        }

        @fragment
        fn shade() -> @location(0) vec4f {
            return vec4f(f32(raygrid_is_hit(raygrid_any(ray, 1u))));
        }";

    fn parse_traversal() -> naga::Module {
        naga::front::wgsl::parse_str(&traversal_wgsl(0, 0)).unwrap()
    }

    #[test]
    fn the_traversals_files_import_what_they_use() {
        let source = KernelSource::new("test.traversal", CONSTANTS, TRAVERSE, LIBRARY);
        assert_imports(&source);
    }

    #[test]
    fn the_traversal_is_portable_in_every_stage() {
        let text = traversal_wgsl(0, 2) + ENTRY_POINTS;
        let root = WgslFile::from_text(text.leak());
        assert_portable(&KernelSource::new("test.nearest", &[], root, &[]));
    }

    /// The Bevy plugin replaces these two lines to let a shader choose the bindings.
    #[test]
    fn the_group_and_the_first_binding_each_have_one_line() {
        let text = traversal_wgsl(0, 0);
        for line in [
            "const RAYGRID_GROUP: u32 = 0u;\n",
            "const RAYGRID_BINDING: u32 = 0u;\n",
        ] {
            assert_eq!(text.matches(line).count(), 1, "{line}");
        }
    }

    /// naga_oil refuses a module with a name that naga's WGSL writer would change. A keyword would
    /// not parse, and the writer lets a struct's member have the name of a built-in function.
    fn assert_naga_keeps(name: &str) {
        assert!(!name.ends_with(char::is_numeric), "{name}");
        assert!(!name.ends_with('_'), "{name}");
        assert!(!name.contains("__"), "{name}");
    }

    #[test]
    fn every_name_has_the_prefix_and_suits_naga_oil() {
        let module = parse_traversal();
        let mut top_level_names = Vec::new();
        for (_, constant) in module.constants.iter() {
            top_level_names.push(&constant.name);
        }
        for (_, variable) in module.global_variables.iter() {
            top_level_names.push(&variable.name);
        }
        for (_, function) in module.functions.iter() {
            top_level_names.push(&function.name);
        }
        for (_, declared_type) in module.types.iter() {
            if let naga::TypeInner::Struct { members, .. } = &declared_type.inner {
                top_level_names.push(&declared_type.name);
                for member in members {
                    assert_naga_keeps(member.name.as_ref().unwrap());
                }
            }
        }

        for name in top_level_names {
            let name = name.as_ref().unwrap();
            assert!(name.to_lowercase().starts_with("raygrid"), "{name}");
            assert_naga_keeps(name);
        }
    }

    fn is_product(expression: &Expression) -> bool {
        matches!(
            expression,
            Expression::Binary {
                op: BinaryOperator::Multiply,
                ..
            }
        )
    }

    /// No one device shows this, since each compiler fuses in its own way.
    #[test]
    fn shearing_a_corner_has_no_product_that_a_compiler_could_fuse_with_a_sum() {
        let module = parse_traversal();
        let (_, shear) = module
            .functions
            .iter()
            .find(|(_, function)| function.name.as_deref() == Some("raygrid_shear_rows"))
            .unwrap();

        let mut sum_count = 0;
        for (_, expression) in shear.expressions.iter() {
            match *expression {
                Expression::Math { fun, .. } => {
                    assert_ne!(fun, MathFunction::Fma);
                    assert_ne!(fun, MathFunction::Dot);
                }
                Expression::Binary {
                    op: BinaryOperator::Add | BinaryOperator::Subtract,
                    left,
                    right,
                } => {
                    assert!(!is_product(&shear.expressions[left]));
                    assert!(!is_product(&shear.expressions[right]));
                    sum_count += 1;
                }
                _ => {}
            }
        }
        assert_eq!(
            sum_count, 5,
            "each row less the origin, and two of those less the drift"
        );
    }
}
