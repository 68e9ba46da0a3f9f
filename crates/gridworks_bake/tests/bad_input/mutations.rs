//! Seeded changes to a sound file.

use crate::heap::with_peak_bytes;
use gridworks_core::random::Stream;
use std::fmt::Display;

const EDGES: [u64; 10] = [0, 1, 3, 32, 0x7fff, 0x8000, 1 << 24, 1 << 31, 0x7ff0 << 48, u64::MAX];
const WORDS: [&str; 14] =
    ["\n", "\r", ",", ";", "\t", "\"", " ", "#", "-", "1e999", "nan", "\u{2212}", "x y z\n", "18446744073709551615\n"];

/// One to three changes: a bit, a byte, a number at the edge of its range, a word, a repeat, a gap or a cut.
fn mutated(sound: &[u8], trial: u32) -> Vec<u8> {
    let (mut bytes, mut draws) = (sound.to_vec(), (0..).map(|index| Stream(trial.into()).bits(index) as usize));
    let mut below = |end: usize| draws.next().unwrap() % end.max(1);
    for _ in 0..=below(3) {
        // Headers hold most of what can go wrong.
        let at = if below(2) == 0 { below(bytes.len()) } else { below(bytes.len().min(300)) };
        let end = bytes.len().min(at + 1 + below(16));
        match below(12) {
            _ if bytes.is_empty() => {}
            0 | 1 => bytes[at] ^= 1 << below(8),
            2 | 3 => bytes[at] = below(256) as u8,
            4..=7 => {
                let edge = EDGES[below(EDGES.len())].to_le_bytes();
                bytes[at..].iter_mut().zip(edge).take(1 << below(4)).for_each(|(own, byte)| *own = byte);
            }
            8 => drop(bytes.splice(at..at, WORDS[below(WORDS.len())].bytes())),
            9 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            10 => drop(bytes.drain(at..end)),
            _ => bytes.truncate(at),
        }
    }
    bytes
}

/// Asserts that `read` takes `sound`, takes some of its mutations and refuses some, and never panics or passes `max_bytes`.
pub fn fuzz<E: Display>(sound: &[u8], max_bytes: usize, mut read: impl FnMut(Vec<u8>) -> Result<(), E>) {
    read(sound.to_vec()).unwrap_or_else(|error| panic!("{error}"));
    let trial_count = std::env::var("GRIDWORKS_FUZZ_TRIALS").map_or(2000, |count| count.parse().unwrap());
    let mut taken_count = 0;
    for trial in 0..trial_count {
        let (result, peak_bytes) = with_peak_bytes(|| read(mutated(sound, trial)).map_err(|error| error.to_string()));
        assert!(peak_bytes <= max_bytes, "trial {trial} took {peak_bytes} bytes: {result:?}");
        // A reader's panic is caught, and comes out as just this.
        assert!(
            !result.as_ref().is_err_and(|error| error.ends_with(": the file is damaged")),
            "trial {trial} panicked"
        );
        taken_count += u32::from(result.is_ok());
    }
    assert!(0 < taken_count && taken_count < trial_count, "{taken_count} were taken");
}
