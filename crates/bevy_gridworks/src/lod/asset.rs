use crate::shared::read_own;
use bevy::asset::{AssetLoader, AssetPath, AsyncReadExt, LoadContext, io::Reader};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gridworks_bake::cloud::vlod::Header;
use gridworks_core::{Bounds, PointCloud};
use gridworks_formats::points::PointOptions;
use gridworks_formats::{Cause, FileError};
use gridworks_lod::{Cloud, LodError};
use std::sync::Arc;

/// The points of a point file or from code, held in memory; or a `.vlod` file, which streams.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct CloudAsset(pub(super) Source);

#[derive(Clone, Debug)]
pub(super) enum Source {
    Points(Arc<Cloud>),
    Baked(Arc<BakedCloud>),
}

#[derive(Debug)]
pub(super) struct BakedCloud {
    pub header: Header,
    pub path: AssetPath<'static>,
}

impl CloudAsset {
    /// Checks the points and puts them in the smallest cube around them.
    pub fn new(points: &PointCloud) -> Result<Self, LodError> {
        Cloud::new(points, None).map(Self::from)
    }

    /// The points, unless they stream.
    pub fn cloud(&self) -> Option<&Cloud> {
        if let Source::Points(cloud) = &self.0 { Some(cloud) } else { None }
    }

    /// The same, to change them. The octree is built again.
    pub fn cloud_mut(&mut self) -> Option<&mut Cloud> {
        if let Source::Points(cloud) = &mut self.0 { Some(Arc::make_mut(cloud)) } else { None }
    }
}

impl From<Cloud> for CloudAsset {
    fn from(cloud: Cloud) -> Self {
        Self(Source::Points(Arc::new(cloud)))
    }
}

#[derive(TypePath)]
pub(super) struct CloudLoader;

impl AssetLoader for CloudLoader {
    type Asset = CloudAsset;
    type Settings = PointOptions;
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        options: &PointOptions,
        context: &mut LoadContext<'_>,
    ) -> Result<CloudAsset, FileError> {
        let path = context.path().clone();
        let (bounds, source) =
            if path.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vlod")) {
                let header = read_header(reader).await.map_err(|cause| FileError::new(path.path(), cause))?;
                (header.bounds, Source::Baked(Arc::new(BakedCloud { header, path })))
            } else {
                let (file, options) = (read_own(reader, context).await?, options.clone());
                let decode =
                    async move { Cloud::new(&file.points(&options)?, None).map_err(|error| file.error(error)) };
                let cloud = AsyncComputeTaskPool::get().spawn(decode).await?;
                (cloud.bounds, Source::Points(Arc::new(cloud)))
            };
        if bounds.is_some_and(looks_like_degrees) {
            warn!("{}: x and y look like degrees beside a z that is a length; project the file first", context.path());
        }
        Ok(CloudAsset(source))
    }

    // A game has other uses for .csv and .txt. They load all the same when a `CloudAsset` is asked for.
    fn extensions(&self) -> &[&str] {
        &["vlod", "las", "laz", "ply", "e57", "xyz", "pts"]
    }
}

async fn read_header(reader: &mut dyn Reader) -> Result<Header, Cause> {
    let mut bytes = Vec::new();
    reader.take(Header::BYTES as u64).read_to_end(&mut bytes).await?;
    Header::from_bytes(&bytes)
}

fn looks_like_degrees(bounds: Bounds) -> bool {
    let (center, size) = (bounds.center().abs(), bounds.size());
    center.x <= 180.0 && center.y <= 90.0 && size.z > 100.0 * size.x.max(size.y)
}
