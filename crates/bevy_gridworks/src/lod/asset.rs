use crate::shared::read_own;
use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gridworks_core::{Bounds, PointCloud};
use gridworks_formats::{FileError, Kind};
use gridworks_lod::{Cloud, LodError};
use std::sync::Arc;

/// The points of a LAS or LAZ file, or points made in code.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct CloudAsset(pub(super) Arc<Cloud>);

impl CloudAsset {
    /// Checks the points and puts them in the smallest cube around them.
    pub fn new(points: &PointCloud) -> Result<Self, LodError> {
        Cloud::new(points, None).map(Self::from)
    }

    /// The points.
    pub fn cloud(&self) -> &Cloud {
        &self.0
    }

    /// The points, to change them. The octree is built again.
    pub fn cloud_mut(&mut self) -> &mut Cloud {
        Arc::make_mut(&mut self.0)
    }
}

impl From<Cloud> for CloudAsset {
    fn from(cloud: Cloud) -> Self {
        Self(Arc::new(cloud))
    }
}

#[derive(TypePath)]
pub(super) struct CloudLoader;

impl AssetLoader for CloudLoader {
    type Asset = CloudAsset;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<CloudAsset, FileError> {
        let file = read_own(reader, context).await?;
        let decode = async move { CloudAsset::new(&file.points()?).map_err(|error| file.error(error)) };
        let asset = AsyncComputeTaskPool::get().spawn(decode).await?;
        if asset.0.bounds.is_some_and(looks_like_degrees) {
            warn!("{}: x and y look like degrees beside a z that is a length; project the file first", context.path());
        }
        Ok(asset)
    }

    fn extensions(&self) -> &[&str] {
        Kind::Points.extensions()
    }
}

fn looks_like_degrees(bounds: Bounds) -> bool {
    let (center, size) = (bounds.center().abs(), bounds.size());
    center.x <= 180.0 && center.y <= 90.0 && size.z > 100.0 * size.x.max(size.y)
}
