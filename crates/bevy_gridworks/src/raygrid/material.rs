//! Lets a material bind the scene. Start at [`RayGridMaterialPlugin`].
//!
//! `render/materials.rs` puts buffers behind the handles of [`RaySceneBuffers`], and says when it
//! has replaced them. Bevy renews a material's bind group only when the material changes, so each
//! one is then marked as changed.

use super::sets::RayGridSystems;
use crate::core::channel::{Channel, Work, add_channel, has_responses};
use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::render::storage::ShaderBuffer;
use std::convert::Infallible;
use std::marker::PhantomData;

/// The handles by which a material binds the scene, in the order of their bindings.
///
/// [`RayGridMaterialPlugin`] puts the buffers behind them, and has an example. Those exist only on
/// the GPU, and not in `Assets<ShaderBuffer>`.
#[non_exhaustive]
pub struct RaySceneBuffers;

impl RaySceneBuffers {
    /// The tree over the targets' boxes, for the first binding, which is 100 by default.
    pub const TREE: Handle<ShaderBuffer> = uuid_handle!("9d60841b-baac-464d-80fe-64ac49b5e621");
    /// Each target's transform and grid, for the second binding.
    pub const PLACEMENTS: Handle<ShaderBuffer> =
        uuid_handle!("7957ae49-5788-4e26-8f94-62476dc8dbc6");
    /// The grids' voxel maps and lists of triangles, for the third binding.
    pub const WORDS: Handle<ShaderBuffer> = uuid_handle!("a394933d-4c28-48e8-867c-5baf65b389b6");
    /// The grids' cells, for the fourth binding.
    pub const CELLS: Handle<ShaderBuffer> = uuid_handle!("b6bfed87-4f37-4276-8c3a-c6cc322b424c");
    /// The grids' triangles, for the fifth binding.
    pub const TRIANGLES: Handle<ShaderBuffer> =
        uuid_handle!("c5955429-8074-4cf2-bc49-e44c426c7805");
}

/// Lets the material `M` cast rays at every [`RayTarget`](super::RayTarget). Add it with
/// [`RayGridPlugin`](super::RayGridPlugin), once for each type of material.
///
/// It keeps the scene on the GPU, behind the handles of [`RaySceneBuffers`]. The material binds
/// those from 100 on, and its shader imports `gridworks::raygrid`:
///
/// ```
/// # use bevy::prelude::*;
/// use bevy::render::render_resource::AsBindGroup;
/// use bevy::render::storage::ShaderBuffer;
/// use bevy_gridworks::raygrid::{RayGridMaterialPlugin, RaySceneBuffers};
///
/// #[derive(Asset, TypePath, AsBindGroup, Clone)]
/// struct Sunlit {
///     #[storage(100, read_only)]
///     tree: Handle<ShaderBuffer>,
///     #[storage(101, read_only)]
///     placements: Handle<ShaderBuffer>,
///     #[storage(102, read_only)]
///     words: Handle<ShaderBuffer>,
///     #[storage(103, read_only)]
///     cells: Handle<ShaderBuffer>,
///     #[storage(104, read_only)]
///     triangles: Handle<ShaderBuffer>,
/// }
///
/// impl Material for Sunlit {
///     fn fragment_shader() -> bevy::shader::ShaderRef {
///         "sunlit.wgsl".into()
///     }
/// }
///
/// fn plugin(app: &mut App) {
///     app.add_plugins(MaterialPlugin::<Sunlit>::default());
///     app.add_plugins(RayGridMaterialPlugin::<Sunlit>::default());
/// }
///
/// let material = Sunlit {
///     tree: RaySceneBuffers::TREE,
///     placements: RaySceneBuffers::PLACEMENTS,
///     words: RaySceneBuffers::WORDS,
///     cells: RaySceneBuffers::CELLS,
///     triangles: RaySceneBuffers::TRIANGLES,
/// };
/// ```
///
/// ```wgsl
/// #import bevy_pbr::forward_io::VertexOutput
/// #import gridworks::raygrid::{RayGridRay, raygrid_any, raygrid_is_hit}
///
/// const ALL_LAYERS: u32 = 0xffffffffu;
///
/// @fragment
/// fn fragment(in: VertexOutput) -> @location(0) vec4f {
///     let to_the_sun = RayGridRay(in.world_position.xyz, 0.01, vec3(0.0, 1.0, 0.0), 1000.0);
///     let is_shaded = raygrid_is_hit(raygrid_any(to_the_sun, ALL_LAYERS));
///     return vec4(vec3(select(1.0, 0.1, is_shaded)), 1.0);
/// }
/// ```
///
/// The material sees targets move in the same frame. When the scene outgrows its buffers, or drops
/// most of its grids, it gets new ones. The material then goes on seeing the whole of the last
/// scene for a frame or two, until this plugin has marked every `M` as changed.
///
/// The device must bind these five storage buffers on top of Bevy's own. A `Material2d` and an
/// `ExtendedMaterial` bind them in the same way, but a bindless material cannot.
pub struct RayGridMaterialPlugin<M: Asset>(PhantomData<M>);

impl<M: Asset> Default for RayGridMaterialPlugin<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M: Asset> Plugin for RayGridMaterialPlugin<M> {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<MaterialBindings>() {
            add_material_bindings(app);
        }
        app.add_systems(
            PreUpdate,
            mark_materials_changed::<M>
                .in_set(RayGridSystems::Receive)
                .after(receive_replacements)
                .run_if(resource_changed::<MaterialBindings>),
        );
    }
}

/// The render world's notice that it has replaced the buffers behind [`RaySceneBuffers`].
pub(super) struct BufferReplacement;

impl Work for BufferReplacement {
    type Request = Infallible;
    type Response = ();
}

/// Exists if the app has any material that binds the scene, and changes when those must bind it
/// anew.
#[derive(Resource)]
pub(super) struct MaterialBindings;

/// Adds what all types of material share.
fn add_material_bindings(app: &mut App) {
    add_channel::<BufferReplacement>(app);
    app.insert_resource(MaterialBindings).add_systems(
        PreUpdate,
        receive_replacements
            .in_set(RayGridSystems::Receive)
            .run_if(has_responses::<BufferReplacement>),
    );
}

fn receive_replacements(
    channel: Res<Channel<BufferReplacement>>,
    mut bindings: ResMut<MaterialBindings>,
) {
    channel.take_responses();
    bindings.set_changed();
}

fn mark_materials_changed<M: Asset>(mut materials: ResMut<Assets<M>>) {
    // To be borrowed for changing is all that it takes.
    for _material in materials.iter_mut() {}
}
