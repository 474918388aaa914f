//! Learning bin edges from every row.

use std::sync::Mutex;

use super::ranked::RankedColumn;
use super::{Labels, mdl, quantiles};
use crate::columns::{TILE, Table, split};
use crate::error::Result;
use crate::parallel::Workers;

/// Columns of a C-order array share cache lines, so a thread copies out a few in one pass.
const READ_TOGETHER: usize = 4;

#[derive(Clone, Copy)]
pub enum Binning {
    Mdl,
    Quantiles(usize),
}

/// The increasing edges of each column, as [`super::Bins`] takes them.
pub fn learn_edges(
    table: &Table,
    labels: Labels,
    binning: Binning,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    let width = table.columns().len();
    let workers = workers.for_cells(table.rows() * width);
    let together = if table.is_row_major() {
        (width / workers.threads()).clamp(1, READ_TOGETHER)
    } else {
        1
    };
    // Fresh memory costs page faults, so finished jobs hand theirs on.
    let spare = Mutex::new(Vec::new());
    let spare = || spare.lock().expect("another worker panicked");
    let edges = workers.map(table.columns().chunks(together), |columns| {
        let (mut copies, mut ranked): (Vec<Vec<f64>>, RankedColumn) =
            spare().pop().unwrap_or_default();
        copies.resize_with(columns.len(), || vec![0.0; table.rows()]);
        for rows in split(0..table.rows(), TILE / 4) {
            for (column, numbers) in columns.iter().zip(&mut copies) {
                column.read_numbers(rows.clone(), &mut numbers[rows.clone()])?;
            }
        }
        let edges = copies.iter().map(|numbers| {
            ranked.rank(numbers, labels);
            edges_of(&mut ranked, binning)
        });
        let edges: Vec<Vec<f64>> = edges.collect();
        spare().push((copies, ranked));
        Ok(edges)
    })?;
    Ok(edges.into_iter().flatten().collect())
}

fn edges_of(column: &mut RankedColumn, binning: Binning) -> Vec<f64> {
    let cuts = match binning {
        Binning::Mdl => mdl::cuts(column),
        Binning::Quantiles(bins) => quantiles::cuts(column, bins),
    };
    let mut edges: Vec<f64> = cuts.iter().map(|cut| column.edge(cut)).collect();
    edges.dedup();
    edges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(values: &[f64], codes: &[u32], binning: Binning) -> Vec<f64> {
        let labels = Labels::new(values.len(), codes, 2, None).unwrap();
        let learned = learn_edges(&Table::of(&[values]), labels, binning, &Workers::new(1));
        learned.unwrap().remove(0)
    }

    #[test]
    fn mdl_cuts_where_the_class_changes_and_nowhere_in_noise() {
        let values: Vec<f64> = (0..90).map(f64::from).collect();
        let banded: Vec<u32> = (0..90).map(|row| row / 30 % 2).collect();
        let alternating: Vec<u32> = (0..90).map(|row| row % 2).collect();
        assert_eq!(edges(&values, &banded, Binning::Mdl), [29.5, 59.5]);
        assert!(edges(&values, &alternating, Binning::Mdl).is_empty());
    }

    #[test]
    fn a_dominant_value_gets_its_own_quantile_bin() {
        let mut values = vec![0.0; 17];
        values.extend([3.0, 8.0, 40.0]);
        assert_eq!(edges(&values, &[0; 20], Binning::Quantiles(4)), [1.5]);
    }

    #[test]
    fn edges_stay_finite_beside_infinity() {
        let values = [f64::NEG_INFINITY, 1.0, f64::INFINITY];
        let learned = edges(&values, &[0; 3], Binning::Quantiles(3));
        assert_eq!(learned, [1f64.next_down(), 1.0]);
    }
}
