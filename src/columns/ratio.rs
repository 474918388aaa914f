//! The ratio of two columns of counts, which is worked out as it is read.

use std::sync::Arc;

use super::{Cell, Chunk, Column, TILE, Table};
use crate::error::{Result, ensure};

/// The positions of a numerator and a denominator.
pub type Ratio = (usize, usize);

/// Adding 1 keeps it finite, and tells 0 of 10 from 0 of 1,000. What is no count gives NaN.
#[inline(always)]
pub fn ratio(numerator: f64, denominator: f64) -> f64 {
    match (numerator >= 0.0) & (denominator >= 0.0) {
        true => (numerator + 1.0) / (denominator + 1.0),
        false => f64::NAN,
    }
}

pub fn ratio_of_cells(numerator: &Cell, denominator: &Cell) -> Cell<'static> {
    let number = |cell: &Cell| cell.number().unwrap_or(f64::NAN);
    Cell::from_float(ratio(number(numerator), number(denominator)))
}

/// As [`Chunk::read_numbers`]. A word is left for its own column to refuse.
pub fn read_ratios([above, below]: &[Arc<Column>; 2], first: usize, numbers: &mut [f64]) {
    let mut denominators = [0.0; TILE];
    for (first, numbers) in (first..).step_by(TILE).zip(numbers.chunks_mut(TILE)) {
        let (rows, denominators) = (
            first..first + numbers.len(),
            &mut denominators[..numbers.len()],
        );
        if (above.read_numbers(rows.clone(), numbers))
            .and(below.read_numbers(rows, denominators))
            .is_err()
        {
            numbers.fill(f64::NAN);
        }
        for (number, &denominator) in numbers.iter_mut().zip(&*denominators) {
            *number = ratio(*number, denominator);
        }
    }
}

impl Table {
    /// With a column for each ratio after its own.
    pub fn with_ratios(&self, ratios: &[Ratio]) -> Result<Self> {
        let mut columns = self.columns.clone();
        for &(above, below) in ratios {
            ensure!(
                above.max(below) < self.columns.len(),
                "a ratio is of two of the columns"
            );
            let parts = [above, below].map(|at| self.columns[at].clone());
            let name = parts[0].name().clone();
            columns.push(Arc::new(Column::new(name, vec![Chunk::Ratios(parts)])));
        }
        Self::new(self.rows, columns)
    }
}
