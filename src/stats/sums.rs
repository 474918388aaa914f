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
    let blocks = split(0..matrix.lines(), block_lines);
    // Where that leaves too few blocks, threads share one by class, which changes no sum's order.
    let shares = match matrix.is_transposed() {
        true => 1,
        false => workers
            .for_cells(cells / 16)
            .threads()
            .div_ceil(blocks.len().max(1)),
    };
    let groups = || split(0..labels.classes, labels.classes.div_ceil(shares));
    let jobs = blocks.flat_map(|block| groups().map(move |classes| (block.clone(), classes)));
    let mut total = Sums::default();
    workers.fold(
        Vec::from_iter(jobs).into_iter(),
        |(block, classes)| {
            let start = classes.start * matrix.shape().1;
            Ok((start, sum_block(matrix, reading, labels, block, classes)?))
        },
        |(start, part)| {
            add(&mut total.values, start, part.values);
            add(&mut total.missing, start, part.missing);
        },
    )?;
    if !total.missing.is_empty() {
        total.missing.resize(cells, 0.0);
    }
    total.values.resize(cells, 0.0);
    total.class_weights = vec![0.0; labels.classes];
    for (row, &class) in labels.codes.iter().enumerate() {
        total.class_weights[class as usize] += labels.weights.map_or(1.0, |weights| weights[row]);
    }
    Ok(total)
}

fn add(totals: &mut Vec<f64>, start: usize, part: Vec<f64>) {
    if totals.is_empty() && start == 0 {
        *totals = part;
    } else if !part.is_empty() {
        totals.resize(totals.len().max(start + part.len()), 0.0);
        (totals[start..].iter_mut().zip(part)).for_each(|(total, value)| *total += value);
    }
}

/// The sums of some classes. A transposed matrix is summed for all at once.
fn sum_block(
    matrix: &Matrix,
    reading: Reading,
    labels: Labels,
    block: Range<usize>,
    classes: Range<usize>,
) -> Result<Sums> {
    let columns = matrix.shape().1;
    let mut sums = Sums {
        values: vec![0.0; classes.len() * columns],
        ..Sums::default()
    };
    let weight = |row: usize| labels.weights.map_or(1.0, |weights| weights[row]);
    let is_ours = |row: usize| classes.contains(&(labels.codes[row] as usize));
    let first_cell = |row: usize| (labels.codes[row] as usize - classes.start) * columns;
    let mut reader = EntryReader::new(matrix, reading);
    for lines in split(block, TILE) {
        let entries = reader.read(lines.clone(), |row| weight(row) > 0.0)?;
        for (line, (indices, values)) in lines.clone().zip(entries.lines()) {
            let pairs = indices.iter().map(|&index| index as usize).zip(values);
            if matrix.is_transposed() {
                pairs.for_each(|(row, value)| {
                    sums.values[first_cell(row) + line] += weight(row) * value
                });
            } else if is_ours(line) {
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
            if is_ours(row) {
                sums.missing.resize(sums.values.len(), 0.0);
                sums.missing[first_cell(row) + column] += weight(row);
            }
        }
    }
    Ok(sums)
}
