use bevy::math::DVec3;
use bevy::prelude::*;
use gridworks_core::{Bounds, UpAxis};
use serde::{Deserialize, Serialize};

/// Within this distance of zero, f32 still resolves a millimetre.
const NEAR: f64 = 8192.0;

/// The survey position that lies at the world's origin, with y up: east, height, and minus north.
///
/// While it is `None`, the first cloud or GeoTIFF to load sets it: to the middle of its floor, or to zero
/// if it lies within 8,192 units of zero. Later ones then line up with the first.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
pub struct GeoOrigin(pub Option<DVec3>);

impl GeoOrigin {
    /// Puts `position`, in a file's own axes, at the world's origin.
    pub fn at(position: DVec3, up: UpAxis) -> Self {
        Self(Some(up.to_y_up(position)))
    }

    /// From a file's own coordinates to the world.
    pub fn to_world(&self, position: DVec3, up: UpAxis) -> Vec3 {
        (up.to_y_up(position) - self.0.unwrap_or_default()).as_vec3()
    }

    /// From the world to a file's own coordinates.
    pub fn to_survey(&self, position: Vec3, up: UpAxis) -> DVec3 {
        up.y_up_to_own(position.as_dvec3() + self.0.unwrap_or_default())
    }

    /// The origin that suits data within `bounds`.
    pub(crate) fn for_data(bounds: Bounds, up: UpAxis) -> Self {
        let floor = up.to_y_up(bounds.center()).with_y(up.to_y_up(bounds.min).y);
        Self(Some(if floor.abs().max_element() < NEAR { DVec3::ZERO } else { floor }))
    }
}
