//! Writes and reads the last part of a `.raygrid` file: the vertex attributes, nodes, images,
//! materials and parts of a glTF.

use super::fields::{FieldReader, FieldWriter, index_or_none, optional_index};
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, DAffine3};
use gridworks_core::{
    AlphaImage, AlphaMask, AlphaTexture, MeshDetails, MeshMaterial, MeshNode, MeshPart,
    MeshSurface, TriangleMesh, UvSet, VertexAttributes, Wrap,
};
use gridworks_formats::Cause;
use std::collections::HashMap;
use std::sync::Arc;

/// A material without its texts.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StoredMaterial {
    is_double_sided: u8,
    is_masked: u8,
    padding: [u8; 2],
    cutoff: f32,
    factor: f32,
    /// The index of the mask's image. Without one, the rest is zeros.
    image: u32,
    wrap: [u8; 2],
    uv_set: u8,
    is_nearest: u8,
    uv_transform: [f32; 6],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StoredPart {
    first_triangle: u32,
    node: u32,
    primitive: u32,
    material: u32,
    has_uv_set: [u8; 2],
    padding: [u8; 2],
}

pub(super) fn write_details(writer: &mut FieldWriter, details: &MeshDetails) {
    writer.text(Some(&details.file_name));

    let none = VertexAttributes::default();
    let surface = details.surface.as_ref();
    let attributes = surface.map_or(&none, |surface| surface.attributes());
    writer.array(&attributes.normals);
    writer.array(&attributes.uvs[0]);
    writer.array(&attributes.uvs[1]);
    writer.array(&attributes.alphas);

    writer.count(details.nodes.len());
    for node in &details.nodes {
        writer.value([node.index, index_or_none(node.parent)]);
        writer.value(node.parent_from_node.to_cols_array());
        writer.text(node.name.as_deref());
    }

    write_materials(writer, &details.materials);

    writer.count(details.parts.len());
    for part in &details.parts {
        writer.value(StoredPart {
            first_triangle: part.first_triangle,
            node: part.node,
            primitive: part.primitive,
            material: index_or_none(part.material),
            has_uv_set: part.has_uv_set.map(u8::from),
            padding: [0; 2],
        });
    }
}

/// Writes each image once, and then the materials.
fn write_materials(writer: &mut FieldWriter, materials: &[MeshMaterial]) {
    let mut images = Vec::new();
    let mut image_indices = HashMap::new();
    let masks = materials.iter().flat_map(|material| &material.mask);
    for AlphaTexture { image, .. } in masks.flat_map(|mask| &mask.texture) {
        image_indices.entry(Arc::as_ptr(image)).or_insert_with(|| {
            images.push(image);
            images.len() as u32 - 1
        });
    }

    writer.count(images.len());
    for image in images {
        writer.value([image.width(), image.height()]);
        writer.array(image.alphas());
    }

    writer.count(materials.len());
    for material in materials {
        writer.value(store_material(material, &image_indices));
        writer.text(material.name.as_deref());
        writer.text(material.texture_fault.as_deref());
    }
}

fn store_material(
    material: &MeshMaterial,
    image_indices: &HashMap<*const AlphaImage, u32>,
) -> StoredMaterial {
    let mut stored = StoredMaterial {
        is_double_sided: material.is_double_sided.into(),
        image: index_or_none(None),
        ..Zeroable::zeroed()
    };
    let Some(mask) = &material.mask else {
        return stored;
    };

    stored.is_masked = 1;
    stored.cutoff = mask.cutoff;
    stored.factor = mask.factor;
    if let Some(texture) = &mask.texture {
        stored.image = image_indices[&Arc::as_ptr(&texture.image)];
        stored.wrap = texture.wrap.map(|wrap| wrap as u8);
        stored.uv_set = texture.uv_set as u8;
        stored.is_nearest = texture.is_nearest.into();
        stored.uv_transform = texture.uv_transform.to_cols_array();
    }
    stored
}

/// Reads the details of `mesh`, and checks every index in them.
pub(super) fn read_details(
    reader: &mut FieldReader,
    mesh: &TriangleMesh,
) -> Result<MeshDetails, Cause> {
    let file_name = reader.text()?.unwrap_or_default();
    let surface = read_surface(reader, mesh)?;
    let nodes = reader.list(read_node)?;
    let images = reader.list(read_image)?;
    let details = MeshDetails {
        file_name,
        surface,
        nodes,
        materials: reader.list(|reader| read_material(reader, &images))?,
        parts: reader.list(read_part)?,
    };

    check_nodes(&details.nodes)?;
    check_parts(&details, mesh.indices().len())?;
    Ok(details)
}

fn damaged(what: &str) -> Cause {
    format!("the file is damaged: {what}").into()
}

fn read_surface(
    reader: &mut FieldReader,
    mesh: &TriangleMesh,
) -> Result<Option<Arc<MeshSurface>>, Cause> {
    let attributes = VertexAttributes {
        normals: reader.array()?.to_vec(),
        uvs: [reader.array()?.to_vec(), reader.array()?.to_vec()],
        alphas: reader.array()?.to_vec(),
    };
    if attributes.vertex_count() == 0 {
        return Ok(None);
    }
    let surface = MeshSurface::new(mesh.indices().to_vec(), attributes)?;
    Ok(Some(Arc::new(surface)))
}

fn read_node(reader: &mut FieldReader) -> Result<MeshNode, Cause> {
    Ok(MeshNode {
        index: reader.value()?,
        parent: optional_index(reader.value()?),
        parent_from_node: DAffine3::from_cols_array(&reader.value()?),
        name: reader.text()?,
    })
}

fn read_image(reader: &mut FieldReader) -> Result<Arc<AlphaImage>, Cause> {
    let [width, height]: [u32; 2] = reader.value()?;
    let image = AlphaImage::new(width, height, reader.array()?.to_vec())?;
    Ok(Arc::new(image))
}

fn read_material(
    reader: &mut FieldReader,
    images: &[Arc<AlphaImage>],
) -> Result<MeshMaterial, Cause> {
    let stored: StoredMaterial = reader.value()?;
    let texture = match optional_index(stored.image) {
        Some(index) => {
            let image = images.get(index as usize);
            let texture = image.and_then(|image| texture_of(&stored, image));
            Some(texture.ok_or_else(|| damaged("a material's texture is out of range"))?)
        }
        None => None,
    };
    let mask = AlphaMask {
        cutoff: stored.cutoff,
        factor: stored.factor,
        texture,
    };
    Ok(MeshMaterial {
        is_double_sided: stored.is_double_sided != 0,
        mask: (stored.is_masked != 0).then_some(mask),
        name: reader.text()?,
        texture_fault: reader.text()?,
    })
}

/// Gives `None` if a code is not known.
fn texture_of(stored: &StoredMaterial, image: &Arc<AlphaImage>) -> Option<AlphaTexture> {
    const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
    const UV_SETS: [UvSet; 2] = [UvSet::First, UvSet::Second];

    let [wrap_u, wrap_v] = stored.wrap.map(usize::from);
    Some(AlphaTexture {
        image: image.clone(),
        uv_set: *UV_SETS.get(usize::from(stored.uv_set))?,
        uv_transform: Affine2::from_cols_array(&stored.uv_transform),
        wrap: [*WRAPS.get(wrap_u)?, *WRAPS.get(wrap_v)?],
        is_nearest: stored.is_nearest != 0,
    })
}

fn read_part(reader: &mut FieldReader) -> Result<MeshPart, Cause> {
    let stored: StoredPart = reader.value()?;
    Ok(MeshPart {
        first_triangle: stored.first_triangle,
        node: stored.node,
        primitive: stored.primitive,
        material: optional_index(stored.material),
        has_uv_set: stored.has_uv_set.map(|flag| flag != 0),
    })
}

fn check_nodes(nodes: &[MeshNode]) -> Result<(), Cause> {
    for (place, node) in (0..).zip(nodes) {
        if node.parent.is_some_and(|parent| parent >= place) {
            return Err(damaged("a node comes before its parent"));
        }
    }
    Ok(())
}

fn check_parts(details: &MeshDetails, triangle_count: usize) -> Result<(), Cause> {
    let mut allowed_starts = 0..triangle_count.min(1);
    for part in &details.parts {
        let first_triangle = part.first_triangle as usize;
        if !allowed_starts.contains(&first_triangle) {
            return Err(damaged("its parts are out of order"));
        }
        allowed_starts = first_triangle + 1..triangle_count;

        let material_count = details.materials.len() as u32;
        let has_node = (part.node as usize) < details.nodes.len();
        if !has_node || part.material.is_some_and(|index| index >= material_count) {
            return Err(damaged(
                "a part names a node or a material that is not there",
            ));
        }
    }
    Ok(())
}
