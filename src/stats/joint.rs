//! Weighted counts of the states of several columns together, by class.

use std::ops::Range;

use super::{Encoder, Labels};
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::{Result, check_size, ensure};
use crate::parallel::Workers;
use crate::simd::vectorised;

/// Each axis's column and length, the slowest first.
pub type Axes = [(usize, u32)];

/// Writes each row's cell in a table with these axes, given its place on each column's axis.
pub fn locate(axes: &Axes, places: &[[u32; TILE]], cells: &mut [u32; TILE]) {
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

/// For each family of columns, a table with an axis for each column and a last one of classes.
pub fn count_jointly(
    table: &Table,
    encoders: &[&Encoder],
    families: &[Vec<usize>],
    labels: Labels,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    table.check_width(encoders.len())?;
    let is_valid = |family: &Vec<usize>| family.iter().max().is_some_and(|&at| at < encoders.len());
    ensure!(
        families.iter().all(is_valid),
        "a family must name some of the columns"
    );
    let size = |family: &Vec<usize>| {
        let lengths = family.iter().map(|&column| encoders[column].states());
        lengths.fold(labels.classes, usize::saturating_mul)
    };
    let sizes: Vec<usize> = families.iter().map(size).collect();
    let cells = sizes.iter().copied().fold(0, usize::saturating_add);
    check_size("the tables of counts", cells)?;

    let axis = |&column: &usize| (column, encoders[column].states() as u32);
    let axes = families.iter().map(|one| one.iter().map(axis).collect());
    let counter = Counter {
        table,
        encoders,
        axes: axes.collect(),
        sizes,
        labels,
    };
    // A block clears and merges tables of its own, so it must read more cells than they hold.
    let block_rows = table.block_rows().max(4 * cells / families.len().max(1));
    let mut totals = counter.empty_tables();
    workers.fold(
        split(0..table.rows(), block_rows),
        |block| counter.count(block),
        |counts| super::counts::add_tables(&mut totals, counts),
    )?;
    Ok(totals)
}

struct Counter<'a> {
    table: &'a Table,
    encoders: &'a [&'a Encoder],
    axes: Vec<Vec<(usize, u32)>>,
    sizes: Vec<usize>,
    labels: Labels<'a>,
}

impl Counter<'_> {
    fn empty_tables(&self) -> Vec<Vec<f64>> {
        self.sizes.iter().map(|&size| vec![0.0; size]).collect()
    }

    fn count(&self, block: Range<usize>) -> Result<Vec<Vec<f64>>> {
        let (mut tables, mut tiles) = (self.empty_tables(), Tiles::new(self.table));
        let (mut states, mut cells) = (vec![[0; TILE]; self.encoders.len()], [0; TILE]);
        for rows in split(block, TILE) {
            tiles.seek(rows.clone());
            let (codes, weights) = self.labels.tile(rows);
            for (column, (encoder, states)) in self.encoders.iter().zip(&mut states).enumerate() {
                encoder.encode(&mut tiles, column, weights, &mut states[..codes.len()])?;
            }
            for (axes, counts) in self.axes.iter().zip(&mut tables) {
                locate(axes, &states, &mut cells);
                for ((&cell, &class), weight) in cells.iter().zip(codes).zip(weights) {
                    counts[cell as usize * self.labels.classes + class as usize] += weight;
                }
            }
        }
        Ok(tables)
    }
}
