//! The readers of baked files on mutations of a valid one, under checksums that are right.

use crate::fuzzing::fuzz;
use crate::heap::MIB;
use crate::mutations::fix_checksum;
use glam::{Affine3A, Vec3};
use gridworks_bake::cloud::vlod::{Entry, Header};
use gridworks_bake::raygrid;
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_formats::{Cause, File, FileError};
use gridworks_gpu::testing::devices;
use gridworks_raygrid::{
    ALL_LAYERS, GpuCaster, GpuScene, GridSettings, HitQuery, Instance, Ray, RayGrid, Scene,
};
use std::collections::BTreeSet;
use std::io::Cursor;
use std::sync::Arc;

const CLOUD: &[u8] = include_bytes!("../stored/version1.vlod");
/// How many layers a ray scene has.
const LAYER_COUNT: usize = 32;

/// The length of the header of [`CLOUD`]: that of the shortest start that can be read as one.
fn cloud_header_bytes() -> usize {
    (0..CLOUD.len())
        .find(|&end| Header::from_bytes(&CLOUD[..end]).is_ok())
        .unwrap()
}

/// A copy of `entry` with another `checksum`, which is private.
fn with_checksum(entry: Entry, checksum: u32) -> Entry {
    const CHECKSUM_WORD: usize = 5;
    let mut words: [u32; 8] = bytemuck::cast(entry);
    words[CHECKSUM_WORD] = checksum;
    bytemuck::cast(words)
}

/// Reads the node at `entry` and all below it, each as if its parent held the right checksum.
fn read_nodes(bytes: &[u8], entry: Entry, level: u32) -> Result<(), Cause> {
    let from_node = bytes.get(entry.offset as usize..).unwrap_or_default();
    let node_bytes = from_node.get(..entry.bytes as usize).unwrap_or_default();
    let entry = with_checksum(entry, crc32fast::hash(node_bytes));
    let content = entry.read(level, from_node)?;

    let intensity_count = content.samples.intensities.len();
    assert!(intensity_count == 0 || intensity_count == content.samples.len());

    for child in content.children.into_iter().flatten() {
        read_nodes(bytes, child.key, level + 1)?;
    }
    Ok(())
}

/// Reads a whole `.vlod`, and checks that its facts are finite and its bounds in order.
fn read_cloud(bytes: &[u8]) -> Result<(), Cause> {
    let Header { facts, root, .. } = Header::read(Cursor::new(bytes))?;
    assert!(facts.cube.position([u32::MAX; 3]).is_finite());
    if let Some(bounds) = facts.bounds {
        assert!(bounds.min.cmple(bounds.max).all());
    }
    assert!(facts.usual_heights.into_iter().all(f64::is_finite));
    assert!(facts.usual_intensities.into_iter().all(f64::is_finite));
    read_nodes(bytes, root, 0)
}

#[test]
fn a_header_with_bounds_inside_out_or_a_range_that_is_not_finite_is_refused() {
    const LEAST_X_OFFSET: usize = 48;
    const LOWEST_HEIGHT_OFFSET: usize = 104;
    const HIGHEST_INTENSITY_OFFSET: usize = 128;

    for (offset, value) in [
        (LEAST_X_OFFSET, 1e9),
        (LOWEST_HEIGHT_OFFSET, f64::NAN),
        (HIGHEST_INTENSITY_OFFSET, f64::INFINITY),
    ] {
        let mut header = CLOUD[..cloud_header_bytes()].to_vec();
        header[offset..offset + size_of::<f64>()].copy_from_slice(&value.to_le_bytes());
        fix_checksum(&mut header);

        let error = Header::from_bytes(&header).unwrap_err();
        assert_eq!(error.to_string(), "the file's header is damaged");
    }
}

#[test]
fn damaged_baked_clouds_are_read_or_refused() {
    let header_bytes = cloud_header_bytes();
    fuzz(CLOUD, MIB, move |mut bytes| {
        if let Some(header) = bytes.get_mut(..header_bytes) {
            fix_checksum(header);
        }
        read_cloud(&bytes)
    });
}

fn read_placement(mut bytes: Vec<u8>) -> Result<(), FileError> {
    fix_checksum(&mut bytes);
    let baked = raygrid::read(&File::new("a.raygrid", bytes))?;
    assert!(baked.placement.anchor.is_finite());
    Ok(())
}

#[test]
fn a_ray_grid_is_refused_or_has_a_finite_anchor() {
    let valid = include_bytes!("../stored/version2.raygrid");
    fuzz(valid, MIB, read_placement);
}

/// Reads a grid, and looks up all that its details say of each triangle.
fn read_details(mut bytes: Vec<u8>) -> Result<(), FileError> {
    fix_checksum(&mut bytes);
    let baked = raygrid::read(&File::new("a.raygrid", bytes))?;
    let details = &baked.details;
    for triangle in 0..baked.grid.mesh().indices().len() as u32 {
        let Some(part) = details.part_of(triangle) else {
            continue;
        };
        let node = &details.nodes[part.node as usize];
        assert!(node.parent.is_none_or(|parent| parent < part.node));
        if let Some(index) = part.material
            && let Some(mask) = &details.materials[index as usize].mask
        {
            mask.is_hole(details.surface.as_deref(), triangle, [0.25, 0.5]);
        }
    }
    Ok(())
}

#[test]
fn the_details_of_a_ray_grid_are_refused_or_in_range() {
    let valid = include_bytes!("../stored/version3.raygrid");
    fuzz(valid, MIB, read_details);
}

/// The point at `index` of a random sequence in the unit cube around 0.
fn random_point(stream: Stream, index: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| stream.unit(3 * index + axis) as f32 - 0.5))
}

/// A `.raygrid` of random triangles. Most are in one clump, so that the voxel map has several
/// levels.
fn grid_file(triangle_count: u32) -> Vec<u8> {
    let mut triangles = Vec::new();
    for index in 0..triangle_count {
        let scale = if index < 3 { 1.0 } else { 0.05 };
        let corners = [0, 1, 2].map(|corner| random_point(Stream(1), 3 * index + corner) * scale);
        triangles.push(corners);
    }

    let mesh = TriangleMesh::from_triangles(&triangles).unwrap();
    let settings = GridSettings {
        leaf_density: 12.0,
        ..Default::default()
    };
    let grid = RayGrid::build(mesh, &settings).unwrap();
    raygrid::to_bytes(&grid, &Default::default())
}

/// Rays from near and from very far. Most aim at the clump, and every fifth runs along an axis.
fn test_rays() -> Vec<Ray> {
    const DISTANCES: [f32; 4] = [0.05, 1.0, 1e3, 1e11];
    let mut rays = Vec::new();
    for index in 0..60 {
        let origin = random_point(Stream(2), index) * DISTANCES[index as usize % DISTANCES.len()];
        let direction = if index % 5 == 0 {
            Vec3::X
        } else {
            0.05 * random_point(Stream(3), index) - origin
        };
        rays.push(Ray::new(origin, direction));
    }
    rays
}

/// Reads a grid, and checks that `rays` get through it on the CPU.
fn read_and_cast(mut bytes: Vec<u8>, rays: &[Ray]) -> Result<Arc<RayGrid>, FileError> {
    fix_checksum(&mut bytes);
    let grid = Arc::new(raygrid::read(&File::new("a.raygrid", bytes))?.grid);
    let scene = Scene::new(vec![Instance::new(grid.clone(), Affine3A::IDENTITY)]).unwrap();

    for outcome in scene.cast_batch(rays, HitQuery::Nearest, ALL_LAYERS) {
        assert!(outcome.hit().is_ok());
    }
    for ray in rays {
        assert!(scene.cast_all(ray, ALL_LAYERS, |_| true).is_ok());
    }
    Ok(grid)
}

/// Checks that on every device, `rays` hit only triangles that `grids` have. The grids are spread
/// over all layers, so that fewer of them hide each other.
fn cast_on_each_device(grids: Vec<Arc<RayGrid>>, rays: &[Ray]) {
    let mut instances = Vec::new();
    for (index, grid) in grids.into_iter().enumerate() {
        instances.push(Instance {
            layers: 1 << (index % LAYER_COUNT),
            ..Instance::new(grid, Affine3A::IDENTITY)
        });
    }
    let scene = Scene::new(instances).unwrap();

    for device in devices() {
        let mut caster = GpuCaster::new(device).unwrap();
        let mut gpu_scene = GpuScene::new(device).unwrap();
        gpu_scene.update(&scene).unwrap();

        for layer in 0..LAYER_COUNT {
            let outcomes = caster.cast(&gpu_scene, rays, HitQuery::Nearest, 1 << layer);
            for outcome in outcomes.unwrap() {
                if let Some(hit) = outcome.hit().unwrap() {
                    let mesh = scene.instances()[hit.instance as usize].grid.mesh();
                    assert!((hit.triangle as usize) < mesh.indices().len());
                }
            }
        }
    }
}

#[test]
fn a_ray_grid_is_refused_or_safe_for_rays_on_every_back_end() {
    let mut grids = Vec::new();
    let mut damage_messages = BTreeSet::new();
    for triangle_count in [0, 1, 12, 90] {
        let rays = test_rays();
        let valid = grid_file(triangle_count);
        for result in fuzz(&valid, MIB, move |bytes| read_and_cast(bytes, &rays)) {
            match result {
                Ok(grid) => grids.push(grid),
                Err(message) if message.contains("the grid is damaged") => {
                    damage_messages.insert(message);
                }
                Err(_) => {}
            }
        }
    }
    // The mutations have to reach many of the checks of a grid.
    assert!(damage_messages.len() >= 10, "{damage_messages:?}");

    cast_on_each_device(grids, &test_rays());
}
