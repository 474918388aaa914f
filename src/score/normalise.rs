//! From sums of log terms to what the caller asked for.

use crate::simd::{exp_nonpositive, vectorised};

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// The sums as they are.
    Sums,
    Probabilities,
    LogProbabilities,
}

/// Writes a row of `out` for each row of `sums`, which holds one class after another and is spoilt.
/// `N` is the most rows that there can be.
pub fn finish<const N: usize>(sums: &mut [[f64; N]], output: Output, out: &mut [f64]) {
    let rows = out.len() / sums.len();
    vectorised(
        #[inline(always)]
        || {
            match (output, &mut *sums) {
                (Output::Sums, _) => {}
                (Output::Probabilities, [first, second]) => {
                    normalise_pair(&mut first[..rows], second)
                }
                _ => normalise(sums, rows, output),
            }
            interleave(sums, out);
        },
    );
}

/// Two probabilities need only one exponential.
#[inline(always)]
fn normalise_pair(first: &mut [f64], second: &mut [f64]) {
    for (first, second) in first.iter_mut().zip(second) {
        let behind = if first == second {
            0.0
        } else {
            -(*first - *second).abs()
        };
        let odds = exp_nonpositive(behind);
        let (likely, unlikely) = (1.0 / (1.0 + odds), odds / (1.0 + odds));
        (*first, *second) = if first > second {
            (likely, unlikely)
        } else {
            (unlikely, likely)
        };
    }
}

#[inline(always)]
fn normalise<const N: usize>(sums: &mut [[f64; N]], rows: usize, output: Output) {
    let largest = &mut [f64::NEG_INFINITY; N][..rows];
    for class in sums.iter() {
        for (largest, &sum) in largest.iter_mut().zip(class) {
            *largest = if sum > *largest { sum } else { *largest };
        }
    }
    // The total starts at -1 and the leaders come last, so that 1 + 1e-30 keeps its logarithm.
    let (leaders, others) = (&mut [-1.0; N][..rows], &mut [0.0; N][..rows]);
    for class in sums.iter_mut() {
        let class = &mut class[..rows];
        for row in 0..rows {
            // A leader may be infinite, so it is found by comparing rather than by subtracting.
            let is_leader = class[row] == largest[row];
            let behind = if is_leader {
                0.0
            } else {
                class[row] - largest[row]
            };
            let odds = exp_nonpositive(behind);
            leaders[row] += if is_leader { 1.0 } else { 0.0 };
            others[row] += if is_leader { 0.0 } else { odds };
            class[row] = if output == Output::Probabilities {
                odds
            } else {
                behind
            };
        }
    }
    let excesses = leaders
        .iter()
        .zip(others)
        .map(|(leaders, others)| leaders + *others);
    if output == Output::Probabilities {
        for (total, excess) in largest.iter_mut().zip(excesses) {
            *total = 1.0 + excess;
        }
        for class in sums {
            class
                .iter_mut()
                .zip(&*largest)
                .for_each(|(odds, total)| *odds /= total);
        }
    } else {
        for (log_total, excess) in largest.iter_mut().zip(excesses) {
            *log_total = excess.ln_1p();
        }
        for class in sums {
            class
                .iter_mut()
                .zip(&*largest)
                .for_each(|(log, total)| *log -= total);
        }
    }
}

#[inline(always)]
fn interleave<const N: usize>(sums: &[[f64; N]], out: &mut [f64]) {
    if let [first, second] = sums {
        for (pair, (&first, &second)) in out
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(first.iter().zip(second))
        {
            *pair = [first, second];
        }
        return;
    }
    for (row, out) in (0..N).zip(out.chunks_exact_mut(sums.len())) {
        for (value, class) in out.iter_mut().zip(sums) {
            *value = class[row];
        }
    }
}

/// Writes each row's first class with the largest sum.
pub fn write_leaders<const N: usize>(sums: &[[f64; N]], leaders: &mut [u32]) {
    for (row, leader) in leaders.iter_mut().enumerate() {
        let better = |best: usize, class: usize| match sums[class][row] > sums[best][row] {
            true => class,
            false => best,
        };
        *leader = (1..sums.len()).fold(0, better) as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(mut sums: [[f64; 1]; 2], output: Output) -> [f64; 2] {
        let mut out = [0.0; 2];
        finish(&mut sums, output, &mut out);
        out
    }

    #[test]
    fn far_tails_keep_their_logarithms() {
        let [unlikely, likely] = finished([[0.0], [68.0]], Output::LogProbabilities);
        assert_eq!(unlikely, -68.0);
        assert!((likely / -(-68f64).exp() - 1.0).abs() < 1e-15);
        assert_eq!(
            finished([[-1188.0], [0.0]], Output::LogProbabilities)[0],
            -1188.0
        );
    }

    #[test]
    fn infinite_odds_and_ties_give_no_nan() {
        assert_eq!(
            finished([[0.0], [f64::INFINITY]], Output::Probabilities),
            [0.0, 1.0]
        );
        assert_eq!(
            finished([[-5e3], [-5e3]], Output::Probabilities),
            [0.5, 0.5]
        );
    }
}
