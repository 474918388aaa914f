//! Seeded random numbers: SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any draw.

pub const STEP: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
pub struct Random(u64);

impl Random {
    /// Different streams of one seed are unrelated.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(mixed(mixed(seed).wrapping_add(stream.wrapping_mul(STEP))))
    }

    pub fn skipping(self, draws: u64) -> Self {
        Self(self.0.wrapping_add(draws.wrapping_mul(STEP)))
    }

    /// At least 0 and below 1.
    pub fn uniform(&mut self) -> f64 {
        *self = self.skipping(1);
        (mixed(self.0) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Many numbers from one draw, by a keyed hash of their places that vectorises.
    #[inline(always)]
    pub fn fill(&mut self, numbers: &mut [u32]) {
        *self = self.skipping(1);
        let (start, key) = (mixed(self.0) as u32, (mixed(self.0) >> 32) as u32);
        for (place, number) in (0u32..).zip(numbers) {
            // MurmurHash3's finaliser, with the key between its rounds.
            let bits = start.wrapping_add(place.wrapping_mul(STEP as u32));
            let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85EB_CA6B) ^ key;
            let bits = (bits ^ (bits >> 13)).wrapping_mul(0xC2B2_AE35);
            *number = bits ^ (bits >> 16);
        }
    }

    /// A standard normal, from two draws by the method of Box and Muller.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

#[inline(always)]
pub fn mixed(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}
