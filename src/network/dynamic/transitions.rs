//! A short message's path as one matrix for each row.
//!
//! Each step waits for the one before, so its time is that of its longest chain of operations.
//! Multiplying the sides together first, for a whole block, takes them off that chain.

use std::array::from_fn;

use crate::network::arithmetic::Arithmetic;
use crate::network::plan::Plan;
use crate::network::program::Block;
use crate::simd::vectorised;

const MOST_WIDTH: usize = 4;

#[derive(Clone)]
pub struct Transitions {
    width: usize,
    /// Each side, with its cell for each pair of a message's cell and the next message's.
    sides: Vec<(usize, Vec<usize>)>,
    /// By such pair, then lane.
    cells: Vec<f64>,
}

impl Transitions {
    /// `None` if the messages over the nodes at the `ends` are long, or the path sums over others.
    pub fn new(plan: &Plan, sides: &[usize], ends: [&[usize]; 2]) -> Option<Self> {
        let [from, to] = ends.map(|nodes| plan.variables_of(nodes));
        let width = plan.cells(from.iter().copied());
        let is_short = (2.0..=MOST_WIDTH as f64).contains(&width);
        let is_square = width == plan.cells(to.iter().copied());
        let axes = [from, to].concat();
        let is_within = |&side: &usize| plan.factors[side].scope.iter().all(|x| axes.contains(x));
        let placed = |&side: &usize| (side, plan.places(side, &axes));
        (is_short && is_square && sides.iter().all(is_within)).then(|| Self {
            width: width as usize,
            sides: sides.iter().map(placed).collect(),
            cells: Vec::new(),
        })
    }

    /// The block is in plain probabilities.
    pub fn load(&mut self, block: &Block) {
        let lanes = block.rows.len();
        self.cells.clear();
        self.cells.resize(self.width * self.width * lanes, 1.0);
        for (side, places) in &self.sides {
            let (view, pairs) = (block.cells(*side), self.cells.chunks_exact_mut(lanes));
            vectorised(
                #[inline(always)]
                || {
                    for (cells, place) in pairs.zip(places) {
                        match &view.cells[place * view.lanes..][..view.lanes] {
                            [shared] => cells.iter_mut().for_each(|cell| *cell *= shared),
                            own => (cells.iter_mut().zip(own)).for_each(|(cell, own)| *cell *= own),
                        }
                    }
                },
            );
        }
    }

    /// Writes the next message, and gives its total.
    #[inline(always)]
    pub fn multiply(&self, lane: usize, message: &[f64], next: &mut [f64]) -> f64 {
        match self.width {
            2 => self.multiply_at::<2>(lane, message, next),
            3 => self.multiply_at::<3>(lane, message, next),
            _ => self.multiply_at::<MOST_WIDTH>(lane, message, next),
        }
    }

    #[inline(always)]
    fn multiply_at<const WIDTH: usize>(
        &self,
        lane: usize,
        message: &[f64],
        next: &mut [f64],
    ) -> f64 {
        let lanes = self.cells.len() / (WIDTH * WIDTH);
        let entry = |from, to| self.cells[(from * WIDTH + to) * lanes + lane];
        let message: [f64; WIDTH] = from_fn(|at| Arithmetic::Plain.of_message(message[at]));
        let sum = |to| (0..WIDTH).map(|from| message[from] * entry(from, to)).sum();
        let sums: [f64; WIDTH] = from_fn(sum);
        next[..WIDTH].copy_from_slice(&sums);
        sums.iter().sum()
    }
}
