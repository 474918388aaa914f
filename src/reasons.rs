//! Each row's strongest terms, as codes into a list of the distinct ones.
//!
//! Few reasons differ once their strength is rounded, so text is made for each only once.

use foldhash::HashMap;

use crate::columns::split;
use crate::error::{Result, ensure};
use crate::parallel::Workers;

const BLOCK: usize = 4096;

/// A feature, its state, and its contribution in tenths.
pub type Reason = (u32, u32, i32);

/// `contributions` is (rows, features), and `states` has a slice for each feature. `codes` is
/// filled as (ranks, rows), strongest first; of equally strong terms the earlier feature leads.
/// Reasons are numbered as they first occur, row by row.
pub fn strongest_terms(
    contributions: &[f64],
    states: &[&[u32]],
    ranks: usize,
    codes: &mut [u32],
    workers: &Workers,
) -> Result<Vec<Reason>> {
    let width = states.len();
    ensure!(
        (1..=width).contains(&ranks),
        "there must be at least one reason, and no more than features"
    );
    let rows = states[0].len();
    ensure!(
        states.iter().all(|column| column.len() == rows)
            && contributions.len() == rows * width
            && codes.len() == rows * ranks,
        "the contributions and states differ in shape"
    );
    let choose = |block: std::ops::Range<usize>| {
        let mut chosen = Vec::with_capacity(block.len() * ranks);
        let mut strengths = vec![0; width];
        for row in block {
            let terms = &contributions[row * width..][..width];
            // The bits of a non-negative float are ordered as it is, and compare without branches.
            for (strength, term) in strengths.iter_mut().zip(terms) {
                *strength = term.abs().to_bits() as i64;
            }
            for _ in 0..ranks {
                let feature = first_greatest(&strengths);
                strengths[feature] = -1;
                let tenths = (terms[feature] * 10.0).round_ties_even() as i32;
                chosen.push((feature as u32, states[feature][row], tenths));
            }
        }
        Ok(chosen)
    };
    let (mut distinct, mut code_of) = (Vec::new(), HashMap::default());
    let mut row = 0;
    let number = |chosen: Vec<Reason>| {
        for reasons in chosen.chunks_exact(ranks) {
            for (rank, &reason) in reasons.iter().enumerate() {
                codes[rank * rows + row] = *code_of.entry(reason).or_insert_with(|| {
                    distinct.push(reason);
                    distinct.len() as u32 - 1
                });
            }
            row += 1;
        }
    };
    workers
        .for_cells(contributions.len())
        .fold(split(0..rows, BLOCK), choose, number)?;
    Ok(distinct)
}

fn first_greatest(values: &[i64]) -> usize {
    let (mut best, mut greatest) = (0, i64::MIN);
    for (position, &value) in values.iter().enumerate() {
        best = std::hint::select_unpredictable(value > greatest, position, best);
        greatest = greatest.max(value);
    }
    best
}
