//! The checked scene of a `.vox` file, and its voxels with y up. Start at [`read`].

use super::chunks::Contents;
use super::graph::{Instance, find_instances};
use super::materials::{VoxMaterial, palette_of};
use crate::error::Cause;
use glam::{IVec3, U8Vec3, UVec3};

/// The most voxels that a `.vox` file may show, with each instance counted.
pub const MAX_VOX_VOXELS: u64 = 1 << 28;

/// No model is larger than this along any axis. MagicaVoxel's own end at 256.
const MAX_MODEL_SIDE: u32 = 2048;

/// One model, in the file's axes.
#[derive(Clone, Debug, PartialEq)]
struct Model {
    /// Each voxel, with its colour index.
    voxels: Vec<(U8Vec3, u8)>,
    pivot: IVec3,
    /// The lowest and the highest voxel of the box around `voxels`.
    corners: [U8Vec3; 2],
}

/// The models of a MagicaVoxel file, as its scene graph places them.
///
/// Hidden nodes and layers are left out, and of an animation all but the first frame.
#[derive(Clone, Debug, PartialEq)]
pub struct VoxScene {
    models: Vec<Model>,
    /// The instances that show any voxel.
    instances: Vec<Instance>,
    palette: Vec<VoxMaterial>,
    voxel_count: u64,
    hidden_count: u64,
}

/// Decodes and checks a whole file. It takes memory for its models, but not for their instances.
pub(crate) fn read(bytes: &[u8]) -> Result<VoxScene, Cause> {
    let contents = Contents::of(bytes)?;
    let data = dot_vox::load_bytes(bytes)?;
    contents.check(&data)?;

    let mut scene = VoxScene {
        models: data
            .models
            .iter()
            .map(Model::new)
            .collect::<Result<_, _>>()?,
        instances: Vec::new(),
        palette: palette_of(&data),
        voxel_count: 0,
        hidden_count: 0,
    };
    for instance in find_instances(&data, &contents)? {
        let count = scene.models[instance.model].voxels.len() as u64;
        if instance.is_hidden {
            scene.hidden_count += count;
        } else if count > 0 {
            scene.voxel_count += count;
            scene.instances.push(instance);
        }
    }

    let count = scene.voxel_count;
    if count > MAX_VOX_VOXELS {
        let message = format!("the scene has {count} voxels, and the limit is {MAX_VOX_VOXELS}");
        return Err(message.into());
    }
    Ok(scene)
}

impl Model {
    fn new(stored: &dot_vox::Model) -> Result<Self, Cause> {
        let size = UVec3::new(stored.size.x, stored.size.y, stored.size.z);
        if size.max_element() > MAX_MODEL_SIDE {
            return Err(format!("a model is {size}, and a side ends at {MAX_MODEL_SIDE}").into());
        }

        let mut voxels = Vec::with_capacity(stored.voxels.len());
        let mut low = U8Vec3::MAX;
        let mut high = U8Vec3::MIN;
        for voxel in &stored.voxels {
            let place = U8Vec3::new(voxel.x, voxel.y, voxel.z);
            if place.as_uvec3().cmpge(size).any() {
                return Err(format!("the voxel {place} lies outside its model of {size}").into());
            }
            low = low.min(place);
            high = high.max(place);
            // dot_vox has taken 1 from the file's index.
            voxels.push((place, voxel.i + 1));
        }
        Ok(Self {
            voxels,
            pivot: (size / 2).as_ivec3(),
            corners: [low, high],
        })
    }

    /// Where `voxel` lies in an `instance` of this model, with y up.
    #[inline]
    fn place(&self, voxel: U8Vec3, instance: &Instance) -> IVec3 {
        let placed = instance.placement.apply(voxel.as_ivec3() - self.pivot);
        IVec3::new(placed.x, placed.z, -1 - placed.y)
    }
}

impl VoxScene {
    /// How many voxels are shown, with each instance of a model counted.
    pub fn voxel_count(&self) -> u64 {
        self.voxel_count
    }

    /// How many voxels hidden nodes and layers hold.
    pub fn hidden_count(&self) -> u64 {
        self.hidden_count
    }

    /// How many instances show any voxel.
    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// Yields each colour index from 1 to 255, with its entry of the palette.
    pub fn palette(&self) -> impl Iterator<Item = (u8, VoxMaterial)> {
        (1..=u8::MAX).zip(self.palette.iter().copied())
    }

    /// Yields each voxel with its colour index, instance by instance.
    ///
    /// The file has z up, and these have y up: its x, y and z have become x, -z and y.
    pub fn voxels(&self) -> impl Iterator<Item = (IVec3, u8)> {
        self.instances.iter().flat_map(|instance| {
            let model = &self.models[instance.model];
            let voxels = model.voxels.iter();
            voxels.map(move |&(voxel, color)| (model.place(voxel, instance), color))
        })
    }

    /// The lowest and the highest corner voxel of the box around [`Self::voxels`], if there are any.
    pub fn corners(&self) -> Option<[IVec3; 2]> {
        let mut low = IVec3::MAX;
        let mut high = IVec3::MIN;
        for instance in &self.instances {
            let model = &self.models[instance.model];
            for corner in model.corners {
                low = low.min(model.place(corner, instance));
                high = high.max(model.place(corner, instance));
            }
        }
        Some([low, high]).filter(|_| !self.instances.is_empty())
    }
}
