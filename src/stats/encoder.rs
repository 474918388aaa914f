//! A column's cells as states: two reserved ones, then one for each bin or category.

use std::sync::Arc;

use super::{Bins, Categories};
use crate::columns::{Cell, Column, TILE, Table, Tiles, split};
use crate::error::Result;
use crate::parallel::Workers;

pub const MISSING: u32 = 0;
pub const UNSEEN: u32 = 1;
pub const FIRST_VALUE: u32 = 2;

pub enum Encoder {
    Bins(Bins),
    Categories(Categories),
}

impl Encoder {
    /// The number of states, the reserved ones included.
    pub fn states(&self) -> usize {
        FIRST_VALUE as usize
            + match self {
                Self::Bins(bins) => bins.count(),
                Self::Categories(categories) => categories.names().len(),
            }
    }

    /// The state of one cell, or `None` for a word where a number is needed.
    pub fn state(&self, cell: &Cell) -> Option<u32> {
        match self {
            Self::Bins(bins) => cell.number().map(|number| bins.state(number)),
            Self::Categories(categories) => Some(categories.state(cell)),
        }
    }

    /// Writes the states of a column's current rows.
    pub fn encode(&self, tiles: &mut Tiles, column: usize, states: &mut [u32]) -> Result<()> {
        match self {
            Self::Bins(bins) => bins.encode(tiles.numbers(column)?, states),
            Self::Categories(categories) => categories.encode(tiles, column, states)?,
        }
        Ok(())
    }
}

/// Writes the state of every row of `column`.
pub fn encode(
    column: Arc<Column>,
    encoder: &Encoder,
    states: &mut [u32],
    workers: &Workers,
) -> Result<()> {
    let table = Table::new(states.len(), vec![column])?;
    let jobs = table.blocks().zip(states.chunks_mut(table.block_rows()));
    workers.for_each(jobs, |(block, states)| {
        let mut tiles = Tiles::new(&table);
        for (rows, states) in split(block, TILE).zip(states.chunks_mut(TILE)) {
            tiles.seek(rows);
            encoder.encode(&mut tiles, 0, states)?;
        }
        Ok(())
    })
}
