//! Gathers the triangles of every node that a glTF's default scene shows. Start at [`read`].

use super::buffers::Buffers;
use super::container::Document;
use super::instances::{Instances, instance_count};
use super::integer::{Integer, item};
use super::json::{Mesh, Node, Root};
use super::primitive::{self, Pose};
use super::{attributes, materials, nodes, skin};
use crate::error::Cause;
use crate::file::File;
use crate::meshes::surface::Surface;
use glam::{DMat4, DVec3};
use gridworks_core::{MeshNode, MeshPart, UpAxis};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// The most corners that a scene may have, with every instance counted.
///
/// A corner is an index, or a vertex of a primitive that has no indices.
const MAX_CORNER_COUNT: usize = 1 << 29;

/// How far from the Earth's centre its surface is, in metres.
const EARTH_RADII: Range<f64> = 6.34e6..6.40e6;
/// No place on a map is more metres above or below the sea than this.
const MAX_MAP_HEIGHT: f64 = 1e4;

/// Reads the default scene of `file`. `companions` are the other files that hold its buffers.
///
/// The scene's details are read only if there are `mask_images`, even none.
pub(in crate::meshes) fn read(
    file: &File,
    companions: &[File],
    mask_images: Option<&BTreeMap<String, File>>,
) -> Result<Surface, Cause> {
    let Document { root, binary_chunk } = Document::parse(file)?;
    let world_transforms = nodes::world_transforms(&root)?;
    let shown_nodes = nodes::shown_nodes(&root)?;
    let buffers = Buffers::new(&root, binary_chunk, companions)?;
    check_scene_size(&root, &shown_nodes)?;

    let mut reader = SceneReader {
        buffers: &buffers,
        world_transforms: &world_transforms,
        uses_left: count_mesh_uses(&root, &shown_nodes),
        shared_meshes: HashMap::new(),
        reads_details: mask_images.is_some(),
        surface: Surface {
            up: Some(UpAxis::Y),
            ..Surface::default()
        },
    };
    for (place, shown) in (0..).zip(&shown_nodes) {
        let index = shown.index as usize;
        let result = reader.add_node(index, place);
        result.map_err(|cause| at_node(index, cause))?;
    }

    let mut surface = reader.surface;
    if let Some(mask_images) = mask_images {
        attributes::fill_up(&mut surface.attributes, surface.positions.len());
        let file_name = file.path().file_name().unwrap_or_default();
        surface.details.file_name = file_name.to_string_lossy().into_owned();
        surface.details.nodes = shown_nodes;
        surface.details.materials = materials::read(&buffers, mask_images);
    }
    if let Some(extension) = &root.extensions.relative_to_center {
        add_center(&mut surface, extension.center.into());
    }
    Ok(surface)
}

fn at_node(index: usize, cause: Cause) -> Cause {
    format!("node {index}: {cause}").into()
}

/// Refuses a scene that is too large, or that names a missing mesh, before any of it is decoded.
fn check_scene_size(root: &Root, shown_nodes: &[MeshNode]) -> Result<(), Cause> {
    let mut total: usize = 0;
    for shown in shown_nodes {
        let index = shown.index as usize;
        let node = &root.nodes[index];
        let Some(mesh_index) = node.mesh else {
            continue;
        };
        let instance_count = instance_count(root, node).map_err(|cause| at_node(index, cause))?;
        // A mesh is decoded even if it has no instance.
        let copy_count = instance_count.max(1);

        let mesh = item(&root.meshes, mesh_index, "mesh")?;
        for primitive in &mesh.primitives {
            let corner_count = primitive::corner_count(root, primitive)?;
            total = total.saturating_add(corner_count.saturating_mul(copy_count));
        }
    }

    if total > MAX_CORNER_COUNT {
        let message = format!(
            "the scene has {total} vertices or indices, and the limit is {MAX_CORNER_COUNT}"
        );
        return Err(message.into());
    }
    Ok(())
}

/// For each mesh, how many of the shown nodes use it. Every mesh that they name must exist.
fn count_mesh_uses(root: &Root, shown_nodes: &[MeshNode]) -> Vec<usize> {
    let mut use_counts = vec![0; root.meshes.len()];
    for shown in shown_nodes {
        if let Some(Integer(mesh_index)) = root.nodes[shown.index as usize].mesh {
            use_counts[mesh_index] += 1;
        }
    }
    use_counts
}

/// A primitive that has triangles.
struct ReadPrimitive {
    /// Its index among those of its mesh.
    index: u32,
    material: Option<u32>,
    surface: Surface,
}

/// Gathers the triangles of one node after another.
struct SceneReader<'a> {
    buffers: &'a Buffers<'a>,
    world_transforms: &'a [DMat4],
    /// For each mesh, how many nodes are still to show it.
    uses_left: Vec<usize>,
    /// The primitives of the meshes that further nodes will show, so that each is decoded once.
    /// They are in their mesh's default pose.
    shared_meshes: HashMap<usize, Vec<ReadPrimitive>>,
    reads_details: bool,
    surface: Surface,
}

impl SceneReader<'_> {
    /// Adds the node with `index` in the file and `place` among those that are shown.
    fn add_node(&mut self, index: usize, place: u32) -> Result<(), Cause> {
        let root = self.buffers.root;
        let node = &root.nodes[index];
        let Some(Integer(mesh_index)) = node.mesh else {
            return Ok(());
        };

        let has_default_pose = node.skin.is_none() && node.weights.is_none();
        let shared = if has_default_pose {
            self.shared_meshes.remove(&mesh_index)
        } else {
            None
        };
        let primitives = match shared {
            Some(primitives) => primitives,
            None => self.read_mesh(node, &root.meshes[mesh_index])?,
        };

        // The joints alone place a skinned mesh.
        let world_from_node = if node.skin.is_some() {
            DMat4::IDENTITY
        } else {
            self.world_transforms[index]
        };
        let instances = Instances::open(self.buffers, node)?;
        reserve(&mut self.surface, &primitives, instances.count)?;
        for primitive in &primitives {
            if self.reads_details && instances.count > 0 {
                self.begin_part(place, primitive);
            }
            for instance in 0..instances.count {
                let world_from_instance = world_from_node * instances.node_from_instance(instance);
                append(&mut self.surface, &primitive.surface, world_from_instance);
            }
        }

        self.uses_left[mesh_index] -= 1;
        if has_default_pose && self.uses_left[mesh_index] > 0 {
            self.shared_meshes.insert(mesh_index, primitives);
        }
        Ok(())
    }

    /// The primitives of a node's mesh that have triangles, in that node's pose.
    fn read_mesh(&self, node: &Node, mesh: &Mesh) -> Result<Vec<ReadPrimitive>, Cause> {
        let joint_transforms = match node.skin {
            Some(skin) => skin::joint_transforms(self.buffers, skin, self.world_transforms)?,
            None => Vec::new(),
        };
        let pose = Pose {
            morph_weights: node.weights.as_ref().unwrap_or(&mesh.weights),
            joint_transforms: &joint_transforms,
        };

        let mut primitives = Vec::new();
        for (index, primitive) in (0..).zip(&mesh.primitives) {
            let mut surface = primitive::read(self.buffers, primitive, &pose, self.reads_details)?;
            surface.is_posable = node.skin.is_some() || !primitive.targets.is_empty();
            if surface.triangles.is_empty() {
                continue;
            }

            if self.reads_details
                && let Some(material) = primitive.material
            {
                item(&self.buffers.root.materials, material, "material")?;
            }
            primitives.push(ReadPrimitive {
                index,
                material: primitive.material.map(|material| material.get() as u32),
                surface,
            });
        }
        Ok(primitives)
    }

    /// Notes that the next triangles are those of one primitive of the node at `place`.
    fn begin_part(&mut self, place: u32, primitive: &ReadPrimitive) {
        let uv_sets = primitive.surface.attributes.uvs.each_ref();
        self.surface.details.parts.push(MeshPart {
            first_triangle: self.surface.triangles.len() as u32,
            node: place,
            primitive: primitive.index,
            material: primitive.material,
            has_uv_set: uv_sets.map(|uvs| !uvs.is_empty()),
        });
    }
}

/// Makes room in `surface` for `copy_count` copies of `primitives`.
///
/// This can fail, since instances let a small file ask for more memory than there is.
fn reserve(
    surface: &mut Surface,
    primitives: &[ReadPrimitive],
    copy_count: usize,
) -> Result<(), Cause> {
    let mut vertices_per_copy: usize = 0;
    let mut triangles_per_copy: usize = 0;
    for primitive in primitives {
        vertices_per_copy += primitive.surface.positions.len();
        triangles_per_copy += primitive.surface.triangles.len();
    }
    let vertex_count = vertices_per_copy.saturating_mul(copy_count);
    let triangle_count = triangles_per_copy.saturating_mul(copy_count);

    try_reserve(surface, vertex_count, triangle_count)
        .map_err(|_| format!("there is no room for its {triangle_count} triangles").into())
}

/// Fails if there is not enough memory, or if a u32 could not index all the vertices.
fn try_reserve(
    surface: &mut Surface,
    vertex_count: usize,
    triangle_count: usize,
) -> Result<(), Cause> {
    u32::try_from(surface.positions.len().saturating_add(vertex_count))?;
    surface.positions.try_reserve(vertex_count)?;
    surface.triangles.try_reserve(triangle_count)?;
    Ok(())
}

fn append(surface: &mut Surface, primitive: &Surface, world_from_primitive: DMat4) {
    let first = surface.positions.len() as u32;
    let world_positions = primitive
        .positions
        .iter()
        .map(|&position| world_from_primitive.transform_point3(position));
    surface.positions.extend(world_positions);
    attributes::append(
        &mut surface.attributes,
        first as usize,
        &primitive.attributes,
        world_from_primitive,
    );

    // A mirror would turn the front of each triangle to the back.
    let is_mirrored = world_from_primitive.determinant() < 0.0;
    for &[a, b, c] in &primitive.triangles {
        let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
        surface.triangles.push(corners.map(|corner| first + corner));
    }
    surface.is_posable |= primitive.is_posable;
}

/// Applies `CESIUM_RTC`, which has two uses.
///
/// In 3D Tiles the centre is on the globe, with z through the pole, while the model has y there.
/// OpenDroneMap gives an easting and a northing in the axes of the model, which then has z up.
fn add_center(surface: &mut Surface, center: DVec3) {
    let is_on_globe = EARTH_RADII.contains(&center.length()) && center.z.abs() > MAX_MAP_HEIGHT;
    let mut offset = center;
    if is_on_globe {
        offset = UpAxis::Z.to_y_up(center);
    } else {
        surface.up = None;
    }

    for position in &mut surface.positions {
        *position += offset;
    }
}
