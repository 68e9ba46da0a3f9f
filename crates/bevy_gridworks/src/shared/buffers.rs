use bevy::render::render_resource::{Buffer, BufferUsages};

/// Checks the user's buffers before wgpu does, whose errors end the app. Each comes with its name and the bytes that it needs.
pub(crate) fn check_buffers<'a>(
    given: impl Iterator<Item = (&'static str, &'a Buffer, usize)> + Clone,
    max_bytes: u64,
) -> Result<(), String> {
    given.clone().try_for_each(|(name, buffer, bytes)| match buffer.size() {
        _ if !buffer.usage().contains(BufferUsages::STORAGE) => Err(format!("`{name}` lacks `BufferUsages::STORAGE`")),
        _ if given.clone().filter(|(_, other, _)| other.id() == buffer.id()).count() > 1 => {
            Err(format!("`{name}` is given twice"))
        }
        size if size < bytes as u64 || size % 4 != 0 => {
            Err(format!("`{name}` has {size} bytes, and needs {bytes} or more in whole words"))
        }
        size if size > max_bytes => Err(format!("`{name}` has {size} bytes, and the device binds {max_bytes} at most")),
        _ => Ok(()),
    })
}
