//! Finding the distinct values of columns.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Categories, UNSEEN};
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::Result;
use crate::parallel::Workers;

/// Each column's values in order of appearance, or `None` if there are more than its limit.
/// Rows of weight 0 are passed over.
pub fn find_categories(
    table: &Table,
    limits: &[usize],
    weights: Option<&[f64]>,
    workers: &Workers,
) -> Result<Vec<Option<Categories>>> {
    table.check_width(limits.len())?;
    let search = Search {
        table,
        limits,
        weights,
        is_over: limits.iter().map(|_| AtomicBool::new(false)).collect(),
    };
    let mut found: Vec<Categories> = limits.iter().map(|_| Categories::default()).collect();
    let merge = |block: Vec<Categories>| {
        for (column, (all, new)) in found.iter_mut().zip(block).enumerate() {
            for name in new.into_names() {
                all.insert(name);
            }
            search.check_limit(column, all);
        }
    };
    workers.fold(table.blocks(), |block| search.scan(block), merge)?;
    let within_limit = |(found, is_over): (_, AtomicBool)| (!is_over.into_inner()).then_some(found);
    Ok(found
        .into_iter()
        .zip(search.is_over)
        .map(within_limit)
        .collect())
}

struct Search<'a> {
    table: &'a Table,
    limits: &'a [usize],
    weights: Option<&'a [f64]>,
    is_over: Vec<AtomicBool>,
}

impl Search<'_> {
    fn scan(&self, block: Range<usize>) -> Result<Vec<Categories>> {
        let mut found: Vec<Categories> = self.limits.iter().map(|_| Default::default()).collect();
        let mut tiles = Tiles::new(self.table);
        let mut states = [0; TILE];
        for rows in split(block, TILE) {
            tiles.seek(rows.clone());
            let states = &mut states[..rows.len()];
            for (column, found) in found.iter_mut().enumerate() {
                if self.is_over[column].load(Relaxed)
                    || found.surely_has(&mut tiles, column, states)?
                {
                    continue;
                }
                found.encode(&mut tiles, column, states)?;
                if !states.contains(&UNSEEN) {
                    continue;
                }
                for (row, &state) in rows.clone().zip(&*states) {
                    if state == UNSEEN && self.weights.is_none_or(|weights| weights[row] > 0.0) {
                        found.insert(tiles.column(column).cell(row));
                        if self.check_limit(column, found) {
                            break;
                        }
                    }
                }
            }
        }
        Ok(found)
    }

    /// Whether the column has passed its limit, which then ends its search on every thread.
    fn check_limit(&self, column: usize, found: &Categories) -> bool {
        let is_over = found.names().len() > self.limits[column];
        if is_over {
            self.is_over[column].store(true, Relaxed);
        }
        is_over
    }
}
