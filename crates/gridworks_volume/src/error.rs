//! The one error type of this crate.

use crate::limits::{
    ENDLESS_REACH, MAX_DENSE_VOXELS, MAX_EDIT_COLUMNS, MAX_MESH_SIDE, MAX_MESH_VOXELS,
    MAX_RELOCATED_PATCHES, MAX_SCALE, MAX_SIDE,
};
use crate::region::Region;
use gridworks_core::MAX_MAP_SAMPLES;
use gridworks_gpu::{GpuError, JobError};

/// Why maps could not become a volume, or a volume could not be listed, edited or read.
///
/// A texel is given as column and row.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum VolumeError {
    #[error(
        "the maps are {} x {}, and each side must be from 1 to {MAX_SIDE}",
        size[0], size[1]
    )]
    BadSize { size: [u32; 2] },

    #[error(
        "the `{map}` map is {} x {}, but the first map is {} x {}",
        size[0], size[1], expected[0], expected[1]
    )]
    SizesDiffer {
        map: &'static str,
        size: [u32; 2],
        expected: [u32; 2],
    },

    #[error("there is no layer")]
    NoLayer,

    #[error("layer {}: {cause}", index + 1)]
    InLayer {
        index: usize,
        cause: Box<VolumeError>,
    },

    #[error(
        "the `{map}` map gives a height of {height} voxels at {texel:?}, outside -32768 to 32767"
    )]
    HeightOutOfRange {
        map: &'static str,
        texel: [u32; 2],
        height: f64,
    },

    #[error("`{name}` is {value}, which is not finite")]
    NotFinite { name: &'static str, value: f64 },

    #[error(
        "the `ids` map holds {value} at {texel:?}, and an id must be a whole number \
         from 0 to {highest}"
    )]
    BadId {
        texel: [u32; 2],
        value: f32,
        highest: u16,
    },

    #[error("at {texel:?} the bottom, {bottom}, is above the top, {top}")]
    BottomAboveTop {
        texel: [u32; 2],
        bottom: i16,
        top: i16,
    },

    #[error("class {class} has a scale of {scale}, and a scale must be from 1 to {MAX_SCALE}")]
    BadScale { class: u16, scale: u32 },

    #[error("`first_building_id` is 0, which is the id of empty space")]
    BuildingsFromZero,

    #[error("the roof of id {id} would be {id} + {roof_offset}, and the highest id is 65535")]
    RoofOverflows { id: u16, roof_offset: u16 },

    #[error("id {id} at {texel:?} is of class {class}, which has no entry in `classes`")]
    NoClass {
        id: u16,
        class: u16,
        texel: [u32; 2],
    },

    #[error(
        "the maps hold id {roof_id}, which is also the roof of id {id}; for buildings \
         numbered 1, 2, 3 set `numbering: Consecutive()`, or else change `roof_offset` or \
         `facade_class`"
    )]
    RoofIdTaken { id: u16, roof_id: u16 },

    #[error("class {class} has an `opacity` of {opacity}, which must be above 0 and at most 1")]
    BadOpacity { class: u16, opacity: f32 },

    #[error("class {class} has an `emission` of {emission}, which must be finite and 0 or more")]
    BadEmission { class: u16, emission: f32 },

    #[error("`classes` has an entry for {class}, which is the id of air")]
    UnreachableClass { class: u16 },

    #[error(
        "building {id} or its roof would have the id of class {class}; set `first_building_id` \
         above the classes, or give the class another id"
    )]
    ClassIdTaken { id: u16, class: u16 },

    #[error("class {class} has a scale, which only a world that comes from maps can apply")]
    ScaledFunction { class: u16 },

    #[error("the world's function panicked at or near the column {column:?}: {message}")]
    FunctionPanicked { column: [i32; 2], message: String },

    #[error("the voxel {voxel:?} has id {id}, which has no entry in `classes`")]
    VoxelWithoutClass { id: u16, voxel: [i32; 3] },

    #[error("the generator's heights are {start}..{end}, and must be some of -32768..32768")]
    BadGeneratorHeights { start: i32, end: i32 },

    #[error(
        "a model of {size:?} voxels from {min:?} is empty or out of range: a side is at most \
         {MAX_SIDE}, heights run from -32768 to 32767, and X and Z to {ENDLESS_REACH} each way"
    )]
    BadModelBox { min: [i32; 3], size: [u32; 3] },

    #[error("the voxel {voxel:?} lies outside its model's box")]
    VoxelOutsideModel { voxel: [i32; 3] },

    #[error("the mesh has no triangles")]
    NoTriangles,

    #[error(
        "the voxel size is {voxel_size}; it must be above 0, and no less than a 33,554,432th of \
         the mesh's distance from its origin"
    )]
    BadMeshVoxelSize { voxel_size: f64 },

    #[error(
        "the mesh would be {size:?} voxels, and the limits are {MAX_MESH_SIDE} a side and \
         {MAX_MESH_VOXELS} in all; take larger voxels"
    )]
    MeshTooLarge { size: [u32; 3] },

    #[error("the triangles cover at least {count} tiles, and a GPU takes {limit} at once")]
    TooManyTiles { count: u32, limit: u32 },

    #[error("an edit uses id {id}, which has no entry in `classes`")]
    EditWithoutClass { id: u16 },

    #[error(
        "an edit uses id {id}, which has no entry in `classes` and is none of the world's \
         buildings; to put up a new building, use `Brush::Building`"
    )]
    EditWithUnknownBuilding { id: u16 },

    #[error("stamps would bring {count} colours into the world, and it has ids for {limit}")]
    TooManySwatches { count: usize, limit: usize },

    #[error("an edit's sphere must have a finite centre and a finite radius of 0 or more")]
    BadSphere,

    #[error(
        "the edit covers {count} columns, and the limit is {MAX_EDIT_COLUMNS}; make it in parts"
    )]
    EditTooLarge { count: u64 },

    #[error(
        "change {index} of the edits is out of order, overlaps another or ends below its start"
    )]
    BadPatch { index: usize },

    #[error(
        "at this `voxel_size` the edits would be {count} changes, and the limit is \
         {MAX_RELOCATED_PATCHES}"
    )]
    TooManyPatches { count: u64 },

    #[error(
        "a region of {} x {} x {} must hold from 1 to {MAX_DENSE_VOXELS} voxels",
        size[0], size[1], size[2]
    )]
    BadDenseSize { size: [u32; 3] },

    #[error(
        "resampled, the map would be {} x {}, and the limit is {MAX_MAP_SAMPLES} samples",
        size[0], size[1]
    )]
    TooManySamples { size: [u32; 2] },

    #[error("{region:?} reaches outside the maps, which are {} x {}", size[0], size[1])]
    RegionOutside { region: Region, size: [u32; 2] },

    #[error("{region:?} holds 2^32 voxels or more; list a smaller region")]
    TooManyVoxels { region: Region },

    #[error("the shell keeps more voxels than the {limit} that there is room to list")]
    ListTooLong { limit: u64 },

    #[error(
        "{map} has {count} items, and needs one for each of {} x {} texels",
        size[0], size[1]
    )]
    BadMapCount {
        map: &'static str,
        count: u32,
        size: [u32; 2],
    },

    #[error("there are {needed_count} voxels, and only the first {capacity} fit into `voxels`")]
    VoxelsLeftOut { needed_count: u32, capacity: u32 },

    #[error(
        "{count} texels are left empty, since a height is outside -32768 to 32767, the bottom is \
         above the top, or the id is above 65535 less `roof_offset`"
    )]
    InvalidTexels { count: u32 },

    #[error("the stored count of texels is {excess_count} above its maximum; those are left out")]
    CountAboveMax { excess_count: u32 },

    #[error(transparent)]
    Gpu(#[from] GpuError),
}

impl VolumeError {
    /// Wraps this error in one that says which layer it is about.
    pub(crate) fn in_layer(self, index: usize) -> Self {
        Self::InLayer {
            index,
            cause: Box::new(self),
        }
    }
}

impl JobError for VolumeError {
    fn device_error(&self) -> Option<&GpuError> {
        if let Self::Gpu(error) = self {
            Some(error)
        } else {
            None
        }
    }
}
