//! `gridworks bake`: builds a `.vlod` from points or a volume, or a `.raygrid` from a mesh.
//!
//! The extension of the output says which. Start at [`run`].

use crate::extension::has_extension;
use crate::meshes;
use crate::point_arguments::PointArguments;
use crate::progress::ProgressLine;
use crate::signals::remove_partial_files_on_exit;
use gridworks_bake::cloud::{Bake, check_scratch, reporting_gpu_builder};
use gridworks_bake::{check_output, write_whole};
use gridworks_formats::{Cause, File, FileError};
use gridworks_gpu::{AnyDevice, Backend, Choice, GpuError, Place};
use gridworks_raygrid::GridBuilder;
use std::path::PathBuf;
use std::sync::Once;

const DEFAULT_MEMORY_BYTES: u64 = 2 << 30;
/// The least that `--memory` accepts.
const MIN_MEMORY_BYTES: u64 = 256 << 20;

/// The command line of `gridworks bake`.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Point files and folders of them, or one mesh, or one recipe.
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The .vlod or .raygrid file to write. It is replaced only once the new one is whole.
    output: PathBuf,
    /// Where octrees and ray grids are built: cpu, wgpu, cuda, or auto for the first of cuda, wgpu
    /// and cpu that is there. The bytes are the same. By default, a cloud is baked on the CPU, and
    /// a mesh wherever that is quickest.
    #[arg(long)]
    backend: Option<Backend>,
    /// Which of that back end's cards, from 0. By default CUDA's first, or wgpu's fastest.
    #[arg(long, value_name = "INDEX")]
    card: Option<usize>,
    /// The most memory that the bake of a cloud uses, such as 512M or 8G. By default, 2G.
    /// A volume's maps are held besides, and are refused if they need more than is given here.
    #[arg(long, value_parser = parse_memory_limit)]
    memory: Option<u64>,
    /// Where a cloud that is larger than that is sorted, at 16 or 18 bytes a point. By default,
    /// beside the output.
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    #[command(flatten)]
    points: PointArguments,
}

/// Bakes the inputs, and returns a line that says what the output holds.
///
/// Fails if an input cannot be read, the output cannot be written or the device cannot be opened.
/// An older output is then left as it was.
pub(crate) fn run(arguments: &Arguments) -> Result<String, Cause> {
    remove_partial_files_on_exit()?;

    let output = &arguments.output;
    if has_extension(output, "vlod") {
        bake_cloud(arguments)
    } else if has_extension(output, "raygrid") {
        bake_grid(arguments)
    } else {
        let cause = "the name of the output must end in .raygrid or .vlod";
        Err(FileError::new(output, cause).into())
    }
}

fn bake_cloud(arguments: &Arguments) -> Result<String, Cause> {
    let inputs = &arguments.inputs;
    let output = &arguments.output;

    // The bake checks both too, but a volume's maps are read before it starts.
    check_output(output, inputs)?;
    if let Some(folder) = &arguments.scratch {
        check_scratch(folder)?;
    }

    let gpu_builder = match open_device(arguments)? {
        Some(device) => Some(reporting_gpu_builder(&device, note_full_card)?),
        None => None,
    };
    let progress_line = ProgressLine::new();

    let header = arguments
        .points
        .with_tiles(inputs, arguments.memory, |tiles, settings| {
            let mut bake = Bake {
                settings,
                memory_bytes: arguments.memory.unwrap_or(DEFAULT_MEMORY_BYTES),
                scratch: arguments.scratch.as_deref(),
                progress: &|stage, done, total| progress_line.update(stage, done, total),
                ..Bake::new(tiles)
            };
            if let Some(gpu_builder) = &gpu_builder {
                bake.build = gpu_builder;
            }
            Ok(bake.run(output)?)
        })?;

    if !header.facts.left_out.is_empty() {
        eprintln!("note: left out {}", header.facts.left_out);
    }
    Ok(format!(
        "{}: {} points in {} nodes",
        output.display(),
        header.root.point_count,
        header.node_count
    ))
}

/// Tells the user that a batch did not fit the card. Only the first such batch is reported.
fn note_full_card(error: &GpuError) {
    static NOTED: Once = Once::new();
    NOTED.call_once(|| eprintln!("note: the CPU builds what the card has no room for: {error}"));
}

fn bake_grid(arguments: &Arguments) -> Result<String, Cause> {
    let [input] = arguments.inputs.as_slice() else {
        return Err("a .raygrid is baked from one mesh or recipe".into());
    };
    let output = &arguments.output;
    check_output(output, [input])?;

    let builder = GridBuilder::default();
    let choice = choice_of(arguments, Backend::Auto)?;
    if arguments.backend.is_none() && arguments.card.is_none() {
        builder.choose(choice, Place::Fastest);
    } else {
        builder.choose(choice, Place::Gpu);
        builder.open()?;
    }
    let summary = write_whole(output, |file| {
        meshes::bake(&File::open(input)?, &builder, file)
    })?;

    let fallback = builder.take_fallback();
    if let Some(notice) = fallback.notice {
        eprintln!("note: {notice}");
    }
    if let Some(cause) = fallback.cause {
        eprintln!("note: the CPU has built the grid, because {cause}");
    }
    Ok(format!("{}: {summary}", output.display()))
}

/// What `--backend` and `--card` choose.
fn choice_of(arguments: &Arguments, default_backend: Backend) -> Result<Choice, Cause> {
    let backend = arguments.backend.unwrap_or(default_backend);
    if backend == Backend::Cpu && arguments.card.is_some() {
        return Err("--card needs --backend wgpu, cuda or auto".into());
    }
    Ok(Choice {
        backend,
        card: arguments.card,
    })
}

/// Opens the device that `--backend` and `--card` choose for a cloud. `None` stands for the CPU.
fn open_device(arguments: &Arguments) -> Result<Option<AnyDevice>, Cause> {
    let opened = choice_of(arguments, Backend::Cpu)?.open_hardware()?;
    if let Some(notice) = &opened.notice {
        eprintln!("note: {notice}");
    }
    Ok(opened.device)
}

fn parse_memory_limit(text: &str) -> Result<u64, &'static str> {
    match parse_bytes(text) {
        Some(bytes) if bytes >= MIN_MEMORY_BYTES => Ok(bytes),
        _ => Err("give 256M or more, with a unit of M, G or T"),
    }
}

/// Reads a size such as `512M`, `1.5 GB` or `8gib`. Every unit is a power of 1,024.
fn parse_bytes(text: &str) -> Option<u64> {
    let uppercase = text.to_uppercase();
    let mut characters = uppercase.trim_end_matches(['I', 'B']).chars();

    let unit_bytes: u64 = match characters.next_back()? {
        'M' => 1 << 20,
        'G' => 1 << 30,
        'T' => 1 << 40,
        _ => return None,
    };
    let number: f64 = characters.as_str().trim().parse().ok()?;
    Some((number * unit_bytes as f64) as u64)
}
