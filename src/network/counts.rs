//! Counting the rows in each cell of some tables.

use super::UNOBSERVED;
use crate::columns::split;
use crate::error::{Result, check_size};
use crate::memory::Cells;
use crate::parallel::Workers;
use crate::simd::vectorised;

const TILE_ROWS: usize = 1024;
/// Most rows tend to fall in one cell, where each addition would wait for the last. So successive
/// rows go to different copies of a table, if it is small.
const COPIES: usize = 4;
const MOST_COPIED_CELLS: usize = 1 << 12;

/// A discrete column. Each code is below `states`, or [`UNOBSERVED`].
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub codes: &'a [u16],
    pub states: usize,
}

/// For each list of axes, the weight in each cell, with the last axis varying fastest. A row that
/// misses one of a table's axes is left out of that table.
pub fn count_tables(
    tables: &[Vec<Axis>],
    rows: usize,
    weights: Option<&[f64]>,
    workers: &Workers,
) -> Result<Vec<Vec<f64>>> {
    let all_cells = tables.iter().map(|axes| cells_of(axes));
    check_size("the tables", all_cells.fold(0, usize::saturating_add))?;
    workers
        .for_cells(tables.len() * rows / 8)
        .map(tables.iter(), |axes| match cells_of(axes) {
            ..=MOST_COPIED_CELLS => count::<COPIES>(axes, rows, weights),
            _ => count::<1>(axes, rows, weights),
        })
}

fn cells_of(axes: &[Axis]) -> usize {
    let states = axes.iter().map(|axis| axis.states);
    states.fold(1, usize::saturating_mul)
}

fn count<const N: usize>(axes: &[Axis], rows: usize, weights: Option<&[f64]>) -> Result<Vec<f64>> {
    // One more cell takes the rows that are left out.
    let cells = cells_of(axes);
    let mut counts = Cells::zeros(N * (cells + 1))?;
    let counts = counts.as_chunks_mut::<N>().0;
    let mut places = [0; TILE_ROWS];
    for tile in split(0..rows, TILE_ROWS) {
        let places = &mut places[..tile.len()];
        locate(axes, tile.start, cells as u32, places);
        let weights = weights.map_or(&[1.0; TILE_ROWS][..], |all| &all[tile]);
        for (row, (&place, weight)) in places.iter().zip(weights).enumerate() {
            counts[place as usize][row % N] += weight;
        }
    }
    let total = |copies: &[f64; N]| copies.iter().sum();
    Ok(counts[..cells].iter().map(total).collect())
}

/// The cell of each row from `first` onwards, or `outside`.
fn locate(axes: &[Axis], first: usize, outside: u32, places: &mut [u32]) {
    vectorised(
        #[inline(always)]
        || {
            places.fill(0);
            for axis in axes {
                for (place, &code) in places.iter_mut().zip(&axis.codes[first..]) {
                    let next = place.wrapping_mul(axis.states as u32);
                    let is_out = (code == UNOBSERVED) | (*place == outside);
                    *place = match is_out {
                        true => outside,
                        false => next.wrapping_add(code.into()),
                    };
                }
            }
        },
    );
}
