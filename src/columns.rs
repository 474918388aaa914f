//! Borrowed input: a table is a list of columns that point into the caller's memory.

mod cell;
mod chunk;
mod entries;
pub mod kinds;
mod ratio;
mod strided;
mod tiles;
mod values;
mod views;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::Array;
use arrow_buffer::NullBuffer;

pub use cell::Cell;
pub use chunk::Chunk;
pub use entries::{Entries, EntryReader, Matrix, Reading, Sparse};
pub use ratio::{Ratio, ratio, ratio_of_cells};
pub use strided::{NumberType, Strided};
pub use tiles::{TILE, Tiles};
pub use values::{MICROSECONDS_A_DAY, Value, Values};
pub use views::{Short, Texts};

use crate::error::{Error, Name, Result, ensure};
use crate::parallel::Workers;

/// About how many cells one thread takes at a time.
pub const BLOCK_CELLS: usize = 1 << 18;

pub struct Column {
    name: Name,
    chunks: Vec<Chunk>,
    /// The row at which each chunk starts, then the length of the column.
    starts: Vec<usize>,
}

impl Column {
    pub fn new(name: impl Into<Name>, chunks: Vec<Chunk>) -> Self {
        let mut starts = vec![0];
        for chunk in &chunks {
            starts.push(starts[starts.len() - 1] + chunk.rows());
        }
        Self {
            name: name.into(),
            chunks,
            starts,
        }
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn rows(&self) -> usize {
        self.starts[self.chunks.len()]
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// Whether the values are stored as numbers, rather than as text or as declared categories.
    pub fn is_numeric(&self) -> bool {
        self.chunks.iter().all(Chunk::is_numeric)
    }

    pub fn cell(&self, row: usize) -> Cell<'_> {
        let index = self.chunk_holding(row);
        self.chunks[index].cell(row - self.starts[index])
    }

    /// Writes the values of `rows` into `numbers`, with NaN for a missing one.
    pub fn read_numbers(&self, rows: Range<usize>, mut numbers: &mut [f64]) -> Result<()> {
        let mut row = rows.start;
        while row < rows.end {
            let index = self.chunk_holding(row);
            let end = rows.end.min(self.starts[index + 1]);
            let (piece, rest) = numbers.split_at_mut(end - row);
            self.chunks[index]
                .read_numbers(row - self.starts[index], piece)
                .map_err(|offset| {
                    Error::not_a_number(&self.name, row + offset, &self.cell(row + offset))
                })?;
            (row, numbers) = (end, rest);
        }
        Ok(())
    }

    /// The values of `rows`, if they are stored as a plain slice of float64.
    pub fn in_place(&self, rows: Range<usize>) -> Option<&[f64]> {
        self.plain()?.as_slice(rows)
    }

    /// The values of `rows`: in place if they are stored as float64, or else in `copy`.
    pub fn numbers<'a>(&'a self, rows: Range<usize>, copy: &'a mut Vec<f64>) -> Result<&'a [f64]> {
        if let Some(numbers) = self.in_place(rows.clone()) {
            return Ok(numbers);
        }
        copy.resize(rows.len(), 0.0);
        self.read_numbers(rows, copy)?;
        Ok(copy)
    }

    /// The Arrow views of `rows`, if they are text in one chunk with none missing.
    pub fn text_views(&self, rows: Range<usize>) -> Option<&[u128]> {
        let index = self.chunk_holding(rows.start);
        let (Chunk::TextViews(array), first) = (self.chunks.get(index)?, self.starts[index]) else {
            return None;
        };
        let views = array.views().get(rows.start - first..rows.end - first)?;
        let missing = |nulls: &NullBuffer| nulls.slice(rows.start - first, rows.len()).null_count();
        (array.nulls().map_or(0, missing) == 0).then_some(views)
    }

    /// The column's memory, if it is one run of numbers with no mask.
    fn plain(&self) -> Option<&Strided> {
        match self.chunks.as_slice() {
            [Chunk::Numbers(numbers, None)] => Some(numbers),
            _ => None,
        }
    }

    fn chunk_holding(&self, row: usize) -> usize {
        self.starts[1..self.chunks.len()].partition_point(|&start| start <= row)
    }
}

pub struct Table {
    rows: usize,
    columns: Vec<Arc<Column>>,
    /// For each column, how many from it onwards lie side by side in memory, as in a C-order array.
    neighbours: Vec<usize>,
    /// Every cell, row after row, if the table is a contiguous C-order array.
    flat: Option<Strided>,
}

impl Table {
    pub fn new(rows: usize, columns: Vec<Arc<Column>>) -> Result<Self> {
        for column in &columns {
            let (name, found) = (column.name(), column.rows());
            ensure!(found == rows, "column {name} has {found} rows, not {rows}");
        }
        let mut neighbours = vec![1; columns.len()];
        for right in (1..columns.len()).rev() {
            if let (Some(first), Some(second)) =
                (columns[right - 1].plain(), columns[right].plain())
                && first.is_followed_by(second)
            {
                neighbours[right - 1] += neighbours[right];
            }
        }
        let plain: Option<Vec<&Strided>> = columns.iter().map(|column| column.plain()).collect();
        Ok(Self {
            rows,
            flat: plain.and_then(|plain| Strided::flattened(&plain)),
            columns,
            neighbours,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> &[Arc<Column>] {
        &self.columns
    }

    /// Whether the first columns lie side by side in memory.
    pub fn is_row_major(&self) -> bool {
        self.neighbours
            .first()
            .is_some_and(|&neighbours| neighbours > 1)
    }

    pub fn check_width(&self, expected: usize) -> Result<()> {
        let found = self.columns.len();
        ensure!(found == expected, "got {found} columns, not {expected}");
        Ok(())
    }

    /// Writes the numbers in some rows, one row after another.
    pub fn gather(&self, rows: &[usize], out: &mut [f64], workers: &Workers) -> Result<()> {
        ensure!(
            !self.columns.is_empty() && rows.iter().all(|&row| row < self.rows),
            "only cells of the table can be gathered"
        );
        let (width, size) = (self.columns.len(), self.block_rows());
        let jobs = rows.chunks(size).zip(out.chunks_mut(size * width));
        workers.for_each(jobs, |(rows, out)| {
            for (&row, numbers) in rows.iter().zip(out.chunks_mut(width)) {
                for (column, number) in self.columns.iter().zip(numbers.chunks_mut(1)) {
                    column.read_numbers(row..row + 1, number)?;
                }
            }
            Ok(())
        })
    }

    /// The error for rows whose sums overflowed, which names their first largest cell.
    pub fn blame_largest(&self, rows: impl Iterator<Item = usize>) -> Error {
        let cells = rows.flat_map(|row| self.columns.iter().map(move |column| (row, column)));
        let smallness =
            |&(row, column): &(usize, &Arc<Column>)| Reverse(column.cell(row).size().to_bits());
        let (row, column) = cells.min_by_key(smallness).expect("some cell overflowed");
        Error::out_of_range(column.name(), row, &column.cell(row))
    }

    /// The rows in one thread's job: a whole number of tiles that depends on the shape alone.
    pub fn block_rows(&self) -> usize {
        (BLOCK_CELLS / self.columns.len().max(4) + 1).next_multiple_of(TILE)
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        split(0..self.rows, self.block_rows())
    }
}

/// Cuts `rows` into consecutive ranges of `size` rows; the last may be shorter.
pub fn split(rows: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(size)
        .map(move |start| start..end.min(start + size))
}

#[cfg(test)]
impl Table {
    pub fn of(columns: &[&[f64]]) -> Self {
        let column = |values: &&[f64]| {
            let chunk = Chunk::Numbers(Strided::from(values.to_vec()), None);
            Arc::new(Column::new("x", vec![chunk]))
        };
        Self::new(columns[0].len(), columns.iter().map(column).collect()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_crosses_chunks_and_skips_empty_ones() {
        let chunk = |values: &[f64]| Chunk::Numbers(Strided::from(values.to_vec()), None);
        let chunks = vec![chunk(&[0.0, 1.0]), chunk(&[]), chunk(&[2.0, 3.5, 4.0])];
        let column = Column::new("x", chunks);
        let mut numbers = [0.0; 3];
        column.read_numbers(1..4, &mut numbers).unwrap();
        assert_eq!(numbers, [1.0, 2.0, 3.5]);
        assert_eq!(column.cell(2), Cell::Whole(2));
    }

    #[test]
    fn a_word_among_numbers_is_named_with_its_row() {
        let cells = vec![Cell::Whole(1), Cell::Text("many".into())];
        let column = Column::new("posts", vec![Chunk::Cells(cells)]);
        let error = column.read_numbers(0..2, &mut [0.0; 2]).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with("column 'posts', row 1: 'many' is not a number"));
    }
}
