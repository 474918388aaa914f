//! Serves any table as short float64 slices, so that a kernel is written once for all storage.

use std::ops::Range;

use super::{Column, Table};
use crate::error::Result;

/// The most rows that a kernel sees at a time.
pub const TILE: usize = 256;

/// The float64 columns of a C-order array that share a cache line.
const STRIP: usize = 8;

/// A tile's rows, and padding that keeps a strip's columns out of each other's cache sets.
const PADDED_TILE: usize = TILE + 8;

pub struct Tiles<'t> {
    table: &'t Table,
    rows: Range<usize>,
    strip: Box<[[f64; PADDED_TILE]; STRIP]>,
    /// The columns whose current rows are in `strip`.
    held: Range<usize>,
    /// `None` once a tile has not fitted in bytes, since the next is unlikely to.
    bytes: Option<Vec<u8>>,
}

impl<'t> Tiles<'t> {
    pub fn new(table: &'t Table) -> Self {
        Self {
            table,
            rows: 0..0,
            strip: Box::new([[0.0; PADDED_TILE]; STRIP]),
            held: 0..0,
            bytes: Some(Vec::new()),
        }
    }

    /// Moves on to `rows`, which are at most [`TILE`].
    pub fn seek(&mut self, rows: Range<usize>) {
        (self.rows, self.held) = (rows, 0..0);
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    pub fn column(&self, index: usize) -> &'t Column {
        &self.table.columns[index]
    }

    /// The current rows of a column, with NaN for a missing cell. Fastest from left to right.
    pub fn numbers(&mut self, index: usize) -> Result<&[f64]> {
        let (column, rows) = (self.column(index), self.rows());
        let plain = column.plain();
        self.prefetch(index);
        if let Some(numbers) = column.in_place(rows.clone()) {
            return Ok(numbers);
        }
        if !self.held.contains(&index) {
            self.held = 0..0;
            if let Some(first) = plain
                && self.table.neighbours[index] >= STRIP
            {
                // SAFETY: the table holds this column and at least `STRIP - 1` neighbours.
                unsafe { first.read_side_by_side(rows.clone(), &mut self.strip) };
                self.held = index..index + STRIP;
            } else {
                column.read_numbers(rows.clone(), &mut self.strip[0][..rows.len()])?;
                self.held = index..index + 1;
            }
        }
        Ok(&self.strip[index - self.held.start][..rows.len()])
    }

    /// Whether the table is a contiguous C-order array.
    pub fn is_flat(&self) -> bool {
        self.table.flat.is_some()
    }

    /// The current rows, one after another: in place if they are stored so, or else in `copy`.
    pub fn matrix<'c>(&mut self, copy: &'c mut Vec<f64>) -> Result<&'c [f64]>
    where
        't: 'c,
    {
        let width = self.table.columns.len();
        let cells = self.rows.start * width..self.rows.end * width;
        let flat = self.table.flat.as_ref();
        if let Some(matrix) = flat.and_then(|flat| flat.as_slice(cells.clone())) {
            return Ok(matrix);
        }
        copy.resize(cells.len(), 0.0);
        if let Some(flat) = flat {
            flat.read(cells.start, copy);
            return Ok(copy);
        }
        for column in 0..width {
            for (row, &number) in copy.chunks_exact_mut(width).zip(self.numbers(column)?) {
                row[column] = number;
            }
        }
        Ok(copy)
    }

    /// The current rows, one after another, if they are stored so and hold only 0, 1, ... 255.
    pub fn small_codes(&mut self) -> Option<&[u8]> {
        let (flat, mut bytes) = (self.table.flat.as_ref()?, self.bytes.take()?);
        let width = self.table.columns.len();
        bytes.resize(self.rows.len() * width, 0);
        let fits = flat.read_bytes(self.rows.start * width, &mut bytes);
        self.bytes = fits.then_some(bytes);
        self.bytes.as_deref()
    }

    /// Asks for this column's share of the next tile, so that memory is read while we compute.
    fn prefetch(&self, index: usize) {
        let next = self.rows.end..self.table.rows.min(self.rows.end + TILE);
        let width = self.table.columns.len();
        if self.table.neighbours[0] == width {
            if let Some(first) = self.column(0).plain() {
                first.prefetch_part(next, index, width);
            }
        } else if let Some(numbers) = self.column(index).plain() {
            numbers.prefetch_part(next, 0, 1);
        }
    }
}
