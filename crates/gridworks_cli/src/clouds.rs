//! What `info` and `bake` share for point clouds.

use gridworks_bake::cloud::{CloudRecipe, Stage, list_tiles};
use gridworks_core::UpAxis;
use gridworks_formats::Cause;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Mutex;

/// How point files are read. Each overrides a recipe's.
#[derive(clap::Args)]
#[command(next_help_heading = "Point files")]
pub struct Reading {
    /// The axis that points up. By default y for PLY, and z for the others.
    #[arg(long, ignore_case = true, value_parser = ["y", "z"])]
    up: Option<String>,
    /// Multiplies coordinates: 0.3048 turns feet into metres.
    #[arg(long)]
    unit: Option<f64>,
    /// Names the columns of a text file, such as x,y,z,i,r,g,b. c is the class, and _ is skipped.
    #[arg(long)]
    columns: Option<String>,
    /// Names the coordinate system in place of the files, such as EPSG:25832. No point is moved by it.
    #[arg(long)]
    crs: Option<String>,
}

impl Reading {
    /// The tiles of files and folders, or of one recipe, and how to read and build them.
    pub fn resolve(&self, inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, CloudRecipe), Cause> {
        let (recipe, inputs) = match inputs {
            [input] if crate::has_extension(input, "ron") => CloudRecipe::open(input)?,
            _ => (CloudRecipe::default(), inputs.to_vec()),
        };
        let up = self.up.as_ref().map(|axis| if axis.eq_ignore_ascii_case("y") { UpAxis::Y } else { UpAxis::Z });
        let (unit, columns) = (self.unit.unwrap_or(recipe.unit), self.columns.clone().or(recipe.columns));
        let crs = self.crs.clone().or(recipe.crs);
        Ok((list_tiles(inputs)?, CloudRecipe { up: up.or(recipe.up), unit, columns, crs, ..recipe }))
    }
}

/// Keeps a line for each stage up to date on a terminal, and is silent elsewhere.
pub fn progress_line() -> impl Fn(Stage, u64, u64) + Sync {
    let (shown, is_terminal) = (Mutex::new(None), std::io::stderr().is_terminal());
    move |stage, done, total| {
        let percent = (100 * done).checked_div(total).unwrap_or(100);
        if is_terminal && shown.lock().is_ok_and(|mut shown| shown.replace((stage, percent)) != Some((stage, percent)))
        {
            eprint!("\r{stage:?}: {percent}%{}", if percent == 100 { "\n" } else { "" });
        }
    }
}
