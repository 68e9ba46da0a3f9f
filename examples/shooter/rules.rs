//! What all parts of the game share: its layers, the steps of a frame, health and the score.

use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::RayScene;

pub const LEVEL: RayLayers = RayLayers(1 << 0);
pub const FIGURES: RayLayers = RayLayers(1 << 1);

/// How long a figure stays down.
const SECONDS_DOWN: f32 = 6.0;

/// The steps of a frame, in their order. They begin once the level can be hit.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Decide,
    Act,
    Walk,
    Shoot,
    Show,
}

/// It is there from when every target is in the scene. Before that, figures would fall through the
/// floor.
#[derive(Resource)]
pub struct Playing;

#[derive(Resource, Default)]
pub struct Score {
    pub guards_down: u32,
    pub headshots: u32,
}

#[derive(Component)]
pub struct Health {
    pub left: u32,
    pub full: u32,
    seconds_down: f32,
}

impl Health {
    pub fn new(full: u32) -> Self {
        Self {
            left: full,
            full,
            seconds_down: 0.0,
        }
    }

    pub fn is_down(&self) -> bool {
        self.left == 0
    }
}

pub fn plugin(app: &mut App) {
    let steps = (Step::Decide, Step::Act, Step::Walk, Step::Shoot, Step::Show);
    app.init_resource::<Score>()
        .configure_sets(Update, steps.chain().run_if(resource_exists::<Playing>))
        .add_systems(Update, start.run_if(not(resource_exists::<Playing>)))
        .add_systems(Update, recover.in_set(Step::Act));
}

fn start(
    mut commands: Commands,
    targets: Query<Entity, (With<MeshRayTarget>, With<Mesh3d>)>,
    scene: Res<RayScene>,
) {
    let placed = scene.entities();
    if targets.iter().all(|target| placed.contains(&target)) {
        commands.insert_resource(Playing);
    }
}

fn recover(mut figures: Query<&mut Health>, time: Res<Time>) {
    for mut health in &mut figures {
        if health.is_down() {
            health.seconds_down += time.delta_secs();
        }
        if health.seconds_down > SECONDS_DOWN {
            *health = Health::new(health.full);
        }
    }
}
