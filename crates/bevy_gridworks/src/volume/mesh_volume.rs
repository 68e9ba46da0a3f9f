//! Voxelizes the mesh of a [`MeshVolume`] in the background, and gives its entity a volume.

use super::asset::VolumeAsset;
use super::components::VoxelVolume;
use super::error::VoxelVolumeError;
use super::settings::VolumeSettings;
use crate::core::background::Background;
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::ecs::system::SystemParam;
use bevy::mesh::{PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use gridworks_bake::volume::{Class, VolumeInput, VolumeRecipe};
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_volume::{MeshGrid, Rgb, VolumeError, Voxelization};

/// Two cores voxelize this many triangles in the time that a device takes to open.
const MIN_TRIANGLES_FOR_GPU: usize = 1 << 18;

/// Turns a mesh into a voxel world, and gives its entity that as a [`VoxelVolume`].
///
/// The voxels have the id 1, and lie where the mesh would. They are made again when this or the
/// mesh changes, and edits stay where they were. Removing this leaves the volume as it is.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
///     commands.spawn(MeshVolume::new(meshes.add(Torus::default()), 0.05));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Visibility, MeshVolumeState)]
#[type_path = "bevy_gridworks::volume"]
pub struct MeshVolume {
    /// A list of triangles, which must keep its data in the main world.
    pub mesh: Handle<Mesh>,
    /// The side of a voxel, in the mesh's units. The default is 1.
    pub voxel_size: f32,
    /// Whether what the mesh encloses is solid too, as it is by default.
    pub is_filled: bool,
    /// The colour of the voxels. The default is a light grey.
    pub color: Color,
}

impl MeshVolume {
    /// A filled volume of `mesh`, in voxels of `voxel_size`.
    pub fn new(mesh: Handle<Mesh>, voxel_size: f32) -> Self {
        Self {
            mesh,
            voxel_size,
            is_filled: true,
            color: Color::srgb(0.8, 0.8, 0.8),
        }
    }
}

impl Default for MeshVolume {
    fn default() -> Self {
        Self::new(Handle::default(), 1.0)
    }
}

/// The outer error is the device's or the grid's, and the inner one the recipe's.
type VoxelizingTask = Task<Result<Result<VolumeInput, Cause>, VolumeError>>;

/// How far the voxelizing of a [`MeshVolume`] has got.
#[derive(Component, Default)]
pub(super) struct MeshVolumeState {
    /// Whether the mesh or its options have changed since a task was last started.
    is_stale: bool,
    task: Option<VoxelizingTask>,
    /// The asset that was made before. Replacing it carries the edits over.
    asset: Option<Handle<VolumeAsset>>,
}

/// A run condition: whether a volume or any mesh has changed, a mesh has come, or a task has ended.
pub(super) fn has_meshes_to_voxelize(
    volumes: Query<(Ref<MeshVolume>, &MeshVolumeState)>,
    meshes: Option<Res<Assets<Mesh>>>,
    mut events: MessageReader<AssetEvent<Mesh>>,
) -> bool {
    let has_events = events.read().count() > 0;
    let Some(meshes) = meshes else {
        return false;
    };
    volumes.iter().any(|(volume, state)| {
        let is_due = match &state.task {
            Some(task) => task.is_finished(),
            None => state.is_stale && meshes.contains(&volume.mesh),
        };
        is_due || has_events || volume.is_changed()
    })
}

pub(super) fn voxelize_meshes(
    mut volumes: Query<(Entity, Ref<MeshVolume>, &mut MeshVolumeState)>,
    meshes: Res<Assets<Mesh>>,
    mut events: MessageReader<AssetEvent<Mesh>>,
    mut voxelizer: Voxelizer,
) {
    let mut modified = HashSet::new();
    for event in events.read() {
        if let AssetEvent::Modified { id } = event {
            modified.insert(*id);
        }
    }

    for (entity, volume, mut state) in &mut volumes {
        if volume.is_changed() || modified.contains(&volume.mesh.id()) {
            state.is_stale = true;
        }
        // A task is left to finish, or a mesh that changes in every frame would never be shown.
        if let Some(task) = &mut state.task {
            let Some(result) = check_ready(task) else {
                continue;
            };
            state.task = None;
            let result = result.unwrap_or_else(|error| Err(error.into()));
            voxelizer.publish(entity, result, &mut state);
        }

        if state.is_stale
            && let Some(mesh) = meshes.get(&volume.mesh)
        {
            state.is_stale = false;
            match triangles_of(mesh) {
                Ok(triangles) => state.task = Some(voxelizer.start(triangles, &volume)),
                Err(cause) => voxelizer.publish(entity, Err(cause), &mut state),
            }
        }
    }
}

/// Starts tasks, and turns their results into assets.
#[derive(SystemParam)]
pub(super) struct Voxelizer<'w, 's> {
    commands: Commands<'w, 's>,
    assets: ResMut<'w, Assets<VolumeAsset>>,
    background: Background<'w>,
    settings: Res<'w, VolumeSettings>,
    reports: Res<'w, Reports>,
}

impl Voxelizer<'_, '_> {
    fn start(&self, mesh: TriangleMesh, volume: &MeshVolume) -> VoxelizingTask {
        let options = Voxelization {
            voxel_size: volume.voxel_size.into(),
            is_filled: volume.is_filled,
            ..default()
        };
        let [red, green, blue] = volume.color.to_srgba().to_u8_array_no_alpha();
        let class = Class {
            colors: vec![Rgb(u32::from_be_bytes([0, red, green, blue]))],
            ..default()
        };
        let recipe = VolumeRecipe {
            voxel_size: Some(options.voxel_size),
            classes: [(options.id, class)].into(),
            ..default()
        };

        let is_worth_a_gpu = mesh.indices().len() >= MIN_TRIANGLES_FOR_GPU;
        let run_on = self.settings.run_on;
        self.background
            .spawn(Job::Volume, run_on, is_worth_a_gpu, move |device| {
                let bricks = MeshGrid::new(&mesh, options)?.voxelize_on(device)?;
                Ok(recipe.with_model(bricks))
            })
    }

    /// Gives `entity` its new world. After an error, which is reported, the old one stays.
    fn publish(
        &mut self,
        entity: Entity,
        result: Result<VolumeInput, Cause>,
        state: &mut MeshVolumeState,
    ) {
        let handle = state
            .asset
            .get_or_insert_with(|| self.assets.reserve_handle());
        let inserted =
            result.and_then(|input| Ok(self.assets.insert(handle.id(), input.into())?));
        if self.reports.check(Job::Volume, entity, inserted).is_some() {
            let volume = VoxelVolume(handle.clone());
            self.commands.entity(entity).try_insert(volume);
        }
    }
}

fn triangles_of(mesh: &Mesh) -> Result<TriangleMesh, Cause> {
    let is_list = mesh.primitive_topology() == PrimitiveTopology::TriangleList;
    let positions = match mesh.try_attribute(Mesh::ATTRIBUTE_POSITION) {
        Ok(VertexAttributeValues::Float32x3(positions)) if is_list => positions,
        _ => return Err(VoxelVolumeError::MeshWithoutTriangles.into()),
    };

    let corners: Vec<u32> = match mesh.try_indices_option()? {
        Some(indices) => indices.iter().map(|index| index as u32).collect(),
        None => (0..positions.len() as u32).collect(),
    };
    let positions = bytemuck::cast_slice(positions).to_vec();
    Ok(TriangleMesh::new(
        positions,
        corners.as_chunks().0.to_vec(),
    )?)
}
