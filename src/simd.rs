//! The choice of instruction set, and arithmetic written so that the compiler can vectorise it.

use pulp::{Arch, Simd, WithSimd};

/// Runs `kernel` compiled for the widest instruction set that this processor has.
///
/// Only inlined code is recompiled, so the closure and its hot callees need `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    struct Kernel<F>(F);
    impl<T, F: FnOnce() -> T> WithSimd for Kernel<F> {
        type Output = T;
        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> T {
            (self.0)()
        }
    }
    dispatch(Kernel(kernel))
}

/// Like [`vectorised`], for a kernel that names its vector operations itself.
#[inline(always)]
pub fn dispatch<K: WithSimd>(kernel: K) -> K::Output {
    Arch::new().dispatch(kernel)
}

/// Swaps the rows and columns of a block.
#[inline(always)]
pub fn transposed<S: Simd>(_detected: S, block: [[f64; 4]; 4]) -> [[f64; 4]; 4] {
    #[cfg(target_arch = "x86_64")]
    if S::F64_LANES >= 4 {
        use std::arch::x86_64::*;
        let [a, b, c, d]: [__m256d; 4] = pulp::cast(block);
        // SAFETY: an `S` with four or more lanes exists only where AVX has been detected.
        return pulp::cast(unsafe {
            let (ab_even, ab_odd) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
            let (cd_even, cd_odd) = (_mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d));
            [
                _mm256_permute2f128_pd::<0x20>(ab_even, cd_even),
                _mm256_permute2f128_pd::<0x20>(ab_odd, cd_odd),
                _mm256_permute2f128_pd::<0x31>(ab_even, cd_even),
                _mm256_permute2f128_pd::<0x31>(ab_odd, cd_odd),
            ]
        });
    }
    std::array::from_fn(|column| block.map(|row| row[column]))
}

/// Adds four numbers to four others. Left to itself, the compiler takes transposed blocks apart.
#[inline(always)]
pub fn added<S: Simd>(_detected: S, left: [f64; 4], right: [f64; 4]) -> [f64; 4] {
    #[cfg(target_arch = "x86_64")]
    if S::F64_LANES >= 4 {
        let (left, right) = (pulp::cast(left), pulp::cast(right));
        // SAFETY: an `S` with four or more lanes exists only where AVX has been detected.
        return pulp::cast(unsafe { std::arch::x86_64::_mm256_add_pd(left, right) });
    }
    std::array::from_fn(|lane| left[lane] + right[lane])
}

/// `count` numbers of `buffer` that start on a cache line, so that no vector straddles two.
pub fn aligned(buffer: &mut Vec<f64>, count: usize) -> &mut [f64] {
    const SLACK: usize = 7;
    buffer.resize(buffer.len().max(count + SLACK), 0.0);
    let start = buffer.as_ptr().align_offset(64).min(SLACK);
    &mut buffer[start..][..count]
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for the memory that lies `distance` items past `items`.
#[inline(always)]
pub fn prefetch_after<T>(items: &[T], distance: usize) {
    let start = items.as_ptr().wrapping_add(distance).cast::<u8>();
    for offset in (0..size_of_val(items)).step_by(64) {
        prefetch(start.wrapping_add(offset));
    }
}

/// The numbers below `count`, from its four quarters in turn. Memory that is read in several
/// places at once comes faster.
#[inline(always)]
pub fn interleaved(count: usize) -> impl Iterator<Item = usize> {
    let quarter = count.div_ceil(4);
    let order = (0..4 * quarter).map(move |turn| turn % 4 * quarter + turn / 4);
    order.filter(move |&at| at < count)
}

/// Adding this rounds a small float to a whole number, and leaves that number in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// A small natural number as an integer, without branches. Anything else gives 2^51 or more.
#[inline(always)]
pub fn natural(number: f64) -> u64 {
    let shifted = number + ROUNDER;
    let is_fraction = u64::from(shifted - ROUNDER != number);
    shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) | is_fraction.wrapping_neg()
}

/// e^x for x <= 0, without branches or calls, to within 2 ULP.
#[inline(always)]
pub fn exp_nonpositive(x: f64) -> f64 {
    // ln 2 in two parts; the first has few enough bits that its product with k is exact.
    const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() >> 32 << 32);
    const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
    const INVERSE_FACTORIALS: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut n = 1;
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };

    // e^x = 2^k e^r with |r| <= ln(2)/2. Below -746, e^x rounds to 0.
    let x = if x < -746.0 { -746.0 } else { x };
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let k = shifted - ROUNDER;
    let r = x - k * LN_2_HIGH - k * LN_2_LOW;
    let mut series = 0.0;
    for term in INVERSE_FACTORIALS.iter().rev() {
        series = series * r + term;
    }
    // 2^k is built 2^64 too large, since a subnormal number has no exponent field to set.
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023 + 64) << 52);
    series * scale * (1.0 / (1u128 << 64) as f64)
}

/// ln(1 + x) for x >= 0, without branches or calls, to within 3 ULP. NaN and infinity pass through.
#[inline(always)]
pub fn ln_1p_nonnegative(x: f64) -> f64 {
    // 1 + x = 2^k m with m near 1, and ln m = 2 atanh(s) = 2 (s + s^3/3 + ...) for s = (m-1)/(m+1).
    let whole = 1.0 + x;
    let k_bits = whole
        .to_bits()
        .wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits())
        >> 52;
    let m = f64::from_bits(whole.to_bits().wrapping_sub(k_bits << 52));
    let k = f64::from_bits(ROUNDER.to_bits() + k_bits) - ROUNDER;
    // Adding 1 rounded off the end of a small x, so x itself stands for m - 1.
    let excess = if k_bits == 0 { x } else { m - 1.0 };
    let s = excess / (2.0 + excess);
    let mut series = 0.0;
    for odd in [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0] {
        series = (series + 2.0 / odd) * (s * s);
    }
    let logarithm = k * std::f64::consts::LN_2 + (2.0 * s + s * series);
    if x < f64::INFINITY { logarithm } else { x }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_1p_matches_the_standard_library() {
        for step in -400_000..400_000 {
            for x in [f64::from(step) * 1e-3, f64::from(step) * 1e-5].map(f64::exp) {
                let ulps = ln_1p_nonnegative(x).to_bits().abs_diff(x.ln_1p().to_bits());
                assert!(ulps <= 3, "{ulps} ULP at {x}");
            }
        }
        assert_eq!(ln_1p_nonnegative(0.0), 0.0);
        assert!(ln_1p_nonnegative(f64::NAN).is_nan());
    }

    #[test]
    fn exp_matches_the_standard_library() {
        for step in 0..800_000 {
            let x = -f64::from(step) * 1e-3;
            let ulps = exp_nonpositive(x).to_bits().abs_diff(x.exp().to_bits());
            assert!(ulps <= 2, "{ulps} ULP at {x}");
        }
        assert_eq!(exp_nonpositive(0.0), 1.0);
        assert_eq!(exp_nonpositive(f64::NEG_INFINITY), 0.0);
    }
}
