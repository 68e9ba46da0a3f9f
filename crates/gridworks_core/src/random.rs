//! Seeded numbers that are the same on every machine, for generated scenes, tests and checksums.

/// The output function of SplitMix64 (Steele, Lea and Flood 2014) for one state.
pub fn split_mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// A sequence of random numbers that can be read at any index, so threads can share it.
#[derive(Clone, Copy, Debug)]
pub struct Stream(pub u64);

impl Stream {
    /// 32 random bits.
    pub fn bits(self, index: u32) -> u32 {
        (split_mix((self.0 << 32).wrapping_add(index.into())) >> 32) as u32
    }

    /// A multiple of 2^-24 in `0.0..1.0`.
    pub fn unit(self, index: u32) -> f64 {
        f64::from(self.bits(index) >> 8) / f64::from(1 << 24)
    }
}
