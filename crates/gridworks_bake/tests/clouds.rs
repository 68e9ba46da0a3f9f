//! Baked clouds against a build of all their points at once.

use gridworks_bake::cloud::vlod::{Entry, Header};
use gridworks_bake::cloud::{Bake, CloudRecipe, list_tiles};
use gridworks_bake::read_recipe;
use gridworks_core::{PointCloud, random::Stream};
use gridworks_formats::{Cause, File, FileError};
use gridworks_lod::{BuildSettings, Cloud, Filter, Node, Octree};
use std::path::{Path, PathBuf};

const SETTINGS: BuildSettings = BuildSettings { max_leaf_points: 300, filter: Filter::Weighted };

/// Three strips of rough ground, and a place that was scanned 700 times.
fn write_tiles(folder: &Path) -> Vec<PathBuf> {
    let line = |i: u32| {
        let unit = |what| if i < 700 { 0.5 } else { Stream(what).unit(i) };
        format!(
            "{:.3} {:.3} {:.3} {} 9 200\n",
            5e5 + 100.0 * (f64::from(i / 9000) + unit(1)),
            6e6 + 80.0 * unit(2),
            unit(3),
            i % 256
        )
    };
    let write = |tile: u32| {
        let path = folder.join(format!("strip{tile}.xyz"));
        std::fs::write(&path, (9000 * tile..9000 * (tile + 1)).map(line).collect::<String>()).unwrap();
        path
    };
    (0..3).map(write).collect()
}

fn bake(tiles: &[PathBuf], memory_bytes: u64, output: &Path) -> Result<Vec<u8>, FileError> {
    let (options, build, progress) = (Default::default(), &mut Octree::build, &|_, _, _| {});
    Bake { tiles, options, settings: SETTINGS, memory_bytes, scratch: None, build, progress }.run(output)?;
    Ok(std::fs::read(output).unwrap())
}

/// Checks the node at `entry` and all below it against `node`.
fn compare(bytes: &[u8], entry: Entry, octree: &Octree, node: &Node) -> Result<(), Cause> {
    let content = entry.read(node.level, bytes.get(entry.offset as usize..).unwrap_or_default())?;
    let (samples, range) = if node.is_leaf() {
        (&octree.points, node.points.clone())
    } else {
        (&octree.voxels, node.voxels(&octree.nodes))
    };
    assert!(content.samples == samples[range.start as usize..range.end as usize]);
    assert_eq!(content.children.map(|child| child.is_some()), node.children.map(|child| child.is_some()));
    content.children.into_iter().flatten().zip(node.child_indices()).try_for_each(|(child, index)| {
        assert_eq!(child.stand_in_count as usize, octree.nodes[index].stand_ins.len());
        compare(bytes, child.key, octree, &octree.nodes[index])
    })
}

fn open_whole(bytes: &[u8], tiles: &[PathBuf]) -> Result<(), Cause> {
    let mut points = PointCloud::default();
    tiles.iter().for_each(|tile| points.append(File::open(tile).unwrap().points(&Default::default()).unwrap()));
    let (header, cloud) = (Header::from_bytes(bytes)?, Cloud::new(&points, None).unwrap());
    let octree = Octree::build(cloud.points, SETTINGS).unwrap();
    assert_eq!((header.cube, header.bounds), (cloud.cube, cloud.bounds));
    let counts = [header.root.point_count, header.node_count, header.voxel_count];
    assert_eq!(counts.map(|count| count as usize), [octree.points.len(), octree.nodes.len(), octree.voxels.len()]);
    compare(bytes, header.root, &octree, &octree.nodes[0])
}

#[test]
fn any_memory_and_order_of_tiles_give_the_bytes_of_one_build() {
    let folder = tempfile::tempdir().unwrap();
    let (mut tiles, output) = (write_tiles(folder.path()), folder.path().join("a.vlod"));
    let bytes = bake(&tiles, 1 << 30, &output).unwrap();
    open_whole(&bytes, &tiles).unwrap();
    for memory_bytes in [100_000, 1_000_000] {
        tiles.rotate_left(1);
        assert!(bake(&tiles, memory_bytes, &output).unwrap() == bytes);
    }
    assert!(bake(&tiles, 1, &output).unwrap_err().to_string().contains("700 points lie in one place"));
}

#[test]
fn a_bad_tile_is_named_and_the_old_file_stays() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("a.vlod");
    let old = bake(&write_tiles(folder.path()), 1 << 30, &output).unwrap();
    std::fs::write(folder.path().join("notes.txt"), "Flown in May").unwrap();
    std::fs::write(folder.path().join("cut.PTS"), "3\n1 2 3\n").unwrap();
    let tiles = list_tiles([folder.path().into(), folder.path().join("./strip0.xyz")]).unwrap();
    assert_eq!((tiles.len(), bake(&tiles, 100_000, &output).unwrap_err().path), (4, folder.path().join("cut.PTS")));
    assert!(std::fs::read(&output).unwrap() == old && folder.path().read_dir().unwrap().count() == 6);
}

#[test]
fn version_1_opens_whole_and_no_damage_goes_unseen() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    let recipe: CloudRecipe = read_recipe(&File::open(stored.join("version1.cloud.ron")).unwrap()).unwrap();
    let (bytes, tiles) = (std::fs::read(stored.join("version1.vlod")).unwrap(), [stored.join(&recipe.tiles[0])]);
    assert_eq!(recipe.build, SETTINGS);
    open_whole(&bytes, &tiles).unwrap();
    for at in (0..bytes.len()).step_by(7) {
        let mut changed = bytes.clone();
        changed[at] ^= 4;
        assert!(open_whole(&changed, &tiles).is_err() && open_whole(&bytes[..at], &tiles).is_err());
    }
}
