//! Finds every pair of entities whose boxes, spheres or capsules touch, and the nearest of them.
//!
//! Give entities a [`BroadphaseBox`]. Then read all pairs from [`Overlaps`], and hear of changes
//! through a [`BroadphaseTrigger`] or through [`OverlapStarted`] and [`OverlapEnded`]. Look for the
//! nearest bodies, or those at a place, with [`BroadphaseQuery`], and for the neighbours of all
//! with a [`NeighbourSearch`]. Boxes in your own GPU buffers go through a [`BufferSearch`].
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_gridworks::prelude::*;
//!
//! fn spawn(mut commands: Commands) {
//!     commands.spawn(BroadphaseBox::cube(1.0));
//!     commands.spawn((BroadphaseBox::sphere(1.0), Transform::from_xyz(1.0, 0.0, 0.0)));
//! }
//!
//! fn report(mut contacts: MessageReader<OverlapStarted>) {
//!     for contact in contacts.read() {
//!         println!("{:?} touch", contact.pair);
//!     }
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, BroadphasePlugin))
//!     .add_systems(Startup, spawn)
//!     .add_systems(Update, report)
//!     .run();
//! ```
//!
//! A [`GridworksError`](crate::GridworksError) of this job downcasts to [`OverlapError`],
//! [`BroadphaseError`], [`NeighbourError`] or [`BufferError`](crate::BufferError).

mod batches;
mod body;
pub(crate) mod components;
mod contacts;
pub(crate) mod error;
mod fitting;
mod gather;
mod lazy_index;
mod nearby;
mod neighbours;
pub(crate) mod overlaps;
mod pair_list;
mod queries;
mod receive;
mod render;
mod result;
mod same_step;
pub(crate) mod sets;
pub(crate) mod settings;
mod slot_writer;
pub(crate) mod slots;
mod spare_lists;
mod submit;
mod tables;
mod ticks;
mod triggers;
mod view;
mod work;

#[cfg(feature = "avian2d")]
pub use crate::integrations::avian2d;
#[cfg(feature = "avian3d")]
pub use crate::integrations::avian3d;
pub use batches::lists::NeighbourLists;
pub use batches::search::NeighbourSearch;
pub use components::{BodyShape, BroadphaseBox, BroadphaseSweep, BroadphaseTrigger, BufferSearch};
pub use contacts::FirstContact;
pub use error::OverlapError;
pub use gridworks_broadphase::neighbours as points;
pub use gridworks_broadphase::neighbours::NeighbourError;
pub use gridworks_broadphase::{Aabb, BodyFilter, BroadphaseError, PairSummary};
pub use nearby::{Nearby, Neighbour};
pub use neighbours::components::{BufferNeighbourBatch, BufferNeighbours};
pub use neighbours::passes::NeighbourPasses;
pub use overlaps::{OverlapEnded, OverlapStarted, Overlaps};
pub use queries::{BodyHit, BroadphaseQuery};
pub use sets::BroadphaseSystems;
pub use settings::BroadphaseSettings;
pub use triggers::{TriggerEntered, TriggerLeft};

use crate::core::buffer_component::add_buffer_component;
use crate::core::channel::add_channel;
use crate::core::job::Job;
use crate::core::plugin::add_job;
use bevy::camera::visibility::VisibilitySystems;
use bevy::diagnostic::{Diagnostic, DiagnosticPath, RegisterDiagnostic};
use bevy::prelude::*;
use bevy::render::RenderApp;

/// Keeps [`Overlaps`] up to date with every [`BroadphaseBox`]. A frame in which no box changes
/// costs no search.
///
/// By default the search runs on Bevy's GPU, and its pairs reach systems a few frames later.
/// [`BroadphaseSettings::run_on`] can give them within the frame instead. It needs no renderer, but
/// it does need transforms:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, TransformPlugin, BroadphasePlugin));
/// app.world_mut().spawn_batch([BroadphaseBox::cube(1.0); 3]);
/// app.update();
/// assert_eq!(app.world().resource::<Overlaps>().len(), 3);
/// ```
#[derive(Default)]
pub struct BroadphasePlugin;

impl BroadphasePlugin {
    /// The diagnostic of the bytes of changed boxes that a frame sent to the render graph.
    pub const UPLOADED_BYTES: DiagnosticPath = submit::UPLOADED_BYTES;
}

impl Plugin for BroadphasePlugin {
    fn build(&self, app: &mut App) {
        add_job::<BroadphaseSettings, BroadphaseSystems>(app, Job::Broadphase);
        add_channel::<work::PairSearch>(app);
        add_buffer_component::<BufferSearch>(app);
        neighbours::add_buffer_neighbours(app);
        slots::add_slots(app);
        batches::add_batches(app);
        ticks::add_tick_schedules(app);

        app.init_resource::<Overlaps>()
            .init_resource::<receive::Views>()
            .init_resource::<same_step::SameStepSearcher>()
            .init_resource::<submit::Routing>()
            .init_resource::<triggers::TriggerQueue>()
            .add_message::<AssetEvent<Mesh>>()
            .add_message::<OverlapStarted>()
            .add_message::<OverlapEnded>()
            .register_diagnostic(Diagnostic::new(Self::UPLOADED_BYTES).with_suffix("B"));

        app.add_systems(
            PreUpdate,
            (
                receive::receive_pairs.run_if(receive::has_pairs_to_receive),
                triggers::tell_triggers.run_if(triggers::has_triggers_to_tell),
            )
                .chain()
                .in_set(BroadphaseSystems::Receive),
        );
        app.configure_sets(
            PostUpdate,
            BroadphaseSystems::Search
                .in_set(BroadphaseSystems::Submit)
                .after(TransformSystems::Propagate)
                .after(VisibilitySystems::CalculateBounds),
        );
        app.add_systems(
            PostUpdate,
            fitting::measure_fitted
                .in_set(BroadphaseSystems::Submit)
                .in_set(VisibilitySystems::CalculateBounds)
                .run_if(any_match_filter::<fitting::NotMeasuredByBevy>),
        );
        app.add_systems(
            PostUpdate,
            (
                submit::search_frame
                    .in_set(BroadphaseSystems::Search)
                    .run_if(submit::is_search_due),
                triggers::tell_triggers
                    .in_set(BroadphaseSystems::Submit)
                    .run_if(triggers::has_triggers_to_tell),
            )
                .chain(),
        );

        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render::add_systems(render_app);
        }
    }
}
