//! The command line. The doc comments on [`Arguments`] and its fields are the program's help.

use gridworks_formats::{File, FileError};
use gridworks_gpu::Backend;
use gridworks_raygrid::GridSettings;
use std::path::PathBuf;

/// Times Gridworks' jobs, and prints the answer of each timed run.
#[derive(clap::Parser)]
#[command(version)]
pub(crate) struct Arguments {
    /// cloud-10k, cloud-100k, cloud-1m, cloud-10m, ground-1m, mixed-1m, stack-1m, far-1m, sand-1m,
    /// rods-1m, tiles-1m, spheres-1m, crossed-10k, -100k or -1m,
    /// beams- or needles- with 10k or 100k, terrain-N, city-N,
    /// jump-, refined- or exact- with N, 1080p, sparse, 3d, outline or dark:IMAGE,
    /// near- or knn- with 20k, 100k, 1m, 10m or clumps,
    /// hills-N, mesh:FILE, boulders-N, place-N, bakegrid-N, loadgrid-N (of hills-N),
    /// deform-N (of hills-N), crowd-N (of N characters),
    /// buildgrid-N, buildgrid:FILE, meshgrid-N (of hills-N),
    /// ball-N, balls-N, speck-N and tiled-N (on a plane N metres wide),
    /// closest-N, capsules-N, cuboids-N and steps-N (at hills-N),
    /// voxelize-N and solidify-N (a million triangles into N cubed),
    /// sort-N and scan-N (of N items),
    /// or for N million points, bake-N and append-N.
    #[arg(required = true)]
    pub(crate) workloads: Vec<String>,
    /// wgpu, cuda, cpu or auto.
    #[arg(long, default_value = "wgpu")]
    pub(crate) backend: Backend,
    /// The card's index, from 0.
    #[arg(long)]
    pub(crate) card: Option<usize>,
    /// Another value gives another input of the same kind.
    #[arg(long, default_value_t = 0)]
    pub(crate) salt: u32,
    /// Times are medians of this many runs, after warming up.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) runs: u32,
    /// Prints a line of JSON for each workload.
    #[arg(long)]
    pub(crate) json: bool,
    /// On a GPU, also times each kernel, which adds to the total.
    #[arg(long)]
    pub(crate) profile: bool,
    /// Also times parry3d and obvhs on each workload of boxes, and of rays or shapes at one mesh,
    /// and kiddo on knn-.
    #[arg(long)]
    pub(crate) peers: bool,
    /// Casts only so many of the 4,194,304 rays of a workload of rays.
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    pub(crate) rays: Option<u32>,
    /// Casts a camera's rays, row by row, in place of scattered ones.
    #[arg(long)]
    pub(crate) coherent: bool,
    /// How ray grids are built, as in a recipe: "(expansion_rounds: 0)".
    #[arg(long, value_name = "SETTINGS", default_value = "()", value_parser = parse_grid_settings)]
    pub(crate) grid: GridSettings,
    /// Where bake-N works, at about 55 bytes a point, and leaves its survey.vlod.
    #[arg(long, value_name = "FOLDER")]
    pub(crate) keep: Option<PathBuf>,
}

fn parse_grid_settings(text: &str) -> Result<GridSettings, FileError> {
    // An error names the option where it would name a recipe's file.
    let recipe = File::new("--grid", text.into());
    gridworks_bake::read_recipe(&recipe)
}
