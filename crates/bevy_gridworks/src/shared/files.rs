//! Between Bevy's assets and the readers' files.

use crate::{GridworksError, Job};
use bevy::asset::{AsAssetId, AssetLoadError, AssetLoadFailedEvent, AssetPath, AsyncReadExt, LoadContext};
use bevy::ecs::resource::IsResource;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::futures_lite::AsyncRead;
use gridworks_formats::{File, FileError};
use std::path::Path;

/// The file that a loader was called for.
pub(crate) async fn read_own(mut reader: impl AsyncRead + Unpin, context: &LoadContext<'_>) -> Result<File, FileError> {
    let (path, mut bytes) = (context.path().path(), Vec::new());
    reader.read_to_end(&mut bytes).await.map_err(|error| FileError::new(path, error))?;
    Ok(File::new(path, bytes))
}

/// The file at a path relative to `file`'s folder. The asset then depends on it, and reloads with it.
pub(crate) async fn read_beside(file: &File, relative: &str, context: &mut LoadContext<'_>) -> Result<File, FileError> {
    let own = AssetPath::from_path(file.path()).with_source(context.path().source().clone_owned());
    // A recipe that was typed on Windows must load everywhere.
    let relative = relative.replace('\\', "/");
    let path = match Path::new(&relative).is_absolute() {
        true => AssetPath::from_path_buf(relative.into()),
        false => own.resolve_embed(&AssetPath::from_path(Path::new(&relative))),
    };
    let bytes = context.read_asset_bytes(&path).await.map_err(|error| FileError::new(path.path(), error))?;
    Ok(File::new(path.path(), bytes))
}

/// A system that sends a message for each failed load of `C`'s kind of asset. Bevy has logged it already.
pub(crate) fn report_failed_loads<C: AsAssetId>(job: impl Into<Option<Job>>) -> impl System<In = (), Out = ()> {
    // A watcher often reports one save twice.
    let (mut standing, job) = (HashMap::new(), job.into());
    let report = move |mut failures: MessageReader<AssetLoadFailedEvent<C::Asset>>,
                       mut events: MessageReader<AssetEvent<C::Asset>>,
                       users: Query<(Entity, &C), Without<IsResource>>,
                       mut errors: MessageWriter<GridworksError>| {
        for event in events.read() {
            if let AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Unused { id } = event {
                standing.remove(id);
            }
        }
        for AssetLoadFailedEvent { id, path, error } in failures.read() {
            let entity = users.iter().find(|(_, user)| user.as_asset_id() == *id).map(|(entity, _)| entity);
            let own = match error {
                AssetLoadError::AssetLoaderError(error) => error.error().downcast_ref::<FileError>(),
                _ => None,
            };
            let cause = own.map_or_else(|| format!("{path}: {error}"), FileError::to_string);
            let error = GridworksError { job, entity, cause };
            if standing.insert(*id, error.clone()).as_ref() != Some(&error) {
                errors.write(error);
            }
        }
    };
    IntoSystem::into_system(report)
}
