//! Triangles in a caller's GPU buffers, held to a grid over the same triangles.

use crate::backends::{assert_like_cpu, expect_hit};
use crate::shapes::{Triangle, grid_of, quad, random_point, random_triangle};
use glam::{Affine3A, Vec3};
use gridworks_core::random::Stream;
use gridworks_gpu::testing::{baseline_device, devices};
use gridworks_gpu::{Buffer, BufferSlice, Count, Device, GpuError};
use gridworks_raygrid::{
    ALL_LAYERS, BufferTriangles, GpuCaster, GpuScene, HitQuery, Instance, MovingMesh, Outcome, Ray,
    RayGridError, Scene, TriangleCopier, TriangleCopy, TriangleSummary,
};

fn place() -> Affine3A {
    Affine3A::from_rotation_x(0.3) * Affine3A::from_scale(Vec3::new(-1.5, 1.0, 0.7))
}

fn triangles(stream: u64, count: u32) -> Vec<Triangle> {
    let triangle = |index| random_triangle(Stream(stream), index, 0.1);
    (0..count).map(triangle).collect()
}

fn rays() -> Vec<Ray> {
    let ray = |index| {
        Ray::new(
            random_point(Stream(1), index),
            random_point(Stream(2), index),
        )
    };
    (0..2000).map(ray).collect()
}

/// A floor, and a rigid instance of `triangles`.
fn expected_scene(triangles: &[Triangle]) -> Scene {
    let floor = Instance::new(grid_of(&quad(1, -0.5)), Affine3A::IDENTITY);
    Scene::new(vec![floor, Instance::new(grid_of(triangles), place())]).unwrap()
}

/// A floor, and an instance whose triangles come from a buffer.
struct Fixture<D: Device> {
    device: D,
    scene: Scene,
    gpu_scene: GpuScene<D>,
    caster: GpuCaster<D>,
}

impl<D: Device> Fixture<D> {
    fn new(device: &D) -> Self {
        let mut instances = expected_scene(&[]).instances().to_vec();
        instances[1] = Instance::moving(MovingMesh::from_triangles([].into(), place()).unwrap());
        Self {
            device: device.clone(),
            scene: Scene::new(instances).unwrap(),
            gpu_scene: GpuScene::new(device).unwrap(),
            caster: GpuCaster::new(device).unwrap(),
        }
    }

    fn build(&mut self, instance: u32, triangles: BufferTriangles<D>) -> Result<(), RayGridError> {
        let buffers = [(instance, triangles)];
        self.device.submit(|recorder| {
            self.gpu_scene
                .record_update(recorder, &self.scene, &buffers)
        })
    }

    fn summary(&self) -> TriangleSummary {
        self.gpu_scene.triangle_summaries()[0].read(1).unwrap()[0]
    }

    fn cast(&mut self, rays: &[Ray]) -> Vec<Outcome> {
        let query = HitQuery::Nearest;
        let result = self.caster.cast(&self.gpu_scene, rays, query, ALL_LAYERS);
        result.unwrap()
    }

    fn assert_holds(&mut self, triangles: &[Triangle]) {
        let rays = rays();
        let outcomes = self.cast(&rays);
        assert_like_cpu(&outcomes, &expected_scene(triangles), &rays, ALL_LAYERS);
    }

    fn copy(&self, triangles: &BufferTriangles<D>) -> TriangleCopy {
        let mut copier = TriangleCopier::new(&self.device).unwrap();
        let mut word_count = 0;
        let submitted = self.device.submit(|recorder| {
            word_count = copier.record(recorder, triangles)?;
            Ok::<_, RayGridError>(())
        });
        submitted.unwrap();
        TriangleCopy::from_words(&copier.words().read(word_count).unwrap())
    }
}

fn follow_changing_triangles<D: Device>(device: &D) {
    let mut fixture = Fixture::new(device);
    for (stream, count) in [(3, 700), (4, 700), (5, 3000), (6, 0), (7, 1)] {
        let triangles = triangles(stream, count);
        let buffer = Buffer::from_slice(device, "test.corners", triangles.as_flattened()).unwrap();
        let input = BufferTriangles::new(BufferSlice::new(&*buffer, 3 * count));
        fixture.build(1, input).unwrap();
        fixture.assert_holds(&triangles);
        assert_eq!(fixture.summary(), TriangleSummary::default());
    }
}

#[test]
fn rays_follow_triangles_that_change_in_every_frame() {
    devices().iter().for_each(follow_changing_triangles);
    follow_changing_triangles(baseline_device());
}

#[test]
fn indices_strides_and_a_stored_count_are_heeded() {
    let triangles = triangles(8, 400);
    // The vertices lie backwards, at word 2 of structs of 7 words.
    let mut structs = vec![[f32::NAN; 7]; 1200];
    for (item, corner) in structs.iter_mut().rev().zip(triangles.as_flattened()) {
        item[2..5].copy_from_slice(&corner.to_array());
    }

    for device in devices() {
        let mut fixture = Fixture::new(device);
        let vertices = Buffer::from_slice(device, "test.vertices", &structs).unwrap();
        for (stored_count, count, excess_count) in [(902, 300, 0), (2, 0, 0), (1207, 400, 7)] {
            // The count comes first in the buffer of the indices.
            let words: Vec<u32> = [stored_count].into_iter().chain((0..1200).rev()).collect();
            let words = Buffer::from_slice(device, "test.indices", &words).unwrap();
            let stored = Count::Indirect {
                storage: &*words,
                word: 0,
                max: 1200,
            };
            let vertices = BufferSlice::new(&*vertices, 1200)
                .with_offset(8)
                .with_stride(28);
            let indices = BufferSlice::new(&*words, stored).with_offset(4);
            let input = BufferTriangles::indexed(vertices, indices);

            fixture.build(1, input).unwrap();
            fixture.assert_holds(&triangles[..count]);
            assert_eq!(fixture.summary().excess_count, excess_count);
            assert_eq!(fixture.summary().check().is_ok(), excess_count == 0);
            let copy = fixture.copy(&input);
            assert_eq!(*copy.triangles, triangles[..count]);
            assert_eq!(copy.summary, fixture.summary());
        }
    }
}

#[test]
fn bad_triangles_are_counted_and_hit_nothing() {
    let mut good = triangles(9, 300);
    let mut corners = good.as_flattened().to_vec();
    let mut indices = Vec::from_iter(0..900u32);
    corners[0].x = f32::NAN;
    corners[31].y = f32::NEG_INFINITY;
    corners[62].z = 3e12;
    indices[93] = 900;
    indices[899] = u32::MAX;
    // A triangle whose corners are one point is no fault.
    corners[300..303].fill(Vec3::ZERO);
    for index in [0, 10, 20, 31, 100, 299] {
        good[index] = [Vec3::ZERO; 3];
    }

    for device in devices() {
        let mut fixture = Fixture::new(device);
        let vertices = Buffer::from_slice(device, "test.vertices", &corners).unwrap();
        let indices = Buffer::from_slice(device, "test.indices", &indices).unwrap();
        let vertices = BufferSlice::new(&*vertices, 900);
        let input = BufferTriangles::indexed(vertices, BufferSlice::new(&*indices, 900));
        fixture.build(1, input).unwrap();
        fixture.assert_holds(&good);

        let error = Err(RayGridError::BadTriangles { bad_count: 5 });
        assert_eq!(fixture.summary().check(), error);
        let copy = fixture.copy(&input);
        assert_eq!(copy.summary.check(), error);

        let mesh = MovingMesh::from_triangles(copy.triangles, place()).unwrap();
        assert_eq!(mesh.check(), error);
        let floor = fixture.scene.instances()[0].clone();
        let on_cpu = Scene::new(vec![floor, Instance::moving(mesh)]).unwrap();
        assert_like_cpu(&fixture.cast(&rays()), &on_cpu, &rays(), ALL_LAYERS);
    }
}

#[test]
fn a_buffer_that_does_not_fit_is_refused_and_changes_nothing() {
    let device = &devices()[0];
    let mut fixture = Fixture::new(device);
    let corners = quad(1, 0.5);
    let buffer = Buffer::from_slice(device, "test.corners", corners.as_flattened()).unwrap();
    let input = |count: u32| BufferTriangles::new(BufferSlice::new(&*buffer, count));
    fixture.build(1, input(6)).unwrap();

    let error = fixture.build(1, input(9)).unwrap_err();
    assert!(matches!(
        error,
        RayGridError::Gpu(GpuError::ShortBuffer { .. })
    ));
    let error = fixture.build(1, input(u32::MAX)).unwrap_err();
    assert!(matches!(error, RayGridError::TooManyTriangles { .. }));
    for index in [0, 2] {
        let error = fixture.build(index, input(6));
        assert_eq!(error, Err(RayGridError::MisplacedBuffer { index }));
    }

    let outcomes = fixture.cast(&[Ray::new(Vec3::new(0.1, 3.0, 0.2), Vec3::NEG_Y)]);
    assert_eq!(expect_hit(&outcomes[0]).instance, 1);
}
