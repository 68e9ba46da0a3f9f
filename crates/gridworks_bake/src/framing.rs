//! What every baked file has: a magic number and a version at its start, and a CRC-32 after its
//! header or after its body.
//!
//! A writer ends with [`append_checksum`]. A reader starts at [`FileFormat::read_header`].

use bytemuck::Pod;
use gridworks_formats::Cause;

const _: () = assert!(
    cfg!(target_endian = "little"),
    "files are written from memory as it is"
);

pub(crate) const CUT_OFF: &str = "the file is cut off";
pub(crate) const CHECKSUM_BYTES: usize = size_of::<u32>();

/// How one kind of baked file is recognised.
pub(crate) struct FileFormat {
    /// The first bytes of every such file. A version follows them, as a u32.
    pub magic: [u8; 8],
    /// The version that is written. Every version from 1 up to it is read.
    pub version: u32,
    /// What messages call such a file, as in "not a .vlod file".
    pub description: &'static str,
}

impl FileFormat {
    /// Checks the magic number and the version, and reads the header `H` that starts with them.
    pub fn read_header<H: Pod>(&self, bytes: &[u8]) -> Result<H, Cause> {
        if bytes.is_empty() {
            return Err("the file is empty".into());
        }
        let Some(after_magic) = bytes.strip_prefix(&self.magic) else {
            return Err(format!("not {}", self.description).into());
        };

        let version_bytes = after_magic.first_chunk().ok_or(CUT_OFF)?;
        let version = u32::from_le_bytes(*version_bytes);
        if !(1..=self.version).contains(&version) {
            let message = format!(
                "the file is of version {version}, and this Gridworks reads 1 to {}",
                self.version
            );
            return Err(message.into());
        }

        let header_bytes = bytes.get(..size_of::<H>()).ok_or(CUT_OFF)?;
        Ok(bytemuck::pod_read_unaligned(header_bytes))
    }

    /// Whether `bytes` start with the magic number and a version of 1.
    #[cfg(feature = "volume")]
    pub fn is_version_1(&self, bytes: &[u8]) -> bool {
        match bytes.strip_prefix(&self.magic) {
            Some(after_magic) => after_magic.starts_with(&1_u32.to_le_bytes()),
            None => false,
        }
    }
}

/// Joins `parts`, and appends the CRC-32 of them all.
#[cfg(any(feature = "cloud", feature = "volume"))]
pub(crate) fn join_with_checksum(parts: &[&[u8]]) -> Vec<u8> {
    let content_bytes: usize = parts.iter().map(|part| part.len()).sum();
    let mut bytes = Vec::with_capacity(content_bytes + CHECKSUM_BYTES);
    for part in parts {
        bytes.extend_from_slice(part);
    }
    append_checksum(&mut bytes);
    bytes
}

/// Appends the CRC-32 of all of `bytes`.
pub(crate) fn append_checksum(bytes: &mut Vec<u8>) {
    let checksum = crc32fast::hash(bytes);
    bytes.extend(checksum.to_le_bytes());
}

/// The bytes between a header `H` and the checksum that ends the file.
///
/// Fails unless they are `body_bytes` long and the checksum is right. The length is a u128, so
/// that no count in a damaged header can make it overflow.
#[cfg(any(feature = "raygrid", feature = "volume"))]
pub(crate) fn read_body<H>(bytes: &[u8], body_bytes: u128) -> Result<&[u8], Cause> {
    let expected_bytes = size_of::<H>() as u128 + body_bytes + CHECKSUM_BYTES as u128;
    if bytes.len() as u128 != expected_bytes {
        let message = format!(
            "the file is cut off or damaged: it has {} bytes, not {expected_bytes}",
            bytes.len()
        );
        return Err(message.into());
    }

    let (content, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(content).to_le_bytes() != checksum {
        return Err("the file is damaged: its checksum is wrong".into());
    }
    Ok(&content[size_of::<H>()..])
}
