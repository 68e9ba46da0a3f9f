//! Recipes of ray grids, and `.raygrid` files of every version.

use glam::{DVec3, Vec2, Vec3};
use gridworks_bake::raygrid::{self, BakedGrid, RayGridRecipe};
use gridworks_bake::read_recipe;
use gridworks_core::{MeshDetails, MeshPlacement, UpAxis, UvSet};
use gridworks_formats::File;
use gridworks_raygrid::{ExpansionRule, HitQuery, Ray, RayGrid};

/// Opens one of the files that are kept of each version.
fn stored(name: &str) -> File {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
    File::open(format!("{folder}/{name}")).unwrap()
}

/// Bakes a stored recipe, and checks that its file reads back the same.
fn bake(recipe: &RayGridRecipe) -> BakedGrid {
    let file = stored(&recipe.mesh);
    let images = file.open_mask_images().unwrap();
    let mesh_file = recipe.read_mesh_with_images(&file, &[], &images).unwrap();
    let baked = BakedGrid {
        grid: RayGrid::build(mesh_file.mesh, &recipe.grid).unwrap(),
        placement: mesh_file.placement,
        details: mesh_file.details,
    };

    let bytes = raygrid::to_bytes_with_details(&baked.grid, &baked.placement, &baked.details);
    let read_back = raygrid::read(&File::new("a.raygrid", bytes)).unwrap();
    assert_eq!(read_back, baked);
    baked
}

#[test]
fn a_grid_of_version_1_opens_without_an_anchor_and_is_hit() {
    let BakedGrid {
        grid,
        placement,
        details,
    } = raygrid::read(&stored("version1.raygrid")).unwrap();
    let at_origin = MeshPlacement {
        anchor: DVec3::ZERO,
        up: UpAxis::Y,
        crs: None,
    };
    assert_eq!(placement, at_origin);
    assert_eq!(details, MeshDetails::default());

    let mesh_file = stored("version1.obj").mesh(&[]).unwrap();
    assert_eq!(grid.mesh(), &mesh_file.mesh);

    let ray = Ray::new(Vec3::new(0.5, 3.0, 0.1), Vec3::NEG_Y);
    let hit = grid.cast(&ray, HitQuery::Nearest).unwrap().unwrap();
    assert_eq!(hit.triangle, 3);
    assert!((hit.distance - 2.0).abs() < 1e-6);
}

#[test]
fn a_grid_recipe_of_version_1_bakes_and_reads_back() {
    let recipe: RayGridRecipe = read_recipe(&stored("version1.raygrid.ron")).unwrap();
    assert_eq!(recipe.grid.expansion_rule, ExpansionRule::PerPrimitive);
    assert_eq!(recipe.grid.leaf_density, 3.0);
    assert_eq!(bake(&recipe).placement, MeshPlacement::default());
}

#[test]
fn a_grid_of_version_2_keeps_its_placement_and_its_millimetres() {
    let recipe: RayGridRecipe = read_recipe(&stored("version2.raygrid.ron")).unwrap();
    let from_file = raygrid::read(&stored("version2.raygrid")).unwrap();
    let expected = MeshPlacement {
        anchor: DVec3::new(500_100.0, 5_400_200.0, 300.0),
        up: UpAxis::Z,
        crs: Some("EPSG:25832".into()),
    };

    // The ramp rises by one metre for each metre north, from 310 at the northing 5,400,200.001.
    let above = DVec3::new(500_101.0, 5_400_200.503, 320.0);
    let ray = Ray::new((above - expected.anchor).as_vec3(), Vec3::NEG_Z);

    for baked in [from_file, bake(&recipe)] {
        assert_eq!(baked.placement, expected);
        let hit = baked.grid.cast(&ray, HitQuery::Nearest).unwrap().unwrap();
        assert!((hit.distance - 9.498).abs() < 1e-5, "{}", hit.distance);
    }
}

#[test]
fn a_grid_of_version_3_keeps_its_nodes_materials_and_surface() {
    let recipe: RayGridRecipe = read_recipe(&stored("version3.raygrid.ron")).unwrap();
    let from_file = raygrid::read(&stored("version3.raygrid")).unwrap();

    for BakedGrid { grid, details, .. } in [from_file, bake(&recipe)] {
        assert_eq!(details.file_name, "version3.gltf");
        let names: Vec<_> = details
            .nodes
            .iter()
            .map(|node| node.name.as_deref())
            .collect();
        assert_eq!(names, [Some("Frame"), Some("Door"), Some("Fence"), None]);
        assert_eq!(details.nodes[1].parent, Some(0));

        // Each node is a square from 0 to 1 whose UVs are its x and y. The fence stands at x = 4.
        let hit_at = |x: f32| {
            let ray = Ray::new(Vec3::new(x, 0.4, 1.0), Vec3::NEG_Z);
            grid.cast(&ray, HitQuery::Nearest).unwrap().unwrap()
        };
        let surface = details.surface.as_deref().unwrap();
        let door = hit_at(2.3);
        let uv = surface.uv(UvSet::First, door.triangle, door.barycentrics);
        assert!(uv.unwrap().abs_diff_eq(Vec2::new(0.3, 0.4), 1e-5));
        assert_eq!(details.part_of(door.triangle).unwrap().node, 1);

        for (x, is_hole) in [(4.2, true), (4.8, false)] {
            let hit = hit_at(x);
            let part = details.part_of(hit.triangle).unwrap();
            let material = &details.materials[part.material.unwrap() as usize];
            assert_eq!(material.name.as_deref(), Some("Wire"));
            let mask = material.mask.as_ref().unwrap();
            assert_eq!(
                mask.is_hole(Some(surface), hit.triangle, hit.barycentrics),
                is_hole
            );
        }
    }
}

#[test]
fn a_missing_texture_is_noted_and_stops_no_bake() {
    let mesh_file = RayGridRecipe::default().read_mesh(&stored("version3.gltf"), &[]);
    let wire = &mesh_file.unwrap().details.materials[1];
    assert_eq!(wire.mask.as_ref().unwrap().texture, None);
    assert_eq!(
        wire.texture_fault.as_deref(),
        Some("image 0: version3.png cannot be read")
    );
}

#[test]
fn a_grid_that_is_cut_or_changed_anywhere_is_refused() {
    for name in ["version1.raygrid", "version2.raygrid", "version3.raygrid"] {
        let bytes = stored(name).bytes().to_vec();
        for index in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[index] ^= 0x10;
            assert!(raygrid::read(&File::new(name, changed)).is_err());

            let cut = bytes[..index].to_vec();
            assert!(raygrid::read(&File::new(name, cut)).is_err());
        }
    }
}

#[test]
fn a_skinned_mesh_needs_the_recipe_to_ask_for_its_rest_pose() {
    let text = r#"{
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0, "skin": 0}, {}],
        "skins": [{"joints": [1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"}]
    }"#;
    let file = File::new("a.gltf", text.into());

    let mut recipe = RayGridRecipe::default();
    let message = recipe.read_mesh(&file, &[]).unwrap_err().to_string();
    assert!(message.contains("has a skin"), "{message}");
    assert!(message.contains("rest_pose: true"), "{message}");

    recipe.rest_pose = true;
    let mesh_file = recipe.read_mesh(&file, &[]).unwrap();
    assert_eq!(mesh_file.mesh.indices().len(), 1);
}
