//! Holds the trees that a GPU builds and refits to those of the CPU.

use super::input::BufferTriangles;
use super::rows::NODE_ROWS;
use crate::box_tree::node::{BoxNode, Child};
use crate::gpu::scene::GpuScene;
use crate::moving::gpu::layout::MovingLayout;
use crate::moving::mesh::MovingMesh;
use crate::moving::posable::PosableMesh;
use crate::scene::instance::Instance;
use crate::scene::snapshot::Scene;
use glam::{Affine3A, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_gpu::testing::devices;
use gridworks_gpu::{AnyDevice, Buffer, BufferSlice, Device};
use std::sync::Arc;

/// Triangles in a flat box, many of which are equal.
fn triangles(count: u32) -> Arc<[[Vec3; 3]]> {
    let point = |stream, index: u32| {
        Vec3::from([0, 1, 2].map(|axis| Stream(stream).unit(3 * index + axis) as f32))
    };
    let corner =
        |index, stream| point(1, index) * Vec3::new(90.0, 3.0, 20.0) + point(stream, index);
    let triangle = |index: u32| [2, 3, 4].map(|stream| corner(index.max(count / 8), stream));
    (0..count).map(triangle).collect()
}

/// The nodes in a GPU's cells, and the root of the one mesh there. With `corners`, its triangles
/// come from a buffer.
fn gpu_nodes(device: &AnyDevice, mesh: &MovingMesh, corners: &[Vec3]) -> (Vec<BoxNode>, Child) {
    let scene = Scene::new(vec![Instance::moving(mesh.clone())]).unwrap();
    let buffer = Buffer::from_slice(device, "test.corners", corners).unwrap();
    let mut buffers = Vec::new();
    if !corners.is_empty() {
        let vertices = BufferSlice::new(&*buffer, corners.len() as u32);
        buffers.push((0, BufferTriangles::new(vertices)));
    }

    let mut gpu_scene = GpuScene::new(device).unwrap();
    let submitted = device.submit(|recorder| gpu_scene.record_update(recorder, &scene, &buffers));
    submitted.unwrap();

    let layout = MovingLayout::new(device, &scene.data, &buffers).unwrap();
    let place = layout.places[0];
    let mut nodes = vec![BoxNode::EMPTY; place.first_vertex as usize / NODE_ROWS];
    let cells = gpu_scene.buffers()[3];
    device
        .read(cells, 0, bytemuck::cast_slice_mut(&mut nodes))
        .unwrap();
    (nodes, Child(place.root))
}

fn assert_same_tree(found: &[BoxNode], found_root: Child, expected: &[BoxNode]) {
    let mut pending = vec![(found_root, Child::ROOT)];
    while let Some((found_child, expected_child)) = pending.pop() {
        if found_child.is_leaf() || expected_child.is_leaf() {
            assert_eq!(found_child, expected_child);
            continue;
        }
        let found = &found[found_child.node_index()];
        let expected = &expected[expected_child.node_index()];
        assert_eq!(found.low, expected.low);
        assert_eq!(found.high, expected.high);
        pending.extend(found.children.into_iter().zip(expected.children));
    }
}

#[test]
fn a_gpu_builds_the_tree_of_the_cpu() {
    for count in [0, 1, 2, 5, 6, 10, 257, 5000] {
        let mut triangles = triangles(count).to_vec();
        if count > 5 {
            triangles[3][1].y = f32::NAN;
            triangles[4] = [Vec3::splat(1e9); 3];
        }
        let transform = Affine3A::from_translation(Vec3::new(-40.0, 7.0, 0.3));
        let mesh = MovingMesh::from_triangles(triangles.clone().into(), transform).unwrap();
        for device in devices() {
            let (nodes, root) = gpu_nodes(device, &mesh, triangles.as_flattened());
            assert_same_tree(&nodes, root, &mesh.tree().nodes);
        }
    }
}

#[test]
fn a_gpu_refits_the_tree_of_the_cpu() {
    for count in [1, 5, 3000] {
        let rest = TriangleMesh::from_triangles(&triangles(count)).unwrap();
        let posable = Arc::new(PosableMesh::new(rest, Vec::new(), Vec::new()).unwrap());
        // Its products are exact, however a device fuses them.
        let joint = Affine3A::from_scale(Vec3::new(2.0, -0.5, 4.0));
        let mesh = MovingMesh::posed(posable, vec![joint], &[]).unwrap();
        for device in devices() {
            let (nodes, root) = gpu_nodes(device, &mesh, &[]);
            assert_same_tree(&nodes, root, &mesh.tree().nodes);
        }
    }
}
