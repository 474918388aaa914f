//! The sums that a scorer keeps for a row, and what they start from.

use super::normalise::{Output, finish};
use crate::error::{Result, ensure};

/// A term or weight is below this in size, so that no sum of them overflows.
pub const LARGEST_TERM: f64 = 1e100;

/// Each class has a sum. Two classes may instead share one, the log-odds of the second, which
/// halves the work.
pub struct Baseline {
    pub classes: usize,
    /// One for each sum.
    pub terms: Vec<f64>,
}

impl Baseline {
    pub fn new(classes: usize, terms: Vec<f64>) -> Result<Self> {
        let width = terms.len();
        ensure!(
            width > 0 && (width == classes || (width, classes) == (1, 2)),
            "the baseline has {width} terms for {classes} classes"
        );
        ensure!(
            !terms.iter().any(|term| term.is_nan()),
            "the baseline is NaN"
        );
        Ok(Self { classes, terms })
    }

    /// The number of sums in a row.
    pub fn width(&self) -> usize {
        self.terms.len()
    }

    /// The number of values that `output` has in a row.
    pub fn output_width(&self, output: Output) -> usize {
        match output {
            Output::Sums => self.width(),
            _ => self.classes,
        }
    }

    /// Of a list by class, those with a sum of their own. The first of two may have none.
    pub fn summed<'a, T>(&self, by_class: &'a mut [T]) -> &'a mut [T] {
        &mut by_class[self.classes - self.width()..]
    }

    /// Writes the `output` of up to `N` rows from their sums by class, which are spoilt.
    pub fn finish<const N: usize>(&self, sums: &mut [[f64; N]], output: Output, out: &mut [f64]) {
        let first = self.classes - self.output_width(output);
        finish(&mut sums[first..], output, out);
    }

    /// Scores a lone row of `found` cells, whose terms `add` adds to sums of zero.
    pub fn score_one(
        &self,
        (found, expected): (usize, usize),
        output: Output,
        out: &mut [f64],
        add: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<()> {
        ensure!(
            found == expected,
            "the row has {found} values, but the model takes {expected}"
        );
        let mut sums = vec![[0.0]; self.classes];
        let summed = self.summed(&mut sums).as_flattened_mut();
        add(summed)?;
        (summed.iter_mut().zip(&self.terms)).for_each(|(sum, term)| *sum += term);
        self.finish(&mut sums, output, out);
        Ok(())
    }
}
