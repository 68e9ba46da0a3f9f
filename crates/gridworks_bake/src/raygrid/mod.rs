//! `.raygrid.ron` recipes and `.raygrid` files.
//!
//! A [`RayGridRecipe`] reads the mesh to build a grid over. [`to_bytes`] stores the mesh with its
//! grid, and [`read`] gets both back.

mod details;
mod early_versions;
mod fields;
mod file;
mod recipe;
mod stored_grid;

pub use file::{is_baked, read, to_bytes, to_bytes_with_details};
pub use recipe::RayGridRecipe;
pub use stored_grid::{BakedGrid, VERSION};
