//! A term that is looked up by the state of one column.

use std::sync::Arc;

use crate::columns::{Cell, TILE, Tiles};
use crate::error::{Error, Result, ensure};
use crate::simd::vectorised;
use crate::stats::{Encoder, UNSEEN};

/// Classes whose terms are added in one instruction.
pub const GROUP: usize = 4;

/// Columns whose terms are added in one pass over the sums.
pub const BATCH: usize = 4;

pub struct Lookup {
    encoder: Arc<Encoder>,
    /// Whether an unseen category is an error.
    is_strict: bool,
    /// A lone sum's terms by state; otherwise by group of classes, then state, then class.
    terms: Vec<f64>,
    width: usize,
}

impl Lookup {
    /// `table` has a row of `width` terms for each of the encoder's states.
    pub fn new(
        encoder: Arc<Encoder>,
        table: &[f64],
        width: usize,
        is_strict: bool,
    ) -> Result<Self> {
        let states = encoder.states();
        ensure!(
            width > 0 && table.len() == states * width,
            "a table has {} terms, not {states} states of {width}",
            table.len()
        );
        ensure!(
            table.iter().all(|term| term.abs() < 1e100),
            "a table has a term that is not a finite log-probability"
        );
        let size = if width == 1 {
            1
        } else {
            width.next_multiple_of(GROUP)
        };
        let mut lookup = Self {
            encoder,
            is_strict,
            terms: vec![0.0; states * size],
            width,
        };
        for (cell, &term) in table.iter().enumerate() {
            let position = lookup.position((cell / width) as u32, cell % width);
            lookup.terms[position] = term;
        }
        Ok(lookup)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn term(&self, state: u32, sum: usize) -> f64 {
        self.terms[self.position(state, sum)]
    }

    fn position(&self, state: u32, sum: usize) -> usize {
        match self.width {
            1 => state as usize,
            _ => (sum / GROUP * self.encoder.states() + state as usize) * GROUP + sum % GROUP,
        }
    }

    /// The state of a lone row's cell; `column` names it in an error.
    pub fn state(&self, cell: &Cell, column: &str) -> Result<u32> {
        match self.encoder.state(cell, column, 0)? {
            UNSEEN if self.is_strict => Err(Error::unseen(column, 0, cell)),
            state => Ok(state),
        }
    }

    pub fn encode(&self, tiles: &mut Tiles, column: usize, states: &mut [u32]) -> Result<()> {
        self.encoder.encode(tiles, column, &[], states)?;
        if self.is_strict
            && let Some(offset) = states.iter().position(|&state| state == UNSEEN)
        {
            let (column, row) = (tiles.column(column), tiles.rows().start + offset);
            return Err(Error::unseen(column.name(), row, &column.cell(row)));
        }
        Ok(())
    }

    /// One group's terms by state, where a group is `W` sums.
    fn group<const W: usize>(&self, group: usize) -> &[[f64; W]] {
        let states = self.encoder.states();
        &self.terms.as_chunks().0[group * states..][..states]
    }
}

/// Adds one group's terms of up to [`BATCH`] columns, in order, to each row's sums.
pub fn add_terms<const W: usize>(
    lookups: &[(usize, Lookup)],
    states: &[[u32; TILE]; BATCH],
    group: usize,
    sums: &mut [[f64; W]],
) {
    if let Ok(full) = <&[_; BATCH]>::try_from(lookups) {
        return add_columns(
            full.each_ref().map(|(_, lookup)| lookup.group(group)),
            states,
            sums,
        );
    }
    for ((_, lookup), states) in lookups.iter().zip(states) {
        add_columns([lookup.group(group)], std::array::from_ref(states), sums);
    }
}

fn add_columns<const W: usize, const N: usize>(
    tables: [&[[f64; W]]; N],
    states: &[[u32; TILE]; N],
    sums: &mut [[f64; W]],
) {
    vectorised(
        #[inline(always)]
        move || {
            for (row, sums) in (0..TILE).zip(sums) {
                let mut totals = *sums;
                for (table, states) in tables.iter().zip(states) {
                    let terms = table[states[row] as usize];
                    for (total, term) in totals.iter_mut().zip(terms) {
                        *total += term;
                    }
                }
                *sums = totals;
            }
        },
    );
}
