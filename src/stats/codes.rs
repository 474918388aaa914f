//! The codes 0, 1, 2 and so on as states.

use std::ops::Range;

use super::{FIRST_VALUE, MISSING, UNSEEN};
use crate::columns::{TILE, Table, Tiles, split};
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::{natural, vectorised};

/// Any number that is not one of the first `count` codes is unseen.
#[inline(always)]
pub fn state(number: f64, count: usize) -> u32 {
    let whole = natural(number);
    let otherwise = if number.is_nan() { MISSING } else { UNSEEN };
    if whole < count as u64 {
        FIRST_VALUE + whole as u32
    } else {
        otherwise
    }
}

/// Writes each number's [`state`], and tells whether any is unseen.
pub fn encode(numbers: &[f64], count: usize, rounds_down: bool, states: &mut [u32]) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            let mut unseen = 0;
            for (&number, written) in numbers.iter().zip(states) {
                *written = state(if rounds_down { number.floor() } else { number }, count);
                unseen |= u32::from(*written == UNSEEN);
            }
            unseen != 0
        },
    )
}

/// Each column's largest number (-1 if it has none), and whether it has a fraction.
/// Rows of weight 0 are passed over.
pub fn code_extents(
    table: &Table,
    weights: Option<&[f64]>,
    workers: &Workers,
) -> Result<Vec<(f64, bool)>> {
    let mut all = vec![(-1.0, false); table.columns().len()];
    let empty = all.clone();
    let scan = |block: Range<usize>| {
        let (mut tiles, mut extents) = (Tiles::new(table), empty.clone());
        for rows in split(block, TILE) {
            tiles.seek(rows.clone());
            let weights = weights.map_or(&[1.0; TILE][..], |all| &all[rows]);
            for (column, extent) in extents.iter_mut().enumerate() {
                let pairs = tiles.numbers(column)?.iter().zip(weights);
                *extent = vectorised(
                    #[inline(always)]
                    || widened(*extent, pairs),
                );
            }
        }
        Ok(extents)
    };
    workers.fold(table.blocks(), scan, |block| {
        for (all, (largest, has_fraction)) in all.iter_mut().zip(block) {
            *all = (largest.max(all.0), has_fraction | all.1);
        }
    })?;
    Ok(all)
}

#[inline(always)]
fn widened<'a>(
    extent: (f64, bool),
    pairs: impl Iterator<Item = (&'a f64, &'a f64)>,
) -> (f64, bool) {
    // As integers, the bits of positive floats keep their order and those of -1 come first.
    let (mut largest, mut fractions) = (extent.0.to_bits() as i64, u64::from(extent.1));
    for (&number, &weight) in pairs {
        let code = if (weight > 0.0) & (number >= 0.0) {
            number + 0.0
        } else {
            -1.0
        };
        largest = largest.max(code.to_bits() as i64);
        fractions |= u64::from(code != code.floor());
    }
    (f64::from_bits(largest as u64), fractions != 0)
}
