//! Files of every version open whole, and damaged or mistyped ones are refused.

use glam::Vec3;
use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_bake::{read_recipe, write_whole};
use gridworks_formats::{File, MeshFile};
use gridworks_raygrid::{ExpansionRule, Query, Ray, RayGrid};

fn stored(name: &str) -> File {
    File::open(format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_grid_of_version_1_opens_and_is_hit() {
    let grid = raygrid::read(&stored("version1.raygrid")).unwrap();
    assert_eq!(grid.mesh(), &stored("version1.obj").mesh(&[]).unwrap().mesh);
    let hit = grid.cast(&Ray::new(Vec3::new(0.5, 3.0, 0.1), Vec3::NEG_Y), Query::Nearest).unwrap().unwrap();
    assert!(hit.triangle == 3 && (hit.distance - 2.0).abs() < 1e-6);
}

#[test]
fn a_grid_recipe_of_version_1_bakes_and_reads_back() {
    let recipe: RayGridRecipe = read_recipe(&stored("version1.raygrid.ron")).unwrap();
    assert_eq!((recipe.grid.expansion_rule, recipe.grid.leaf_density), (ExpansionRule::PerPrimitive, 3.0));
    let grid = RayGrid::build(stored(&recipe.mesh).mesh(&[]).unwrap().mesh, &recipe.grid).unwrap();
    assert_eq!(raygrid::read(&File::new("a.raygrid", raygrid::to_bytes(&grid))).unwrap(), grid);
}

#[test]
fn a_recipe_may_have_any_line_ends() {
    let read =
        |text: &str| read_recipe::<RayGridRecipe>(&File::new("a", text.into())).map_err(|error| error.to_string());
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(read(&format!("// A level{end}(mesh: \"a.obj\")")).unwrap().mesh, "a.obj");
        assert!(read(&format!("({end}{end}mash: 1)")).unwrap_err().starts_with("a: line 3,"));
    }
}

#[test]
fn a_backslash_in_a_path_or_a_comma_in_a_number_is_refused_with_the_way_out() {
    for (text, way_out) in [
        (r#"(mesh: "levels\cave.glb")"#, r"in a path, write / for \"),
        (r#"(mesh: "levels\town.glb")"#, r"in a path, write / for \"),
        (r#"(mesh: "a.glb", grid: (top_density: 0,5))"#, "write such as 50000 or 0.5"),
    ] {
        let file = File::new("a", text.into());
        let refusal = read_recipe(&file).and_then(|recipe: RayGridRecipe| file.open_beside(&recipe.mesh)).unwrap_err();
        assert!(refusal.to_string().ends_with(way_out), "{refusal}");
    }
}

#[test]
fn a_grid_that_is_cut_or_changed_anywhere_is_refused() {
    let bytes = stored("version1.raygrid").bytes().to_vec();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(
            [changed, bytes[..at].to_vec()]
                .into_iter()
                .all(|bytes| raygrid::read(&File::new("a.raygrid", bytes)).is_err())
        );
    }
}

#[test]
fn a_skinned_mesh_needs_the_recipe_to_ask_for_its_rest_pose() {
    let file = stored("version1.obj");
    let skinned = MeshFile { is_posable: true, ..file.mesh(&[]).unwrap() };
    assert!(RayGridRecipe::default().triangles(&file, skinned.clone()).unwrap_err().to_string().contains("skin"));
    assert!(RayGridRecipe { rest_pose: true, ..Default::default() }.triangles(&file, skinned).is_ok());
}

#[test]
fn a_write_replaces_the_file_or_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.raygrid");
    let write =
        |path: &std::path::Path, bytes: &[u8]| write_whole(path, |file| Ok(std::io::Write::write_all(file, bytes)?));
    write(&path, b"old").and_then(|()| write(&path, b"new")).unwrap();
    std::fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(write(&folder.path().join("taken"), b"new").is_err());
    assert_eq!((std::fs::read(path).unwrap(), folder.path().read_dir().unwrap().count()), (b"new".into(), 2));
}
