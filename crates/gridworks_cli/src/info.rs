//! `gridworks info`: works out what kind of file it was given, and reports what the file holds.
//!
//! Start at [`run`]. The measuring is done in [`clouds`], [`maps`], [`meshes`] and [`voxels`].

use crate::extension::has_extension;
use crate::facts::Facts;
use crate::point_arguments::PointArguments;
use crate::{clouds, maps, meshes, voxels};
use gridworks_formats::{Cause, File, FileError, Kind};
use std::path::{Path, PathBuf};

/// The command line of `gridworks info`.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A point file or a folder of them, a map, a mesh, a .vox, a recipe, a .vlod or a .raygrid.
    file: PathBuf,
    /// Prints one line of JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    points: PointArguments,
}

/// Returns the facts of the file as text. Fails if the file cannot be read.
pub(crate) fn run(arguments: &Arguments) -> Result<String, Cause> {
    let facts = describe(&arguments.file, &arguments.points)?;
    if arguments.json {
        Ok(facts.to_json())
    } else {
        Ok(facts.to_table())
    }
}

fn describe(path: &Path, points: &PointArguments) -> Result<Facts, Cause> {
    if has_extension(path, "vlod") {
        let facts = clouds::describe_baked(path).map_err(|cause| FileError::new(path, cause))?;
        return Ok(facts);
    }

    if has_extension(path, "raygrid.ron") || has_extension(path, "raygrid") {
        return meshes::describe(&File::open(path)?);
    }

    // Every other recipe is that of a cloud or a volume.
    let is_recipe = has_extension(path, "ron");
    if path.is_dir() || is_recipe || Kind::of(path) == Some(Kind::Points) {
        let mut facts = clouds::describe(path, points)?;
        meshes::add_face_facts(path, &mut facts)?;
        return Ok(facts);
    }

    let file = File::open(path)?;
    match file.kind()? {
        Kind::Mesh => meshes::describe(&file),
        Kind::Voxels => voxels::describe(&file),
        _ => maps::describe(&file),
    }
}
