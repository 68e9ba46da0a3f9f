//! `.raygrid.ron` recipes and `.raygrid` files. The manual's page on files gives the layout.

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

const _: () = assert!(cfg!(target_endian = "little"), "the file is written from memory as it is");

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
    let mut bytes =
        bytemuck::bytes_of(&Header { magic: MAGIC, version: VERSION, counts, layout: parts.layout }).to_vec();
    bytes.reserve_exact(sections.iter().map(|section| section.len()).sum::<usize>() + 4);
    sections.into_iter().for_each(|section| bytes.extend_from_slice(section));
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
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
    if !bytes.starts_with(&MAGIC) {
        return Err(if bytes.is_empty() { "the file is empty" } else { "not a .raygrid file" }.into());
    }
    let header: Header = bytemuck::pod_read_unaligned(bytes.get(..size_of::<Header>()).ok_or("the file is cut off")?);
    if header.version != VERSION {
        return Err(format!("the file is of version {}, and this Gridworks reads {VERSION}", header.version).into());
    }
    let lengths: [u64; 5] = std::array::from_fn(|index| u64::from(header.counts[index]) * ITEM_BYTES[index]);
    let expected = size_of::<Header>() as u64 + lengths.iter().sum::<u64>() + 4;
    if bytes.len() as u64 != expected {
        return Err(format!("the file is cut off or damaged: it has {} bytes, not {expected}", bytes.len()).into());
    }
    let (content, checksum) = bytes.split_at(bytes.len() - 4);
    if crc32fast::hash(content).to_le_bytes() != checksum {
        return Err("the file is damaged: its checksum is wrong".into());
    }

    let mut rest = &content[size_of::<Header>()..];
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
