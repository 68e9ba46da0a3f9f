//! Boxes of a volume as 3D images.

use super::node::Request;
use super::{VolumeSettings, VolumeVoxels};
use crate::Job;
use crate::shared::{Mailbox, Renderer, Reports};
use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages};
use gridworks_formats::Cause;

/// Keeps a 3D image filled with the ids of a box of voxels, through all edits.
///
/// The image is `R32Uint`, with 0 for air, and its axes are the voxels'. As `FieldSites::Labels`, it feeds a 3D distance field.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Filled)]
pub struct VoxelRegion {
    /// The entity of a [`VoxelVolume`](super::VoxelVolume).
    #[entities]
    pub volume: Entity,
    /// The first voxel. The box may reach outside the maps.
    pub min: IVec3,
    /// The voxels each way.
    pub size: UVec3,
    /// The image to make, such as from `Assets::reserve_handle`.
    pub image: Handle<Image>,
    /// Whether the image has its data in the main world, as a distance field needs.
    /// Without that it is filled in the render graph, which is far quicker.
    pub keeps_data: bool,
}

impl VoxelRegion {
    /// One that keeps its data.
    pub fn new(volume: Entity, min: IVec3, size: UVec3, image: Handle<Image>) -> Self {
        Self { volume, min, size, image, keeps_data: true }
    }
}

/// The revision of the volume that the image shows.
#[derive(Component, Default)]
pub(super) struct Filled(Option<u64>);

pub(super) fn fill_regions(
    mut regions: Query<(Entity, Ref<VoxelRegion>, &mut Filled)>,
    volumes: Query<Ref<VolumeVoxels>>,
    mut images: ResMut<Assets<Image>>,
    settings: Res<VolumeSettings>,
    renderer: Renderer,
    outbox: Res<Mailbox<Request>>,
    reports: Res<Reports>,
) {
    for (entity, region, mut filled) in &mut regions {
        let Ok(voxels) = volumes.get(region.volume) else {
            filled.0 = None;
            continue;
        };
        let (min, end) = (region.min.xz(), region.min.xz().saturating_add_unsigned(region.size.xz()));
        let changes = filled.0.replace(voxels.revision()).and_then(|revision| voxels.changes_since(revision));
        if !region.is_changed()
            && !voxels.is_added()
            && !renderer.has_new_device()
            && changes.is_some_and(|mut all| !all.any(|own| own.meets(min, end)))
        {
            continue;
        }
        let mut fill = || -> Result<(), Cause> {
            let limit = renderer.max_texture_side(true);
            if region.size.max_element() > limit {
                return Err(format!("the region is {}, and this device's 3D images end at {limit}", region.size).into());
            }
            let runs = voxels.region(region.min, region.size)?;
            let size = Extent3d { width: region.size.x, height: region.size.y, depth_or_array_layers: region.size.z };
            let mut image =
                Image::new_uninit(size, TextureDimension::D3, TextureFormat::R32Uint, RenderAssetUsages::all());
            image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
            if region.keeps_data || !renderer.takes_gpu_only(settings.run_on) {
                image.data = Some(bytemuck::cast_slice(&reports.timed(Job::Volume, || runs.ids::<u32>())).to_vec());
            } else {
                image.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING;
                outbox.post(Request { entity, image: region.image.clone(), runs });
                if images.get(&region.image).is_some_and(|old| old.texture_descriptor == image.texture_descriptor) {
                    return Ok(());
                }
            }
            Ok(images.insert(&region.image, image)?)
        };
        reports.check(Job::Volume, entity, fill());
    }
}
