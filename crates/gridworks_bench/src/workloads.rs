//! Finds a workload by its name, generates its input and measures it.
//!
//! Most names are a kind and a variant with a hyphen between them, such as `terrain-4096` or
//! `jump-sparse`. Start at [`measure`].

use crate::arguments::Arguments;
use crate::boxes::Boxes;
use crate::details::{Details, rays_at_details};
use crate::fields::Seeds;
use crate::grid_builds::GridBuild;
use crate::measure::{NO_SUCH_WORKLOAD, PeerMeasurement, Workload};
use crate::meshes::hills;
use crate::moving::{Crowd, Deform};
use crate::neighbours::{Near, Nearest};
use crate::primitives::{Addends, Keys};
use crate::rays::Rays;
use crate::salt::Salt;
use crate::shapes::{QueryKind, ShapeQueries};
use crate::terrain::Terrain;
use crate::timer::Measurement;
use crate::volumes::City;
use crate::voxelizing::{self, MIN_GRID_SIDE};
use crate::{box_peers, grid_builds, live, neighbour_peers, ray_peers, ray_setup, survey};
use gridworks_flood::FloodMode;
use gridworks_formats::{Cause, File};
use gridworks_gpu::{Choice, Device};

// The largest N that each kind of workload takes.
const MAX_TERRAIN_SIDE: u32 = 16_384;
const MAX_CITY_SIDE: u32 = 16_384;
const MAX_GRID_SIDE: u32 = 1024;
const MAX_HILLS_SIDE: u32 = 4096;
const MAX_BOULDERS: u32 = 1_000_000;
const MAX_PLACED_BOULDERS: u32 = 16_384;
const MAX_CHARACTERS: u32 = 4096;
const MAX_ITEMS: u32 = 500_000_000;
const MAX_BAKE_MILLIONS: u32 = 4000;
const MAX_APPEND_MILLIONS: u32 = 500;

/// Each run of `append-N` adds another million points to its cloud, so the runs are limited too.
const MAX_APPEND_RUNS: u32 = 500;

/// Measures the workload `name` on `device`, or else on the CPU.
///
/// Fails if there is no such workload, if a file that it names cannot be read, or if its job fails.
pub(crate) fn measure(
    name: &str,
    arguments: &Arguments,
    device: Option<&impl Device>,
) -> Result<Measurement, Cause> {
    let salt = Salt(arguments.salt);
    let runs = arguments.runs;

    if let Some(rays) = rays_named(name, arguments)? {
        return rays.measure_casts(device, runs);
    }
    if let Some(shapes) = shapes_named(name, salt)? {
        return shapes.measure(device, runs);
    }

    let grid_build = GridBuild {
        settings: &arguments.grid,
        salt,
        runs,
        is_profiled: arguments.profile,
    };
    if let Some(path) = name.strip_prefix("buildgrid:") {
        let mesh = File::open(path)?.mesh_from_disk()?.mesh;
        return grid_builds::measure(mesh, &grid_build, device);
    }

    let (kind, variant) = name.split_once('-').unwrap_or_default();
    if let Some(mode) = flood_mode_named(kind) {
        return Seeds::named(variant, mode, salt)?.measure(device, runs);
    }

    match (kind, variant.parse()) {
        ("near", _) => Near::named(variant, salt)?.measure(device, runs),
        ("knn", _) => Nearest::named(variant, salt)?.measure(device, runs),
        ("terrain", Ok(side @ 1..=MAX_TERRAIN_SIDE)) => {
            Terrain::new(side, salt)?.measure(device, runs)
        }
        ("bake", Ok(millions @ 1..=MAX_BAKE_MILLIONS)) => {
            survey::measure(millions, salt, device, arguments.keep.as_deref())
        }
        ("append", Ok(millions @ 1..=MAX_APPEND_MILLIONS)) if runs <= MAX_APPEND_RUNS => {
            live::measure(millions, salt, device, runs)
        }
        ("sort", Ok(count @ 1..=MAX_ITEMS)) => Keys::new(count, salt).measure(device, runs),
        ("scan", Ok(count @ 1..=MAX_ITEMS)) => Addends::new(count, salt).measure(device, runs),
        ("city", Ok(side @ 1..=MAX_CITY_SIDE)) => City::new(side, salt)?.measure(device, runs),
        ("buildgrid", Ok(side @ 1..=MAX_HILLS_SIDE)) => {
            grid_builds::measure(hills(side)?, &grid_build, device)
        }
        ("meshgrid", Ok(side @ 1..=MAX_HILLS_SIDE)) => {
            let choice = Choice {
                backend: arguments.backend,
                card: arguments.card,
            };
            grid_builds::measure_from_mesh(hills(side)?, &grid_build, choice)
        }
        ("voxelize" | "solidify", Ok(side @ MIN_GRID_SIDE..=MAX_GRID_SIDE)) => {
            voxelizing::measure(side, kind == "solidify", salt, device, runs)
        }
        ("bakegrid", Ok(side @ 1..=MAX_HILLS_SIDE)) => {
            ray_setup::measure_baking(hills(side)?, &arguments.grid, device, runs)
        }
        ("loadgrid", Ok(side @ 1..=MAX_HILLS_SIDE)) => {
            ray_setup::measure_loading(hills(side)?, &arguments.grid, device, runs)
        }
        ("deform", Ok(side @ 1..=MAX_HILLS_SIDE)) => Deform::new(side, salt)?.measure(device, runs),
        ("crowd", Ok(count @ 1..=MAX_CHARACTERS)) => Crowd::new(count, salt)?.measure(device, runs),
        ("place", Ok(count @ 1..=MAX_PLACED_BOULDERS)) => {
            ray_setup::measure_placing(count, salt, device, runs)
        }
        _ => {
            let boxes = Boxes::named(name, salt).ok_or(NO_SUCH_WORKLOAD)?;
            boxes.measure(device, runs)
        }
    }
}

/// Measures other libraries on the workload `name`. Not every kind has any peers.
pub(crate) fn measure_peers(
    name: &str,
    arguments: &Arguments,
) -> Result<Vec<PeerMeasurement>, Cause> {
    if let Some(boxes) = Boxes::named(name, Salt(arguments.salt)) {
        return box_peers::measure(&boxes, arguments.runs);
    }
    if let Some(rays) = rays_named(name, arguments)? {
        return ray_peers::measure(&rays, arguments.runs);
    }
    if let Some(shapes) = shapes_named(name, Salt(arguments.salt))? {
        return shapes.measure_peers(arguments.runs);
    }
    if let Some(variant) = name.strip_prefix("knn-") {
        let nearest = Nearest::named(variant, Salt(arguments.salt))?;
        return neighbour_peers::measure(&nearest, arguments.runs);
    }
    Ok(Vec::new())
}

/// Builds the scene and the queries of the workload `name`. `None` if it has no shape queries.
fn shapes_named(name: &str, salt: Salt) -> Result<Option<ShapeQueries>, Cause> {
    let (kind, variant) = name.split_once('-').unwrap_or_default();
    match (QueryKind::named(kind), variant.parse()) {
        (Some(kind), Ok(side @ 1..=MAX_HILLS_SIDE)) => {
            Ok(Some(ShapeQueries::new(kind, side, salt)?))
        }
        _ => Ok(None),
    }
}

/// Builds the scene and the rays of the workload `name`. `None` if that workload casts no rays.
fn rays_named(name: &str, arguments: &Arguments) -> Result<Option<Rays>, Cause> {
    let Some(mut workload) = scattered_rays_named(name, arguments)? else {
        return Ok(None);
    };
    if let Some(count) = arguments.rays {
        workload.rays.truncate(count as usize);
    }
    if arguments.coherent {
        workload.aim_as_camera();
    }
    Ok(Some(workload))
}

fn scattered_rays_named(name: &str, arguments: &Arguments) -> Result<Option<Rays>, Cause> {
    let salt = Salt(arguments.salt);
    let settings = &arguments.grid;

    if let Some(path) = name.strip_prefix("mesh:") {
        let mesh = File::open(path)?.mesh_from_disk()?.mesh;
        return Ok(Some(Rays::at_mesh(mesh, salt, settings)?));
    }

    let (kind, variant) = name.split_once('-').unwrap_or_default();
    if let Some(details) = Details::named(kind)
        && let Ok(plane_side) = variant.parse()
    {
        return Ok(Some(rays_at_details(details, plane_side, salt, settings)?));
    }
    let rays = match (kind, variant.parse()) {
        ("hills", Ok(side @ 1..=MAX_HILLS_SIDE)) => Rays::at_mesh(hills(side)?, salt, settings)?,
        ("boulders", Ok(count @ 1..=MAX_BOULDERS)) => Rays::at_boulders(count, salt, settings)?,
        _ => return Ok(None),
    };
    Ok(Some(rays))
}

fn flood_mode_named(kind: &str) -> Option<FloodMode> {
    match kind {
        "jump" => Some(FloodMode::Jump),
        "refined" => Some(FloodMode::JumpRefined),
        "exact" => Some(FloodMode::Exact),
        _ => None,
    }
}
