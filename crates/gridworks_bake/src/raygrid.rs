//! `.raygrid.ron` recipes and `.raygrid` files. The manual's page on files gives the layout.

use crate::framing;
use bytemuck::{Pod, Zeroable, cast_slice, pod_collect_to_vec as items};
use gridworks_core::TriangleMesh;
use gridworks_formats::{Cause, File, FileError, MeshFile};
use gridworks_raygrid::{GridParts, GridSettings, Layout, RayGrid};
use serde::{Deserialize, Serialize};

/// The version that [`to_bytes`] writes.
pub const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"GWRAYGRD";
/// Of a position, a triangle, an entry, a cell and a reference.
const ITEM_BYTES: [u64; 5] = [12, 12, 4, 16, 4];

/// Which mesh to bake, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RayGridRecipe {
    /// A glTF, GLB or OBJ file.
    pub mesh: String,
    /// Accepts a mesh with a skin or morph targets. Rays then hit its rest pose, however it is drawn.
    #[serde(default)]
    pub rest_pose: bool,
    /// How the grid is built.
    #[serde(default)]
    pub grid: GridSettings,
}

impl RayGridRecipe {
    /// The triangles to bake from `read`, which is the mesh of `file`.
    pub fn triangles(&self, file: &File, read: MeshFile) -> Result<TriangleMesh, FileError> {
        if read.is_posable && !self.rest_pose {
            return Err(file.error(
                "the mesh has a skin or morph targets, which rays cannot follow; \
                 to hit its rest pose, bake a recipe with `rest_pose: true`",
            ));
        }
        Ok(read.mesh)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 8],
    version: u32,
    /// In the order of [`ITEM_BYTES`].
    counts: [u32; 5],
    layout: Layout,
}

/// A `.raygrid` file.
pub fn to_bytes(grid: &RayGrid) -> Vec<u8> {
    let (mesh, parts) = (grid.mesh(), grid.parts());
    let sections: [&[u8]; 5] = [
        cast_slice(mesh.positions()),
        cast_slice(mesh.indices()),
        cast_slice(&parts.entries),
        cast_slice(&parts.cells),
        cast_slice(&parts.references),
    ];
    let counts = std::array::from_fn(|index| (sections[index].len() as u64 / ITEM_BYTES[index]) as u32);
    let header = Header { magic: MAGIC, version: VERSION, counts, layout: parts.layout };
    framing::sealed(&[&[bytemuck::bytes_of(&header)][..], &sections].concat())
}

/// Whether `file` starts as a baked grid does, whatever its name.
pub fn is_baked(file: &File) -> bool {
    file.bytes().starts_with(&MAGIC)
}

/// Reads a `.raygrid` file, and checks its checksum and every index in it.
pub fn read(file: &File) -> Result<RayGrid, FileError> {
    from_bytes(file.bytes()).map_err(|cause| file.error(cause))
}

fn from_bytes(bytes: &[u8]) -> Result<RayGrid, Cause> {
    let header: Header = framing::header(bytes, MAGIC, VERSION, "a .raygrid file")?;
    let lengths: [u64; 5] = std::array::from_fn(|index| u64::from(header.counts[index]) * ITEM_BYTES[index]);
    let mut rest = framing::body::<Header>(bytes, lengths.iter().sum::<u64>().into())?;
    let [positions, indices, entries, cells, references] =
        lengths.map(|length| rest.split_off(..length as usize).unwrap_or_default());
    // Most of a load goes on touching new memory, which threads can share.
    let ((mesh, cells), (entries, references)) = rayon::join(
        || rayon::join(|| TriangleMesh::new(items(positions), items(indices)), || items(cells)),
        || rayon::join(|| items(entries), || items(references)),
    );
    let (mesh, parts) = (mesh?, GridParts { layout: header.layout, entries, cells, references });
    Ok(RayGrid::from_parts(mesh, parts)?)
}
