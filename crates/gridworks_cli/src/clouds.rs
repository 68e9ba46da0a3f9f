//! What `info` and `bake` share for point clouds.

use crate::has_extension;
use gridworks_bake::cloud::{CloudRecipe, PointFiles, Stage, Tiles, list_tiles};
use gridworks_bake::volume::{VolumeRecipe, VoxelTiles};
use gridworks_core::UpAxis;
use gridworks_formats::{Cause, File, points::PointOptions};
use gridworks_lod::BuildSettings;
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
    /// Gives `work` the tiles of files and folders or of one recipe, and how to build them.
    pub fn with_tiles<T>(
        &self,
        inputs: &[PathBuf],
        work: impl FnOnce(&dyn Tiles, BuildSettings) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        match inputs {
            [input] if has_extension(input, "volume.ron") => {
                if self.up.is_some() || self.unit.is_some() || self.columns.is_some() {
                    return Err("--up, --unit and --columns are for point files, not for a volume's recipe".into());
                }
                let mut world = VolumeRecipe::open(&File::open(input)?)?;
                world.crs = self.crs.clone().or(world.crs);
                work(&VoxelTiles::new(&world, input), BuildSettings::default())
            }
            _ => self.point_files(inputs).and_then(|(files, settings)| work(&files, settings)),
        }
    }

    fn point_files(&self, inputs: &[PathBuf]) -> Result<(PointFiles, BuildSettings), Cause> {
        let (recipe, inputs) = match inputs {
            [input] if has_extension(input, "ron") => CloudRecipe::open(input)?,
            _ => (CloudRecipe::default(), inputs.to_vec()),
        };
        let up = self.up.as_ref().map(|axis| if axis.eq_ignore_ascii_case("y") { UpAxis::Y } else { UpAxis::Z });
        let (unit, columns) = (self.unit.unwrap_or(recipe.unit), self.columns.clone().or(recipe.columns));
        let options = PointOptions { up: up.or(recipe.up), unit, columns, crs: self.crs.clone().or(recipe.crs) };
        Ok((PointFiles { paths: list_tiles(inputs)?, options }, recipe.build))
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
