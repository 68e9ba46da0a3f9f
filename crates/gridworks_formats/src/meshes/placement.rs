//! Gives a file's triangles their up axis, coordinate system and anchor, and rounds them to f32.
//!
//! Start at [`place`].

use super::measures::{MeshMeasures, area};
use super::surface::Surface;
use crate::crs::{Crs, Reprojection};
use crate::error::Cause;
use glam::DVec3;
use gridworks_core::{
    Bounds, MeshDetails, MeshError, MeshPlacement, MeshSurface, TriangleMesh, UpAxis,
};
use std::sync::Arc;

/// What to assume of a mesh in place of what its file says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshOptions {
    /// Which of the file's axes points up.
    pub up: Option<UpAxis>,
    /// The coordinate system, such as `EPSG:25832`, in place of that of a `.prj` sidecar.
    pub crs: Option<String>,
}

/// All the triangles of a file's default scene, in world space.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshFile {
    /// The triangles, relative to the placement's anchor. Lines and points are left out.
    pub mesh: TriangleMesh,
    /// Where the triangles belong.
    ///
    /// A file in degrees, or in another system that is not flat, has been reprojected.
    pub placement: MeshPlacement,
    /// How large the mesh is, measured before its vertices were rounded to f32.
    pub measures: MeshMeasures,
    /// Whether some triangles have a skin or morph targets.
    ///
    /// They stand here in the pose that the file gives them.
    pub is_posable: bool,
    /// The nodes, materials and vertex attributes of a glTF. They are empty unless they come from
    /// [`File::mesh_with_details`](crate::File::mesh_with_details).
    pub details: MeshDetails,
}

/// Rounds the vertices of `surface` to f32, relative to an anchor near them.
///
/// Fails if a vertex is not finite, or if the surface needs to be reprojected and cannot be.
pub(super) fn place(mut surface: Surface, options: &MeshOptions) -> Result<MeshFile, Cause> {
    check_finite(&surface.positions)?;
    let file_bounds = surface.bounds();
    let up = choose_up_axis(options, surface.up, file_bounds);

    let mut bounds = file_bounds;
    let mut crs = options.crs.as_deref().map(Crs::new);
    // In f32, degrees would be half a metre apart, and rays would meet a sheared mesh.
    if let Some(file_crs) = &crs
        && let Some(file_bounds) = file_bounds
        && !file_crs.is_flat()
    {
        let flat_crs = reproject_to_flat(&mut surface.positions, file_crs, file_bounds, up)?;
        crs = Some(flat_crs);
        bounds = surface.bounds();
        // They do not hold for the reprojected triangles.
        surface.attributes.normals.clear();
    }

    let metres_per_unit = match &crs {
        Some(crs) => crs.units().scale(up),
        None => DVec3::ONE,
    };
    let measures = MeshMeasures {
        bounds: file_bounds,
        size: bounds.map(|bounds| bounds.size() * metres_per_unit),
        area: area(surface.corner_positions(), metres_per_unit),
    };

    let anchor = match bounds {
        Some(bounds) => MeshPlacement::anchor_for(bounds),
        None => DVec3::ZERO,
    };
    let positions = surface
        .positions
        .iter()
        .map(|&position| (position - anchor).as_vec3())
        .collect();
    if surface.attributes.vertex_count() > 0 {
        let attributes = MeshSurface::new(surface.triangles.clone(), surface.attributes)?;
        surface.details.surface = Some(Arc::new(attributes));
    }
    Ok(MeshFile {
        mesh: TriangleMesh::new(positions, surface.triangles)?,
        placement: MeshPlacement {
            anchor,
            up,
            crs: crs.map(|crs| crs.text().to_owned()),
        },
        measures,
        is_posable: surface.is_posable,
        details: surface.details,
    })
}

/// Refuses a vertex that is not finite as an f32.
fn check_finite(positions: &[DVec3]) -> Result<(), MeshError> {
    for (index, position) in positions.iter().enumerate() {
        if !position.as_vec3().is_finite() {
            return Err(MeshError::NonFiniteVertex { index });
        }
    }
    Ok(())
}

/// The up axis that the options give, or else the format, or else the look of the coordinates.
///
/// Failing all those, a mesh with a coordinate system has z up, and any other has y up.
fn choose_up_axis(
    options: &MeshOptions,
    format_up: Option<UpAxis>,
    bounds: Option<Bounds>,
) -> UpAxis {
    let guessed_up = bounds.and_then(UpAxis::of_map_coordinates);
    match options.up.or(format_up).or(guessed_up) {
        Some(up) => up,
        None if options.crs.is_some() => UpAxis::Z,
        None => UpAxis::Y,
    }
}

/// Reprojects `positions` from `crs`, in which they fill `bounds`, and returns their flat system.
fn reproject_to_flat(
    positions: &mut [DVec3],
    crs: &Crs,
    bounds: Bounds,
    up: UpAxis,
) -> Result<Crs, Cause> {
    // Coordinate systems have z up.
    let z_up_min = change_up_axis(bounds.min, up, UpAxis::Z);
    let z_up_max = change_up_axis(bounds.max, up, UpAxis::Z);
    let z_up_bounds = Bounds::around([z_up_min, z_up_max]).unwrap_or(bounds);

    let flat_crs = crs.flat_system_for(z_up_bounds)?;
    let reprojection = Reprojection::new(crs, &flat_crs, z_up_bounds.center())?;
    for position in positions {
        let moved = reprojection.apply(change_up_axis(*position, up, UpAxis::Z))?;
        *position = change_up_axis(moved, UpAxis::Z, up);
    }
    Ok(flat_crs)
}

fn change_up_axis(position: DVec3, from: UpAxis, to: UpAxis) -> DVec3 {
    to.y_up_to_file_axes(from.to_y_up(position))
}
