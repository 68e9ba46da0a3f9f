//! The game that `scripts/check-adoption` builds outside this repository.
//!
//! It gives each job a little work from the assets that the script writes. It exits with success
//! once each job has given a right result, and with failure at the first error.

use bevy::app::ScheduleRunnerPlugin;
use bevy::camera::RenderTarget;
use bevy::diagnostic::DiagnosticsStore;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy_gridworks::prelude::*;
use std::time::Duration;

/// The game fails if its results take longer than this.
const TIMEOUT: Duration = Duration::from_secs(300);

const SITE_LABEL: u32 = 7;

/// How far above the floor the ray starts.
const RAY_HEIGHT: f32 = 3.0;

fn main() -> AppExit {
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(30));
    App::new()
        .add_plugins((DefaultPlugins.build().add(runner), GridworksPlugins))
        .add_systems(Startup, (spawn_camera, spawn_work))
        .add_systems(Update, exit_when_decided)
        .run()
}

fn spawn_camera(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let picture = Image::new_target_texture(128, 128, TextureFormat::Rgba8UnormSrgb, None);
    commands.spawn((
        Camera3d::default(),
        RenderTarget::Image(images.add(picture).into()),
        Transform::from_xyz(4.0, 20.0, 20.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn spawn_work(mut commands: Commands, assets: Res<AssetServer>) {
    commands.insert_resource(GridworksSettingsFile(assets.load("gridworks.ron")));

    commands.spawn(VoxelCloud(assets.load("scan.vlod")));
    commands.spawn(VoxelCloud(assets.load("scan.xyz")));

    commands.spawn((
        VoxelVolume(assets.load("yard.volume.ron")),
        FloodOutline::default(),
    ));

    for z in [0.0, 5.0] {
        commands.spawn((BroadphaseBox::cube(1.0), Transform::from_xyz(0.0, 0.0, z)));
    }

    let sites = [FieldSite::new(Vec2::splat(8.0), SITE_LABEL)];
    let field = DistanceField::from_points(UVec2::splat(16), sites);
    commands.spawn(field.with_outputs(FieldOutputs::ALL));

    let ray = Ray3d::new(Vec3::Y * RAY_HEIGHT, Dir3::NEG_Y);
    commands.spawn(RayTarget(assets.load("floor.raygrid")));
    commands.spawn(RayBatch::new([ray]));
}

/// What the five jobs have produced so far.
#[derive(SystemParam)]
struct Results<'w, 's> {
    clouds: Query<'w, 's, &'static VoxelCloudInfo>,
    volumes: Query<'w, 's, (&'static VolumeVoxels, &'static VolumeProgress)>,
    fields: Query<'w, 's, &'static DistanceFieldValues>,
    batches: Query<'w, 's, &'static RayBatchHits>,
    overlaps: Res<'w, Overlaps>,
    diagnostics: Res<'w, DiagnosticsStore>,
}

impl Results<'_, '_> {
    /// Both clouds have their three points, and all six are drawn.
    fn are_clouds_drawn(&self) -> bool {
        let drawn_path = VoxelLodPlugin::DRAWN_SAMPLES;
        let Some(drawn) = self.diagnostics.get_measurement(&drawn_path) else {
            return false;
        };
        let point_counts: Vec<_> = self.clouds.iter().map(|info| info.point_count).collect();
        point_counts == [3, 3] && drawn.value == 6.0
    }

    fn is_volume_drawn(&self) -> bool {
        let Ok((voxels, progress)) = self.volumes.single() else {
            return false;
        };
        voxels.top(IVec2::ONE) == Some(1) && progress.triangles_in_view > 0
    }

    /// The two boxes are a pair, which only the settings file makes them.
    fn are_boxes_paired(&self) -> bool {
        self.overlaps.len() == 1
    }

    fn is_field_flooded(&self) -> bool {
        let Ok(values) = self.fields.single() else {
            return false;
        };
        let sample = values.at(Vec3::X * 4.0);
        sample.is_some_and(|sample| sample.label == SITE_LABEL)
    }

    fn is_floor_hit(&self) -> bool {
        let Ok(batch) = self.batches.single() else {
            return false;
        };
        let mut hits = batch.hits.iter().flatten();
        hits.any(|hit| hit.distance == RAY_HEIGHT)
    }
}

fn exit_when_decided(
    results: Results,
    time: Res<Time<Real>>,
    mut errors: MessageReader<GridworksError>,
    mut exit: MessageWriter<AppExit>,
) {
    let checks = [
        ("lod", results.are_clouds_drawn()),
        ("volume", results.is_volume_drawn()),
        ("broadphase", results.are_boxes_paired()),
        ("flood", results.is_field_flooded()),
        ("raygrid", results.is_floor_hit()),
    ];
    let error_count = errors.read().count();

    let outcome = if error_count > 0 || time.elapsed() > TIMEOUT {
        AppExit::error()
    } else if checks.iter().all(|&(_, is_right)| is_right) {
        AppExit::Success
    } else {
        return;
    };
    println!("{checks:?}");
    exit.write(outcome);
}
