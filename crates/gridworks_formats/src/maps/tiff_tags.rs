//! The tags of a TIFF's first image as bytes, since the library can neither check their lengths nor override them.

use tiff::tags::{Tag, Type};

/// The list of an image's tags. Each entry is a tag and a type of 2 bytes, then a count and a value of a word.
pub(super) struct Directory<'a> {
    file: &'a [u8],
    word_bytes: usize,
    /// Where each starts.
    entries: Vec<usize>,
}

impl<'a> Directory<'a> {
    /// `None` if it is cut off, or if a tag has more values than the file has bytes.
    pub fn first_of(file: &'a [u8]) -> Option<Self> {
        let is_big_tiff = get(file, 2, 2)? == 43;
        let (word_bytes, count_bytes) = if is_big_tiff { (8, 8) } else { (4, 2) };
        let start = get(file, word_bytes, word_bytes)?;
        let entry = |index: usize| {
            let at = start + count_bytes + index * (4 + 2 * word_bytes);
            (at + 4 + 2 * word_bytes <= file.len() && get(file, at + 4, word_bytes)? <= file.len()).then_some(at)
        };
        Some(Self { file, word_bytes, entries: (0..get(file, start, count_bytes)?).map(entry).collect::<Option<_>>()? })
    }

    /// A copy of the file in which each of these tags that is there holds one new number.
    pub fn with_values(&self, changes: &[(Tag, u32)]) -> Vec<u8> {
        let (&Self { file, word_bytes, .. }, mut changed) = (self, self.file.to_vec());
        for &(tag, value) in changes {
            let fields = [(2, 2, Type::LONG.to_u16().into()), (4, word_bytes, 1), (4 + word_bytes, 4, value)];
            for entry in self.entries.iter().filter(|&&entry| get(file, entry, 2) == Some(tag.to_u16().into())) {
                for (at, bytes, number) in fields {
                    let field = changed[entry + at..][..bytes].iter_mut().zip(shifts(file, bytes));
                    field.for_each(|(own, shift)| *own = (u64::from(number) >> shift) as u8);
                }
            }
        }
        changed
    }
}

/// Where each byte of a number belongs, in the file's byte order.
fn shifts(file: &[u8], bytes: usize) -> impl Iterator<Item = usize> {
    let is_big_endian = file.starts_with(b"MM");
    (0..bytes).map(move |byte| 8 * if is_big_endian { bytes - 1 - byte } else { byte })
}

fn get(file: &[u8], at: usize, bytes: usize) -> Option<usize> {
    let field = file.get(at..)?.get(..bytes)?.iter().zip(shifts(file, bytes));
    field.map(|(&byte, shift)| u64::from(byte) << shift).sum::<u64>().try_into().ok()
}
