//! The `gridworks` program.

mod bake;
mod info;

use clap::Parser;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Describes and bakes point clouds, maps and meshes for Gridworks.
#[derive(Parser)]
#[command(name = "gridworks", version)]
enum Command {
    /// Measures what a point cloud, a map, a mesh or a baked file holds.
    Info {
        /// LAS, LAZ, PNG, glTF, GLB, OBJ or .raygrid.
        file: PathBuf,
        /// Prints one line of JSON.
        #[arg(long)]
        json: bool,
    },
    /// Bakes a mesh, or a .raygrid.ron recipe, into a .raygrid file.
    Bake(bake::Arguments),
}

fn main() -> ExitCode {
    let report = match Command::parse() {
        Command::Info { file, json } => info::describe(&file).map(|facts| info::render(&facts, json)),
        Command::Bake(arguments) => bake::run(&arguments),
    };
    match report.and_then(|report| Ok(writeln!(std::io::stdout(), "{report}")?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
