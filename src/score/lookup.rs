//! Terms that are looked up by the state of one column, or by the states of several.

use std::sync::Arc;

use super::terms::TermTable;
use crate::columns::{Cell, Tiles};
use crate::error::{Error, Name, Result, ensure};
use crate::stats::{Categories, Encoder, UNSEEN};

pub struct Lookup {
    encoder: Arc<Encoder>,
    /// Whether an unseen category is an error. Blank text never is.
    is_strict: bool,
    pub(super) table: TermTable,
    /// Each state's place on this column's axis of an [`Interaction`]; empty if it is in none.
    /// Several states may share a place, so that a column is binned once for all its tables.
    pub(super) places: Vec<u32>,
}

impl Lookup {
    /// `rows` has `width` terms for each of the encoder's states.
    pub fn new(
        encoder: Arc<Encoder>,
        rows: &[f64],
        width: usize,
        places: Vec<u32>,
        is_strict: bool,
    ) -> Result<Self> {
        ensure!(
            places.is_empty() || places.len() == encoder.states(),
            "a column has {} places for {} states",
            places.len(),
            encoder.states()
        );
        Ok(Self {
            table: TermTable::new(rows, encoder.states(), width)?,
            encoder,
            is_strict,
            places,
        })
    }

    pub fn states(&self) -> usize {
        self.encoder.states()
    }

    /// Whether a whole number's state follows from its size alone, and is never an error.
    pub(super) fn takes_any_code(&self) -> bool {
        self.encoder.takes_codes() && !self.is_strict
    }

    /// The state of a lone row's cell; `column` names it in an error.
    pub fn state(&self, cell: &Cell, column: &Name) -> Result<u32> {
        match self.encoder.state(cell, column, 0)? {
            UNSEEN if self.is_strict && !Categories::is_blank(cell) => {
                Err(Error::unseen(column, 0, cell))
            }
            state => Ok(state),
        }
    }

    pub fn encode(&self, tiles: &mut Tiles, column: usize, states: &mut [u32]) -> Result<()> {
        self.encoder.encode(tiles, column, &[], states)?;
        if self.is_strict && states.contains(&UNSEEN) {
            let column = tiles.column(column);
            let unseen = tiles
                .rows()
                .zip(states)
                .filter(|(_, state)| **state == UNSEEN);
            let mut cells = unseen.map(|(row, _)| (row, column.cell(row)));
            if let Some((row, cell)) = cells.find(|(_, cell)| !Categories::is_blank(cell)) {
                return Err(Error::unseen(column.name(), row, &cell));
            }
        }
        Ok(())
    }
}

/// A table with an axis for each of several columns.
pub struct Interaction {
    /// Each axis's column and length, the slowest first.
    pub(super) axes: Vec<(usize, u32)>,
    pub(super) table: TermTable,
}

impl Interaction {
    /// `shape` has the length of each column's axis, and then the number of sums.
    pub fn new(columns: &[usize], shape: &[usize], rows: &[f64]) -> Result<Self> {
        ensure!(
            !columns.is_empty() && shape.len() == columns.len() + 1 && !rows.is_empty(),
            "a table over {} columns has the shape {shape:?}",
            columns.len()
        );
        let (lengths, width) = (&shape[..columns.len()], shape[columns.len()]);
        let axes = columns.iter().zip(lengths);
        Ok(Self {
            table: TermTable::new(rows, lengths.iter().product(), width)?,
            axes: axes.map(|(&at, &length)| (at, length as u32)).collect(),
        })
    }

    /// Whether every column has places, all of them on its axis.
    pub(super) fn fits(&self, lookups: &[(usize, Lookup)]) -> bool {
        self.axes.iter().all(|&(column, length)| {
            let lookup = lookups.iter().find(|(at, _)| *at == column);
            let highest = lookup.and_then(|(_, lookup)| lookup.places.iter().max());
            highest.is_some_and(|&place| place < length)
        })
    }
}
