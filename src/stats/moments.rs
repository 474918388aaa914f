//! Each class's weight, mean and scatter, in one pass over a table.

use std::ops::Range;

use super::Labels;
use super::deviations::{Deviations, Rows};
use super::scatter::{Batch, Row, Scatter, Shape};
use super::spread::Members;
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::{Error, Result, check_size, ensure};
use crate::parallel::Workers;

/// Reading by column visits every row for every class, so more classes are grouped by row.
const MOST_CLASSES_BY_COLUMN: usize = 4;

pub struct Moments {
    pub width: usize,
    /// `None` for a class with no rows.
    pub classes: Vec<Option<Scatter>>,
    /// The rows left out for a missing cell.
    pub incomplete_rows: usize,
}

impl Moments {
    fn merge(&mut self, other: Self) {
        self.incomplete_rows += other.incomplete_rows;
        for (ours, theirs) in self.classes.iter_mut().zip(other.classes) {
            match (ours.as_mut(), theirs) {
                (Some(ours), Some(theirs)) => ours.merge(theirs),
                (None, theirs) => *ours = theirs,
                (Some(_), None) => {}
            }
        }
    }
}

/// Without `labels`, every row is of one class. Given `centres` by class and column, each row is
/// first extended by its squared distances from them, which yields third and fourth moments.
pub fn moments(
    table: &Table,
    labels: Option<Labels>,
    shape: Shape,
    centres: Option<&[f64]>,
    workers: &Workers,
) -> Result<Moments> {
    let (columns, classes) = (
        table.columns().len(),
        labels.map_or(1, |labels| labels.classes),
    );
    ensure!(columns > 0, "moments need at least one column");
    ensure!(
        centres.is_none_or(|centres| centres.len() == classes * columns),
        "each class needs a centre for each column"
    );
    let width = if centres.is_some() {
        2 * columns
    } else {
        columns
    };
    check_size(
        "the scatter matrices",
        classes.saturating_mul(Scatter::cells(shape, width)),
    )?;
    let pass = Pass {
        table,
        labels,
        shape,
        centres,
        classes,
        width,
    };

    // A block clears and merges statistics of its own, which must cost little beside its rows.
    let block_rows = table
        .block_rows()
        .max((classes * TILE).clamp(4096, 1 << 16));
    let is_by_column = shape == Shape::Diagonal
        && centres.is_none()
        && classes <= MOST_CLASSES_BY_COLUMN
        && !table.is_row_major();
    let mut total = pass.empty();
    workers.fold_long(
        split(0..table.rows(), block_rows),
        |block, worker| match is_by_column {
            true => pass.scan_columns(block, worker),
            false => pass.scan_rows(block, worker),
        },
        |block| total.merge(block),
    )?;
    Ok(total)
}

struct Pass<'a> {
    table: &'a Table,
    labels: Option<Labels<'a>>,
    shape: Shape,
    centres: Option<&'a [f64]>,
    classes: usize,
    width: usize,
}

impl Pass<'_> {
    fn empty(&self) -> Moments {
        Moments {
            width: self.width,
            classes: (0..self.classes).map(|_| None).collect(),
            incomplete_rows: 0,
        }
    }

    fn scan_columns(&self, block: Range<usize>, worker: &Workers) -> Result<Moments> {
        let (mut found, mut tiles) = (self.empty(), Tiles::new(self.table));
        let mut classes = vec![Members::NONE; self.classes];
        for rows in split(block, TILE) {
            worker.heed_interrupt()?;
            tiles.seek(rows.clone());
            let (codes, weights) = self.labels_of(rows.clone());
            let mut tile = self.empty();
            for ((class, members), scatter) in (0..).zip(&mut classes).zip(&mut tile.classes) {
                members.select(class, codes, weights);
                if members.total > 0.0 {
                    scatter.insert(Scatter::new(self.shape, self.width)).total = members.total;
                }
            }
            for column in 0..self.width {
                let numbers = tiles.numbers(column)?;
                for (scatter, members) in tile.classes.iter_mut().zip(&classes) {
                    let Some(scatter) = scatter else { continue };
                    let spread = members.spread(numbers);
                    if !spread.offset.is_finite() {
                        return Err(self.blame(rows));
                    }
                    scatter.set_column(column, spread);
                }
            }
            found.merge(tile);
        }
        Ok(found)
    }

    fn scan_rows(&self, block: Range<usize>, worker: &Workers) -> Result<Moments> {
        let mut found = self.empty();
        let (mut tiles, mut batch) = (Tiles::new(self.table), Batch::default());
        let mut deviations = Deviations::new(self.width, self.classes);
        let (mut copy, mut extended, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for rows in split(block, TILE) {
            worker.heed_interrupt()?;
            tiles.seek(rows.clone());
            let mut matrix = tiles.matrix(&mut copy)?;
            if let Some(centres) = self.centres {
                self.extend(matrix, rows.clone(), centres, &mut extended);
                matrix = &extended;
            }
            if self.shape == Shape::Diagonal {
                let (classes, weights) = self.labels_of(rows.clone());
                if !deviations.add(
                    Rows {
                        matrix,
                        classes,
                        weights,
                    },
                    &mut found.classes,
                ) {
                    return Err(self.blame(rows));
                }
                continue;
            }
            let mut grouped: [Row; TILE] = [(&[], 0.0); TILE];
            self.group_by_class(matrix, rows.clone(), &mut grouped, &mut ends);
            let mut start = 0;
            for (scatter, &end) in found.classes.iter_mut().zip(&ends) {
                let members = &grouped[std::mem::replace(&mut start, end)..end];
                if members.is_empty() {
                    continue;
                }
                let scatter = scatter.get_or_insert_with(|| Scatter::new(self.shape, self.width));
                if !scatter.add(members, &mut batch) {
                    found.incomplete_rows += add_incomplete(scatter, members, &mut batch)
                        .ok_or_else(|| self.blame(rows.clone()))?;
                }
            }
        }
        Ok(found)
    }

    /// A counting sort of the rows that have weight; `ends` tells where each class stops.
    fn group_by_class<'m>(
        &self,
        matrix: &'m [f64],
        rows: Range<usize>,
        grouped: &mut [Row<'m>; TILE],
        ends: &mut Vec<usize>,
    ) {
        let (codes, weights) = self.labels_of(rows);
        ends.clear();
        ends.resize(self.classes + 1, 0);
        for (&class, &weight) in codes.iter().zip(weights) {
            ends[class as usize + 1] += usize::from(weight > 0.0);
        }
        for class in 0..self.classes {
            ends[class + 1] += ends[class];
        }
        for ((row, &class), &weight) in matrix.chunks_exact(self.width).zip(codes).zip(weights) {
            if weight > 0.0 {
                grouped[ends[class as usize]] = (row, weight);
                ends[class as usize] += 1;
            }
        }
    }

    fn labels_of(&self, rows: Range<usize>) -> (&[u32], &[f64]) {
        match self.labels {
            Some(labels) => labels.tile(rows),
            None => (&[0; TILE][..rows.len()], &[1.0; TILE][..rows.len()]),
        }
    }

    fn extend(&self, matrix: &[f64], rows: Range<usize>, centres: &[f64], extended: &mut Vec<f64>) {
        let columns = self.width / 2;
        extended.clear();
        for (row, &class) in matrix.chunks_exact(columns).zip(self.labels_of(rows).0) {
            let centre = &centres[class as usize * columns..];
            extended.extend(row);
            extended.extend(
                row.iter()
                    .zip(centre)
                    .map(|(value, centre)| (value - centre).powi(2)),
            );
        }
    }

    fn blame(&self, rows: Range<usize>) -> Error {
        let weights = self.labels_of(rows.clone()).1;
        let weighted = rows.zip(weights).filter(|(_, weight)| **weight > 0.0);
        self.table.blame_largest(weighted.map(|(row, _)| row))
    }
}

/// Adds the rows that miss no cell, and counts the others; `None` if that was not the cause.
fn add_incomplete(scatter: &mut Scatter, rows: &[Row], batch: &mut Batch) -> Option<usize> {
    let has = |row: &[f64], test: fn(f64) -> bool| row.iter().fold(false, |any, &x| any | test(x));
    let is_kept = |(row, _): &Row| !has(row, f64::is_nan) || has(row, f64::is_infinite);
    let kept: Vec<Row> = rows.iter().copied().filter(is_kept).collect();
    scatter.add(&kept, batch).then_some(rows.len() - kept.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five classes are read by row.
    fn summary(shape: Shape, columns: &[&[f64]]) -> (Vec<f64>, Vec<f64>) {
        let (table, codes) = (Table::of(columns), vec![0; columns[0].len()]);
        let labels = Labels::new(codes.len(), &codes, 5, None).unwrap();
        let found = moments(&table, Some(labels), shape, None, &Workers::new(1)).unwrap();
        let (class, mut scatter) = (found.classes[0].as_ref().unwrap(), Vec::new());
        class.write_scatter(&mut scatter);
        (class.means(0.0).collect(), scatter)
    }

    #[test]
    fn a_large_offset_costs_nothing_and_a_constant_has_no_scatter() {
        let far = [0.0, 1.0, 3.0, 4.0]
            .map(|value| 1e15 + value)
            .repeat(1 << 15);
        // The tiles of the gap have no row to add.
        let gap = &[f64::NAN; 2 * TILE][..];
        let [far, constant] = [&far[..], &[0.1; 1 << 17]].map(|x| [&x[..4], gap, &x[4..]].concat());
        let (columns, means) = ([&far[..], &constant], vec![1e15 + 2.0, 0.1]);
        let scatter = 10.0 * f64::from(1 << 15);
        assert_eq!(
            summary(Shape::Diagonal, &columns),
            (means.clone(), vec![scatter, 0.0])
        );
        assert_eq!(
            summary(Shape::Full, &columns),
            (means, vec![scatter, 0.0, 0.0, 0.0])
        );
    }
}
