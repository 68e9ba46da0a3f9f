//! Reads the triangles of one glTF primitive, plain or packed by Draco, in the pose that the file
//! gives it. Start at [`read`].

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::draco::DracoMesh;
use super::integer::item;
use super::json::{Attributes, Mode, Primitive, Root};
use super::skin::{Influences, skinned_position};
use crate::error::Cause;
use crate::meshes::surface::{Surface, strip_triangles};
use glam::{DMat4, DVec2, DVec3};
use gridworks_core::VertexAttributes;

const POSITION: &str = "POSITION";
const NORMAL: &str = "NORMAL";
const COLOR: &str = "COLOR_0";
const TEXCOORDS: [&str; 2] = ["TEXCOORD_0", "TEXCOORD_1"];

/// What shapes a mesh before it is placed.
pub struct Pose<'a> {
    /// The weight of each morph target.
    pub morph_weights: &'a [f64],
    /// The transform of each joint, from the mesh into the world. It is empty without a skin.
    pub joint_transforms: &'a [DMat4],
}

/// How many indices the file claims for a primitive, or how many vertices if it has no indices.
///
/// The count is 0 for a primitive that shows no triangles.
pub fn corner_count(root: &Root, primitive: &Primitive) -> Result<usize, Cause> {
    let Some(&positions) = primitive.attributes.get(POSITION) else {
        return Ok(0);
    };
    if primitive.mode == Mode::PointsOrLines {
        return Ok(0);
    }
    let corners = primitive.indices.unwrap_or(positions);
    Ok(item(&root.accessors, corners, "accessor")?.count.get())
}

/// The primitive's triangles in its node's space, or with a skin in the world's.
pub fn read(
    buffers: &Buffers,
    primitive: &Primitive,
    pose: &Pose,
    reads_attributes: bool,
) -> Result<Surface, Cause> {
    let corner_count = corner_count(buffers.root, primitive)?;
    if corner_count == 0 {
        return Ok(Surface::default());
    }

    let source = VertexSource::new(buffers, primitive, corner_count)?;
    let stored_positions = source.attribute::<3>(POSITION)?;
    let mut triangles = source.triangles(&stored_positions)?;
    check_indices(&triangles, stored_positions.count())?;

    let mut vertices = Vertices::read(&stored_positions, &mut triangles);
    if reads_attributes {
        vertices.read_attributes(&source)?;
    }
    for (target, &weight) in primitive.targets.iter().zip(pose.morph_weights) {
        if weight != 0.0 {
            vertices.apply_morph_target(buffers, target, weight)?;
        }
    }
    if !pose.joint_transforms.is_empty() {
        let influences = source.influences(stored_positions.count())?;
        vertices.apply_skin(&influences, pose.joint_transforms)?;
    }

    Ok(Surface {
        positions: vertices.positions,
        triangles,
        attributes: vertices.attributes,
        ..Surface::default()
    })
}

fn check_indices(triangles: &[[u32; 3]], vertex_count: usize) -> Result<(), Cause> {
    for &index in triangles.as_flattened() {
        if index as usize >= vertex_count {
            let message =
                format!("a triangle names vertex {index}, and there are only {vertex_count}");
            return Err(message.into());
        }
    }
    Ok(())
}

/// The vertices that have been read for a primitive.
struct Vertices {
    positions: Vec<DVec3>,
    /// For each vertex, its index in the primitive's accessors.
    stored_indices: Vec<u32>,
    /// How many vertices those accessors have.
    stored_count: usize,
    attributes: VertexAttributes,
}

impl Vertices {
    /// Reads the vertices that `triangles` need, and changes `triangles` to index those.
    fn read(stored_positions: &Accessor<3>, triangles: &mut [[u32; 3]]) -> Self {
        let stored_indices = choose_vertices(triangles, stored_positions.count());
        let positions = stored_indices
            .iter()
            .map(|&index| stored_positions.get(index as usize).into())
            .collect();
        Self {
            positions,
            stored_indices,
            stored_count: stored_positions.count(),
            attributes: VertexAttributes::default(),
        }
    }

    /// The element of `accessor` for each vertex.
    fn gather<const N: usize>(
        &self,
        accessor: Accessor<N>,
    ) -> Result<impl Iterator<Item = [f64; N]>, Cause> {
        accessor.check_count_is_at_least(self.stored_count)?;
        let indices = self.stored_indices.iter();
        Ok(indices.map(move |&index| accessor.get(index as usize)))
    }

    fn read_attributes(&mut self, source: &VertexSource) -> Result<(), Cause> {
        let mut attributes = VertexAttributes::default();
        if source.has(NORMAL) {
            let normals = self.gather(source.attribute(NORMAL)?)?;
            attributes.normals = normals.map(|xyz| DVec3::from(xyz).as_vec3()).collect();
        }
        for (all_uvs, name) in attributes.uvs.iter_mut().zip(TEXCOORDS) {
            if source.has(name) {
                let uvs = self.gather(source.attribute(name)?)?;
                *all_uvs = uvs.map(|uv| DVec2::from(uv).as_vec2()).collect();
            }
        }
        if source.has_color_with_alpha() {
            let colors = self.gather::<4>(source.attribute(COLOR)?)?;
            attributes.alphas = colors.map(|[.., alpha]| alpha as f32).collect();
        }
        self.attributes = attributes;
        Ok(())
    }

    fn apply_morph_target(
        &mut self,
        buffers: &Buffers,
        target: &Attributes,
        weight: f64,
    ) -> Result<(), Cause> {
        if let Some(&index) = target.get(POSITION) {
            let steps: Vec<_> = self.gather(Accessor::open(buffers, index)?)?.collect();
            for (position, step) in self.positions.iter_mut().zip(steps) {
                *position += weight * DVec3::from(step);
            }
        }
        if let Some(&index) = target.get(NORMAL)
            && !self.attributes.normals.is_empty()
        {
            let steps: Vec<_> = self.gather(Accessor::open(buffers, index)?)?.collect();
            for (normal, step) in self.attributes.normals.iter_mut().zip(steps) {
                *normal += (weight * DVec3::from(step)).as_vec3();
            }
        }
        Ok(())
    }

    fn apply_skin(
        &mut self,
        influences: &[Influences],
        joint_transforms: &[DMat4],
    ) -> Result<(), Cause> {
        for (vertex, &index) in self.stored_indices.iter().enumerate() {
            let skin =
                |point| skinned_position(point, index as usize, influences, joint_transforms);
            let rest_position = self.positions[vertex];
            self.positions[vertex] = skin(rest_position)?;
            if let Some(normal) = self.attributes.normals.get_mut(vertex) {
                let tip = skin(rest_position + normal.as_dvec3())?;
                *normal = (tip - self.positions[vertex]).as_vec3();
            }
        }
        Ok(())
    }
}

/// The indices of the vertices to read. `triangles` are changed to index the result.
///
/// Many primitives may share one long accessor, and each must cost only as much as it uses.
fn choose_vertices(triangles: &mut [[u32; 3]], vertex_count: usize) -> Vec<u32> {
    let corners = triangles.as_flattened_mut();
    if vertex_count <= corners.len() {
        return (0..vertex_count as u32).collect();
    }

    let mut used = corners.to_vec();
    used.sort_unstable();
    used.dedup();
    for corner in corners {
        *corner = used.partition_point(|vertex| vertex < corner) as u32;
    }
    used
}

/// Gives a primitive's data from its Draco mesh if it has one, and otherwise from its accessors.
struct VertexSource<'a> {
    buffers: &'a Buffers<'a>,
    primitive: &'a Primitive,
    draco_mesh: Option<DracoMesh<'a>>,
}

impl<'a> VertexSource<'a> {
    fn new(
        buffers: &'a Buffers<'a>,
        primitive: &'a Primitive,
        corner_count: usize,
    ) -> Result<Self, Cause> {
        let draco_mesh = match &primitive.extensions.draco {
            Some(extension) => Some(DracoMesh::decode(buffers, extension, corner_count)?),
            None => None,
        };
        Ok(Self {
            buffers,
            primitive,
            draco_mesh,
        })
    }

    fn has(&self, name: &str) -> bool {
        self.primitive.attributes.contains_key(name)
    }

    fn has_color_with_alpha(&self) -> bool {
        let Some(index) = self.primitive.attributes.get(COLOR) else {
            return false;
        };
        let declared = self.buffers.root.accessors.get(index.get());
        declared.is_some_and(|accessor| accessor.shape == "VEC4")
    }

    fn attribute<const N: usize>(&self, name: &str) -> Result<Accessor<'a, N>, Cause> {
        let Some(&index) = self.primitive.attributes.get(name) else {
            return Err(format!("a primitive has no {name}").into());
        };
        match &self.draco_mesh {
            Some(mesh) => mesh.attribute(self.buffers, name, index),
            None => Accessor::open(self.buffers, index),
        }
    }

    /// Each set of joints and weights, which are the attributes `JOINTS_0`, `WEIGHTS_0` and so on.
    fn influences(&self, vertex_count: usize) -> Result<Vec<Influences<'a>>, Cause> {
        let mut influences = Vec::new();
        for set in 0usize.. {
            let joints_name = format!("JOINTS_{set}");
            if !self.has(&joints_name) {
                break;
            }
            let joints = self.attribute(&joints_name)?;
            let weights = self.attribute(&format!("WEIGHTS_{set}"))?;
            joints.check_count_is_at_least(vertex_count)?;
            weights.check_count_is_at_least(vertex_count)?;
            influences.push(Influences { joints, weights });
        }
        Ok(influences)
    }

    /// The triangles, as indices into `positions`. The indices have not been checked.
    fn triangles(&self, positions: &Accessor<3>) -> Result<Vec<[u32; 3]>, Cause> {
        if let Some(mesh) = &self.draco_mesh {
            return Ok(mesh.triangles());
        }
        let Some(index) = self.primitive.indices else {
            positions.check_is_stored()?;
            let corners: Vec<u32> = (0..positions.count() as u32).collect();
            return Ok(assemble(self.primitive.mode, &corners, u32::MAX));
        };

        let indices = Accessor::<1>::open(self.buffers, index)?;
        indices.check_is_stored()?;
        let restart_index = indices.greatest_index()?;
        let corners: Vec<u32> = (0..indices.count())
            .map(|corner| indices.get(corner)[0] as u32)
            .collect();
        Ok(assemble(self.primitive.mode, &corners, restart_index))
    }
}

/// Groups corners into triangles.
///
/// With `KHR_mesh_primitive_restart`, `restart_index` starts a new strip or fan.
fn assemble(mode: Mode, corners: &[u32], restart_index: u32) -> Vec<[u32; 3]> {
    if mode == Mode::Triangles {
        let (triangles, _) = corners.as_chunks();
        return triangles.to_vec();
    }

    let mut triangles = Vec::new();
    for run in corners.split(|&corner| corner == restart_index) {
        if mode == Mode::Strip {
            triangles.extend(strip_triangles(run));
        } else if let [center, rim @ ..] = run {
            triangles.extend(rim.array_windows().map(|&[a, b]| [a, b, *center]));
        }
    }
    triangles
}
