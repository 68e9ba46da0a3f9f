//! What `gridworks info` and `gridworks bake` do with meshes, their recipes and their ray grids.
//!
//! Start at [`describe`] or [`bake`].

use crate::facts::Facts;
use gridworks_bake::raygrid::{self, BakedGrid, RayGridRecipe};
use gridworks_bake::read_recipe;
use gridworks_core::{MeshPlacement, TriangleMesh};
use gridworks_formats::{Cause, File, FileError, MeshFile, MeshMeasures, is_ply_with_faces};
use gridworks_raygrid::{GridBuilder, GridSettings};
use serde_json::json;
use std::io::Write;
use std::path::Path;

/// A mesh, and how to build its ray grid.
struct GridInput {
    source: MeshFile,
    settings: GridSettings,
}

impl GridInput {
    /// Reads a recipe and the mesh that it names, or a mesh alone, which gets the default recipe.
    fn read(input: &File) -> Result<Self, FileError> {
        let mut recipe = RayGridRecipe::default();
        let mut mesh_file = input.clone();
        if input.extension() == "ron" {
            recipe = read_recipe(input)?;
            mesh_file = input.open_beside(&recipe.mesh)?;
        }

        let companions = mesh_file.open_mesh_companions()?;
        let images = mesh_file.open_mask_images()?;
        Ok(Self {
            source: recipe.read_mesh_with_images(&mesh_file, &companions, &images)?,
            settings: recipe.grid,
        })
    }
}

/// Bakes a mesh or a recipe into `output`, wherever `builder` chooses.
///
/// Returns what the output then holds, in words. Fails if the input cannot be read, the grid cannot
/// be built or the output cannot be written.
pub(crate) fn bake(
    input: &File,
    builder: &GridBuilder,
    output: &mut std::fs::File,
) -> Result<String, Cause> {
    let GridInput { source, settings } = GridInput::read(input)?;

    let built = builder.build(source.mesh, &settings);
    let grid = built.map_err(|error| input.error(error))?;
    let bytes = raygrid::to_bytes_with_details(&grid, &source.placement, &source.details);
    output.write_all(&bytes)?;
    for (index, material) in source.details.materials.iter().enumerate() {
        if let Some(fault) = &material.texture_fault {
            eprintln!("note: rays will not pass through the holes of material {index}: {fault}");
        }
    }

    let triangle_count = grid.mesh().indices().len();
    let cell_count = grid.cell_count();
    Ok(format!("{triangle_count} triangles in {cell_count} cells"))
}

/// Describes a mesh, a `.raygrid.ron` recipe or a `.raygrid`. Fails if the file cannot be read.
pub(crate) fn describe(file: &File) -> Result<Facts, Cause> {
    let source = match file.extension().as_str() {
        "raygrid" => return Ok(grid_facts(&raygrid::read(file)?)),
        "ron" => GridInput::read(file)?.source,
        _ => file.mesh_from_disk()?,
    };
    Ok(mesh_facts(&source.mesh, &source.placement, source.measures))
}

/// Adds the count and the area of a point file's triangles to its `facts`, if it has any faces.
///
/// PLY is the only point format that can have faces.
pub(crate) fn add_face_facts(path: &Path, facts: &mut Facts) -> Result<(), FileError> {
    if is_ply_with_faces(path)? {
        let source = File::open(path)?.mesh(&[])?;
        facts.push("triangles", json!(source.mesh.indices().len()));
        facts.push("area", json!(source.measures.area));
    }
    Ok(())
}

fn grid_facts(baked: &BakedGrid) -> Facts {
    let BakedGrid {
        grid,
        placement,
        details,
    } = baked;
    let measures = MeshMeasures::of(grid.mesh(), placement);
    let reference_count: usize = grid.subgrids().map(|parts| parts.references.len()).sum();
    let coarsest = grid.subgrids().next();
    let voxel_counts = coarsest.map(|parts| parts.layout.voxel_counts().to_array());

    let mut facts = mesh_facts(grid.mesh(), placement, measures);
    facts.push("anchor", json!(placement.anchor.to_array()));
    facts.push("nodes", json!(details.nodes.len()));
    facts.push("materials", json!(details.materials.len()));
    facts.push("cells", json!(grid.cell_count()));
    facts.push("references", json!(reference_count));
    facts.push("voxels", json!(voxel_counts));
    facts.push("subgrids", json!(grid.subgrids().len()));
    facts.push("grid_bytes", json!(grid.bytes()));
    facts
}

fn mesh_facts(mesh: &TriangleMesh, placement: &MeshPlacement, measures: MeshMeasures) -> Facts {
    let triangle_count = mesh.indices().len() as u64;
    let size = measures.size.map(|size| size.to_array());

    let mut facts = Facts::with_extent("mesh", triangle_count, measures.bounds);
    facts.push("size", json!(size));
    facts.push("area", json!(measures.area));
    facts.push("up", json!(placement.up));
    facts.push("crs", json!(placement.crs));
    facts
}
