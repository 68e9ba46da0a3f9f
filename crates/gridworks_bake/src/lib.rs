//! Recipes, and the files that are baked from them, for the `gridworks` program and for Bevy's
//! asset processor.
//!
//! A recipe is a RON file that names its inputs, relative to its own folder. The caller fetches
//! those inputs, so that they can come from the disk or from an asset source alike.
//!
//! Each module has a cargo feature of the same name.
//!
//! | Module | Recipe | Files |
//! |---|---|---|
//! | `cloud` | `.cloud.ron` | Bakes point files into a `.vlod`, and exports its points again |
//! | `raygrid` | `.raygrid.ron` | Writes and reads a mesh with its grid, as a `.raygrid` |
//! | `volume` | `.volume.ron` | Makes a voxel world, and saves and loads its edits |
//!
//! [`read_recipe`] reads a recipe of any kind. [`write_whole`] writes a file so that a failure
//! never leaves half of it behind.
//!
//! # Example
//!
//! ```no_run
//! # #[cfg(feature = "cloud")]
//! # fn bake_site() -> Result<(), gridworks_formats::FileError> {
//! use gridworks_bake::cloud::{Bake, CloudRecipe, PointFiles, list_tiles};
//! use std::path::Path;
//!
//! let (recipe, inputs) = CloudRecipe::open(Path::new("site.cloud.ron"))?;
//! let tiles = PointFiles {
//!     paths: list_tiles(inputs)?,
//!     options: recipe.options(),
//! };
//! let bake = Bake {
//!     settings: recipe.build,
//!     ..Bake::new(&tiles)
//! };
//! let header = bake.run(Path::new("site.vlod"))?;
//! println!("baked {} points", header.root.point_count);
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "cloud")]
pub mod cloud;
#[cfg(any(feature = "cloud", feature = "raygrid", feature = "volume"))]
mod framing;
mod output;
mod paths;
#[cfg(feature = "raygrid")]
pub mod raygrid;
mod recipe;
#[cfg(feature = "volume")]
pub mod volume;

pub use output::{abandon_outputs, check_output, write_whole};
pub use recipe::{checksum, read_recipe};
