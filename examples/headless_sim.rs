//! All five jobs without a window or a renderer, as on a server. `--backend` chooses CUDA, wgpu or
//! the CPU.
//!
//! A crowd walks through a town. It steers by a distance field and counts its bumps, and each
//! walker looks ahead with a ray.

use bevy::diagnostic::{DiagnosticsPlugin, DiagnosticsStore, FrameCount};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy_gridworks::data::{PointCloud, TriangleMesh, random::Stream};
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::RayGrid;
use bevy_gridworks::volume::{Texel, VolumeMaps, VolumeRecipe};
use clap::Parser;
use std::f32::consts::TAU;
use std::ops::Range;

const TOWN_SIDE: u32 = 1024;
const LOT_SIDE: u32 = 32;
const LOTS_PER_SIDE: u32 = TOWN_SIDE / LOT_SIDE;
/// The columns and rows of a lot that its house stands on.
const HOUSE_SPAN: Range<u32> = 10..22;
/// A walker turns away from walls that are nearer than this.
const WALL_CLEARANCE: f32 = 3.0;
const STEP_LENGTH: f32 = 0.3;

// The ids of the voxels.
const GROUND: u16 = 1;
const BUILDING: u16 = 10;

/// Simulates a crowd, and prints what each job found and took.
#[derive(Parser, Resource, Clone)]
#[command(name = "headless_sim")]
struct Arguments {
    /// auto, cuda, wgpu or cpu.
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// The card's index, from 0.
    #[arg(long)]
    card: Option<usize>,
    #[arg(long, default_value_t = 100_000)]
    walkers: u32,
    #[arg(long, default_value_t = 100)]
    steps: u32,
}

/// The unit vector along which a walker goes.
#[derive(Component)]
struct Heading(Vec3);

/// Sums over all steps so far.
#[derive(Resource, Default)]
struct Totals {
    step_count: u32,
    pair_count: usize,
    hit_count: usize,
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    let engine = (
        MinimalPlugins,
        LogPlugin::default(),
        DiagnosticsPlugin,
        TransformPlugin,
        AssetPlugin::default(),
    );
    let setup = (
        spawn_voxels,
        spawn_wall_field,
        spawn_ray_targets,
        spawn_crowd,
    );
    let step = (walk, finish.run_if(has_taken_all_steps));

    App::new()
        .add_plugins((engine, GridworksPlugins))
        .insert_resource(GridworksBackend {
            backend: arguments.backend,
            card: arguments.card,
        })
        .insert_resource(BroadphaseSettings {
            sends_messages: false,
            ..default()
        })
        .insert_resource(arguments)
        .init_resource::<Totals>()
        .add_systems(Startup, setup.chain())
        .add_systems(Update, spawn_cloud_of_voxels)
        .add_systems(
            Update,
            step.chain().run_if(any_with_component::<VoxelCloudInfo>),
        )
        .add_systems(Last, stop_at_error)
        .run()
}

fn is_house(column: UVec2) -> bool {
    let in_lot = column % LOT_SIDE;
    HOUSE_SPAN.contains(&in_lot.x) && HOUSE_SPAN.contains(&in_lot.y)
}

fn house_height(lot: UVec2) -> u32 {
    6 + Stream(1).bits(lot.x + lot.y * TOWN_SIDE) % 40
}

fn town_column(x: u32, z: u32) -> Texel {
    let column = UVec2::new(x, z);
    if is_house(column) {
        Texel::new(BUILDING, -1, house_height(column / LOT_SIDE) as i16 - 1)
    } else {
        Texel::new(GROUND, -1, -1)
    }
}

fn spawn_voxels(mut commands: Commands, assets: Res<AssetServer>) -> Result {
    let maps = VolumeMaps::from_fn([TOWN_SIDE; 2], town_column)?;
    let town = VolumeRecipe::default().with_texels([maps])?;
    commands.spawn((
        VoxelVolume(assets.add(town.into())),
        VoxelListing::default(),
    ));
    Ok(())
}

fn spawn_wall_field(mut commands: Commands) {
    let mut walls = Vec::new();
    for z in 0..TOWN_SIDE {
        for x in 0..TOWN_SIDE {
            let column = UVec2::new(x, z);
            if is_house(column) {
                walls.push(FieldSite::new(column.as_vec2(), 0));
            }
        }
    }

    let field = DistanceField {
        outputs: FieldOutputs::VALUES,
        axes: FieldAxes::Ground,
        ..DistanceField::from_points(UVec2::splat(TOWN_SIDE), walls)
    };
    let middle = TOWN_SIDE as f32 / 2.0;
    commands.spawn((field, Transform::from_xyz(middle, 0.0, middle)));
}

/// Makes each house a target for rays. All share the grid of one cube.
fn spawn_ray_targets(mut commands: Commands, assets: Res<AssetServer>) -> Result {
    let mesh = Mesh::from(Cuboid::default());
    let triangles: Vec<_> = mesh
        .triangles()?
        .map(|triangle| triangle.vertices)
        .collect();
    let grid = RayGrid::build(TriangleMesh::from_triangles(&triangles)?, &default())?;
    let cube = assets.add(grid.into());

    for z in 0..LOTS_PER_SIDE {
        for x in 0..LOTS_PER_SIDE {
            let lot = UVec2::new(x, z);
            let size = Vec3::splat(HOUSE_SPAN.len() as f32).with_y(house_height(lot) as f32);
            let middle = (lot * LOT_SIDE + LOT_SIDE / 2).as_vec2();
            commands.spawn((
                RayTarget(cube.clone()),
                Transform::from_xyz(middle.x, size.y / 2.0, middle.y).with_scale(size),
            ));
        }
    }
    Ok(())
}

fn spawn_crowd(mut commands: Commands, arguments: Res<Arguments>) {
    commands.spawn_batch((0..arguments.walkers).map(new_walker));
    commands.spawn(RayBatch {
        range: 0.0..=30.0,
        ..default()
    });
}

/// A walker somewhere in one of the streets that run along z.
fn new_walker(index: u32) -> (BroadphaseBox, Heading, Transform) {
    let street = (random(2, index) * LOTS_PER_SIDE as f32).floor();
    let x = street * LOT_SIDE as f32 + 8.0 * random(3, index);
    let z = random(4, index) * TOWN_SIDE as f32;
    let heading = Quat::from_rotation_y(random(5, index) * TAU) * Vec3::X;
    (
        BroadphaseBox::cube(0.8),
        Heading(heading),
        Transform::from_xyz(x, 1.0, z),
    )
}

/// A number from 0 to 1 that is the same in every run.
fn random(stream: u64, index: u32) -> f32 {
    Stream(stream).unit(index) as f32
}

/// Makes the town's voxels into a point cloud, once they are listed.
fn spawn_cloud_of_voxels(
    mut commands: Commands,
    listed: Single<&ListedVoxels, Added<ListedVoxels>>,
    assets: Res<AssetServer>,
) -> Result {
    let points: Vec<_> = listed[0]
        .iter()
        .map(|voxel| Vec3::new(voxel.x.into(), voxel.y.into(), voxel.z.into()))
        .collect();
    let cloud = CloudAsset::new(&PointCloud::from(points))?;
    commands.spawn(VoxelCloud(assets.add(cloud)));
    Ok(())
}

fn walk(
    mut walkers: Query<(&mut Transform, &mut Heading)>,
    walls: Single<&DistanceFieldValues>,
    sight: Single<(&mut RayBatch, &RayBatchHits)>,
    overlaps: Res<Overlaps>,
    mut totals: ResMut<Totals>,
) {
    // These are the results of the last step.
    let (mut batch, results) = sight.into_inner();
    totals.pair_count += overlaps.len();
    totals.hit_count += results.hits.iter().flatten().count();
    totals.step_count += 1;

    walkers
        .par_iter_mut()
        .for_each(|(mut transform, mut heading)| {
            if let Some(wall) = walls.at(transform.translation)
                && wall.distance < WALL_CLEARANCE
            {
                heading.0 = (heading.0 - 0.5 * wall.direction).normalize_or(Vec3::X);
            }
            let position = transform.translation + STEP_LENGTH * heading.0;
            transform.translation = position.rem_euclid(Vec3::splat(TOWN_SIDE as f32));
        });

    batch.rays.clear();
    for (transform, heading) in &walkers {
        let direction = Dir3::new_unchecked(heading.0);
        batch
            .rays
            .push(Ray3d::new(transform.translation, direction));
    }
}

fn has_taken_all_steps(totals: Res<Totals>, arguments: Res<Arguments>) -> bool {
    totals.step_count >= arguments.steps
}

fn finish(
    totals: Res<Totals>,
    frame: Res<FrameCount>,
    listed: Single<&ListedVoxels>,
    cloud: Single<&VoxelCloudInfo>,
    walls: Single<&DistanceFieldValues>,
    diagnostics: Res<DiagnosticsStore>,
    mut exit: MessageWriter<AppExit>,
) {
    let corner_distance = match walls.at(Vec3::splat(0.5)) {
        Some(wall) => wall.distance,
        None => f32::NAN,
    };
    let voxels = format!("{} voxels", listed[0].len());
    let octree = format!(
        "{} nodes and {} voxels",
        cloud.node_count, cloud.voxel_count
    );
    let distance = format!("{corner_distance:.3} from the town's corner to a wall");
    let bumps = format!("{} bumps in all", totals.pair_count);
    let sightings = format!("{} sightings of a wall in all", totals.hit_count);

    print_result(Job::Volume, &voxels, &diagnostics);
    print_result(Job::VoxelLod, &octree, &diagnostics);
    print_result(Job::Flood, &distance, &diagnostics);
    print_result(Job::Broadphase, &bumps, &diagnostics);
    print_result(Job::RayGrid, &sightings, &diagnostics);
    println!("{} steps in {} frames", totals.step_count, frame.0 + 1);
    exit.write(AppExit::Success);
}

fn print_result(job: Job, result: &str, diagnostics: &DiagnosticsStore) {
    let ms = match diagnostics.get_measurement(&job.time_path()) {
        Some(measurement) => measurement.value,
        None => 0.0,
    };
    println!("{:<10} {result}; its last run took {ms:.2} ms", job.name());
}

/// Ends the run at the first error, which the plugins have already logged.
fn stop_at_error(errors: MessageReader<GridworksError>, mut exit: MessageWriter<AppExit>) {
    if !errors.is_empty() {
        exit.write(AppExit::error());
    }
}
