//! A column's cells as states: two reserved ones, then one for each bin or category.

use std::sync::Arc;

use super::{Bins, Categories, codes};
use crate::columns::{Cell, Column, Reading, TILE, Table, Tiles, split};
use crate::error::{Error, Name, Result};
use crate::parallel::Workers;

pub const MISSING: u32 = 0;
pub const UNSEEN: u32 = 1;
pub const FIRST_VALUE: u32 = 2;

#[expect(clippy::large_enum_variant, reason = "each is shared behind an Arc")]
pub enum Encoder {
    Bins(Bins),
    Categories(Categories),
    /// The first `count` codes from 0 up. A negative or infinite number is an error.
    Codes {
        count: usize,
        rounds_down: bool,
    },
}

impl Encoder {
    /// The number of states, the reserved ones included.
    pub fn states(&self) -> usize {
        FIRST_VALUE as usize
            + match self {
                Self::Bins(bins) => bins.count(),
                Self::Categories(categories) => categories.names().len(),
                Self::Codes { count, .. } => *count,
            }
    }

    pub fn takes_codes(&self) -> bool {
        matches!(self, Self::Codes { .. })
    }

    /// The state of one cell. `column` and `row` place it in an error.
    pub fn state(&self, cell: &Cell, column: &Name, row: usize) -> Result<u32> {
        let number = || {
            cell.number()
                .ok_or_else(|| Error::not_a_number(column, row, cell))
        };
        match self {
            Self::Bins(bins) => Ok(bins.state(number()?)),
            Self::Categories(categories) => Ok(categories.find(cell)),
            &Self::Codes { count, rounds_down } => {
                let code = Reading::Count.read(number()?, || (column.to_owned(), row))?;
                Ok(code.map_or(MISSING, |code| {
                    codes::state(if rounds_down { code.floor() } else { code }, count)
                }))
            }
        }
    }

    /// Writes the states of a column's current rows. `weights`, if any, are those of these rows;
    /// a bad code in a row of weight 0 is no error.
    pub fn encode(
        &self,
        tiles: &mut Tiles,
        column: usize,
        weights: &[f64],
        states: &mut [u32],
    ) -> Result<()> {
        match self {
            Self::Bins(bins) => bins.encode(tiles.numbers(column)?, states),
            Self::Categories(categories) => categories.find_all(tiles, column, states)?,
            &Self::Codes { count, rounds_down } => {
                let (cells, rows) = (tiles.column(column), tiles.rows());
                let numbers = tiles.numbers(column)?;
                if codes::encode(numbers, count, rounds_down, states) {
                    for ((offset, row), &number) in rows.enumerate().zip(numbers) {
                        if weights.get(offset) != Some(&0.0) {
                            Reading::Count.read(number, || (cells.name().to_owned(), row))?;
                        }
                    }
                }
            }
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
            encoder.encode(&mut tiles, 0, &[], states)?;
        }
        Ok(())
    })
}
