//! What `info` and `bake` share for point clouds.

use gridworks_bake::cloud::{CloudRecipe, Stage, list_tiles};
use gridworks_bake::read_recipe;
use gridworks_core::UpAxis;
use gridworks_formats::{Cause, File};
use std::cell::Cell;
use std::io::IsTerminal;
use std::path::PathBuf;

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
}

impl Reading {
    /// The tiles of files and folders, or of one recipe, and how to read and build them.
    pub fn resolve(&self, inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, CloudRecipe), Cause> {
        let (inputs, recipe) = match inputs {
            [input] if crate::has_extension(input, "ron") => {
                let file = File::open(input)?;
                let recipe: CloudRecipe = read_recipe(&file)?;
                (recipe.tiles.iter().map(|tile| file.beside(tile)).collect(), recipe)
            }
            _ => (inputs.to_vec(), CloudRecipe::default()),
        };
        let up = self.up.as_ref().map(|axis| if axis.eq_ignore_ascii_case("y") { UpAxis::Y } else { UpAxis::Z });
        let (unit, columns) = (self.unit.unwrap_or(recipe.unit), self.columns.clone().or(recipe.columns));
        Ok((list_tiles(inputs)?, CloudRecipe { up: up.or(recipe.up), unit, columns, ..recipe }))
    }
}

/// Keeps one line up to date on a terminal, and is silent elsewhere.
pub fn progress_line() -> impl Fn(Stage, u64, u64) {
    let shown = Cell::new(None);
    move |stage, done, total| {
        let percent = (100 * done).checked_div(total).unwrap_or(100);
        if std::io::stderr().is_terminal() && shown.replace(Some((stage, percent))) != Some((stage, percent)) {
            eprint!("\r{stage:?}: {percent}%{}", if percent == 100 { "\n" } else { "" });
        }
    }
}
