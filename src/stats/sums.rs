//! Each column's weighted sum by class, for dense and sparse matrices.

use std::ops::Range;

use super::Labels;
use crate::columns::{BLOCK_CELLS, EntryReader, Matrix, Reading, TILE, split};
use crate::error::{Result, check_size};
use crate::parallel::Workers;

/// By class, then column.
#[derive(Default)]
pub struct Sums {
    pub values: Vec<f64>,
    /// The weight of the missing cells; empty if there were none.
    pub missing: Vec<f64>,
    /// By class alone, the weight of its rows.
    pub class_weights: Vec<f64>,
}

pub fn sum_by_class(
    matrix: &Matrix,
    reading: Reading,
    labels: Labels,
    workers: &Workers,
) -> Result<Sums> {
    let cells = labels.classes.saturating_mul(matrix.shape().1);
    check_size("the sums by class", cells)?;
    // A block clears and merges sums of its own, so it must read many more cells than they hold.
    let block_lines = matrix.lines_holding(BLOCK_CELLS.max(16 * cells));
    let mut total = Sums::default();
    workers.fold(
        split(0..matrix.lines(), block_lines),
        |block| sum_block(matrix, reading, labels, block),
        |block| {
            add(&mut total.values, block.values);
            add(&mut total.missing, block.missing);
        },
    )?;
    total.values.resize(cells, 0.0);
    total.class_weights = vec![0.0; labels.classes];
    for (row, &class) in labels.codes.iter().enumerate() {
        total.class_weights[class as usize] += labels.weights.map_or(1.0, |weights| weights[row]);
    }
    Ok(total)
}

fn add(totals: &mut Vec<f64>, part: Vec<f64>) {
    if totals.is_empty() {
        *totals = part;
    } else {
        totals
            .iter_mut()
            .zip(part)
            .for_each(|(total, value)| *total += value);
    }
}

fn sum_block(
    matrix: &Matrix,
    reading: Reading,
    labels: Labels,
    block: Range<usize>,
) -> Result<Sums> {
    let columns = matrix.shape().1;
    let mut sums = Sums {
        values: vec![0.0; labels.classes * columns],
        ..Sums::default()
    };
    let weight = |row: usize| labels.weights.map_or(1.0, |weights| weights[row]);
    let first_cell = |row: usize| labels.codes[row] as usize * columns;
    let mut reader = EntryReader::new(matrix, reading);
    for lines in split(block, TILE) {
        let entries = reader.read(lines.clone(), |row| weight(row) > 0.0)?;
        for (line, (indices, values)) in lines.clone().zip(entries.lines()) {
            let pairs = indices.iter().map(|&index| index as usize).zip(values);
            if matrix.is_transposed() {
                pairs.for_each(|(row, value)| {
                    sums.values[first_cell(row) + line] += weight(row) * value
                });
            } else {
                let (weight, sums) = (weight(line), &mut sums.values[first_cell(line)..]);
                pairs.for_each(|(column, value)| sums[column] += weight * value);
            }
        }
        for missing in entries.missing {
            let place = (lines.start + missing.line, missing.index);
            let (row, column) = if matrix.is_transposed() {
                (place.1, place.0)
            } else {
                place
            };
            sums.missing.resize(sums.values.len(), 0.0);
            sums.missing[first_cell(row) + column] += weight(row);
        }
    }
    Ok(sums)
}
