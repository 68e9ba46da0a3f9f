//! `gridworks bake`.

use crate::clouds::{Reading, progress_line};
use crate::has_extension;
use gridworks_bake::cloud::{Bake, gpu_builder};
use gridworks_bake::raygrid::{self, RayGridRecipe};
use gridworks_bake::{read_recipe, write_whole};
use gridworks_formats::{Cause, File, FileError};
use gridworks_gpu::WgpuDevice;
use gridworks_raygrid::{GpuExpander, RayGrid};
use std::io::Write;
use std::path::{Path, PathBuf};

const MIN_MEMORY_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Point files and folders of them, or one mesh, or one recipe.
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The .vlod or .raygrid file to write. It is replaced only once the new one is whole.
    output: PathBuf,
    /// Where octrees are built and cells expanded. The bytes are the same either way.
    #[arg(long, default_value = "cpu", ignore_case = true)]
    backend: Backend,
    /// About the most memory that the bake of a cloud uses, such as 512M or 8G.
    #[arg(long, default_value = "2G", value_parser = memory_bytes)]
    memory: u64,
    /// Where a cloud that is larger than that is sorted, at 16 or 18 bytes a point. By default, beside the output.
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

fn memory_bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.to_uppercase();
    let text = text.trim_end_matches(['I', 'B']);
    let in_unit = |(unit, shift): (char, u32)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * (1u64 << shift) as f64)
    };
    let bytes = [('M', 20), ('G', 30), ('T', 40)].into_iter().find_map(in_unit).map(|bytes| bytes as u64);
    bytes.filter(|&bytes| bytes >= MIN_MEMORY_BYTES).ok_or("give 256M or more, with a unit of M, G or T")
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Wgpu,
}

pub fn run(arguments: &Arguments) -> Result<String, Cause> {
    match (&arguments.inputs[..], &arguments.output) {
        (_, output) if has_extension(output, "vlod") => bake_cloud(arguments),
        ([input], output) if has_extension(output, "raygrid") => bake_grid(input, output, arguments.backend),
        (_, output) if has_extension(output, "raygrid") => Err("a .raygrid is baked from one mesh or recipe".into()),
        (_, output) => Err(FileError::new(output, "the name of the output must end in .raygrid or .vlod").into()),
    }
}

fn bake_cloud(Arguments { inputs, output, backend, memory, scratch, reading }: &Arguments) -> Result<String, Cause> {
    let on_gpu = match backend {
        Backend::Cpu => None,
        Backend::Wgpu => Some(gpu_builder(&WgpuDevice::request()?)?),
    };
    let (scratch, progress) = (scratch.as_deref(), &progress_line());
    let header = reading.with_tiles(inputs, |tiles, settings| {
        let mut bake = Bake { settings, memory_bytes: *memory, scratch, progress, ..Bake::new(tiles) };
        if let Some(on_gpu) = &on_gpu {
            bake.build = on_gpu;
        }
        Ok(bake.run(output)?)
    })?;
    Ok(format!("{}: {} points in {} nodes", output.display(), header.root.point_count, header.node_count))
}

fn bake_grid(input: &Path, output: &Path, backend: Backend) -> Result<String, Cause> {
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
    write_whole(output, |file| Ok(file.write_all(&raygrid::to_bytes(&grid))?))?;
    Ok(format!("{}: {} triangles in {} cells", output.display(), grid.mesh().indices().len(), grid.parts().cells.len()))
}
