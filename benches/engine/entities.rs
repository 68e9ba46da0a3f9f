//! Times the way from the transforms of moving entities to their pairs, on every route.

use crate::apps::{finish_plugins, headless_engine, stepping_app};
use crate::random::random_vector;
use crate::timing::{median, milliseconds};
use bevy::camera::visibility::VisibilitySystems;
use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_gridworks::prelude::*;
use std::time::{Duration, Instant};

/// Long enough for a device to open and to be tried.
const WARM_UP: Duration = Duration::from_secs(2);
const TIMED_FRAMES: usize = 200;

/// Each box has a cube of this side to itself on average, as in the workload `cloud-100k`.
const BOX_SPACING: f32 = 1.293;

/// How a box swings to and fro.
#[derive(Component)]
struct Swing {
    center: Vec3,
    amplitude: Vec3,
}

/// The parts of the main world's frame in which the broad phase works.
#[derive(Clone, Copy)]
enum Part {
    Receive,
    /// The fixed schedules, which get the pairs and the messages once more.
    Ticks,
    Search,
}

#[derive(Resource, Default)]
struct PartTimer {
    start: Option<Instant>,
    /// For each [`Part`], its time in each frame so far.
    ms_by_part: [Vec<f64>; 3],
}

/// Prints a line for each way to search `box_count` boxes.
///
/// Fails if the broad phase reports an error, such as a missing GPU.
pub fn measure(box_count: u32) -> Result<(), String> {
    let mut app = stepping_app((BroadphasePlugin, add_timers));
    spawn_boxes(&mut app, box_count);
    for (run_on, backend) in [
        (RunOn::SameStep, Backend::Auto),
        (RunOn::Cpu, Backend::Auto),
        (RunOn::OwnGpu, Backend::Wgpu),
    ] {
        app.world_mut().resource_mut::<BroadphaseSettings>().run_on = run_on;
        app.world_mut().resource_mut::<GridworksBackend>().backend = backend;
        time_frames(
            &format!("entities-{box_count}, {run_on:?}, {backend}"),
            &mut app,
        )?;
    }

    let mut app = rendering_app();
    spawn_boxes(&mut app, box_count);
    time_frames(&format!("entities-{box_count}, RenderGraph"), &mut app)?;
    let zone = (BroadphaseBox::sphere(10.0), BroadphaseTrigger);
    app.world_mut().spawn(zone);
    time_frames(
        &format!("entities-{box_count}, RenderGraph, one trigger"),
        &mut app,
    )
}

/// An app that renders on a thread of its own, and takes one fixed step in each update.
fn rendering_app() -> App {
    let timestep = Time::<Fixed>::default().timestep();
    let mut app = App::new();
    app.add_plugins((headless_engine(), BroadphasePlugin, add_timers));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(timestep));
    finish_plugins(&mut app);
    app
}

fn add_timers(app: &mut App) {
    app.init_resource::<PartTimer>();
    time_part(app, PreUpdate, BroadphaseSystems::Receive, Part::Receive);
    let ticks = RunFixedMainLoopSystems::FixedMainLoop;
    time_part(app, RunFixedMainLoop, ticks, Part::Ticks);
    time_part(app, PostUpdate, BroadphaseSystems::Search, Part::Search);
}

fn time_part(app: &mut App, schedule: impl ScheduleLabel, set: impl SystemSet + Copy, part: Part) {
    let start_timer = |mut timer: ResMut<PartTimer>| timer.start = Some(Instant::now());
    let stop_timer = move |mut timer: ResMut<PartTimer>| {
        if let Some(start) = timer.start {
            timer.ms_by_part[part as usize].push(milliseconds(start.elapsed()));
        }
    };
    let start_timer = start_timer
        .after(TransformSystems::Propagate)
        .after(VisibilitySystems::CalculateBounds);
    app.add_systems(schedule, (start_timer.before(set), stop_timer.after(set)));
}

fn spawn_boxes(app: &mut App, box_count: u32) {
    let boxes = (0..box_count).map(|index| swinging_box(index, box_count));
    app.world_mut().spawn_batch(boxes);
    app.add_systems(Update, swing_boxes);
}

fn time_frames(name: &str, app: &mut App) -> Result<(), String> {
    warm_up(app)?;
    app.insert_resource(PartTimer::default());
    for _ in 0..TIMED_FRAMES {
        app.update();
    }
    print_figures(name, app.world());
    Ok(())
}

fn swinging_box(index: u32, box_count: u32) -> (BroadphaseBox, Swing) {
    let swing = Swing {
        center: random_vector(0, index).as_vec3() * BOX_SPACING * (box_count as f32).cbrt(),
        amplitude: random_vector(1, index).as_vec3() - 0.5,
    };
    let size = random_vector(2, index).as_vec3() + 0.5;
    (BroadphaseBox::new(size), swing)
}

fn warm_up(app: &mut App) -> Result<(), String> {
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        app.update();
        let mut errors = app.world_mut().resource_mut::<Messages<GridworksError>>();
        let first_error = errors.drain().next();
        if let Some(error) = first_error {
            return Err(error.to_string());
        }
    }
    Ok(())
}

fn print_figures(name: &str, world: &World) {
    let ms_by_part = world.resource::<PartTimer>().ms_by_part.clone();
    let [receive_ms, ticks_ms, search_ms] = ms_by_part.map(median);
    let pair_count = world.resource::<Overlaps>().len();
    let started = world.resource::<Messages<OverlapStarted>>();
    let new_pair_count = started.iter_current_update_messages().len();
    println!(
        "{name}: {search_ms:.2} ms in Search, {receive_ms:.2} in Receive and {ticks_ms:.2} in the \
         tick; {pair_count} pairs, {new_pair_count} new"
    );
}

fn swing_boxes(mut boxes: Query<(&Swing, &mut Transform)>, time: Res<Time>) {
    let share = (4.0 * time.elapsed_secs()).sin();
    boxes.par_iter_mut().for_each(|(swing, mut transform)| {
        transform.translation = swing.center + swing.amplitude * share;
    });
}
