//! The colours of a `.vox` file's palette, with what its materials say of glass and of light.

use dot_vox::{DotVoxData, Material};

/// Even the clearest glass is this opaque, so that it can be seen.
const MIN_OPACITY: f32 = 0.1;

/// One entry of a MagicaVoxel palette.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoxMaterial {
    /// Red, green and blue, in sRGB.
    pub color: [u8; 3],
    /// How opaque the voxels are, from 0.1 to 1. Only glass is below 1.
    pub opacity: f32,
    /// How brightly the voxels glow in their colour: the file's emission, doubled for each step of
    /// its power.
    pub emission: f32,
}

/// The entries of the palette, from colour index 1 on.
pub(super) fn palette_of(data: &DotVoxData) -> Vec<VoxMaterial> {
    let mut palette = Vec::new();
    for color in data.palette.iter().take(u8::MAX.into()) {
        palette.push(VoxMaterial {
            color: [color.r, color.g, color.b],
            opacity: 1.0,
            emission: 0.0,
        });
    }
    for material in &data.materials {
        let index = (material.id as usize).wrapping_sub(1);
        if let Some(entry) = palette.get_mut(index) {
            apply_material(material, entry);
        }
    }
    palette
}

/// Older files hold the strength of either kind in `_weight`.
fn apply_material(material: &Material, entry: &mut VoxMaterial) {
    match material.material_type() {
        Some("_emit") => {
            let strength = up_to(1.0, material.emission().or(material.weight()));
            entry.emission = strength * up_to(4.0, material.radiant_flux()).exp2();
        }
        Some("_glass" | "_blend") => {
            let stated = material.transparency().or(material.opacity());
            let transparency = up_to(1.0, stated.or(material.weight()));
            entry.opacity = (1.0 - transparency).max(MIN_OPACITY);
        }
        _ => {}
    }
}

/// `value` within 0 and `max`. One that is missing or not a number is 0.
fn up_to(max: f32, value: Option<f32>) -> f32 {
    let number = value.filter(|value| !value.is_nan());
    number.unwrap_or(0.0).clamp(0.0, max)
}
