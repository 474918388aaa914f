//! Weighted counts of each column's states by class. Counts of separate rows merge by adding.

use std::ops::Range;

use super::{Encoder, Labels};
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::{Result, check_size};
use crate::parallel::Workers;

/// For each column, the total weight of every (state, class) pair, with the class varying fastest.
pub fn count(
    table: &Table,
    encoders: &[&Encoder],
    labels: Labels,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    table.check_width(encoders.len())?;
    let states: usize = encoders.iter().map(|encoder| encoder.states()).sum();
    let cells = states.saturating_mul(labels.classes);
    check_size("the tables of counts", cells)?;

    // A block clears and merges tables of its own, so it must read more cells than they hold.
    let block_rows = table.block_rows().max(cells / encoders.len().max(1));
    let mut totals = empty_tables(encoders, labels.classes);
    workers.fold(
        split(0..table.rows(), block_rows),
        |block| count_block(table, encoders, labels, block),
        |counts| add_tables(&mut totals, counts),
    )?;
    Ok(totals)
}

pub(super) fn add_tables(totals: &mut [Vec<f64>], tables: Vec<Vec<f64>>) {
    for (totals, counts) in totals.iter_mut().zip(tables) {
        for (total, count) in totals.iter_mut().zip(counts) {
            *total += count;
        }
    }
}

fn empty_tables(encoders: &[&Encoder], classes: usize) -> Vec<Vec<f64>> {
    let empty = |encoder: &&Encoder| vec![0.0; encoder.states() * classes];
    encoders.iter().map(empty).collect()
}

fn count_block(
    table: &Table,
    encoders: &[&Encoder],
    labels: Labels,
    block: Range<usize>,
) -> Result<Vec<Vec<f64>>> {
    let mut tables = empty_tables(encoders, labels.classes);
    let mut tiles = Tiles::new(table);
    let mut states = [0; TILE];
    for rows in split(block, TILE) {
        tiles.seek(rows.clone());
        let states = &mut states[..rows.len()];
        let (codes, weights) = labels.tile(rows);
        for (column, (encoder, counts)) in encoders.iter().zip(&mut tables).enumerate() {
            encoder.encode(&mut tiles, column, weights, states)?;
            for ((&state, &class), weight) in states.iter().zip(codes).zip(weights) {
                counts[state as usize * labels.classes + class as usize] += weight;
            }
        }
    }
    Ok(tables)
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
        let counts = count(&table, &[&encoder], labels, &Workers::new(1)).unwrap();
        assert_eq!(counts, [[0.0, 4.0, 0.0, 0.0, 1.0, 0.0, 0.0, 10.0]]);
    }

    #[test]
    fn huge_tables_are_refused_before_allocation() {
        let encoder = Encoder::Bins(Bins::new(vec![]).unwrap());
        let labels = Labels::new(1, &[0], 1 << 40, None).unwrap();
        let counts = count(&Table::of(&[&[0.0]]), &[&encoder], labels, &Workers::new(1));
        assert!(matches!(counts, Err(Error::TooLarge { .. })));
    }
}
