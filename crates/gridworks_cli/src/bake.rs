//! `gridworks bake`.

use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_bake::{read_recipe, write_whole};
use gridworks_formats::{Cause, File, FileError};
use gridworks_gpu::WgpuDevice;
use gridworks_raygrid::{GpuExpander, RayGrid};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, GLB or OBJ file, or a recipe.
    input: PathBuf,
    /// The file to write. It is replaced only once the new one is whole.
    output: PathBuf,
    /// Where cells are expanded. The bytes are the same either way.
    #[arg(long, default_value = "cpu", ignore_case = true)]
    backend: Backend,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Wgpu,
}

pub fn run(Arguments { input, output, backend }: &Arguments) -> Result<String, Cause> {
    if !output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("raygrid")) {
        return Err(FileError::new(output, "the name of the output must end in .raygrid").into());
    }
    let input = File::open(input)?;
    let (recipe, file) = if input.extension() == "ron" {
        let recipe: RayGridRecipe = read_recipe(&input)?;
        (recipe.clone(), &input.open_beside(&recipe.mesh)?)
    } else {
        (RayGridRecipe::default(), &input)
    };
    let mesh = recipe.triangles(file, file.mesh_from_disk()?)?;
    let built = match backend {
        Backend::Cpu => RayGrid::build(mesh, &recipe.grid),
        Backend::Wgpu => GpuExpander::new(&WgpuDevice::request()?)?.build(mesh, &recipe.grid),
    };
    let grid = built.map_err(|error| input.error(error))?;
    write_whole(output, &raygrid::to_bytes(&grid))?;
    Ok(format!("{}: {} triangles in {} cells", output.display(), grid.mesh().indices().len(), grid.parts().cells.len()))
}
