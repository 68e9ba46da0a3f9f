//! The `gridworks` program, which describes, bakes and exports files without starting an engine.
//!
//! ```sh
//! gridworks info scan.laz
//! gridworks bake tiles/ site.vlod --memory 8G
//! gridworks export site.vlod site.las
//! ```
//!
//! Each command has a module of the same name, whose `run` returns the text for standard output.
//! Notes, progress and errors go to standard error. `docs/program.md` is the manual.
//!
//! The doc comments on commands and arguments are the program's help.

mod bake;
mod clouds;
mod export;
mod extension;
mod facts;
mod info;
mod maps;
mod meshes;
mod point_arguments;
mod progress;
mod signals;
mod voxels;

use clap::Parser;
use gridworks_formats::Cause;
use std::io::Write;
use std::process::ExitCode;

/// Describes and bakes point clouds, maps and meshes for Gridworks.
#[derive(Parser)]
#[command(name = "gridworks", version)]
enum Command {
    /// Measures what a point cloud, a map, a mesh, a voxel model or a baked file holds.
    Info(info::Arguments),
    /// Bakes point files or a .volume.ron recipe into a .vlod, or a mesh into a .raygrid.
    Bake(bake::Arguments),
    /// Writes every point of a .vlod as LAS, LAZ, PLY or CSV.
    Export(export::Arguments),
}

fn main() -> ExitCode {
    match run(&Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command) -> Result<(), Cause> {
    let report = match command {
        Command::Info(arguments) => info::run(arguments)?,
        Command::Bake(arguments) => bake::run(arguments)?,
        Command::Export(arguments) => export::run(arguments)?,
    };

    // `println!` would panic on a closed pipe.
    writeln!(std::io::stdout(), "{report}")?;
    Ok(())
}
