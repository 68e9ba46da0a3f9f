//! What a baked grid was built from, which tells whether the bake is still good.

use crate::core::processing::stamp_of;
use gridworks_bake::raygrid::RayGridRecipe;
use gridworks_formats::File;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What a grid was built from. The processor stores it beside the grid, as the loader's settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub(super) recipe: RayGridRecipe,
    /// The checksum of the mesh, its sidecars, its buffers and its masks.
    pub(super) checksum: u32,
    /// The mesh and then its buffers and masks, within the asset source.
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// The stamp that those, and the files that go with them, had when they were baked.
    #[serde(default)]
    stamp: u64,
}

impl Origin {
    /// Describes a grid that is built from `inputs`, which are a mesh and then the others.
    pub(super) fn new(recipe: RayGridRecipe, inputs: &[File]) -> Self {
        let files = [inputs, inputs[0].sidecars()].concat();
        Self {
            recipe,
            checksum: gridworks_bake::checksum(&files),
            paths: inputs.iter().map(|input| input.path().to_owned()).collect(),
            stamp: 0,
        }
    }

    /// Notes how the files stand now in the folder `sources`.
    pub(super) fn update_stamp(&mut self, sources: &Path) {
        self.stamp = self.stamp_in(sources);
    }

    /// Whether any of the files in the folder `sources` has changed since it was baked.
    pub(super) fn is_stale(&self, sources: &Path) -> bool {
        self.stamp != self.stamp_in(sources)
    }

    fn stamp_in(&self, sources: &Path) -> u64 {
        let mut files: Vec<_> = self.paths.iter().map(|path| sources.join(path)).collect();
        if let Some(mesh) = files.first().cloned() {
            for name in File::sidecar_names(&mesh) {
                files.push(mesh.with_file_name(name));
            }
        }

        let mut metas = Vec::new();
        for file in &files {
            metas.push(file.with_added_extension("meta"));
        }
        stamp_of(files.iter().chain(&metas))
    }
}
