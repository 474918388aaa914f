//! The weight, mean and scatter of one column of a tile, for tables that are stored by column.

use pulp::{Simd, WithSimd};

use crate::columns::TILE;
use crate::simd::{dispatch, vectorised};

/// Separate running sums, as many on every processor.
const LANES: usize = 16;

/// The mean is `origin + offset`, where the origin is a value from the data.
#[derive(Default)]
pub struct Spread {
    pub weight: f64,
    pub origin: f64,
    pub offset: f64,
    pub scatter: f64,
}

/// Each row's weight in one class: 0 for the rows of other classes.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Members {
    weights: [f64; TILE],
    pub total: f64,
}

impl Members {
    pub const NONE: Self = Self {
        weights: [0.0; TILE],
        total: 0.0,
    };

    pub fn select(&mut self, class: u32, codes: &[u32], weights: &[f64]) {
        self.weights[codes.len()..].fill(0.0);
        vectorised(
            #[inline(always)]
            || {
                for ((own, &code), &weight) in self.weights.iter_mut().zip(codes).zip(weights) {
                    *own = if code == class { weight } else { 0.0 };
                }
            },
        );
        let mut sums = [0.0; LANES];
        for weights in self.weights.as_chunks::<LANES>().0 {
            (sums.iter_mut().zip(weights)).for_each(|(sum, weight)| *sum += weight);
        }
        self.total = total(sums);
    }

    /// Cells that are missing or have weight 0 are skipped, whatever they hold.
    pub fn spread(&self, numbers: &[f64]) -> Spread {
        let Ok(numbers) = <&[f64; TILE]>::try_from(numbers) else {
            let mut padded = [0.0; TILE];
            padded[..numbers.len()].copy_from_slice(numbers);
            return self.spread(&padded);
        };
        let counts = |&row: &usize| self.weights[row] > 0.0 && !numbers[row].is_nan();
        let Some(first) = (0..TILE).find(counts) else {
            return Spread::default();
        };
        dispatch(Weighted {
            numbers,
            members: self,
            origin: numbers[first],
        })
    }
}

struct Weighted<'a> {
    numbers: &'a [f64; TILE],
    members: &'a Members,
    origin: f64,
}

impl WithSimd for Weighted<'_> {
    type Output = Spread;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Spread {
        let (origin, mut weight) = (self.origin, self.members.total);
        let mut offset = self.moment::<S, 1, false>(simd, 0.0) / weight;
        let scatter = if offset.is_finite() {
            self.moment::<S, 2, false>(simd, offset)
        } else {
            weight = self.moment::<S, 0, true>(simd, 0.0);
            offset = self.moment::<S, 1, true>(simd, 0.0) / weight;
            self.moment::<S, 2, true>(simd, offset)
        };
        Spread {
            weight,
            origin,
            offset,
            scatter,
        }
    }
}

impl Weighted<'_> {
    /// The sum of weight (number - origin - offset)^POWER. Without `GAPS`, all numbers are finite.
    #[inline(always)]
    fn moment<S: Simd, const POWER: usize, const GAPS: bool>(&self, simd: S, offset: f64) -> f64 {
        let (origin, offset) = (simd.splat_f64s(self.origin), simd.splat_f64s(offset));
        let (zero, mut sums) = (simd.splat_f64s(0.0), [0.0; LANES]);
        let numbers = self.numbers.as_chunks::<LANES>().0;
        for (numbers, weights) in numbers
            .iter()
            .zip(self.members.weights.as_chunks::<LANES>().0)
        {
            let (numbers, weights) = (S::as_simd_f64s(numbers).0, S::as_simd_f64s(weights).0);
            for (at, sum) in S::as_mut_simd_f64s(&mut sums).0.iter_mut().enumerate() {
                let (number, weight) = (numbers[at], weights[at]);
                let centred = simd.sub_f64s(simd.sub_f64s(number, origin), offset);
                let mut term = weight;
                for _ in 0..POWER {
                    term = simd.mul_f64s(term, centred);
                }
                if GAPS {
                    let has_weight = simd.greater_than_f64s(weight, zero);
                    let counts = simd.and_m64s(has_weight, simd.equal_f64s(number, number));
                    term = simd.select_f64s(counts, term, zero);
                }
                *sum = simd.add_f64s(*sum, term);
            }
        }
        // Otherwise the compiler narrows the loop's vectors to suit what follows.
        total(std::hint::black_box(sums))
    }
}

#[inline(always)]
fn total(mut sums: [f64; LANES]) -> f64 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0]
}
