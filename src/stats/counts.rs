//! Weighted counts of the joint states of families of columns. Counts of separate rows add up.
//!
//! A [`Counter`] does all counting. [`count`] feeds it blocks of rows, so that a cell is encoded once
//! for all its families. [`count_coded`] has nothing to encode, and feeds it a family at a time.

use std::ops::Range;

use super::{Encoder, FIRST_VALUE, Labels, NO_CODE, UNSEEN};
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::{Result, check_size, ensure};
use crate::memory;
use crate::parallel::Workers;
use crate::simd::vectorised;

/// Most rows tend to fall in one cell, where each addition would wait for the last. So successive
/// rows go to different copies of a table, if the tables that are filled together are small
/// and have fewer cells than rows.
const COPIES: usize = 4;
const MOST_COPIED_CELLS: usize = 1 << 12;
const CODED_TILE: usize = 4 * TILE;

/// A discrete column. Each code is below `states`, or [`NO_CODE`].
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub codes: &'a [u16],
    pub states: usize,
}

/// For each family of columns, a table with an axis for each column and a last one of classes.
pub fn count(
    table: &Table,
    encoders: &[&Encoder],
    families: &[Vec<usize>],
    labels: Labels,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    table.check_width(encoders.len())?;
    let states: Vec<usize> = encoders.iter().map(|encoder| encoder.states()).collect();
    let sizes = table_sizes(&states, families, labels.classes)?;
    let cells: usize = sizes.iter().sum();

    // A family is counted as soon as its last column is encoded. So only the columns that share a
    // family need slots of their own for their states, and the others stay in the cache in slot 0.
    let (mut slots, mut slot_count) = (vec![0; states.len()], 1);
    let mut completed = vec![Vec::new(); states.len()];
    for (index, family) in families.iter().enumerate() {
        ensure!(!family.is_empty(), "a family needs a column");
        for &column in family {
            if family.len() > 1 && slots[column] == 0 {
                (slots[column], slot_count) = (slot_count, slot_count + 1);
            }
        }
        let axis = |&column: &usize| (slots[column], states[column] as u32);
        let last = family.iter().fold(0, |last, &column| column.max(last));
        completed[last].push((index, family.iter().map(axis).collect::<Vec<_>>()));
    }
    let is_alone = |(column, family): (usize, &Vec<usize>)| family[..] == [column];
    let is_by_row = table.is_row_major()
        && families.len() == encoders.len()
        && families.iter().enumerate().all(is_alone)
        && encoders.iter().all(|encoder| encoder.takes_codes());
    let count_block = |block: Range<usize>| {
        let counters = sizes
            .iter()
            .map(|&size| Counter::new(size, cells, block.len()));
        let mut counters = counters.collect::<Result<Vec<_>>>()?;
        let mut tiles = Tiles::new(table);
        let (mut places, mut joint) = (vec![[0; TILE]; slot_count], [0; TILE]);
        for rows in split(block, TILE) {
            tiles.seek(rows.clone());
            let (codes, weights) = labels.tile(rows);
            if is_by_row && let Some(matrix) = tiles.small_codes() {
                count_rows(&mut counters, matrix, labels.classes, codes, weights);
                continue;
            }
            for (column, encoder) in encoders.iter().enumerate() {
                let slot = slots[column];
                encoder.encode(
                    &mut tiles,
                    column,
                    weights,
                    &mut places[slot][..codes.len()],
                )?;
                for (index, axes) in &completed[column] {
                    let cells = match axes.len() {
                        1 => &places[slot],
                        _ => {
                            locate(axes, &places, &mut joint);
                            &joint
                        }
                    };
                    let (cells, classes) = (&cells[..codes.len()], labels.classes);
                    let cell =
                        move |row: usize| cells[row] as usize * classes + codes[row] as usize;
                    counters[*index].add(cell, &weights[..codes.len()]);
                }
            }
        }
        Ok(counters)
    };

    // A block clears and merges tables of its own, so its rows must be more work than that.
    // Encoding a cell is about three times the work of counting it.
    let work_a_row = (families.len() + 3 * encoders.len()).max(1);
    let block_rows = table.block_rows().max(4 * cells / work_a_row);
    let mut totals: Vec<Vec<f64>> = sizes.iter().map(|&size| vec![0.0; size]).collect();
    workers.fold(split(0..table.rows(), block_rows), count_block, |block| {
        for (totals, counter) in totals.iter_mut().zip(block) {
            counter.add_to(totals);
        }
    })?;
    Ok(totals)
}

/// Counts codes that lie row after row, with a counter for each column.
fn count_rows(
    counters: &mut [Counter],
    matrix: &[u8],
    classes: usize,
    labels: &[u32],
    weights: &[f64],
) {
    // Successive cells are of different tables, so the first copy of each is enough.
    let copies = if counters[0].has_copies { COPIES } else { 1 };
    let mut tables = Vec::from_iter(counters.iter_mut().map(|counter| &mut counter.counts[..]));
    for ((row, &class), &weight) in matrix.chunks_exact(tables.len()).zip(labels).zip(weights) {
        let cell = |state: usize| (state * classes + class as usize) * copies;
        let (first, step) = (cell(FIRST_VALUE as usize), classes * copies);
        for (table, &code) in tables.iter_mut().zip(row) {
            match table.get_mut(first + step * usize::from(code)) {
                Some(count) => *count += weight,
                None => table[cell(UNSEEN as usize)] += weight,
            }
        }
    }
}

/// For each family of columns, a table with an axis for each. A row that misses one of a family's
/// columns is left out of its table.
pub fn count_coded(
    columns: &[Axis],
    families: &[Vec<usize>],
    rows: usize,
    weights: Option<&[f64]>,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    let states: Vec<usize> = columns.iter().map(|column| column.states).collect();
    let sizes = table_sizes(&states, families, 1)?;
    let count_family = |(family, size): (&Vec<usize>, usize)| {
        // One more cell takes the rows that are left out.
        let (mut counter, mut cells) = (Counter::new(size + 1, size, rows)?, [0; CODED_TILE]);
        for tile in split(0..rows, CODED_TILE) {
            let cells = &mut cells[..tile.len()];
            let axes = family.iter().map(|&column| columns[column]);
            locate_coded(axes, tile.start, size as u32, cells);
            let weights = weights.map_or(&[1.0; CODED_TILE][..], |all| &all[tile]);
            counter.add(|row| cells[row] as usize, &weights[..cells.len()]);
        }
        let mut totals = vec![0.0; size];
        counter.add_to(&mut totals);
        Ok(totals)
    };
    let workers = workers.for_cells(families.len() * rows / 8);
    workers.map(families.iter().zip(sizes), count_family)
}

/// The cells in each family's table, given each column's number of states.
fn table_sizes(states: &[usize], families: &[Vec<usize>], classes: usize) -> Result<Vec<usize>> {
    ensure!(
        families.iter().flatten().all(|&at| at < states.len()),
        "a family has an axis that is not among the columns"
    );
    let size = |family: &Vec<usize>| {
        let lengths = family.iter().map(|&column| states[column]);
        lengths.fold(classes, usize::saturating_mul)
    };
    let sizes: Vec<usize> = families.iter().map(size).collect();
    let cells = sizes.iter().copied().fold(0, usize::saturating_add);
    check_size("the tables of counts", cells)?;
    Ok(sizes)
}

/// Writes each row's cell in a table, given its place on each column's axis. `axes` has each axis's
/// column and length, the slowest first.
pub fn locate(axes: &[(usize, u32)], places: &[[u32; TILE]], cells: &mut [u32; TILE]) {
    vectorised(
        #[inline(always)]
        || {
            *cells = places[axes[0].0];
            for &(column, length) in &axes[1..] {
                for (cell, place) in cells.iter_mut().zip(&places[column]) {
                    *cell = *cell * length + place;
                }
            }
        },
    );
}

/// Writes the cell of each row from `first` onwards, or `outside` if the row misses an axis.
fn locate_coded<'a>(
    axes: impl Iterator<Item = Axis<'a>>,
    first: usize,
    outside: u32,
    cells: &mut [u32],
) {
    vectorised(
        #[inline(always)]
        || {
            cells.fill(0);
            for axis in axes {
                for (cell, &code) in cells.iter_mut().zip(&axis.codes[first..]) {
                    let next = cell.wrapping_mul(axis.states as u32);
                    *cell = match (code == NO_CODE) | (*cell == outside) {
                        true => outside,
                        false => next.wrapping_add(code.into()),
                    };
                }
            }
        },
    );
}

/// The weight so far in each cell of one table.
struct Counter {
    counts: Vec<f64>,
    has_copies: bool,
}

impl Counter {
    /// `all_cells` is the size of all the tables that are filled together with this one.
    fn new(cells: usize, all_cells: usize, rows: usize) -> Result<Self> {
        let has_copies = all_cells <= MOST_COPIED_CELLS.min(rows);
        let counts = memory::zeros(if has_copies { COPIES * cells } else { cells })?;
        Ok(Self { counts, has_copies })
    }

    #[inline(always)]
    fn add(&mut self, cell_of_row: impl Fn(usize) -> usize, weights: &[f64]) {
        let counts = &mut *self.counts;
        if self.has_copies {
            let copies = counts.as_chunks_mut::<COPIES>().0;
            let mut add_group = |first: usize, rows: usize| {
                for copy in 0..rows {
                    copies[cell_of_row(first + copy)][copy] += weights[first + copy];
                }
            };
            let (groups, rest) = (weights.len() / COPIES, weights.len() % COPIES);
            (0..groups).for_each(|group| add_group(group * COPIES, COPIES));
            add_group(groups * COPIES, rest);
        } else {
            for (row, weight) in weights.iter().enumerate() {
                counts[cell_of_row(row)] += weight;
            }
        }
    }

    fn add_to(&self, totals: &mut [f64]) {
        if self.has_copies {
            for (total, copies) in totals.iter_mut().zip(self.counts.as_chunks::<COPIES>().0) {
                *total += copies.iter().sum::<f64>();
            }
        } else {
            for (total, count) in totals.iter_mut().zip(self.counts.iter()) {
                *total += count;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::stats::Bins;

    #[test]
    fn weights_land_in_their_state_and_class() {
        let table = Table::of(&[&[0.0, 5.0, f64::NAN, 5.0]]);
        let encoder = Encoder::Bins(Bins::new(vec![1.0]).unwrap());
        let labels = Labels::new(4, &[0, 1, 1, 1], 2, Some(&[1.0, 2.0, 4.0, 8.0])).unwrap();
        let counts = count(&table, &[&encoder], &[vec![0]], labels, &Workers::new(1)).unwrap();
        assert_eq!(counts, [[0.0, 4.0, 0.0, 0.0, 1.0, 0.0, 0.0, 10.0]]);
    }

    #[test]
    fn huge_tables_are_refused_before_allocation() {
        let encoder = Encoder::Bins(Bins::new(vec![]).unwrap());
        let labels = Labels::new(1, &[0], 1 << 40, None).unwrap();
        let table = Table::of(&[&[0.0]]);
        let counts = count(&table, &[&encoder], &[vec![0]], labels, &Workers::new(1));
        assert!(matches!(counts, Err(Error::TooLarge { .. })));
    }
}
