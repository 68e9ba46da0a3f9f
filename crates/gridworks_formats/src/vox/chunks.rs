//! Checks the container of a `.vox` file, and lists what dot_vox must find in it.
//!
//! Start at [`Contents::of`].

use crate::error::Cause;
use dot_vox::DotVoxData;

const CUT_OFF: &str = "the file is cut off";
const PALETTE_BYTES: usize = 256 * 4;

struct Chunk<'a> {
    name: [u8; 4],
    content: &'a [u8],
    children: &'a [u8],
}

/// What the chunks of a file promise.
#[derive(Default)]
pub(super) struct Contents {
    /// The id of each node of the scene graph, in the file's order.
    pub node_ids: Vec<u32>,
    /// The id of each layer, in the file's order.
    pub layer_ids: Vec<u32>,
    /// Whether the models are the frames of an animation, as in files without a scene graph.
    pub is_animation: bool,
    model_count: usize,
    material_count: usize,
}

impl Contents {
    /// Fails unless `bytes` are a header and one main chunk, whose children are whole and have none
    /// of their own. dot_vox would follow such nesting until the stack ends.
    pub fn of(bytes: &[u8]) -> Result<Self, Cause> {
        let after_magic = bytes.strip_prefix(b"VOX ");
        let mut rest = after_magic.ok_or("not a MagicaVoxel file")?;
        let _version = take_word(&mut rest)?;
        let main = take_chunk(&mut rest)?;
        if &main.name != b"MAIN" {
            return Err("the file does not start with a MAIN chunk".into());
        }

        let mut contents = Self::default();
        let mut has_size = false;
        let mut children = main.children;
        while !children.is_empty() {
            let mut chunk = take_chunk(&mut children)?;
            let name = chunk.name.escape_ascii();
            if !chunk.name.is_ascii() || !chunk.children.is_empty() {
                return Err(format!("the chunk {name} is damaged, or has chunks within it").into());
            }
            match &chunk.name {
                b"SIZE" if chunk.content.len() >= 12 => has_size = true,
                b"XYZI" if has_size && has_whole_voxels(chunk.content) => {
                    contents.model_count += 1;
                    has_size = false;
                }
                b"RGBA" if chunk.content.len() == PALETTE_BYTES => {}
                b"SIZE" | b"XYZI" | b"RGBA" => {
                    return Err(format!("a {name} chunk is damaged or out of order").into());
                }
                b"nTRN" | b"nGRP" | b"nSHP" => {
                    contents.node_ids.push(take_word(&mut chunk.content)?);
                }
                b"LAYR" => contents.layer_ids.push(take_word(&mut chunk.content)?),
                b"MATL" => contents.material_count += 1,
                b"PACK" => contents.is_animation = true,
                _ => {}
            }
        }
        if has_size || contents.model_count == 0 {
            return Err("the file has no model, or a size without its voxels".into());
        }
        Ok(contents)
    }

    /// Fails if dot_vox has left anything out of `data`.
    pub fn check(&self, data: &DotVoxData) -> Result<(), Cause> {
        for (what, count, read_count) in [
            ("models", self.model_count, data.models.len()),
            ("nodes", self.node_ids.len(), data.scenes.len()),
            ("layers", self.layer_ids.len(), data.layers.len()),
            ("materials", self.material_count, data.materials.len()),
        ] {
            if read_count != count {
                return Err(format!("only {read_count} of its {count} {what} are whole").into());
            }
        }
        Ok(())
    }
}

/// Whether the content of an XYZI chunk is a count and just that many voxels.
fn has_whole_voxels(mut content: &[u8]) -> bool {
    match take_word(&mut content) {
        Ok(count) => content.len() as u64 == 4 * u64::from(count),
        Err(_) => false,
    }
}

fn take_chunk<'a>(bytes: &mut &'a [u8]) -> Result<Chunk<'a>, Cause> {
    let name = take_word(bytes)?.to_le_bytes();
    let content_bytes = take_word(bytes)? as usize;
    let children_bytes = take_word(bytes)? as usize;
    Ok(Chunk {
        name,
        content: bytes.split_off(..content_bytes).ok_or(CUT_OFF)?,
        children: bytes.split_off(..children_bytes).ok_or(CUT_OFF)?,
    })
}

fn take_word(bytes: &mut &[u8]) -> Result<u32, Cause> {
    let (word, rest) = bytes.split_first_chunk().ok_or(CUT_OFF)?;
    *bytes = rest;
    Ok(u32::from_le_bytes(*word))
}
