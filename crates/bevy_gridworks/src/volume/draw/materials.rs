//! Decides which material each part of a chunk gets: the user's, or a stock one.

use super::erased_material::ErasedMaterial;
use super::finish::{Finish, StockMaterials};
use crate::volume::voxels::VolumeVoxels;
use bevy::prelude::*;
use gridworks_volume::{Swatch, Volume};
use std::collections::BTreeMap;

/// The normals of a voxel's faces. A side is an index into this.
const NORMALS: [IVec3; 6] = [
    IVec3::X,
    IVec3::NEG_X,
    IVec3::Y,
    IVec3::NEG_Y,
    IVec3::Z,
    IVec3::NEG_Z,
];

/// Your own materials, of any types, for the [`VoxelVolume`](crate::volume::VoxelVolume) on the
/// same entity.
///
/// Their meshes have positions, normals, UVs that count a class's `texture_voxels`, and colours
/// that hold the palette and the ambient occlusion.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// const LAVA: u16 = 3;
///
/// fn spawn(
///     mut commands: Commands,
///     assets: Res<AssetServer>,
///     mut materials: ResMut<Assets<StandardMaterial>>,
/// ) {
///     let glow = materials.add(StandardMaterial {
///         emissive: LinearRgba::RED,
///         ..default()
///     });
///     commands.spawn((
///         VoxelVolume(assets.load("crater.volume.ron")),
///         VolumeMaterials::default().with_class(LAVA, glow),
///     ));
/// }
/// ```
#[derive(Component, Clone, Default)]
pub struct VolumeMaterials {
    shared: Option<ErasedMaterial>,
    by_class: BTreeMap<u16, ErasedMaterial>,
}

impl VolumeMaterials {
    /// Gives `material` to every class that is opaque, does not glow, and has neither a texture nor
    /// a material to itself.
    pub fn new<M: Material>(material: Handle<M>) -> Self {
        Self {
            shared: Some(ErasedMaterial::new(material)),
            by_class: BTreeMap::new(),
        }
    }

    /// Gives one class a material to itself, in the place of its textures, opacity and emission.
    pub fn with_class<M: Material>(mut self, class: u16, material: Handle<M>) -> Self {
        self.by_class.insert(class, ErasedMaterial::new(material));
        self
    }
}

/// The materials of a class that does not share those of the others.
struct ClassMaterials {
    /// The material of each side.
    materials: [ErasedMaterial; 6],
    /// For each side, the first side that has the same material. Such sides share a mesh.
    first_alike: [usize; 6],
    /// The voxels that one repeat of a texture covers, if the class needs UVs.
    uv_period: Option<u32>,
}

impl ClassMaterials {
    fn of_user(material: ErasedMaterial, uv_period: u32) -> Self {
        Self {
            materials: std::array::from_fn(|_| material.clone()),
            first_alike: [0; 6],
            uv_period: Some(uv_period),
        }
    }

    /// The stock materials for the `finishes` of the sides, unless all of those are plain.
    fn of_finishes<'a>(
        finishes: [Finish<'a>; 6],
        uv_period: u32,
        stock: &mut StockMaterials<'a>,
    ) -> Option<Self> {
        if finishes == [Finish::default(); 6] {
            return None;
        }
        let first_alike = finishes.map(|finish| {
            let others = finishes.iter();
            others.take_while(|&&other| other != finish).count()
        });
        let has_texture = finishes.iter().any(|finish| finish.texture.is_some());
        Some(Self {
            materials: finishes.map(|finish| stock.material_of(finish)),
            first_alike,
            uv_period: Some(uv_period).filter(|_| has_texture),
        })
    }
}

/// The materials of one volume's chunks: the user's, and stock ones for the rest.
///
/// Its methods name a part of a chunk by the class that has it to itself, or by `None` for the part
/// that all other classes share.
pub(super) struct ChunkMaterials {
    shared: ErasedMaterial,
    /// Whether `shared` is the user's, and so may have a texture.
    shared_needs_uvs: bool,
    by_class: BTreeMap<u16, ClassMaterials>,
    /// The volume's [`special_swatches`] when these were made.
    swatches: Vec<(u16, Swatch)>,
    has_user_materials: bool,
}

impl ChunkMaterials {
    pub fn new(
        voxels: &VolumeVoxels,
        user_materials: Option<&VolumeMaterials>,
        materials: &mut Assets<StandardMaterial>,
        images: &mut Assets<Image>,
    ) -> Self {
        let chosen = user_materials.cloned().unwrap_or_default();
        let classes = &voxels.loaded.input.classes;
        let mut stock = StockMaterials::new(&voxels.loaded.textures, materials, images);

        let mut by_class = BTreeMap::new();
        for (id, material) in chosen.by_class {
            let uv_period = classes.get(&id).map_or(1, |class| class.texture_voxels);
            by_class.insert(id, ClassMaterials::of_user(material, uv_period));
        }
        for (&id, class) in classes {
            let finishes = NORMALS.map(|normal| Finish::of_face(class, voxels.look(id), normal));
            if !by_class.contains_key(&id)
                && let Some(own) =
                    ClassMaterials::of_finishes(finishes, class.texture_voxels, &mut stock)
            {
                by_class.insert(id, own);
            }
        }

        let swatches: Vec<_> = special_swatches(voxels).collect();
        for &(id, swatch) in &swatches {
            let finishes = [Finish::of_swatch(swatch); 6];
            if let Some(own) = ClassMaterials::of_finishes(finishes, 1, &mut stock) {
                by_class.entry(id).or_insert(own);
            }
        }

        Self {
            shared_needs_uvs: chosen.shared.is_some(),
            shared: match chosen.shared {
                Some(material) => material,
                None => stock.material_of(Finish::default()),
            },
            by_class,
            swatches,
            has_user_materials: user_materials.is_some(),
        }
    }

    /// Whether the volume had [`VolumeMaterials`] when these were made.
    pub fn has_user_materials(&self) -> bool {
        self.has_user_materials
    }

    /// Whether these have the materials for all that has been stamped into `volume`.
    pub fn suit_swatches_of(&self, volume: &Volume) -> bool {
        special_swatches(volume).eq(self.swatches.iter().copied())
    }

    /// Whether `class` has materials, and therefore a part of each chunk, to itself.
    pub fn is_separate(&self, class: u16) -> bool {
        self.by_class.contains_key(&class)
    }

    /// The side whose material the faces of a part have that point along `normal`.
    pub fn side_of(&self, class: Option<u16>, normal: IVec3) -> usize {
        let side = NORMALS.iter().position(|&known| known == normal);
        match (self.of_part(class), side) {
            (Some(own), Some(side)) => own.first_alike[side],
            _ => 0,
        }
    }

    /// Whether the faces of a part have several materials.
    pub fn has_several_sides(&self, class: Option<u16>) -> bool {
        self.of_part(class)
            .is_some_and(|own| own.first_alike != [0; 6])
    }

    /// The voxels that one repeat of a part's texture covers, or `None` if it needs no UVs.
    pub fn uv_period(&self, class: Option<u16>) -> Option<u32> {
        match self.of_part(class) {
            Some(own) => own.uv_period,
            None => Some(1).filter(|_| self.shared_needs_uvs),
        }
    }

    /// Gives the entity of one `side` of a part its material.
    pub fn insert_into(&self, entity: &mut EntityCommands, class: Option<u16>, side: usize) {
        match self.of_part(class) {
            Some(own) => own.materials[side].insert_into(entity),
            None => self.shared.insert_into(entity),
        }
    }

    fn of_part(&self, class: Option<u16>) -> Option<&ClassMaterials> {
        self.by_class.get(&class?)
    }
}

/// The swatches of `volume` that cannot share the plain material, with their ids.
fn special_swatches(volume: &Volume) -> impl Iterator<Item = (u16, Swatch)> {
    let swatches = volume.swatches();
    swatches.filter(|&(_, swatch)| Finish::of_swatch(swatch) != Finish::default())
}
