//! Casts rays against meshes, through irregular grids that the asset processor can bake.
//!
//! Give entities a [`RayTarget`], which loads a file, or a [`MeshRayTarget`], which uses their
//! `Mesh3d` in whatever pose it has. A [`BufferRayTarget`] has triangles in your own GPU buffers.
//! Then cast in one of four ways:
//!
//! | Way | Runs | Result |
//! |---|---|---|
//! | [`RayGridCast`] | In your system | One ray's hits, at once |
//! | [`RayBatch`] | Where [`RayGridSettings::run_on`] says | [`RayBatchHits`] |
//! | [`BufferRays`] | In the render graph | Your own GPU buffer of hits |
//! | `#import gridworks::raygrid` | In your shader | A hit, for that shader to use |
//!
//! [`RaySurfaces`] gives the texture coordinates, smooth normal, material and glTF node of a hit.
//!
//! A [`ShapeQuery`] casts a sphere, a capsule or a box, tests an overlap, or finds a closest point.
//! [`RayGridShapes`], [`ShapeBatch`] and [`BufferShapes`] are the first three ways for those.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_gridworks::prelude::*;
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(RayTarget(assets.load("level.raygrid.ron")));
//! }
//!
//! fn aim(rays: RayGridCast) {
//!     if let Some(hit) = rays.nearest(Ray3d::new(Vec3::Y, Dir3::NEG_Z)) {
//!         println!("{} at {}, facing {}", hit.entity, hit.point, hit.normal);
//!     }
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, RayGridPlugin))
//!     .add_systems(Startup, spawn)
//!     .add_systems(Update, aim)
//!     .run();
//! ```
//!
//! # In shaders
//!
//! A shader that Bevy compiles can import the traversal, which [`traversal_wgsl`] describes and
//! also gives as plain text:
//!
//! ```wgsl
//! #import gridworks::raygrid::{RayGridRay, raygrid_nearest, raygrid_any, raygrid_is_hit}
//! ```
//!
//! It reads five storage buffers, at consecutive bindings that two shader defs choose:
//!
//! | Shader def | Meaning | Default |
//! |---|---|---|
//! | `RAYGRID_GROUP` | The bind group | `MATERIAL_BIND_GROUP` in a material, and otherwise 0 |
//! | `RAYGRID_BINDING` | The first binding | 100 |
//!
//! A material binds them as [`RayGridMaterialPlugin`] shows. A pass of your own binds those of
//! [`GpuRayScene`].
//!
//! # Errors
//!
//! A [`GridworksError`](crate::GridworksError) of this job downcasts to [`RayCastError`],
//! [`RayGridError`], [`MeshError`](crate::data::MeshError) or [`BufferError`](crate::BufferError).

mod asset;
pub(crate) mod batch;
mod builder;
pub(crate) mod cast;
pub(crate) mod components;
mod error;
pub(crate) mod filters;
mod gltf_labels;
mod grid_frame;
mod holes;
mod level;
mod lineage;
mod marked;
mod material;
mod meshes;
mod moving;
mod nodes;
mod origin;
mod place;
mod receive;
mod render;
mod same_step;
pub(crate) mod scene;
pub(crate) mod sets;
pub(crate) mod settings;
mod shader_import;
mod shapes;
mod submit;
mod surfaces;
mod triangles;
mod work;

#[cfg(feature = "picking")]
pub use crate::integrations::picking::{RayGridPickingPlugin, RayGridPickingSettings};
pub use asset::{RayGridAsset, RayGridLoader, RayGridProcessor, RayGridProcessorSettings};
pub use batch::{BufferRays, RayBatch, RayBatchHits};
pub use builder::RayGridBuilder;
pub use cast::{Casting, RayGridCast};
pub use components::{
    HitWhenHidden, MeshRayTarget, RayHit, RayLayers, RayMaterial, RayNodes, RayTarget,
    RayTargetPlacement,
};
pub use error::RayCastError;
pub use filters::{BackFaces, RayFilter};
pub use gridworks_raygrid::{
    ExpansionRule, GridBuilder, GridSettings, NO_OWNER, Outcome, Ray, RayFilter as BufferRayFilter,
    RayGrid, RayGridError, SCENE_BUFFER_COUNT, traversal_wgsl,
};
pub use gridworks_raygrid::{Shape as GpuShape, ShapeOutcome, ShapeQuery as GpuShapeQuery};
pub use material::{RayGridMaterialPlugin, RaySceneBuffers};
pub use moving::components::{BufferRayTarget, CpuTriangles, PosedRayTarget, ReadBack};
pub use scene::{GpuRayScene, RayScene};
pub use sets::RayGridSystems;
pub use settings::{BuildOn, RayGridSettings};
pub use shapes::components::{BufferShapes, ShapeBatch, ShapeBatchHits};
pub use shapes::query::{QueryShape, ShapeHit, ShapeQuery, ShapeQueryKind};
pub use shapes::single::RayGridShapes;
pub use surfaces::{RaySurface, RaySurfaces};

use crate::core::buffer_component::add_buffer_component;
use crate::core::changes::resubmit_when_enabled;
use crate::core::channel::{add_channel, has_responses};
use crate::core::files::report_failed_loads;
use crate::core::job::Job;
use crate::core::plugin::add_job;
use crate::core::processing::report_other_loaders;
use crate::core::site::add_placed_asset;
use bevy::asset::AssetEventSystems;
use bevy::prelude::*;
use bevy::render::RenderApp;

/// Lets systems and shaders cast rays at every [`RayTarget`]. A frame in which no target and no
/// [`RayBatch`] changes costs no cast.
///
/// With Bevy's asset processor on, each `.raygrid.ron` recipe is baked once. Otherwise its grid is
/// built as it loads. The plugin needs no renderer, but it does need transforms and assets:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), RayGridPlugin));
///
/// let ray = Ray3d::new(Vec3::Y, Dir3::NEG_Y);
/// let batch = app.world_mut().spawn(RayBatch::new([ray])).id();
/// app.update();
/// assert_eq!(app.world().get::<RayBatchHits>(batch).unwrap().hits, [None]);
/// ```
#[derive(Default)]
pub struct RayGridPlugin;

impl Plugin for RayGridPlugin {
    fn build(&self, app: &mut App) {
        add_job::<RayGridSettings, RayGridSystems>(app, Job::RayGrid);
        resubmit_when_enabled::<RayBatch>(app);
        add_channel::<work::BatchCast>(app);
        add_buffer_component::<BufferRays>(app);
        add_placed_asset::<RayTarget>(app, Job::RayGrid);
        report_failed_loads::<RayTarget>(app, Some(Job::RayGrid));
        report_other_loaders::<RayTarget, RayGridLoader>(app, Job::RayGrid);
        app.init_resource::<RayGridBuilder>();
        asset::add_asset(app);
        moving::add_systems(app);
        shader_import::add_shader_import(app);
        shapes::add_shapes(app);

        app.init_resource::<RayScene>()
            .init_resource::<marked::VisitedEntities>()
            .init_resource::<meshes::MeshBuilds>()
            .init_resource::<holes::materials::KnownMaterials>()
            .init_resource::<nodes::binding::AwaitedFiles>()
            .add_message::<AssetEvent<Mesh>>()
            .add_message::<AssetEvent<Image>>()
            .add_message::<AssetEvent<StandardMaterial>>()
            .add_observer(nodes::changes::forget_despawned_member);

        app.add_systems(
            PreUpdate,
            receive::receive_hits
                .in_set(RayGridSystems::Receive)
                .run_if(has_responses::<work::BatchCast>),
        );
        // The asset processor and the first loads begin in `Startup`.
        app.add_systems(PreStartup, builder::choose_where_to_build);
        app.configure_sets(
            PostUpdate,
            (RayGridSystems::Place, RayGridSystems::Cast)
                .chain_ignore_deferred()
                .in_set(RayGridSystems::Submit)
                .after(TransformSystems::Propagate)
                .after(AssetEventSystems),
        );
        app.add_systems(
            PostUpdate,
            (
                builder::choose_where_to_build.run_if(builder::has_choice_changed),
                builder::report_build_fallback.run_if(builder::has_build_fallen_back),
                meshes::build_grids
                    .run_if(resource_exists::<Assets<Mesh>>)
                    .run_if(meshes::has_grids_to_build),
                nodes::binding::bind_nodes.run_if(nodes::binding::has_nodes_to_bind),
                nodes::changes::forget_stale_layouts.run_if(nodes::changes::have_members_changed),
                holes::faults::report_unread_textures
                    .run_if(on_message::<AssetEvent<RayGridAsset>>),
                moving::poses::take_poses.run_if(moving::poses::has_poses),
                moving::buffers::follow_buffers.run_if(moving::buffers::has_buffers),
                place::place_targets.run_if(place::have_targets_changed),
            )
                // A mesh is in the scene from the frame in which it gets its `RayTarget`.
                .chain()
                .in_set(RayGridSystems::Place),
        );
        app.add_systems(
            PostUpdate,
            submit::cast_batches
                .in_set(RayGridSystems::Cast)
                .run_if(submit::is_any_batch_due),
        );

        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render::add_systems(render_app);
        }
    }

    fn finish(&self, app: &mut App) {
        if let Some(images) = app.get_added_plugins::<ImagePlugin>().first() {
            let sampler = images.default_sampler.clone();
            let mut known = app
                .world_mut()
                .resource_mut::<holes::materials::KnownMaterials>();
            known.default_sampler = sampler;
        }
    }
}
