//! Writes each crate's PTX from its WGSL. `scripts/write-ptx` fetches NVRTC and runs this.

use clap::Parser;
use gridworks_broadphase::neighbours;
use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{GpuError, KernelSource, WgslFile};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type KernelTexts = fn() -> Result<Vec<KernelText>, GpuError>;

/// Each crate that has CUDA kernels, by its name without `gridworks_`. A module with PTX of its
/// own follows its crate's name, after a dot.
const CRATES: [(&str, KernelTexts); 8] = [
    ("bench", bench_kernel_texts),
    ("broadphase", gridworks_broadphase::kernel_texts),
    ("broadphase.neighbours", neighbours::kernel_texts),
    ("flood", gridworks_flood::kernel_texts),
    ("gpu", gridworks_gpu::kernel_texts),
    ("lod", gridworks_lod::kernel_texts),
    ("raygrid", gridworks_raygrid::kernel_texts),
    ("volume", gridworks_volume::kernel_texts),
];

/// Translates the WGSL kernels to CUDA, and writes each crate's PTX.
#[derive(Parser)]
struct Arguments {
    /// The crates, if not all.
    #[arg(value_parser = CRATES.map(|(name, _)| name))]
    crates: Vec<String>,
    /// Write no PTX, and fail if any is stale.
    #[arg(long)]
    check: bool,
    /// Also write the CUDA C++ into this folder.
    #[arg(long, value_name = "FOLDER")]
    cuda: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    for (name, kernel_texts) in CRATES {
        if !arguments.crates.is_empty() && !arguments.crates.contains(&name.to_owned()) {
            continue;
        }
        if let Err(error) = write_ptx(name, kernel_texts, &arguments) {
            eprintln!("gridworks_{name}: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The benchmark's kernel, which is written on the public WGSL as a user's is.
fn bench_kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    let kernel = include_str!("../../gridworks_bench/src/kernels/count_neighbours.wgsl");
    let text = neighbours::neighbours_wgsl(0, 1) + kernel;
    let root = WgslFile::from_text(text.leak());
    let source = KernelSource::new("gridworks.bench.count_neighbours", &[], root, &[]);
    Ok(vec![source.text()?])
}

fn write_ptx(
    name: &str,
    kernel_texts: KernelTexts,
    arguments: &Arguments,
) -> Result<(), Box<dyn Error>> {
    let translation = gridworks_ptx::translate(&kernel_texts()?)?;
    if let Some(folder) = &arguments.cuda {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(format!("{name}.cu")), &translation.cuda)?;
    }
    let ptx = gridworks_ptx::compile(&translation)?;

    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = this_crate.join(match name.split_once('.') {
        Some((name, module)) => format!("../gridworks_{name}/src/{module}/kernels/{module}.ptx"),
        None => format!("../gridworks_{name}/src/kernels/{name}.ptx"),
    });
    // Leaving an equal file alone spares its crate a build.
    if fs::read_to_string(&path)? == ptx {
        return Ok(());
    }
    if arguments.check {
        return Err("its PTX is stale; run scripts/write-ptx".into());
    }
    fs::write(path, ptx)?;
    Ok(())
}
