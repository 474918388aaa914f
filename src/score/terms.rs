//! A table of log terms, laid out for adding to many rows' sums.

use super::baseline::LARGEST_TERM;
use crate::columns::TILE;
use crate::error::{Result, ensure};
use crate::simd::vectorised;
use crate::stats::{FIRST_VALUE, UNSEEN};

/// Classes whose terms are added in one instruction.
pub const GROUP: usize = 4;

/// Tables whose terms are added in one pass over the sums.
pub const BATCH: usize = 4;

/// The room for a row's sums: a lone one, or else whole groups.
pub fn padded_width(width: usize) -> usize {
    match width {
        1 => 1,
        _ => width.next_multiple_of(GROUP),
    }
}

pub struct TermTable {
    /// A lone sum's terms by cell; otherwise by group of classes, then cell, then class.
    terms: Vec<f64>,
    cells: usize,
    width: usize,
}

impl TermTable {
    /// `rows` has `width` terms for each cell.
    pub fn new(rows: &[f64], cells: usize, width: usize) -> Result<Self> {
        ensure!(
            width > 0 && cells <= u32::MAX as usize && Some(rows.len()) == cells.checked_mul(width),
            "a table has {} terms, not {cells} states of {width}",
            rows.len()
        );
        ensure!(
            rows.iter().all(|term| term.abs() < LARGEST_TERM),
            "a table has a term that is not a finite log-probability"
        );
        let mut table = Self {
            terms: vec![0.0; cells * padded_width(width)],
            cells,
            width,
        };
        for (index, &term) in rows.iter().enumerate() {
            let position = table.position((index / width) as u32, index % width);
            table.terms[position] = term;
        }
        Ok(table)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn term(&self, cell: u32, sum: usize) -> f64 {
        self.terms[self.position(cell, sum)]
    }

    /// By cell, if the table is of one sum.
    pub fn lone_terms(&self) -> &[f64] {
        &self.terms
    }

    /// Adds a cell's terms to a lone row's sums.
    pub fn add_to(&self, cell: u32, sums: &mut [f64]) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum += self.term(cell, index);
        }
    }

    #[inline(always)]
    fn position(&self, cell: u32, sum: usize) -> usize {
        match self.width {
            1 => cell as usize,
            _ => (sum / GROUP * self.cells + cell as usize) * GROUP + sum % GROUP,
        }
    }

    /// One group's terms by cell, where a group is `W` sums.
    fn group<const W: usize>(&self, group: usize) -> &[[f64; W]] {
        &self.terms.as_chunks().0[group * self.cells..][..self.cells]
    }
}

/// Adds one group's terms from up to [`BATCH`] tables, in order, to each row's sums.
pub fn add_terms<'a, const W: usize>(
    mut tables: impl ExactSizeIterator<Item = &'a TermTable>,
    cells: &[[u32; TILE]; BATCH],
    group: usize,
    sums: &mut [[f64; W]],
) {
    if tables.len() == BATCH {
        let next = |_| tables.next().map_or(&[][..], |table| table.group(group));
        return add_tables(std::array::from_fn(next), cells, sums);
    }
    for (table, cells) in tables.zip(cells) {
        add_tables([table.group(group)], std::array::from_ref(cells), sums);
    }
}

/// Adds one group's terms to each row's sums, for codes that lie row after row. There is a table for
/// each column.
pub fn add_coded_terms<'a, const W: usize>(
    tables: impl ExactSizeIterator<Item = &'a TermTable>,
    matrix: &[u8],
    group: usize,
    sums: &mut [[f64; W]],
) {
    /// These are added side by side, so that no addition waits for the last.
    const ROWS: usize = 8;
    let split = |table: &'a TermTable| table.group::<W>(group).split_at(FIRST_VALUE as usize);
    let tables = Vec::from_iter(tables.map(split));
    let width = tables.len();
    vectorised(
        #[inline(always)]
        move || {
            for (codes, sums) in matrix
                .chunks(ROWS * width)
                .zip(sums.as_chunks_mut::<ROWS>().0)
            {
                // A short last group repeats its last row.
                let mut rows = [codes; ROWS];
                for (at, row) in rows.iter_mut().enumerate() {
                    *row = &codes[(at * width).min(codes.len() - width)..][..width];
                }
                let mut totals = *sums;
                for (column, (reserved, terms)) in tables.iter().enumerate() {
                    for (totals, row) in totals.iter_mut().zip(rows) {
                        let found = terms.get(usize::from(row[column]));
                        let terms = found.unwrap_or(&reserved[UNSEEN as usize]);
                        (0..W).for_each(|sum| totals[sum] += terms[sum]);
                    }
                }
                *sums = totals;
            }
        },
    );
}

fn add_tables<const W: usize, const N: usize>(
    tables: [&[[f64; W]]; N],
    cells: &[[u32; TILE]; N],
    sums: &mut [[f64; W]],
) {
    vectorised(
        #[inline(always)]
        move || {
            for (row, sums) in (0..TILE).zip(sums) {
                let mut totals = *sums;
                for (table, cells) in tables.iter().zip(cells) {
                    let terms = table[cells[row] as usize];
                    for (total, term) in totals.iter_mut().zip(terms) {
                        *total += term;
                    }
                }
                *sums = totals;
            }
        },
    );
}
