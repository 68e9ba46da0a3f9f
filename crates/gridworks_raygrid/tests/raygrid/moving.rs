//! Skins and morphs, held to rigid meshes that brute force has posed, on every back end.

use crate::backends::{
    assert_alike, assert_like_cpu, assert_same_rays_hit, cast_everywhere, expect_hit, gpus,
};
use crate::dressed::{DressedCrowd, family_scene};
use crate::shapes::{TOP_OF_PILE, grid_of, mesh_of, pile, quad, random_point};
use crate::skins::{MovingCrowd, Pose, Skin, random_place};
use glam::{Affine3A, Vec3};
use gridworks_core::random::Stream;
use gridworks_core::{MeshSurface, VertexAttributes};
use gridworks_gpu::Device;
use gridworks_gpu::testing::devices;
use gridworks_raygrid::{
    ALL_LAYERS, BackFaces, BatchBuffers, CastRequest, GpuCaster, GpuScene, HitQuery, Instance,
    MAX_MOVING_INSTANCES, MorphTarget, MovingMesh, Outcome, PosableMesh, Ray, RayGridError, Scene,
    VertexJoints,
};
use std::sync::Arc;

fn random_rays(count: u32) -> Vec<Ray> {
    let ray = |index| {
        Ray::new(
            3.0 * random_point(Stream(1), index),
            random_point(Stream(2), index),
        )
    };
    (0..count).map(ray).collect()
}

fn scene_of(meshes: &[MovingMesh]) -> Scene {
    Scene::new(meshes.iter().cloned().map(Instance::moving).collect()).unwrap()
}

fn posable(triangles: &[[Vec3; 3]], skin: Vec<VertexJoints>) -> Arc<PosableMesh> {
    Arc::new(PosableMesh::new(mesh_of(triangles), skin, Vec::new()).unwrap())
}

fn hit_count(outcomes: &[Outcome]) -> usize {
    outcomes.iter().flat_map(|one| one.hit().unwrap()).count()
}

#[test]
fn skins_are_hit_where_brute_force_poses_them() {
    let skins = [Skin::ball(3), Skin::ball(0)];
    for count in [1, 12] {
        let mut moving = Vec::new();
        let mut frozen = Vec::new();
        for index in 0..count {
            let skin = &skins[index as usize % 2];
            let pose = Pose::random(index, random_place(index + 3));
            moving.push(skin.moving(&pose));
            frozen.push(skin.frozen(&pose));
        }
        let mut rays = random_rays(4000);
        rays[7].direction = Vec3::NAN;
        for ray in rays.iter_mut().step_by(3) {
            ray.start = 0.5;
            ray.end = 3.0;
        }

        let frozen = Scene::new(frozen).unwrap();
        let nearest = cast_everywhere(&scene_of(&moving), &rays, HitQuery::Nearest);
        let any = cast_everywhere(&scene_of(&moving), &rays, HitQuery::Any);
        assert!(hit_count(&nearest[0][8..]) > 10 * count as usize);
        for (nearest, any) in nearest.iter().zip(any) {
            assert_like_cpu(nearest, &frozen, &rays, ALL_LAYERS);
            assert_same_rays_hit(nearest, &any);
        }
    }
}

#[test]
fn filters_holes_and_sides_hold_for_moving_meshes_among_rigid_ones() {
    let dressed = DressedCrowd::new(90, 4000);
    let crowd = MovingCrowd::new(&dressed.scene, family_scene);
    for back_faces in [BackFaces::Hit, BackFaces::Cull, BackFaces::AsDrawn] {
        let request = CastRequest {
            filters: &dressed.filters,
            back_faces,
            ..CastRequest::new(&dressed.rays)
        };
        let expected = crowd.frozen.cast_request(&request);
        assert!(hit_count(&expected) > 200);
        let on_cpu = crowd.moving.cast_request(&request);
        assert_alike(&on_cpu, &expected);
        for gpu in gpus() {
            assert_alike(&gpu.cast_request(&crowd.moving, &request), &expected);
        }

        let mut differing_count = 0;
        for (index, ray) in dressed.rays.iter().enumerate().take(1000) {
            let filter = request.filter_of(index);
            let nearest = crowd.moving.cast(ray, HitQuery::Nearest, filter).unwrap();
            assert_eq!(Outcome::from(nearest), on_cpu[index]);

            let accepts = |instance| instance % 4 != 0;
            let all = crowd.moving.cast_all(ray, filter, accepts).unwrap();
            let nearest = crowd
                .moving
                .cast_filtered(ray, HitQuery::Nearest, filter, accepts);
            assert_eq!(all.first().copied(), nearest.unwrap());
            let expected = crowd.frozen.cast_all(ray, filter, accepts).unwrap();
            differing_count += usize::from(all.len() != expected.len());
        }
        assert!(differing_count <= 1, "{differing_count}");
    }
}

#[test]
fn no_ray_slips_through_the_corners_or_edges_of_a_posed_mesh() {
    let skin = Skin::ball(2);
    let pose = Pose::random(1, Affine3A::from_translation(Vec3::splat(100.0)));
    let origin = Vec3::new(100.1, 100.0, 99.9);
    let mut rays = Vec::new();
    for [a, b, _] in skin.triangles(&pose) {
        rays.push(Ray::new(origin, a - origin));
        rays.push(Ray::new(origin, a.midpoint(b) - origin));
    }

    let loose = skin.posable.mesh().triangles().collect();
    let loose = MovingMesh::from_triangles(loose, pose.joints[0]).unwrap();
    for corners in skin.posable.mesh().triangles() {
        rays.push(Ray::new(
            origin,
            pose.joints[0].transform_point3(corners[0]) - origin,
        ));
    }
    for mesh in [skin.moving(&pose), loose] {
        for outcomes in cast_everywhere(&scene_of(&[mesh]), &rays, HitQuery::Nearest) {
            assert_eq!(hit_count(&outcomes), rays.len());
        }
    }
}

#[test]
fn of_equal_hits_the_first_instances_first_triangle_wins() {
    let triangles = [quad(1, 0.0); 20].concat();
    let rigid = Instance::new(grid_of(&triangles), Affine3A::IDENTITY);
    let joints = vec![Affine3A::IDENTITY];
    let posed = MovingMesh::posed(posable(&triangles, Vec::new()), joints, &[]).unwrap();
    let loose = MovingMesh::from_triangles(triangles.into(), Affine3A::IDENTITY).unwrap();

    let mut instances = vec![rigid, Instance::moving(posed), Instance::moving(loose)];
    let ray = Ray::new(Vec3::new(0.5, 2.0, -0.25), Vec3::NEG_Y);
    for _ in 0..3 {
        let scene = Scene::new(instances.clone()).unwrap();
        for outcomes in cast_everywhere(&scene, &[ray], HitQuery::Nearest) {
            let hit = expect_hit(&outcomes[0]);
            assert_eq!([hit.instance, hit.triangle / 2], [0, 0]);
        }
        instances.rotate_left(1);
    }
}

#[test]
fn a_ray_that_outlasts_its_lane_still_finds_the_nearest_hit() {
    let pile = MovingMesh::from_triangles(pile().into(), Affine3A::IDENTITY).unwrap();
    let floor = Instance::new(grid_of(&quad(2, -1.0)), Affine3A::IDENTITY);
    let scene = Scene::new(vec![floor, Instance::moving(pile)]).unwrap();
    // The second ray passes through every box of the pile, and through none of its triangles.
    let rays = [0.25, 0.75].map(|side| Ray::new(Vec3::new(side, side, 1.0), Vec3::NEG_Z));
    for outcomes in cast_everywhere(&scene, &rays, HitQuery::Nearest) {
        assert_eq!(expect_hit(&outcomes[0]).triangle, TOP_OF_PILE);
        assert_eq!(expect_hit(&outcomes[1]).instance, 0);
    }
}

#[test]
fn a_single_ray_poses_only_the_mesh_whose_joints_boxes_it_meets() {
    let skin = Skin::ball(3);
    let places = [0.0, 10.0, 20.0].map(|x| Affine3A::from_translation(x * Vec3::X));
    let meshes = places.map(|place| {
        skin.moving(&Pose {
            joints: vec![place; 5],
            morph_weights: Vec::new(),
        })
    });
    let scene = scene_of(&meshes);

    let at_the_second = Ray::new(Vec3::new(10.0, 5.0, 0.0), Vec3::NEG_Y);
    let past_a_corner = Ray::new(Vec3::new(20.98, 5.0, 0.98), Vec3::NEG_Y);
    for ray in [at_the_second, past_a_corner] {
        scene.cast(&ray, HitQuery::Nearest, ALL_LAYERS).unwrap();
    }
    assert_eq!(meshes.map(|mesh| mesh.has_tree()), [false, true, false]);
}

#[test]
fn vertices_between_or_beyond_their_joints_boxes_are_hit() {
    let joints = [-50.0, 50.0].map(|x| Affine3A::from_translation(Vec3::new(x, 20.0, 0.0)));
    // The weights blend, reach past a joint, and have a sum of 2.
    for (weights, x) in [([0.5, 0.5], 0.0), ([-1.0, 2.0], 150.0), ([0.5, 1.5], 50.0)] {
        let vertex = VertexJoints {
            joints: [0, 1, 0, 0],
            weights: [weights[0], weights[1], 0.0, 0.0],
        };
        let mesh = posable(&quad(1, 0.0), vec![vertex; 6]);
        let scene = scene_of(&[MovingMesh::posed(mesh, joints.to_vec(), &[]).unwrap()]);
        let ray = Ray::new(Vec3::new(x + 0.3, 100.0, 0.1), Vec3::NEG_Y);
        for outcomes in cast_everywhere(&scene, &[ray], HitQuery::Nearest) {
            let height = 20.0 * (weights[0] + weights[1]);
            assert_eq!(expect_hit(&outcomes[0]).distance, 100.0 - height);
        }
    }
}

#[test]
fn each_batch_of_a_submission_meets_the_poses_that_were_recorded_before_it() {
    let skins = [Skin::ball(2), Skin::ball(1)];
    let mesh = |skin: usize, seed| skins[skin].moving(&Pose::random(seed, random_place(seed)));
    let still = mesh(0, 1);
    let wall = Instance::new(grid_of(&quad(0, 0.0)), Affine3A::IDENTITY);
    // Meshes stay, change, come, outgrow their room, shift and go.
    let scenes = [
        scene_of(&[still.clone(), mesh(1, 2)]),
        scene_of(&[still.clone(), mesh(1, 3)]),
        scene_of(&[still.clone(), mesh(1, 3), mesh(0, 4), mesh(0, 5)]),
        scene_of(&[mesh(1, 6), still.clone(), mesh(0, 4)]),
        Scene::new(vec![wall.clone(), Instance::moving(still.clone())]).unwrap(),
        Scene::new(vec![wall]).unwrap(),
        scene_of(&[still]),
    ];
    let rays = random_rays(600);
    let request = CastRequest::new(&rays);

    for device in devices() {
        let mut caster = GpuCaster::new(device).unwrap();
        let mut gpu_scene = GpuScene::new(device).unwrap();
        let mut buffers = scenes
            .each_ref()
            .map(|_| BatchBuffers::new(device).unwrap());
        let submitted = device.submit(|recorder| {
            for (scene, buffers) in scenes.iter().zip(&mut buffers) {
                gpu_scene.record_update(recorder, scene, &[])?;
                caster.record(recorder, &gpu_scene, &buffers.upload(&request)?)?;
            }
            Ok::<_, RayGridError>(())
        });
        submitted.unwrap();

        for (scene, buffers) in scenes.iter().zip(&buffers) {
            let outcomes = buffers.outcomes().read(rays.len()).unwrap();
            assert_like_cpu(&outcomes, scene, &rays, ALL_LAYERS);
        }
    }
}

#[test]
fn the_smooth_normal_of_a_pose_is_morphed_and_then_turned() {
    let mesh = mesh_of(&quad(1, 0.0));
    let tilt = MorphTarget {
        positions: vec![Vec3::ZERO; 6],
        normals: vec![Vec3::X; 6],
    };
    let attributes = VertexAttributes {
        normals: vec![Vec3::Y; 6],
        ..VertexAttributes::default()
    };
    let surface = MeshSurface::new(mesh.indices().to_vec(), attributes).unwrap();
    let mesh = Arc::new(PosableMesh::new(mesh, Vec::new(), vec![tilt]).unwrap());
    let joint = Affine3A::from_rotation_y(90f32.to_radians())
        * Affine3A::from_scale(Vec3::new(2.0, 1.0, 1.0));
    let instance = Instance {
        surface: Some(Arc::new(surface)),
        ..Instance::moving(MovingMesh::posed(mesh, vec![joint], &[0.5]).unwrap())
    };

    let scene = Scene::new(vec![instance]).unwrap();
    let ray = Ray::new(Vec3::new(0.1, 1.0, 0.2), Vec3::NEG_Y);
    let hit = scene.cast(&ray, HitQuery::Nearest, ALL_LAYERS).unwrap();
    let normal = scene.surface_at(&hit.unwrap()).unwrap().normal;
    assert!(normal.abs_diff_eq(Vec3::new(0.0, 1.0, -0.25).normalize(), 1e-5));
}

#[test]
fn bad_poses_are_refused_with_their_cause() {
    let skin = Skin::ball(1);
    let error_of = |change: fn(&mut Pose)| {
        let mut pose = Pose::random(0, Affine3A::IDENTITY);
        change(&mut pose);
        MovingMesh::posed(skin.posable.clone(), pose.joints, &pose.morph_weights).err()
    };
    let too_few = RayGridError::TooFewJoints {
        count: 4,
        needed: 5,
    };
    assert_eq!(error_of(|pose| pose.joints.truncate(4)), Some(too_few));
    assert_eq!(
        error_of(|pose| pose.joints[2].translation.y = f32::NAN),
        Some(RayGridError::BadJoint { index: 2 })
    );
    assert_eq!(
        error_of(|pose| pose.morph_weights[1] = f32::INFINITY),
        Some(RayGridError::BadMorphWeight { index: 1 })
    );
    assert_eq!(
        error_of(|pose| pose.joints[1].matrix3 *= 9.9e11),
        Some(RayGridError::PoseTooFar)
    );
    // Games hide a limb by scaling its joint to nothing.
    assert_eq!(error_of(|pose| pose.joints[1].matrix3 *= 0.0), None);
}

#[test]
fn bad_skins_and_too_many_instances_are_refused() {
    let new = |skin, targets| PosableMesh::new(mesh_of(&quad(1, 0.0)), skin, targets).err();
    let mut skin = vec![VertexJoints::only(0); 6];
    skin[4].weights[1] = f32::NAN;
    let error = new(skin[..4].to_vec(), Vec::new());
    assert!(matches!(
        error,
        Some(RayGridError::WrongVertexCount { count: 4, .. })
    ));
    let error = new(skin, Vec::new());
    assert!(matches!(
        error,
        Some(RayGridError::BadVertex { index: 4, .. })
    ));

    let target = MorphTarget {
        positions: vec![Vec3::INFINITY; 6],
        normals: Vec::new(),
    };
    let error = new(Vec::new(), vec![target]);
    assert!(matches!(
        error,
        Some(RayGridError::BadVertex { index: 0, .. })
    ));

    let empty = MovingMesh::from_triangles([].into(), Affine3A::IDENTITY).unwrap();
    let count = MAX_MOVING_INSTANCES + 1;
    let error = Scene::new(vec![Instance::moving(empty); count]).err();
    assert_eq!(error, Some(RayGridError::TooManyMovingInstances { count }));
}
