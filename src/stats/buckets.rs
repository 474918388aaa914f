//! A rough but order-preserving spread of numbers over buckets: even near the middle of the data,
//! and logarithmic in the tails. It affects only how much has to be sorted later.

/// The doublings of distance from the centre that get buckets of their own, on each side.
const OCTAVES: u64 = 8;

#[derive(Clone, Copy, Default)]
pub struct Buckets {
    centre: f64,
    scale: f64,
    /// An octave has 2^`precision` buckets.
    precision: u32,
}

impl Buckets {
    /// At most about `most` buckets, placed by a look at a few of the values.
    pub fn suited_to(values: &[f64], most: usize) -> Self {
        let spaced = values.iter().step_by(values.len() / 64 + 1);
        let mut sample: Vec<f64> = spaced
            .copied()
            .filter(|value| value.abs() < 1e300)
            .collect();
        sample.sort_unstable_by(f64::total_cmp);
        sample.dedup();
        let quartile = |which: usize| sample.get(sample.len() * which / 4).map_or(0.0, |&x| x);
        Self {
            centre: quartile(2),
            scale: ((quartile(3) - quartile(1)) / 2.0).max(f64::MIN_POSITIVE),
            precision: (most as u64 / (2 * OCTAVES)).clamp(1, 512).ilog2(),
        }
    }

    pub fn count(self) -> usize {
        ((2 * OCTAVES) << self.precision) as usize
    }

    /// Never less for a larger value.
    #[inline(always)]
    pub fn of(self, value: f64) -> usize {
        // The bits of a positive float grow like its logarithm.
        let distance = ((value - self.centre).abs() + self.scale).to_bits() - self.scale.to_bits();
        let half = OCTAVES << self.precision;
        let steps = (distance >> (52 - self.precision)).min(half - 1);
        std::hint::select_unpredictable(value < self.centre, half - 1 - steps, half + steps)
            as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_is_kept_whatever_the_sample() {
        let ordered = [
            f64::NEG_INFINITY,
            f64::MIN,
            -3.0,
            0.0,
            5e-324,
            2.5,
            1e9,
            f64::INFINITY,
        ];
        for sample in [&ordered[..], &[], &[7.0; 9], &[1e-9, 2e-9, 3e-9]] {
            let buckets = Buckets::suited_to(sample, 1000);
            let places = ordered.map(|value| buckets.of(value));
            assert!(
                places.is_sorted() && places[7] < buckets.count(),
                "{places:?}"
            );
        }
    }
}
