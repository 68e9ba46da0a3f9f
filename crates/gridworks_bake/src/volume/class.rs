//! One class of a recipe: what its voxels look like, and whether they are solid.

use glam::IVec3;
use gridworks_volume::{Paint, Rgb};
use serde::{Deserialize, Serialize};

const WHITE: Rgb = Rgb(0xffffff);

/// What the voxels of one class of a recipe look like, and how they behave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Class {
    /// The colours of the class; see [`Paint::colors`]. With a texture they tint it, and the
    /// default is white.
    pub colors: Vec<Rgb>,
    /// The colours of roofs; see [`Paint::roof_colors`].
    pub roof_colors: Vec<Rgb>,
    /// The heights at which the first and the last colour lie, in world units; see
    /// [`Paint::heights`].
    pub heights: Option<(f32, f32)>,
    /// The name of an image that repeats over the voxels' faces.
    pub texture: Option<String>,
    /// The names of images that take the place of `texture` on some faces.
    pub faces: FaceTextures,
    /// How many voxels the texture covers each way.
    pub texture_voxels: u32,
    /// How opaque the voxels are, from 0 to 1; see [`Paint::opacity`].
    pub opacity: f32,
    /// Whether the textures have holes wherever their alpha is below one half.
    pub cutout: bool,
    /// How brightly the voxels glow in their colour and texture. At 1 they are as bright as those
    /// are on the screen.
    pub emission: f32,
    /// Whether the class is a liquid; see [`Paint::is_liquid`]. By default it is one if it is not
    /// `solid` and its `opacity` is below 1.
    pub liquid: Option<bool>,
    /// Whether the voxels are ground, stop rays and get colliders; see [`Paint::is_solid`].
    pub solid: bool,
    /// The side of the blocks of voxels that share one column; see
    /// [`Rules::scales`](gridworks_volume::Rules::scales).
    pub scale: u32,
}

/// The textures of single faces of a class's voxels, by the names of their images.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaceTextures {
    /// The face toward +Y.
    pub top: Option<String>,
    /// The face toward -Y.
    pub bottom: Option<String>,
    /// Those of the four upright faces that have no texture of their own.
    pub sides: Option<String>,
    /// The face toward -Z.
    pub north: Option<String>,
    /// The face toward +Z.
    pub south: Option<String>,
    /// The face toward +X.
    pub east: Option<String>,
    /// The face toward -X.
    pub west: Option<String>,
}

impl Default for Class {
    fn default() -> Self {
        let paint = Paint::default();
        Self {
            colors: paint.colors,
            roof_colors: paint.roof_colors,
            heights: None,
            texture: None,
            faces: FaceTextures::default(),
            texture_voxels: 1,
            cutout: paint.is_cutout,
            emission: paint.emission,
            liquid: None,
            opacity: paint.opacity,
            solid: paint.is_solid,
            scale: 1,
        }
    }
}

impl Class {
    /// The name of the image on the faces that have `normal`, if they have one.
    pub fn texture_of(&self, normal: IVec3) -> Option<&str> {
        let faces = &self.faces;
        let own = match normal {
            IVec3::Y => &faces.top,
            IVec3::NEG_Y => &faces.bottom,
            IVec3::NEG_Z => &faces.north,
            IVec3::Z => &faces.south,
            IVec3::X => &faces.east,
            _ => &faces.west,
        };
        let of_sides = faces.sides.as_deref().filter(|_| normal.y == 0);
        own.as_deref().or(of_sides).or(self.texture.as_deref())
    }

    /// Yields the name of the image on each face that has one.
    pub fn texture_names(&self) -> impl Iterator<Item = &str> {
        let normals = IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        normals.filter_map(|normal| self.texture_of(normal))
    }

    /// The class's paint, for a world whose heights count from `base_height`, which is in voxels.
    pub(super) fn paint(&self, voxel_height: f64, base_height: i32) -> Paint {
        let colors = if self.colors.is_empty() && self.texture_names().next().is_some() {
            vec![WHITE]
        } else {
            self.colors.clone()
        };

        let mut heights = None;
        if let Some((first, last)) = self.heights {
            // A colour lies at the top face of its voxel.
            let top_of_voxel_zero = base_height as f32 + 1.0;
            let first_voxel = first / voxel_height as f32 - top_of_voxel_zero;
            let last_voxel = last / voxel_height as f32 - top_of_voxel_zero;
            heights = Some([first_voxel, last_voxel]);
        }

        Paint {
            colors,
            roof_colors: self.roof_colors.clone(),
            heights,
            opacity: self.opacity,
            is_solid: self.solid,
            is_liquid: self.liquid.unwrap_or(!self.solid && self.opacity < 1.0),
            is_cutout: self.cutout,
            emission: self.emission,
        }
    }
}
