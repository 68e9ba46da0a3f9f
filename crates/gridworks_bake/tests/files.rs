//! Files of every version open whole, and damaged or mistyped ones are refused.

use glam::Vec3;
use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_bake::volume::VolumeRecipe;
use gridworks_bake::{read_recipe, write_whole};
use gridworks_formats::{File, MeshFile};
use gridworks_raygrid::{ExpansionRule, Query, Ray, RayGrid};
use gridworks_volume::{Texel, VolumeMaps};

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
fn a_volume_recipe_of_version_1_paints_its_classes() {
    let recipe: VolumeRecipe = read_recipe(&stored("version1.volume.ron")).unwrap();
    assert!(recipe.map_names().eq(["top.png", "bottom.png", "ids.png", "mask.png"]));
    let maps = VolumeMaps::from_fn([3, 1], |x, _| Texel::new([1, 1, 20][x as usize], 0, 10 * x as i16)).unwrap();
    let input = recipe.with_maps(maps).unwrap();
    assert_eq!(
        [(1, 5), (20, 0), (22, 20)].map(|(id, height)| input.palette.color(id, height)),
        [Vec3::splat(0.5), Vec3::X, Vec3::Z]
    );
    assert_eq!((input.rules.scales[&1], input.voxel_size), (2, 2.5));
}

#[test]
fn a_bad_volume_recipe_names_its_fault() {
    let message = |text: &str| {
        let maps = VolumeMaps::from_fn([2, 1], |x, _| Texel::new(10 + x as u16, 0, 1)).unwrap();
        match read_recipe::<VolumeRecipe>(&File::new("a.volume.ron", text.into())) {
            Ok(recipe) => recipe.with_maps(maps).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        }
    };
    assert!(
        message("(\n  hieght_scale: 2,\n)")
            .starts_with("a.volume.ron: line 2, column 3: Unexpected field named `hieght_scale`")
    );
    assert!(message(r#"(classes: {2: (colors: ["red"])})"#).contains("\"red\" is not a colour"));
    assert!(message("(classes: {2: (scale: 0)})").contains("class 2 has a scale of 0"));
    assert!(message("(classes: {1: ()})").contains("id 10 at [0, 0] is of class 2"));
    assert!(message("(voxel_size: NaN)").contains("`voxel_size` is NaN"));
    assert!(message("()").contains("id 11, which is also the roof of id 10"));
    assert_eq!(message("\r\n"), "a.volume.ron: the file is empty");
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
